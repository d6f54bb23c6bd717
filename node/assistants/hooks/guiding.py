"""Guidance at the four moments, while the agent waits. The node decides what is said, and says it once."""

import time
from contextlib import suppress
from typing import Any

from ...client import Client
from ...errors import FedkeError, NodeNotRunning
from ...home.projects import Binding
from ...remote.forecasts import late_forecast
from ..hosts.table import Event, Host, Json, Reply
from .notes import Notes, opening

# Long enough for a node that 40 agents share, and within the 10 s that a host's settings give the hook.
_SECONDS = 8
_FIRST_REST, _LONGEST_REST = 60, 960  # After a time-out, so that a hung node does not slow every event.
_HEAD_CHARS, _TAIL_CHARS = 16_000, 48_000  # A compiler's first error is at the top, and most others' last.
_RULES_FILES, _RULES_BYTES = 200, 200_000


def guide(host: Host, event: Event, binding: Binding, notes: Notes) -> Reply:
    if event.kind == "start" and event.subagent and not event.text:
        event = event._replace(text=_delegated_prompt(event, binding))
    with notes.opened() as state:
        _note(event, state)
    if event.automatic or time.time() < state["rest"]["until"]:
        return Reply()
    answers: list[Json] = []
    deadline, fault = time.monotonic() + _SECONDS, None
    questions = _questions(host, event, state["owed"])
    try:
        for question in questions:
            question |= {"framework": host.name, "conversation": notes.conversation, "folder": event.folder}
            answers.append(_ask(question, deadline))
    except FedkeError as error:
        fault = error
    notices = [answer["notice"] for answer in answers if answer.get("notice")]
    texts = [answer["text"] for answer in answers if answer["text"]]
    stop = event.kind == "action" and any(answer.get("stop") for answer in answers)
    with notes.opened() as state:
        if event.kind == "action" and not (stop or host.informs_before_action):
            _hold(state, event.command, answers)
            texts = []
        elif event.kind in ("result", "request"):
            forecast = state["forecasts"].pop(event.command, "")
            state["held"], texts = [], state["held"] + texts
            if forecast and event.failed and not texts:
                texts = [forecast]
        if answers and questions[0]["moment"] == "start":
            state["owed"] = ""
        for question, answer in zip(questions, answers, strict=False):
            # A task that got no guidance reports too, as the baseline and for `fedke effect`.
            if answer["text"] or answer.get("compared") or question["moment"] == "request":
                _latest_turn(state)["receipts"].append(answer["receipt"])
        if questions:
            _rest(state["rest"], timed_out=bool(fault) and time.monotonic() >= deadline)
        if fault and not state["warned"]:
            state["warned"] = True
            notices.append(f"fedke gave no guidance. {fault}")
    return Reply("\n\n".join(texts), stop, " ".join(notices))


def _note(event: Event, state: Json) -> None:
    state["model"] = event.model or state["model"]
    if event.kind == "delegate":
        state["delegated"].append([event.role, _clipped(event.text)])
    elif event.kind == "action":
        state["actions"] += 1
    elif event.kind == "compaction" or event.compacted:
        state["owed"] = "compacted"
    elif event.kind == "request" or (event.kind == "start" and event.subagent):
        state["stop"], state["delegated"], state["forecasts"] = None, [], {}
        if not event.automatic:
            _latest_turn(state)
            if state["turns"][-1]["prompt"] is not None:  # Else it holds only the brief's receipt.
                state["turns"].append(_turn())
            state["turns"][-1] |= {"prompt": opening(event.text), "time": time.time()}


def _hold(state: Json, command: str, answers: list[Json]) -> None:
    for answer in answers:
        if answer["units"]:
            state["held"].append(answer["text"])
        elif forecast := late_forecast(answer):
            state["forecasts"][command] = forecast


def _turn() -> Json:
    return {"prompt": None, "time": time.time(), "receipts": [], "run": None}


def _latest_turn(state: Json) -> Json:
    if not state["turns"]:
        state["turns"].append(_turn())
    turn: Json = state["turns"][-1]
    return turn


def _delegated_prompt(event: Event, binding: Binding) -> str:
    """A subagent's first event lacks its prompt, which went by in its parent's call just before."""
    with Notes(binding, event.session).opened() as parent:
        for waiting in parent["delegated"]:
            if waiting[0] == event.role:
                parent["delegated"].remove(waiting)
                return str(waiting[1])
    return ""


def _questions(host: Host, event: Event, owed: str) -> list[Json]:
    text, command = _clipped(event.text), _clipped(event.command)
    questions: list[Json] = []
    # A brief that could not be given at the start, as when the node was down, goes at the next chance.
    if owed and event.kind in ("start", "request", "result"):
        loaded = _loaded_rules(host, event)
        questions.append({"moment": "start", "compacted": owed == "compacted", "loaded": loaded})
    if event.kind in ("start", "request") and text.strip():
        questions.append({"moment": "request", "text": text})
    elif event.kind == "action" and (command or any(event.paths)):
        paths = [_clipped(path) for path in event.paths if path]
        action = {"command": command, "paths": paths, "text": text, "can_stop": True}
        questions.append({"moment": "action", **action})
    elif event.kind == "result" and (command or text):
        questions.append({"moment": "error", "text": text, "command": command, "failed": event.failed})
    return questions


def _ask(question: dict[str, Any], deadline: float) -> Json:
    while True:
        left = max(round(deadline - time.monotonic() + 0.1, 1), 0.1)
        with Client(timeout=left, folder=question["folder"]) as node:
            try:
                answer: Json = node.guide(**question)
                return answer
            except NodeNotRunning:
                from ...remote.waking import is_waking

                if not (node.local_home and is_waking(node.local_home)) or time.monotonic() > deadline:
                    raise
        time.sleep(0.1)


def _rest(rest: Json, timed_out: bool) -> None:
    if timed_out:
        rest["seconds"] = min(2 * rest["seconds"] or _FIRST_REST, _LONGEST_REST)
        rest["until"] = time.time() + rest["seconds"]
    else:
        rest["seconds"] = 0


def _loaded_rules(host: Host, event: Event) -> list[str]:
    texts = []
    with suppress(OSError):  # At worst, a rule is said twice.
        for file in dict.fromkeys(host.rules_files(event)):
            if file.is_file():
                with file.open("rb") as stream:
                    texts.append(stream.read(_RULES_BYTES).decode(errors="replace").removeprefix("\ufeff"))
    return texts[:_RULES_FILES]


def _clipped(text: str) -> str:
    """A host that cuts its output may leave half an emoji, which is no text that the node could take."""
    if len(text) > _HEAD_CHARS + _TAIL_CHARS:
        text = f"{text[:_HEAD_CHARS]}\n{text[-_TAIL_CHARS:]}"
    return text.encode(errors="replace").decode()
