"""Reads the short orders that an agent gives in a text environment, and keeps those that mattered."""

import re
from dataclasses import dataclass, replace
from itertools import groupby

from ...model.trajectory import Step, Trajectory
from ...privacy.redaction import redact
from ...reading.words import FUNCTION_WORDS, PREPOSITIONS, vocabulary

_ORDER = re.compile(r"[A-Za-z0-9][\w,'()/-]*(?: [\w(][\w,'()/-]*){0,24}")
_REFUSED = re.compile(
    r"nothing happens|no known|(?:you )?(?:can't|cannot|can not)\b|i don't|invalid|unknown (?:action|command)"
    r"|that's not|.{0,60}\b(?:and can't|is not possible|is already \w+\.$)",
    re.IGNORECASE,
)
_NO_SHELL_COMMAND = re.compile(
    r"(?:go|walk|look|pick) (?:to|at|up|around|north|south|east|west)\b|take |examine "
)
_OPENING_PLACE = re.compile(
    r"\b(?:you are in|you're in|you have entered|(?:room|place|location) is called) (?:the|an?) "
    r"([a-z]+(?: [a-z]+){0,2})[.,]",
    re.IGNORECASE,
)
TRAVELS = vocabulary("go goto walk enter teleport")
_EXPLORES = TRAVELS | vocabulary("open close look examine inspect search")
_IDLES = vocabulary("look inventory help think task")
_PARTICLES = vocabulary("up down around off")
NUMBERED = re.compile(r"(.*\S) (\d+)")
WATCHES = re.compile(r"(?:wait\d*|look|examine|inspect)\b")
MIN_REPEATS = 3
_MAX_SEARCH = 200
_MAX_SIGN_WORDS = 6


@dataclass(frozen=True, slots=True)
class Move:
    verb: str  # With its particle, as in `pick up`.
    objects: tuple[tuple[str, str], ...]  # Each with the preposition before it, if any.
    seen: str
    until: str = ""  # If it was repeated until something showed, the words for that.

    @property
    def things(self) -> list[str]:
        return [thing for _, thing in self.objects]

    @property
    def explores(self) -> bool:
        return self.verb.split()[0] in _EXPLORES

    @property
    def destination(self) -> str:
        """A place with a name of its own: neither a direction nor one of many alike."""
        word, place = self.objects[-1] if self.verb in TRAVELS and self.objects else ("", "")
        return place if (word or self.verb == "enter") and not NUMBERED.fullmatch(place) else ""

    @property
    def instruments(self) -> set[str]:
        """What the job is done with. That belongs to the method, and not to one task."""
        return {thing for word, thing in self.objects if word == "with" or (self.verb == "use" and not word)}


def is_episode(run: Trajectory) -> bool:
    if run.format == "episodes":
        return True
    orders = [step.action for step in run.steps if not step.tool and _ORDER.fullmatch(step.action)]
    return len(orders) > 0.8 * len(run.steps) and any(map(_NO_SHELL_COMMAND.match, orders))


def stages_of(run: Trajectory, task: str) -> list[list[Move]]:
    moves = [move for step in run.steps if (move := _parse(step))]
    moves = _without_polling(_as_the_task_names_them(moves, task))
    return _stages(_without_routes(moves and [*_arrival(run.initial_observation), *moves]))


def _arrival(opening: str) -> list[Move]:
    """An episode that began in the right place never went there, but its reader will have to."""
    place = found[1].lower() if (found := _OPENING_PLACE.search(opening)) else ""
    return [Move("go", (("to", place),), "")] if place and FUNCTION_WORDS.isdisjoint(place.split()) else []


def _parse(step: Step) -> Move | None:
    """None for what did not matter: a refused move, a glance around, a thought or a reply to a menu."""
    action = " ".join(redact(step.action).split())
    if not _ORDER.fullmatch(action) or action.isdigit() or step.failed or _REFUSED.match(step.observation):
        return None
    verb, *words = action.split()
    if words and words[0] in _PARTICLES:
        verb = f"{verb} {words.pop(0)}"
    objects: list[tuple[str, str]] = []
    preposition = ""
    for is_preposition, group in groupby(words, PREPOSITIONS.__contains__):
        if is_preposition:
            preposition = " ".join(group)
        # A number already says which one is meant, and what it held may be the task's answer.
        elif not (preposition == "containing" and objects and NUMBERED.fullmatch(objects[-1][1])):
            objects.append((preposition, " ".join(group)))
    if not objects and verb.split()[0] in _IDLES:
        return None
    return Move(verb, tuple(objects), step.observation)


