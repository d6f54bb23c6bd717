"""A home whose store is lost or damaged, and the files that are saved from one."""

import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from fedke.crypto.records import Kind
from fedke.node.errors import FedkeError
from fedke.node.home.joining import write_identity
from fedke.node.home.repair import check_stopped, salvage_store
from fedke.node.storage.store import opened
from tests.node.test_old_homes import FIXTURES
from tests.node.test_publishing import RUN
from tests.nodes import converged

LESSON = {"task": "Tidy up", "workflow": ["make clean"]}
PAGE = 4096


def overwrite_page(file, holding):
    data = file.read_bytes()
    start = data.index(holding.encode()) // PAGE * PAGE
    file.write_bytes(data[:start] + b"\xa5" * PAGE + data[start + PAGE :])


def test_a_lost_store_never_founds_a_network_unasked(cluster, tmp_path):
    first = cluster.found()
    member = cluster.join(first)
    first.client.add(LESSON)
    converged(first, member, units=1)
    member.json("backup", tmp_path / "backup")
    member.json("export", tmp_path / "export")
    member.stop()
    (member.home / "records.sqlite").unlink()
    for words in (["start"], ["doctor"], ["backup", tmp_path / "backup"]):
        assert "is missing or incomplete" in member.fails(*words)
    first.json("backup", tmp_path / "other")
    assert "another node" in member.fails("restore", tmp_path / "other")
    assert "another network" in member.fails(
        "start", "--bootstrap", cluster.found().client.invite()["ticket"]
    )
    member.json("restore", tmp_path / "backup")
    converged(first, member.start(), units=1)
    member.json("export", tmp_path / "export")

    member.json("leave", "--yes")
    assert member.start().client.status()["founder"]
    for saved in ("backup", "export"):
        assert "this network" in member.fails(saved, tmp_path / saved)


def test_a_damaged_store_is_named_and_salvaged_and_peers_fill_the_gap(cluster):
    first = cluster.found()
    member = cluster.join(first, "--review")
    first.client.add({"task": f"Run job number{n}x", "workflow": ["make"]} for n in range(30))
    member.client.add(LESSON)
    converged(first, member, units=30)
    member.stop()
    checks = {check["name"]: check["detail"] for check in member.json("doctor")}
    assert checks["index"] == "It is intact." and "not running" in checks["node"]
    assert "The next start builds it" in member.run("doctor", "--rebuild").stdout
    mistaken = member.run("doctor", env={"FEDKE_HOLDOUT": "half"})
    assert mistaken.returncode == 1 and "`holdout`" in mistaken.stdout

    overwrite_page(member.home / "records.sqlite", holding="number17x")
    shutil.rmtree(member.home / "index")
    assert "--salvage" in member.fails("start")
    assert "--salvage" in member.run("doctor").stdout
    member.json("doctor", "--salvage")
    converged(first, member.start(), units=30)
    assert [lesson["task"] for lesson in member.client.pending()] == ["Tidy up"]
    assert "already running" in member.fails("doctor", "--salvage")


def test_salvage_keeps_unsynced_lessons_without_the_founding_record_and_names_what_is_lost(cluster, tmp_path):
    first = cluster.found()
    member = cluster.join(first, "--review")
    first.stop()
    member.client.approve(*member.client.add({**LESSON, "task": f"Job {n}"} for n in range(9))["pending"])
    member.client.add({**LESSON, "task": "Still waiting"})
    member.stop()
    for text in ("all-MiniLM", "Still waiting"):
        overwrite_page(member.home / "records.sqlite", holding=text)
    for words in (["backup", tmp_path / "backup"], ["leave", "--yes"]):
        assert "--salvage" in member.fails(*words)
    assert "waited for review" in member.run("doctor", "--salvage").stdout
    assert "--bootstrap" in member.fails("start")
    member.start("--bootstrap", first.start().client.status()["addresses"][0])
    member.json("sync", "--wait")
    assert first.client.status()["units"] >= 7  # One or two shared the founding record's page.


