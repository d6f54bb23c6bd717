"""Measures the world model. docs/measurements.md has the commands and their results."""

import argparse
import json
import math
import random
import statistics
import tempfile
import time
from collections import Counter
from contextlib import closing, contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from types import SimpleNamespace

from fedke.crypto.packing import pack, unpack
from fedke.knowledge.foresight import (
    MODES,
    Foresight,
    ForesightError,
    History,
    episodic,
    evaluate,
    read_episodes,
)
from fedke.knowledge.foresight.evaluation import Scores, each_step
from fedke.knowledge.foresight.history import Situation, read_turn
from fedke.knowledge.foresight.memory import Memory
from fedke.knowledge.foresight.text import words
from fedke.knowledge.formats import find_runs
from fedke.knowledge.llm.provider import LiteLLM
from fedke.node.adapters.foresight import run_episode


@contextmanager
def fresh_node(payloads=()):
    """`payloads` holds one list for each peer."""
    with tempfile.TemporaryDirectory() as folder, closing(Foresight(Path(folder))) as node:
        for seat, records in enumerate(payloads):
            for sequence, payload in enumerate(records):
                node.add_rule(bytes([seat]), (sequence, b""), unpack(pack(payload)))
        yield node


def play(node, episodes, scores, learn=True):
    for history, action, observation in each_step(episodes):
        scores.add(node.predict("world", history, action), observation)
        if learn:
            node.observe("world", history, action, observation)
    return scores


def ablations(options):
    """Every mode, with no language model."""
    train, test = read_episodes(options.train), read_episodes(options.test)
    for mode in MODES[1:]:
        print(mode, evaluate(train, test, mode=mode), flush=True)
    print("full, learning nothing from the test", evaluate(train, test, learn=False))


def peers(options):
    """A fresh node with the rules of three peers, who each saw a third of the training episodes."""
    train, test = read_episodes(options.train), read_episodes(options.test)
    published = [[], [], []]
    for seat, payloads in enumerate(published):
        with fresh_node() as node:
            play(node, train[seat::3], Scores())
            node.publish_rules("world", payloads.append, 0)
    print("records", [len(payloads) for payloads in published], "bytes", len(pack(published)))
    for name, payloads in (("alone", ()), ("with peers", published)):
        each = Scores()
        for episode in test:
            with fresh_node(payloads) as node:
                play(node, [episode], each)
        with fresh_node(payloads) as node:
            print(name, "| learning nothing", play(node, test, Scores(), learn=False).report())
            print(name, "| fresh for each episode", each.report())
            print(name, "| learning throughout", play(node, test, Scores()).report(), flush=True)


def sessions(options):
    """One node through every log in a folder, twice: with every tool call, then with typed commands only."""
    runs = []
    for path in find_runs(options.folder):
        try:
            runs += read_episodes(path)
        except ForesightError as error:
            print("skipped", error)
    typed = [History(run.task, "", [step for step in run.steps if " {" not in step[0][:40]]) for run in runs]
    for name, episodes in (("all calls", runs), ("typed commands", typed)):
        with fresh_node() as node:
            print(name, play(node, episodes, Scores()).report())
            node.publish_rules("world", lambda payload: print("  would share", payload["rule"]), 0)


