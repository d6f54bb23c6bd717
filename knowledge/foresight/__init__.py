"""A world model: it predicts what an action will return, and learns from what it did return."""

from .evaluation import MODES, evaluate, read_episodes
from .foresight import Foresight, ForesightError, RuleReport, Statistics
from .gate import DEFAULT_PRECISION
from .history import History
from .sharing import read_rule
from .world import Prediction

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
    "read_episodes",
    "read_rule",
]