@pytest.mark.parametrize("when", ["before", "after"])
def test_runs_that_wait_do_not_follow_a_home_into_another_network(cluster, when):
    node = cluster.found()
    node.stop()
    if when == "before":
        node.client.hand_over(RUN)
    (node.home / "records.sqlite").unlink()
    node.json("leave", "--yes")
    assert not (node.home / "records.sqlite").exists()
    if when == "after":
        node.client.hand_over(RUN)
    node.start()
    assert len(list((node.home / "former").glob("*-inbox/*.json"))) == 1
    assert not list(node.home.glob("inbox/*")) and not node.client.list()


def test_whichever_page_is_lost_salvage_keeps_the_rest_or_changes_nothing(team):
    node = team.founder
    write_identity(node.home, node.identity)
    node.add([{"task": f"Run job {n}", "workflow": ["make"]} for n in range(60)])
    node.close()
    sound, chance, kept = node.home.store.read_bytes(), random.Random(0), []
    for start in range(0, len(sound), PAGE):
        damaged = sound[:start] + chance.randbytes(PAGE) + sound[start + PAGE :]
        node.home.store.write_bytes(damaged)
        assert not check_stopped(node.home)[0]["ok"]
        try:
            salvage_store(node.home)
        except FedkeError:
            assert node.home.store.read_bytes() == damaged
            continue
        with opened(node.home.store) as store:
            kept.append(len(list(store.of_kinds([Kind.UNIT]))))
    node.home.store.write_bytes(sound)
    node.reopen()
    # Only the schema's pages and the records' root are beyond it.
    assert len(kept) >= len(sound) // PAGE - 4 and min(kept) >= 57


@pytest.mark.parametrize("bit", [0x01, 0x80])
def test_a_flipped_bit_in_the_schema_costs_no_record(team, bit):
    node = team.founder
    write_identity(node.home, node.identity)
    unit = node.teach("Tidy up", "make clean")
    node.close()
    data = bytearray(node.home.store.read_bytes())
    data[data.rindex(b"TABLE merge_attempts")] ^= bit
    node.home.store.write_bytes(data)
    assert not check_stopped(node.home)[0]["ok"]
    salvage_store(node.home)
    node.reopen()
    assert node.show(unit)["task"] == "Tidy up"


def test_the_oldest_format_can_be_salvaged(cluster):
    node = cluster.home()
    shutil.copytree(FIXTURES / "home-format-1", node.home)
    salvage_store(node.client.home)
    assert node.start().client.add({"task": "Pin the compiler", "workflow": ["Use gcc 11"]})["withheld"] == 1


def test_a_later_versions_store_is_not_salvaged(team):
    node = team.founder
    node.close()
    with closing(sqlite3.connect(node.home.store)) as db, db:
        db.execute("INSERT INTO migrations VALUES ('from the future')")
    with pytest.raises(FedkeError, match="Upgrade fedke"):
        salvage_store(node.home)
    team.nodes.clear()


def test_an_export_that_was_cut_is_noticed_and_joined_ones_are_read(cluster, tmp_path):
    node, file = cluster.found(), tmp_path / "export"
    node.client.add(LESSON)
    count = node.json("export", file)["records"]
    whole = file.read_bytes()
    file.write_bytes(whole + whole)
    assert node.json("import", file)["records"] == 2 * count
    file.write_bytes(b"".join(whole.splitlines(keepends=True)[:-2]))
    done = node.run("import", file)
    assert done.returncode == 1 and "ends early" in done.stdout
    assert "No peer confirmed" in node.fails("sync", "--wait", 0)


def test_a_backup_that_knows_no_peer_says_how_to_find_one(cluster, tmp_path):
    cluster.found().json("backup", tmp_path / "backup")
    assert "--bootstrap" in cluster.home().run("restore", tmp_path / "backup").stdout


def test_a_wipe_warns_of_what_is_lost_and_spares_the_users_files(cluster):
    node = cluster.found("--review")
    node.client.add(LESSON)
    node.json("backup", node.home / "identity.key.bak")
    node.json("export", node.home / "records.sqlite.export")
    assert "1 lesson waiting for review" in node.run("leave", "--wipe", "--yes").stderr
    assert {file.name for file in node.home.iterdir()} == {
        "lock",
        "identity.key.bak",
        "records.sqlite.export",
    }
