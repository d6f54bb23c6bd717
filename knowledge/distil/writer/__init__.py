"""Asks a model for a run's lessons, and checks its reply. The caller makes the call itself."""

from .drafts import Verdict, drafts_in, verdicts_on
from .prompt import DEFAULT_BUDGET, MIN_BUDGET, Prompt, prompt_for
from .remedies import Remedies, advises_its_command

__all__ = [
    "DEFAULT_BUDGET",
    "MIN_BUDGET",
    "Prompt",
    "Remedies",
    "Verdict",
    "advises_its_command",
    "drafts_in",
    "prompt_for",
    "verdicts_on",
]
