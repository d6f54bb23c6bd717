"""The pool rule as the docs state it, rebuilt from nothing and with no index: the twin of the real engine.

Of the rule's package it takes only the scores, and the reading of records.
"""

import re
from fractions import Fraction
from functools import cache
from hashlib import sha256
from math import floor, isqrt
from typing import NamedTuple

import msgpack

from fedke.crypto.authority import read_retract
from fedke.crypto.membership import Membership, State
from fedke.crypto.records import Kind
from fedke.knowledge.embedding.model import read_card
from fedke.knowledge.model.unit import unit_in
from fedke.knowledge.pool.judgements import read_judgement
from fedke.knowledge.pool.settings import read_settings
from fedke.knowledge.pool.utility import Confirmation, from_others, rate, read_report


class Placed(NamedTuple):
    score: int
    parent: bytes | None  # The copy of its advice that hides it.
    successor: bytes | None  # The unit that hides it by a judgement.
    situation: bytes
    leader: bytes | None  # The unit that leads its cluster, if it is visible.


def naive_pool(records):
    """Each live unit's id, in rank order, with its place."""
    [network] = {record for record in records if record.kind == Kind.NETWORK}
    membership = Membership(network, records)
    settings, dimensions = read_settings(membership.settings), read_card(network).dimensions
    counted = _counted([record for record in records if membership.keeps(record)], membership)
    seat = {key: member.seat for key, member in membership.members.items()}

    units = {r: unit for r in counted if (unit := unit_in(r, dimensions))}
    reports = [(r, report) for r in counted if r.kind == Kind.FEEDBACK and (report := read_report(r.body()))]
    reports.sort(key=lambda pair: (pair[0].sequence, pair[0].id))
    judged = [(r, said) for r in counted if (said := read_judgement(r.body_if(Kind.JUDGEMENT)))]
    judged = [(r, said) for r, said in judged if seat[r.author]]
    scores = {}
    for record, unit in units.items():
        versions, own = _versions(record.id, unit.lesson, judged, membership.admins), seat[record.author]
        latest = {seat[r.author]: report for r, report in reports if report.unit in versions}
        voices = [report for by, report in latest.items() if by not in (None, own)]
        confirmed = [
            Confirmation(seat[r.author], said.repository, said.framework)
            for r, said in judged
            if said.claim == "confirms" and said.unit in versions
        ]
        scores[record.id] = rate(voices, unit.lesson.verified, settings, from_others(confirmed, own)).score
    successors = _successors(units, counted, seat, membership.admins)
    return place({r.id: unit for r, unit in units.items()}, scores, successors, settings.similarity)


def naive_digest(records):
    return digest_of(naive_pool(records))


def place(units, scores, successors, similarity, block_size=256):
    ranked = sorted(units, key=lambda id_: (-scores[id_], id_))
    first_with, parents = {}, {}
    for id_ in ranked:
        if id_ not in successors:
            first = first_with.setdefault(advice_key(units[id_].lesson), id_)
            parents[id_] = None if first == id_ else first
    visible = [id_ for id_, parent in parents.items() if parent is None]
    situations = {id_: situation(unit) for id_, unit in units.items()}
    speakers = {}
    for id_ in visible:
        speakers.setdefault(situations[id_], id_)
    leaders = {}
    for scope in {repr(_scope(unit.lesson)) for unit in units.values()}:
        within = {id_: units[id_] for id_ in speakers.values() if repr(_scope(units[id_].lesson)) == scope}
        leaders |= _leaders(within, similarity, block_size)
    return {
        id_: Placed(
            scores[id_],
            parents.get(id_),
            successors.get(id_),
            situations[id_],
            leaders[speakers[situations[id_]]] if id_ in visible else None,
        )
        for id_ in ranked
    }


def digest_of(pool):
    terms = set()
    for id_, (score, parent, successor, own, leader) in pool.items():
        terms.add(id_ + score.to_bytes(8, signed=True) + (parent or successor or bytes(32)) + own)
        if leader and pool[leader].situation != own:
            terms.add(own + pool[leader].situation)
    total = sum(int.from_bytes(sha256(term).digest()) for term in terms) % 2**256
    return sha256(b"\x02" + len(pool).to_bytes(8) + total.to_bytes(32)).digest()


def advice_key(lesson):
    cues = [sorted(set(each)) for each in (lesson.when.commands, lesson.when.paths, lesson.when.errors)]
    lines = [[levelled(line).encode() for line in part] for part in (lesson.workflow, lesson.corrections)]
    task = levelled(lesson.task).encode().lower().rstrip(b".!? ")
    parts = [_scope(lesson), lesson.kind == "rule", task, *lines, cues, any(cues) and lesson.when.forbids]
    return sha256(msgpack.packb(parts)).digest()[:16]


def levelled(text):
    text = text.replace("\r\n", "\n").strip(" \t\n\r\v\f")
    if "\n" in text:
        return text
    text = re.sub("(?<=[A-Za-z])’(?=[a-z])", "'", text)
    masked = re.sub("(?<=[A-Za-z])'(?=[A-Za-z])", "x", text)
    quotes = [at for at, char in enumerate(masked) if char in "\"'`\\"]
    kept = range(quotes[0], quotes[-1] + 1 + (text[quotes[-1]] == "\\")) if quotes else range(0)
    spaced = ""
    for at, char in enumerate(text):
        if at in kept or char not in " \t":
            spaced += char
        elif text[at - 1] not in " \t" or at - 1 in kept:
            spaced += " "
    if spaced.endswith("`.") or re.fullmatch(r"[A-Za-z0-9']+\.", spaced.split(" ")[-1]):
        spaced = spaced[:-1]
    if len(spaced) > 2 and spaced[0] == spaced[-1] == "`" and spaced.count("`") == 2:
        return spaced[1:-1]
    return spaced


