"""The index is only a cache: whatever happens to its files, the node derives it again."""

import sqlite3
from contextlib import closing
from unittest.mock import patch

import pytest

from tests.faults import damage
from tests.faults.subjects import InProcess


@pytest.fixture
def subject(tmp_path, embedder):
    subject = InProcess(tmp_path / "home", embedder)
    yield subject
    subject.stop()


@pytest.mark.parametrize(("when", "name", "harm"), damage.CASES)
def test_a_deleted_or_corrupt_index_file_is_rebuilt(subject, when, name, harm):
    damage.survive(subject, when, name, harm, seed=1)


@pytest.mark.parametrize(
    "change",
    [
        None,
        "UPDATE contents SET lesson = replace(lesson, 'Clear', 'Clean')",
        "UPDATE contents SET lesson = substr(lesson, 2)",
        "UPDATE units SET score = score + 1",
    ],
)
def test_a_row_that_changed_after_a_crash_is_noticed(subject, change, caplog):
    subject.node.teach("Fix a failing build", "Clear the cache")
    before = subject.call("list")
    subject.crash()
    with closing(sqlite3.connect(subject.home.index / "catalogue.sqlite")) as db:
        db.executescript(f"{change or 'SELECT 1'}; DELETE FROM changes")
    subject.start()
    assert subject.call("list") == before
    assert ("Rebuilding the index" in caplog.text) == bool(change)


def test_an_error_that_is_not_the_indexes_leaves_it_alone(subject):
    def fail():
        with subject.node.replica.store.database.read() as db:
            db.execute("SELECT * FROM nowhere")

    catalogue = subject.node.replica.catalogue
    with pytest.raises(sqlite3.OperationalError):
        subject.node.replica.indexer.healing(fail)
    assert subject.node.replica.catalogue is catalogue


def test_a_rebuild_that_could_not_begin_is_tried_again(subject):
    subject.node.teach("Fix a failing build", "Clear the cache")
    with (
        patch("sqlite3.connect", side_effect=OSError("No space left")),
        pytest.raises(OSError, match="space"),
    ):
        subject.node.replica.rebuild_index()
    assert len(subject.call("list")) == 1
