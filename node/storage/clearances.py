"""What the person at this node has decided about other members' advice that looks risky."""

from collections.abc import Iterable
from typing import Literal

from ...knowledge.database import Database

State = Literal["held", "cleared", "refused"]


class Clearances:
    def __init__(self, database: Database) -> None:
        self._database = database
        with database.read() as db:
            self._states: dict[bytes, State] = dict(db.execute("SELECT unit, state FROM risky"))

    def state_of(self, unit: bytes) -> State | None:
        return self._states.get(unit)

    def held(self) -> list[bytes]:
        return [unit for unit, state in self._states.copy().items() if state == "held"]

    def set(self, units: Iterable[bytes], state: State) -> None:
        if changed := {unit: state for unit in units if self._states.get(unit) != state}:
            with self._database.write() as db:
                db.executemany("REPLACE INTO risky VALUES (?, ?)", changed.items())
            self._states |= changed