def situation(unit):
    return sha256(msgpack.packb([_scope(unit.lesson), unit.vectors.task])).digest()[:16]


def near(a, b, similarity):
    close, width = 1000 - (1000 - similarity) * 2 // 5, min(len(a.task), 384)

    def most(cosine):
        return isqrt(8 * (1000 - cosine) * width**2 // 25_000)

    def apart(one, other):
        return (int(one, 2) ^ int(other, 2)).bit_count()

    task, lesson = _cosine(a.task, b.task), _cosine(a.lesson, b.lesson)
    task_bits, lesson_bits = apart(_bits(a.task), _bits(b.task)), apart(_bits(a.lesson), _bits(b.lesson))
    if task >= close and task_bits <= most(close):
        return True
    if task < similarity and task + lesson < 2 * similarity:
        return False
    ours, theirs = ([f"{int.from_bytes(line[:48]):b}" for line in each.lines] for each in (a, b))
    lines = [apart(one, other) for one, other in zip(ours, theirs, strict=False)]
    is_template = len([bits for bits in lines if bits <= width // 10]) >= 2
    they_part = len(ours) != len(theirs) or max(lines) > most(similarity)
    return max(task_bits, lesson_bits) <= most(similarity) and not (is_template and they_part)


def _leaders(units, similarity, block_size):
    """`units` are in rank order."""
    blocks = {id_: set() for id_ in units}
    for tree in range(8):
        paths = {}
        for id_, unit in units.items():
            bits = _bits(unit.vectors.task)
            paths[id_] = "".join(bits[8 * byte : 8 * byte + 8] for byte in range(tree, 48, 8))
            paths[id_] += f"{int.from_bytes(situation(unit)[:2]):016b}"
        for id_, path in paths.items():
            depth = 0
            while depth < 64 and sum(other[:depth] == path[:depth] for other in paths.values()) > block_size:
                depth += 1
            blocks[id_].add((tree, path[:depth]))
    leaders = {}
    for id_, unit in units.items():
        earlier = [
            other for other, leader in leaders.items() if other == leader and blocks[other] & blocks[id_]
        ]
        leaders[id_] = next(
            (each for each in earlier if near(units[each].vectors, unit.vectors, similarity)), id_
        )
    return leaders


def _versions(id_, lesson, judged, admins):
    """The unit, and those of its parents that it only rewords."""
    versions = {id_}
    for _ in lesson.parents:
        for record, said in judged:
            may_sign = record.author in admins or record.author == said.unit_author
            if said.claim == "rewords" and may_sign and said.by in versions and said.unit in lesson.parents:
                versions.add(said.unit)
    return versions


def _successors(units, counted, seat, admins):
    live = {record.id: (seat[record.author], _scope(unit.lesson)) for record, unit in units.items()}
    signers = {}
    for record in counted:
        said = read_judgement(record.body()) if record.kind == Kind.JUDGEMENT else None
        if said and seat[record.author] and said.claim in ("refines", "supersedes"):
            signers.setdefault((said.unit, said.by), set()).add(record.author)
    replaced = set()
    for (old, new), keys in signers.items():
        seats = {seat[key] for key in keys}
        is_agreed = old in live and (len(seats) > 1 or live[old][0] in seats or keys & set(admins))
        if is_agreed and new in live and live[old][1] == live[new][1]:
            replaced.add((old, new))
    olds = {old for old, _ in replaced}
    return {old: new for old, new in sorted(replaced, reverse=True) if new not in olds}


def _scope(lesson):
    return [sorted(lesson.scope.repo_ids), sorted(lesson.scope.packages), lesson.scope.os]


@cache
def _bits(vector):
    return "".join("1" if 0 < byte < 128 else "0" for byte in vector[:384]).ljust(384, "0")


@cache
def _cosine(a, b):
    if (product := _dot(a, b)) <= 0:
        return -1
    return isqrt(floor(Fraction(1000 * product, _dot(a, a)) * Fraction(1000 * product, _dot(b, b))))


@cache
def _dot(a, b):
    return sum(x * y for x, y in zip(memoryview(a).cast("b"), memoryview(b).cast("b"), strict=True))


def _counted(records, membership):
    retracted = {
        retract.target.id
        for record in records
        if (retract := read_retract(record))
        and (record.author == retract.target.author or membership.has_authority(record.author, record.id))
    }

    def counts(record):
        member = membership.members.get(record.author)
        if member is None or member.state is not State.LEFT:
            return member is not None and member.state is State.ACTIVE
        chain = {r.id: r.previous for r in records if r.author == record.author}
        seen = member.heads & chain.keys()
        while earlier := {chain[id_] for id_ in seen} & chain.keys() - seen:
            seen |= earlier
        return record.id in seen

    return [record for record in records if record.id not in retracted and counts(record)]
