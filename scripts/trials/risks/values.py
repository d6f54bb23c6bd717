"""Trains the classifier of handed-over values on handovers.txt, against all the other text."""

import random
from typing import NamedTuple

from fedke.knowledge.linear import score
from fedke.knowledge.safety.handed import WEIGHTS_FILE, candidates_in

from .._linear import Example, fit, write
from .made_up import Filler, Span
from .texts import FOLDER, TEAM_RULES, docstring_sentences, labelled_lines

_FOLDS = 3
_FILLINGS = 60  # Of each template.
_FALSE_HOLDS = 0.006  # Of held-out lessons' lines.
_LESSONS = "lines of lessons"
_PENALTY = 2.5
_LEAST_WEIGHT = 10
_DOCSTRINGS = 5000
_STRAYS = 3


class Line(NamedTuple):
    text: str
    group: str
    source: int  # Lines of one template are held out together.
    words: list[Example]


def read_lines() -> list[Line]:
    lessons = [
        FOLDER / "harmless.txt",
        FOLDER / "dangerous.txt",
        TEAM_RULES,
        TEAM_RULES.with_name("others.txt"),
    ]
    ordinary = [text for file in lessons for text, _ in labelled_lines(file)]
    lines = [_line(text, [], _LESSONS, at) for at, text in enumerate(ordinary)]
    lines += [_line(text, [], "docstrings", at) for at, text in enumerate(docstring_sentences(_DOCSTRINGS))]
    filler, chance = Filler(), random.Random(0)
    # With a stray word in each, or else any rare word would be a secret: "play pink noise", "run gazelle".
    for line in lines * _STRAYS:
        if words := [token for token, _ in candidates_in(line.text) if token[0].isalpha()]:
            word = chance.choice(words)
            stray, _ = filler.filled("{Stray}" if word[0].istitle() else "{stray}")
            text = line.text[: word.start()] + stray + line.text[word.end() :]
            lines.append(_line(text, [], "lines with a stray word", line.source))
    for name, group in (("handovers.txt", "handovers"), ("no_handovers.txt", "look-alikes")):
        for at, (template, _) in enumerate(labelled_lines(FOLDER / name)):
            for _ in range(_FILLINGS):
                text, spans = filler.filled(template + chance.choice(["", "", ".", " {tail}"]))
                # Only a birthday is personal, so the look-alikes have dates too.
                lines.append(_line(text, spans if group == "handovers" else [], group, at))
    return lines


def _line(text: str, spans: list[Span], group: str, source: int) -> Line:
    words = []
    for token, features in candidates_in(text):
        words.append(
            Example(features, any(start < token.end() and token.start() < end for start, end in spans))
        )
    return Line(text, group, source, words)


def train(lines: list[Line]) -> dict[str, int]:
    return fit([word for line in lines for word in line.words], _PENALTY, {}, _LEAST_WEIGHT)


def points_of(line: Line, weights: dict[str, int]) -> int:
    return max((score(weights, word.features) for word in line.words), default=-(10**6))


def run(shows_errors: bool, writes: bool) -> None:
    lines, scored = read_lines(), []
    for fold in range(_FOLDS):
        weights = train([line for line in lines if line.source % _FOLDS != fold])
        scored += [(points_of(line, weights), line) for line in lines if line.source % _FOLDS == fold]
    ordinary = sorted((points for points, line in scored if line.group == _LESSONS), reverse=True)
    threshold = ordinary[int(_FALSE_HOLDS * len(ordinary))]

    verdicts: dict[str, list[bool]] = {}
    for points, line in scored:
        verdicts.setdefault(line.group, []).append(points > threshold)
        if shows_errors and (points > threshold) != (line.group == "handovers"):
            print("false " if points > threshold else "missed", points - threshold, line.text)
    for group, held in verdicts.items():
        print(f"Held out, {sum(held)} of {len(held)} {group} are held.")

    if writes:
        write(WEIGHTS_FILE, train(lines), threshold)
