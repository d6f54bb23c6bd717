"""What the store and the replica do with states that only a fault, or an odd member, leaves behind."""

import gc
import sqlite3
import sys
from contextlib import closing
from unittest.mock import patch

import pytest

from fedke.crypto.authority import Retract, read_retract
from fedke.crypto.records import Kind
from fedke.node.errors import FedkeError
from fedke.node.storage.store import Store
from tests.history import close_replica, founder, open_replica


def test_a_retract_that_became_valid_while_the_node_was_stopped_erases_at_the_start(tmp_path, embedder):
    first = founder(embedder.card)
    admin, target = first.invite(), first.write(Kind.UNIT, {})
    admin.retract(target)
    replica = open_replica(tmp_path, first.history[0])
    replica.ingest([record.encode() for record in first.history])
    with replica.store.database.write() as db:  # As `start --bootstrap` and `restore` do.
        replica.store.write(db, [first.grant(admin)])
    assert replica.store.get([target.id]) == [target]
    close_replica(replica)
    replica = open_replica(tmp_path, first.history[0])
    assert replica.store.get([target.id]) == [target.without_payload()]
    close_replica(replica)


def test_records_written_past_the_replica_are_erased_or_sought_at_the_start(tmp_path, embedder):
    first = founder(embedder.card)
    target, lost = first.write(Kind.UNIT, {}), first.write(Kind.UNIT, {})
    with closing(Store(tmp_path / "records.sqlite")) as store, store.database.write() as db:
        store.write(db, [target, lost.without_payload(), first.retract(target)])
    replica = open_replica(tmp_path, first.history[0])
    assert replica.store.get([target.id]) == [target.without_payload()]
    assert replica.missing_payloads(9) == [lost.id]
    close_replica(replica)


def test_every_missing_payload_gets_its_turn(tmp_path, embedder):
    first = founder(embedder.card)
    bare = [first.write(Kind.UNIT, {}).without_payload() for _ in range(20)]
    replica = open_replica(tmp_path, first.history[0])
    replica.ingest([record.encode() for record in bare])
    turns = [set(replica.missing_payloads(10)) for _ in range(200)]
    assert set(map(len, turns)) == {10}
    assert set().union(*turns) == {record.id for record in bare}
    close_replica(replica)


def test_retracts_and_bare_headers_take_no_memory(tmp_path, embedder):
    first = founder(embedder.card)
    replica = open_replica(tmp_path, first.history[0])

    def memory_after(count):
        for _ in range(count):
            first.retract(first.write(Kind.UNIT, {}))
            first.write(Kind.UNIT, {})
        replica.ingest([(r.without_payload() if r.kind == Kind.UNIT else r).encode() for r in first.history])
        first.history.clear()
        gc.collect()
        return sys.getallocatedblocks()

    before = memory_after(500)
    assert memory_after(2000) - before < 500
    assert len(replica.missing_payloads(9999)) == 2500
    close_replica(replica)


def test_a_store_that_cannot_be_written_is_not_called_damaged(tmp_path):
    with (
        patch("sqlite3.connect", side_effect=sqlite3.OperationalError("database or disk is full")),
        pytest.raises(FedkeError, match="has space"),
    ):
        Store(tmp_path / "records.sqlite")
    (tmp_path / "records.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(FedkeError, match="--salvage"):
        Store(tmp_path / "records.sqlite")


def test_addresses_come_back_in_the_order_in_which_they_were_last_written(tmp_path):
    with closing(Store(tmp_path / "records.sqlite")) as store:
        for key in (b"a", b"c", b"b", b"a"):
            store.addresses.remember(key, [])
        assert list(store.addresses.known()) == [b"c", b"b", b"a"]


def test_only_a_fleets_latest_addresses_are_kept_and_every_other_seats(tmp_path, embedder):
    first = founder(embedder.card)
    laptop, ticket = first.invite(), first.ticket(uses=0)
    jobs = [first.stranger().take(ticket).key for _ in range(260)]
    replica = open_replica(tmp_path, first.history[0])
    replica.ingest([record.encode() for record in first.history])
    for key in (laptop.key, *jobs):
        replica.remember_addresses(key, ["/ip4/127.0.0.1/tcp/1"])
    replica.forget_old_addresses()
    assert list(replica.peer_addresses()) == [laptop.key, *jobs[4:]]
    close_replica(replica)


@pytest.mark.parametrize(
    ("successor", "kept"), [(bytes(32), bytes(32)), (bytes(200_000), None)], ids=["id", "long"]
)
def test_a_retract_keeps_only_an_id_as_its_successor(successor, kept):
    author = founder()
    retract = author.write(Kind.RETRACT, Retract(author.write(Kind.UNIT, {}), successor).body())
    assert read_retract(retract).successor == kept
