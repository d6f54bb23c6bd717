"""What a team has written down already, as lessons: assistants' rules files, runbooks and our own export."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations
from pathlib import Path, PurePath, PurePosixPath

from ..model.lesson import MAX_CUE_CHARS, MAX_CUES, MAX_LINE_CHARS, MAX_LINES, MAX_TOTAL_CHARS, Cues, Lesson
from ..plain import plain
from ..reading.words import shorten, vocabulary
from .exported import exported_lessons, is_export
from .json_object import Fault
from .markdown_blocks import blocks_in, front_matter
from .rule_cues import CONDITION, Mention, is_exact, leading_words, mentions
from .written_rules import Advice, advice_in

# The group is the folder that the file's rules are for. A person's own `CLAUDE.local.md` is not the team's.
_ASSISTANTS_FILE = re.compile(
    r"(?P<folder>(?:[^/]*/)*?)(?:(?:\.claude/|\.gemini/)?(?:AGENTS|CLAUDE|GEMINI)\.md|\.cursorrules"
    r"|\.cursor/rules/.+\.mdc?|\.claude/rules/.+\.md"
    r"|\.github/copilot-instructions\.md|\.github/instructions/.+\.instructions\.md)"
)
_SUFFIXES = (".md", ".mdc", ".markdown")
_DEPENDENCIES = vocabulary(
    "node_modules bower_components vendor third_party site-packages venv target dist __pycache__ Pods"
)
_ASSISTANTS_FOLDERS = (".claude", ".cursor", ".gemini", ".github")
_GLOB_FIELDS = ("globs", "paths", "applyTo")  # Cursor's, Claude Code's and Copilot's.
_GLOB = re.compile(r"""(?:\{[^{}]*+\}|[^\s,"'{}\[\]])++""")
_FILES_NAME = re.compile(r"(?:AGENTS|CLAUDE|GEMINI)(?:\.md)?\b.*|.*\b(?:Copilot|Agent) Instructions", re.I)
_REASON = re.compile(
    r"[\s*_(]*\b(?:Why|Reason|Rationale)[*_]*:[*_\s]*|,? because (?=[^`]*(?:`[^`]*`[^`]*)*$)"
)
_HEADING_NOISE = re.compile(r"^[^\w`.]*+(?:\d+[.)] )?(?:(?:runbook|playbook|procedure): *)?|\*\*|:$", re.I)
_MAX_TASK_PART = 100
ANY_WORK = "Working in this repository"  # The situation of a rule that stands under no heading.


def is_rules_file(path: str | PurePath) -> bool:
    """Whether a file that a person names is for `lessons_in`, and so no log. Any Markdown file is."""
    path = PurePath(path)
    return path.suffix.lower() in _SUFFIXES or path.name == ".cursorrules"


def rules_files_in(folder: str | Path) -> list[Path]:
    """The assistants' rules files below a folder, sorted. Other Markdown is read only where it is named."""
    top = Path(folder)
    found: dict[str, Path] = {}
    for parent, folders, names in os.walk(top):
        folders[:] = sorted(name for name in folders if _is_ours(Path(parent, name)))
        for name in sorted(filter(is_rules_file, names)):
            file = Path(parent, name)
            real = os.path.realpath(file)
            is_inside = Path(real).is_relative_to(os.path.realpath(top))  # A link may lead to private notes.
            if _ASSISTANTS_FILE.fullmatch(file.absolute().as_posix()) and is_inside and file.is_file():
                found.setdefault(real, file)  # CLAUDE.md is often a link to AGENTS.md.
    return sorted(found.values())


def lessons_in(text: str, source: str) -> list[Lesson]:
    """One lesson for each rule or procedure. `source` is the file's path from its repository's root.

    Raises `UnreadableRun` for an export that was edited into an invalid lesson.
    """
    text = plain(text.replace("\r\n", "\n").replace("\r", "\n"))
    if not is_export(text):
        text = text.replace("\xa0", " ")  # Text pasted from a wiki has no-break spaces.
    try:
        lessons = list(exported_lessons(text) if is_export(text) else _written_lessons(text, source))
    except Fault as fault:
        raise fault.naming(source) from None
    return [replace(lesson, origin="person", source=source) for lesson in dict.fromkeys(lessons)]


def _is_ours(folder: Path) -> bool:
    """Not a dependency, a tool's cache, or another repository or worktree that lies inside this one."""
    if folder.name in _DEPENDENCIES or (folder.name[0] == "." and folder.name not in _ASSISTANTS_FOLDERS):
        return False
    return not any(os.path.lexists(folder / mark) for mark in (".git", "pyvenv.cfg"))


def _written_lessons(text: str, source: str) -> Iterator[Lesson]:
    fields, body = front_matter(text)
    placed = _ASSISTANTS_FILE.fullmatch(source.replace("\\", "/").removeprefix("./"))
    folder = placed["folder"] if placed and not re.match(r"/|\.\./|~|\w:", source) else ""
    globs = [_from_root(glob, folder) for glob in _globs(fields)] or ([f"{folder}**"] if folder else [])
    found = list(advice_in(blocks_in(body), is_runbook=not placed))
    named = [[mention for line in advice.lines for mention in mentions(line)] for advice in found]
    advised = _advised(mention for each in named for mention in each)
    subject = " ".join(fields.get("description", ())).strip("\"'.")
    subject = subject or (
        (f"Working in {folder}" if folder else ANY_WORK) if placed else PurePosixPath(source).stem
    )
    for advice, its_mentions in zip(found, named, strict=True):
        situation = _situation(advice.headings, keeps_title=not placed) or shorten(
            subject, 2 * _MAX_TASK_PART
        )
        when = _forbidden(advice, its_mentions, folder, bool(globs), advised) or _cues(
            its_mentions, folder, globs
        )
        for lines in _within_limits(advice.lines):
            if advice.is_procedure:
                yield Lesson(situation, workflow=lines, kind="workflow", when=when)
            else:
                rule, why = _with_reason(lines[0]) if len(lines) == 1 else (lines[0], "")
                task = f"{situation}: {_topic(rule.removeprefix(advice.lead).strip())}".removesuffix(": ")
                yield Lesson(task, corrections=(rule, *lines[1:]), kind="rule", why=why, when=when)


def _globs(fields: dict[str, list[str]]) -> list[str]:
    if fields.get("alwaysApply") == ["true"]:
        return []
    globs: list[str] = []
    for given in _GLOB.findall(",".join(value for name in _GLOB_FIELDS for value in fields.get(name, ()))):
        pending = [given]
        while pending and len(globs) < MAX_CUES:  # `*.{ts,tsx}` is two.
            glob = pending.pop(0)
            if choice := re.search(r"\{([^{}]*)\}", glob):
                pending[:0] = [glob.replace(choice[0], each.strip(), 1) for each in choice[1].split(",")]
            elif not glob.startswith("!"):
                globs.append(glob.removeprefix("./").lstrip("/"))
    return [] if {"*", "**", "**/*", "**/*.*"} & set(globs) else globs


def _from_root(path: str, folder: str) -> str:
    """A nested file names paths from its own folder, unless they plainly begin at the root."""
    if path.endswith("/"):
        path += "**"
    if not folder or path.startswith(folder.partition("/")[0] + "/"):
        return path
    return folder + path if "/" in path else f"{folder}**/{path}"


def _situation(headings: tuple[str, ...], keeps_title: bool) -> str:
    """The two nearest headings. An assistant's file is titled after its project, which says little."""
    names = [shorten(_HEADING_NOISE.sub("", text), _MAX_TASK_PART) for text in headings]
    names = [name for name in names if name and not _FILES_NAME.fullmatch(name)]
    if len(names) > 1 and len(names) == len(headings) and (not keeps_title or " " not in names[0]):
        del names[0]
    situation = " > ".join(names[-2:])
    return situation[:1].upper() + situation[1:]


def _topic(rule: str) -> str:
    """Its first sentence, so that the rules under one heading are not taken for one situation."""
    opening = re.sub(r"(`[^`]*`)|\*\*", lambda found: found[1] or "", rule.partition("\n")[0])
    sentence = re.split(r"(?<!e\.g)(?<!i\.e)[.!;](?: |$)", opening, maxsplit=1)[0]
    return "" if sentence.startswith("```") else shorten(sentence.rstrip(":*"), _MAX_TASK_PART)


def _with_reason(rule: str) -> tuple[str, str]:
    """Splits off a reason that ends the rule. One that more advice follows stays where it is."""
    found = _REASON.search(rule)
    why = rule[found.end() :].strip() if found else ""
    if not found or not found.start() or not why or len(why) > MAX_CUE_CHARS or "\n" in rule:
        return rule, ""
    is_inline = "because" in found[0]
    if is_inline and (
        re.search(r'[.;:,)] |"', why) or re.search(r"\b(?:just|only|not)$", rule[: found.start()])
    ):
        return rule, ""
    return rule[: found.start()].rstrip(" ;:"), why.removesuffix(")") if "(" in found[0] else why


def _advised(named: Iterable[Mention]) -> set[str]:
    """Each part of the commands that the file does not ban. A ban on `pytest` would hit `uv run pytest`."""
    parts: set[str] = set()
    for mention in named:
        words = mention.text.split()[:12]
        if mention.is_command and not mention.banned and len(words) > 1:
            parts.update(" ".join(words[start:end]) for start, end in combinations(range(len(words) + 1), 2))
    return parts


def _forbidden(advice: Advice, named: list[Mention], folder: str, is_local: bool, advised: set[str]) -> Cues:
    """Cues that forbid hold nothing else, since `forbids` speaks of them all."""
    if advice.is_procedure or any(map(CONDITION.search, (*advice.lines, *advice.headings))):
        return Cues()
    commands, paths = [], []
    for mention in named:
        if mention.banned and not mention.is_command:
            paths.append(_from_root(mention.text, folder))
        # A command's cue cannot say "in this folder", nor "but for the use that this file advises".
        elif mention.banned and not is_local and is_exact(mention.text) and mention.text not in advised:
            commands.append(mention.text)
    return Cues(_fitting(commands), _fitting(paths), forbids=True)


def _cues(named: list[Mention], folder: str, globs: list[str]) -> Cues:
    commands = [cue for mention in named if mention.is_command for cue in leading_words(mention.text)]
    paths = [_from_root(mention.text, folder) for mention in named if not mention.is_command]
    return Cues(_fitting(commands), _fitting(globs + paths))


def _fitting(cues: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(cue for cue in cues if len(cue) <= MAX_CUE_CHARS))[:MAX_CUES]


def _within_limits(lines: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Nothing is cut off: a long line goes on in the next, and a very long procedure in another lesson."""
    part: list[str] = []
    for line in lines:
        for piece in re.findall(rf"(?s)\S.{{0,{MAX_LINE_CHARS - 1}}}(?=\s|$)|\S{{{MAX_LINE_CHARS}}}", line):
            if len(part) == MAX_LINES or sum(map(len, part)) + len(piece) > MAX_TOTAL_CHARS - 1_000:
                yield tuple(part)
                part = []
            part.append(piece.strip())
    if part:
        yield tuple(part)
