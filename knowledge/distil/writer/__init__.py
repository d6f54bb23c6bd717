"""Asks a model for a run's lessons, and checks its reply. The caller makes the call itself."""

from .drafts import Verdict, drafts_in, verdicts_on
from .prompt import DEFAULT_BUDGET, MIN_BUDGET, Prompt, prompt_for

__all__ = ["DEFAULT_BUDGET", "MIN_BUDGET", "Prompt", "Verdict", "drafts_in", "prompt_for", "verdicts_on"]
