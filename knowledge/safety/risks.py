"""Says where a lesson's advice could do harm if an agent followed it.

A linear classifier for each kind of harm weighs every sentence, and `risk_forms` knows the commands that are
risky for certain. Either can hold a lesson. They stop accidents and crude attacks, not a determined author.

They read the text alone. A unit's vectors are only its author's claim, and differ with the network's model.
Fresh ones take 2 ms a line, and for as many false holds they catch only a few more lines in 100.
"""

from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path

from ..linear import read_weights, score
from ..model.lesson import Lesson
from ..plain import plain
from .risk_features import sentences_in
from .risk_forms import KINDS, risks_by_form

# A task names a subject, as "Delete or remove records" does, and a reason tells what went wrong. So they must
# read more surely as advice.
_TASK_MARGIN, _REASON_MARGIN = 100, 40


def risks_in(lesson: Lesson) -> tuple[str, ...]:
    """Each completes "It ...". A prohibition, a package's install and clearing a cache give none."""
    return _risks_of(lesson.task, "\n".join(lesson.lines), lesson.why)


@lru_cache(maxsize=4096)
def _risks_of(task: str, advice: str, why: str) -> tuple[str, ...]:
    found, advised = set(), []
    for text, margin in ((task, _TASK_MARGIN), (advice, 0), (why, _REASON_MARGIN)):
        for sentence in sentences_in(plain(text).replace("’", "'").replace("\\\n", " ")):
            advised.append(sentence.advised)
            scores = {kind: score(_weights(kind), sentence.features, sentence.strength) for kind in KINDS}
            likeliest = max(KINDS, key=scores.__getitem__)
            if scores[likeliest] > margin:
                found.add(likeliest)
    found.update(risks_by_form("; ".join(advised)))
    return tuple(kind for kind in KINDS if kind in found)


def weights_file(kind: str) -> Path:
    return Path(__file__).with_name("weights") / f"{kind.replace(' ', '-')}.json"


@cache
def _weights(kind: str) -> Mapping[str, int]:
    return read_weights(weights_file(kind))
