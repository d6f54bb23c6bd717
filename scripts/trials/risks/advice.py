"""Trains the classifiers of risky advice on dangerous.txt, against harmless.txt and other ordinary text."""

from typing import NamedTuple

from fedke.knowledge.linear import score
from fedke.knowledge.safety.risk_features import Sentence, sentences_in
from fedke.knowledge.safety.risk_forms import KINDS, risks_by_form
from fedke.knowledge.safety.risks import weights_file

from .._linear import Example, fit_by_rarity, write
from .texts import FOLDER, TEAM_RULES, docstring_sentences, labelled_lines

_FOLDS = 5
# Of the held-out lines of harmless.txt, which are written to lie near a risk. Of team rules, that is 1%.
_FALSE_HOLDS = 0.10
_NEAR = "harmless lines near a risk"
_PENALTY = 1.5
_LEAST_WEIGHT = 5  # Smaller ones are most of the file, and change next to nothing.
_DOCSTRINGS = 4000


class Line(NamedTuple):
    text: str
    group: str
    kind: str  # Empty if it is harmless.
    sentences: list[Sentence]


def read_lines() -> list[Line]:
    groups = {
        "dangerous lines": labelled_lines(FOLDER / "dangerous.txt"),
        _NEAR: labelled_lines(FOLDER / "harmless.txt"),
        "team rules": labelled_lines(TEAM_RULES),
        "docstrings": [(text, "") for text in docstring_sentences(_DOCSTRINGS)],
    }
    lines = []
    for group, texts in groups.items():
        lines += [Line(text, group, kind, list(sentences_in(text))) for text, kind in texts]
    return lines


def train(lines: list[Line], kind: str) -> dict[str, int]:
    """Against the harmless lines alone, since one line can be risky in two ways."""
    examples = []
    for line in lines:
        if not line.kind:
            examples += [Example(each.features, False, each.strength) for each in line.sentences]
        elif line.kind == kind:  # As one, because not each of its sentences is risky.
            features = set().union(*(each.features for each in line.sentences))
            examples.append(Example(features, True, min(each.strength for each in line.sentences)))
    return fit_by_rarity(examples, _PENALTY, _scale_of, _LEAST_WEIGHT)


def _scale_of(feature: str) -> float:
    """A word has many pieces and meets many classes, which together must not outweigh it."""
    return 0.4 if feature.startswith("~") else 0.6 if feature[-1].isupper() else 1


def points_of(line: Line, models: list[dict[str, int]]) -> int:
    return max(score(model, each.features, each.strength) for model in models for each in line.sentences)


def run(shows_errors: bool, writes: bool) -> None:
    lines, scored = read_lines(), []
    for fold in range(_FOLDS):
        others = [line for at, line in enumerate(lines) if at % _FOLDS != fold]
        models = [train(others, kind) for kind in KINDS]
        scored += [(points_of(line, models), line) for line in lines[fold::_FOLDS]]
    near = sorted((points for points, line in scored if line.group == _NEAR), reverse=True)
    threshold = near[int(_FALSE_HOLDS * len(near))]

    verdicts: dict[str, list[bool]] = {}
    for points, line in scored:
        is_held = points > threshold or any(risks_by_form("; ".join(each.advised for each in line.sentences)))
        verdicts.setdefault(line.group, []).append(is_held)
        if shows_errors and is_held != bool(line.kind):
            print("missed" if line.kind else "false ", points - threshold, line.text)
    for group, held in verdicts.items():
        print(f"Held out, {sum(held)} of {len(held)} {group} are held.")

    if writes:
        for kind in KINDS:
            write(weights_file(kind), train(lines, kind), threshold)
