"""The arms: what clients remember, and whom they share it with."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from ...knowledge.model.lesson import Lesson
from ..client import Client
from ..daemon.temporary import converge, start_node
from .interfaces import Attempt, Served
from .plan import Trial


class Memory:
    """As it stands, this is the arm with no memory. Clients are known by their number."""

    def seed(self, client: int, lessons: Sequence[Lesson]) -> None:
        pass

    def guide(
        self, client: int, framework: str, text: str, k: int | None, tools: Sequence[str] | None
    ) -> Served:
        return Served("")

    def learn(self, client: int, served: Sequence[Served], attempt: Attempt) -> None:
        pass

    def settle(self) -> int:
        """Ends a round. Returns the number of units that the clients hold between them."""
        return 0


class Nodes(Memory):
    """A node for each client: all in one network in the `full` arm, and each alone in `own`."""

    def __init__(self, folder: Path, trial: Trial, running: ExitStack) -> None:
        self._shared = trial.arm == "full"
        self._nodes: list[Client] = []
        for client in range(trial.clients):
            ticket = self._nodes[0].invite()["ticket"] if client and self._shared else None
            self._nodes.append(start_node(folder / f"node-{client}", ticket, running))
        settings = dict(trial.constants)
        self._k = int(settings.pop("k")) if "k" in settings else None
        if "utility_weight" in settings:
            settings["transfer_weight"] = 1 - settings["utility_weight"]
        if settings:
            self._nodes[0].settings(**settings)

    def seed(self, client: int, lessons: Sequence[Lesson]) -> None:
        node = self._nodes[client]
        # "close door to hallway" waits for a person, in case `hallway` opens the door. Each arm must get it.
        if held := node.add([lesson.to_json() for lesson in lessons])["pending"]:
            node.approve(*held)

    def guide(
        self, client: int, framework: str, text: str, k: int | None, tools: Sequence[str] | None
    ) -> Served:
        guided = self._nodes[client].guide(text, framework, tools, k=k or self._k)
        return Served(guided["text"], guided["receipt"], guided["units"])

    def learn(self, client: int, served: Sequence[Served], attempt: Attempt) -> None:
        self._nodes[client].learn(attempt.run, attempt.grade, receipts=[each.receipt for each in served])

    def settle(self) -> int:
        if not self._shared:
            return sum(node.status()["units"] for node in self._nodes)
        converge(self._nodes)
        return int(self._nodes[0].status()["units"])
