"""Learn on one node and find it on another, between real processes, by the commands that a user types."""

import base64
import json
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from fedke.crypto.identity import Identity
from fedke.crypto.records import Kind, verify
from fedke.crypto.tickets import parse_ticket
from tests.history import Author, founder
from tests.nodes import LOOPBACK, Cluster, converged, eventually
from tests.shared import TRAJECTORIES, needs_shared

RUN = {
    "task": "Get the report script running",
    "steps": [
        {
            "action": "python report.py",
            "observation": "ModuleNotFoundError: No module named 'yaml'",
            "failed": True,
        },
        {"action": "pip install pyyaml", "observation": "Successfully installed pyyaml-6.0"},
        {"action": "python report.py", "observation": "Wrote 3 pages"},
    ],
    "outcome": "success",
}
LESSON = {"task": "Rotate an expired signing key", "workflow": ["Create a new key", "Revoke the old key"]}


@pytest.fixture(scope="module")
def trio(tmp_path_factory):
    """A founder and two members, for tests that leave them running."""
    with Cluster(tmp_path_factory.mktemp("trio")) as cluster:
        first = cluster.found()
        yield first, cluster.join(first), cluster.join(first)


def write(path, *values):
    path.write_text("".join(json.dumps(value) + "\n" for value in values))
    return path


@needs_shared
def test_three_nodes_learn_real_runs_and_each_finds_the_others_lessons(trio):
    taught = []
    for node, folder in zip(trio, ("swe-agent", "smolagents", "openai-messages"), strict=True):
        runs = node.json("learn", TRAJECTORIES / folder, "--yes")["trajectories"]
        units = [unit for run in runs for unit in run["units"] if unit["state"] == "published"]
        assert runs and {unit["author"] for unit in units} <= {node.id}
        taught += units
    assert taught
    converged(*trio)
    for node in trio:
        for unit in taught:
            head = node.client.show(unit["id"])["folded_under"] or unit["id"]
            assert head in [found["id"] for found in node.client.query(unit["task"])["results"]]


def test_a_lesson_crosses_and_the_run_does_not(trio, tmp_path):
    _, learner, asker = trio
    run = {**RUN, "steps": [*RUN["steps"], {"action": "cat notes", "observation": "quarterly-zebra-figures"}]}
    learner.json("learn", write(tmp_path / "run.json", run))
    converged(*trio)
    answer = asker.json("query", "ModuleNotFoundError: No module named 'yaml'", "-k", 1)
    [unit] = answer["results"]
    assert "pip install pyyaml" in unit["workflow"][0] and unit["author"] == learner.id
    assert unit["id"] in [each["id"] for each in asker.json("list")]
    assert asker.json("show", unit["id"][:8])["task"] == unit["task"]
    assert (
        "pip install pyyaml"
        in asker.json("guide", "No module named 'yaml'", "--framework", "openhands")["text"]
    )
    assert asker.json("feedback", answer["receipt"], "--outcome", "success", "--baseline", 0)["delta"] == 1
    eventually(lambda: learner.client.show(unit["id"])["utility"] == 1)
    for node in trio:
        assert not any(
            b"quarterly-zebra" in file.read_bytes() for file in node.home.rglob("*") if file.is_file()
        )


def test_learning_or_adding_the_same_thing_again_changes_nothing(trio, tmp_path):
    node = trio[0]
    files = {
        "add": write(tmp_path / "lessons.jsonl", LESSON, LESSON),
        "learn": write(tmp_path / "run.json", RUN),
    }
    states = []
    for _ in range(3):
        added, learned = node.json("add", files["add"]), node.json("learn", files["learn"])
        ids = [*added["ids"], *(unit["id"] for unit in learned["trajectories"][0]["units"])]
        states.append((ids, node.client.status()["digest"], node.json("export", tmp_path / "export")))
    assert states[0] == states[1] == states[2]
    assert len(set(added["ids"])) == 1


def test_late_joiners_catch_up_and_the_network_outlives_its_founder(cluster):
    first = cluster.found()
    early = cluster.join(first)
    first.client.add({"task": f"Fix error E{number:04}", "workflow": ["Retry"]} for number in range(700))
    late = cluster.join(first)
    converged(first, early, late, units=700)
    eventually(lambda: late.client.status()["peers"] == 2)
    spare_ticket = first.client.invite()["ticket"]

    first.stop()
    early.client.add(LESSON)
    converged(early, late, units=701)

    before = late.client.status()
    late.stop(signal.SIGKILL)
    early.client.add({**LESSON, "task": "Written while the other was down"})
    assert late.start().id == before["id"]
    assert late.client.status()["addresses"] == before["addresses"]
    converged(early, late, units=702)

    # Any member admits a ticket's holder, and the founder catches up when it returns.
    last = cluster.home().start("--bootstrap", spare_ticket)
    converged(first.start(), early, late, last, units=702)


