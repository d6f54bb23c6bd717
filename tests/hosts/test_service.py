"""The always-on node, and upgrading fedke under a node that runs."""

import json
import os
import plistlib
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from fedke.node.cli.service_managers import Launchd
from fedke.node.client import Client, NodeNotRunning
from fedke.node.errors import OutdatedNode
from fedke.node.home.paths import Home, model_cache
from fedke.node.remote.inbox import Inbox
from tests.hosts.laptop import Conversation, context
from tests.nodes import Process, eventually

FIRST_RELEASE = "68982ad"
LESSON = {"task": "Prune the orchard database", "workflow": ["Run vacuum"]}


@pytest.fixture
def user(laptop):
    """Whose `systemctl` is the mock, and whose node is stopped afterwards, whoever started it."""
    systemctl = laptop.folder("bin") / "systemctl"
    mock = shlex.join([sys.executable, str(Path(__file__).with_name("mock_systemctl.py"))])
    systemctl.write_text(f'#!/bin/sh\nexec {mock} "$@"\n')
    systemctl.chmod(0o755)
    laptop.env |= {"PATH": f"{systemctl.parent}:{os.defpath}", "FEDKE_CACHE": str(model_cache().parent)}
    yield laptop
    with suppress(NodeNotRunning):
        Client(laptop.home).stop()


def succeeds(user, *words, env=None):
    done = user.run(user.root, *words, env=env)
    assert done.returncode == 0, done.stderr


def pid_of(user):
    return json.loads((user.home / "api.json").read_text())["pid"]


@pytest.mark.skipif(sys.platform != "linux", reason="the mock stands in for systemd only")
def test_a_service_takes_over_a_running_node_and_a_refusal_leaves_it_running(user):
    units, managed = user.folder("user/.config/systemd/user"), user.root / "user/unit.pid"
    assert "no network yet" in user.run(user.root, "service", "install").stderr
    node = user.start("default")
    for verb in ("daemon-reload", "enable"):
        refused = user.run(user.root, "service", "install", env={"REFUSE": verb})
        assert refused.returncode == 1 and "Failed to connect to bus" in refused.stderr
        assert node.client.status()["id"] == node.id and not list(units.iterdir())

    succeeds(user, "service", "install", env={"FEDKE_BOOTSTRAP": "a-secret"})
    [unit] = units.iterdir()
    assert "a-secret" not in unit.read_text()
    assert (first := pid_of(user)) == int(managed.read_text())
    assert node.client.status()["id"] == node.id

    succeeds(user, "restart")
    assert first != pid_of(user) == int(managed.read_text())

    succeeds(user, "service", "uninstall")
    assert not list(units.iterdir()) and not Home(user.home).is_owned()


def test_launchd_restarts_a_node_after_a_crash_but_not_after_a_stop(tmp_path):
    definition = plistlib.loads(Launchd(Home(tmp_path / "a & b")).definition())
    assert definition["ProgramArguments"][-3:] == ["start", "--home", str(tmp_path / "a & b")]
    assert definition["KeepAlive"] == {"SuccessfulExit": False}


@pytest.fixture
def first_release(tmp_path):
    """The variables with which Python runs that release's code."""
    folders = ("crypto", "gossip", "knowledge", "node")
    archive = subprocess.run(
        ["git", "archive", "--prefix=fedke/", FIRST_RELEASE, *folders],
        cwd=Path(__file__).parents[2],
        capture_output=True,
    )
    if archive.returncode:
        pytest.skip("this checkout lacks the first release's commit")
    (tmp_path / "old").mkdir()
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=tmp_path / "old", check=True)
    (tmp_path / "old/fedke/__init__.py").touch()
    for file in tmp_path.glob("old/**/*.py"):
        if "def list(" in (text := file.read_text()):  # From Python 3.14, that method would hide the type.
            file.write_text(f"from __future__ import annotations\n{text}")
    return {"PYTHONPATH": str(tmp_path / "old")}


def test_an_older_node_is_named_as_such_and_a_restart_loses_nothing(
    user, cluster, first_release, monkeypatch
):
    cluster.nodes.append(node := Process(user.home))
    node.start("--share-api", "127.0.0.1:0", "--holdout", "0", env=first_release)
    (user.root / "lesson.jsonl").write_text(json.dumps(LESSON))
    node.json("add", user.root / "lesson.jsonl", env=first_release)
    key = node.json("access", "job", "--host", "127.0.0.1", env=first_release)["key"]

    assert "restart`" in node.fails("status")
    with monkeypatch.context() as patch, pytest.raises(OutdatedNode, match="team's node runs an older"):
        patch.setenv("FEDKE_ACCESS", key)
        Client().guide(LESSON["task"])
    talk = Conversation(user, user.bind("app", "default"))
    assert "fedke restart" in talk.prompt(LESSON["task"])["systemMessage"]
    talk.stop()
    talk.state_rule("bazel")
    talk.stop()
    talk.settle()
    eventually(lambda: not Inbox(user.home / "inbox").waiting())

    assert "Restart the node" in user.run(talk.folder, "setup", "--dry-run", "--assistant", "none").stdout
    succeeds(user, "restart")
    assert node.client.status()["id"] == node.id
    assert "vacuum" in context(Conversation(user, talk.folder).prompt(LESSON["task"]))
    eventually(lambda: "bazel" in json.dumps(node.client.pending()))
