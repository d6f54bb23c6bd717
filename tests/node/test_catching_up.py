"""A node that joins a large network answers from what it has so far, its own repositories first."""

import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace

import pytest

from fedke.knowledge.index.cued import RULE
from fedke.knowledge.model.lesson import Lesson
from fedke.knowledge.model.scope import Place, Scope
from fedke.knowledge.model.unit import Unit
from fedke.node.home.joining import load_identity
from fedke.node.home.paths import Home
from fedke.node.storage import indexer
from fedke.node.storage.replica import Replica
from fedke.node.storage.store import Store
from tests.nodes import converged, eventually

OURS = "example.org/acme/ours"
OTHERS = [f"example.org/acme/other-{number}" for number in range(160)]
RULES = [Lesson(f"Deploy service {n}", (f"Run `make deploy-{n}`",), kind="rule") for n in range(40)]


def publish(replica, embedder, repositories, lessons=RULES):
    """Each lesson, in each repository. An empty name stands for none."""
    vectors, units = embedder.embed_lessons(lessons), []
    for name in repositories:
        scope = Scope(name, (name,)).hashed(replica.membership.id) if name else Scope()
        units += [Unit(replace(each, scope=scope), v) for each, v in zip(lessons, vectors, strict=True)]
    return replica.publish((unit.kind, unit.body()) for unit in units)


@pytest.fixture
def joiner(team, embedder, monkeypatch):
    """It has downloaded two rules for each of four scopes, and indexes only when the test says."""
    monkeypatch.setattr(Replica, "_start_on_backlog", lambda _: None)
    monkeypatch.setattr(indexer, "_PAGE", 2)
    node = team.join()
    publish(team.founder.replica, embedder, [OTHERS[0], "", OTHERS[1], OURS], RULES[:2])
    node.replica.ingest(team.founder.encoded(), in_bulk=True)
    return node


def indexed(node):
    return {entry["scope"].get("repo", "") for entry in node.list()}


def finish(node):
    while node.replica.to_index:
        node.replica.indexer.index_backlog()


def test_the_callers_repository_comes_first_and_then_what_applies_everywhere(team, joiner):
    assert joiner.replica.catalogue.cued([RULE], Place((OURS,)).hashed(joiner.replica.membership.id)) == []
    for expected, left in (({OURS}, 6), ({OURS, ""}, 4)):
        joiner.replica.indexer.index_backlog()
        assert (indexed(joiner), joiner.status()["to_index"]) == (expected, left)
    finish(joiner)
    assert joiner.status()["digest"] == team.founder.status()["digest"]


def test_a_backlog_holds_up_no_local_write_outlasts_a_restart_and_drops_what_is_retracted(team, joiner):
    own = joiner.teach("Free disk space", "Delete the old artifacts")
    assert [entry["id"] for entry in joiner.list()] == [own]
    team.founder.retract([team.founder.list()[0]["id"]])
    joiner.pull(team.founder)
    joiner.close()
    joiner.reopen()
    assert joiner.status()["to_index"] == 8
    finish(joiner)
    assert joiner.status()["units"] == 8
    team.share()


def test_a_member_who_is_revoked_meanwhile_has_nothing_indexed(team, embedder, joiner):
    member = team.join()
    publish(member.replica, embedder, [OTHERS[2]], RULES[:2])
    team.founder.pull(member)
    joiner.replica.ingest(member.encoded(), in_bulk=True)
    team.founder.revoke(member.id, compromised=True)
    joiner.pull(team.founder)
    finish(joiner)
    assert OTHERS[2] not in indexed(joiner)
    assert joiner.status()["digest"] == team.founder.status()["digest"]


def test_a_real_node_indexes_its_projects_lessons_ahead_of_older_ones(cluster, embedder, tmp_path):
    founder = cluster.found()
    founder.stop()
    home = Home(founder.home)
    with (
        closing(Store(home.store)) as store,
        closing(Replica(store, store.network(), load_identity(home), home.index)) as replica,
    ):
        for repositories in (OTHERS[:95], [OURS], OTHERS[95:]):
            publish(replica, embedder, repositories)
    project, joiner = tmp_path / "project", cluster.home()
    subprocess.run(["git", "init", "-q", project], check=True)
    subprocess.run(["git", "-C", project, "remote", "add", "origin", f"https://{OURS}"], check=True)
    joiner.home.mkdir()
    (joiner.home / "projects.json").write_text(f'{{"{project}": {{"network": "default"}}}}')

    joiner.start("--bootstrap", founder.start().client.invite()["ticket"])
    eventually(lambda: joiner.client.status()["to_index"])
    joiner.client.sync(120)
    converged(founder, joiner, units=161 * len(RULES))
    assert joiner.client.status()["to_index"] == 0
    with closing(sqlite3.connect(joiner.home / "index/catalogue.sqlite")) as db:
        query = "SELECT max(label) FROM contents WHERE lesson LIKE ?"
        [last_of_ours, just_before] = [
            db.execute(query, (f'%"{n}"%',)).fetchone() for n in (OURS, OTHERS[94])
        ]
    assert last_of_ours < just_before
    assert "make deploy-7" in joiner.client.guide("Deploy service 7", folder=project)["text"]
