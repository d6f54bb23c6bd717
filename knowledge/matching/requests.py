"""Whether a lesson that search brought up is an answer to a text, or only resembles it."""

import re

from ..model.lesson import Lesson
from ..reading.words import FUNCTION_WORDS, UNSPACED, words_in
from .errors import error_cues

_RELEVANT, _CLOSE, _SAME = 0.42, 0.55, 0.72
_QUOTED = re.compile(r"""(?<!\w)['"`]([\w.@/-]+)['"`]""")
_IDENTIFIER = re.compile(r"[a-z]_[a-z]|[a-z][A-Z]|[A-Za-z]\d")
_TERM = re.compile(rf"[{UNSPACED}]{{1,2}}|[^\W{UNSPACED}]+")
_TERSE_TERMS = 2


def is_terse(text: str) -> bool:
    """As "yes", "go on" and "继续" are. Too little for its meaning to be told."""
    return len(text) < 200 and len(_terms(text)) <= _TERSE_TERMS


def answers_request(lesson: Lesson, text: str, relevance: float) -> bool:
    """For a text that shows no error of its own."""
    if is_terse(text):  # It must be most of the lesson's task, as "deploy" is of "Deploy the service".
        said, task = _terms(text), _terms(lesson.task)
        is_named = bool(said) and said <= words_in(lesson.text) and bool(_IDENTIFIER.search(text))
        return is_named or (
            bool(said) and said <= task and 2 * len(said) >= len(task) and relevance >= _RELEVANT
        )
    if not (cues := error_cues(lesson)):
        return relevance >= _RELEVANT
    # A fix, for a person who describes its error in their own words.
    subjects = [name for cue in cues[:1] for name in _QUOTED.findall(cue)]
    if lesson.when.errors and not error_cues(Lesson(lesson.task)):
        return relevance >= _CLOSE  # Its task is a situation, which a request may share.
    if not words_in(" ".join(subjects)) <= words_in(text):
        return False
    return relevance >= (_RELEVANT if any(map(_IDENTIFIER.search, subjects)) else _SAME)


def answers_error(lesson: Lesson, signature: str, relevance: float) -> bool:
    """For a lesson in prose, such as "Install PyYAML before importing yaml". It must name the subject."""
    if error_cues(lesson):  # Those have had their chance, by a stricter test.
        return False
    subjects = words_in(subject_of(signature))
    return subjects <= words_in(lesson.text) and relevance >= (_RELEVANT if subjects else _CLOSE)


def subject_of(signature: str) -> str:
    """The names that an error quotes."""
    return " ".join(_QUOTED.findall(signature))


def _terms(text: str) -> set[str]:
    return set(_TERM.findall(text.lower())) - FUNCTION_WORDS
