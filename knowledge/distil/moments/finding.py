"""Decides which moments a run has. It errs towards asking: the model can still say nothing."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise

from ...model.trajectory import Trajectory
from ...reading.actions import Kind
from ...reading.words import shorten
from ..keyless.rules.wording import may_state_a_rule
from ..tasks import is_idle
from .moment import History, Moment
from .trail import Attempt, messages_of, trail_of

_MAX_QUERY_CHARS = 500
_MAX_CORRECTIONS = 8
_MAX_SPELLS = 3
_STEPS_AROUND_A_MESSAGE = 3
_LAST_STEPS = 4
_CALM_STEPS = 3  # After this many things have run without an error, the trouble is over.
_COSTLY_SEARCH = 4  # Steps between a single failure and the retry that passed.
_RETRY_WITHIN = 12
_LATE_STEPS = 150
_RECURS_AFTER = 2  # Earlier runs.
_ALWAYS_DUE_UNTIL = 4  # Earlier runs. By then a lesson is written and confirmed, or none is to be had.


def find_moments(run: Trajectory, history: History) -> list[Moment]:
    """Most important first, which is the order in which a prompt spends its budget."""
    if is_idle(run):
        return []
    trail = trail_of(run)
    allowed = [attempt for attempt in trail if not attempt.is_barred]
    moments = list(_corrections(run, trail))[-_MAX_CORRECTIONS:]
    moments += _troubles(run, allowed, history)

    task = _query(messages_of(run)[0].text)
    acted = [attempt.index for attempt in allowed if not attempt.only_looks]
    worked = [attempt.index for attempt in allowed if attempt.runs and not attempt.failure]
    if run.outcome == "failure" and acted:
        moments.append(Moment("failure", task, tuple(acted[-_LAST_STEPS:])))
    elif run.outcome == "success" and len(worked) > 1 and not history.has_workflow(task):
        moments.append(Moment("first_success", task, tuple(worked)))
    return moments


def errors_met(run: Trajectory) -> set[str]:
    """The signatures that a node counts, to answer `History.runs_that_met`."""
    return {attempt.error for attempt in trail_of(run) if attempt.error and _is_setback(attempt, run)}


def _corrections(run: Trajectory, trail: list[Attempt]) -> Iterator[Moment]:
    if not run.teammate:
        return
    acted = [attempt.index for attempt in trail if attempt.step.refused or not attempt.only_looks]
    for message in messages_of(run):
        if may_state_a_rule(message.text, is_reply=message.number > 0 or run.prelude is not None):
            before = [index for index in acted if index < message.before][-_STEPS_AROUND_A_MESSAGE:]
            after = [index for index in acted if index >= message.before][:_STEPS_AROUND_A_MESSAGE]
            yield Moment("correction", _query(message.text), (*before, *after), message.number)


@dataclass
class _Spell:
    """Setbacks that came close together, and what the agent did until things worked again."""

    setbacks: list[Attempt] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    calm: int = 0  # How many things have run without an error since the last setback.

    @property
    def errors(self) -> list[str]:
        return list(dict.fromkeys(setback.error for setback in self.setbacks if setback.error))


def _troubles(run: Trajectory, trail: list[Attempt], history: History) -> list[Moment]:
    setbacks = [attempt for attempt in trail if _is_setback(attempt, run)]
    due, recurring = {""}, set()
    for error in {setback.error for setback in setbacks} - {""}:
        if _is_due(met := history.runs_that_met(error)):
            due.add(error)
            if met >= _RECURS_AFTER and not history.has_fix(error):
                recurring.add(error)

    ranked: list[tuple[int, Moment]] = []
    for spell in _spells(trail, {setback.index for setback in setbacks if setback.error in due}):
        errors = sorted(spell.errors, key=lambda error: error not in recurring)
        recurs = not recurring.isdisjoint(errors)
        shown = {attempt.index: attempt for attempt in (*spell.attempts, *_late_successes(spell, trail))}
        has_remedy = any(attempt.runs and not attempt.failure for attempt in shown.values())
        if has_remedy and (recurs or _is_costly(spell)):
            query = errors[0] if errors else _query(spell.setbacks[0].step.action or run.task)
            moment = Moment("recurring" if recurs else "recovery", query, tuple(shown), errors=tuple(errors))
            ranked.append((len(spell.setbacks) + 3 * recurs, moment))
    ranked.sort(key=lambda pair: -pair[0])
    return [moment for _, moment in ranked[:_MAX_SPELLS]]


def _spells(trail: list[Attempt], setbacks: set[int]) -> Iterator[_Spell]:
    spell = _Spell()
    for position, attempt in enumerate(trail):
        if attempt.index in setbacks:
            spell.setbacks.append(attempt)
            spell.calm = 0
        elif not spell.setbacks:
            continue
        elif attempt.runs and not attempt.failure:
            spell.calm += 1
        if not (spell.calm and attempt.only_looks):
            spell.attempts.append(attempt)
        if spell.calm >= _CALM_STEPS and not _is_searching(
            spell, trail[position + 1 : position + _RETRY_WITHIN]
        ):
            yield spell
            spell = _Spell()
    if spell.setbacks:
        yield spell


def _late_successes(spell: _Spell, trail: list[Attempt]) -> Iterator[Attempt]:
    """An agent often gives up on the tests or the build, and finds out how to run them much later."""
    end = bisect_right(trail, spell.attempts[-1].index, key=lambda attempt: attempt.index)
    later = [attempt for attempt in trail[end : end + _LATE_STEPS] if not attempt.failure]
    for purpose in (_tests, _builds):
        failed = [setback.index for setback in spell.setbacks if purpose(setback)]
        passed = [attempt.index for attempt in spell.attempts if purpose(attempt) and not attempt.failure]
        if failed and max(passed, default=-1) < failed[-1]:
            yield from islice(filter(purpose, later), 1)


def _tests(attempt: Attempt) -> bool:
    return any(command.is_test for command in attempt.commands)


def _builds(attempt: Attempt) -> bool:
    return any(command.builds for command in attempt.commands)


def _is_searching(spell: _Spell, ahead: list[Attempt]) -> bool:
    """Whether what failed has not been tried again yet, and soon will be."""
    last = spell.setbacks[-1]
    since = [attempt for attempt in spell.attempts[-_RETRY_WITHIN:] if attempt.index > last.index]
    return _gist(last) not in map(_gist, since) and _gist(last) in map(_gist, ahead)


def _is_setback(attempt: Attempt, run: Trajectory) -> bool:
    """A search that finds nothing is none, and nor is seeing the very error that the task reports."""
    if not attempt.failure or attempt.is_barred:
        return False
    if not any(action.failure and action.kind not in (Kind.LOOK, Kind.EDIT) for action in attempt.actions):
        return False
    if not attempt.error and attempt.commands and not (_tests(attempt) or _builds(attempt)):
        return False  # An exit code alone, as from a `grep` at the end of a pipe.
    is_reported = len(attempt.error) > 20 and attempt.error in run.task
    # A person who pastes an error and asks why does want its cause to be known next time.
    return not is_reported or run.teammate


def _is_costly(spell: _Spell) -> bool:
    """Whether more than one attempt was lost, or a search lay between the error and its passing."""
    failed = {setback.index for setback in spell.setbacks}
    runs = [attempt for attempt in spell.attempts if attempt.runs]
    lost = 0
    for attempt, following in pairwise(runs):
        if attempt.index not in failed:
            continue
        # To run something, see it fail, edit and see that failure go is just the work.
        is_rerun = _what_ran(following) == _what_ran(attempt)
        lost += not is_rerun or (bool(attempt.error) and following.error == attempt.error)
    if not spell.errors:  # Failed assertions, among the agent's own experiments as often as not.
        return lost > 1 and any(c.sets_up or c.words != c.core for a in runs for c in a.commands)
    first, *later = spell.attempts
    spent = next((count for count, attempt in enumerate(later) if _gist(attempt) == _gist(first)), 0)
    return lost > 1 or spent >= _COSTLY_SEARCH


def _is_due(met: int) -> bool:
    """A common error is put to the model ever more rarely: after 4 earlier runs, then 8, 16 and so on."""
    return met <= _ALWAYS_DUE_UNTIL or met.bit_count() == 1


def _what_ran(attempt: Attempt) -> object:
    if attempt.commands:
        return [[command.program] if command.script else command.gist for command in attempt.commands]
    return attempt.step.tool, attempt.step.arguments


def _gist(attempt: Attempt) -> tuple[str, ...]:
    """What was run, whatever its flags and variables."""
    if commands := attempt.commands:
        return (commands[-1].program, *commands[-1].operands[:2])
    return (attempt.step.tool, "runs" if attempt.runs else "")


def _query(text: str) -> str:
    return shorten(" ".join(text[: 2 * _MAX_QUERY_CHARS].split()), _MAX_QUERY_CHARS)
