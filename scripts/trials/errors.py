"""Scores the matching of errors: 200 errors against 5,000 lessons, half with a lesson and half without.

The errors come from the tools in errors-cases/, which it runs, and from folders of real runs. A hash
puts each kind of error in the part `dev` or `test`; `more` is further tools, written afterwards. A lesson
quotes its error in one of the ways that people do, from another folder and through another launcher than the
error that must find it. The rest of the pool is the same errors about other subjects.
"""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
import zlib
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fedke.knowledge.formats import UnreadableRun, find_runs, read_path
from fedke.knowledge.matching.errors import error_cues, error_handles, read_error
from fedke.knowledge.model.lesson import Lesson
from fedke.knowledge.reading.actions import actions_of
from fedke.knowledge.reading.signatures import signature_of
from fedke.knowledge.reading.words import overlap

POOL, HALF = 5_000, 100
WORDINGS = {
    "whole": lambda line: line,
    "signature": lambda line: signature_of(line)[0],
    "partial": lambda line: re.sub(r"^.*?(?:[Ee]rror|fatal)[^ ]*: (?=\S+ \S+ )(?:\[Errno \d+\] )?", "", line),
    "requoted": lambda line: re.sub(r"(?<!\w)['‘`]|['’](?!\w)", '"', line),
    "unquoted": lambda line: re.sub(r"(?<!\w)['‘`\"](\w\S*?)['’`\"](?!\w)", r"\1", line).lower(),
    "told": lambda line: f"The build fails with {line}",
    "circumstance": lambda line: f"{line} when running the tests",
}


class Error(NamedTuple):
    line: str  # As its lesson's author saw it.
    output: str  # As another agent meets it.
    failed: bool | None
    has_lesson: bool
    subject: str = ""


def part_of(name):
    return ("dev", "test")[zlib.crc32(name.encode()) >> 7 & 1]


def run_case(case, subject, name):
    with tempfile.TemporaryDirectory(prefix=name) as folder:
        script = case.get("run", "").replace("SUBJECT", subject)
        if program := case.get("python", "").replace("SUBJECT", subject):
            if name == "second" and zlib.crc32(subject.encode()) % 2:
                program = "def test_it():\n    " + program.replace("\n", "\n    ")
            Path(folder, f"test_{name}.py").write_text(program)
            launcher = "python -m pytest -q --tb=short" if program.startswith("def test") else "python"
            script = f"{launcher} test_{name}.py"
        environment = {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "HOME": folder,
            "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
            "NAME": name,
            "LC_ALL": "C" if name == "first" else "C.UTF-8",  # Compilers quote differently in each.
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        }
        command = ["bash", "-c", f"exec 2>&1\n{script}"]
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, check=False
        )
        return done.stdout


def tool_errors(part, cache):
    outputs = json.loads(cache.read_text()) if cache and cache.exists() else {}
    file = Path(__file__).with_name("errors-cases") / ("more.toml" if part == "more" else "tools.toml")
    cases = tomllib.loads(file.read_text())["cases"]
    for case in cases:
        kind = case.get("run") or case["python"]
        for number, subject in enumerate(case["subjects"] if part in (part_of(kind), "more") else ()):
            if (key := f"{kind} {subject}") not in outputs:
                outputs[key] = [run_case(case, subject, name) for name in ("first", "second")]
            first, second = outputs[key]
            # Where a tool is not installed, its line is missing.
            if lines := [line.strip() for line in first.splitlines() if case["line"] in line]:
                line = lines[-1 if "python" in case else 0]
                yield Error(line, second, True, number % 2 == 0, subject)
    if cache:
        cache.write_text(json.dumps(outputs))


