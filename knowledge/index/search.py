"""Finds the units that bear on a query, by meaning and by keyword. No match, no result."""

import math
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, Protocol

from ..database import marks
from ..model.scope import Place, fit
from ..model.vectors import Floats
from ..pool.utility import ONE
from . import tables
from .keywords import codes, keywords
from .sections import Section
from .tables import Entry

_MEANING_SHARE = 0.7  # Of relevance. The rest is the overlap of keywords.
# The more units there are, the nearer the nearest one is by chance alone, so the floor rises with the pool.
_LOWEST_FLOOR, _FLOOR_PER_TENFOLD, _HIGHEST_FLOOR = 0.29, 0.05, 0.51
_WHOLE_OVERLAP = 0.8  # With this much of the query in a unit, it matches whatever the vectors say.
_SCORE_WEIGHT = 0.15  # A unit's score reorders close matches, and never lifts a poor one over the floor.

_TOPIC_COSINE = 0.65

_PROBED_WORDS, _PROBED_WITHOUT_VECTOR = 16, 48
_RARE = 6  # A keyword in at most this many units brings them all in as candidates.
_NARROWING = 3
_COUNTED = 1000  # Of the newest units with each word.
_SHORTEST_TASK = 3  # Keywords. A shorter task counts as this long, or one word would be all of it.
_MOST_NEIGHBOURS = 16_384


@dataclass(frozen=True, slots=True)
class Match:
    entry: Entry
    relevance: float
    merit: float  # Relevance, with the score weighed in. Results are in this order.


class Preferences(Protocol):
    """What is this node's own affair, and never touches the pool."""

    def leanings(self, units: Collection[bytes]) -> Mapping[bytes, int]:
        """Added to each unit's score when results are ordered."""

    def serve_for(self, representative: Entry) -> Entry | None:
        """The unit that stands for this advice now, if any may."""


class Query:
    def __init__(self, text: str, vector: Floats | None, place: Place) -> None:
        self.vector, self.place = vector, place
        self.codes = codes(text)
        # Codes come first, and then the rest from the end: in an error's output, what matters comes last.
        self.words = sorted(keywords(text), key=self.codes.__contains__)[::-1]


class _Candidate(NamedTuple):
    relevance: float
    head: bytes  # The visible unit with its advice.
    score: int


def search(
    db: sqlite3.Connection, sections: Sequence[Section], query: Query, count: int, local: Preferences
) -> list[Match]:
    """One match an advice: a folded unit that matches brings up the one that it is folded under."""
    size = sum(section.size() for section in sections)
    floor = min(_LOWEST_FLOOR + _FLOOR_PER_TENFOLD * math.log10(size + 1), _HIGHEST_FLOOR)
    labels, rare = _by_keyword(sections, query, 2 * count + (200 if query.vector is None else 10), floor)
    best: dict[bytes, _Candidate] = {}
    judged: set[int] = set()
    breadth = 2 * count + 10
    while True:
        nearest = _nearest(sections, query.vector, breadth) if query.vector is not None else []
        labels.update(label for label, _ in nearest)
        fresh = _outside(db, labels - judged, best) if judged else labels
        for candidate in _judge(db, query, rare, fresh, floor):
            best[candidate.head] = max(candidate, best.get(candidate.head, candidate))
        judged |= labels
        # Copies of one lesson can fill the neighbourhood, and hide the other lessons behind them.
        crowded = len(best) < count and len(nearest) == breadth and nearest[-1][1] > floor / _MEANING_SHARE
        if not crowded or breadth >= _MOST_NEIGHBOURS:
            break
        breadth = min(4 * breadth, _MOST_NEIGHBOURS)

    leanings = local.leanings(best)

    def merit(candidate: _Candidate) -> float:
        return candidate.relevance + _SCORE_WEIGHT * (candidate.score + leanings[candidate.head]) / ONE

    matches: list[Match] = []
    waiting = sorted(best.values(), key=lambda each: (-merit(each), each.head))
    while batch := waiting[: count - len(matches)]:  # Once, unless some may not be served.
        del waiting[: len(batch)]
        heads = tables.entries(db, f"WHERE id IN ({marks(len(batch))})", [each.head for each in batch])
        by_id = {entry.id: entry for entry in heads}
        for candidate in batch:
            if served := local.serve_for(by_id[candidate.head]):
                matches.append(Match(served, candidate.relevance, merit(candidate)))
    return matches


def holding(db: sqlite3.Connection, sections: Sequence[Section], query: Query, count: int) -> list[Entry]:
    """Some of the newest units in scope that have every one of the query's keywords, hidden or not."""
    words, labels = query.words[:_PROBED_WORDS], []
    for section in sections if words else ():
        first = dict(zip(words, section.first_with_each(words, _RARE + 1), strict=True))
        if all(first.values()):
            labels += section.containing(_sparsest_first(first), count)
    found = tables.entries(db, f"WHERE label IN ({marks(len(labels))})", labels) if labels else []
    return [entry for entry in found if fit(entry.lesson.scope, query.place).admitted]


