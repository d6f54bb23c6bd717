"""What a lesson must not repeat from its run: the task's answer, and anyone's details."""

import re
from collections.abc import Iterator

from ...llm.phrases import Phrase, cased_words, phrases, words
from ...model.lesson import Lesson
from ...model.trajectory import Trajectory
from ...reading.words import FUNCTION_WORDS, vocabulary
from .excerpt import Excerpt
from .personal import PersonalValues

_BARE_ANSWER_WORDS = 4  # An answer this short is the result itself.
_STATEMENT_WORDS = 60  # A longer one is a report, whose small numbers and names are not results.
_CODE_LINE_WORDS = 4
_ACKNOWLEDGEMENTS = vocabulary("done ok okay finished complete completed success fixed all task tests pass")
_NAME = re.compile(r"(?<=[\w,:] )[*\"'`]*([A-ZÀ-Þ]\w+)|\b([A-ZÀ-Þ]\w+)(?=\** (?:is|was)\b)")
_STATED_RESULT = re.compile(r"\b(?:answer|result|flag)(?: is|:)[ *`\"']+(\S*\d\S*)", re.IGNORECASE)


class Leaks:
    def __init__(self, excerpt: Excerpt) -> None:
        actions = [action for attempt in excerpt.trail for action in attempt.actions]
        is_coding = excerpt.run.teammate or any(action.command or action.edits for action in actions)
        self._answers = set(_answers(excerpt.run, is_coding)) - {()}
        self._personal = PersonalValues(excerpt.run, is_coding)

    def doubt_about(self, lesson: Lesson) -> str:
        text = "\n".join((lesson.task, *lesson.lines, lesson.why, *lesson.when.commands, *lesson.when.paths))
        said = words(text)
        for size in {len(answer) for answer in self._answers} if not lesson.is_from_a_person else ():
            if not self._answers.isdisjoint(phrases(said, size)):
                return "It may give away the task's answer."
        if self._personal.are_in("\n".join((text, *lesson.when.errors))):
            return "It may keep someone's name, id or date."
        return ""


def _answers(run: Trajectory, is_coding: bool) -> Iterator[Phrase]:
    if re.search(r"^@@ -\d", run.answer, re.MULTILINE):
        added = map(words, re.findall(r"^\+(?!\+\+)(.*)", run.answer, re.MULTILINE))
        # A patch also holds the agent's scratch scripts, whose set-up may be just what a lesson teaches.
        is_scratch = "\nnew file mode" in run.answer
        yield from (line for line in added if len(line) >= _CODE_LINE_WORDS * (1 + is_scratch))
        return
    answer, asked = words(run.answer), set(words(run.task))
    yield from map(words, _STATED_RESULT.findall(run.answer))
    if (_ACKNOWLEDGEMENTS | FUNCTION_WORDS).issuperset(answer):  # `No` is also how many errors begin.
        yield from (("answer", *verb, *answer) for verb in ((), ("is",), ("was",)) if answer)
    elif len(answer) <= _BARE_ANSWER_WORDS and not run.teammate:
        yield answer
    if is_coding:
        return

    # A sentence gives its result away in the figures and names that the question did not have.
    results = {word for word in answer if word[0].isdigit()}
    if len(answer) > _STATEMENT_WORDS:
        results = {figure for figure in results if len(figure) > 2}
    else:
        names = {
            word.casefold() for match in _NAME.findall(run.answer) for word in cased_words("".join(match))
        }
        # A capital on a word that the answer also has without one is only a heading's.
        results |= names - FUNCTION_WORDS - set(cased_words(run.answer))
    yield from ((result,) for result in results - asked)
