"""Plays episodes in a live environment and prints them as JSON Lines, for `fedke foresight evaluate`.

Needs Java, and the `scienceworld` or `textworld-express` package.
"""

import argparse
import json
import random
from functools import partial


def scienceworld(split, count, max_steps, chance):
    """Gold paths for `count` variations of each task."""
    from scienceworld import ScienceWorldEnv

    world = ScienceWorldEnv()
    for name in world.get_task_names():
        world.load(name, 0)
        variations = getattr(world, f"get_variations_{split}")()
        for variation in chance.sample(variations, min(count, len(variations))):
            world.load(name, variation, generateGoldPath=True)
            opening = world.server.step("look around")  # `world.step` also lists valid actions, slowly.
            steps = []
            for action in world.get_gold_action_sequence()[:max_steps]:
                steps.append({"action": action, "observation": world.server.step(action)})
                if world.server.getCompleted():
                    break
            yield {"task": world.get_task_description(), "initial_observation": opening, "steps": steps}


def textworld(games, split, count, max_steps, chance):
    """`count` games of each kind, by turns with random valid actions and on the gold path."""
    from textworld_express import TextWorldExpressEnv

    world = TextWorldExpressEnv(envStepLimit=max_steps)
    for game in games:
        world.load(game, "")
        seeds = getattr(world, f"getValidSeeds{split.title()}")()
        for number, seed in enumerate(chance.sample(list(seeds), count)):
            opening, state = world.reset(seed=seed, gameFold=split, generateGoldPath=True)
            gold = list(world.getGoldActionSequence()) if number % 2 else None
            steps, done = [], False
            while not done and len(steps) < (min(len(gold), max_steps) if gold else max_steps):
                action = gold[len(steps)] if gold else chance.choice(sorted(state["validActions"]))
                observation, _, done, state = world.step(action)
                steps.append({"action": action, "observation": observation})
            yield {"task": world.getTaskDescription(), "initial_observation": opening, "steps": steps}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environment", choices=["scienceworld", "textworld"])
    parser.add_argument("split", choices=["train", "dev", "test"])
    parser.add_argument("--count", type=int, default=2, help="episodes for each task or game")
    parser.add_argument("--max-steps", type=int, default=400)
    parser.add_argument("--games", nargs="+", default=["cookingworld", "twc", "coin"], help="for textworld")
    options = parser.parse_args()
    play = scienceworld if options.environment == "scienceworld" else partial(textworld, options.games)
    for episode in play(options.split, options.count, options.max_steps, random.Random(0)):
        print(json.dumps(episode), flush=True)