def logged_errors(part, folders):
    """One for each distinct error. Those that differ only in punctuation, numbers or a prefix are one."""
    found = defaultdict(list)
    for path in (path for folder in folders for path in find_runs(folder)):
        with suppress(UnreadableRun):
            for step in (step for run in read_path(path) for step in run.steps if step.action):
                for action in actions_of((step,), finished=True):
                    if action.failure and (signature := action.failure.signature):
                        plain = re.sub(r"<\w+>|^[\w.]+: ", "", signature)
                        name = " ".join(re.findall(r"[a-z_]+", plain.lower()))
                        line = max(step.observation.splitlines()[::-1], key=lambda text: overlap(plain, text))
                        hidden = tuple(value for value, slot in action.failure.values if slot == "<value>")
                        found[name, hidden].append((line.strip(), step.observation, step.failed))
    for (name, _), sightings in sorted(found.items()):
        if part_of(name) == part:
            yield Error(sightings[0][0], *sightings[-1][1:], zlib.crc32(name.encode()) % 2 == 0)


def pool_for(errors, chance):
    lessons = {}
    for error in errors:
        if error.has_lesson:
            wording = chance.choice(list(WORDINGS))
            if wording == "signature" and re.search("<value>|<address>|<path>", signature_of(error.line)[0]):
                wording = "whole"  # With a slot for its subject, it would rightly answer the look-alikes too.
            lessons[error] = Lesson(WORDINGS[wording](error.line)[:500], (f"Fix it ({wording})",))
    others = []
    with_subject = [error for error in errors if error.subject.isidentifier() and error.subject in error.line]
    while len(lessons) + len(others) < POOL:
        error = chance.choice(with_subject)
        subject = "".join(chance.choices("bcdfglmnprstaeiou", k=chance.randint(5, 9)))
        line = re.sub(rf"{error.subject}\b", subject, error.line)
        if subject in (task := chance.choice(list(WORDINGS.values()))(line)):
            others.append(Lesson(task, ("Fix another",)))
    return lessons, others


def score(errors, chance, verbose):
    lessons, others = pool_for(errors, chance)
    filed = defaultdict(list)
    for lesson in (*others, *lessons.values()):
        for handle in {handle for cue in error_cues(lesson) for handle in error_handles(cue)}:
            filed[handle].append(lesson)
    right, seconds, loaded = defaultdict(list), [], []
    for error in errors:
        started = time.process_time()
        seen = read_error(error.output, error.failed)
        candidates = list(
            dict.fromkeys(c for handle in (seen.handles if seen else ()) for c in filed[handle])
        )
        fitting = [lesson for lesson in candidates if seen.fit(lesson)]
        first = max(fitting, key=seen.fit) if fitting else None
        seconds.append(time.process_time() - started)
        loaded.append(len(candidates))
        wanted = lessons.get(error)
        for source in ("all", "tools" if error.subject else "runs"):
            right["right fix first" if wanted else "silent", source].append(first == wanted)
        if verbose and first != wanted:
            print(f"{error.line[:200]}\n   read:   {seen and seen.signature}")
            print(f"   wanted: {wanted and wanted.task[:200]}\n   got:    {first and first.task[:200]}")
    for (what, source), results in sorted(right.items()):
        print(f"{what:16} {source:6} {sum(results):4} of {len(results)}")
    print(f"Lessons loaded for an error: median {statistics.median(loaded):g}, most {max(loaded)}")
    print(f"Milliseconds for an error: median {statistics.median(seconds) * 1e3:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["dev", "test", "more"])
    parser.add_argument("folders", nargs="*", type=Path, help="real runs")
    parser.add_argument("--cache", type=Path, help="a file that keeps what the tools printed")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true", help="print each miss")
    arguments = parser.parse_args()
    chance = random.Random(arguments.seed)
    logged = list(logged_errors(arguments.part, arguments.folders))
    chance.shuffle(logged)
    every = [*tool_errors(arguments.part, arguments.cache), *logged]
    halves = ([error for error in every if error.has_lesson == has][:HALF] for has in (True, False))
    score([error for half in halves for error in half], chance, arguments.verbose)
