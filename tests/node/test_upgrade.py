"""Beside the first release, whose real code runs here from the repository's history."""

import io
import json
import shutil
import sqlite3
import subprocess
import tarfile
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from fedke.crypto.records import Kind
from fedke.knowledge.index.graph_file import checksum
from fedke.node.service.status.custody import REMINDERS
from tests.nodes import converged, eventually

RELEASE = "68982ad"
PACKAGES = ("crypto", "gossip", "knowledge", "node")
PLAIN = {"task": "Free disk space on a build server", "workflow": ["Delete the old artifacts"]}
ONE, EVERY = (
    {"task": "Clear a stuck queue", "workflow": [f"Restart {which} worker"]} for which in ("one", "every")
)
SCOPED = {"task": "Add a JavaScript dependency", "workflow": ["Run `pnpm add`"], "scope": {"os": "windows"}}


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """The environment in which `fedke` is the release."""
    command = ["git", "-C", Path(__file__).parents[2], "archive", RELEASE, *PACKAGES]
    archive = subprocess.run(command, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this checkout lacks commit {RELEASE}")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder / "fedke", filter="data")
    (folder / "fedke/__init__.py").touch()
    # The release predates Python 3.14, whose lazy annotations take this class's method `list` for the type.
    browsing = folder / "fedke/node/service/browsing.py"
    browsing.write_text("from __future__ import annotations\n" + browsing.read_text())
    return {"PYTHONPATH": str(folder)}


def records(node):
    with closing(sqlite3.connect(node.home / "records.sqlite")) as db:
        return set(db.execute("SELECT kind, header, payload FROM records"))


def asks_for_upgrade(status):
    return any("later fedke" in warning for warning in status["warnings"])


def view_of(node, other):
    return next(member for member in node.client.members() if member["id"] == other.id)


def test_a_released_founder_and_a_new_member_share_records_until_both_are_new(cluster, released):
    old = cluster.found(env=released)
    old_status = partial(old.json, "status", env=released)  # Today's client only tells it to restart.
    assert "rule" not in (status := old_status()) and not asks_for_upgrade(status)
    stdin = "\n".join(map(json.dumps, [ONE, EVERY]))
    old.json("add", "-", stdin=stdin, env=released)
    old.json("settings", "--rate", 0.25, env=released)
    assert old_status()["pool"] == 1  # The release folds them.

    new = cluster.home().start("--bootstrap", old.json("invite", env=released)["ticket"])
    eventually(lambda: asks_for_upgrade(old_status()))  # By the marker alone.
    new.client.add([PLAIN, SCOPED])
    eventually(lambda: records(old) == records(new) and new.client.status()["pool"] == 4)
    eventually(lambda: old_status()["units"] == 3)
    assert old.json("query", PLAIN["task"], env=released)["results"][0]["task"] == PLAIN["task"]
    assert old.json("query", SCOPED["task"], env=released)["results"] == []

    assert new.client.sync(30)["stored_by"] == 1
    status, seen = new.client.status(), view_of(new, old)
    assert (status["peers"], status["peers_in_sync"], status["rule"]) == (1, 0, 2)
    assert [warning for warning in status["warnings"] if "must upgrade" in warning and old.id in warning]
    assert (seen["in_sync"], seen["differs"], seen["must_upgrade"], seen["rule"]) == (False, True, True, 1)
    assert "must upgrade" in new.run("members").stdout and not asks_for_upgrade(status)

    held = records(old)
    old.stop()
    assert view_of(new, old)["must_upgrade"]
    for _ in range(2):
        old.stop()
        old.start()
    converged(old, new, units=4)
    assert [kind for kind, *_ in records(old) - held] == [Kind.MARKER] and held <= records(old)
    assert old.client.settings()["rate"] == 0.25
    eventually(lambda: view_of(new, old)["in_sync"] and view_of(old, new)["in_sync"])
    assert not view_of(new, old)["must_upgrade"]
    assert set(old.client.status()["warnings"]) <= set(REMINDERS) and new.client.status()["warnings"] == []


def test_a_released_node_joins_a_new_network_and_asks_for_an_upgrade(cluster, released):
    new = cluster.found()
    new.client.add([PLAIN, SCOPED])
    old = cluster.join(new, env=released)
    old.json("add", "-", stdin=json.dumps(ONE), env=released)
    eventually(lambda: records(old) == records(new) and new.client.status()["units"] == 3)
    assert asks_for_upgrade(old.json("status", env=released)) and not view_of(new, old)["in_sync"]


def test_a_peer_with_the_same_records_and_another_pool_is_named(cluster):
    first = cluster.found()
    second = cluster.join(first)
    first.client.add(PLAIN)
    converged(first, second, units=1)
    second.stop()
    with closing(sqlite3.connect(second.home / "index/catalogue.sqlite")) as db, db:
        db.execute("UPDATE notes SET value = '[1, 1, 7]' WHERE name = 'tally'")
    # Sealed again, or the node would notice by itself.
    (second.home / "index/seal").write_text(str(checksum(second.home / "index/catalogue.sqlite")))
    second.start()
    eventually(lambda: view_of(first, second)["differs"])
    status = first.client.status()
    assert status["peers_in_sync"] == 0 and second.id in status["warnings"][0]

    second.stop()
    shutil.rmtree(second.home / "index")
    second.start()
    eventually(lambda: view_of(first, second)["in_sync"])


@pytest.mark.parametrize("kind", [Kind.SETTINGS, Kind.MARKER])
@pytest.mark.parametrize(("rule", "asks"), [(1, False), (2, False), ("3", False), (3, True)])
def test_only_a_later_rule_asks_for_an_upgrade(team, kind, rule, asks):
    team.founder.replica.publish([(kind, {"rule": rule})])
    assert asks_for_upgrade(team.founder.status()) == asks
