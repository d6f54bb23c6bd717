"""The test vectors in the protocol's document are what the code signs and reads."""

import re
from pathlib import Path

from fedke.crypto.identity import Identity
from fedke.crypto.membership import Membership
from fedke.crypto.records import Kind, sign, verify
from fedke.crypto.seats import Invite, join_body
from fedke.crypto.tickets import Ticket, parse_ticket

DOCUMENT = (Path(__file__).parents[2] / "docs" / "protocol.md").read_text().partition("## Test vectors")[2]
VECTORS = {
    name: "".join(value.split()) for name, value in re.findall(r"^(.+):\n((?:  .+\n)+)", DOCUMENT, re.M)
}


def test_the_code_writes_the_vectors(monkeypatch):
    monkeypatch.setattr("os.urandom", bytes)
    founder, seat, joiner = (Identity(bytes([n]) * 32) for n in (1, 2, 3))
    body = {"open": False, "model": {"name": "m", "hub": False, "probes": b"\1\2\3"}}
    network = sign(founder, Kind.NETWORK, body, network=b"", after=None, time=1)
    invite = sign(
        founder, Kind.INVITE, Invite(seat.key, 1, 0).body(), network=network.id, after=network, time=2
    )
    join = sign(
        joiner, Kind.JOIN, join_body(invite, seat, joiner.key), network=network.id, after=None, time=3
    )
    assert {
        "founder key": founder.key.hex(),
        "network record": network.encode().hex(),
        "network id": network.id.hex(),
        "invite record": invite.encode().hex(),
        "join record": join.encode().hex(),
        "join id": join.id.hex(),
        "ticket": Ticket(("/ip4/192.0.2.1/tcp/7341",), invite, seat).encode(),
    } == VECTORS


def test_the_code_reads_the_vectors():
    network, invite, join = (
        verify(bytes.fromhex(VECTORS[f"{kind} record"])) for kind in ("network", "invite", "join")
    )
    assert (
        Membership(network, [invite, join]).members[join.author].seat
        == parse_ticket(VECTORS["ticket"]).invite.id
    )
