"""The manual's examples run, its commands parse, and its links and reference are current."""

import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from fedke.node.cli.main import commands, parser
from fedke.node.home.settings import Config
from tests.nodes import LOOPBACK, Cluster

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("docs")) as cluster:
        yield cluster.found()


def test_the_readmes_first_steps_work(tmp_path):
    [steps] = [block for block in blocks(ROOT / "README.md", "sh") if "fedke start" in block]
    script = "trap 'fedke stop' EXIT\n" + steps.partition("\n")[2]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "FEDKE_LISTEN": LOOPBACK, "BROWSER": "true"}
    printed = subprocess.check_output(["bash", "-ec", script], cwd=ROOT, env=environment, text=True)
    assert printed.count("on_bad_lines") == 2 and "#token=" in printed


@pytest.mark.parametrize(
    ("page", "printed"),
    [("README.md", "docker system prune"), ("docs/foresight.md", "The bag is now open. False")],
)
def test_the_python_examples_run(node, page, printed):
    [program] = blocks(ROOT / page, "python")
    environment = os.environ | {"FEDKE_HOME": str(node.home)}
    assert printed in subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_parses_and_every_link_leads_somewhere(page):
    top = parser(commands())
    for block in blocks(page, "sh"):
        for command in re.findall(
            r"(?:^|&& )(?:scripts/)?fedke ([^&\n]*)", block.replace("\\\n", " "), re.MULTILINE
        ):
            assert top.parse_args(shlex.split(command, comments=True)).command
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [
            heading.lower().replace("'", "").replace(" ", "-") for heading in headings
        ], anchor


def test_the_example_settings_are_valid():
    [settings] = blocks(ROOT / "docs" / "operations.md", "toml")
    assert Config(**tomllib.loads(settings)).review


def test_the_reference_is_current(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts" / "reference", tmp_path / "page"], check=True)
    assert (tmp_path / "page").read_text() == (ROOT / "docs" / "reference.md").read_text(), (
        "Run scripts/reference"
    )


def test_the_completion_script_offers_commands_and_options(node):
    ask = "COMP_WORDS=(fedke {}); COMP_CWORD={}; _shtab_fedke; echo $COMPREPLY\n"
    script = node.run("completion", "bash").stdout + ask.format("que", 1) + ask.format("start --boot", 2)
    assert subprocess.check_output(["bash"], input=script, text=True).split() == ["query", "--bootstrap"]
