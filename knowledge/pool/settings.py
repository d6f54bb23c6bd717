"""The rule's constants. The founder's latest settings record gives them, in thousandths."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

FIRST_RULE, RULE_VERSION = 1, 2


@dataclass(frozen=True, slots=True)
class Settings:
    """A sweep on ScienceWorld could not tell these from their neighbours."""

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


def named_rule(body: Mapping[str, Any] | None) -> int:
    """Of a settings record or a marker. Settings that name an earlier rule hold under this one too."""
    rule = (body or {}).get("rule")
    return rule if type(rule) is int and rule > FIRST_RULE else FIRST_RULE
