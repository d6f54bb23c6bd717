"""Decides which moments a run has. It errs towards asking: the model can still say nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ...model.trajectory import Trajectory
from ...reading.actions import Kind
from ...reading.words import shorten
from ..keyless.rules_wording import may_state_a_rule
from ..tasks import is_idle
from .moment import History, Moment, MomentKind
from .trail import Attempt, messages_of, trail_of

_MAX_QUERY_CHARS = 500
_MAX_CORRECTIONS = 8
_MAX_SPELLS = 3
_STEPS_AROUND_A_MESSAGE = 3
_LAST_STEPS = 4
_CALM_STEPS = 3  # After this many things have run without an error, the trouble is over.
_COSTLY_SEARCH = 3  # Things run between a single failure and the retry that passed.
_RETRY_WITHIN = 12
_RECURS_AFTER = 2  # Earlier runs.
_CONFIRM_UNTIL = 4  # Earlier runs. After that, one more confirmation of a fix is not worth its tokens.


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
    def errors(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(setback.error for setback in self.setbacks if setback.error))

    @property
    def is_edit_loop(self) -> bool:
        """Run the tests, see an assertion fail, edit, run them again: that is just the work."""
        ran = {_gist(attempt) for attempt in self.attempts if attempt.runs}
        return not self.errors and len(ran) <= 1


def _troubles(run: Trajectory, trail: list[Attempt], history: History) -> list[Moment]:
    ranked: list[tuple[int, Moment]] = []
    for spell in _spells(run, trail):
        if not any(attempt.runs and not attempt.failure for attempt in spell.attempts):
            continue  # Nothing worked afterwards, so there is no remedy to read.
        due = [error for error in spell.errors if _is_due(error, history)]
        recurring = [e for e in due if history.runs_that_met(e) >= _RECURS_AFTER and not history.has_fix(e)]
        kind: MomentKind
        if recurring:
            kind, errors = "recurring", recurring
        elif (due or not spell.errors) and _is_costly(spell):
            kind, errors = "recovery", due
        else:
            continue
        query = errors[0] if errors else _query(spell.setbacks[0].step.action or run.task)
        steps = tuple(attempt.index for attempt in spell.attempts)
        weight = len(due) + 2 * len(recurring)
        ranked.append((weight, Moment(kind, query, steps, errors=tuple(dict.fromkeys([*errors, *due])))))
    ranked.sort(key=lambda pair: -pair[0])
    return [moment for _, moment in ranked[:_MAX_SPELLS]]


def _spells(run: Trajectory, trail: list[Attempt]) -> Iterator[_Spell]:
    spell = _Spell()
    for position, attempt in enumerate(trail):
        if _is_setback(attempt, run):
            spell.setbacks.append(attempt)
            spell.calm = 0
        elif not spell.setbacks:
            continue
        elif attempt.runs and not attempt.failure:
            spell.calm += 1
        spell.attempts.append(attempt)
        if spell.calm >= _CALM_STEPS and not _is_retried(
            spell, trail[position + 1 : position + _RETRY_WITHIN]
        ):
            yield spell
            spell = _Spell()
    if spell.setbacks:
        yield spell


def _is_retried(spell: _Spell, ahead: list[Attempt]) -> bool:
    """Whether the agent is still searching: what failed has not been tried again yet, and soon will be."""
    last = spell.setbacks[-1]
    if any(attempt.index > last.index and _gist(attempt) == _gist(last) for attempt in spell.attempts[::-1]):
        return False
    return any(_gist(attempt) == _gist(last) for attempt in ahead)


def _is_setback(attempt: Attempt, run: Trajectory) -> bool:
    """A search that finds nothing is none, and nor is seeing the very error that the task reports."""
    if not attempt.failure or attempt.is_barred:
        return False
    if not any(action.failure and action.kind not in (Kind.LOOK, Kind.EDIT) for action in attempt.actions):
        return False
    is_reported = len(attempt.error) > 20 and attempt.error in run.task
    # A person who pastes an error and asks why does want its cause to be known next time.
    return not is_reported or run.teammate


def _is_costly(spell: _Spell) -> bool:
    if spell.is_edit_loop:
        return False
    if len(spell.setbacks) > 1:
        return True
    failed, *later = spell.attempts
    for spent, attempt in enumerate(later):
        if _gist(attempt) == _gist(failed):
            return spent >= _COSTLY_SEARCH and bool(spell.errors)
    return False


def _is_due(error: str, history: History) -> bool:
    """An error that the model keeps passing over is put to it ever more rarely: in runs 8, 16, 32..."""
    met = history.runs_that_met(error)
    if history.has_fix(error):
        return met <= _CONFIRM_UNTIL
    return met < 8 or met.bit_count() == 1


def _gist(attempt: Attempt) -> tuple[str, ...]:
    """What was run, whatever its flags and variables."""
    if commands := attempt.commands:
        return (commands[-1].program, *commands[-1].operands[:2])
    return (attempt.step.tool, "runs" if attempt.runs else "")


def _query(text: str) -> str:
    return shorten(" ".join(text[: 2 * _MAX_QUERY_CHARS].split()), _MAX_QUERY_CHARS)