def test_forged_foreign_and_strangers_records_are_refused_and_the_node_carries_on(trio):
    node = trio[0]
    [unit] = node.client.add({**LESSON, "task": "A unit to tamper with"})["ids"]
    converged(*trio)
    stored, after = [], 0
    while (page := node.client.call("records", after=after))["records"]:
        stored += [verify(base64.b64decode(text)) for text in page["records"]]
        after = page["next"]
    [genuine] = [record for record in stored if record.id.hex() == unit]
    own_key = Identity(bytes.fromhex((node.home / "identity.key").read_text()))
    offered = [
        genuine.encode().replace(b"tamper", b"temper"),
        Author(founder().network, identity=own_key).write(Kind.UNIT, genuine.body()).encode(),
        Author(genuine.network).write(Kind.UNIT, genuine.body()).encode(),
    ]
    before = node.client.status()["digest"]
    answer = node.client.call("ingest", records=[base64.b64encode(data).decode() for data in offered])
    assert answer == {"new": 0, "invalid": 2, "strangers": 1}
    assert node.client.status()["digest"] == before


def test_a_node_without_a_good_ticket_gets_nothing_and_is_told_what_to_do(trio, cluster):
    first, outsider = trio[0], cluster.home()
    first.client.add(LESSON)
    used, brief = first.client.invite()["ticket"], first.client.invite(expires=0.001)["ticket"]
    cluster.home().start("--bootstrap", used).stop()
    for bootstrap, advice in {
        first.client.status()["addresses"][0]: "Ask for a ticket",
        used: "has been used",
        brief: "has expired",
        used[:-20]: "cut short",
        "hello": "not a ticket",
    }.items():
        assert advice in outsider.fails("start", "--detach", "--listen", LOOPBACK, "--bootstrap", bootstrap)
    assert not any(b"signing key" in file.read_bytes() for file in outsider.home.rglob("*") if file.is_file())
    assert outsider.start("--bootstrap", first.client.invite()["ticket"]).client.status()["members"] > 1


def test_a_member_refuses_a_foreign_ticket_and_a_lone_founder_may_move(trio, cluster):
    lone = cluster.found()
    lone.client.add({**LESSON, "task": "Learned before the move"})
    foreign, own_id = lone.client.invite()["ticket"], lone.id
    lone.stop()

    lone.start("--bootstrap", trio[0].client.invite()["ticket"])
    assert (lone.id, lone.client.status()["network"]) == (own_id, trio[0].client.status()["network"])
    [kept] = (lone.home / "former").glob("*.jsonl")
    [unit] = lone.json("add", kept)["ids"]
    digest = converged(lone, *trio)
    assert trio[1].client.show(unit)["task"] == "Learned before the move"

    lone.stop()
    assert parse_ticket(foreign).network.hex() != trio[0].client.status()["network"]
    assert "another network" in lone.fails("start", "--detach", "--bootstrap", foreign)
    assert lone.start().client.status()["digest"] == digest


def test_bad_files_are_named_and_nothing_is_lost(trio, tmp_path):
    node = trio[0]
    before = converged(*trio)
    (tmp_path / "empty.json").write_text("")
    (tmp_path / "prose.txt").write_text("Dear diary")
    write(tmp_path / "unknown.json", {"rows": [1]})
    for verb in ("learn", "add"):
        for name in ("missing.json", "empty.json", "prose.txt", "unknown.json"):
            assert name in node.fails(verb, tmp_path / name, "--json")
    half = write(tmp_path / "half.jsonl", {**LESSON, "task": "Never published"}, {"task": "No steps"})
    assert "half.jsonl, line 2" in node.fails("add", half)
    assert node.client.status()["digest"] == before

    done = node.run("learn", tmp_path / "empty.json", write(tmp_path / "run.json", RUN), "--json")
    assert done.returncode == 1 and "empty.json" in done.stderr
    assert len(json.loads(done.stdout)["trajectories"]) == 1


def test_a_taken_port_a_taken_home_and_a_stopped_node_each_say_what_to_do(trio, cluster, tmp_path):
    assert "already running" in trio[0].fails("start", "--detach")
    assert trio[0].client.status()["id"] == trio[0].id

    idle = cluster.home()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "--listen" in idle.fails("start", "--detach", "--listen", f"/ip4/127.0.0.1/tcp/{port}")
        assert "--api-port" in idle.fails("start", "--listen", LOOPBACK, "--api-port", port)
    run = write(tmp_path / "run.json", RUN)
    for words in (["status"], ["query", "x"], ["stop"], ["invite"], ["learn", run], ["list", "--json"]):
        assert "fedke start" in idle.fails(*words)
    assert idle.json("learn", run, "--dry-run")["trajectories"][0]["units"]


def test_a_detached_start_prints_the_command_that_joins(cluster):
    first, second = cluster.home(), cluster.home()
    try:
        printed = first.run("start", "--detach", "--listen", LOOPBACK).stdout
        assert "Founded a new private network" in printed
        [joining] = [line.split() for line in printed.splitlines() if "--bootstrap" in line]
        assert "Joined" in second.run(*joining[1:], "--listen", LOOPBACK).stdout
        eventually(lambda: first.json("status")["peers"] == 1)
    finally:
        assert [node.run("stop").returncode for node in (first, second)] == [0, 0]
    assert "fedke start" in first.fails("status")


def test_the_client_and_the_query_command_import_only_the_standard_library():
    program = """
import sys
before = set(sys.modules)
import fedke.node.client, fedke.node.remote.inputs, fedke.node.remote.inbox
import fedke.node.remote.export_file, fedke.node.cli.main
fedke.node.cli.main.commands()
print(*{name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["fedke"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_running_node_has_not_loaded_torch(trio):
    assert "libtorch" not in Path(f"/proc/{trio[0].child.pid}/maps").read_text()
