"""What users install: a wheel, away from the checkout, with its dependencies or as the client alone."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_a_wheel_works_as_the_client_alone_and_with_its_dependencies_runs_the_demo(tmp_path, cluster):
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "*.egg-info", "__pycache__", "build")
    )
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True, capture_output=True
    )
    venv.create(tmp_path / "env")
    python, fedke = tmp_path / "env/bin/python", tmp_path / "env/bin/fedke"
    subprocess.run(
        [sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", *source.glob("dist/*.whl")],
        check=True,
    )
    shutil.rmtree(source)
    [packages] = tmp_path.glob("env/lib/*/site-packages")
    assert {path.name.partition("-")[0] for path in packages.iterdir()} == {"fedke"}

    def run(*words):
        return subprocess.run([fedke, *words, "--json"], cwd=tmp_path, capture_output=True, text=True)

    node = cluster.found()
    assert json.loads(run("learn", packages / "fedke/node/demo/runs", "--yes", "--home", node.home).stdout)[
        "trajectories"
    ]
    assert "installed as a client only" in run("start", "--listen", "/ip4/127.0.0.1/tcp/0").stderr

    # A path in such a file lends the dependencies, but not the hook that points at the checkout.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    shown = json.loads(run("demo").stdout)
    assert len(shown["digests"]) == 4 and len(set(shown["digests"].values())) == 1
    assert shown["guidance"]["stop"] and "pnpm" in shown["guidance"]["text"]
    assert "on_bad_lines" in shown["results"][0]["workflow"][0]
