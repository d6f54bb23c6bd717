"""Measures what the pool rule hides and clusters, on real nodes."""

import argparse
import json
import random
import tempfile
from collections import defaultdict
from pathlib import Path

from fedke.knowledge.model.lesson import Lesson
from fedke.node.remote.inputs import parse_lesson
from tests.knowledge.pool.near_misses import NEAR_MISSES, REWORDINGS
from tests.nodes import Cluster, converged

# Model-written, on subjects that no command-line tool is about.
UNRELATED = """
How do I get red wine out of a carpet?; the causes of the First World War; what do hedgehogs eat in winter
a birthday present for my grandmother; how deep should tulip bulbs be planted; rules of cricket explained
is it safe to take ibuprofen while pregnant; who painted the ceiling of the Sistine Chapel
learn to play the cello; the best season to visit Japan; how do volcanoes form; a vegetarian dinner for six
my cat keeps sneezing
how to write a wedding speech; the plot of Hamlet; why do leaves change colour in autumn
fixing a bicycle puncture; filing for divorce; how many moons does Jupiter have
stretching before a tennis match
"""
_QUERIES = 1000


def read(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def pairs_in(file):
    """Each line is a JSON list of two lessons. A string is the one step of a task that all strings share."""
    for number, (one, other) in enumerate(read(file), 1):
        yield [
            Lesson("Keep the service healthy", (each,))
            if isinstance(each, str)
            else parse_lesson(each, f"Line {number} of {file}")
            for each in (one, other)
        ]


def published(node, lesson):
    """Its id. One that the node holds for review, as it does risky advice, is approved."""
    added = node.add(lesson.to_json())
    return (added["ids"] or node.approve(*added["pending"])["ids"])[0]


def text_of(unit):
    return unit["task"], *unit["workflow"], *unit["corrections"]


def folds(cluster, options):
    """Every lesson has the same task, so only the advice keeps two apart."""
    node = cluster.found().client
    tried = [pair for of_kind in NEAR_MISSES.values() for pair in of_kind]
    if options.near_misses:
        tried = list(pairs_in(options.near_misses))
    wrong = []
    for pair in tried:
        ids = [published(node, lesson) for lesson in pair]
        if len({node.show(id_)["folded_under"] or id_ for id_ in ids}) == 1:
            wrong.append(" = ".join(lesson.workflow[0] for lesson in pair))
    print(f"Near misses: {len(wrong)} of {len(tried)} pairs fold", *wrong, sep="\n  ")


def rewordings(cluster, options):
    node = cluster.found().client
    tried, apart = list(pairs_in(options.rewordings)) if options.rewordings else REWORDINGS, []
    for pair in tried:
        one, other = (published(node, lesson) for lesson in pair)
        if other not in [unit["id"] for unit in node.show(one)["cluster"]]:
            apart.append(" / ".join(lesson.task for lesson in pair))
    print(
        f"Rewordings: {len(tried) - len(apart)} of {len(tried)} share a cluster. Apart:", *apart, sep="\n  "
    )


def leaders(cluster, options):
    """A cluster of three, whose last unit then helps another member."""
    author = cluster.found()
    nodes = [author, cluster.join(author), cluster.join(author)]
    steps = ("Restart one worker", "Restart every worker", "Restart some workers")
    ids = author.client.add([{"task": "Clear a stuck queue", "workflow": [step]} for step in steps])["ids"]
    converged(*nodes, units=3)
    last = author.client.show(ids[0])["cluster"][-1]["id"]
    reader = nodes[1].client
    reader.feedback(reader.query("Clear a stuck queue")["receipt"], "success", units=[last])
    converged(*nodes)
    led = sum(node.client.show(ids[0])["cluster"][0]["id"] == last for node in nodes)
    print(f"Feedback: the cluster's last unit now leads it on {led} of {len(nodes)} peers")


def alfworld(cluster, options):
    node, file = cluster.found().client, options.corpora / "alfworld-episodes.jsonl"
    taught = []
    for episode, run in zip(read(file), node.learn(file)["trajectories"], strict=True):
        if run["outcome"] == "success" and run["units"]:
            taught.append((text_of(run["units"][-1]), episode["game"].partition("-")[0]))
    for draft in node.pending():
        node.approve(draft["id"])
    ids, kinds_in = {text_of(unit): unit["id"] for unit in node.list(folded=True)}, defaultdict(set)
    for text, kind in set(taught):
        unit = node.show(ids[text])
        visible = [each for each in (unit, *unit["cluster"]) if not each["folded_under"]]
        leader = min(visible, key=lambda each: (-each["score"], each["id"]))
        kinds_in[leader["id"]].add(kind)
    mixed = sum(len(kinds) > 1 for kinds in kinds_in.values())
    print(
        f"ALFWorld: {len(taught)} successful runs of {len({kind for _, kind in taught})} kinds form "
        f"{len(kinds_in)} clusters, of which {mixed} mix kinds"
    )


def tldr(cluster, options):
    node, lessons = cluster.found().client, read(options.corpora / "tldr-units.jsonl")
    if held := node.add(lessons).get("pending"):
        node.approve(*held)
    lesson_of = {unit["id"]: unit for unit in node.list(folded=True)}
    hidden = {id_: unit["folded_under"] for id_, unit in lesson_of.items() if unit["folded_under"]}
    wrong = sum(lesson_of[id_]["workflow"] != lesson_of[by]["workflow"] for id_, by in hidden.items())
    print(f"tldr: {len(lesson_of):,} distinct units, {len(hidden)} folded, {wrong} under a different command")
    found = 0
    for id_ in random.Random(0).sample(list(lesson_of), _QUERIES):
        results = node.query(lesson_of[id_]["task"], k=3)["results"]
        found += hidden.get(id_, id_) in [unit["id"] for unit in results]
    print(f"tldr: {found:,} of {_QUERIES:,} come back in the top 3 for their own task")
    questions = [text for line in UNRELATED.strip().splitlines() for text in line.split("; ")]
    answered = [text for text in questions if node.query(text)["results"]]
    print(
        f"tldr: {len(answered)} of {len(questions)} unrelated questions get a result", *answered, sep="\n  "
    )


def main():
    parser = argparse.ArgumentParser("scripts/trial pool", description=__doc__)
    parser.add_argument("--corpora", type=Path, help="has alfworld-episodes.jsonl and tldr-units.jsonl")
    parser.add_argument(
        "--near-misses", type=Path, help='has lines such as ["Stop one job", "Stop every job"]'
    )
    parser.add_argument("--rewordings", type=Path, help="has a JSON list of two lessons on each line")
    options = parser.parse_args()
    for trial in (folds, rewordings, leaders, *((alfworld, tldr) if options.corpora else ())):
        with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder)) as cluster:
            trial(cluster, options)


if __name__ == "__main__":
    main()
