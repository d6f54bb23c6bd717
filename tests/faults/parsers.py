"""Each of our parsers as a function of bytes, which may raise nothing, with valid input to start from."""

import base64
import json
import shutil
from contextlib import suppress
from hashlib import sha256

from fedke.crypto import tickets
from fedke.crypto.identity import Identity
from fedke.crypto.membership import Membership
from fedke.crypto.packing import Malformed, pack, unpack
from fedke.crypto.records import InvalidRecord, Kind, from_parts, verify
from fedke.crypto.retractions import read_retraction
from fedke.knowledge.embedding.model import ModelCard, ModelError, read_card
from fedke.knowledge.foresight.sharing import read_rule
from fedke.knowledge.index.keywords import keywords
from fedke.knowledge.model.unit import Vectors, read_unit
from fedke.knowledge.pool.advice import advice_key
from fedke.knowledge.pool.nearness import Nearness, situation_key
from fedke.knowledge.pool.settings import read_settings
from fedke.knowledge.pool.utility import rate, read_report
from fedke.node.errors import FedkeError
from fedke.node.home.backup import restore_backup
from fedke.node.home.paths import Home
from fedke.node.remote.access import Access, parse_access
from fedke.node.remote.export_file import import_records
from tests.faults.samples import bodies
from tests.history import founder

NAMES = ("packing", "record", "payload", "ticket", "ticket_contents", "access_key", "export", "backup")
_DIMENSIONS = 8
_VECTORS = Vectors(bytes(range(_DIMENSIONS)), bytes(range(_DIMENSIONS)), (b"\1", b"\2"))


class Parsers:
    """They only parse: no address that they read is dialled."""

    def __init__(self, folder):
        self._file, self._home = folder / "input", Home(folder / "home")
        self._first = first = founder(ModelCard("model", True, bytes(3 * _DIMENSIONS)))
        payloads = [pack([bytes(16), body]) for body in bodies(first, _VECTORS).values()]
        ticket = tickets.Ticket(("/ip4/127.0.0.1/tcp/1",), *first.ticket()).encode()
        self._membership = Membership(first.history[0], first.history)
        records = [record.encode() for record in first.history]
        lines = [base64.b64encode(record).decode() for record in records[:3]]
        backup = {
            "format": "fedke backup 1",
            "key": Identity.generate().secret.hex(),
            "records": lines,
            "peers": {first.key.hex(): ["/ip4/127.0.0.1/tcp/1"]},
        }
        self.valid = {
            "packing": payloads,
            "record": records,
            "payload": payloads,
            "ticket": [ticket.encode()],
            "ticket_contents": [base64.urlsafe_b64decode(ticket.removeprefix(tickets.PREFIX) + "==")[4:]],
            "access_key": [json.dumps(Access("localhost", 1, "00" * 32, "token")).encode()],
            "export": ["\n".join(["fedke records 1", *lines]).encode()],
            "backup": [json.dumps(backup).encode()],
        }

    def packing(self, data):
        with suppress(Malformed):
            assert pack(unpack(data)) == data

    def record(self, data):
        with suppress(InvalidRecord):
            assert verify(data).encode() == data
            assert verify(data).without_payload() in [r.without_payload() for r in self._first.history]

    def payload(self, data):
        """As every kind, and as the founder's, so that it is given the most weight."""
        first = self._first
        with suppress(InvalidRecord):
            fields = [False, first.network, first.key, 99, bytes(32), 0, sha256(data).digest()]
            records = [from_parts(pack([1, str(kind), *fields]), bytes(64), data) for kind in list(Kind)[1:]]
            settings, body = read_settings(self._membership.with_records(records).settings), records[0].body()
            list(map(read_retraction, records))
            read_rule(body)
            with suppress(ModelError):
                read_card(records[0])
            if report := read_report(body):
                assert abs(rate([report, report], True, settings).score) < 2**63
            if unit := read_unit(body, _DIMENSIONS):
                assert len(advice_key(unit.lesson) + situation_key(unit)) == 32
                keywords(unit.lesson.task)
                test = Nearness(settings.similarity, _DIMENSIONS).test
                assert test(unit.vectors, [_VECTORS]) == test(_VECTORS, [unit.vectors])

    def ticket(self, data):
        with suppress(tickets.InvalidTicket):
            tickets.parse_ticket(data.decode(errors="surrogateescape"))

    def ticket_contents(self, data):
        """With the right check bytes, which would otherwise stop nearly everything."""
        self.ticket(tickets.PREFIX.encode() + base64.urlsafe_b64encode(sha256(data).digest()[:4] + data))

    def access_key(self, data):
        for text in (data, base64.urlsafe_b64encode(data)):
            with suppress(FedkeError):
                parse_access("fedke-access1" + text.decode(errors="surrogateescape"))

    def export(self, data):
        def ingest(_, records):
            for record in records:
                self.record(base64.b64decode(record, validate=True))
            return {}

        self._file.write_bytes(data)
        with suppress(FedkeError):
            import_records(ingest, self._file)

    def backup(self, data):
        self._file.write_bytes(data)
        try:
            restore_backup(self._home, self._file)
        except FedkeError:
            assert not self._home.key.exists(), "a refused backup changed the home"
        finally:
            shutil.rmtree(self._home.folder, ignore_errors=True)
