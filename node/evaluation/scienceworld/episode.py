"""One play of a task: the step budget, and finding the way about a house that the player has never seen."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from .simulator import State

_DOOR = re.compile(r"A door to the ([\w ]+) \(that is (\w+)\)")
_HERE = re.compile(r"is called the ([\w ]+)\.")
_SHUT = re.compile(r"The ([\w ]+?) door is closed")
_NOT_UNDERSTOOD = "No known action"


class Over(Exception):
    """The task has ended, or its steps have run out."""


class Episode:
    def __init__(self, after: Callable[[Sequence[str]], State], budget: int) -> None:
        self._after, self._budget = after, budget
        self._steps: list[dict[str, str]] = []
        self.state = after([])
        self._opening = self.state.room
        self._rooms = {self.here: self.state.room}  # As last seen.

    @property
    def here(self) -> str:
        return found[1] if (found := _HERE.search(self.state.room)) else ""

    @property
    def begun(self) -> bool:
        return bool(self._steps)

    @property
    def view(self) -> str:
        return f"{self.state.room}\n{self.state.inventory}".lower()

    def run(self, task: str) -> dict[str, Any]:
        score = self.state.score
        return {"task": task, "initial_observation": self._opening, "steps": self._steps, "score": score}

    def do(self, action: str) -> bool:
        """Whether it was understood. Asked which thing was meant, the player takes the first."""
        self.send(action)
        if self.state.reply.startswith("Ambiguous request"):
            self.send("0")
        return not self.state.reply.startswith(_NOT_UNDERSTOOD)

    def send(self, action: str) -> None:
        if self.state.over or len(self._steps) >= self._budget:
            raise Over
        self.state = self._after([*(step["action"] for step in self._steps), action])
        self._steps.append({"action": action, "observation": self.state.reply})
        self._rooms[self.here] = self.state.room

    def open_everything(self) -> None:
        for container in _SHUT.findall(self.state.room):
            self.do(f"open {container}")

    def go_to(self, room: str) -> bool:
        return self._walk(lambda name: name == room)

    def look_for(self, *names: str) -> None:
        """Ends where the thing is, or else where it began."""
        start = self.here
        if not self._walk(lambda room: any(mentions(self._rooms.get(room, ""), name) for name in names)):
            self.go_to(start)

    def explore(self) -> None:
        self._walk(lambda _: False)

    def _walk(self, wanted: Callable[[str], bool]) -> bool:
        """To a wanted room if a way is known, and meanwhile to the nearest room not yet seen."""
        while not wanted(self.here):
            routes = self._routes()
            goals = [*filter(wanted, routes), *(name for name in routes if name not in self._rooms)]
            if not goals:
                return False
            room = routes[goals[0]][0]
            if (room, "closed") in _DOOR.findall(self.state.room):
                self.do(f"open door to {room}")
            self.do(f"go to {room}")
        return True

    def _routes(self) -> dict[str, list[str]]:
        routes: dict[str, list[str]] = {self.here: []}
        queue = [self.here]
        for room in queue:
            for beyond, _ in _DOOR.findall(self._rooms.get(room, "")):
                if beyond not in routes:
                    routes[beyond] = [*routes[room], beyond]
                    queue.append(beyond)
        return routes


def mentions(text: str, phrase: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(phrase)}(?![\w-])", text, re.IGNORECASE))