def _as_the_task_names_them(moves: list[Move], task: str) -> list[Move]:
    """`taste liquid in vat` may be answered with `You taste the cider`. Then it was the task's cider."""
    names: dict[tuple[tuple[str, str], ...], str] = {}
    for move in moves:
        words = " ".join([move.verb, move.objects[0][0]]).strip() if move.objects else ""
        echo = re.fullmatch(rf"You {re.escape(words)} the ([a-z -]+)\.", move.seen.strip())
        if echo and len(move.objects) > 1 and find(echo[1], task) and not find(move.things[0], echo[1]):
            names[(("", move.things[0]), *move.objects[1:])] = echo[1]

    def renamed(move: Move) -> Move:
        for at, (preposition, thing) in enumerate(move.objects):
            if name := names.get((("", thing), *move.objects[at + 1 :])):
                return replace(move, objects=(*move.objects[:at], (preposition, name)))
        return move

    return list(map(renamed, moves))


def _without_polling(moves: list[Move]) -> list[Move]:
    """How long a thing took to change is what this episode measured, and no part of the method."""
    kept: list[Move] = []
    for _, group in groupby(moves, lambda move: (move.verb, move.objects)):
        *earlier, last = looks = list(group)
        polled = len(looks) >= MIN_REPEATS and WATCHES.match(last.verb)
        sign = _news(last.seen, " ".join(look.seen for look in earlier)) if polled else ""
        kept += [replace(last, until=sign)] if sign else looks
    return kept


def _news(seen: str, before: str) -> str:
    """The stretch of an observation that is new, if it is a few words and holds no reading."""
    words, known = re.findall(r"\w+", redact(seen).lower()), set(re.findall(r"\w+", before.lower()))
    new = [at for at, word in enumerate(words) if word not in known]
    stretch = words[new[0] : new[-1] + 1] if new else []
    sign = " ".join(stretch)
    return (
        sign
        if len(stretch) <= _MAX_SIGN_WORDS and all(map(str.isalpha, stretch)) and find(sign, seen)
        else ""
    )


def _without_routes(moves: list[Move]) -> list[Move]:
    """Keeps only where each journey ended. The way there, and its doors, depend on where one starts."""
    kept: list[Move] = []
    for move in moves:
        if move.destination:
            passed = [move.destination]
            while kept and kept[-1].explores and (kept[-1].destination or kept[-1].things[-1:] == passed):
                passed = kept.pop().things[-1:]
        kept.append(move)
    return kept


def _stages(moves: list[Move]) -> list[list[Move]]:
    """Each move that did something, after the moves that led to it.

    Numbered things are one of many alike, so a visit to one is a search. It led somewhere only if the
    next deed used that thing, or used what was seen there.
    """
    stages: list[list[Move]] = []
    search: list[Move] = []
    for move in moves:
        if move.explores and len(move.things) == 1 and NUMBERED.fullmatch(move.things[0]):
            search = [*search[-_MAX_SEARCH:], move]
            continue
        places = set(move.things)
        if places.isdisjoint(visit.things[0] for visit in search):
            places.update([visit.things[0] for visit in search if shows(visit, move)][-1:])
        useful = {(visit.verb, visit.objects): visit for visit in search if visit.things[0] in places}
        stages.append([*(visit for visit in useful.values() if visit.verb != "close"), move])
        search = []
    return stages + [[visit] for visit in search[-1:] if moves and visit is moves[-1]]


def shows(visit: Move, deed: Move) -> bool:
    return bool(deed.things) and deed.things[0] not in visit.things and bool(find(deed.things[0], visit.seen))


def find(phrase: str, text: str) -> re.Match[str] | None:
    return re.search(rf"(?<![\w<-]){re.escape(phrase)}(?![\w>-])", text, re.IGNORECASE)


def noun(thing: str) -> str:
    return match[1] if (match := NUMBERED.fullmatch(thing)) else thing
