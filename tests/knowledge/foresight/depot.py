"""A small environment with hidden state, and ways to run a node through it."""

import random

from fedke.knowledge.foresight import History

PLACES = ["dock", "loft", "yard", "cellar", "shed", "office"]
GOODS = ["rope", "lamp", "crate", "barrel", "saw", "kettle", "anvil", "chain"]


def episode(seed, walked="You arrive at the {}."):
    """A thing can be lifted only with empty hands, and dropped only while held. Dice are chance."""
    chance, held, taken = random.Random(seed), None, []
    for _ in range(15):
        verb, thing = chance.choice(["walk", "lift", "drop", "drop", "roll"]), chance.choice(GOODS)
        if verb == "walk":
            place = chance.choice(PLACES)
            taken.append((f"walk to {place}", walked.format(place)))
        elif verb == "roll":
            taken.append(("roll dice", f"It shows {chance.randrange(6)}."))
        elif verb == "lift":
            taken.append((f"lift {thing}", "No." if held else f"You now carry the {thing}."))
            held = held or thing
        else:
            thing = held if held and chance.random() < 0.5 else thing
            taken.append((f"drop {thing}", f"The {thing} is down." if thing == held else "No."))
            held = None if thing == held else held
    return History("tidy up", f"Depot number {seed}.", taken)


def steps(seeds, **changes):
    for seed in seeds:
        whole = episode(seed, **changes)
        for number, (action, observation) in enumerate(whole.steps):
            yield History(whole.task, whole.initial_observation, whole.steps[:number]), action, observation


def train(node, seeds, **changes):
    for step in steps(seeds, **changes):
        node.observe("depot", *step)


def accuracy(node, seeds):
    """On the steps that chance does not decide."""
    results = [
        node.predict("depot", history, action).observation == observation
        for history, action, observation in steps(seeds)
        if action != "roll dice"
    ]
    return sum(results) / len(results)


def published(node, environment="depot", now=0):
    payloads = []
    node.publish_rules(environment, payloads.append, now)
    return payloads
