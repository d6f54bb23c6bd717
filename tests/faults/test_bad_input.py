"""Bad input is refused, or kept and ignored. `scripts/trial fuzz` runs the same at full size."""

import tracemalloc

import psutil
import pytest

from fedke.crypto.records import Kind
from fedke.node.client import Client, FedkeError
from tests.faults import parsers
from tests.faults.bad_caller import Caller
from tests.faults.bad_files import parse_badly
from tests.faults.bad_member import send_bad_records
from tests.faults.subjects import InProcess
from tests.history import close_replica, founder, open_replica
from tests.nodes import Cluster


@pytest.mark.parametrize("name", parsers.NAMES)
def test_a_parser_raises_only_its_own_error(tmp_path, name):
    parse_badly(parsers.Parsers(tmp_path), name, examples=60, seed=0)


@pytest.fixture(scope="module")
def node(tmp_path_factory, embedder):
    """It starts on a store full of members' bad records."""
    with Cluster(tmp_path_factory.mktemp("bad-input")) as cluster:
        node = cluster.home()
        subject = InProcess(node.home, embedder)
        node.counts = send_bad_records(subject, embedder, examples=80, seed=0)
        subject.stop()
        yield node.start()


def test_a_node_works_on_whatever_its_members_signed(node):
    assert node.counts["new"] > node.counts["invalid"] > 0
    assert "Fix a failing build" in node.run("list").stdout


def test_no_verb_answers_bad_arguments_with_a_fault_of_its_own(node):
    caller = Caller(node)
    for path in caller.paths:
        caller.call_badly(path, examples=12, seed=0)
    assert caller.faults == []
    assert min(caller.statuses[200], caller.statuses[400]) > len(caller.paths)


def test_half_a_surrogate_pair_is_the_callers_fault(node):
    with pytest.raises(FedkeError) as refusal:
        node.client.call("report", run_id="\ud800", outcome="success")
    assert refusal.value.status < 500


def test_half_a_surrogate_pair_in_a_run_is_replaced(node):
    run = {"task": "Cut \ud83d", "steps": [{"action": "ls \udfff", "observation": "\ud83d"}]}
    assert node.client.call("learn", runs=[run])["trajectories"][0]["task"] == "Cut ?"


def test_a_run_nested_to_the_edge_of_the_stack_is_refused(node):
    for depth in range(950, 1000):
        with pytest.raises(FedkeError) as refusal:
            node.client._transport.post("/v1/learn", b'{"runs": [%b%b]}' % (b"[" * depth, b"]" * depth))
        assert "fault of its own" not in str(refusal.value)


def test_a_connection_that_its_client_closed_is_released(node):
    process = psutil.Process(node.child.pid)
    for _ in range(30):
        with Client(node.home) as client:
            client.status()
    assert sum(each.status == psutil.CONN_CLOSE_WAIT for each in process.net_connections()) < 15


def test_broken_http_is_refused(node):
    caller = Caller(node)
    caller.speak_badly(examples=60, seed=0)
    assert caller.faults == []
    assert caller.statuses[400]
    assert "Traceback" not in node.client.home.log.read_text()
    assert node.client.status()["id"] == node.id


def test_void_membership_records_are_not_held_in_memory(tmp_path, embedder):
    first = founder(embedder.card)
    member, replica = first.invite(), open_replica(tmp_path, first.history[0])
    for _ in range(20):
        member.write(Kind.REVOKE, {"padding": bytes(200_000)})
    encoded = [record.encode() for record in first.history]
    tracemalloc.start()
    replica.ingest(encoded)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    close_replica(replica)
    assert held < 1_000_000
