"""Which of a repository's standing rules go in its brief, and which bear on a request."""

import math
import re
from collections import Counter
from collections.abc import Sequence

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
        self._stems = [_stems(_wording(entry.lesson)) for entry in entries]
        # In a small set every word is rare, so rarity is judged as if there were more rules.
        size = len(entries) + 50
        counts = Counter(stem for stems in self._stems for stem in stems)
        self._rarity = {stem: math.log(size / count) / math.log(size) for stem, count in counts.items()}

    def relevance(self, text: str, vector: Floats | None) -> dict[bytes, float]:
        """By meaning, by shared words, and by the files that the text names."""
        said = _stems(text)
        named = Intent(paths=tuple(_PATH.findall(text)[:_MOST_PATHS]))
        cosines = [0.0] * len(self.entries)
        if vector is not None and self.entries:
            cosines = list(map(max, (self._tasks @ vector).tolist(), (self._blends @ vector).tolist()))
        relevance = {}
        for entry, stems, cosine in zip(self.entries, self._stems, cosines, strict=True):
            shared = min(sum(self._rarity[stem] for stem in stems & said) / _TELLING_WORDS, 1)
            is_cued = (
                bool(named.paths and entry.lesson.when.paths) and named.specificity(entry.lesson.when) > 1
            )
            relevance[entry.id] = cosine + _KEYWORD_WEIGHT * shared + _CUE_WEIGHT * is_cued
        return relevance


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
