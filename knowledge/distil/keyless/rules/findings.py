"""Keeps what the agent itself told the person it had found out, where the steps bear that out.

"New migrations must be listed in migrations/ORDER" counts only if something failed, the agent then touched
that file, and things then ran. Whatever else it says is about its task.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from ....model.lesson import MAX_NAME_CHARS, Cues, Lesson
from ....model.scope import Scope
from ....model.trajectory import Trajectory
from ....plain import plain
from ...moments.trail import Attempt, trail_of, within
from ...writer.excerpt import Excerpt
from ...writer.grounds import Grounds
from . import markers
from .titles import title
from .wording import sentences_in

_MAX_SENTENCE_CHARS = 300
_MAX_NOTE_CHARS = (
    600  # A longer message is a report on the task, whose "must" and "root cause" are the task's.
)
_RECOVERY_STEPS = 12
_LEAD_IN = re.compile(r"(?:\W*(?:note|heads.up|fyi|btw|by the way)\W+)+", re.IGNORECASE)
_OBLIGES = re.compile(r"\b(?:must|ha(?:ve|s) to|needs? to|only works?)\b", re.IGNORECASE)
_CAUSE = re.compile(r"\W*(?:the )?(?:root )?cause(?::| is| was)", re.IGNORECASE)
# What the machine refuses comes back in other tasks. A bug's cause goes away with the bug.
_FROM_THE_SYSTEM = re.compile(
    r"\[(?:Errno|WinError) (?!2\])|\bE(?:ADDR|CONN|ACCES|MFILE|NOSPC)|already in use"
)


def findings_in(run: Trajectory) -> Iterator[Lesson]:
    notes = [*((turn.answers, turn.before) for turn in run.turns), (run.answer, len(run.steps))]
    notes = [(plain(text), end) for text, end in notes if len(text) <= _MAX_NOTE_CHARS]
    notes = [(text, end) for text, end in notes if _OBLIGES.search(text) or "cause" in text.lower()]
    if not notes or not run.repository or run.outcome == "failure":
        return
    trail, grounds = trail_of(run), None
    for text, end in notes:
        recovery = _last_recovery([attempt for attempt in trail if attempt.index < end + len(run.unlisted)])
        for lesson in _lessons(sentences_in(text), recovery, run) if recovery else ():
            grounds = grounds or Grounds(Excerpt.of(run, []))
            if not grounds.harm_in(lesson):
                scope, framework = Scope.of_repository(run.repository), run.framework[:MAX_NAME_CHARS]
                yield replace(lesson, scope=scope, framework=framework, origin="log", verified=True)


def _last_recovery(trail: list[Attempt]) -> list[Attempt]:
    """From the first recent error on, if the last thing to run worked and nothing was refused."""
    recent = trail[-_RECOVERY_STEPS:]
    ran = [attempt for attempt in recent if attempt.runs]
    first = next((attempt for attempt in ran if attempt.error), None)
    if not first or ran[-1].failure or any(attempt.is_barred for attempt in recent):
        return []
    return [attempt for attempt in recent if attempt.index >= first.index]


def _lessons(sentences: list[str], recovery: list[Attempt], run: Trajectory) -> Iterator[Lesson]:
    failed = [attempt for attempt in recovery if attempt.runs and attempt.error]
    errors = tuple(dict.fromkeys(attempt.error for attempt in failed))
    for position, sentence in enumerate(sentences):
        if _CAUSE.match(sentence) and _FROM_THE_SYSTEM.search(errors[0]):
            account = " ".join(sentences[position : position + 3])
            yield Lesson(errors[0], (account,), kind="fix", when=Cues(errors=errors[:1]))
            return
        sentence = sentence[found.end() :] if (found := _LEAD_IN.match(sentence)) else sentence
        obliges = _OBLIGES.search(sentence)
        is_standing = any(marker.search(sentence) for marker in (markers.STANDING, markers.OURS, markers.WE))
        if not (obliges and is_standing) or len(sentence) > _MAX_SENTENCE_CHARS:
            continue
        commands, paths = _remedies_named(sentence, recovery, run.folder)
        if commands or paths:
            tried = dict.fromkeys(attempt.commands[-1].program for attempt in failed if attempt.commands)
            beside = tuple(dict.fromkeys(f"{path.rpartition('/')[0]}/*" for path in paths if "/" in path))
            asked = next(iter(sentences_in(plain(run.task))), "")
            when = Cues(tuple(tried) if commands else (), beside, errors)
            yield Lesson(
                title(sentence, list(dict.fromkeys(commands + paths)), asked),
                (sentence,),
                kind="rule",
                when=when,
            )


def _remedies_named(sentence: str, recovery: list[Attempt], folder: str) -> tuple[list[str], list[str]]:
    """The commands that worked where others had failed, and the files changed meanwhile, that it names."""
    failed = {" ".join(c.core) for attempt in recovery if attempt.failure for c in attempt.commands}
    commands, paths = [], []
    for attempt in recovery:
        if not attempt.failure:
            commands += [" ".join(c.core) for c in attempt.commands if len(c.core) > 1]
            paths += [within(edit.path, folder) for action in attempt.actions for edit in action.edits]
    return (
        [command for command in commands if command in sentence and command not in failed],
        [path for path in paths if path and path in sentence],
    )
