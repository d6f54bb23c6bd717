"""Distinct lessons on demand, for trials that write many."""

import random

_VERBS = ("Fix", "Deploy", "Profile", "Migrate", "Restore", "Upgrade", "Monitor", "Package")
_THINGS = ("build", "database", "queue", "cache", "proxy", "scheduler", "notebook", "cluster")


def lesson(name):
    """The same name gives the same lesson, and the name is in its task."""
    chance = random.Random(name)
    verb, thing, other = chance.choice(_VERBS), *chance.sample(_THINGS, 2)
    return {
        "task": f"{verb} the {thing} of project {name}",
        "workflow": [
            f"Read the log of the {other}",
            f"Restart the {thing} with {chance.randrange(99)} workers",
        ],
    }


def question(chance):
    return f"{chance.choice(_VERBS)} the {chance.choice(_THINGS)} of a project"
