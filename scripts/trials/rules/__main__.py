"""Trains on rules.txt and others.txt, and sets the threshold where 5% of held-out others pass for rules."""

import argparse
from pathlib import Path
from typing import NamedTuple

from fedke.knowledge.distil.keyless.rules.classifier import WEIGHTS_FILE
from fedke.knowledge.distil.keyless.rules.features import features_of
from fedke.knowledge.distil.keyless.rules.wording import candidates_in
from fedke.knowledge.linear import score

from .._linear import Example, fit, write

_FOLDS = 10
_FALSE_RULES = 0.05  # Silence beats a false rule, and replies by another writer are mistaken more often.
_PENALTY = 1
# A larger input is penalised less. Otherwise the credit for "from now on" is spread over the words near it.
_SCALES = {"marker:standing": 4, "length:long": 4}
_NEVER = -(10**6)  # The score of a reply that has no passage to judge.


class Reply(NamedTuple):
    text: str
    is_rule: bool
    passages: list[set[str]]  # The features of each.


def read_replies(name: str, is_rule: bool) -> list[Reply]:
    replies = []
    for line in Path(__file__).with_name(name).read_text("utf-8").splitlines():
        if line.startswith("#"):
            continue
        text = line.removeprefix("$ ")
        programs = frozenset(text.replace(",", " ").split() if text != line else ())
        passages = [features_of(passage, programs) for passage in candidates_in(text, is_reply=True)]
        replies.append(Reply(text, is_rule, passages))
    return replies


def train(replies: list[Reply]) -> dict[str, int]:
    examples = []
    for reply in replies:
        # Where a request comes with a rule, the rule comes last.
        for features in reply.passages[-1:] if reply.is_rule else reply.passages:
            examples.append(Example(features, reply.is_rule))
    return fit(examples, _PENALTY, _SCALES)


def held_out_scores(replies: list[Reply]) -> list[tuple[int, Reply]]:
    scored = []
    for fold in range(_FOLDS):
        weights = train([reply for at, reply in enumerate(replies) if at % _FOLDS != fold])
        for reply in replies[fold::_FOLDS]:
            scores = [score(weights, passage) for passage in reply.passages]
            scored.append((max(scores, default=_NEVER), reply))
    return scored


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/trial rules", description=__doc__)
    parser.add_argument("--write", action="store_true", help="replace the weights in the package")
    parser.add_argument("--errors", action="store_true", help="list the held-out replies that it gets wrong")
    options = parser.parse_args()

    replies = read_replies("rules.txt", True) + read_replies("others.txt", False)
    scored = held_out_scores(replies)
    others = sorted((points for points, reply in scored if not reply.is_rule), reverse=True)
    rules = [points for points, reply in scored if reply.is_rule]
    threshold = others[int(_FALSE_RULES * len(others))]
    for points, reply in scored:
        if options.errors and (points > threshold) != reply.is_rule:
            print("missed" if reply.is_rule else "false ", reply.text)
    for name, scores in (("rules", rules), ("other replies", others)):
        kept = sum(points > threshold for points in scores)
        print(f"Held out, {kept} of {len(scores)} {name} give a rule ({kept / len(scores):.1%}).")

    if options.write:
        write(WEIGHTS_FILE, train(replies), threshold)


main()