def scale(options):
    """Retrieval and prediction among generated transitions, in three scripts, with Zipf-like words."""
    chance = random.Random(0)
    alphabets = ("abcdefghijklmnop", "абвгдежзиклмнопр", "箱机鍵扉本棚皿瓶鍋椅窓床壁灯紙筆")
    nouns = ["".join(chance.choices(alphabets[n % 3], k=3 if n % 3 == 2 else 6)) for n in range(20_000)]

    def action():
        first, second = (nouns[int(len(nouns) ** chance.random()) - 1] for _ in range(2))
        return f"verb{chance.randrange(12)} {first} {chance.randrange(9)} with {second}"

    with tempfile.TemporaryDirectory() as folder:
        memory = Memory(Path(folder, b"world".hex() + ".sqlite"), 2**40)
        with memory.database.write() as connection:
            for _ in range(options.size):
                typed = action()
                episodic.store(connection, Situation.of(History(), typed), read_turn(typed, f"You {typed}."))
        print("megabytes", memory.size() // 10**6)
        queries = [action() for _ in range(500)]
        with memory.database.read() as connection:
            search = partial(episodic.similar, connection, count=5)
            print("retrieve", timed(search, [read_turn(query, "") for query in queries]))
            samples = {query: set(words(query)) for query in queries[:20]}
            best = dict.fromkeys(samples, 0)
            for (text,) in connection.execute("SELECT words FROM actions"):
                stored = set(text.split())
                best = {query: max(best[query], episodic.jaccard(samples[query], stored)) for query in best}
            for query, top in best.items():
                best[query] = (
                    episodic.jaccard(samples[query], set(words(search(read_turn(query, ""))[0].action))) / top
                )
            print("found the best overlap", sum(share == 1 for share in best.values()), "of", len(best))
            print("mean share of the best overlap", round(statistics.mean(best.values()), 3))
        memory.database.close()
        with closing(Foresight(Path(folder), max_bytes=2**40)) as node:
            print("observe", timed(lambda it: node.observe("world", History(), it, f"You {it}."), queries))
            print("predict", timed(partial(node.predict, "world", History()), queries))


def speed(options):
    """Prediction with real histories."""
    with fresh_node() as node:
        play(node, read_episodes(options.train), Scores())
        steps = list(each_step(read_episodes(options.test)))
        print("predict", timed(lambda step: node.predict("world", *step[:2]), steps))
        print("observe", timed(lambda step: node.observe("world", *step), steps))


def timed(call, inputs):
    spent = []
    for item in inputs:
        start = time.thread_time()
        call(item)
        spent.append(1000 * (time.thread_time() - start))
    return f"CPU ms: median {statistics.median(spent):.2f}, 99th {statistics.quantiles(spent, n=100)[98]:.2f}"


def live(options):
    """The same explorer with and without foresight, in TextWorldExpress's coin collector."""
    from textworld_express import TextWorldExpressEnv

    world = TextWorldExpressEnv()
    world.load("coin", "numLocations=8,includeDoors=1,numDistractorItems=0")
    with fresh_node() as node:
        for seed in world.getValidSeedsTrain()[: options.training_games]:
            explore(world, "train", seed, node, options.steps, second_thoughts=0)
        seeds = getattr(world, f"getValidSeeds{options.split.title()}")()[: options.games]
        alone, helped = (
            [
                explore(world, options.split, seed, node, options.steps, second_thoughts=n, learn=False)
                for seed in seeds
            ]
            for n in (0, 4)
        )
    gains = [with_it - without for without, with_it in zip(alone, helped, strict=True)]
    margin = 1.96 * statistics.stdev(gains) / math.sqrt(len(gains))
    print(f"games {len(seeds)}, won without foresight {sum(alone)}, with it {sum(helped)}")
    print(f"gain {100 * statistics.mean(gains):.1f} ± {100 * margin:.1f} points")


def explore(world, fold, seed, node, steps, *, second_thoughts, learn=True):
    """Whether an agent that knows nothing of the game wins it.

    It takes the valid action that it has tried least among the actions now on offer, favouring words of the
    task. Shown that a draft will bring nothing that it has not seen, it drafts the next in that order.
    """
    opening, state = world.reset(seed=seed, gameFold=fold)
    task, tried, order = world.getTaskDescription(), Counter(), []
    chance = random.Random(seed)

    def policy(history, foreseen):
        if not foreseen:
            order[:] = chance.sample(sorted(state["validActions"]), len(state["validActions"]))
            order.sort(key=lambda it: (tried[offer(), it], words(it)[-1] not in words(task)))
        seen = {opening, *(observation for _, observation in history["steps"])}
        return next((action for action in order if foreseen.get(action) not in seen), order[0])

    def offer():
        return state["look"].partition(".")[0], frozenset(state["validActions"])

    def execute(action):
        tried[offer(), action] += 1
        observation, _, done, latest = world.step(action)
        state.update(latest)
        return observation, done

    in_process = SimpleNamespace(
        predict=lambda name, history, action: asdict(node.predict(name, History(**history), action)),
        observe=lambda name, history, *step: learn and node.observe(name, History(**history), *step),
    )
    options = {"max_steps": steps, "second_thoughts": second_thoughts, "node": in_process}
    run_episode("world", policy, execute, task=task, initial_observation=opening, **options)
    return bool(state["tasksuccess"])


def model(options):
    """The paper's ablations with a language model, on the first steps of a sample of episodes."""
    train, test = read_episodes(options.train), read_episodes(options.test)
    sample = random.Random(0).sample(test, options.episodes)
    sample = [History(it.task, it.initial_observation, it.steps[: options.steps]) for it in sample]
    llm = LiteLLM(options.model, options.api_base)
    for name, mode, used in [("no model", "full", None), *((mode, mode, llm) for mode in options.modes)]:
        scores = evaluate(train, sample, mode=mode, llm=used, batch=options.batch)
        print(
            name,
            json.dumps(scores),
            "95% interval",
            wilson(scores["exact_match"] / 100, scores["steps"]),
            flush=True,
        )


def wilson(share, size, z=1.96):
    centre, spread = (
        share + z * z / (2 * size),
        z * math.sqrt((share * (1 - share) + z * z / (4 * size)) / size),
    )
    return [round(100 * (centre + sign * spread) / (1 + z * z / size)) for sign in (-1, 1)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    parsers = {}
    for run in (ablations, peers, speed, model, sessions, scale, live):
        parsers[run] = commands.add_parser(run.__name__, help=run.__doc__)
        parsers[run].set_defaults(run=run)
    for run in (ablations, peers, speed, model):
        parsers[run].add_argument("train", type=Path)
        parsers[run].add_argument("test", type=Path)
    parsers[sessions].add_argument("folder", type=Path)
    parsers[scale].add_argument("--size", type=int, default=1_000_000)
    parsers[live].add_argument("--split", choices=["dev", "test"], default="test")
    parsers[live].add_argument("--training-games", type=int, default=400)
    parsers[live].add_argument("--games", type=int, default=200)
    parsers[live].add_argument("--steps", type=int, default=25)
    parsers[model].add_argument("model")
    parsers[model].add_argument("--api-base")
    parsers[model].add_argument("--modes", nargs="+", choices=MODES, default=MODES[1:])
    parsers[model].add_argument("--episodes", type=int, default=10)
    parsers[model].add_argument("--steps", type=int, default=5)
    parsers[model].add_argument("--batch", type=int, default=1)
    arguments = parser.parse_args()
    arguments.run(arguments)
