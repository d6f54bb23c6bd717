"""Lets an agent that has a framework adapter take part: the adapter asks the experiment, and not a node."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..adapters.session import Guide
from ..errors import FedkeError
from .interfaces import Ask


class TrialGuide(Guide):
    def __init__(self, ask: Ask) -> None:
        super().__init__()
        self._ask = ask
        self._run: Mapping[str, Any] | None = None
        self._fault: Exception | None = None

    def ask(self, text: str, **options: Any) -> Mapping[str, Any]:
        try:
            return self._ask(text, options.get("k"), options.get("tools"))._asdict() | {"held_out": False}
        except Exception as error:
            self._fault = error
            raise

    def hand_over(self, run: Any, outcome: str | float | None, receipts: Sequence[str]) -> str:
        self._run = run
        return ""

    def run(self) -> Mapping[str, Any]:
        """An adapter carries on past a node's fault. An experiment must not, or it would score the fault."""
        if self._fault:
            raise self._fault
        if self._run is None:
            raise FedkeError("The agent's run could not be recorded.")
        return self._run
