"""The rule's constants. The founder's latest settings record gives them, in thousandths."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

RULE_VERSION = 1


@dataclass(frozen=True, slots=True)
class Settings:
    """The sweep in docs/evaluation.md could not tell these from their neighbours."""

    similarity: int = 750  # δ: the least cosine, of tasks and of lessons, between redundant units.
    rate: int = 300  # η: the weight of the newest report in a running average.
    utility_weight: int = 800  # λ1
    transfer_weight: int = 200  # λ2

    def body(self) -> dict[str, Any]:
        return {"rule": RULE_VERSION, **asdict(self)}


def read_settings(body: Mapping[str, Any]) -> Settings:
    """A constant that is absent or out of range keeps its default."""
    given = {field.name: body.get(field.name) for field in fields(Settings)}
    return Settings(
        **{name: value for name, value in given.items() if type(value) is int and 0 <= value <= 1000}
    )


def asks_for_later_rule(body: Mapping[str, Any]) -> bool:
    return bool(body.get("rule", RULE_VERSION) != RULE_VERSION)
