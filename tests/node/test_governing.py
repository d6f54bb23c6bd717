"""Admins, revoking, backups and leaving."""

import json
import signal
import socket
import sqlite3
from urllib.parse import urlsplit

import pytest

from fedke.crypto.records import Kind, sign
from fedke.node.errors import FedkeError, NotAllowed
from fedke.node.storage.store import Store
from tests.nodes import LOOPBACK, converged, eventually

LESSON = {"task": "Tidy up", "workflow": ["make clean"]}


def tasks(node):
    return {unit["task"] for unit in node.list()}


def test_only_admins_invite_and_revoke(team):
    admin, member = team.join(), team.join()
    team.share()
    for act in (admin.invite, lambda: admin.revoke(member.id), lambda: admin.admin(admin.id)):
        with pytest.raises(NotAllowed, match="founder"):
            act()
    team.founder.admin(admin.id)
    team.share()
    newcomer = team.join(admin)
    admin.revoke(member.id)
    team.share()
    roles = {m["id"]: (m["role"], m["state"]) for m in team.founder.members()}
    assert [roles[n.id] for n in (admin, member, newcomer)] == [
        ("admin", "active"),
        ("member", "left"),
        ("member", "active"),
    ]
    with pytest.raises(NotAllowed, match="founder's seat"):
        admin.revoke(team.founder.id)


def test_a_member_who_left_keeps_what_was_seen_and_slips_nothing_in(team):
    member, lagging = team.join(), team.join()
    seen = member.replica.store.get([bytes.fromhex(member.teach("Seen", "make"))])[0]
    team.share()
    team.founder.revoke(member.id)
    member.teach("Written after", "make")
    earlier = member.replica.membership.members[member.identity.key].join
    back_dated = sign(
        member.identity,
        Kind.UNIT,
        {**seen.body(), "task": "Back-dated"},
        network=seen.network,
        after=earlier,
        time=0,
    )
    lagging.replica.ingest([*member.encoded(), back_dated.encode()])
    assert tasks(lagging) == {"Seen", "Written after", "Back-dated"}

    team.share()
    team.founder.revoke(member.id)  # Revoking again lets in nothing that has arrived since.
    team.share()
    assert all(tasks(node) == {"Seen"} for node in team.nodes)
    with pytest.raises(NotAllowed, match="revoked"):
        member.teach("More", "make")


def test_what_the_admin_had_not_seen_at_a_revoke_can_be_let_in_afterwards(team):
    member, other = team.join(), team.join()
    member.teach("Seen", "make")
    team.share()
    member.teach("Held only by a peer that is away", "make")
    other.pull(member)
    first = team.founder.revoke(member.id)
    assert (first["units"], first["late_units"], first["complete"]) == (1, 0, False)
    team.share()
    assert team.founder.revoke(member.id)["late_units"] == 1
    assert team.founder.revoke(member.id, accept_late=True)["units"] == 2
    team.share()
    assert len(tasks(other)) == 2
    with pytest.raises(FedkeError, match="is active"):
        team.founder.revoke(other.id, accept_late=True)


def test_a_seat_is_found_by_its_name_unless_that_could_mean_another(team):
    founder = team.founder
    lost = founder.invite("laptop")
    assert founder.revoke("laptop")["members"] == []
    assert bytes.fromhex(lost["seat"]) in founder.replica.membership.revokes
    laptop = team.join(ticket=founder.invite("laptop")["ticket"])
    assert founder.revoke("laptop")["members"] == [laptop.id]
    for_its_replacement = founder.invite("laptop")
    with pytest.raises(FedkeError, match=f"Several.*{for_its_replacement['seat']}"):
        founder.revoke("laptop", compromised=True)
    ticket = founder.invite("jobs", uses=0)["ticket"]
    jobs = sorted(team.join(ticket=ticket).id for _ in range(2))
    assert founder.revoke("jobs", alone=True)["members"] == jobs


def test_a_ticket_is_listed_until_it_is_used_up_withdrawn_or_expired(team):
    founder = team.founder
    made = {
        name: founder.invite(name, uses)
        for name, uses in (("used", 1), ("lost", 1), ("jobs", 0), ("pair", 2))
    }
    founder.invite("expired", expires=0.001)
    for name in ("used", "jobs", "pair"):
        team.join(ticket=made[name]["ticket"])
    assert founder.revoke(made["lost"]["seat"])["consequences"] == [
        "Withdraws the ticket. No node has this seat."
    ]
    assert {t["name"]: (t["used"], t["uses"]) for t in founder.tickets()} == {"jobs": (1, 0), "pair": (1, 2)}


