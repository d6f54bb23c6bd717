"""For agents that hear what was said before a command only with its result."""

from collections.abc import Mapping
from typing import Any


def late_forecast(answer: Mapping[str, Any]) -> str:
    """Of guidance that holds no lesson, what is still news once the command has failed.

    "This will probably fail" is not, unless it goes on to say what worked instead.
    """
    return str(answer["text"]) if "What worked then:" in answer["foresight"] else ""
