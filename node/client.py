"""The Python client. It imports only the standard library, so it installs beside any agent.

>>> Client().query("ModuleNotFoundError: No module named 'yaml'", k=5)  # doctest: +SKIP

Each method returns what its command prints with --json, and raises FedkeError with advice when it fails.
"""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from .errors import FedkeError, NodeNotRunning, NotAllowed, NotFound, Unavailable
from .home.paths import Home
from .home.projects import DEFAULT_NETWORK, StrPath, binding_of, home_of
from .remote.transport import Transport, connect_local, connect_remote

__all__ = ["Client", "FedkeError", "NodeNotRunning", "NotAllowed", "NotFound", "Unavailable"]

Json = dict[str, Any]
JsonList = list[Json]
Lessons = Mapping[str, Any] | Iterable[Mapping[str, Any]] | StrPath

_BATCH_ITEMS, _BATCH_BYTES = 2048, 8 << 20


class Client:
    """Safe to share between threads. It finds the node anew after a restart."""

    def __init__(
        self, home: StrPath | None = None, timeout: float | None = 600, folder: StrPath | None = None
    ) -> None:
        """It uses `home`; else the node here that `folder` is bound to; else FEDKE_ACCESS or FEDKE_HOME.

        `folder`, by default the working folder, also says which repository's lessons apply.
        """
        self._folder = folder
        self.home = home_of(home, folder)
        self.local_home: Home | None = self.home  # None when the node is a team's, on another machine.
        self._inbox = self.home.inbox
        connect = partial(connect_local, self.home)
        key = "" if home else os.environ.get("FEDKE_ACCESS")
        if key and (
            not (binding := binding_of(folder))
            or binding.network == DEFAULT_NETWORK
            or not self.home.store.exists()
        ):
            from .remote.access import parse_access

            access = parse_access(key)
            connect, self.local_home = partial(connect_remote, access), None
            self._inbox = self.home.folder / f"inbox-{access.certificate[:16].encode().hex()}"
        self._transport = Transport(connect, timeout)

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    def call(self, verb: str, /, **arguments: Any) -> Any:
        """Any verb of the HTTP API. An argument that is None takes its default."""
        given = {name: value for name, value in arguments.items() if value is not None}
        if self.local_home is None and given:  # A team's node does not know this machine's private terms.
            from .home.scrubbing import without_private_terms

            given = without_private_terms(self.home, given, lambda: bytes.fromhex(self.status()["network"]))
        return self._transport.post(f"/v1/{verb}", json.dumps(given).encode())

    def query(self, text: str, k: int = 5, framework: str = "", **where: Any) -> Any:
        """{receipt, results: [unit]}. `folder` or `place` asks for another scope than this client's."""
        return self.call("query", text=text, k=k, framework=framework, **self._located(**where))

    def guide(
        self, text: str = "", framework: str = "", tools: Sequence[str] | None = None, **options: Any
    ) -> Any:
        """{receipt, text, units, stop}. The verb gives the options, such as `moment` and `conversation`."""
        return self.call("guide", text=text, framework=framework, tools=tools, **self._located(**options))

    def _located(self, folder: StrPath | None = None, **options: Any) -> Json:
        """A node on this machine looks at the folder itself. Any other is told what is there."""
        if options.get("place") is not None:
            return options
        here = self._working_folder(folder)
        if self.local_home or not here:
            return options | {"folder": here}
        from .remote.surroundings import surroundings

        around = surroundings(here)
        if options.get("paths"):
            options["paths"] = list(map(around.from_root, options["paths"]))
        return options | {"folder": around.from_root(), "place": around.place.to_json()}

    def _working_folder(self, folder: StrPath | None = None) -> str:
        try:
            return os.path.abspath(folder or self._folder or ".")  # noqa: PTH100
        except FileNotFoundError:  # It was deleted from under the process.
            return ""

    def feedback(
        self,
        receipt: str,
        outcome: str | float,
        baseline: float | None = None,
        units: Sequence[str] | None = None,
    ) -> Any:
        """`outcome` is "success", "failure", "unknown", or a grade from 0 to 1."""
        return self.call("feedback", receipt=receipt, outcome=outcome, baseline=baseline, units=units)

    def add(self, lessons: Lessons, review: bool = False, origin: str = "person") -> Any:
        """{ids}. Takes one lesson, many, or the path of a JSON Lines file. A bad one refuses them all."""
        from .remote.inputs import checked_lessons

        checked, ignored = checked_lessons(lessons)
        total: Json = {"ids": [], "new": 0, "pending": [], "withheld": 0}
        for batch in _batches(checked):
            answer = self.call("add", lessons=batch, review=review, origin=origin, **self._located())
            for name in total:
                total[name] += answer[name]
        return total | {"ignored": ignored} if ignored else total

    def add_later(self, lessons: Lessons, review: bool = False, origin: str = "person") -> None:
        """As `add`, but the lessons go to disk, and the node takes them when it can."""
        from .remote.inputs import checked_lessons

        for batch in _batches(checked_lessons(lessons)[0]):
            self._leave("add", lessons=batch, review=review, origin=origin, **self._located())

    def learn_rules(self, path: StrPath, dry_run: bool = False) -> Any:
        """{units, retired}. Takes a rules file or a runbook as lessons for the repository that it is in."""
        from .remote.inputs import rules_file

        text, source, folder = rules_file(path, self._working_folder(), self.local_home)
        return self.call("rules_file", text=text, source=source, dry_run=dry_run, **self._located(folder))

    def learn(
        self,
        runs: Any,
        outcome: str | float | None = None,
        *,
        baseline: float | None = None,
        receipts: Sequence[str] = (),
        dry_run: bool = False,
        review: bool = False,
        teammate: bool = False,
        **options: Any,
    ) -> Any:
        """{trajectories}. Takes a run as JSON in any format that fedke reads, a list of them, or a path.

        `teammate` says that the runs' user is no customer, so that their words may give rules.
        """
        from .remote.inputs import runs_as_json

        views, unknown = [], []
        for batch in _batches(runs_as_json(runs, self.local_home, teammate=teammate)):
            learned = self.call(
                "learn",
                runs=batch,
                outcome=outcome,
                receipts=receipts,
                baseline=baseline,
                dry_run=dry_run,
                review=review,
                **options,
            )
            views += learned["trajectories"]
            unknown = learned["unknown_receipts"]
        return {"trajectories": views, "unknown_receipts": unknown}

    def hand_over(
        self,
        run: Any,
        outcome: str | float | None = None,
        receipts: Sequence[str] = (),
        review: bool = False,
        baseline: float | None = None,
        *,
        writer: str = "",
        teammate: bool = False,
    ) -> Sequence[str]:
        """As `learn`, but the run goes to disk, and the node takes it when it can. Returns the run ids.

        `writer` names the agent's own model, which `write_lessons` then lends to the node.
        """
        from .remote.inputs import runs_as_json

        runs = list(runs_as_json(run, self.local_home, self._working_folder(), teammate))
        binding = binding_of(self._folder)
        if binding and binding.home.folder != self.home.folder:
            binding = None  # Its review mode is for another network.
        for batch in _batches(runs):
            self._leave(
                "learn",
                runs=batch,
                outcome=outcome,
                receipts=list(receipts),
                review=review or bool(binding and binding.review),
                trusted=bool(binding and not binding.review),
                baseline=baseline,
                writer=writer,
            )
        return [each["run_id"] for each in runs]

    def write_lessons(
        self,
        writer: str,
        ask: Callable[[str, str], str | tuple[str, int]],
        past_budget: bool = False,
        progress: Callable[[int], None] = lambda runs: None,
    ) -> Any:
        """{runs, lessons, error}. Calls `ask(instructions, prompt)` for each run that awaits this writer."""
        from .remote.writing import write_lessons

        self._deliver()
        return write_lessons(self.call, writer, ask, past_budget, progress)

    def report(self, run_id: str, outcome: str | float, baseline: float | None = None) -> Any:
        """The verdict on a run that was learned without one. With the node down, it waits on disk."""
        try:
            self._deliver()
            return self.call("report", run_id=run_id, outcome=outcome, baseline=baseline)
        except Unavailable:
            return self._leave("report", run_id=run_id, outcome=outcome, baseline=baseline)

    def _leave(self, verb: str, **arguments: Any) -> None:
        from .remote.inbox import Inbox

        Inbox(self._inbox).put(verb, arguments)
        with suppress(Unavailable):
            self._deliver(seconds=2)  # A long backlog goes a part at a time, so that it stalls no agent.

    def _deliver(self, seconds: float = float("inf")) -> None:
        """A local node empties its own inbox. A team's node cannot see this disk."""
        from .remote.inbox import Inbox

        if self.local_home is None:
            Inbox(self._inbox).deliver(lambda verb, arguments: self.call(verb, **arguments), seconds)

    def retry(self) -> Any:
        return self.call("retry")

    def merge(self, *ids: str, limit: int = 10) -> Any:
        return self.call("merge", ids=ids, limit=limit)

    def access(self, name: str = "", host: str = "", remove: bool = False) -> Any:
        return self.call("access", name=name, host=host, remove=remove)

    def show(self, id: str) -> Any:
        return self.call("show", id=id)

    def history(self, id: str) -> Any:
        return self.call("history", id=id)

    def outcomes(self, days: int = 90) -> Any:
        return self.call("outcomes", days=days)

    def effect(self, days: int = 90, zone: str = "") -> Any:
        return self.call("effect", days=days, zone=zone)

    def told(self, limit: int = 25, offset: int = 0) -> Any:
        return self.call("told", limit=limit, offset=offset)

    def ui(self) -> Any:
        return self.call("ui")

    def facets(self) -> Any:
        return self.call("facets")

    def topics(self, limit: int = 20) -> Any:
        return self.call("topics", limit=limit)

    def edit(self, id: str, dry_run: bool = False, same_advice: bool | None = None, **changes: Any) -> Any:
        """Changes any of a lesson's fields. With `same_advice`, the new version keeps the old one's score."""
        options = {"dry_run": dry_run, "same_advice": same_advice, "folder": self._working_folder()}
        return self.call("edit", id=id, lesson=changes, **options)

    def pin(self, id: str, remove: bool = False) -> Any:
        return self.call("pin", id=id, remove=remove)

    def junk(self, *kinds: str, days: int | None = None) -> Any:
        """Kinds: junk, stale, unused, conflicts."""
        return self.call("junk", kinds=kinds or None, days=days)

    def flag(self, id: str, reason: str = "", remove: bool = False, origin: str | None = None) -> Any:
        """An agent that flags by itself gives `origin="model"`, and cannot withdraw a person's rule."""
        return self.call("flag", id=id, reason=reason, remove=remove, origin=origin)

    def retract(self, *ids: str, **conditions: Any) -> Any:
        """Conditions: run, author, matching; and dry_run."""
        return self.call("retract", ids=ids, **conditions)

    def pending(self) -> Any:
        return self.call("pending")

    def risky(self) -> Any:
        return self.call("risky")

    def approve(self, *ids: str, **changes: Any) -> Any:
        return self.call("approve", ids=ids, lesson=changes or None, folder=self._working_folder())

    def reject(self, *ids: str) -> Any:
        return self.call("reject", ids=ids)

    def predict(self, environment: str, history: Any, action: str) -> Any:
        """{observation, shown}. `history` is a list of steps, or {task, initial_observation, steps}."""
        return self.call("predict", environment=environment, history=history, action=action)

    def observe(self, environment: str, history: Any, action: str, observation: str) -> Any:
        return self.call(
            "observe", environment=environment, history=history, action=action, observation=observation
        )

    def environments(self) -> Any:
        return self.call("environments")

    def rules(self, environment: str, limit: int = 50) -> Any:
        return self.call("rules", environment=environment, limit=limit)

    def configure(self, environment: str, **switches: Any) -> Any:
        """Switches: remember, share and precision."""
        return self.call("configure", environment=environment, **switches)

    def forget(self, environment: str, retract: bool = False) -> Any:
        return self.call("forget", environment=environment, retract=retract)

    def status(self) -> Any:
        return self.call("status")

    def invite(self, name: str = "", uses: int = 1, expires: float | None = None) -> Any:
        """{ticket}. `expires` is in seconds: a week by default, and 0 for never."""
        return self.call("invite", name=name, uses=uses, expires=expires)

    def members(self) -> Any:
        return self.call("members")

    def admin(self, id: str, remove: bool = False) -> Any:
        return self.call("admin", id=id, remove=remove)

    def tickets(self) -> Any:
        return self.call("tickets")

    def farewell(self) -> Any:
        return self.call("farewell")

    def revoke(self, id: str, compromised: bool = False, **options: bool) -> Any:
        """Options: accept_late, alone and dry_run."""
        return self.call("revoke", id=id, compromised=compromised, **options)

    def settings(self, **changes: float) -> Any:
        return self.call("settings", **changes)

    def sync(self, wait: float | None = None) -> Any:
        return self.call("sync", wait=wait)

    def doctor(self, rebuild: bool = False) -> Any:
        return self.call("doctor", rebuild=rebuild)

    def export(self, path: StrPath) -> Any:
        """Writes every signed record to a file."""
        from .remote.export_file import export_records

        return export_records(self.call, path)

    def import_(self, path: StrPath) -> Any:
        from .remote.export_file import import_records

        return import_records(self.call, path)

    def stop(self) -> None:
        """Returns once the node has closed its files, so that its home can be used again."""
        self.call("stop")
        self.close()
        self.home.wait_until_free()

    def list(self, limit: int | None = None, offset: int = 0, **filters: Any) -> Any:
        """Filters: words, author, framework, rating, order, folded, served, kind and repo ("." is here)."""
        where = self._located() if filters.get("repo") else {}
        return self.call("list", limit=limit, offset=offset, **filters, **where)


def _batches(items: Iterable[Json]) -> Iterator[JsonList]:
    batch: JsonList = []
    size = 0
    for item in items:
        item_size = len(json.dumps(item))
        if batch and (len(batch) == _BATCH_ITEMS or size + item_size > _BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += item_size
    if batch:
        yield batch
