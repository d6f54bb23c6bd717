"""Verbs that say what guidance has done on this node: effect, and told.

`recording` writes the ledger, `figures` does the sums, and `wording` says them.
"""

from datetime import datetime, time, timedelta, tzinfo
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import Field
from typing_extensions import TypedDict

from ....knowledge.matching.errors import read_error
from ....knowledge.model.scope import Place
from ...errors import FedkeError
from ...home.paths import Home
from ...home.scrubbing import Scrubber
from ...storage.clock import now
from ...storage.ledger import Ledger, Offer, reported_outcomes
from ...storage.replica import Replica
from ...storage.run_queue import RunQueue
from ..guide.choosing import Choosing
from ..guide.library import Library
from ..guide.waiting import is_waiting
from ..views import UnitView, timestamp, unit_view
from .figures import Costly, Figures, split_by_chance, with_feedback
from .recording import KEPT_DAYS
from .wording import Measured, Words, in_words

_LISTED = 10
_CHECKED = 60  # Of the costliest errors, for a lesson.
_REASONS = {
    "start": "A conversation began, and these are the repository's standing rules.",
    "request": "The request bears on these lessons.",
    "action": "The agent was about to run a command or write a file that these lessons are about.",
    "error": "The agent met an error that these lessons answer.",
}


class Report(Measured):
    words: Words


class Told(TypedDict):
    receipt: str
    time: str
    moment: str
    why: str
    signature: str  # Of the error, scrubbed.
    held_out: bool  # So the agent was not told.
    stopped: bool
    tokens: int
    framework: str
    client: str  # The access key's name, or empty for this machine.
    repository: str
    units: list[UnitView]
    waiting: int  # Further lessons, which were still waiting for review.
    gone: int  # Further lessons, which were retracted or edited since.


class Effect:
    def __init__(
        self, home: Home, replica: Replica, library: Library, ledger: Ledger, queue: RunQueue
    ) -> None:
        self._home, self._replica, self._library = home, replica, library
        self._ledger, self._queue = ledger, queue

    def effect(
        self,
        days: Annotated[int, Field(ge=1, le=KEPT_DAYS, description="Calendar days, ending today.")] = 90,
        zone: Annotated[str, Field(max_length=100, description="Such as Europe/Oslo; this machine's.")] = "",
    ) -> Report:
        """What this node's tasks repeated, and what its lessons saved and spent, in figures and in words."""
        tz = _time_zone(zone)
        present = datetime.fromtimestamp(now() / 1000, tz)
        first, last = present.date() - timedelta(days=days - 1), present.date()
        since = int(datetime.combine(first, time(), tz).timestamp() * 1000)

        outcomes = reported_outcomes(self._replica.store.database, since)
        tasks = with_feedback(self._ledger.tasks_since(since), self._ledger.offers_since(since), outcomes)
        figures = Figures(tasks, self._ledger.errors(), self._ledger.corrections())
        in_trial = split_by_chance(tasks, self._ledger.holdouts())
        scrub = Scrubber(self._home)  # Again, for terms that became private since.
        savings = figures.savings()[:_LISTED]
        for saving in savings:
            saving["signature"] = scrub(saving["signature"])
        rules = figures.repeated_rules().most_common(_LISTED)
        measured: Measured = {
            "first_day": first.isoformat(),
            "last_day": last.isoformat(),
            "zone": zone or f"{present.astimezone():%Z (%z)}",
            "groups": figures.groups(),
            "comparisons": figures.comparisons(in_trial or tasks),
            "by_chance": bool(in_trial),
            "spans": figures.spans(first, last, 1 if days <= 14 else 7 if days <= 120 else 28, tz),
            "steps_saved": figures.saved("steps"),
            "tokens_saved": figures.saved("tokens"),
            "tokens_spent": {
                "guidance": self._ledger.tokens_since(since),
                "writing": self._queue.spent_since(first),
                "nodes_model": sum(self._queue.tokens()),
            },
            "savings": savings,
            "repeated_rules": [{"lesson": rule.hex(), "tasks": count} for rule, count in rules],
            "unanswered": self._unanswered(figures, scrub),
        }
        named = [bytes.fromhex(saving["lesson"]) for saving in savings] + [rule for rule, _ in rules]
        titles = {
            entry.id.hex(): " ".join(entry.lesson.lines) for entry in self._replica.catalogue.get(named)
        }
        return {**measured, "words": in_words(measured, titles)}

    def told(
        self,
        limit: Annotated[int, Field(ge=1, le=1000)] = 25,
        offset: Annotated[int, Field(ge=0, le=2**31)] = 0,
    ) -> list[Told]:
        """What `guide` said to this node's agents and why, newest first."""
        scrub = Scrubber(self._home)
        return [self._view(offer, scrub) for offer in self._ledger.latest_said(limit, offset)]

    def _unanswered(self, figures: Figures, scrub: Scrubber) -> list[Costly]:
        found: list[Costly] = []
        for error, repository in figures.costly()[:_CHECKED]:
            if len(found) < _LISTED and not self._has_lesson(error["signature"], Place(repository)):
                label = _label(error["repository"], scrub)
                found.append({**error, "signature": scrub(error["signature"]), "repository": label})
        return found

    def _has_lesson(self, signature: str, place: Place) -> bool:
        seen = read_error(signature, failed=True)
        fixes = Choosing(self._library, place).for_error(seen) if seen else []
        return any(not self._library.is_held(fix) for fix in fixes)

    def _view(self, offer: Offer, scrub: Scrubber) -> Told:
        live = self._replica.catalogue.get(offer.units)
        waiting = sum(map(is_waiting, offer.units))
        return {
            "receipt": offer.receipt,
            "time": timestamp(offer.time),
            "moment": offer.moment,
            "why": _why(offer),
            "signature": scrub(offer.signature),
            "held_out": bool(offer.held_out),
            "stopped": bool(offer.stopped),
            "tokens": offer.tokens,
            "framework": offer.framework,
            "client": offer.client,
            "repository": _label(offer.repository, scrub),
            "units": list(map(unit_view, live)),
            "waiting": waiting,
            "gone": len(offer.units) - len(live) - waiting,
        }


def _why(offer: Offer) -> str:
    if offer.stopped:
        return "The agent was about to do what this rule forbids, so the call was stopped."
    said = [_REASONS[offer.moment]] if offer.units else []
    said += ["The agent was warned that its command had failed here before."] if offer.foresaw else []
    said += ["The conversation was held out, so the agent was not told."] if offer.held_out else []
    return " ".join(said)


def _label(repository: str, scrub: Scrubber) -> str:
    return scrub(repository.removeprefix("name:"))


def _time_zone(name: str) -> tzinfo | None:
    try:
        return ZoneInfo(name) if name else None
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise FedkeError(f"{name!r} is no time zone. Give one such as Europe/Oslo or UTC.") from error
