"""OWL and CAMEL: a society's chat history, GAIA results, and a workforce's log."""

from collections.abc import Iterable, Iterator
from itertools import chain

from ..model.trajectory import Trajectory
from .builder import RunBuilder
from .json_object import JsonObject, as_text
from .verdicts import judged

# OWL appends the overall task to each instruction, and later to its request for the final answer.
_TASK_TAGS = ("auxiliary_information", "task")
_APPENDED = ("Here are auxiliary information about", "Now please make a final answer", "<CAMEL_TASK_DONE>")


def recognises(record: JsonObject) -> bool:
    return record.has("question", "model_answer", "score")


def read(record: JsonObject) -> Iterator[Trajectory]:
    run = _society(record.children("history"))
    run.task = record.text("question")
    run.answer = as_text(record.get("model_answer"))
    score = record.get("score")
    if isinstance(score, bool):  # A run that crashed was never graded, and has the number 0.
        run.outcome = judged(score)
    if run:
        yield run.build()


def recognises_log(head: list[JsonObject]) -> bool:
    return head[0].has("user", "assistant") or head[0].has("workforce_id", "event_type")


def read_log(records: Iterable[JsonObject]) -> Iterator[Trajectory]:
    records = iter(records)
    first = next(records)
    records = chain([first], records)
    runs = _workforce(records) if first.has("event_type") else [_society(records)]
    return (run.build() for run in runs if run)


def _society(rounds: Iterable[JsonObject]) -> RunBuilder:
    """The `user` of a round is another agent. Failing the task itself, its first instruction stands in."""
    run = RunBuilder("owl-camel", "camel")
    for round in rounds:
        said = round.text("user")
        instruction = _instruction(said)
        run.task = _quoted_task(said) or run.task or instruction
        run.think(instruction)
        for call in round.children("tool_calls"):
            result = call.get("result")
            failed = isinstance(result, dict) and set(result) == {"error"}
            tool = call.text("tool_name") or call.text("func_name")
            run.step(tool, call.get("args"), as_text(result), failed or None)
        run.answer = round.text("assistant").removeprefix("Solution:").strip().removesuffix("Next request.")
    return run


def _instruction(said: str) -> str:
    for appended in _APPENDED:
        said = said.partition(appended)[0]
    return said.strip().removeprefix("Instruction:").removesuffix("Input: None").strip()


def _quoted_task(said: str) -> str:
    quoted = (said.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip() for tag in _TASK_TAGS)
    return next(filter(None, quoted), "")


def _workforce(entries: Iterable[JsonObject]) -> list[RunBuilder]:
    """One run for each top-level task. The log has no tool calls, so the steps are the subtasks."""
    runs: list[RunBuilder] = []
    tasks: dict[str, tuple[RunBuilder, str]] = {}
    for entry in entries:
        event, task_id = entry.text("event_type"), entry.label("task_id")
        if event == "task_created":
            description, parent = entry.text("description"), tasks.get(entry.label("parent_task_id"))
            if parent is None:
                runs.append(RunBuilder("owl-camel", "camel"))
                runs[-1].user(description)
            tasks[task_id] = (parent[0], description) if parent else (runs[-1], "")
        elif event in ("task_completed", "task_failed") and task_id in tasks:
            (run, subtask), failed = tasks[task_id], event == "task_failed"
            text = entry.text("error_message" if failed else "result_summary")
            if subtask:
                run.step("", None, text, failed, action=subtask)
            elif failed:
                run.unlisted_failure(text)
            else:
                run.answer = text
    return runs
