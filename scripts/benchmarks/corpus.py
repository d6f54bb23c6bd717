"""Real technical prose, shaped as lessons: the documentation inside packages that fedke installs."""

import gzip
import html
import json
import random
import re
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

_MOST_STEPS = 4
_PACKAGES = (
    "botocore",
    "litellm",
    "networkx",
    "numpy",
    "openai",
    "scipy",
    "sklearn",
    "sympy",
    "torch",
    "transformers",
)


def lessons(count):
    """Distinct, and in a fixed order. A passage's first sentence is the task, and the next are its steps."""
    folders = [Path(find_spec(name).origin).parent for name in _PACKAGES]
    files = sorted(
        file for folder in folders for name in ("*.py", "service-2.json.gz") for file in folder.rglob(name)
    )
    random.Random(0).shuffle(files)
    found = {}
    for file in files:
        for passage in _docstrings(file) if file.suffix == ".py" else _api_documentation(file):
            text = " ".join(passage.split())
            task, *steps = re.split(r"(?<=[a-z`]\.) (?=[A-Z])", text)[: 1 + _MOST_STEPS]
            if steps and len(task) > 25 and all(len(line) < 400 for line in (task, *steps)):
                found.setdefault((task, *steps), {"task": task, "workflow": steps, "corrections": []})
        if len(found) >= 2 * count:
            break
    return random.Random(0).sample(list(found.values()), min(count, len(found)))


def split(lessons, count):
    """The rest, and `count` whose tasks occur nowhere else. Many passages open with the same sentence."""
    tasks = Counter(lesson["task"] for lesson in lessons)
    unseen = [lesson for lesson in lessons if tasks[lesson["task"]] == 1][:count]
    taken = {lesson["task"] for lesson in unseen}
    return [lesson for lesson in lessons if lesson["task"] not in taken], unseen


def _docstrings(file):
    for docstring in file.read_text(errors="replace").split('"""')[1::2]:
        yield from (part for part in re.split(r"\n\s*\n", docstring) if ">>>" not in part)


def _api_documentation(file):
    for passage in _passages(json.loads(gzip.decompress(file.read_bytes()))):
        yield html.unescape(re.sub(r"<[^>]+>", "", re.sub(r"</?code>", "`", passage)))


def _passages(value):
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from [inner] if name == "documentation" and isinstance(inner, str) else _passages(inner)


def as_document(lesson):
    return "\n".join([lesson["task"], *lesson["workflow"]])
