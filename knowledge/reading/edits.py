"""Changes to files, however they were made, and the least text that shows one."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Any

from ..privacy.redaction import redact
from .shell import Command, unquote
from .words import code, words_added, words_in

_PATH_KEYS = ("file_path", "path", "filename", "file", "target_file")
_OLD_KEYS = ("old_string", "old_str", "oldString", "old_text")
_NEW_KEYS = ("new_string", "new_str", "newString", "new_text", "insert_text")
_CONTENT_KEYS = ("content", "file_text", "contents", "text")
# A file's heading. Only as a pair are `---` and `+++` one: alone, `--- x` is the removal of SQL's `-- x`.
_PATCH_FILE = re.compile(
    r"^(?:\*\*\* (?:Update|Add) File: |--- .*\n\+\+\+ (?:b/)?(?=.*\n@@))(\S+).*$", re.MULTILINE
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
_TRACING = re.compile(r"(?:e?print(?:ln|f)?!?|console\.\w+|log(?:ger|ging)?\.\w+|fmt\.Print\w*|dbg!)\(")
_TOKEN = re.compile(r"[\w.]+|.")
_MAX_COMPARED_LINES = 400  # difflib is quadratic at worst.
_MAX_CHANGED_LINES = 3
_MAX_COMBINED_EDITS = 20
_MAX_SHOWN_CHARS = 160
_SHORT_LINE_CHARS = 40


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


UNSEEN_EDIT = Edit("", "", "")  # Something changed, and the log does not show what.


@dataclass(frozen=True, slots=True)
class Change:
    old: str
    new: str
    line: str  # The changed lines in full, before and after.
    file: str = ""

    @property
    def added(self) -> set[str]:
        return words_added(self.old, self.new)

    @property
    def removed(self) -> set[str]:
        return words_added(self.new, self.old)

    @property
    def is_import(self) -> bool:
        return all(map(_IMPORT.match, (self.new or self.old).split("\n")))

    @property
    def is_in_settings(self) -> bool:
        return bool(_SETTINGS.fullmatch(self.file))

    def __str__(self) -> str:
        where = f" in {code(self.file)}" if self.is_in_settings else ""
        if self.old and self.new:
            return f"Replace {code(self.old)} with {code(self.new)}{where}"
        return f"Add {code(self.new)}{where}" if self.new else f"Remove {code(self.old)}{where}"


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


def net_changes(edits: list[Edit], after: Sequence[Edit] = ()) -> list[Change]:
    """What the edits came to, where one wrote over another or over those that they came `after`."""
    earlier = Counter(_all_changes(_combined(after)))
    found = []
    for change in _all_changes(_combined([*after, *edits])):
        earlier[change] -= 1
        if earlier[change] < 0:
            found.append(change)
    return found


def abandoned(edits: list[Edit]) -> Iterator[Change]:
    """Changes whose new text a later edit took out again."""
    kept = words_in(" ".join(change.line for change in net_changes(edits)))
    for change in _all_changes(edits):
        if not change.added <= kept:
            yield change
        kept |= change.removed  # Putting that back is no attempt of its own.


def _all_changes(edits: Sequence[Edit]) -> Iterator[Change]:
    return (change for edit in edits for change in changes(edit))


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


def changes(edit: Edit) -> Iterator[Change]:
    """The edit's small changes, redacted. A large one is the project's own work, and is left out."""
    file = file_name(edit.path)
    if edit.whole_file and not edit.old and not _SETTINGS.fullmatch(file):
        return
    if edit.old.split() == edit.new.split() and (tabs := edit.new.count("\t") - edit.old.count("\t")):
        was, now = ("<spaces>", "<tab>") if tabs > 0 else ("<tab>", "<spaces>")
        yield Change(was, now, f"{was}\n{now}", file)
        return
    old, new = _differing(_lines(edit.old), _lines(edit.new))
    if max(len(old), len(new)) > _MAX_COMPARED_LINES:
        return
    for tag, i, i_end, j, j_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        before, after = old[i:i_end], new[j:j_end]
        if tag == "equal" or max(len(before), len(after)) > _MAX_CHANGED_LINES:
            continue
        pairs = (
            zip(before, after, strict=True)
            if len(before) == len(after)
            else [map("\n".join, (before, after))]
        )
        for old_text, new_text in pairs:
            change = _narrow(old_text, new_text)
            if not change.old and _TRACING.match(change.new):
                continue
            if max(len(change.old), len(change.new)) <= _MAX_SHOWN_CHARS:
                yield replace(change, file=file)


def _lines(text: str) -> list[str]:
    stripped = (line.strip() for line in redact(text).split("\n"))
    return [line for line in stripped if line and not line.startswith(("# ", "// "))]


def _differing(old: list[str], new: list[str], margin: int = 0) -> tuple[list[str], list[str]]:
    """Both lists without what they share at either end, but for `margin` items."""
    shortest = min(len(old), len(new))
    start = next((i for i in range(shortest) if old[i] != new[i]), shortest)
    end = next((i for i in range(shortest - start) if old[-1 - i] != new[-1 - i]), shortest - start)
    start, end = max(0, start - margin), max(0, end - margin)
    return old[start : len(old) - end], new[start : len(new) - end]


def _narrow(old: str, new: str) -> Change:
    line = f"{old}\n{new}"
    if not old or not new or _IMPORT.match(old):
        return Change(old, new, line)
    tokens = _TOKEN.findall(old), _TOKEN.findall(new)
    before, after = _differing(*tokens)
    if len(before) == len(after) == 1 and "." in before[0].strip("."):  # A qualified name needs no context.
        return Change(before[0], "".join(after), line)
    if len(old) <= _SHORT_LINE_CHARS:
        return Change(old, new, line)
    if not before or not after:
        before, after = _differing(*tokens, margin=4)
    pieces = "".join(before).strip(), "".join(after).strip()
    if not all(map(_is_balanced, pieces)) and max(len(old), len(new)) <= _MAX_SHOWN_CHARS:
        pieces = old, new
    return Change(*pieces, line)


def _is_balanced(text: str) -> bool:
    brackets = all(text.count(left) == text.count(right) for left, right in ("()", "[]", "{}"))
    return brackets and text.count("'") % 2 == text.count('"') % 2 == 0
