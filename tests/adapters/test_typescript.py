"""The example in docs/adapters.md, compiled strictly and run as it is printed."""

import os
import shutil
import subprocess

import pytest

from fedke.node.remote.access import parse_access
from tests.adapters.frameworks import CHECKOUT
from tests.nodes import Cluster, eventually

PACKAGES = CHECKOUT / ".venv-typescript/node_modules"
ADVICE = "Run `git push origin HEAD`"


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    if not shutil.which("node"):
        pytest.skip("Node.js is not installed")
    if not (PACKAGES / ".bin/tsc").exists():
        pytest.skip("run scripts/setup-frameworks first, with npm installed")
    folder = tmp_path_factory.mktemp("typescript")
    page = (CHECKOUT / "docs/adapters.md").read_text()
    (folder / "example.mts").write_text(page.partition("```typescript\n")[2].partition("```")[0])
    options = ["--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022", "--types", "node"]
    command = [PACKAGES / ".bin/tsc", *options, "--typeRoots", PACKAGES / "@types", "example.mts"]
    compiled = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert compiled.returncode == 0, compiled.stdout

    def run(**settings):
        environment = {"PATH": os.environ["PATH"], **settings}
        return subprocess.run(
            ["node", "example.mjs"], cwd=folder, env=environment, capture_output=True, text=True
        )

    return run


@pytest.fixture(scope="module")
def node(example, tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("node")) as cluster:
        node = cluster.found("--share-api", "127.0.0.1:0", "--holdout", "0")
        lesson = {"task": "Share finished work for code review", "workflow": [ADVICE]}
        [node.lesson] = node.client.add(lesson | {"scope": {"repo": "example.org/acme/shop"}})["ids"]
        node.key = node.client.access("web", host="127.0.0.1")["key"]
        yield node


def test_it_is_guided_and_reports_through_the_local_api(example, node):
    done = example(FEDKE_HOME=str(node.home))
    assert (done.stderr, ADVICE in done.stdout) == ("", True)
    assert eventually(lambda: node.client.show(node.lesson)["own"], 20)["average"] > 0


def test_it_is_guided_with_an_access_key(example, node):
    done = example(FEDKE_ACCESS=node.key)
    assert (done.stderr, ADVICE in done.stdout) == ("", True)


def test_it_refuses_a_node_with_another_certificate(example, node):
    done = example(FEDKE_ACCESS=parse_access(node.key)._replace(certificate="0" * 64).encode())
    assert (done.stdout, "not the node that issued" in done.stderr) == ("", True)
