"""Writes the ledger behind `effect`: offers as they are made, and runs as they are learned."""

from collections import Counter
from collections.abc import Sequence
from hashlib import sha256

from ....knowledge.distil.moments import errors_met
from ....knowledge.distil.moments.trail import Attempt, trail_of
from ....knowledge.guidance.render import tokens_in
from ....knowledge.index.tables import Entry
from ....knowledge.model.draft import Draft
from ....knowledge.model.lesson import Lesson
from ....knowledge.model.scope import Place
from ....knowledge.model.trajectory import Step, Trajectory
from ....knowledge.reading.actions import without_guidance
from ...home.paths import Home
from ...home.scrubbing import Scrubber
from ...storage.clock import now
from ...storage.ledger import ErrorCost, Group, Ledger, Offer, Task
from ...storage.replica import Replica
from ..caller import client_name
from ..guide.library import Library

KEPT_DAYS = 366
MOST_STEPS = 20  # That one failure is blamed for. Past that, the agent has moved on to other work.
_NEAREST_RULES = 3
# The least cosine between two wordings of one rule. Two rules about migrations reach 0.65.
_SAME_ADVICE = 0.7


class Recording:
    def __init__(self, home: Home, replica: Replica, library: Library, ledger: Ledger) -> None:
        self._home, self._replica, self._library, self._ledger = home, replica, library, ledger

    def holdout(self, share: float) -> None:
        with self._ledger.sparing_the_caller():
            self._ledger.note_holdout(share, now())

    def offer(self, offer: Offer, conversation: str) -> None:
        """This scrubs its signature. Silence is kept only where it opens a turn."""
        if offer.moment not in ("", "request") and not (offer.units or offer.foresaw):
            return
        signature = offer.signature
        offer = offer._replace(
            conversation=sha256(conversation.encode()).digest()[:16] if conversation else b"",
            moment=offer.moment or ("error" if signature else "request"),
            signature=Scrubber(self._home)(signature) if signature and offer.units else "",
            client=client_name.get(),
        )
        with self._ledger.sparing_the_caller():
            self._ledger.add_offer(offer)

    def task(self, run: Trajectory, receipts: Sequence[str], verdict: str | float, scrub: Scrubber) -> None:
        with self._ledger.sparing_the_caller():
            offers = self._ledger.claim(run.run_id, receipts)
            fixes = self._fixes_given(offers)
            errors: dict[str, ErrorCost] = {}
            for raw, (steps, tokens) in costs_of_errors(run).items():
                signature = scrub(raw)
                # Two errors that differ only in a secret become one.
                known = errors.get(signature) or ErrorCost(run.run_id, signature, 0, 0, fixes.get(signature))
                errors[signature] = known._replace(steps=known.steps + steps, tokens=known.tokens + tokens)
            task = Task(
                run.run_id,
                offers[0].time if offers else now(),
                group_of(offers),
                _grade(verdict),
                len(run.attempts),
                sum(map(tokens_of, run.attempts)),
                next(iter(run.repository), ""),
                self._place(run).repository,
            )
            self._ledger.put_task(task, list(errors.values()), now())

    def verdict(self, run_id: str, verdict: str | float) -> None:
        if (grade := _grade(verdict)) is not None:
            with self._ledger.sparing_the_caller():
                self._ledger.judge(run_id, grade)

    def corrections(self, run: Trajectory, drafts: Sequence[Draft]) -> None:
        """Before the drafts are published, or each would find itself in the pool."""
        for draft in drafts:
            if draft.lesson.is_from_a_person:
                with self._ledger.sparing_the_caller():
                    earlier = self._said_before(draft, run)
                    self._ledger.add_correction(run.run_id, earlier.id if earlier else b"")

    def expire(self) -> None:
        with self._ledger.sparing_the_caller():
            self._ledger.expire(now() - KEPT_DAYS * 86_400_000)

    def _fixes_given(self, offers: list[Offer]) -> dict[str, bytes]:
        """A lesson is said once in a conversation, so a task also has the fixes of the tasks before it."""
        heard = list(offers)
        for conversation in {offer.conversation for offer in offers}:
            heard += [o for o in self._ledger.offers_in(conversation) if o.time <= offers[-1].time]
        return {o.signature: o.units[0] for o in heard if o.signature and o.units and not o.held_out}

    def _said_before(self, draft: Draft, run: Trajectory) -> Entry | None:
        """A run that went on is learned again, and the rule that it gave the first time does not count."""
        noted = self._ledger.first_noted(run.run_id) or now()
        rules = self._library.rules(self._place(run))
        older = [rule for rule in rules.entries if rule.time < noted]
        if draft.relation != "new":  # A model has read both, and judged.
            return next((r for r in older if draft.relation == "confirms" and r.id == draft.other), None)
        advice = _advice(draft.lesson)
        if not older or (vector := self._library.embed(advice)) is None:
            return None
        relevance = rules.relevance(advice, vector)
        for rule in sorted(older, key=lambda rule: -relevance[rule.id])[:_NEAREST_RULES]:
            other = self._library.embed(_advice(rule.lesson))
            if other is not None and float(vector @ other) >= _SAME_ADVICE:
                return rule
        return None

    def _place(self, run: Trajectory) -> Place:
        return Place(run.repository).hashed(self._replica.membership.id)


