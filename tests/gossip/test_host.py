"""Listening, dialling and addresses."""

import subprocess
import sys
from types import SimpleNamespace

import pytest
import trio

from fedke.crypto.identity import Identity
from fedke.gossip import addresses
from fedke.gossip.address_book import AddressBook
from fedke.gossip.addresses import Address, parse, usable
from fedke.gossip.errors import CannotListen, NetworkError
from fedke.gossip.host import Host, open_host

from .support import LOOPBACK, cluster, founder, in_trio, member_of


def at(host, key, scheme="ip4"):
    return str(Address(scheme, host, 4001, key))


@in_trio
async def test_a_taken_port_is_a_clear_error_and_a_freed_one_works_at_once():
    async with cluster() as nodes:
        first, _ = await nodes.pair()
        same = f"/ip4/127.0.0.1/tcp/{parse(first.host.addresses[0]).port}"
        with pytest.raises(CannotListen, match="is in use"):
            async with open_host(Identity.generate(), [LOOPBACK, same]):
                pass
        await first.stop()
        async with open_host(first.identity, [same]) as again:
            assert again.addresses == first.host.addresses


@pytest.mark.parametrize(
    "text", ["", "4001", "/ip4/127.0.0.1/udp/1/quic-v1", "/dns/localhost/tcp/0", "/ip4/127.0.0.1/tcp/99999"]
)
@in_trio
async def test_an_unusable_listen_address_is_named(text):
    with pytest.raises(CannotListen, match=text or "''"):
        async with open_host(Identity.generate(), [text]):
            pass


def test_the_wildcard_reports_each_interface_after_announced_addresses_and_loopback_last(monkeypatch):
    ips = ["127.0.0.1", ("::1", 0, 0), "169.254.3.3", "192.0.2.7", ("fe80::1", 0, 2), "198.51.100.7"]
    adapter = SimpleNamespace(ips=[SimpleNamespace(ip=ip) for ip in ips])
    monkeypatch.setattr(addresses.ifaddr, "get_adapters", lambda: [adapter])
    wildcard = SimpleNamespace(socket=SimpleNamespace(family=None, getsockname=lambda: ("0.0.0.0", 4001)))
    identity = Identity.generate()
    host = Host(identity, [wildcard], [parse("/dns/node.example/tcp/4001")])
    found = [at(ip, identity.key) for ip in ("192.0.2.7", "198.51.100.7", "127.0.0.1")]
    assert host.addresses == [at("node.example", identity.key, "dns"), *found]


def test_only_addresses_that_mean_the_same_elsewhere_cross_between_machines():
    key = Identity.generate().key
    public = [at("192.0.2.7", key), at("2001:db8::1", key, "ip6"), at("node.example", key, "dns4")]
    loopback = [at("127.0.0.9", key), at("::1", key, "ip6"), at("localhost", key, "dns")]
    junk = [
        at("0.0.0.0", key),
        at("169.254.3.3", key),
        at("192.0.2.7", bytes(32)),
        at("192.0.2.7", None),
        "/",
        3,
    ]
    assert usable(junk + loopback + public, key, same_machine=False) == public
    assert usable(junk + loopback + public, key, same_machine=True) == loopback + public


def test_a_malformed_address_cannot_write_to_the_terminal():
    with pytest.raises(NetworkError) as raised:
        parse("/dns/a\x1b[2J/tcp/1")
    assert "\x1b" not in str(raised.value)


@in_trio
async def test_hearsay_adds_to_a_members_addresses_and_its_own_word_replaces_them():
    first = founder()
    key, teller = member_of(first).key, member_of(first).key
    book = AddressBook(first.replica, first.key, set(), lambda key: None)
    worked, moved, told = (at(f"192.0.2.{number}", key) for number in (1, 2, 3))

    def far(key):
        return SimpleNamespace(key=key, dialled=None, wire=SimpleNamespace(same_machine=False))

    await book.hear(
        [[key, [at("127.0.0.1", key), worked], False], [bytes(32), [at("192.0.2.9", bytes(32))], True]],
        far(teller),
    )
    await book.hear([[key, [told], False]], far(teller))
    assert first.replica.addresses == {key: [worked]}
    await book.hear([[key, [moved], True]], far(teller))
    assert first.replica.addresses == {key: [worked, moved]}
    await book.met(far(key), [told, at("127.0.0.1", key)])
    assert await book.tell(far(teller)) == [[key, [worked, told], False]]


@in_trio
async def test_an_error_in_the_hosts_block_arrives_as_it_is():
    with pytest.raises(KeyError):
        async with open_host(Identity.generate(), [LOOPBACK]):
            await trio.lowlevel.checkpoint()
            raise KeyError


def test_the_errors_import_without_libp2p():
    code = "import sys, fedke.gossip.errors, fedke.gossip.reconcile; sys.exit('libp2p' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
