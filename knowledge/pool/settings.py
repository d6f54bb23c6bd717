"""The rule's constants. The founder's latest settings record gives them, in thousandths."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

RULE_VERSION = 2


@dataclass(frozen=True, slots=True)
class Settings:
    """The sweep in docs/evaluation.md could not tell these from their neighbours."""

    similarity: int = 750  # δ: the least cosine, between the tasks of a cluster's leader and its members.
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


def asks_for_later_rule(body: Mapping[str, Any] | None) -> bool:
    """Of a settings record or a marker. One that names an earlier rule is read under this one."""
    rule = (body or {}).get("rule")
    return type(rule) is int and rule > RULE_VERSION
