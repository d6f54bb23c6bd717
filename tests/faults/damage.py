"""Damages the index of a node, which must then answer as if nothing had happened."""

import os
import random
import shutil
from contextlib import closing

from fedke.node.storage.store import Store
from tests.faults.lessons import lesson
from tests.naive import naive_pool

_BLOCK = 4096


def delete(path, _):
    shutil.rmtree(path) if path.is_dir() else path.unlink()


def empty(path, _):
    os.truncate(path, 0)


def halve(path, _):
    os.truncate(path, path.stat().st_size // 2)


def scramble(path, chance):
    _overwrite(path, 0, chance.randbytes(path.stat().st_size or _BLOCK))


def scramble_a_block(path, chance):
    _overwrite(path, chance.randrange(path.stat().st_size // _BLOCK or 1) * _BLOCK, chance.randbytes(_BLOCK))


def _overwrite(path, at, data):
    with path.open("r+b") as file:
        file.seek(at)
        file.write(data)


_OPEN_FILES = ("catalogue.sqlite", "catalogue.sqlite-wal", "catalogue.sqlite-shm", "graph.hnsw")
FILES = {
    "stopped": ("catalogue.sqlite", "graph.hnsw", "seal"),
    "crashed": _OPEN_FILES,
    "running": _OPEN_FILES,
}

CASES = [
    *((when, ".", delete) for when in FILES),
    *(
        (when, name, harm)
        for when, names in FILES.items()
        for name in names
        for harm in (delete, empty, halve, scramble, scramble_a_block)
        # SQLite maps this file into memory, so a change to it is a change to the running process.
        if not (when == "running" and name.endswith("-shm") and harm is not delete)
    ),
]


def stored_records(home):
    with closing(Store(home.store)) as store:
        return [record for _, record in store.changed_after(0, 2**62)]


def survive(subject, when, name, harm, seed):
    chance = random.Random(seed)

    def write(count):
        """The add after the retract leaves something in the write-ahead log."""
        doomed = subject.call("add", lessons=[lesson(f"doomed-{chance.random()}")])["ids"]
        subject.call("retract", ids=doomed)
        lessons = [lesson(f"p{chance.getrandbits(40)}") for _ in range(count)]
        return dict(zip(subject.call("add", lessons=lessons)["ids"], lessons, strict=True))

    def check():
        expected = naive_pool(stored_records(subject.home))
        listed = [unit["id"] for unit in subject.call("list")]
        assert listed == [id_.hex() for id_, placed in expected.items() if placed.leader]
        assert subject.call("status")["units"] == len(expected)
        for id_, written in added.items():
            assert id_ in [unit["id"] for unit in subject.call("query", text=written["task"])["results"]]

    added = write(1)
    subject.stop()  # Which saves the graph.
    subject.start()
    added |= write(1)
    if when != "running":
        subject.stop() if when == "stopped" else subject.crash()
    harm(subject.home.index / name, chance)
    if when != "running":
        subject.start()
    check()
    added |= write(1)
    check()
    subject.stop()
    subject.start()
    check()
