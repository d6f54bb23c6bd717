"""Matches an error that an agent met with the lessons that answer it, by its words and with no embedding.

A cue answers an output if one of the output's telling lines says what the cue says, in the same order. The
line may say more. It may not say something else in the place of one of the cue's words: that is another
subject (`No module named 'toml'` for `'yaml'`), or another kind of error.

Handles narrow a large pool to a few candidates first. A cue is filed under its rarest words, and an output
looks up all of its own, so `No module named 'toml'` never loads the lessons about other modules.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..model.lesson import Lesson
from ..plain import plain
from ..reading.errors import Failure, failure_of_program
from ..reading.signatures import COMPLAINT, MAX_LINE_CHARS
from ..reading.words import words_in
from .errors_cues import Template, error_cues, template_of
from .errors_words import COMMONPLACE, ERROR_CODE, Sort, Word, are_same, tidy, words_of

__all__ = ["SeenError", "error_cues", "error_handles", "read_error"]

MAX_HANDLES = 120
_HEAD_CHARS, _TAIL_CHARS = 8_000, 16_000  # A compiler gives the cause first, and most others last.
_MAX_LINES = 16
_MAX_ERRORS = 6
_MAX_STARTS = 6
_WARNING = re.compile(r"(?i)\bwarn(?:ing)?\b|\wWarning\b|\bnotice\b")
_SOURCE = re.compile(r"\s*(?:File \"|at \S|>|\d* *\||raise |except |assert |if |def |return |#(?!\d))")
_LOWERED_COMPLAINT = re.compile(COMPLAINT.pattern)  # Ignoring case takes several times as long.
_SLOT = re.compile(r"<\w+>")


@dataclass(frozen=True, slots=True)
class _Line:
    words: list[Word]
    weight: float  # The error itself counts for more than what is printed around it.


@dataclass(frozen=True, slots=True)
class SeenError:
    signature: str  # Empty if the output does not say what went wrong, as with a failed assertion.
    handles: list[str]
    _lines: list[_Line]

    def fit(self, lesson: Lesson) -> float:
        """0 if the lesson is no answer to this error. Else below 1, and higher the more specific it is."""
        best = 0.0
        for cue in error_cues(lesson):
            template = template_of(cue)
            if template.is_vague:
                continue
            for line in self._lines:
                said = _agreement(template, line.words, lesson)
                best = max(best, line.weight * said / (said + 4))
        return best


def read_error(output: str, failed: bool | None) -> SeenError | None:
    """None if the output shows no error. `failed` is the exit code's verdict, which a pipe may hide."""
    if len(output) > _HEAD_CHARS + _TAIL_CHARS:
        output = output[:_HEAD_CHARS] + "\n" + output[-_TAIL_CHARS:]
    failure = failure_of_program(output, failed)
    if failure is None:
        return None
    lines = [_Line(words_of(tidy(text)), weight) for text, weight in _telling_lines(output, failure)]
    handles: dict[str, None] = {}
    for line in lines:
        handles.update(dict.fromkeys(_keys(line.words)))
    return SeenError(failure.signature, list(handles)[:MAX_HANDLES], lines)


def error_handles(cue: str) -> list[str]:
    """The keys to file a cue under. An output that the cue answers has one of them among its handles."""
    template = template_of(cue)
    if template.is_vague:
        return []
    # An output's handles pair only neighbours, and a slot may hide any number of words.
    stretches: list[list[Word]] = [[]]
    for place, word in enumerate(template.needed):
        if place in template.open_before:
            stretches.append([])
        if word.sort is not Sort.NUMBER:
            stretches[-1].append(word)
    if rare := [word for word in template.needed if word.is_rare]:
        subject = max(rare, key=_likeness_to_a_name)
        pairs = [pair for words in stretches for pair in pairwise(word for word in words if word.is_rare)]
        handles = [f"{left.text} {right.text}" for left, right in pairs if subject in (left, right)]
        return handles or [subject.text]
    phrases = [f"{left.text} {right.text}" for words in stretches for left, right in pairwise(words)]
    return phrases[-2:] or [word.text for word in template.needed if word.sort is Sort.CLASS][:1]


def _likeness_to_a_name(word: Word) -> tuple[bool, bool]:
    return word.quoted, word.is_a_name or not word.typed[1:].islower()


def _keys(words: list[Word]) -> Iterator[str]:
    rare = [word.text for word in words if word.is_rare]
    yield from rare
    yield from map(" ".join, pairwise(rare))
    yield from (word.text for word in words if word.sort is Sort.CLASS)
    for first, second in pairwise(word for word in words if word.sort in (Sort.WORD, Sort.CLASS, Sort.PATH)):
        if not (first.is_rare or second.is_rare):
            yield f"{first.text} {second.text}"


