"""The hook at the end of a turn, in a short conversation and in a long one."""

import json
import os
import subprocess
import sys
from uuid import uuid4

from .guidance import project_of
from .measure import seconds, spread

_MEGABYTES = (0.5, 50)
_OUTPUT = "a line that the command printed\n" * 3125  # 100 kB.
_TURNS = 11


def stops(node):
    """Each time lasts until the hook's background process has handed the turn over."""
    folder = project_of(node)
    node.command("init", "default", cwd=folder)
    figures = {}
    for size in _MEGABYTES:
        transcript = folder.with_name(f"{uuid4()}.jsonl")
        earlier, times = round(size * 10), []
        for number in range(earlier):
            _append_turn(transcript, folder, number, _OUTPUT)
        for number in range(earlier, earlier + _TURNS):
            _append_turn(transcript, folder, number, "ok")
            times.append(seconds(_stop, node, transcript, folder))
        figures[f"{size} MB"] = spread(times[1:])  # The first reads it all.
    return figures


def _append_turn(transcript, folder, number, output):
    call = f"toolu_{uuid4().hex}"
    messages = (
        ("user", f"Print the report of warehouse {number}, and tell me how many lines it has"),
        ("assistant", [{"type": "tool_use", "id": call, "name": "Bash", "input": {"command": "./report"}}]),
        ("user", [{"type": "tool_result", "tool_use_id": call, "content": output}]),
        ("assistant", [{"type": "text", "text": "Done."}]),
    )
    with transcript.open("a") as file:
        for at, (role, content) in enumerate(messages, number * len(messages)):
            record = {"type": role, "sessionId": transcript.stem, "cwd": str(folder)}
            record |= {
                "uuid": f"{transcript.stem}-{at}",
                "parentUuid": f"{transcript.stem}-{at - 1}" if at else None,
            }
            print(json.dumps(record | {"message": {"role": role, "content": content}}), file=file)


def _stop(node, transcript, folder):
    event = {
        "hook_event_name": "Stop",
        "session_id": transcript.stem,
        "cwd": str(folder),
        "transcript_path": str(transcript),
        "last_assistant_message": "Done.",
    }
    ours, theirs = os.pipe()  # The background process inherits it, so it closes when that ends.
    command = [sys.executable, "-P", "-m", "fedke.node", "hook"]
    subprocess.run(
        command,
        input=json.dumps(event).encode(),
        env=node.environment,
        pass_fds=[theirs],
        capture_output=True,
        check=True,
    )
    os.close(theirs)
    with os.fdopen(ours, "rb") as pipe:
        pipe.read()
