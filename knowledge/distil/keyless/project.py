"""Tells what belongs to the run's project from what belongs to its dependencies, by what the run showed."""

import re
from dataclasses import replace
from functools import cached_property

from ...model.trajectory import Trajectory
from ...reading.actions import Action, Kind
from ...reading.edits import Change, path_in
from ...reading.errors import DEPENDENCY_FOLDER, Failure
from ...reading.words import vocabulary, words_in

_PATCH = re.compile(r"^(?:diff --git|\+\+\+ )", re.MULTILINE)
_DEFINITION = re.compile(r"\b(?:def|class|fn|func|function|struct|enum|interface) (\w+)|\bself\.(\w+) = ")
_VARIABLE = re.compile(r"(?:^[ \t+-]*+|\b(?:let mut|let|const|var|for) |\d[:→\t] *+)(\w+) (?:=|in|of) ", re.M)
_PARAMETERS = re.compile(r"\b(?:def|fn|function) \w+\(([^()]{1,500})")
_ALIAS = re.compile(r"\bimport ([\w.]+) as (\w+)")
_LITERAL_OR_NAME = re.compile(r"""('[^'\n]{3,}'|"[^"\n]{3,}")|(?<![\w.:<'"])([A-Za-z_]\w*)(?![\w=])""")
_CONVENTIONAL_ALIASES = vocabulary("np pd plt sns tf nn nx sp sa xr dt jnp pl pa st mpl tk")
_KEYWORDS = vocabulary("self this import from as use crate super def return none const let var")
_BASIC_TYPES = vocabulary("int str float list dict tuple set bool bytes")
_SLOTS = ("<x>", "<y>", "<z>")


class Project:
    def __init__(self, run: Trajectory, actions: list[Action]) -> None:
        # Some agents submit by printing the patch.
        ends = (run.answer, *(step.observation for step in run.steps[-1:] if "SUBMIT" in step.action))
        self.patch = next(filter(_PATCH.search, ends), "")
        self._actions = actions

    def is_lesson(self, change: Change, failure: Failure) -> bool:
        """False for the repair of the project's own bug, which helps no one else and may be the answer."""
        added = change.added - _KEYWORDS
        own = {name.lower() for name in self._defined}
        called = words_in(" ".join(re.findall(r"(\w+)\(\)", failure.signature)))
        if failure.raised_by == "project" and not change.is_in_settings:
            return False
        if called & own or (added and added <= own | {name.lower() for name in self._variables}):
            return False
        if not self._is_submitted(change) or change.is_in_settings:
            return True
        # An agent reads a project's own interface before it repairs a use of it, and this one it never saw.
        names = failure.names if failure.raised_by == "dependency" else failure.quoted
        swaps_named = names & (change.removed | (added - _BASIC_TYPES))
        adapts = swaps_named or change.is_import or failure.is_retired
        return bool(adapts) and not failure.is_about_data and not added & own

    def portable(self, change: Change, failure: Failure) -> Change:
        """The change with libraries under their own names, and slots for the project's names and texts."""
        if change.is_import or change.is_in_settings:
            return change
        aliases = dict(self._aliases)
        if missing := re.search(r"module '([\w.]+)' has no attribute '(\w+)'", failure.signature):
            used = re.findall(rf"(?<![\w.])(\w+)\.{missing[2]}\b", change.old)
            aliases |= dict.fromkeys(used, missing[1])
        unchanged = set(_LITERAL_OR_NAME.findall(change.old)) & set(_LITERAL_OR_NAME.findall(change.new))
        slots: dict[str, str] = {}

        def general(match: re.Match[str]) -> str:
            literal, name = match.groups("")
            if name in aliases and match.string.startswith(".", match.end()):
                return name if name in _CONVENTIONAL_ALIASES else aliases[name]
            if (literal, name) not in unchanged or words_in(match[0]) & failure.names:
                return match[0]
            if literal:
                return f"{literal[0]}<text>{literal[0]}"
            if name not in self._variables or name in _KEYWORDS:
                return name
            return slots.setdefault(name, _SLOTS[len(slots)] if len(slots) < 3 else f"<x{len(slots) + 1}>")

        old, new = (_LITERAL_OR_NAME.sub(general, text) for text in (change.old, change.new))
        return replace(change, old=old, new=new)

    def _is_submitted(self, change: Change) -> bool:
        return all(line in self.patch for line in (change.new or change.old).split("\n"))

    @cached_property
    def _source(self) -> str:
        texts = [self.patch]
        for action in self._actions:
            place = " ".join(action.command.words) if action.command else path_in(action.arguments)
            if action.kind is Kind.LOOK and not DEPENDENCY_FOLDER.search(place):
                texts += (line for line in action.output.split("\n") if not DEPENDENCY_FOLDER.search(line))
            texts += (action.script, *(text for edit in action.edits for text in (edit.old, edit.new)))
        return "\n".join(texts)

    @cached_property
    def _defined(self) -> set[str]:
        return set(map("".join, _DEFINITION.findall(self._source)))

    @cached_property
    def _variables(self) -> set[str]:
        parameters = ",".join(_PARAMETERS.findall(self._source))
        return {*_VARIABLE.findall(self._source), *re.findall(r"(?:^|,)[\s*]*+(\w+)", parameters)}

    @cached_property
    def _aliases(self) -> dict[str, str]:
        return {alias: module for module, alias in _ALIAS.findall(self._source)}
