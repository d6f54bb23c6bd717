"""The pool rule as the docs state it, rebuilt from nothing and with no index: the twin of the real engine."""

from hashlib import sha256

from fedke.crypto.authority import read_retract
from fedke.crypto.membership import Membership, State
from fedke.crypto.records import Kind
from fedke.knowledge.embedding.model import read_card
from fedke.knowledge.model.unit import read_unit
from fedke.knowledge.pool.redundancy import profile, redundant
from fedke.knowledge.pool.settings import read_settings
from fedke.knowledge.pool.utility import rate, read_report


def naive_pool(records):
    """Each live unit's id, in rank order, with its score and the representative that it folds under."""
    [network] = {record for record in records if record.kind == Kind.NETWORK}
    membership = Membership(network, records)
    settings, dimensions = read_settings(membership.settings), read_card(network).dimensions
    counted = _counted([record for record in records if membership.keeps(record)], membership)
    seat = {key: member.seat for key, member in membership.members.items()}

    units = {r: unit for r in counted if r.kind == Kind.UNIT and (unit := read_unit(r.body(), dimensions))}
    reports = [(r, report) for r in counted if r.kind == Kind.FEEDBACK and (report := read_report(r.body()))]
    reports.sort(key=lambda pair: (pair[0].sequence, pair[0].id))
    scores = {}
    for record, unit in units.items():
        latest = {seat[r.author]: report for r, report in reports if report.unit == record.id}
        voices = [report for by, report in latest.items() if by not in (None, seat[record.author])]
        scores[record] = rate(voices, unit.lesson.verified, settings).score

    pool, representatives = {}, []
    for record in sorted(units, key=lambda record: (-scores[record], record.id)):
        seen = profile(units[record])
        parent = next((id_ for id_, other in representatives if redundant(other, seen, settings)), None)
        pool[record.id] = (scores[record], parent)
        if parent is None:
            representatives.append((record.id, seen))
    return pool


def naive_digest(records):
    heads = [(id_, score) for id_, (score, parent) in naive_pool(records).items() if parent is None]
    return sha256(b"".join(id_ + score.to_bytes(8, signed=True) for id_, score in heads)).digest()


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
