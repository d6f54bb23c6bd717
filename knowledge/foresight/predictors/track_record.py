"""How each predictor has done in an environment."""

from dataclasses import dataclass, field
from typing import Literal

from .gate import Gate

Source = Literal["rules", "peers", "llm", "copy", "none"]

_MAX_KINDS = 2_000
_MEMORY = 0.97  # A predictor's record for a kind is mostly its last 30 predictions.
_TRIALS = 5  # That the language model gets for each kind before it is judged.
_RETRY_EVERY = 20  # Steps of a kind, so that a language model that lost can win again.


@dataclass(slots=True)
class KindRecord:
    steps: int = 0
    trials: float = 0  # Steps that both the language model and the model-free predictor tried, fading.
    llm_hits: float = 0
    model_free_hits: float = 0

    @property
    def llm_leads(self) -> bool:
        return self.llm_hits > self.model_free_hits

    @property
    def llm_is_worth_asking(self) -> bool:
        return self.llm_leads or self.trials < _TRIALS or self.steps % _RETRY_EVERY == 0

    @property
    def llm_accuracy(self) -> float:
        return self.llm_hits / (self.trials + 1)

    def note_contest(self, llm_right: bool, model_free_right: bool) -> None:
        self.trials = self.trials * _MEMORY + 1
        self.llm_hits = self.llm_hits * _MEMORY + llm_right
        self.model_free_hits = self.model_free_hits * _MEMORY + model_free_right


@dataclass(slots=True)
class TrackRecord:
    steps: int = 0
    right: int = 0
    shown: int = 0
    shown_right: int = 0
    kinds: dict[str, KindRecord] = field(default_factory=dict)
    gates: dict[str, Gate] = field(default_factory=dict)  # One for each scale of confidence.

    def of_kind(self, kind: str) -> KindRecord:
        return self.kinds.get(kind) or KindRecord()

    def gate(self, name: str) -> Gate:
        return self.gates.setdefault(name, Gate())

    def note(self, kind: str, *, right: bool, shown: bool) -> KindRecord:
        self.steps += 1
        self.right += right
        self.shown += shown
        self.shown_right += shown and right
        record = self.kinds[kind] = self.kinds.pop(kind, KindRecord())  # The latest goes last.
        record.steps += 1
        if len(self.kinds) > _MAX_KINDS:
            del self.kinds[next(iter(self.kinds))]
        return record
