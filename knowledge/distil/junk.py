"""Tells the lessons that the first release's distiller wrote, and that no writer would now, by their form."""

import re

from ..matching.errors import error_cues
from ..model.lesson import Lesson
from ..reading.words import FUNCTION_WORDS, words_in

_CODE = re.compile(r"`([^`]+)`")
_SLOT = re.compile(r"<\w+>")
# Every step that it wrote for a coding run began so. Those for text games and tool calls still stand.
_TEMPLATE = re.compile(r"(?:Run|Write|Add|Replace|Remove|Call) |Make the change in the source")
_FORMS = {
    r"^Make the change in the source$|^Write `<file>": "It only retells one run.",
    r"^Call `[^`]+` again(?: with a different|$)": "It says only to try again.",
    r"^Run `(?:sudo )?rm -": "It advises deleting files, on the evidence of one run.",
    r"^Run `\S+(?: <\w+>)+`$": "A slot has erased its remedy.",
}
_INSTALL = re.compile(r"\b(?:install|add)\b(?: -\S+)* ([\w.@/-]+)")


def why_junk(lesson: Lesson, is_from_a_run: bool = False) -> str:
    """Empty for a lesson that a person wrote, or that may be worth keeping."""
    is_distilled = not (lesson.origin or lesson.kind) and (lesson.verified or is_from_a_run)
    if not (is_distilled and lesson.workflow and all(map(_TEMPLATE.match, lesson.workflow))):
        return ""
    for form, reason in _FORMS.items():
        if any(re.search(form, step) for step in lesson.workflow):
            return reason
    if all(step.startswith("Call ") for step in lesson.workflow):
        return ""
    if not error_cues(lesson):
        return "It only retells one run."
    error = words_in(_SLOT.sub("", lesson.task)) - FUNCTION_WORDS
    code = " ".join(_CODE.findall("\n".join(lesson.workflow)))
    if len(lesson.workflow) == 1 and (installed := _INSTALL.search(code)) and words_in(installed[1]) <= error:
        return "Its error already says what to install."
    if error.isdisjoint(words_in(_SLOT.sub("", code))):
        return "Nothing ties its remedy to its error."
    return ""
