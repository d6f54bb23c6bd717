"""Refusals, and members that have gone."""

from collections import Counter
from contextlib import closing
from types import SimpleNamespace

import trio
from trio.testing import MockClock

from fedke.crypto.authority import Revoke
from fedke.crypto.membership import Refusal
from fedke.crypto.records import Kind
from fedke.gossip import dialler, dialling
from fedke.gossip.address_book import AddressBook
from fedke.gossip.addresses import Address
from fedke.gossip.dialler import Dialler
from fedke.gossip.errors import Unreachable
from fedke.gossip.host import DIAL_SECONDS
from fedke.node.storage.addresses import Addresses
from fedke.node.storage.store import Store

from .support import Author, cluster, founder, in_trio, member_of, meshed, until


def fleet(first, size):
    """Members on one ticket whose addresses `first` remembers, the last seen last. None is ever dialled."""
    ticket, jobs = first.ticket(uses=0), [Author(first.network_id) for _ in range(size)]
    first.replica.ingest([record.encode() for job in jobs for record in job.credentials(ticket)])
    for job in jobs:
        first.replica.remember_addresses(job.key, [str(Address("ip4", "127.0.0.1", 1, job.key))])
    return [job.key for job in jobs]


def link(key):
    wire = SimpleNamespace(relay=None, same_machine=True)
    return SimpleNamespace(key=key, wire=wire, dialled=None, outbound=False)


def dials_in(seconds, first, connected=()):
    """When each member is dialled, on a virtual clock, if none of them answers."""
    dials = []

    async def dial(addresses):
        dials.append((trio.current_time(), addresses[0].key))
        await trio.sleep(DIAL_SECONDS)
        raise Unreachable

    async def run():
        book = AddressBook(first.replica, first.key, connected, lambda _: None)
        book.known = first.replica.peer_addresses()
        host, peers = (
            SimpleNamespace(identity=first.identity, dial=dial),
            {key: link(key) for key in connected},
        )
        with trio.move_on_after(seconds):
            await Dialler(host, None, book, None, lambda: peers, None).run(first.replica.membership.is_member)

    trio.run(run, clock=MockClock(autojump_threshold=0))
    return dials


def test_after_a_restart_the_last_seen_are_dialled_at_once_and_then_everyone():
    first = founder()
    keys = fleet(first, 100)
    dials = dials_in(120, first)
    assert {key for at, key in dials if at == 0} >= set(keys[-dialling.RECENT :])
    assert {key for _, key in dials} == set(keys)


def test_the_long_absent_share_one_slow_turn_and_none_is_forgotten():
    first = founder()
    peer, keys = member_of(first).key, fleet(first, 100)
    seconds = 90 * dialler.SWEEP_SECONDS
    counts = Counter(key for _, key in dials_in(seconds, first, [peer]))
    assert {counts[key] for key in keys[: -dialling.RECENT]} == {1, 2}
    assert sum(counts[key] for key in keys[: -dialling.RECENT]) <= 90
    assert min(counts[key] for key in keys[-dialling.RECENT :]) > 20


@in_trio
async def test_a_steady_peer_stays_recent_while_a_fleet_comes_and_goes_and_the_dead_are_not_passed_on():
    first = founder()
    steady, *jobs = fleet(first, 100)
    connected = {steady}
    book = AddressBook(first.replica, first.key, connected, lambda _: None)
    await book.reload()
    await book.met(link(steady), book.known[steady])
    for job in jobs:
        connected.add(job)
        await book.met(link(job), book.known[job])
        connected.remove(job)
    told = await book.tell(link(b"newcomer"))
    assert [key for key, _, _ in told] == [*jobs[-dialling.RECENT :], steady]
    restarted = AddressBook(first.replica, first.key, (), lambda _: None)
    await restarted.reload()
    assert steady in restarted.absent()[: dialling.RECENT]


@in_trio
async def test_a_revoked_node_learns_why_and_stops_knocking_until_it_has_a_new_seat():
    async with cluster() as nodes:
        first, second = await nodes.pair()
        assert second.network.statistics().refusals == frozenset()
        seat = first.replica.membership.members[second.key].seat
        first.replica.ingest([first.sign(Kind.REVOKE, Revoke(seat, False, ()).body()).encode()])
        await until(lambda: second.network.statistics().refusals == {Refusal.REVOKED})
        knocks, dial = [], second.host.dial
        second.host.dial = lambda addresses: knocks.append(addresses) or dial(addresses)
        await trio.sleep(1.5)
        assert not knocks
        first.replica.ingest([record.encode() for record in second.credentials(first.ticket())])
        await until(lambda: meshed(first, second))
        assert second.network.statistics().refusals == frozenset()


def test_the_nodes_store_keeps_addresses_in_the_order_last_written(tmp_path):
    with closing(Store(tmp_path / "store")) as store:
        addresses = Addresses(store.database)
        for key in (b"b", b"c", b"a", b"b"):
            addresses.remember(key, ["address"])
        assert list(addresses.known()) == [b"c", b"a", b"b"]
