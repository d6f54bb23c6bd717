"""Which of a repository's standing rules go in its brief, and which bear on a request."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..index.keywords import keywords
from ..index.tables import Entry
from ..matching.actions import Intent
from ..model.lesson import Lesson
from ..model.vectors import Floats

_KEYWORD_WEIGHT, _CUE_WEIGHT = 0.3, 0.15
_TELLING_WORDS = 3  # This many words that no other rule has earn the keywords' whole weight.
_STEM_CHARS = 6  # "Migrate" and "migration" agree, in any language that inflects at the end.
_PATH = re.compile(r"(?<![\w./-])[\w-]+(?:[./][\w-]+)+")
_MOST_PATHS = 20


class RuleSet:
    """The rules that apply in one place. `tasks` and `blends` hold a vector for each."""

    def __init__(self, entries: Sequence[Entry], tasks: Floats, blends: Floats) -> None:
        self.entries = entries
        self.for_brief = sorted(entries, key=_claim_on_the_brief, reverse=True)
        self._tasks, self._blends = tasks, blends
        self._ids = [entry.id for entry in entries]
        self._rows_with: defaultdict[str, list[int]] = defaultdict(list)  # By stem.
        for row, entry in enumerate(entries):
            for stem in _stems(_wording(entry.lesson)):
                self._rows_with[stem].append(row)

    def relevance(self, text: str, vector: Floats | None) -> dict[bytes, float]:
        """By meaning, by shared words, and by the files that the text names."""
        # In a small set every word is rare, so rarity is judged as if there were more rules.
        size, rarity = len(self.entries) + 50, np.zeros(len(self.entries))
        for stem in _stems(text) & self._rows_with.keys():
            rows = self._rows_with[stem]
            rarity[rows] += math.log(size / len(rows)) / math.log(size)
        scores = _KEYWORD_WEIGHT * np.minimum(rarity / _TELLING_WORDS, 1)
        if vector is not None and self.entries:
            scores += np.maximum(self._tasks @ vector, self._blends @ vector)
        named = Intent(paths=tuple(_PATH.findall(text)[:_MOST_PATHS]))
        for row, entry in enumerate(self.entries if named.paths else ()):
            if entry.lesson.when.paths and named.specificity(entry.lesson.when) > 1:
                scores[row] += _CUE_WEIGHT
        return dict(zip(self._ids, scores.tolist(), strict=True))


def is_within(lesson: Lesson, words_of_file: str) -> bool:
    """Whether a rules file says it already. `words_of_file` comes from `bare_words`."""
    return all(bare_words(line) in words_of_file for line in lesson.lines)


def bare_words(text: str) -> str:
    """Markup, wrapping and case make no difference."""
    return " " + " ".join(re.findall(r"[^\W_]+", text.casefold())) + " "


def _claim_on_the_brief(entry: Entry) -> tuple[object, ...]:
    """A rule that an agent had to be corrected on is one that agents get wrong, unlike most in a rules file.

    One that can stop the very call it forbids needs the brief less.
    """
    lesson = entry.lesson
    was_needed = entry.confirmations > 0 or (lesson.origin != "" and not lesson.source)
    return (
        entry.pinned,
        was_needed,
        lesson.is_from_a_person or lesson.approved,
        bool(lesson.scope.repo_ids),
        not lesson.when.forbids,
        entry.confirmations,
        entry.score,
        entry.time,
        entry.id,
    )


def _wording(lesson: Lesson) -> str:
    return "\n".join((lesson.task, *lesson.lines, lesson.why, *lesson.when.commands, *lesson.when.paths))


def _stems(text: str) -> set[str]:
    """`refund_total` and `refundTotal` each give two."""
    apart = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", text)
    return {word[:_STEM_CHARS] for word in keywords(apart)}
