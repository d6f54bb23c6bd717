"""What the store and the replica do with states that only a fault, or an odd member, leaves behind."""

import sqlite3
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


def test_a_store_that_cannot_be_written_is_not_called_damaged(tmp_path):
    with (
        patch("sqlite3.connect", side_effect=sqlite3.OperationalError("database or disk is full")),
        pytest.raises(FedkeError, match="has space"),
    ):
        Store(tmp_path / "records.sqlite")
    (tmp_path / "records.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(FedkeError, match="move it aside"):
        Store(tmp_path / "records.sqlite")


def test_addresses_come_back_in_the_order_in_which_they_were_last_written(tmp_path):
    with closing(Store(tmp_path / "records.sqlite")) as store:
        for key in (b"a", b"c", b"b", b"a"):
            store.remember_addresses(key, [])
        assert list(store.peer_addresses()) == [b"c", b"b", b"a"]


@pytest.mark.parametrize(
    ("successor", "kept"), [(bytes(32), bytes(32)), (bytes(200_000), None)], ids=["id", "long"]
)
def test_a_retract_keeps_only_an_id_as_its_successor(successor, kept):
    author = founder()
    retract = author.write(Kind.RETRACT, Retract(author.write(Kind.UNIT, {}), successor).body())
    assert read_retract(retract).successor == kept
