"""Guidance at each moment, for one repository's agent, on a node that holds whatever else it holds."""

import json
import re
import subprocess
import sys
from functools import partial
from uuid import uuid4

from fedke.knowledge.formats import find_runs

from .interfaces import mcp_tools
from .measure import seconds, timed

REPOSITORY = "example.org/bench/project"
_RULES, _FIXES = 200, 500
_HOOKS = 51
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
    unquoted = [f"fatal: unable to {' '.join(re.findall('[a-z]+', text)[:5])}" for text in requests[:200]]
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
        "after an error in plain words": asked(
            "error", [{"command": "make", "text": text, "failed": True} for text in unquoted]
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
    """As Claude Code calls them: by the command that `fedke connect` installs, and through the MCP server."""
    folder = project_of(node)
    node.command("init", "default", cwd=folder)

    def event(name, number, **fields):
        return {"hook_event_name": name, "cwd": str(folder), "session_id": f"bench-{number // 10}", **fields}

    def by_process(sent):
        command, text = [sys.executable, "-P", "-m", "fedke.node", "hook"], json.dumps(sent).encode()
        done = subprocess.run(command, input=text, env=node.environment, capture_output=True)
        assert not done.stderr and b"no guidance" not in done.stdout

    call = {"tool_name": "Bash", "tool_input": {"command": "git status"}}
    output = {"stdout": "\n".join(requests[:20]), "stderr": ""}
    asked = [event("UserPromptSubmit", n, prompt=requests[n]) for n in range(_HOOKS)]
    around = {
        "before a command": [event("PreToolUse", n, **call) for n in range(_HOOKS)],
        "after a command": [event("PostToolUse", n, **call, tool_response=output) for n in range(_HOOKS)],
    }
    figures = {
        "python -c pass": timed(lambda _: subprocess.run([sys.executable, "-c", "pass"]), range(_HOOKS)),
        "hook, request": timed(by_process, asked),
    }
    with mcp_tools(node) as tool:

        def by_mcp(sent):
            fields = {
                name: each if isinstance(each, str) else json.dumps(each) for name, each in sent.items()
            }
            assert "no guidance" not in tool("hook", **fields)["content"][0]["text"]

        for name, events in around.items():
            figures[f"hook, {name}"] = timed(by_process, events)
            figures[f"hook by MCP, {name}"] = timed(by_mcp, events)
    return figures
