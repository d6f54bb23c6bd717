"""Guidance on a prompt or a failed tool, while the user waits."""

import logging
import re
import time

from ...adapters.session import Guide, Shown
from ...home.projects import Binding
from .notes import FRAMEWORK, Json, opening

_TIMEOUT_SECONDS = 2
_REST_SECONDS = 60  # After a time-out, so that a hung node does not slow every event.


class _Warnings(logging.Handler):
    first = ""

    def emit(self, record: logging.LogRecord) -> None:
        self.first = self.first or record.getMessage()


def advise(event: Json, binding: Binding, state: Json) -> Json:
    name, prompt = event["hook_event_name"], event.get("prompt", "")
    if name == "UserPromptSubmit" or not state["turns"]:
        state["turns"].append({"id": event.get("prompt_id", ""), "prompt": opening(prompt), "shown": {}})
        state["reply"] = None
    if event.get("is_interrupt") or event.get("source") == "system" or time.time() < state["rest_until"]:
        return {}
    # The adapters' core turns each error into a line in the log, which the user would never see.
    warnings = _Warnings()
    logging.getLogger("fedke").addHandler(warnings)
    guide = Guide(timeout=_TIMEOUT_SECONDS, home=binding.home.folder)
    turn, began = state["turns"][-1], time.time()
    if name == "UserPromptSubmit":
        session = guide.session(prompt, FRAMEWORK)
        text = session.guidance
    else:
        session = guide.session("", FRAMEWORK, shown=Shown(**turn["shown"]))
        text = session.advise(re.sub(r"\AExit code \d+", "", event["error"]))
    turn["shown"] = vars(session.shown)
    if time.time() - began >= _TIMEOUT_SECONDS:
        state["rest_until"] = time.time() + _REST_SECONDS
    output: Json = {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}} if text else {}
    if warnings.first and not state["warned"]:
        output["systemMessage"], state["warned"] = warnings.first, True
    return output
