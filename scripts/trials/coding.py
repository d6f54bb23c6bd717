"""Scores fixes on pairs of real projects: does what one agent found come first for the other?

Each pair of projects is really built and run. A scripted agent repairs project A, node A learns its log, and
node B is asked with all that project B's failing command printed.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from collections import Counter
from contextlib import ExitStack
from hashlib import sha256
from pathlib import Path

from fedke.node.client import Client

CHECKOUT = Path(__file__).resolve().parents[2]
CASES = Path(__file__).with_name("coding-cases")
DISTRACTORS = CHECKOUT.parent / "shared/corpora/tldr-units.jsonl"
SHARED_PACKAGES = ("numpy>=2", "pandas>=2.2", "pytest")
GIT_SETTINGS = "[user]\nname = Trial\nemail = trial@example.com\n[init]\ndefaultBranch = main\n"


class Project:
    """A git repository with a Python environment of its own, which borrows the large packages."""

    def __init__(self, spec, folder, shared):
        self.folder, self.exports = folder / spec["name"], ""
        self.folder.mkdir(parents=True)
        venv = folder / "venv"
        subprocess.run([shared / "bin/python", "-m", "venv", "--without-pip", venv], check=True)
        (borrowed,), (own,) = (env.glob("lib/*/site-packages") for env in (shared, venv))
        (own / "shared.pth").write_text(str(borrowed))
        for program in ("pip", "pytest"):
            (venv / "bin" / program).write_text(f'#!/bin/sh\nexec python -P -m {program} "$@"\n')
            (venv / "bin" / program).chmod(0o755)
        (folder / "gitconfig").write_text(GIT_SETTINGS)
        self.env = os.environ | {
            "PATH": f"{venv / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "GIT_CONFIG_GLOBAL": str(folder / "gitconfig"),
            "GIT_EDITOR": "true",
            "PYTHONDONTWRITEBYTECODE": "1",
            "LC_ALL": "C.UTF-8",
        }
        for name, text in spec.get("files", {}).items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)
        start = "git init -q && git add -A && git commit -qm Start --allow-empty"
        self.run(f"{start} && {spec.get('setup', 'true')}", fails=False)

    def run(self, command, fails=None):
        done = subprocess.run(
            ["bash", "-c", self.exports + command],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )
        if fails not in (None, bool(done.returncode)):
            sys.exit(f"In {self.folder}, `{command}` exited with {done.returncode}:\n{done.stdout}")
        if command.startswith("export "):
            self.exports += f"{command}\n"
        return {"command": command, "output": done.stdout, "failed": bool(done.returncode)}

    def edit(self, path, old, new):
        file = self.folder / path
        if file.read_text().count(old) != 1:
            sys.exit(f"{file} does not hold {old!r} exactly once.")
        file.write_text(file.read_text().replace(old, new))
        return {"path": str(file), "old": old, "new": new, "output": f"The file {file} has been edited."}


def record(case, options):
    """What really happened in both projects. It is kept until the case changes."""
    folder = options.work / sha256(json.dumps(case).encode()).hexdigest()[:16]
    kept = folder.with_suffix(".json")
    if not kept.exists():
        print(f"Running {case['name']}", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        shared = shared_environment(options)
        a, b = (Project(case[side], folder / side, shared) for side in "ab")
        command, (*middle, last) = case["a"]["command"], case["a"]["then"]
        steps = [a.run("ls"), a.run(command, fails=True)]
        for step in middle:
            steps.append(a.edit(*step) if isinstance(step, list) else a.run(step or command))
        steps.append(a.run(last or command, fails=False))
        error = b.run(case["b"]["command"], fails=True)["output"]
        kept.write_text(json.dumps({"steps": steps, "patch": a.run("git diff")["output"], "error": error}))
        shutil.rmtree(folder)
    return case | json.loads(kept.read_text())


def shared_environment(options):
    folder = options.work / "shared"
    if not (folder / "bin/pytest").exists():
        subprocess.run([options.python, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "-q", *SHARED_PACKAGES], check=True)
    return folder


def tool_call(step):
    if "command" in step:
        return "bash", {"command": step["command"]}
    return "edit_file", {"path": step["path"], "old_string": step["old"], "new_string": step["new"]}


def own_log(pair):
    """The only one of the three that records exit codes."""
    steps = []
    for step in pair["steps"]:
        tool, arguments = tool_call(step)
        typed = {"action": step["command"]} if "command" in step else {"arguments": arguments}
        steps.append({"tool": tool, **typed, "observation": step["output"], "failed": step.get("failed")})
    return {"task": pair["a"]["task"], "steps": steps}


def openai_log(pair):
    messages = [{"role": "user", "content": pair["a"]["task"]}]
    for number, step in enumerate(pair["steps"]):
        tool, arguments = tool_call(step)
        function = {"name": tool, "arguments": json.dumps(arguments)}
        call = {"id": f"call_{number}", "type": "function", "function": function}
        messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": step["output"]})
    return {"messages": [*messages, {"role": "assistant", "content": "It works now."}]}


def swe_agent_log(pair):
    """Its edits are also its answer, in the submitted patch."""

    def typed(step):
        words = ["str_replace", step["path"], "--old_str", step["old"], "--new_str", step["new"]]
        return f"str_replace_editor {shlex.join(words)}"

    steps = [{"action": s.get("command") or typed(s), "observation": s["output"]} for s in pair["steps"]]
    return {
        "history": [{"role": "user", "content": pair["a"]["task"], "agent": "main"}],
        "trajectory": [*steps, {"action": "submit", "observation": pair["patch"]}],
        "info": {"submission": pair["patch"], "exit_status": "submitted"},
    }


LOGS = {"own": own_log, "openai": openai_log, "swe-agent": swe_agent_log}


def start_node(stack, *words):
    home = stack.enter_context(tempfile.TemporaryDirectory())
    start = [sys.executable, "-m", "fedke.node", "start", "--json", "--listen", "/ip4/127.0.0.1/tcp/0"]
    child = subprocess.Popen([*start, *words], env=os.environ | {"FEDKE_HOME": home}, stdout=subprocess.PIPE)
    stack.enter_context(child)
    stack.callback(child.terminate)
    if not child.stdout.readline():
        sys.exit("A node did not start.")
    return stack.enter_context(Client(home))


def trial(pairs, log, distractors):
    """Each pair with what became of it, on a network of its own."""
    with ExitStack() as stack:
        a = start_node(stack)
        b = start_node(stack, "--bootstrap", a.invite()["ticket"])
        a.add(distractors)
        learned = [a.learn(log(pair), "success")["trajectories"][0]["units"] for pair in pairs]
        deadline = time.monotonic() + 600
        while len({(status["digest"], status["units"]) for status in (a.status(), b.status())}) > 1:
            if time.monotonic() > deadline:
                sys.exit("The nodes did not reach one digest.")
            time.sleep(0.5)
        for pair, units in zip(pairs, learned, strict=True):
            right = {unit["id"] for unit in units if holds_fix(unit, pair)}
            results = b.query(pair["error"], k=5)["results"]
            found = [unit["id"] in right for unit in results]
            verdict = "hit" if any(found[:1]) else "outranked" if any(found) else "not found"
            yield pair, verdict if right else "not learned", units, results[:1]


def holds_fix(unit, pair):
    """The run's whole workflow does not count: the lesson must be keyed by the error."""
    is_about_error = re.search(pair["error_pattern"], unit["task"])
    return is_about_error and re.search(pair["fix_pattern"], "\n".join(unit["workflow"]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path, default=sorted(CASES.glob("*.toml")))
    parser.add_argument("--python", default="python3.12", help="for the projects: 3.12 or later")
    parser.add_argument("--work", type=Path, default=CHECKOUT / ".venv/trial-coding", help="kept for reuse")
    parser.add_argument("--log", choices=LOGS, action="append", help="default: each in turn")
    parser.add_argument("--distractors", type=Path, default=DISTRACTORS, help="lessons, as JSON Lines")
    parser.add_argument("--count", type=int, default=3000, help="how many of them, evenly spaced")
    parser.add_argument("--verbose", action="store_true", help="show the lessons of hits too")
    options = parser.parse_args()
    options.work = options.work.resolve()

    pairs = [
        record(case, options) | {"set": path.stem}
        for path in options.cases
        for case in tomllib.loads(path.read_text())["case"]
    ]
    lines = options.distractors.read_bytes().splitlines() if options.distractors.exists() else []
    spaced = lines[:: max(1, len(lines) // max(1, options.count))][: options.count]
    tally = {}
    for name in options.log or LOGS:
        for pair, verdict, units, first in trial(pairs, LOGS[name], list(map(json.loads, spaced))):
            tally.setdefault((pair["set"], name), Counter())[verdict] += 1
            if verdict != "hit" or options.verbose:
                print(f"{verdict}: {pair['name']} ({pair['set']}, {name})")
                for label, unit in [*(("learned", u) for u in units), *(("first", u) for u in first)]:
                    print(f"  {label}: {unit['task']} -> {unit['workflow']} {unit['corrections']}")
    print(f"\n{len(pairs)} pairs, {len(spaced)} distractors")
    for (cases, name), verdicts in sorted(tally.items()):
        misses = "".join(f", {count} {verdict}" for verdict, count in verdicts.items() if verdict != "hit")
        print(f"{cases:8} {name:10} {verdicts['hit']} of {verdicts.total()} first{misses}")


if __name__ == "__main__":
    main()
