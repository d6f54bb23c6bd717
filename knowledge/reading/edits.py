"""Changes to files, however they were made."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Any

from .shell import Command, unquote
from .words import words_added

_PATH_KEYS = ("file_path", "path", "filename", "file", "target_file")
_OLD_KEYS = ("old_string", "old_str", "oldString", "old_text")
_NEW_KEYS = ("new_string", "new_str", "newString", "new_text", "insert_text")
_CONTENT_KEYS = ("content", "file_text", "contents", "text")
# A file's heading. With no `+++` under it, `--- x` is the removal of SQL's `-- x`.
_PATCH_FILE = re.compile(
    r"^(?:\*\*\* (?:Update|Add) File: |(?:--- .*\n)?\+\+\+ (?:b/)?)(\S+).*$", re.MULTILINE
)
_SUBSTITUTION = re.compile(
    r"(?<![\d,$])[\d,$]*+s([/|#@,])((?:(?!\1)[^\\]|\\.)*+)\1((?:(?!\1)[^\\]|\\.)*+)\1\w*", re.DOTALL
)
_INSERTION = re.compile(r"(?:\d+|\$|/[^/]*/) ?[ia][\\ ]*+\n?(.+)", re.DOTALL)
_REPLACE_CALL = re.compile(r"""\.replace\((['"])(.{1,200}?)\1, ?(['"])(.{0,200}?)\3[,)]""")
_IMPORT = re.compile(r"(?:from|import|use|using|#include)\b|.*\brequire\(")
# Files that say how a project is built and run, and not what it does.
_SETTINGS = re.compile(
    r"setup\.(?:py|cfg)|(?:pyproject|Cargo)\.toml|requirements[\w-]*\.txt|(?:tox|pytest)\.ini|conftest\.py"
    r"|(?:package|tsconfig)\.json|go\.mod|pom\.xml|build\.gradle|Makefile|CMakeLists\.txt|Dockerfile|Gemfile"
    r"|\.\w+rc(?:\.\w+)?|[\w.-]+\.config\.\w+|(?:build|settings)\.gradle(?:\.kts)?|meson\.build|mypy\.ini"
)
# Files that no build or run reads.
_PAPERWORK = re.compile(
    r".*\.(?:md|rst|adoc)|README.*|CHANGE.*|NEWS.*|LICEN[CS]E.*|\.git(?:ignore|attributes)"
)
# What tells the interpreter how to read a file: `# coding: utf-8`, `from __future__ import annotations`.
DIRECTIVE = re.compile(r"# (?:-\*- )?[a-z_]+[:=] ?[\w.-]+(?: -\*-)?|from __future__ import \w+")
_MAX_COMPARED_LINES = 400  # difflib is quadratic at worst.
_MAX_CHANGED_LINES = 3
_MAX_COMBINED_EDITS = 20


@dataclass(frozen=True, slots=True)
class Edit:
    path: str
    old: str
    new: str
    whole_file: bool = False
    sweeping: bool = False  # A search and replace, which also changes places that the agent never saw.

    @property
    def is_paperwork(self) -> bool:
        return bool(_PAPERWORK.fullmatch(file_name(self.path)))

    @property
    def is_of_settings(self) -> bool:
        return bool(_SETTINGS.fullmatch(file_name(self.path)))


UNSEEN_EDIT = Edit("", "", "")  # Something changed, and the log does not show what.


@dataclass(frozen=True, slots=True)
class Change:
    old: str
    new: str

    @property
    def added(self) -> set[str]:
        return words_added(self.old, self.new)

    @property
    def is_import(self) -> bool:
        return all(map(_IMPORT.match, (self.new or self.old).split("\n")))


def file_name(path: str) -> str:
    return path.strip("'\"").rpartition("/")[2]


def path_in(arguments: Mapping[str, Any]) -> str:
    return _first(arguments, _PATH_KEYS)


def edits_in_call(arguments: Mapping[str, Any]) -> list[Edit]:
    path = path_in(arguments)
    for value in arguments.values():
        if isinstance(value, str) and value.lstrip().startswith(("*** Begin Patch", "diff --git", "--- ")):
            return edits_in_patch(value)
    several = arguments.get("edits")
    pieces = [piece for piece in several if isinstance(piece, Mapping)] if isinstance(several, list) else []
    edits = [
        Edit(
            path, _first(piece, _OLD_KEYS), _first(piece, _NEW_KEYS), sweeping=bool(piece.get("replace_all"))
        )
        for piece in pieces or [arguments]
        if _first(piece, _OLD_KEYS) or _first(piece, _NEW_KEYS)
    ]
    if not edits and path and (content := _first(arguments, _CONTENT_KEYS)):
        return [Edit(path, "", content, whole_file=True)]
    return edits


def edits_in_patch(patch: str) -> list[Edit]:
    _, *sections = _PATCH_FILE.split(patch)
    edits = []
    for path, body in zip(sections[::2], sections[1::2], strict=True):
        lines = body.split("\n")
        old, new = ("\n".join(line[1:] for line in lines if line[:1] in (" ", sign)) for sign in "-+")
        edits.append(Edit(path, old, new, whole_file=not old.strip()))
    return edits


def edits_in_command(command: Command) -> list[Edit]:
    words = [unquote(word) for word in command.core]
    if edits := edits_in_script(command.script):
        return edits
    if command.writes and not command.writes.startswith("/dev/") and command.only_looks:
        typed = " ".join(map(unquote, command.operands)) if command.program in ("echo", "printf") else ""
        text = command.stdin or typed.replace("\\n", "\n")
        return [Edit(command.writes, "", text, whole_file=not command.appends)] if text else []
    if command.program in ("apply_patch", "patch") or words[:2] == ["git", "apply"]:
        return edits_in_patch(command.stdin or words[-1]) or [UNSEEN_EDIT]
    if {"sed", "perl"}.isdisjoint(words) or not any(
        re.match(r"-[a-zE]{0,2}i\b|--in-place", w) for w in words
    ):
        return []
    path = "" if command.program == "find" else words[-1]
    edits, typed_words = [], set(command.words)
    for word in words[1:]:
        for match in _SUBSTITUTION.finditer(word) if _SUBSTITUTION.match(word) else ():
            edits.append(Edit(path, _literal(match[2]), _literal(match[3]), sweeping=True))
        if word != path and (insertion := _INSERTION.fullmatch(word)) and f"'{word}'" in typed_words:
            edits.append(Edit(path, "", _literal(insertion[1])))
    # A pattern with wildcards or groups does not say what the text was.
    literal = [edit for edit in edits if not re.search(r"\.[*+]|\[\^|\\\d", edit.old + edit.new)]
    return literal or [Edit(path, "", "", sweeping=True)]


def edits_in_script(script: str) -> list[Edit]:
    """For a script that reads a file, replaces text in it and writes it back."""
    if not all(re.search(cue, script) for cue in (r"\.read", r"\.write", r"\.replace\(|re\.sub\(|lines\[")):
        return []
    return [Edit("", match[2], match[4], sweeping=True) for match in _REPLACE_CALL.finditer(script)] or [
        UNSEEN_EDIT
    ]


def _literal(pattern: str) -> str:
    text = re.sub(r"^\^|\\[b<>]|\$$", "", pattern).replace("\\n", "\n").replace("\\t", "\t")
    return re.sub(r"\\(\W)", r"\1", text)


def _first(arguments: Mapping[str, Any], keys: tuple[str, ...]) -> str:
    return next((value for value in map(arguments.get, keys) if isinstance(value, str)), "")


def net_changes(edits: Sequence[Edit]) -> list[Change]:
    """The edits' small changes, taken together: `a` to `b` and then `b` to `c` is `a` to `c`."""
    found: list[Change] = []
    for edit in _combined(edits):
        found += _changes(edit)
    return found


def _combined(edits: Sequence[Edit]) -> list[Edit]:
    combined: list[Edit] = []
    for edit in edits:
        for index in reversed(range(len(combined))[-_MAX_COMBINED_EDITS:]):
            prior = combined[index]
            if prior.path and edit.path and file_name(prior.path) != file_name(edit.path):
                continue
            if prior.old and (new := _swapped(prior.new, edit.old, edit.new)) is not None:
                combined[index] = replace(prior, new=new)
                break
            if prior.old and not prior.sweeping and (old := _swapped(edit.old, prior.new, prior.old)):
                combined[index] = replace(edit, old=old)
                break
        else:
            combined.append(edit)
    return combined


def _swapped(text: str, part: str, replacement: str) -> str | None:
    """None unless `part` is in the text, and not as a piece of a longer name."""
    before, found, after = text.partition(part) if part.strip() else ("", "", "")
    is_cut = any(re.fullmatch(r"\w\w", seam) for seam in (before[-1:] + part[:1], part[-1:] + after[:1]))
    return before + replacement + after if found and not is_cut else None


def _changes(edit: Edit) -> Iterator[Change]:
    """A large change, or a new source file, is the project's own work, and is left out."""
    if edit.whole_file and not edit.old and not edit.is_of_settings:
        return
    old, new = _differing(_lines(edit.old), _lines(edit.new))
    if max(len(old), len(new)) > _MAX_COMPARED_LINES:
        return
    for tag, i, i_end, j, j_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        before, after = old[i:i_end], new[j:j_end]
        if tag == "equal" or max(len(before), len(after)) > _MAX_CHANGED_LINES:
            continue
        if len(before) == len(after):
            yield from map(Change, before, after)
        else:
            yield Change("\n".join(before), "\n".join(after))


def _lines(text: str) -> list[str]:
    stripped = (line.strip() for line in text.split("\n"))
    return [line for line in stripped if line and not _is_remark(line)]


def _is_remark(line: str) -> bool:
    return line.startswith(("# ", "// ")) and not DIRECTIVE.fullmatch(line)


def _differing(old: list[str], new: list[str]) -> tuple[list[str], list[str]]:
    """Both lists without the lines that they share at either end."""
    shortest = min(len(old), len(new))
    start = next((i for i in range(shortest) if old[i] != new[i]), shortest)
    end = next((i for i in range(shortest - start) if old[-1 - i] != new[-1 - i]), shortest - start)
    return old[start : len(old) - end], new[start : len(new) - end]
