"""One user's machine, and the assistants on it."""

import json
import os
import subprocess
from contextlib import asynccontextmanager
from pathlib import Path
from uuid import uuid4

from fedke.node.home.paths import Home
from fedke.node.remote.inbox import Inbox
from tests.nodes import FEDKE, Process


class Laptop:
    def __init__(self, folder, cluster):
        self.root, self._cluster = folder, cluster
        self.home = folder / "fedke home"
        self.env = {"FEDKE_HOME": str(self.home), "HOME": str(self.folder("user"))}

    def folder(self, name):
        (self.root / name).mkdir(parents=True, exist_ok=True)
        return self.root / name

    def run(self, folder, *words, stdin="", env=None, fds=()):
        command, env = [*FEDKE, *map(str, words)], {"PATH": os.defpath} | self.env | (env or {})
        return subprocess.run(
            command, cwd=folder, env=env, input=stdin, capture_output=True, text=True, pass_fds=fds
        )

    def bind(self, name, network, *options):
        done = self.run(self.folder(name), "init", network, *options)
        assert done.returncode == 0, done.stderr
        return self.folder(name)

    def start(self, network):
        self._cluster.nodes.append(Process(self.home_of(network)))
        return self._cluster.nodes[-1].start(env={"FEDKE_HOLDOUT": "0"})

    def end_standby(self):
        Home(self.home).standby.unlink(missing_ok=True)

    def home_of(self, network):
        return self.home if network == "default" else self.home / "networks" / network

    def handed(self, network):
        """The calls that wait for a node that is down."""
        return [json.loads(file.read_bytes())[1] for file in Inbox(self.home_of(network) / "inbox").waiting()]

    @asynccontextmanager
    async def assistant(self, folder, *options):
        """The SDK's own client, which starts `fedke mcp` as a host would."""
        from mcp import Client, StdioServerParameters

        words = [*FEDKE[1:], "mcp", *map(str, options)]
        async with Client(
            StdioServerParameters(command=FEDKE[0], args=words, cwd=folder, env=self.env)
        ) as host:
            yield host


def git(folder, *words):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True)


def repository(folder, remote=""):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", f"Begin {folder}")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def add_worktree(main, place):
    git(repository(main), "worktree", "add", "--detach", place)
    return place


def holds(home, marker):
    """Whether any file of a node, be it a store, an index, a queue or a log, has the text."""
    for parent, _, names in os.walk(home):
        for name in names:
            try:
                if marker.encode() in Path(parent, name).read_bytes():
                    return True
            except FileNotFoundError:
                continue
    return False


class Conversation:
    """Writes a transcript and sends hook events as Claude Code does."""

    def __init__(self, laptop, folder, prompt_ids=True):
        self.laptop, self.folder, self._prompt_ids = laptop, folder, prompt_ids
        self.id, self._prompt_id, self.env = str(uuid4()), None, {}
        self._pipes, self._last, self.agent = [], None, {}
        self.transcript = laptop.folder("transcripts") / f"{self.id}.jsonl"

    def event(self, name, **fields):
        event = {"hook_event_name": name, "session_id": self.id, "cwd": str(self.folder), **fields}
        event |= {"transcript_path": str(self.transcript), **self.agent}
        event |= {"prompt_id": self._prompt_id} if self._prompt_id else {}
        ours, theirs = os.pipe()
        done = self.laptop.run(self.laptop.root, "hook", stdin=json.dumps(event), env=self.env, fds=[theirs])
        os.close(theirs)
        self._pipes.append(ours)
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout or "{}")

    def prompt(self, text):
        self._prompt_id = str(uuid4()) if self._prompt_ids else None
        output = self.event("UserPromptSubmit", prompt=text)
        self._write("user", text)
        return output

    def bash(self, command, output="", failed=False):
        id_, output = f"toolu_{uuid4().hex}", f"Exit code 1\n{output}" if failed else output
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        self._write(
            "assistant", [{"type": "tool_use", "id": id_, "name": "Bash", "input": {"command": command}}]
        )
        self._write(
            "user", [{"type": "tool_result", "tool_use_id": id_, "content": output, "is_error": failed}]
        )
        return self.event("PostToolUseFailure", **call, error=output) if failed else {}

    def before(self, command):
        return self.event("PreToolUse", tool_name="Bash", tool_input={"command": command})

    def after(self, command, output):
        response = {"stdout": output, "stderr": "", "interrupted": False}
        return self.event(
            "PostToolUse", tool_name="Bash", tool_input={"command": command}, tool_response=response
        )

    def build(self, command="make"):
        """A step that changes the folder, as a task must to get a verdict."""
        self.bash(command)
        (self.folder / "built").touch()

    def fix_import(self, module):
        self.bash("python app.py", f"ModuleNotFoundError: No module named '{module}'", failed=True)
        self.bash(f"pip install {module}", f"Successfully installed {module}-1.0")
        self.bash("python app.py", "ok")

    def state_rule(self, program):
        """A task that teaches a lesson with no model and no verdict."""
        self.prompt(f"From now on, always use `{program}` to build this repository.")
        self.bash(program)

    def say(self, text):
        self._write("assistant", [{"type": "text", "text": text}])

    def stop(self, text="Done.", **fields):
        self.say(text)
        assert self.event("Stop", last_assistant_message=text, **fields) == {}

    def settle(self):
        """Waits for the hooks' background processes. Each inherited a pipe, which closes when it ends."""
        while self._pipes:
            with os.fdopen(self._pipes.pop(), "rb") as pipe:
                pipe.read()

    def _write(self, role, content):
        record = {"type": role, "sessionId": self.id, "uuid": str(uuid4()), "cwd": str(self.folder)}
        record["parentUuid"], self._last = self._last, record["uuid"]
        record |= {"promptId": self._prompt_id} if role == "user" and self._prompt_id else {}
        with self.transcript.open("a") as file:
            print(json.dumps(record | {"message": {"role": role, "content": content}}), file=file)


def context(output):
    return output.get("hookSpecificOutput", {}).get("additionalContext", "")
