import random
from itertools import accumulate
from unittest.mock import patch

import pytest

from fedke.crypto.membership import MAX_RECORDS, MAX_SPARE_KEYS, Membership, Refusal, State
from fedke.crypto.records import Kind
from fedke.crypto.retractions import read_retraction
from fedke.crypto.seats import proves_seat, vouch_body
from fedke.knowledge.model.lesson import Lesson
from fedke.knowledge.model.unit import Unit, Vectors
from tests.history import founder, made_up_history

BLANK_UNIT = Unit(Lesson("Task", ("Step",)), Vectors(b"\1" * 8, b"\1" * 8, (b"\1",)))


@pytest.fixture
def first():
    return founder()


def view(author):
    return Membership(author.history[0], author.history)


def retracted(author):
    retractions = filter(None, map(read_retraction, author.history))
    return {retraction.target for retraction in retractions if retraction.holds(view(author))}


def admin_of(first):
    admin = first.invite()
    first.grant(admin)
    return admin


def test_only_an_admins_invite_seats_anyone(first):
    member, admin = first.invite(), admin_of(first)
    by_member, by_admin = member.invite(), admin.invite()
    assert view(first).is_member(by_admin.key)
    assert not view(first).is_member(by_member.key)
    assert not view(first).keeps(by_member.last)


def test_only_the_founder_names_admins_and_gives_settings(first):
    admin, member = admin_of(first), first.invite()
    admin.grant(member)
    first.write(Kind.SETTINGS, {"rate": 1})
    first.write(Kind.SETTINGS, {"rate": 2})
    for _ in range(9):
        admin.write(Kind.SETTINGS, {"rate": 3})
    assert (view(first).admins, view(first).settings) == ({first.key, admin.key}, {"rate": 2})


def test_a_join_cannot_be_copied_by_another_key(first):
    member, thief = first.invite(), first.stranger()
    join = thief.write(Kind.JOIN, member.last.body())
    assert not view(first).is_member(thief.key)
    assert Membership(first.history[0]).refusal(thief.key, [first.last, join], 0) is Refusal.BAD_TICKET


def test_the_door_refuses_a_used_ticket_but_a_race_shares_the_seat(first):
    ticket = first.ticket()
    winner = first.stranger().take(ticket)
    door = view(first)
    loser = first.stranger().take(ticket)
    assert door.refusal(loser.key, [ticket[0], loser.last], 0) is Refusal.USED
    assert view(first).members[loser.key].seat == view(first).members[winner.key].seat


def test_a_fleets_ticket_admits_many(first):
    ticket = first.ticket(uses=0)
    for _ in range(3):
        door, job = view(first), first.stranger().take(ticket)
        assert door.refusal(job.key, [ticket[0], job.last], 0) is None


def test_a_ticket_expires_but_a_join_that_a_member_let_in_does_not(first):
    ticket = first.ticket(expires=1000)
    away = view(first)
    joiner = first.stranger().take(ticket)
    shown = [ticket[0], joiner.last]
    assert away.refusal(joiner.key, shown, 999) is None
    assert away.refusal(joiner.key, shown, 1001) is Refusal.EXPIRED
    own_word = joiner.write(Kind.VOUCH, vouch_body(shown[1]))
    assert away.refusal(joiner.key, [*shown, own_word], 1001) is Refusal.EXPIRED
    first.write(Kind.VOUCH, vouch_body(shown[1]))
    assert away.refusal(joiner.key, view(first).credentials(joiner.key), 1001) is None


def test_credentials_convince_a_node_that_has_only_the_network_record(first):
    member = admin_of(first).invite()
    assert Membership(first.history[0]).refusal(member.key, view(first).credentials(member.key), 0) is None


def test_a_stranger_and_another_networks_member_are_told_why(first):
    other = founder()
    foreigner, guest = other.invite(), first.stranger().take(None)
    door = view(first)
    assert door.refusal(foreigner.key, view(other).credentials(foreigner.key), 0) is Refusal.OTHER_NETWORK
    assert door.refusal(guest.key, [guest.last], 0) is Refusal.NO_TICKET


def test_an_open_network_admits_guests_without_a_seat_and_can_revoke_them():
    first = founder(is_open=True)
    guest = first.stranger().take(None)
    assert view(first).is_member(guest.key) and view(first).members[guest.key].seat is None
    first.revoke(guest)
    assert not view(first).is_member(guest.key)


def test_a_closed_seat_admits_neither_its_key_nor_a_new_one(first):
    ticket = first.ticket(uses=0)
    member = first.stranger().take(ticket)
    first.revoke(member)
    door = view(first)
    for key in (member, first.stranger().take(ticket)):
        assert door.refusal(key.key, [ticket[0], key.last], 0) is Refusal.REVOKED
    assert door.keeps(member.last)


@pytest.mark.parametrize("compromised", [False, True])
def test_a_new_ticket_brings_back_a_key_that_left_and_not_a_compromised_one(first, compromised):
    member = first.invite()
    first.revoke(member)
    first.revoke(member, compromised)
    member.take(first.ticket())
    assert view(first).members[member.key].state is (State.COMPROMISED if compromised else State.ACTIVE)


def test_members_cannot_revoke_and_admins_cannot_revoke_each_other_or_the_founder(first):
    one, two, member, victim = admin_of(first), admin_of(first), first.invite(), first.invite()
    for by, whom in ((one, two), (two, one), (one, first), (member, victim)):
        by.revoke(whom, compromised=True)
    assert all(view(first).is_member(author.key) for author in (first, one, two, victim))
    one.revoke(victim)
    assert not view(first).is_member(victim.key)


