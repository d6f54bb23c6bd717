"""A hook must say the same with its standby, without one, and with one that is broken."""

import json
import signal
import subprocess

import psutil
import pytest

from fedke.node.client import Client
from fedke.node.home.paths import Home
from tests.hosts.laptop import Conversation, context, repository
from tests.nodes import FEDKE, eventually

RULE = {
    "kind": "rule",
    "task": "Shear a sheep",
    "workflow": ["Use ./comb.sh"],
    "when": {"commands": ["./shear.sh"]},
}


def standbys(laptop):
    address = str(Home(laptop.home).standby)
    return [each for each in psutil.process_iter(["cmdline"]) if address in (each.info["cmdline"] or ())]


def imports_of_a_tool_call(talk, **variables):
    event = {"hook_event_name": "PreToolUse", "session_id": talk.id, "cwd": str(talk.folder)}
    event |= {"tool_name": "Bash", "tool_input": {"command": "ls"}}
    command, env = [FEDKE[0], "-X", "importtime", *FEDKE[1:], "hook"], talk.laptop.env | variables
    done = subprocess.run(command, input=json.dumps(event), env=env, capture_output=True, text=True)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def is_forwarded(talk, **variables):
    return "fedke.node.client" not in imports_of_a_tool_call(talk, **variables)


@pytest.fixture
def talk(shared):
    talk = Conversation(shared, repository(shared.bind("fold", "alpha")))
    Client(shared.alpha.home, folder=talk.folder).add(RULE)
    eventually(lambda: is_forwarded(talk))
    return talk


def test_a_hook_loads_little_with_a_standby_or_without(talk):
    assert not imports_of_a_tool_call(talk) & {"json", "socket", "fedke.node.home.paths"}
    alone = imports_of_a_tool_call(talk, FEDKE_STANDBY="0")
    assert "json" in alone and not alone & {"argparse", "dataclasses", "logging", "subprocess"}


def test_each_event_is_answered_with_its_own_variables(talk):
    talk.env = {"CLAUDE_PROJECT_DIR": str(talk.laptop.bind("rival", "beta"))}
    assert talk.before("./shear.sh") == {}
    talk.env = {}
    assert "comb.sh" in context(talk.before("./shear.sh"))


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_a_dead_or_frozen_standby_loses_no_guidance_and_is_replaced(talk, fault):
    [standby] = eventually(lambda: len(found := standbys(talk.laptop)) == 1 and found)
    standby.send_signal(fault)
    try:
        assert "comb.sh" in context(talk.before("./shear.sh"))
        eventually(lambda: is_forwarded(talk))
    finally:
        if fault == signal.SIGSTOP:
            standby.resume()


def test_a_bad_event_is_named_as_without_a_standby(talk):
    done = talk.laptop.run(talk.folder, "hook", stdin="{")
    assert (done.returncode, done.stdout) == (0, "") and "JSONDecodeError" in done.stderr


def test_stop_ends_it(laptop):
    Conversation(laptop, laptop.bind("app", "app")).before("ls")
    assert standbys(laptop)
    laptop.run(laptop.root, "stop")
    eventually(lambda: not standbys(laptop), 20)
