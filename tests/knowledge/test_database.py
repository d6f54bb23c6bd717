import sqlite3
from contextlib import closing

import pytest

from fedke.knowledge.database import Database, open_or_start_afresh


def notes(db):
    db.execute("CREATE TABLE IF NOT EXISTS notes (text)")
    return [int(text) for (text,) in db.execute("SELECT text FROM notes")]


def written(path, text):
    database, _ = open_or_start_afresh(path, notes)
    with database.write() as db:
        db.execute("INSERT INTO notes VALUES (?)", (text,))
    database.close()


def reopened(path):
    database, found = open_or_start_afresh(path, notes)
    database.close()
    return found


def test_a_damaged_file_or_row_starts_afresh(tmp_path):
    path = tmp_path / "notes.sqlite"
    path.write_bytes(b"\xa5" * 8192)
    (tmp_path / "notes.sqlite-wal").write_bytes(b"\xa5" * 8192)
    written(path, "1")
    assert reopened(path) == [1]
    written(path, "no number")
    assert reopened(path) == []


def test_a_file_that_another_program_has_locked_is_kept(tmp_path, monkeypatch):
    path = tmp_path / "notes.sqlite"
    written(path, "1")
    monkeypatch.setattr(
        Database, "_connect", lambda _: sqlite3.connect(path, timeout=0, isolation_level=None)
    )
    with closing(sqlite3.connect(path)) as shell:
        shell.execute("BEGIN IMMEDIATE")
        with pytest.raises(sqlite3.OperationalError, match="locked"):
            reopened(path)
    assert reopened(path) == [1]
