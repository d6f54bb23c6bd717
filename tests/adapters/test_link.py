"""What an agent pays when its node is frozen or down."""

import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from fedke.node.adapters.session import Guide
from tests.adapters.conftest import warnings
from tests.adapters.releasing import TASK
from tests.nodes import Cluster, eventually

TIMEOUT = 2
ADVICE = "Tell the team afterwards"
IN_A_NEW_PROCESS = f"""
import time
from fedke.node.adapters.session import Guide
began = time.monotonic()
Guide(timeout=30).session({TASK!r}).finish()
print(time.monotonic() - began)
"""


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("node")) as cluster:
        node = cluster.found("--share-api", "127.0.0.1:0", "--holdout", "0")
        node.client.add({"task": "Share finished work for code review", "workflow": [ADVICE]})
        yield node


@contextmanager
def frozen(node):
    node.child.send_signal(signal.SIGSTOP)  # The system still accepts its connections.
    try:
        yield
    finally:
        node.child.send_signal(signal.SIGCONT)


def task():
    guide = Guide(timeout=TIMEOUT)
    with guide.session(TASK, model=lambda *_: "{}") as session:
        session.before("bash", "ls")
        session.step("bash", "ls", "Error: no")
    guide.report(True)
    assert session.run_id
    return session.guidance


@pytest.mark.parametrize("remote", [False, True])
def test_a_frozen_node_costs_one_wait_and_guides_again_once_it_answers(remote, node, monkeypatch, caplog):
    if remote:
        monkeypatch.setenv("FEDKE_ACCESS", node.client.access("job", host="127.0.0.1")["key"])
    else:
        monkeypatch.setenv("FEDKE_HOME", str(node.home))
    with frozen(node):
        assert task() == ""
        began = time.monotonic()
        assert [task(), task(), task()] == ["", "", ""]
        assert time.monotonic() - began < TIMEOUT
        done = subprocess.run([sys.executable, "-c", IN_A_NEW_PROCESS], capture_output=True, check=True)
        assert float(done.stdout) < 10
    assert len(warnings(caplog)) <= 2
    eventually(lambda: ADVICE in task(), 20)


def test_a_node_that_died_is_started_again_as_it_was_but_not_after_ctrl_c(cluster):
    node = cluster.found()
    node.client.add({"task": "Share finished work for code review", "workflow": [ADVICE]})
    node.stop(signal.SIGINT)
    assert node.client.home.stopped.exists()
    assert Guide(home=node.home, timeout=60).session(TASK).guidance == ""
    assert not (node.home / "waking").exists()

    node.start(env={"FEDKE_DAILY_TOKENS": "1234", "FEDKE_HOLDOUT": "0"}).stop(signal.SIGKILL)
    try:
        assert ADVICE in Guide(home=node.home, timeout=60).session(TASK).guidance
        assert node.client.status()["writer"]["daily_tokens"] == 1234
    finally:
        node.run("stop")
