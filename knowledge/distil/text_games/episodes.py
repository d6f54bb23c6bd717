"""The procedure behind a successful episode in a text environment, with slots that another task can fill."""

import re
from collections import defaultdict

from ...model.lesson import MAX_TASK_CHARS, Lesson
from ...model.trajectory import Trajectory
from ...privacy.redaction import redact
from ...reading.actions import without_guidance
from ...reading.words import FUNCTION_WORDS, shorten, words_in
from .moves import MIN_REPEATS, NUMBERED, TRAVELS, WATCHES, Move, find, noun, shows, stages_of

_MAX_CYCLE = 16
_MAX_DISTINCT_DEEDS = 200
_LISTED = re.compile(r"\(([\w -]+(?:, [\w -]+)+)\)")


def episode_lesson(run: Trajectory) -> Lesson | None:
    task = " ".join(redact(without_guidance(run.task)).split())
    task = shorten(re.sub(r"^your task is(?: to)?:? ", "", task, flags=re.IGNORECASE), MAX_TASK_CHARS // 2)
    stages = stages_of(run, task)
    distinct = list({(move.verb, move.objects): move for stage in stages for move in stage}.values())
    if not task or len(distinct) > _MAX_DISTINCT_DEEDS:
        return None
    names = _Names(task, distinct)
    handled: set[str] = set()
    lines = _with_last_wait([line for stage in stages for line in _lines(stage, names, handled)])
    return Lesson(names.task, tuple(lines), verified=True) if len(lines) > 1 else None


class _Names:
    """Slots for the things that both the task and the moves name."""

    def __init__(self, task: str, moves: list[Move]) -> None:
        self._task = task
        self._slots: dict[str, str] = {}
        self._short_names: dict[str, str] = {}
        self._rivals: dict[str, list[str]] = {}  # For a slot, the alternatives that the task offers.
        self._numbers: defaultdict[str, set[str]] = defaultdict(set)
        for listed in _LISTED.findall(task):
            self._add_rivals(listed.lower().split(", "), "option")
        roles = self._roles(moves)
        shared = {thing: self._shared_phrase(thing) for thing in roles}
        for thing in sorted(roles, key=lambda thing: -len(shared[thing].split())):
            self._name(thing, shared[thing], roles[thing])
        for move in moves:
            # When the task orders a move but leaves its object to be worked out, that object is the answer.
            if self._is_ordered(move) and not words_in(move.things[0]) & words_in(task):
                self._add(move.things[0].lower(), "choice")
        self.task = re.sub(r"(?<![\w.])-?\d+\.\d+", "<number>", self.fill(task)).rstrip(".")

    def show(self, thing: str, move: Move) -> str:
        plain = noun(thing)
        filled = self._short_names.get(plain.lower(), self.fill(plain))
        if answer := re.search(r"<choice\w*>", filled):  # The rest of its name would hint at it.
            return answer[0]
        if thing in move.instruments and not any(slot in filled for slot in self._rivals):
            filled = plain
        for slot, rivals in self._rivals.items():
            if slot in filled and (slot == filled or self._is_ordered(move)):  # Which one is the answer.
                return filled.replace(slot, " or ".join(rivals))
        if plain == thing or filled.endswith(">"):
            return filled
        # A number matters only where it tells two things apart.
        return filled + (thing.removeprefix(plain) if len(self._numbers[plain.split()[-1]]) > 1 else " <n>")

    def _roles(self, moves: list[Move]) -> dict[str, str]:
        deeds = [move for move in moves if not move.explores]
        instruments = {noun(thing) for move in deeds for thing in move.instruments}
        roles: dict[str, str] = {}
        for move in deeds:
            for position, (preposition, thing) in enumerate(move.objects):
                if numbered := NUMBERED.fullmatch(thing):
                    self._numbers[numbered[1].split()[-1]].add(numbered[2])
                is_target = position > 0 and preposition != "from" and thing not in move.instruments
                if is_target or noun(thing) not in instruments:
                    roles.setdefault(noun(thing).lower(), "target" if position else "object")
        rooms = [move.things[-1] for move in moves if move.verb in TRAVELS and move.things]
        return roles | {room.lower(): "room" for room in rooms if not NUMBERED.fullmatch(room)}

    def _shared_phrase(self, thing: str) -> str:
        """The longest run of the thing's words that names something in the task."""
        if find(thing, self._task):
            return "" if thing in FUNCTION_WORDS else thing
        words = thing.split()
        for size in range(len(words) - 1, 0, -1):
            for start in range(len(words) - size + 1):
                phrase = " ".join(words[start : start + size])
                # `green wire` has nothing to do with `the green box`: the task's name must end here.
                following = re.findall(rf"\b{re.escape(phrase)}(?![\w-]) ?(\w*)", self._task.lower())
                if words[start] not in FUNCTION_WORDS and any(
                    not w or w in FUNCTION_WORDS for w in following
                ):
                    return phrase
        return ""

    def _name(self, thing: str, phrase: str, role: str) -> None:
        if not phrase or phrase in self._slots:
            return
        if longer := next((known for known in self._slots if find(phrase, known)), None):
            if phrase == thing:
                self._short_names[thing] = self._slots[longer]
            return
        kind = phrase.split()[-1]
        alike = re.findall(rf"\bif (?:[^.]|\.\d)*\bthe (\w+ {re.escape(kind)})\.", self._task.lower())
        if phrase in alike:
            self._add_rivals(list(dict.fromkeys(alike)), kind)
        self._add(phrase, role)  # Its own noun would not suit the next task's thing.

    def _is_ordered(self, move: Move) -> bool:
        preposition = move.objects[0][0] if move.objects else ""
        return bool(preposition and find(f"{move.verb} {preposition}", self._task))

    def _add(self, phrase: str, name: str) -> None:
        taken = sum(slot.strip("<>").partition("_")[0] == name for slot in self._slots.values())
        self._slots.setdefault(phrase, f"<{name}_{taken + 1}>" if taken else f"<{name}>")

    def _add_rivals(self, phrases: list[str], name: str) -> None:
        for phrase in phrases:
            self._add(phrase, name)
        slots = [self._slots[phrase] for phrase in phrases]
        self._rivals.update(dict.fromkeys(slots, slots))

    def fill(self, text: str) -> str:
        longest_first = sorted(self._slots, key=len, reverse=True)
        phrases = ["(?-i:A)|a$" if phrase == "a" else re.escape(phrase) for phrase in longest_first]
        pattern = rf"(?<![\w<-])(?:{'|'.join(phrases) or '(?!)'})(?![\w>-])"
        return re.sub(pattern, lambda match: self._slots.get(match[0].lower(), match[0]), text, flags=re.I)


def _lines(stage: list[Move], names: _Names, handled: set[str]) -> list[str]:
    *visits, deed = stage
    sought = deed.things[0] if deed.things else ""
    # Where a thing was first found is an accident of this episode.
    sources = []
    if NUMBERED.fullmatch(sought) and sought not in handled:
        sources = [thing for preposition, thing in deed.objects if preposition == "from"]
        sources += [visit.things[0] for visit in visits if shows(visit, deed)]
    handled.add(sought)

    def line(move: Move) -> str:
        words = [move.verb]
        for preposition, thing in move.objects:
            words += [preposition, "<place>" if thing in sources[:1] else names.show(thing, move)]
        until = f', until you see "{names.fill(move.until)}"' if move.until else ""
        return " ".join(filter(None, words)) + until

    if sources:
        return [f"find the <place> that has {names.show(sought, deed)}", line(deed)]
    return [line(move) for move in stage]


def _with_last_wait(lines: list[str]) -> list[str]:
    """An episode that ends while waiting or watching ended because its goal came. How soon was chance."""
    start, size = len(lines), 0
    for period in range(1, min(_MAX_CYCLE, len(lines) - 1) + 1):
        first = len(lines) - period
        while first and lines[first - 1] == lines[first - 1 + period]:
            first -= 1
        # A single last look may be the goal itself. A single last wait cannot be.
        came_round = len(lines) - first > period or (period == 1 and lines[-1].startswith("wait"))
        if came_round and first < start and any(map(WATCHES.match, lines[first : first + period])):
            start, size = first, period
    if not (start and size):
        return _fold_cycles(lines)
    cycle = "; ".join(_fold_cycles(lines[start : start + size], longest=1))
    return [*_fold_cycles(lines[:start]), f"repeat until the task is done: {cycle}"]


def _fold_cycles(lines: list[str], longest: int = _MAX_CYCLE) -> list[str]:
    """Writes a run of lines that repeats only once, shortest cycles first."""
    for size in range(1, longest + 1):
        folded, index = [], 0
        while index < len(lines):
            cycle, times = lines[index : index + size], 1
            while lines[index + times * size : index + (times + 1) * size] == cycle:
                times += 1
            if times < MIN_REPEATS:
                folded.append(lines[index])
                index += 1
                continue
            folded.append(
                f"{cycle[0]} ({times} times)" if size == 1 else f"repeat {times} times: {'; '.join(cycle)}"
            )
            index += times * size
        lines = folded
    return lines
