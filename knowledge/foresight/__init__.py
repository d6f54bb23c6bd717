"""A world model: it predicts what an action will return, and learns from what it did return.

environments   `Foresight`, the way in: a world model for each named environment
world_model    One step: ask the predictors, pick one, learn from what happened
predictors/    The one without a model, the one with, and the gate that each must pass
rules/         What both predictors learn, here and on peers
sharing        Rules as the payloads of records
memory         An environment's file; `episodic` is its store of transitions
history, text  The episode so far, and its words
evaluation     Scores on recorded episodes
commands/      For real tools: only whether a command will fail, through the same gate
"""

from .environments import Foresight, ForesightError, RuleReport, Statistics
from .evaluation import MODES, evaluate, read_episodes
from .history import History
from .predictors.gate import DEFAULT_PRECISION
from .sharing import is_name, read_rule
from .world_model import Prediction

__all__ = [
    "DEFAULT_PRECISION",
    "MODES",
    "Foresight",
    "ForesightError",
    "History",
    "Prediction",
    "RuleReport",
    "Statistics",
    "evaluate",
    "is_name",
    "read_episodes",
    "read_rule",
]
