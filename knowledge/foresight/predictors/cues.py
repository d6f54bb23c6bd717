"""Cues: facts about a situation that hold in any environment, and from which rules learn when they apply.

Nothing here knows what "take" or "go" means. That a thing is held shows as "the latest `take` that worked
named it", and a rule learns whether that matters.

A general cue's wording is a wire format: peers exchange weights by its CRC-32, with the lowest bit cleared.
tests/fixtures/foresight-cues.json pins it. To change one, raise the version in `sharing.py`.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from ..history import Situation, Turn, read_turn
from ..rules.recall import continuations
from ..text import checksum, normal

_DIGITS = re.compile(r"\d+")
_RECENT_KINDS = 4


def is_private(cue: int) -> bool:
    """Whether the cue stands for the exact words of a step. Such cues are never shared."""
    return bool(cue & 1)


def read_cues(situation: Situation, objects: Sequence[str], remembered: Mapping[str, str]) -> list[int]:
    """`objects` are the phrases for what the action names."""
    did, last = situation.next.did, situation.last
    private = [f"action{did}", f"after{last.did}", f"task {situation.task[:24]}", *objects]
    if situation.repeats:
        private.append(f"gave {_DIGITS.sub('', situation.repeats[-1].answer)}")
    for name in ("same start", "same scene"):
        if name in remembered:
            private.append(f"{name} {read_turn(situation.next.action, remembered[name]).saw.split()[:1]}")
    cues = {checksum(cue) & ~1 for cue in _general(situation, objects)}
    return sorted(cues | {checksum(cue) | 1 for cue in private})


def _general(situation: Situation, objects: Sequence[str]) -> Iterator[str]:
    worked = [turn for turn in reversed(situation.turns) if turn.echoed]  # Latest first.
    latest: dict[str, Turn] = {}
    for turn in worked:
        latest.setdefault(turn.kind, turn)
    order = list(latest)[:_RECENT_KINDS]
    last, repetition = situation.last, _repetition(situation)
    yield "always"
    yield f"length {min(situation.next.did.count(' '), 12)}"
    yield f"after {last.kind} {last.echoed}"
    yield f"after {last.kind} {last.echoed} {repetition}"
    yield f"repetition {repetition}"
    yield f"worked {order[:1]}"
    yield f"same kind failed {_failures(situation)} {bool(situation.repeats)}"
    yield from (f"{newer} since {older}" for at, newer in enumerate(order) for older in order[at + 1 :])
    yield from (f"has worked {kind}" for kind in order)
    yield from _series(situation.repeats)
    scene = situation.scene
    since = list(takewhile(lambda turn: turn is not scene, reversed(situation.turns)))
    yield f"since the scene {sorted({turn.kind for turn in since if turn.echoed})[:_RECENT_KINDS]}"
    yield f"scene is as it gave {any(turn is scene for turn in situation.repeats)}"
    standings = []
    for number, thing in enumerate(objects):
        sort = _DIGITS.sub("", thing)
        handled = next((turn for turn in worked if thing in turn.did), None)
        seen = next((turn for turn in worked if thing in turn.saw), None)
        known = f"{thing in situation.opening.saw} {seen is not None}"
        current = [kind for kind in order if thing in latest[kind].did]
        visible = [kind for kind in order if thing in latest[kind].saw and kind not in current]
        standing = (
            f"{known} {handled and handled.kind} {current} {visible} {bool(seen and seen is worked[0])}"
        )
        standings.append(standing)
        yield f"{number} is {sort}"
        yield f"{number} is {sort} {known} {repetition[:2]}"
        yield f"{number} known {known}"
        yield f"{number} known {known} {repetition[:2]}"
        yield f"{number} handled {handled and handled.kind}"
        yield f"{number} in task {sort.strip() in situation.task.casefold()}"
        yield f"{number} stands {standing}"
        yield f"{number} like the last {sort in _DIGITS.sub('', last.did)} {last.kind} {last.echoed} {known}"
        yield from (f"{number} current {kind}" for kind in current)
        yield from (f"{number} visible {kind}" for kind in visible)
        touched = next((f"{turn.kind} {turn.echoed}" for turn in since if thing in turn.did), None)
        yield f"{number} touched {touched}"
        if thing in scene.saw:
            for length in (2, 4, 6):
                yield f"{number} in scene {_after(thing, scene, length)} {touched}"
        if seen:
            said = _after(thing, seen, 2)
            yield f"{number} said {said}"
            yield f"{number} said {said} {current}"
    yield f"all stand {standings}"


def _after(thing: str, turn: Turn, length: int) -> str:
    """The words that follow the observation's last mention of a thing, which often give its state."""
    return _DIGITS.sub("", " ".join(turn.saw.rpartition(thing)[2].split(maxsplit=length)[:length]))


def _repetition(situation: Situation) -> tuple[bool, ...]:
    """Whether the action was tried, whether it worked, and whether anything else has worked since."""
    if not situation.repeats:
        return (False,)
    previous = situation.repeats[-1]
    for turn in reversed(situation.turns):
        if turn is previous or turn.echoed:
            break
    return True, previous.echoed, turn is not previous, situation.last is previous


def _failures(situation: Situation) -> list[bool]:
    alike = (turn for turn in reversed(situation.turns) if turn.kind == situation.next.kind)
    return [not turn.echoed for turn, _ in zip(alike, range(2), strict=False)]


def _series(repeats: Sequence[Turn]) -> Iterator[str]:
    """Which ways of continuing the action's observations would have been right the last few times."""
    record = []
    for end in range(len(repeats) - 1, max(0, len(repeats) - 4), -1):
        guesses = {"again": repeats[end - 1].observation, **continuations(repeats[:end])}
        record.append([name for name, guess in guesses.items() if normal(guess) == repeats[end].answer])
        yield f"series {record}"
    yield f"repeated {len(repeats).bit_length()}"
