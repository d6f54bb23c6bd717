"""SWE-agent's `.traj` files."""

from collections.abc import Iterator

from ..model.trajectory import Trajectory
from .builder import RunBuilder
from .documents import embedded
from .json_object import JsonObject
from .prompts import task_in

_NO_OUTPUT = "Your command ran successfully and did not produce any output."


def recognises(record: JsonObject) -> bool:
    history = record.get("history")
    first = history[0] if isinstance(history, list) and history else None
    has_agent_messages = isinstance(first, dict) and "role" in first and "agent" in first
    return record.has("trajectory", "info") or record.has("trajectory", "history") or has_agent_messages


def read(record: JsonObject) -> Iterator[Trajectory]:
    run = RunBuilder("swe-agent", "swe-agent")
    history = [entry for entry in record.children("history") if not entry.flag("is_demo")]
    problem = _decoded(record, "replay_config").child("problem_statement")
    prompt = next((entry.prose() for entry in history if entry.text("role") == "user"), "")
    run.task = problem.text("text") or task_in(prompt)
    run.instance = problem.label("id")
    run.answer = record.child("info").text("submission")
    for step in record.children("trajectory"):
        run.folder = run.folder or _decoded(step, "state").text("working_dir")
        run.think(step.text("thought"))
        run.step("bash", None, _output(step.text("observation")), None, action=step.text("action"))
    if not record.has("trajectory"):
        _add_history(run, history)
    if run:
        yield run.build()


def _add_history(run: RunBuilder, history: list[JsonObject]) -> None:
    """A demonstration has only the messages."""
    for entry in history:
        if entry.text("role") == "assistant":
            run.think(entry.text("thought"))
            run.call("bash", action=entry.text("action"))
        else:
            run.result(_output(entry.prose()))


def _output(observation: str) -> str:
    return observation.removeprefix("OBSERVATION:\n").removeprefix(_NO_OUTPUT)


def _decoded(record: JsonObject, key: str) -> JsonObject:
    """A field that is an object in some versions, and in others a string that may hold one."""
    value = embedded(record.get(key))
    return JsonObject(value if isinstance(value, dict) else {}, f"{record.path}{key}.")
