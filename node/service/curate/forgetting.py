"""Takes a rejected or erased lesson's text out of this node's own memories of the errors that it met."""

from collections.abc import Callable, Sequence

from ....knowledge.model.lesson import Lesson
from ...storage.ledger import Ledger
from ..guide.foresight import CommandForesight


class Forgetting:
    def __init__(self, foresight: CommandForesight, ledger: Ledger) -> None:
        self._foresight, self._ledger = foresight, ledger

    def forget(self, lessons: Sequence[Lesson], matches: Callable[[str], bool] | None = None) -> None:
        """`matches` names further text that must go, as `retract --matching` does."""
        erased = "\n".join(lesson.text for lesson in lessons)
        self._ledger.forget(lambda signature: signature in erased or bool(matches and matches(signature)))
        self._foresight.forget(lessons, matches)
