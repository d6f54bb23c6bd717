"""Records that real members signed, with anything at all in them, sent to a node that must go on working."""

import base64
import json
from collections import Counter
from contextlib import suppress
from hashlib import sha256

from hypothesis import strategies as st

from fedke.crypto.packing import pack
from fedke.crypto.records import Kind, encode_parts
from fedke.node.errors import FedkeError
from tests.faults import junk
from tests.faults.damage import stored_records
from tests.faults.samples import LESSON, bodies
from tests.history import Author
from tests.naive import naive_digest


def send_bad_records(subject, embedder, examples, seed):
    """`subject` is an in-process founder. Returns counts of what it stored and refused."""
    network = subject.node.replica.membership.network
    first = Author(network.id, [network], subject.node.identity)
    first.last = subject.node.replica.store.latest_by(first.key)
    valid = bodies(first, *embedder.embed_lessons([LESSON]))
    admin, member, counts = first.invite(), first.invite(), Counter()
    first.grant(admin)
    subject.node.replica.ingest([record.encode() for record in first.history])

    def check(draw):
        kind = draw(st.sampled_from([*valid, *[Kind.UNIT] * 8, *[Kind.FEEDBACK] * 3]))
        author, body = draw(st.sampled_from([member, admin, first])), valid[kind]
        for _ in range(draw(st.integers(0, 2))):
            body = draw(junk.spoilt(body, junk.packable))
        payload = pack([bytes(16), body])
        header = [1, str(kind), False, network.id, author.key, 50, bytes(32), 0, sha256(payload).digest()]
        if author is not first and draw(st.integers(0, 2)) == 2:  # The node keeps its own chain sound.
            header = draw(junk.spoilt(header, junk.packable))
        signature = author.identity.sign(b"fedke/record/1\0" + pack(header))
        encoded = base64.b64encode(encode_parts(pack(header), signature, payload)).decode()
        counts.update(subject.call("ingest", records=[encoded]))
        _use(subject, sha256(pack(header)).digest())

    junk.for_all(examples, seed, check)
    subject.node.do_chores()
    subject.call("add", lessons=[{"task": "Write after all that", "workflow": ["Add a lesson"]}])
    assert subject.call("status")["digest"] == naive_digest(stored_records(subject.home)).hex()
    return counts


def _use(subject, newest):
    answers = [subject.call("status"), subject.call("members"), subject.call("list", limit=20)]
    for entry in subject.node.replica.catalogue.get([newest]):
        answers.append(subject.call("show", id=newest.hex()))
        with suppress(FedkeError):  # A task of only spaces is no query.
            answers.append(subject.call("guide", text=entry.lesson.task, framework="smolagents"))
    answers += [subject.call(verb, text=LESSON.task) for verb in ("query", "guide")]
    answers += [subject.call("show", id=unit["id"]) for unit in answers[2][:2]]
    json.dumps(answers, allow_nan=False, ensure_ascii=False).encode()