def _telling_lines(output: str, failure: Failure) -> list[tuple[str, float]]:
    """The lines that the error reader chose, as they were printed, and then those that explain them."""
    lines = [plain(line[:MAX_LINE_CHARS]) for line in output.splitlines() if line.strip()]
    lowered = [line.lower() for line in lines]
    weights: dict[str, float] = {}
    following = []
    others = sorted(failure.all_signatures - {failure.signature, ""})
    for signature in [failure.signature, *others[:_MAX_ERRORS]]:
        # A signature hides the subject of `KeyError: 'id'`, so go back to the line that it came from.
        wanted = words_in(_SLOT.sub("", signature.removesuffix("…")))
        weight = 1.0 if signature == failure.signature else 0.8
        longest = max(wanted, key=len, default="")  # Few lines have it, and only those are split.
        places = [place for place, line in enumerate(lowered) if longest and longest in line]
        places = [place for place in places if wanted <= words_in(lines[place])]
        places = [place for place in places if not _SOURCE.match(lines[place])] or places
        for place in places[-2:]:
            weights.setdefault(lines[place], weight)
            following += lines[place + 1 : place + 3]
        if signature and not places:  # The reader joined several lines.
            weights.setdefault(signature, weight)
    both = zip(lines, lowered, strict=True)
    complaints = [line for line, low in both if _LOWERED_COMPLAINT.search(low) or ERROR_CODE.search(line)]
    for line in [*following, *complaints[:4], *reversed(complaints), *([] if weights else lines[:-4:-1])]:
        if not (_SOURCE.match(line) or (failure.signature and _WARNING.search(line))):
            weights.setdefault(line, 0.6)
    return list(weights.items())[:_MAX_LINES]


def _agreement(template: Template, line: list[Word], lesson: Lesson) -> float:
    """How much of the line the cue says, in words, with rare ones counted twice. 0 if they disagree."""
    shown = {word.text for word in line}
    if any(word.is_rare and word.text not in shown for word in template.needed):
        return 0.0
    advice = " ".join(lesson.lines).lower()
    for word in template.loose:
        if word.sort in (Sort.PATH, Sort.WORD) and word.text not in shown and _names(advice, word):
            return 0.0
    if not (template.ports <= shown or "<port>" in advice):
        return 0.0
    openings = {word.text for word in template.needed[:3]}
    starts = [place for place, word in enumerate(line) if word.text in openings][:_MAX_STARTS]
    said = max((_aligned(template, line, start) for start in starts), default=0)
    # Among fixes for the same error, that which saw the same version or path is a little the better.
    alike = sum(word.text in shown for word in template.loose) / 4
    return said + 2 * len(template.ports & shown) + alike if said else 0.0


def _names(advice: str, word: Word) -> bool:
    return word.is_rare and bool(re.search(rf"(?<![\w.-]){re.escape(word.text)}(?![\w-])", advice))


def _aligned(template: Template, line: list[Word], start: int) -> float:
    """Walks the cue along the line from `start`. A gap is where the line lacks some of the cue's words."""
    matched: list[Word] = []
    missed: list[Word] = []
    position, extra, in_a_gap = start, 0, False
    for place, word in enumerate(template.needed):
        found = next((at for at in range(position, len(line)) if are_same(word, line[at])), None)
        if found is None or (not matched and found != start):
            missed.append(word)
            in_a_gap = word.sort is not Sort.CLASS
            continue
        between = _said(line[position:found] if matched else line[:found][-1:] if in_a_gap else [])
        if between and in_a_gap:  # The line has another word in that one's place.
            return 0.0
        if word.quoted and line[found].quotes == 1:  # `'user'` is not `'user name'`.
            return 0.0
        if word.quoted and not line[found].quoted and between and place not in template.open_before:
            return 0.0
        if place not in template.open_before:
            extra += sum(other.is_rare for other in between)
        matched.append(word)
        position, in_a_gap = found + 1, False
    if in_a_gap and _said(line[position:]):
        return 0.0
    remark, rest = [word.text for word in template.remark], [word.text for word in line[position:]]
    if remark[:1] == rest[:1] and not set(remark[:3]) <= set(rest):
        return 0.0
    # People leave words out, but the few that they keep must not be picked from all over a long line.
    if not _may_miss(missed, matched) or extra > max(0, 2 * (len(matched) - 3)):
        return 0.0
    if template.is_commonplace and len(_said(line)) > len(matched) + len(template.open_before):
        return 0.0
    return sum(2 if word.is_rare or word.quoted or word.sort is Sort.NUMBER else 1 for word in matched)


def _said(words: Sequence[Word]) -> list[Word]:
    return [word for word in words if word.sort is Sort.WORD]


def _may_miss(missed: list[Word], matched: list[Word]) -> bool:
    """Shells differ over `command not found` and `not found`, and Pythons over which class they raise."""
    if any(word.is_rare or word.quoted or word.sort is Sort.NUMBER for word in missed):
        return False
    if any(word.text in ("no", "not") for word in missed):
        return False
    if missed and all(word.text in COMMONPLACE for word in matched):
        return False
    return len(matched) >= 3 * len(missed)