def test_a_dry_run_says_what_the_revoke_then_does_and_signs_nothing(team):
    founder = team.founder
    admin = team.join(ticket=founder.invite("ada")["ticket"])
    founder.admin(admin.id)
    team.share()
    invited = team.join(admin, ticket=admin.invite("bob")["ticket"])
    admin.invite("unused")
    admin.teach("From the admin", "make")
    invited.teach("From its guest", "make clean")
    team.share()
    records = len(founder.encoded())
    assert founder.revoke("ada", dry_run=True)["members"] == [admin.id]
    plan = founder.revoke("ada", compromised=True, dry_run=True)
    assert plan["consequences"] == [
        "Removes 1 node: ada.",
        "Also removes 1 node that it invited: bob.",
        "None of their records count, so the pool loses 2 lessons.",
    ]
    assert (len(founder.encoded()), len(tasks(founder)), len(founder.tickets())) == (records, 2, 1)
    assert founder.revoke("ada", compromised=True) == plan
    assert (tasks(founder), founder.tickets()) == (set(), [])
    standings = {m["name"]: m["standing"] for m in founder.members()}
    assert standings == {"": "active", "ada": "removed as compromised", "bob": "removed with its inviter"}


def test_a_member_that_left_is_told_from_one_that_was_removed_or_is_away(team):
    leaving, removed, away = team.join(), team.join(), team.join()
    away.replica.mark_rule()
    leaving.farewell()
    team.share()
    team.founder.revoke(removed.id)
    said = {m["id"]: (m["standing"], m["link"]) for m in team.founder.members()}
    assert [said[node.id] for node in (leaving, removed, away)] == [
        ("left", ""),
        ("removed", ""),
        ("active", "not connected"),
    ]
    leaving.teach("Back again", "make")
    team.founder.pull(leaving)
    assert [m["standing"] for m in team.founder.members() if m["id"] == leaving.id] == ["active"]


def test_a_restart_keeps_the_apis_port_unless_another_program_took_it(cluster):
    node = cluster.found()
    url = node.client.ui()["url"]
    node.stop()
    assert node.start().client.ui()["url"] == url
    node.stop()
    with socket.create_server(("127.0.0.1", urlsplit(url).port)):
        assert node.start().client.ui()["url"] != url


def test_a_node_that_left_and_came_back_is_removed_by_one_revoke(cluster):
    first = cluster.found()
    member = cluster.join(first)
    member.client.add(LESSON)
    member.json("leave", "--yes")
    member.start("--bootstrap", first.client.invite()["ticket"]).client.add({**LESSON, "task": "Back"})
    converged(first, member, units=2)
    answer = first.json("revoke", member.id)
    assert (answer["members"], answer["units"], first.client.status()["members"]) == ([member.id], 2, 1)


def test_naming_one_node_of_a_fleet_asks_before_it_removes_the_rest(cluster):
    first = cluster.found()
    ticket = first.json("invite", "--fleet")["ticket"]
    leaving, staying = (cluster.home().start("--bootstrap", ticket) for _ in range(2))
    eventually(lambda: leaving.client.status()["members"] == 3)
    assert "2 of any number" in first.run("tickets").stdout
    assert "Removes 2 nodes" in first.run("revoke", staying.id, "--dry-run").stdout
    assert "revoke" not in leaving.run("leave", "--yes").stdout
    assert "other nodes: 1" in first.fails("revoke", leaving.id)
    assert staying.id in first.json("revoke", leaving.id, "--yes")["members"]


def test_a_compromised_seat_loses_its_units_and_its_voice(team):
    member, unit = team.join(), team.founder.teach("Tidy up", "make clean")
    digest = team.share()
    member.teach("Poison", "rm -rf /")
    member.flag(unit)
    team.share()
    team.founder.revoke(member.id)
    team.founder.revoke(member.id, compromised=True)
    assert team.share() == digest


def test_an_admin_removed_while_it_acts_leaves_every_peer_with_one_result(team):
    admin, author = team.join(), team.join()
    unit = author.teach("Tidy up", "make clean")
    team.founder.admin(admin.id)
    team.share()
    team.founder.admin(admin.id, remove=True)
    admin.retract([unit])
    newcomer = team.join(admin)
    newcomer.teach("From a void seat", "make")
    author.pull(admin, newcomer)
    assert tasks(author) == {"From a void seat"}

    author.replica.ingest(team.founder.encoded()[-1:])  # The removal.
    assert author.replica.missing_payloads(9) == [bytes.fromhex(unit)]
    team.share()
    assert all(tasks(node) == {"Tidy up"} and not node.replica.missing_payloads(9) for node in team.nodes)


