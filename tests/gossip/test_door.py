"""Who gets in, and what the user is told."""

import time
from dataclasses import replace

import pytest
import trio

from fedke.crypto.membership import Refusal
from fedke.crypto.records import Kind
from fedke.crypto.seats import guest_join_body
from fedke.gossip import host as host_module
from fedke.gossip.addresses import parse
from fedke.gossip.door import knock
from fedke.gossip.errors import NetworkError, Refused, Unreachable
from fedke.gossip.host import open_host

from .support import Author, cluster, founder, in_trio, knock_as, member_of, until


async def refusal(author, node, network, credentials=()):
    try:
        await knock_as(author, node.host.addresses, network, credentials)
    except Refused as refused:
        return refused.reason


@in_trio
async def test_a_ticket_is_welcomed_past_dead_and_silent_addresses(monkeypatch):
    monkeypatch.setattr(
        host_module, "DIAL_SECONDS", 3600
    )  # So waiting for the silent one would fail the test.
    async with cluster() as nodes:
        first, second = await nodes.pair()
        live = parse(second.host.addresses[0])
        with trio.socket.socket() as silent, trio.socket.socket() as dead:
            for each in (silent, dead):
                await each.bind(("127.0.0.1", 0))
            silent.listen()
            ports = [silent.getsockname()[1], dead.getsockname()[1], parse(first.host.addresses[0]).port]
            named = replace(live, scheme="dns4", host="localhost")
            addresses = [str(each) for each in (*(replace(live, port=port) for port in ports), named)]
            joiner = Author(first.network_id)
            welcome = await knock_as(joiner, addresses, first.network_id, joiner.credentials(first.ticket()))
        assert (welcome.network.id, welcome.peer) == (first.network_id, second.key)
        assert set(welcome.records) > set(first.replica.membership.credentials(second.key))
        assert welcome.addresses == [str(named), str(live)]
        await until(lambda: first.replica.membership.is_member(joiner.key))


@in_trio
async def test_each_refusal_has_its_reason_and_stores_nothing():
    async with cluster() as nodes:
        first, other = await nodes.start(founder()), founder()
        network, used, good = first.network_id, first.ticket(), first.ticket()
        insider, joiner, foreigner = Author(network), Author(network), Author(other.network_id)
        assert await refusal(insider, first, network, insider.credentials(used)) is None
        invite, join = joiner.credentials(good)
        changed = replace(join, signature=bytes([join.signature[0] ^ 1]) + join.signature[1:])
        foreign = foreigner.credentials(other.ticket())
        attempts = [
            (joiner, None, [], Refusal.NO_TICKET),
            (joiner, network, joiner.credentials(used), Refusal.USED),
            (joiner, network, joiner.credentials(first.ticket(expires=1)), Refusal.EXPIRED),
            (joiner, network, [invite, changed], Refusal.BAD_TICKET),
            (Author(network), network, [invite, join], Refusal.BAD_TICKET),
            (foreigner, other.network_id, foreign, Refusal.OTHER_NETWORK),
            (foreigner, network, foreign, Refusal.OTHER_NETWORK),
        ]
        stored = len(first.replica.records)
        for author, named, credentials, reason in attempts:
            assert await refusal(author, first, named, credentials) == reason
        assert len(first.replica.records) == stored
        assert await refusal(joiner, first, network, [invite, join]) is None
        assert "Ask for a ticket" in str(Refused(Refusal.NO_TICKET))


@in_trio
async def test_only_one_of_several_racing_holders_of_a_one_use_ticket_passes():
    async with cluster() as nodes:
        first = await nodes.start(founder())
        ticket, ingest, outcomes = first.ticket(), first.replica.ingest, []
        first.replica.ingest = lambda encoded, *_: time.sleep(0.2) or ingest(encoded)

        async def race(joiner):
            outcomes.append(await refusal(joiner, first, first.network_id, joiner.credentials(ticket)))

        async with trio.open_nursery() as nursery:
            for _ in range(4):
                nursery.start_soon(race, Author(first.network_id))
        assert outcomes.count(None) == 1 and outcomes.count(Refusal.USED) == 3


@in_trio
async def test_a_join_shown_beside_ones_own_is_not_let_in():
    async with cluster() as nodes:
        first = await nodes.start(founder())
        joiner, friend, ticket = Author(first.network_id), Author(first.network_id), first.ticket()
        shown = joiner.credentials(ticket) + friend.credentials(ticket)
        assert await refusal(joiner, first, first.network_id, shown) is None
        assert not first.replica.membership.is_member(friend.key)


@in_trio
async def test_a_bare_address_serves_a_member_without_breaking_its_connection():
    async with cluster() as nodes:
        first, second = await nodes.pair()
        connection = first.network._peers[second.key].connection
        welcome = await knock(second.host, first.host.addresses, None, None)
        assert welcome.network.id == first.network_id
        assert first.network._peers[second.key].connection is connection


@in_trio
async def test_a_bare_address_serves_a_guest_of_an_open_network():
    async with cluster() as nodes:
        first, guest = await nodes.start(founder(is_open=True)), Author()

        def join_as_guest(network):
            guest.network_id = network
            return [guest.sign(Kind.JOIN, guest_join_body())]

        async with open_host(guest.identity, []) as host:
            welcome = await knock(host, first.host.addresses, None, join_as_guest)
        assert welcome.network.id == first.network_id
        assert first.replica.membership.members[guest.key].seat is None


@in_trio
async def test_a_member_whose_own_ticket_has_since_expired_can_still_welcome():
    async with cluster() as nodes:
        first = founder()
        second = member_of(first, expires=1)
        await nodes.start(second)
        joiner = await nodes.join(first.ticket(), second)
        await until(lambda: second.key in joiner.peers)


@in_trio
async def test_a_listener_that_is_no_member_is_not_believed():
    async with cluster() as nodes:
        first = founder()
        impostor, member = founder(), member_of(first)
        impostor.replica = first.replica  # It has the network's records, but its key has no seat.
        await nodes.start(impostor)
        with pytest.raises(Unreachable, match="did not answer as a member"):
            await knock_as(member, impostor.host.addresses, first.network_id)
        await nodes.start(member)
        connection = await member.host.dial([parse(impostor.host.addresses[0])])
        with pytest.raises(Exception, match="was refused: no-ticket"):
            async with connection.running():
                await member.network._door.enter(connection)


@in_trio
async def test_addresses_that_cannot_work_say_why():
    async with cluster() as nodes:
        first, joiner = await nodes.start(founder()), Author()
        address = parse(first.host.addresses[0])
        problems = {
            "not an address": "127.0.0.1:4001",
            "lacks /p2p/ID": replace(address, key=None),
            "other than this one": replace(address, key=joiner.key),
            "something other than that node": replace(address, key=Author().key),
        }
        for message, text in problems.items():
            with pytest.raises(NetworkError, match=message):
                await knock_as(joiner, [str(text)], None)
        await first.stop()
        with pytest.raises(Unreachable, match=f"127.0.0.1 port {address.port} .cannot connect"):
            await knock_as(joiner, [str(address)], None)