def related(
    db: sqlite3.Connection, sections: Sequence[Section], unit: bytes, dimensions: int, count: int
) -> list[bytes]:
    """The visible units in a unit's topic, nearest first. Graphs differ, so topics are local."""
    query = "SELECT vectors FROM units JOIN contents USING (label) WHERE id = ?"
    if not (stored := db.execute(query, (unit,)).fetchone()):
        return []
    _, (vector,) = tables.search_vectors(stored, dimensions)
    near = (label for label, cosine in _nearest(sections, vector, 2 * count + 10) if cosine >= _TOPIC_COSINE)
    query = "SELECT ifnull(parent, id) FROM units WHERE label = ? AND successor IS NULL"
    heads = dict.fromkeys(head for label in near for (head,) in db.execute(query, (label,)))
    return [head for head in heads if head != unit][:count]


def _nearest(sections: Sequence[Section], vector: Floats, count: int) -> list[tuple[int, float]]:
    found = [pair for section in sections for pair in section.nearest(vector, count)]
    return sorted(found, key=lambda pair: -pair[1])[:count]


def _by_keyword(
    sections: Sequence[Section], query: Query, reach: int, floor: float
) -> tuple[set[int], set[str]]:
    """Candidates, and the query's rare words. Each probe stops early, so a common word costs no more."""
    probed = query.words[:_PROBED_WORDS]
    firsts = [dict(zip(probed, each.first_with_each(probed, _RARE + 1), strict=True)) for each in sections]
    rare = {word for word in probed if sum(len(first[word]) for first in firsts) <= _RARE}
    labels: set[int] = set()
    for section, first in zip(sections, firsts, strict=True):
        for word in probed:
            if word in rare:
                labels.update(first[word])
            elif word in query.codes:
                labels.update(section.containing([word], reach))
        if query.vector is None:  # Then keywords are the only source of candidates.
            labels.update(_with_enough_words(section, query, reach, floor))
        # Where a word is rare, any unit with all the words came in with that one.
        if probed and not rare and all(first.values()):
            labels.update(_with_all_words(section, first, reach))
    return labels, rare


def _with_enough_words(section: Section, query: Query, reach: int, floor: float) -> list[int]:
    """Most units with a word such as "file" have no other of the query's, and one word is seldom a match."""
    holders = [section.containing([word], _COUNTED) for word in query.words[:_PROBED_WITHOUT_VECTOR]]
    held = Counter(chain.from_iterable(holders))
    least = 1 if held and _overlap(1 / len(query.words), 1 / _SHORTEST_TASK) >= floor else 2
    return [label for labels in holders for label in labels[:reach] if held[label] >= least]


def _with_all_words(section: Section, first: Mapping[str, list[int]], reach: int) -> list[int]:
    words = _sparsest_first(first)
    narrowed = section.containing(words[:_NARROWING], _RARE + 1)  # A few sparse words narrow it enough.
    return narrowed if len(narrowed) <= _RARE else section.containing(words, reach)


def _sparsest_first(first: Mapping[str, list[int]]) -> list[str]:
    """The fewer a word's first units, or the later they end, the sparser it is."""
    return sorted(first, key=lambda word: (len(first[word]), -first[word][-1]))


def _overlap(of_query: float, of_task: float) -> float:
    """A short query should lie within the unit; a long one, such as a traceback, should contain its task."""
    return 0.75 * max(of_query, of_task) + 0.25 * min(of_query, of_task)


def _outside(db: sqlite3.Connection, labels: Collection[int], heads: Collection[bytes]) -> list[int]:
    rows = db.execute(
        f"""SELECT label FROM units
            WHERE label IN ({marks(len(labels))}) AND ifnull(parent, id) NOT IN ({marks(len(heads))})""",
        [*labels, *heads],
    )
    return [label for (label,) in rows]


def _judge(
    db: sqlite3.Connection, query: Query, rare: set[str], labels: Collection[int], floor: float
) -> Iterator[_Candidate]:
    rows = db.execute(
        f"""SELECT vectors, task_words, words, ifnull(head.id, units.id), ifnull(head.score, units.score),
                   units.scope
            FROM contents JOIN units USING (label) LEFT JOIN units AS head ON head.id = units.parent
            WHERE contents.label IN ({marks(len(labels))})
                  AND ifnull(head.successor, units.successor) IS NULL""",
        list(labels),
    ).fetchall()
    rows = [row for row in rows if not row[-1] or fit(tables.scope_from(row[-1]), query.place).admitted]
    if not rows:
        return
    cosines: list[float | None] = [None] * len(rows)
    if query.vector is not None:
        tasks, blends = tables.search_vectors([row[0] for row in rows], len(query.vector))
        cosines = list(map(max, (tasks @ query.vector).tolist(), (blends @ query.vector).tolist()))
    weights = {word: 3 if word in query.codes else 2 if word in rare else 1 for word in query.words}
    total = sum(weights.values()) or 1
    for (_, task_words, words, head, score, _), cosine in zip(rows, cosines, strict=True):
        shared = weights.keys() & words.split()
        in_task = task_words.split()
        of_query = sum(map(weights.__getitem__, shared)) / total
        overlap = _overlap(of_query, len(shared.intersection(in_task)) / max(len(in_task), _SHORTEST_TASK))
        relevance = overlap if cosine is None else _MEANING_SHARE * cosine + (1 - _MEANING_SHARE) * overlap
        if of_query >= _WHOLE_OVERLAP or shared & query.codes:
            relevance = max(relevance, floor + 0.25 * overlap)
        if relevance >= floor:
            yield _Candidate(relevance, head, score)
