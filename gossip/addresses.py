"""The multiaddrs that fedke uses: TCP to an IP address or a DNS name, and a peer id that holds a key."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address

import ifaddr
from libp2p.peer.id import ID
from multiaddr import Multiaddr

from ..crypto.identity import KEY_BYTES
from .errors import NetworkError

MAX_ADDRESSES = 16  # For one peer.
MAX_ADDRESS_CHARS = 400  # A DNS name has at most 253.

# An identity multihash of the protobuf that wraps an Ed25519 public key.
_ED25519_ID_PREFIX = bytes.fromhex("002408011220")


def peer_id(key: bytes) -> ID:
    return ID(_ED25519_ID_PREFIX + key)


def key_of(peer: bytes) -> bytes | None:
    """The key inside a binary peer id, or None if it is not Ed25519."""
    key = peer[-KEY_BYTES:]
    return key if peer == _ED25519_ID_PREFIX + key else None


@dataclass(frozen=True, slots=True)
class Address:
    scheme: str  # ip4, ip6, dns, dns4 or dns6.
    host: str
    port: int
    key: bytes | None

    def __str__(self) -> str:
        place = f"/{self.scheme}/{self.host}/tcp/{self.port}"
        return f"{place}/p2p/{peer_id(self.key)}" if self.key else place

    @property
    def ip(self) -> IPv4Address | IPv6Address | None:
        return ip_address(self.host) if self.scheme.startswith("ip") else None

    @property
    def is_loopback(self) -> bool:
        return ip.is_loopback if (ip := self.ip) else self.host == "localhost"


@lru_cache(maxsize=8192)
def parse(text: str) -> Address:
    try:
        return _parse(text)
    except Exception as error:  # Each of multiaddr's codecs raises its own kinds.
        raise NetworkError(
            f"{text[:MAX_ADDRESS_CHARS]!r} is not an address that fedke can use. "
            "Write it like /ip4/192.0.2.1/tcp/4001 or /dns/example.org/tcp/4001, then /p2p/ID for a peer."
        ) from error


def _parse(text: str) -> Address:
    if len(text) > MAX_ADDRESS_CHARS or not text.isprintable():
        raise ValueError("too long, or not text")
    match [(protocol.name, value) for protocol, value in Multiaddr(text).items()]:
        case [("ip4" | "ip6" | "dns" | "dns4" | "dns6" as scheme, host), ("tcp", port), *rest]:
            if not rest:
                return Address(scheme, host, int(port), None)
            [(name, peer)] = rest
            if name == "p2p" and (key := key_of(ID.from_string(peer).to_bytes())):
                return Address(scheme, host, int(port), key)
    raise ValueError("not TCP, or not an Ed25519 peer")


def parse_for(key: bytes, texts: Iterable[object]) -> list[Address]:
    """Skips whatever is not an address of `key`."""
    found = []
    for text in texts:
        if isinstance(text, str):
            with suppress(NetworkError):
                found.append(parse(text))
    return [address for address in found if address.key == key]


def usable(texts: Iterable[object], key: bytes, *, same_machine: bool) -> list[str]:
    """Those addresses of `key` that mean the same at both ends of a connection."""
    return distinct(
        str(address)
        for address in parse_for(key, texts)
        if (same_machine or not address.is_loopback)
        and not ((ip := address.ip) and (ip.is_unspecified or ip.is_multicast or ip.is_link_local))
    )


def distinct(addresses: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(addresses))[:MAX_ADDRESSES]


def on_interfaces(bound: Address) -> list[Address]:
    """Where a listener can be reached: for 0.0.0.0 or ::, at each interface's address."""
    if not (bound.ip and bound.ip.is_unspecified):
        return [bound]
    # ifaddr gives an IPv6 address as a tuple with its flow and scope.
    ips = [
        ip_address(each.ip if isinstance(each.ip, str) else each.ip[0])
        for adapter in ifaddr.get_adapters()
        for each in adapter.ips
    ]
    return [
        Address(bound.scheme, str(ip), bound.port, bound.key)
        for ip in ips
        if ip.version == bound.ip.version and not ip.is_link_local
    ]
