"""smolagents: benchmark output, `RunResult.dict()`, and an agent's memory as steps or as messages."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ..model.trajectory import Trajectory
from .builder import RunBuilder
from .json_object import JsonObject, as_text
from .messages import function_of
from .python_text import fields, leading_literal, literal, parts
from .verdicts import stated_verdict

_RESPONSE = re.compile(r"(?:Call id: .*\n)?(?:(?P<error>Error:\n?)|Observation:\n?)?")
_QUOTED_CALL = re.compile(
    r"(?:Error (?:when )?executing (?:tool|request to team member)|Invalid call to tool)"
    r" '?(?P<tool>[\w.-]+)'? with arguments "
)
_ADVICE = (
    "\nNow let's retry: take care not to repeat",
    "\nPlease try again or use another tool",
    "\nPlease try again or request to another team member",
)
_ANSWERS = ("answer", "prediction", "output")
_LAST_OUTPUT = "Last output from code snippet:\n"
_LABELS = re.compile(rf"\A(?:Execution logs|Stdout):\n|^{_LAST_OUTPUT}(?:None\Z)?|^Output: ", re.MULTILINE)
_CODE_OPENINGS = ("<code>", "```py", "\nCode:")


@dataclass
class _Turn:
    """One step of the agent, to which all three encodings reduce."""

    reply: str = ""
    calls: list[tuple[str, Any]] = field(default_factory=list)
    observation: str = ""
    error: str = ""
    asked: list[tuple[str, Any]] = field(default_factory=list)  # In the model's reply, whether run or not.


def recognises(record: JsonObject) -> bool:
    return record.has("intermediate_steps", "question") or record.has("steps", "state", "output")


def read(record: JsonObject) -> Iterator[Trajectory]:
    run = RunBuilder("smolagents", "smolagents")
    key = "intermediate_steps" if record.has("intermediate_steps") else "steps"
    steps = (
        _from_repr(step) if isinstance(step, str) else JsonObject.of(step, f"{record.path}{key}[{index}]")
        for index, step in enumerate(record.values(key))
    )
    _add_steps(run, steps)
    run.task = record.text("question") or run.task
    run.answer = next(filter(None, (as_text(record.get(k)) for k in _ANSWERS)), run.answer)
    run.outcome = stated_verdict(record)
    if run:
        yield run.build()


def recognises_log(head: list[JsonObject]) -> bool:
    return any(
        step.has("task", "task_images") or step.has("step_number", "model_output") or _is_tool_message(step)
        for step in head
    )


def read_log(steps: Iterable[JsonObject]) -> Iterator[Trajectory]:
    run = RunBuilder("smolagents", "smolagents")
    _add_steps(run, steps)
    if run:
        yield run.build()


def _is_tool_message(step: JsonObject) -> bool:
    return step.get("role") in ("tool-call", "tool-response")


def _add_steps(run: RunBuilder, steps: Iterable[JsonObject]) -> None:
    turn = _Turn()
    for step in steps:
        if step.has("role"):
            turn = _add_message(run, turn, step)
        elif step.has("task"):
            run.user(step.text("task"))
        elif step.has("tool_calls"):
            error = step.get("error")
            _add_turn(
                run,
                _Turn(
                    reply=step.prose("model_output"),
                    calls=_calls(step),
                    asked=_calls(step.child("model_output_message")),
                    observation=step.text("observations"),
                    error=step.child("error").text("message") if isinstance(error, dict) else as_text(error),
                ),
            )
    _add_turn(run, turn)


def _add_message(run: RunBuilder, turn: _Turn, message: JsonObject) -> _Turn:
    """Adds a message to the turn in progress, or ends that and starts the next. Any part can be absent."""
    role, text = message.text("role"), message.prose()
    label = _RESPONSE.match(text)
    if role == "tool-response" and label:
        # A step that printed and then failed has two responses, and the error then names its call.
        another_step = turn.observation and not (label["error"] and text.startswith("Call id:"))
        if turn.error or another_step:
            turn = _next_turn(run, turn)
        if label["error"]:
            turn.error = text[label.end() :]
        else:
            turn.observation = text[label.end() :] or "\n"
    elif role == "tool-call":
        if turn.calls or turn.observation or turn.error:
            turn = _next_turn(run, turn)
        listed = text.removeprefix("Calling tools:").strip()
        calls = literal(listed)
        turn.calls = _calls(JsonObject({"tool_calls": calls}, message.path)) if calls else [("", listed)]
    elif role == "assistant":
        turn = _next_turn(run, turn)
        turn.reply = text
    elif role == "user" and text.startswith("New task:"):
        turn = _next_turn(run, turn)
        run.user(text.removeprefix("New task:"))
    return turn


def _next_turn(run: RunBuilder, turn: _Turn) -> _Turn:
    _add_turn(run, turn)
    return _Turn()


def _calls(step: JsonObject) -> list[tuple[str, Any]]:
    functions = map(function_of, step.children("tool_calls"))
    return [(function.text("name"), function.get("arguments")) for function in functions]


def _from_repr(source: str) -> JsonObject:
    """A step that was saved with `str()`, in the layout that `dict()` gives it."""
    step = fields(source)
    if source.startswith("TaskStep("):
        return JsonObject({"task": _text(step.get("task"))})
    if not source.startswith("ActionStep("):
        return JsonObject({})
    listed = parts(step["tool_calls"]) if "tool_calls" in step else [step.get("tool_call", "")]
    calls = [call for call in map(fields, listed) if call]
    return JsonObject(
        {
            "model_output": _text(step.get("llm_output") or step.get("model_output")),
            "tool_calls": [
                {"name": _text(call.get("name")), "arguments": literal(call.get("arguments", ""))}
                for call in calls
            ],
            "observations": _text(step.get("observations")),
            "error": _text(next(iter(parts(step.get("error", ""))), None)),
        }
    )


def _text(source: str | None) -> str:
    return as_text(literal(source)) if source else ""


def _add_turn(run: RunBuilder, turn: _Turn) -> None:
    if not (turn.calls or turn.error):
        run.say(turn.reply)
        return
    run.think(_thought(turn.reply))
    tool, arguments, error = _quoted_call(turn.error)
    output = "\n".join(filter(None, [_LABELS.sub("", turn.observation).strip("\n"), error]))
    if not turn.calls:
        if not tool and len(turn.asked) == 1:
            tool, arguments = turn.asked[0]
        run.unlisted_failure(output, tool, arguments)
        return
    failed = bool(error) if error or turn.observation else None
    blamed = turn.calls.index((tool, arguments)) if (tool, arguments) in turn.calls else -1
    run.batch(turn.calls, output, failed, blamed)
    if "final_answer(" in run.steps[-1].action and not error:
        run.answer = turn.observation.rpartition(_LAST_OUTPUT)[2]


def _thought(reply: str) -> str:
    """The model's words without the call, which they repeat."""
    if reply.startswith("Tool call "):
        return ""
    for opening in _CODE_OPENINGS:
        reply = reply.partition(opening)[0]
    return reply.strip().removeprefix("Thought:")


def _quoted_call(error: str) -> tuple[str, Any, str]:
    """The tool and arguments that an error quotes, if it does, and the error without them."""
    for advice in _ADVICE:
        error = error.partition(advice)[0]
    quoted = _QUOTED_CALL.match(error)
    if not quoted:
        return "", None, error
    arguments, rest = leading_literal(error[quoted.end() :])
    return quoted["tool"], arguments, error if arguments is None else rest.removeprefix(":").strip()
