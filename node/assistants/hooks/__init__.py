"""Claude Code's hooks: guidance on each prompt and each failed tool, and the run handed over at the end.

Each event is a process of its own that the user waits for. So imports are put off until they are needed, what
a session has seen is kept in a file, and reading the transcript and running the check go to the background.
"""

import json
import os
import time
from pathlib import Path

from ...home.projects import binding_of, bound_elsewhere
from .notes import Notes

EVENTS = ("UserPromptSubmit", "PostToolUseFailure", "Stop", "SessionEnd")


def answer(raw: bytes) -> str:
    """What the hook prints."""
    event = json.loads(raw)
    name, folder = event["hook_event_name"], event["cwd"]
    binding = binding_of(folder) if name in EVENTS and Path(folder).is_absolute() else None
    # A session that began in one client's project gets nothing from another's by changing its folder.
    if not binding or bound_elsewhere(os.environ.get("CLAUDE_PROJECT_DIR", ""), binding.home):
        return ""
    notes = Notes(binding, event["session_id"])
    if name in ("UserPromptSubmit", "PostToolUseFailure"):
        from .advising import advise

        with notes.opened() as state:
            output = advise(event, binding, state)
        return json.dumps(output) if output else ""
    if name == "Stop":
        with notes.opened() as state:
            state["reply"] = event.get("last_assistant_message") or ""
    transcript = Path(event["transcript_path"]).expanduser()
    if os.fork() == 0:
        try:
            _leave_assistant(notes.log)
            from .handing_over import hand_over

            hand_over(transcript, binding, notes, ended=name == "SessionEnd")
            notes.expire_others()
        except Exception as error:
            os.write(2, f"{time.ctime()}: {type(error).__name__}: {error}\n".encode(errors="replace"))
        finally:
            os._exit(0)
    return ""


def _leave_assistant(log: Path) -> None:
    """Claude Code waits for a hook's pipes to close, and ends its hooks when it exits."""
    os.setsid()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for stream in (1, 2):
        os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), stream)
