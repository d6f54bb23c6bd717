"""Guidance at each moment, for one repository's agent, on a node that holds whatever else it holds."""

import json
import re
import subprocess
import sys
from functools import partial
from uuid import uuid4

from fedke.knowledge.formats import find_runs

from .measure import seconds, timed

REPOSITORY = "example.org/bench/project"
_RULES, _FIXES = 200, 500
_COMMANDS = (
    "git status --short",
    "pytest -q tests/{0}.py 2>&1 | tail -20",
    "cd src && grep -rn {0} .",
    "make {0}",
)


def _name(lesson, number):
    return f"{max(re.findall('[a-z]+', lesson['task'].lower()), key=len, default='x')}_{number}"


def _error(name):
    return f"ImportError: cannot import name '{name}' from 'vendor.api'"


def team_lessons(prose):
    """Rules and fixes for one repository, worded from `prose`, which is 700 other lessons."""
    rules = [
        each
        | {"kind": "rule", "when": {"commands": [f"tool {_name(each, n)}"]}, "scope": {"repo": REPOSITORY}}
        for n, each in enumerate(prose[:_RULES])
    ]
    fixes = [
        each | {"kind": "fix", "task": _error(_name(each, n))}
        for n, each in enumerate(prose[_RULES : _RULES + _FIXES])
    ]
    return rules + fixes


def project_of(node):
    folder = node.home.with_name("project")
    if not folder.exists():
        subprocess.run(["git", "init", "-q", folder], check=True)
        subprocess.run(["git", "-C", folder, "remote", "add", "origin", f"https://{REPOSITORY}"], check=True)
    return folder


def moments(node, prose, requests):
    """The node must hold `team_lessons(prose)`. Each conversation has 10 calls, and has had its brief."""
    guide = partial(node.client.guide, folder=project_of(node))
    names = [_name(each, n) for n, each in enumerate(prose[_RULES : _RULES + _FIXES])][:200]
    listing = "\n".join(requests[:20])

    def asked(moment, calls):
        talks = [uuid4().hex for _ in range(len(calls) // 10 + 1)]
        for talk in talks:
            guide(moment="start", conversation=talk)
        return timed(
            lambda n: guide(moment=moment, conversation=talks[n // 10], **calls[n]), range(len(calls))
        )

    lines = [_COMMANDS[n % 4].format(name) for n, name in enumerate(names)]
    trace = 'Traceback (most recent call last):\n  File "app.py", line 1, in <module>\n'
    return {
        "brief": timed(lambda _: guide(moment="start", conversation=uuid4().hex), range(30)),
        "request": asked("request", [{"text": text} for text in requests[:200]]),
        "before a command": asked("action", [{"command": line} for line in lines]),
        "before an edit": asked(
            "action", [{"paths": [f"{n}.py"], "text": requests[at]} for at, n in enumerate(names)]
        ),
        "after a success": asked(
            "error", [{"command": line, "text": listing, "failed": False} for line in lines]
        ),
        "after a known error": asked(
            "error", [{"command": "python app.py", "text": trace + _error(n), "failed": True} for n in names]
        ),
        "after a new error": asked(
            "error",
            [{"command": "python app.py", "text": trace + _error(f"{n}x"), "failed": True} for n in names],
        ),
    }


def learning(node, logs):
    """Seconds to learn a folder of logs with no model, beside only parsing them."""

    def parse():
        for file in (file for file in find_runs(logs) if file.is_file()):
            data = file.read_bytes()
            for document in data.splitlines() if file.suffix == ".jsonl" else [data]:
                json.loads(document or b"0")

    quiet = {"stderr": subprocess.DEVNULL}
    return {
        "json.loads": seconds(parse),
        "learn --dry-run": seconds(lambda: node.command("learn", logs, "--dry-run", **quiet)),
        "learn": seconds(lambda: node.command("learn", logs, "--yes", **quiet)),
    }


def hooks(node, requests):
    """Whole processes, as Claude Code starts them."""
    folder = project_of(node)
    node.command("init", "default", cwd=folder)

    def hook(event, number, **fields):
        sent = {"hook_event_name": event, "cwd": str(folder), "session_id": f"bench-{number // 10}", **fields}
        node.command("hook", input=json.dumps(sent | {"transcript_path": str(folder / "none")}).encode())

    call = {"tool_name": "Bash", "tool_input": {"command": "git status"}}
    return {
        "python -c pass": timed(lambda _: subprocess.run([sys.executable, "-c", "pass"]), range(31)),
        "hook, request": timed(lambda n: hook("UserPromptSubmit", n, prompt=requests[n]), range(31)),
        "hook, before a command": timed(lambda n: hook("PreToolUse", n, **call), range(31)),
    }