def group_of(offers: Sequence[Offer]) -> Group:
    """A held-out task that would have been told nothing is no fair match for a guided one."""
    if not offers:
        return "imported"
    matched = [offer for offer in offers if offer.units]
    if not matched:
        return "unmatched"
    return "held_out" if all(offer.held_out for offer in matched) else "guided"


def costs_of_errors(run: Trajectory) -> dict[str, tuple[int, int]]:
    """For each signature, the steps and tokens from its failures to their retries. No step counts twice."""
    met = errors_met(run)
    trail = trail_of(run) if met else []
    steps: Counter[str] = Counter()
    tokens: Counter[str] = Counter()
    for position, attempt in enumerate(trail):
        if attempt.error in met:
            lost = _recovery(attempt, trail[position + 1 : position + MOST_STEPS], met)
            steps[attempt.error] += len(lost)
            tokens[attempt.error] += sum(tokens_of(each.step) for each in lost)
    return {signature: (steps[signature], tokens[signature]) for signature in steps}


def _recovery(failed: Attempt, following: list[Attempt], errors: set[str]) -> list[Attempt]:
    """`pytest` fails, `pip install` mends it, `pytest` runs again: the first two are what the error cost.

    Where the same command is not tried again, as `python3` follows `python`, the first that works ends it.
    """
    ends = [at for at, later in enumerate(following) if later.error in errors or _is_retry(later, failed)]
    if not any(_is_retry(later, failed) for later in following):
        ends += [at for at, later in enumerate(following) if later.runs and not later.failure]
    return [failed, *following[: min(ends, default=len(following))]]


def _is_retry(later: Attempt, failed: Attempt) -> bool:
    """Whatever its flags and variables, as in `PYTHONPATH=src pytest -q`."""
    if not failed.commands:
        return later.runs and later.step.tool == failed.step.tool and not later.commands
    blamed = next((a.command for a in failed.actions if a.failure and a.command), failed.commands[-1])
    return any((c.program, c.operands[:1]) == (blamed.program, blamed.operands[:1]) for c in later.commands)


def tokens_of(step: Step) -> int:
    """What the agent wrote and read in it, once. Guidance is counted apart, as spent."""
    typed = step.action or " ".join(map(str, step.arguments.values()))
    return tokens_in(step.thought + typed + without_guidance(step.observation))


def _advice(lesson: Lesson) -> str:
    return " ".join(lesson.lines)


def _grade(verdict: str | float) -> float | None:
    if isinstance(verdict, str):
        return None if verdict == "unknown" else float(verdict == "success")
    return verdict
