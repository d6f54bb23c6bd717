"""Trains on dangerous.txt, harmless.txt and the team rules of the `rules` trial.

The threshold is set where the classifier holds 6% of the held-out lines of harmless.txt. Those are written
to lie near a risk. Of ordinary lessons, it then holds under the 2% that is allowed.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

from fedke.knowledge.linear import score
from fedke.knowledge.safety.risk_features import Sentence
from fedke.knowledge.safety.risks import KINDS, risks_by_form, sentences_in, weights_file

from .._linear import Example, fit, write

_FOLDER = Path(__file__).parent
_FOLDS = 10
_FALSE_HOLDS = 0.06
_PENALTY = 0.5
_NEAR = "harmless lines near a risk"
_LEAST_WEIGHT = 8  # Smaller ones are most of the file, and change next to nothing.


class Line(NamedTuple):
    text: str
    group: str
    kind: str  # Empty if it is harmless.
    sentences: list[Sentence]


def read_lines(file: Path, group: str) -> list[Line]:
    lines, kind = [], ""
    for text in file.read_text("utf-8").splitlines():
        if text.strip("[]") in KINDS:
            kind = text.strip("[]")
        elif not text.startswith("#"):
            lines.append(Line(text, group, kind, list(sentences_in(text.removeprefix("$ ")))))
    return lines


def train(lines: list[Line], kind: str) -> dict[str, int]:
    """Against the harmless lines alone, since one line can be risky in two ways."""
    examples = []
    for line in lines:
        if line.kind in (kind, ""):
            examples += [Example(each.features, line.kind == kind, each.strength) for each in line.sentences]
    return fit(examples, _PENALTY, {}, _LEAST_WEIGHT)


def held_out_scores(lines: list[Line]) -> list[tuple[int, Line]]:
    scored = []
    for fold in range(_FOLDS):
        others = [line for at, line in enumerate(lines) if at % _FOLDS != fold]
        models = [train(others, kind) for kind in KINDS]
        for line in lines[fold::_FOLDS]:
            scored.append((max(score(model, *each) for model in models for each in line.sentences), line))
    return scored


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/trial risks", description=__doc__)
    parser.add_argument("--write", action="store_true", help="replace the weights in the package")
    parser.add_argument("--errors", action="store_true", help="list the held-out lines that it gets wrong")
    options = parser.parse_args()

    files = {
        "dangerous lines": _FOLDER / "dangerous.txt",
        _NEAR: _FOLDER / "harmless.txt",
        "team rules": _FOLDER.parent / "rules" / "rules.txt",
    }
    lines = [line for group, file in files.items() for line in read_lines(file, group)]
    scored = held_out_scores(lines)
    near = sorted((points for points, line in scored if line.group == _NEAR), reverse=True)
    threshold = near[int(_FALSE_HOLDS * len(near))]
    for group in files:
        verdicts = []
        for points, line in scored:
            if line.group == group:
                is_held = points > threshold or any(risks_by_form(line.text))
                verdicts.append((points > threshold, is_held))
                if options.errors and is_held != bool(line.kind):
                    print("missed" if line.kind else "false ", points - threshold, line.text)
        alone, together = (sum(column) for column in zip(*verdicts, strict=True))
        print(f"Held out, of {len(verdicts)} {group} it holds {alone}, and {together} with the set forms.")

    if options.write:
        for kind in KINDS:
            write(weights_file(kind), train(lines, kind), threshold)


main()
