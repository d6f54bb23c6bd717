"""Whoever reuses tickets, or relays a flood of membership records, removes nobody and fills no memory."""

import random

import pytest

from fedke.crypto.membership import MAX_RECORDS, MAX_SPARE_KEYS, Membership, State
from fedke.crypto.records import Kind
from fedke.crypto.seats import vouch_body
from fedke.crypto.tickets import parse_ticket
from tests.history import Author, close_replica, founder, open_replica
from tests.offline import Team


def ingest(replica, records, size=16):
    for start in range(0, len(records), size):
        replica.ingest([record.encode() for record in records[start : start + size]])


def counting(membership):
    return {key: member.state for key, member in membership.members.items() if member.state is not State.VOID}


def test_reusing_a_member_s_ticket_leaves_it_and_its_lessons_in(tmp_path, embedder):
    with Team(tmp_path, embedder) as team:
        admin, text = team.founder, team.founder.invite("ada")["ticket"]
        team.join(ticket=text).teach("Tidy up", "make clean")
        digest = team.share()
        admin.do_chores()
        ticket, history = parse_ticket(text), []
        for _ in range(200):
            Author(ticket.network, history).take((ticket.invite, ticket.seat))
        ingest(admin.replica, history[:1])
        assert any("on the ticket of ada" in warning for warning in admin.status()["warnings"])
        ingest(admin.replica, history)
        assert team.share() == digest and admin.status()["members"] == 2
        admin.close()
        admin.reopen()
        assert admin.status()["digest"] == digest and admin.status()["members"] == 2


@pytest.mark.parametrize("seed", range(4))
def test_a_flood_stays_on_disk_and_every_order_gives_the_same_members(tmp_path, embedder, monkeypatch, seed):
    monkeypatch.setattr("fedke.node.storage.holding._PAGE", 16)
    first = founder(embedder.card)
    ticket, fleet, flooder, promoted = first.ticket(), first.ticket(uses=0), first.invite(), first.invite()
    keys = [first.stranger().take(ticket) for _ in range(10 * MAX_SPARE_KEYS)]
    confirmed, invited, noisy, *others = keys[::-1]
    joined = confirmed.last
    for each in others[:100]:
        each.ticket()
    for _ in range(MAX_RECORDS + 100):
        flooder.ticket(), promoted.ticket(), noisy.ticket()
    noisy.take(fleet)
    invited.take(first.ticket())
    first.write(Kind.VOUCH, vouch_body(joined, confirms=True))
    guest = promoted.invite()
    first.grant(promoted)
    whole = counting(Membership(first.history[0], first.history))
    assert whole[noisy.key] is whole[flooder.key] is State.COMPROMISED
    assert {whole[each.key] for each in (confirmed, invited, promoted, guest)} == {State.ACTIVE}

    order = random.Random(seed).sample(first.history, len(first.history)) if seed else first.history
    replica = open_replica(tmp_path, first.history[0])
    ingest(replica, order)
    assert replica.store.last_position() == len(first.history)
    live = replica.membership
    close_replica(replica)
    replica = open_replica(tmp_path, first.history[0])
    close_replica(replica)
    assert counting(live) == counting(replica.membership) == whole
    assert len(replica.membership.members) < 3 * MAX_SPARE_KEYS
    assert seed or len(live.members) < 3 * MAX_SPARE_KEYS
