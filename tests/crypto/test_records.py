import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedke.crypto import records
from fedke.crypto.packing import MAX_DEPTH, Malformed, pack, unpack
from fedke.crypto.records import InvalidRecord, Kind, verify
from fedke.crypto.tickets import InvalidTicket, Ticket, parse_ticket
from tests.history import founder


@pytest.fixture
def record():
    return founder().write(Kind.UNIT, {"task": "Rotate a key"})


def resigned(author, change):
    """A record whose header was changed and then honestly signed."""
    original = author.write(Kind.UNIT, {})
    header = pack(change(unpack(original.header)))
    return records.encode_parts(header, author.identity.sign(b"fedke/record/1\0" + header), original.payload)


def test_a_record_survives_the_wire(record):
    assert verify(record.encode()) == record
    assert record.body() == {"task": "Rotate a key"}


def test_every_changed_byte_is_refused(record):
    data = record.encode()
    for at in range(len(data)):
        with pytest.raises(InvalidRecord):
            verify(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])


def test_erasing_the_payload_keeps_the_id_and_the_signature(record):
    bare = verify(record.without_payload().encode())
    assert (bare.id, bare.body()) == (record.id, None)


def test_equal_bodies_have_different_hashes_so_an_erased_one_cannot_be_guessed():
    author = founder()
    assert author.write(Kind.UNIT, {}).payload_hash != author.write(Kind.UNIT, {}).payload_hash


def test_a_later_format_is_relayed_but_not_read():
    later = verify(resigned(founder(), lambda fields: [2, *fields[1:], "a new field"]))
    assert (later.format, later.body()) == (2, None)


@pytest.mark.parametrize(
    ("place", "value"),
    [
        (0, 0),
        (0, True),
        (1, ""),
        (1, "k" * 33),
        (2, 1),
        (3, b""),
        (5, -1),
        (5, 2**63),
        (6, b""),
        (7, -1),
        (9, 0),
    ],
)
def test_a_signed_header_out_of_range_is_refused(place, value):
    with pytest.raises(InvalidRecord):
        verify(resigned(founder(), lambda fields: [*fields[:place], value, *fields[place + 1 :]]))


def test_an_oversized_payload_cannot_be_signed():
    with pytest.raises(InvalidRecord, match="size limit"):
        founder().write(Kind.UNIT, {"task": "x" * records.MAX_PAYLOAD_BYTES})


@pytest.mark.parametrize(
    "data",
    [
        pack(1.5),
        pack({1: 2}),
        pack({b"key": 2}),
        pack(msgpack.ExtType(5, b"")),
        b"\x82\xa1a\x01\xa1a\x02",  # A repeated key.
        b"\xcc\x01",  # 1 in two bytes.
        b"\x01\x01",
        b"\xa1\xff",
        b"\x91" * (MAX_DEPTH + 1) + b"\x01",
        b"\x91" * 100_000,
        b"\xdd\xff\xff\xff\xff",
    ],
    ids=lambda data: data[:8].hex(),
)
def test_loose_msgpack_is_refused(data):
    with pytest.raises(Malformed):
        unpack(data)


@given(st.binary())
def test_any_bytes_are_refused_by_name(data):
    with pytest.raises(InvalidRecord):
        verify(data)


@pytest.fixture
def ticket():
    return Ticket(("/ip4/127.0.0.1/tcp/1",), *founder().ticket())


def test_a_ticket_survives_being_wrapped_by_mail(ticket):
    text = ticket.encode()
    parsed = parse_ticket(" " + "\r\n".join(text[at : at + 72] for at in range(0, len(text), 72)))
    assert (parsed.addresses, parsed.invite, parsed.seat.key) == (
        ticket.addresses,
        ticket.invite,
        ticket.seat.key,
    )


def test_a_ticket_that_is_cut_or_mistyped_says_so(ticket):
    text = ticket.encode()
    for at in range(len("fedke1"), len(text) - 1):
        for damaged in (text[:at], text[:at] + ("A" if text[at] != "A" else "B") + text[at + 1 :]):
            with pytest.raises(InvalidTicket, match="damaged or cut short"):
                parse_ticket(damaged)


def test_a_ticket_needs_its_own_seats_secret(ticket):
    with pytest.raises(InvalidTicket):
        parse_ticket(Ticket(ticket.addresses, ticket.invite, founder().identity).encode())
