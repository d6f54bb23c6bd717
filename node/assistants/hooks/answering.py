"""One hook event of any host, from start to end.

A host's table (in `hosts`) turns its event into ours. While the agent works, `guiding` asks the node about
the moment. When it stops, `handing_over` gives the node the run, and the host's own model writes the lessons.

Each event is a process of its own that the agent waits for. So what a conversation has seen is kept in a
file, and all that follows a stop happens in the background.
"""

import json
import os
import time
from pathlib import Path

from ...home.paths import replacing
from ...home.projects import Binding, binding_of, bound_elsewhere, remember_worktree
from ..hosts import host_named
from ..hosts.table import Event, Host
from .notes import Notes


class NeedsOwnProcess(Exception):
    """After a stop, the hook must find the assistant that ran it, which only its own process can."""


def answer(host_name: str, raw: bytes, has_own_process: bool = True) -> str:
    """What the hook prints."""
    if os.environ.get("FEDKE_WRITING"):
        return ""
    host = host_named(host_name)
    sent = json.loads(raw.decode(errors="replace").removeprefix("\ufeff"))
    event = host.read(sent)
    binding = binding_of(event.folder) if event and Path(event.folder).is_absolute() else None
    # A session that began in one client's project gets nothing from another's by changing its folder.
    if not event or not binding or bound_elsewhere(event.began_in, binding.home):
        return ""
    notes = Notes(binding, event.session, event.subagent)
    if event.kind in ("start", "stop"):
        remember_worktree(event.folder)
    if event.kind in ("stop", "end"):
        if not has_own_process:
            raise NeedsOwnProcess
        _after_stop(host, event, binding, notes)
        return ""
    from .guiding import guide

    if event.kind in ("action", "result") and has_own_process:  # More will follow, many a minute.
        from .standby import start

        start()
    output = host.write(sent, guide(host, event, binding, notes))
    return json.dumps(output) if output else ""


def _after_stop(host: Host, event: Event, binding: Binding, notes: Notes) -> None:
    from .parent import program_that_ran_us

    if event.log:
        with replacing(notes.transcript) as file:
            file.write(event.log.encode(errors="replace"))
        event = event._replace(transcript=str(notes.transcript))
    with notes.opened() as state:
        if event.kind == "stop":
            state["stop"] = {"reply": event.text, "folder": event.folder, "busy": event.busy}
        state["model"] = event.model or state["model"]
        state["transcript"] = event.transcript or state["transcript"]
        event = event._replace(model=state["model"], transcript=state["transcript"])
    # The host may save no session. And its own helpers, such as the one that compacts, stop but never start.
    if not event.transcript or (event.subagent and not state["turns"]):
        return
    program = program_that_ran_us(host.program)  # Once we have left it, it is no longer our parent.
    if os.fork():
        return
    try:
        _leave_assistant(notes.log)
        from .handing_over import hand_over

        hand_over(host, event, binding, notes, program)
        notes.expire_others()
    except Exception as error:
        os.write(2, f"{time.ctime()}: {type(error).__name__}: {error}\n".encode(errors="replace"))
    finally:
        os._exit(0)


def _leave_assistant(log: Path) -> None:
    """A host waits for a hook's pipes to close, and ends its hooks when it exits."""
    os.setsid()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for stream in (1, 2):
        os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), stream)
