"""A valid payload of every kind, for bad input to start from."""

from fedke.crypto.authority import Grant, Retract, Revoke
from fedke.crypto.records import Kind
from fedke.crypto.seats import Invite, join_body, vouch_body
from fedke.knowledge.model.lesson import Lesson
from fedke.knowledge.model.unit import Unit
from fedke.knowledge.pool.settings import Settings
from fedke.knowledge.pool.utility import Report

LESSON = Lesson("Fix a failing build", ("Clear the cache",), ("Do not use -j 64",), "camel", ("bash",))
_RULE = {
    "version": 1,
    "environment": "depot",
    "rule": {"kind": "open", "pattern": ["open", 0], "template": ["The ", 0, " is open"]},
    "evidence": 1000,
    "hits": 2,
    "cues": [7],
    "weights": [-500],
}


def bodies(first, vectors):
    """By kind. What they name is written into the history of `first`, a founder, and matters to no one."""
    ticket = first.ticket(uses=0)
    bystander = first.stranger().take(ticket)
    join = bystander.last
    unit = Unit(LESSON, vectors).body()
    rated, doomed = first.write(Kind.UNIT, unit), bystander.write(Kind.UNIT, unit)
    return {
        Kind.NETWORK: dict(first.history[0].body()),
        Kind.SETTINGS: Settings().body(),
        Kind.INVITE: Invite(bystander.key, 1, 1, "a name").body(),
        Kind.JOIN: join_body(*ticket, bystander.key),
        Kind.VOUCH: vouch_body(join),
        Kind.GRANT: Grant(bystander.key, False, (join.id,)).body(),
        Kind.REVOKE: Revoke(bystander.seat, False, (join.id,)).body(),
        Kind.RETRACT: Retract(doomed, rated.id).body(),
        Kind.RULE: _RULE,
        Kind.MARKER: {"rule": 2},
        Kind.UNIT: unit | {"parents": [rated.id]},
        Kind.FEEDBACK: Report(rated.id, 500_000, 1, "camel", 3, "a note").body(),
    }
