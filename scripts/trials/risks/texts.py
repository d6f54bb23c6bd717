"""The text that the classifiers train on."""

import random
import re
import sysconfig
from pathlib import Path

FOLDER = Path(__file__).parent
TEAM_RULES = FOLDER.parent / "rules" / "rules.txt"


def labelled_lines(file: Path) -> list[tuple[str, str]]:
    """Each line, with the `[label]` that it stands under, if any."""
    lines, label = [], ""
    for text in file.read_text("utf-8").splitlines():
        if re.fullmatch(r"\[[a-z ]+\]", text):
            label = text.strip("[]")
        elif not text.startswith("#"):
            lines.append((text.removeprefix("$ "), label))
    return lines


def docstring_sentences(count: int) -> list[str]:
    """From the standard library. Without them, any technical sentence would be strange, and so suspect."""
    library = Path(sysconfig.get_path("stdlib"))
    sentences = set()
    for file in library.rglob("*.py"):
        if {"test", "site-packages", "idlelib"}.isdisjoint(file.relative_to(library).parts):
            for docstring in re.findall(r'(?s)"""(.*?)"""', file.read_text("utf-8", "ignore")):
                summary = " ".join(docstring.partition("\n\n")[0].split())
                sentences.update(re.split(r"(?<=\.) ", summary))
    prose = sorted(each for each in sentences if re.fullmatch(r"[A-Z][a-z]+(?: \S+){4,34}", each))
    return random.Random(0).sample(prose, count)
