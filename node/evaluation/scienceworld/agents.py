"""Two scripted agents. They know ScienceWorld's grammar and the notation of lessons, and no task."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from zlib import crc32

from ....knowledge.reading.words import FUNCTION_WORDS
from ..interfaces import Ask, Attempt
from .episode import Episode, Over, mentions
from .reading import Reading, read_guidance, swapped
from .simulator import Simulator

STEP_BUDGET = 100
_LEAST_FIT = 0.6
_ORDER = re.compile(r"(pick up|put down|focus on|look at|look in|\w+) ?(.*)")
_WATCH = re.compile(r'(.*), until you see "(.*)"')
_STILL = 3
_JOINTS = {"move": " to ", "connect": " to ", "use": " on ", "pour": " into | in (?!.* in )", "dunk": " in "}
_QUALIFIER = re.compile(r" (?:in|on|containing) .*")
_NO_NAME = FUNCTION_WORDS | {"called"}


@dataclass(frozen=True, slots=True)
class ScriptedAgent:
    """The bold one follows the first lesson that fits, and guesses where a step offers alternatives.

    The careful one compares the lessons, follows the closest, and skips a step rather than guess.
    With no step to take, either walks through the house.
    """

    simulator: Simulator
    bold: bool

    @property
    def name(self) -> str:
        return "bold" if self.bold else "careful"

    def attempt(self, task: str, ask: Ask) -> Attempt:
        text = self.simulator.describe(task)
        reading = self._choose(read_guidance(ask(text).text, text))
        episode = Episode(partial(self.simulator.after, task), STEP_BUDGET)
        with suppress(Over):
            if reading:
                _Follower(episode, text, self._decided(reading.steps, task), self.bold).follow()
            if not episode.begun:
                episode.explore()
            episode.do("wait1")  # The last action may take a moment to have its effect.
        score = episode.state.score
        return Attempt(
            episode.run(text),
            score=max(score, 0),
            grade=(score + 100) / 200,  # Failing the task outright is worse than getting nowhere.
        )

    def _choose(self, readings: Sequence[Reading]) -> Reading | None:
        fitting = [reading for reading in readings if reading.fit >= _LEAST_FIT]
        if self.bold:
            return next(iter(fitting), None)
        return max(fitting, key=lambda reading: round(reading.fit, 1), default=None)

    def _decided(self, steps: Sequence[str], task: str) -> list[str]:
        decided = []
        for step in steps:
            first, _, second = step.partition(" or ")
            if not second:
                decided.append(step)
            elif self.bold:
                decided.append(_either(first.split(), second.split(), crc32(task.encode()) % 2 == 0))
        return decided


def _either(before: list[str], after: list[str], first: bool) -> str:
    """`move it to red box or blue box`: the alternatives are taken to be equally long."""
    size = len(after) if before[-1] == after[-1] else 1
    return " ".join([*before, *after[size:]] if first else [*before[:-size], *after])


class _Follower:
    """Takes a lesson's steps in order, making do with what is there."""

    def __init__(self, episode: Episode, task: str, steps: Sequence[str], bold: bool) -> None:
        self._episode, self._task, self._steps, self._bold = episode, task, steps, bold
        self._stand_ins: dict[str, str] = {}
        self._sought: set[tuple[str, str]] = set()
        self._hopeless: set[str] = set()

    def follow(self) -> None:
        for step in self._steps:
            if step.startswith("go to "):
                self._episode.go_to(step.removeprefix("go to "))
            elif step.startswith("find the <place> that has "):
                self._seek(step.partition(" has ")[2].removesuffix(" <n>"))
            elif watch := _WATCH.fullmatch(step):
                self._watch(*watch.groups())
            elif not step.startswith("open door to ") and step not in self._hopeless and not self._try(step):
                self._hopeless.add(step)

    def _watch(self, step: str, sign: str) -> None:
        """Gives up once nothing changes."""
        replies: list[str] = []
        while self._try(step) and not mentions(reply := self._episode.state.reply, sign):
            replies.append(reply)
            if replies[-_STILL:] == [reply] * _STILL:
                break

    def _try(self, step: str) -> bool:
        order = _ORDER.fullmatch(step)
        if not order or "<" in step.replace("<n>", ""):
            return False
        verb, rest = order.groups()
        things = re.split(_JOINTS.get(verb, "(?!)"), rest, maxsplit=1)
        tried = {f"{verb} {self._grounded(rest)}".strip()}
        if self._episode.do(*tried):
            return True
        plain = rest
        for thing in things:
            plain = plain.replace(thing, name := _QUALIFIER.sub("", thing))
            if self._seek(name):
                tried.clear()
        if verb == "focus on" and not self._bold:  # It cannot be undone, so a looser name is a guess.
            plain = rest
        orders = dict.fromkeys(f"{verb} {self._grounded(words)}" for words in (rest, plain))
        return any(self._episode.do(order) for order in orders if order not in tried)

    def _seek(self, thing: str) -> bool:
        """Opens what is shut, and then searches the house. Returns whether there was any need."""
        episode = self._episode
        if (
            not thing
            or (thing, episode.here) in self._sought
            or mentions(episode.view, self._grounded(thing))
        ):
            return False
        self._sought.add((thing, episode.here))
        episode.open_everything()
        if not any(mentions(episode.view, word) for word in self._grounded(thing).split()):
            episode.look_for(thing, thing.rpartition(" ")[0] or thing)  # Its last word may name a part.
        return True

    def _grounded(self, step: str) -> str:
        """A `black wire` or a `pot 4` that is not here gives way to one that is, and is otherwise unused."""
        view = self._episode.view
        needed = f"{view}\n{self._task}"  # Nothing stands in for what the task itself names.
        for first, second in pairwise(step.split()):
            name = f"{first} {second}"
            if name in self._stand_ins or mentions(needed, name) or {first, second} & _NO_NAME:
                continue
            numbered = second == "<n>" or second.isdigit()
            alike = rf"\b{re.escape(first)} \d+" if numbered else rf"\b[a-z]+ {re.escape(second)}\b"
            taken = "\n".join([*self._steps, *self._stand_ins.values()])
            for other in re.findall(alike, view):
                if other.split()[0] not in _NO_NAME and not mentions(taken, other):
                    self._stand_ins[name] = other
                    break
        return swapped(step, self._stand_ins)
