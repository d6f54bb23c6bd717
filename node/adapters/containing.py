"""Keeps our errors from the agent, and logs them for the person."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import FedkeError

logger = logging.getLogger("fedke")
_warned: set[tuple[str, type[Exception]]] = set()
_told: set[str] = set()


@contextmanager
def contained(consequence: str = "the agent goes on without guidance") -> Iterator[None]:
    """Turns an error into a warning, once in a process for each kind. Also a decorator."""
    try:
        yield
    except Exception as error:
        level = logging.DEBUG if (consequence, type(error)) in _warned else logging.WARNING
        _warned.add((consequence, type(error)))
        logger.log(level, "fedke: %s. %s", consequence, error, exc_info=not isinstance(error, FedkeError))


def tell_person(notice: str) -> None:
    """Once in a process, whatever its numbers: "3 lessons wait" is no news after "2 lessons wait"."""
    if (kind := re.sub(r"\d+", "", notice)) not in _told:
        _told.add(kind)
        logger.warning("%s", notice)