def test_an_unknown_critical_record_is_kept_and_asks_for_an_upgrade(team):
    member = team.join()
    latest = member.replica.store.latest_by(member.identity.key)
    for critical in (False, True):
        record = sign(
            member.identity, "later", {}, network=latest.network, after=latest, time=0, critical=critical
        )
        assert team.founder.replica.ingest([record.encode()]).new == 1
        assert any("Upgrade" in warning for warning in team.founder.status()["warnings"]) == critical


def test_a_store_of_a_later_version_is_refused_untouched(tmp_path):
    Store(tmp_path / "store").close()
    with sqlite3.connect(tmp_path / "store") as db:
        db.execute("INSERT INTO migrations VALUES ('from the future')")
    with pytest.raises(FedkeError, match="Upgrade fedke"):
        Store(tmp_path / "store")


def test_a_revoked_node_is_dropped_and_cannot_return_on_its_ticket(cluster):
    first = cluster.found()
    ticket = first.json("invite", "--fleet", "--name", "build jobs", "--expires", "1h")["ticket"]
    member, other = cluster.home().start("--bootstrap", ticket), cluster.join(first)
    member.client.add(LESSON)
    assert member.json("sync", "--wait")["stored_by"]
    converged(first, member, other, units=1)

    assert first.json("revoke", "build jobs")["members"] == [member.id]
    eventually(lambda: [node.client.status()["peers"] for node in (first, other, member)] == [1, 1, 0])
    eventually(lambda: any("revoked" in warning for warning in member.client.status()["warnings"]))
    assert "revoked" in member.fails("sync", "--wait")
    with pytest.raises(NotAllowed, match="revoked"):
        member.client.add({**LESSON, "task": "Nobody would get this"})
    member.stop()
    for node in (member, cluster.home()):
        assert "revoked" in node.fails("start", "--listen", LOOPBACK, "--bootstrap", ticket)
    member.start("--bootstrap", first.client.invite()["ticket"]).client.add({**LESSON, "task": "Back again"})
    converged(first, member, other, units=2)


def test_the_founder_is_restored_from_a_backup_and_a_member_from_its_key_alone(cluster, tmp_path):
    first = cluster.found()
    member = cluster.join(first)
    first.client.add(LESSON)
    converged(first, member, units=1)
    first.json("backup", tmp_path / "backup")
    assert (tmp_path / "backup").stat().st_mode & 0o077 == 0
    first.client.add({**LESSON, "task": "Written after the backup"})
    converged(first, member, units=2)
    first.stop(signal.SIGKILL)

    restored = cluster.home()
    restored.json("restore", tmp_path / "backup")
    assert restored.start().id == first.id and restored.client.invite()
    converged(restored, member, units=2)

    member.stop()
    assert "another node" in member.fails("restore", tmp_path / "backup")
    (member.home / "records.sqlite").write_bytes(b"not a database" * 100)
    assert "--salvage" in member.fails("start")
    assert "Move it aside" in member.fails("doctor", "--salvage")
    (member.home / "records.sqlite").unlink()
    member.start("--bootstrap", restored.client.status()["addresses"][0]).client.add(
        {**LESSON, "task": "Healed"}
    )
    converged(restored, member, units=3)
    assert all(check["ok"] for check in member.json("doctor"))


def test_records_travel_by_hand_and_a_node_leaves(cluster, tmp_path):
    first = cluster.found("--open", "--no-review")
    guest = cluster.home().start("--bootstrap", first.client.status()["addresses"][0])
    assert guest.client.status()["review"]
    first.stop()
    guest.client.approve(*guest.client.add(LESSON)["pending"])
    guest.json("export", tmp_path / "records")
    assert "--yes" in guest.run("leave").stderr
    (guest.home / "notes.txt").write_text("The user's own")
    guest.json("leave", "--wipe", "--yes")
    assert {file.name for file in guest.home.iterdir()} == {"lock", "notes.txt"}

    lines = (tmp_path / "records").read_bytes().splitlines()
    (tmp_path / "records").write_bytes(b"\xef\xbb\xbf" + b"\r\n".join([*lines, b"", b"damaged!"]))
    done = first.start().run("import", tmp_path / "records", "--json")
    assert (done.returncode, json.loads(done.stdout)["invalid"], tasks(first.client)) == (1, 1, {"Tidy up"})
    assert not first.client.status()["review"]
    assert "another network" in cluster.found().fails("import", tmp_path / "records")


def test_revoking_the_only_other_member_while_it_is_away_warns_of_its_unsent_lessons(team):
    plan = team.founder.revoke(team.join().id, dry_run=True)
    assert plan["complete"] and "lessons that it has not sent are left out" in plan["consequences"][-1]