def test_a_removed_admins_acts_stand_only_if_the_founder_had_seen_them(first):
    admin, victim = admin_of(first), first.invite()
    seen, unseen = first.write(Kind.UNIT, {}), first.write(Kind.UNIT, {})
    early = admin.invite()
    first.grant(admin, admin=False, acts=[admin.last, admin.retract(seen)])
    late = admin.invite()
    admin.retract(unseen)
    admin.revoke(victim)
    membership = view(first)
    assert [membership.is_member(a.key) for a in (admin, early, late, victim)] == [True, True, False, True]
    assert retracted(first) == {seen.id}


def test_a_member_retracts_only_its_own_and_nobody_retracts_membership(first):
    member = first.invite()
    join, own, others = member.last, member.write(Kind.UNIT, {}), first.write(Kind.UNIT, {})
    for by, target in ((member, own), (member, others), (first, join)):
        by.retract(target)
    assert retracted(first) == {own.id}


@pytest.mark.parametrize("seed", range(30))
def test_records_taken_one_at_a_time_in_any_order_give_the_same_membership(seed):
    def outline(membership):
        credentials = {key: membership.credentials(key) for key in membership.members}
        return membership.members, membership.admins, membership.settings, membership.invites, credentials

    network, *records = made_up_history(seed, None, [BLANK_UNIT], length=300)
    whole = Membership(network, records)
    random.Random(seed).shuffle(records)
    snapshots = list(accumulate(records, lambda m, r: m.with_records([r]), initial=Membership(network)))
    assert outline(snapshots[-1]) == outline(whole)
    # A later snapshot has left an earlier one as it was.
    assert outline(snapshots[150]) == outline(Membership(network, records[:150]))


def test_a_fleets_join_is_proved_once_and_judges_no_other_key(first):
    ticket = first.ticket(uses=0)
    fleet = [first.stranger().take(ticket) for _ in range(20)]
    before = view(first)
    newcomer = first.stranger().take(ticket)
    with patch("fedke.crypto.membership.proves_seat", wraps=proves_seat) as proofs:
        joined = before.with_records(first.history)
        revoked = joined.with_records([first.revoke(newcomer)])
    assert proofs.call_count == 1
    assert all(joined.members[job.key] is before.members[job.key] for job in fleet)
    assert {revoked.members[job.key].state for job in fleet} == {State.LEFT}


def test_records_that_can_never_count_are_not_held(first):
    member = first.invite()
    before = view(first)
    member.grant(member)
    member.write(Kind.SETTINGS, {"rate": 1})
    for kind in (Kind.INVITE, Kind.JOIN, Kind.VOUCH, Kind.REVOKE):
        member.write(kind, {"junk": 1})
    assert before.with_records(first.history) is before


def views_in_any_order(author):
    """Of the whole history at once, and of it shuffled, one record at a time."""
    shuffled = random.Random(0).sample(author.history, len(author.history))
    for order in (author.history, shuffled):
        membership = Membership(author.history[0])
        for record in order:
            membership = membership.with_records([record])
        yield membership
    yield view(author)


def test_a_member_that_floods_membership_records_is_cut_off_and_an_admin_is_not(first):
    member, admin = first.invite(), admin_of(first)
    for _ in range(MAX_RECORDS - 1):
        member.ticket()
        admin.ticket()
    assert view(first).is_member(member.key)
    member.ticket()
    admin.ticket()
    for membership in views_in_any_order(first):
        assert membership.members[member.key].state is State.COMPROMISED
        assert membership.is_member(admin.key)


def test_a_seat_with_far_more_keys_than_uses_is_void_and_a_fleet_s_is_not(first):
    ticket, fleet = first.ticket(), first.ticket(uses=0)
    keys = [first.stranger().take(ticket) for _ in range(1 + MAX_SPARE_KEYS)]
    workers = [first.stranger().take(fleet) for _ in range(2 + MAX_SPARE_KEYS)]
    assert all(view(first).is_member(each.key) for each in keys)
    keys.append(first.stranger().take(ticket))
    for membership in views_in_any_order(first):
        assert not any(membership.is_member(each.key) for each in keys)
        assert all(membership.is_member(each.key) for each in workers)


def test_a_key_that_an_admin_confirmed_outlasts_whoever_reuses_its_ticket(first):
    ticket, admin, member = first.ticket(), admin_of(first), first.invite()
    holder = first.stranger().take(ticket)
    assert view(first).needs_confirming(holder.key)
    admin.write(Kind.VOUCH, vouch_body(holder.last, confirms=True))
    assert not view(first).needs_confirming(holder.key)
    others = [first.stranger().take(ticket) for _ in range(1 + MAX_SPARE_KEYS)]
    member.write(Kind.VOUCH, vouch_body(others[0].last, confirms=True))
    for membership in views_in_any_order(first):
        assert membership.is_member(holder.key)
        assert {membership.members[each.key].state for each in others} == {State.VOID}


def test_only_a_member_s_latest_vouches_are_held(first):
    door = first.invite()
    joiners = [first.invite() for _ in range(5)]
    vouches = [door.write(Kind.VOUCH, vouch_body(joiner.last)) for joiner in joiners]
    with patch("fedke.crypto.membership.MAX_VOUCHES", 3):
        for membership in views_in_any_order(first):
            shown = [record for joiner in joiners for record in membership.credentials(joiner.key)]
            assert [record for record in shown if record.kind == Kind.VOUCH] == vouches[2:]
