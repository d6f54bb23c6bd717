"""What a lesson must not repeat from its run: the answer, the log, and anyone's details."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ...llm.phrases import Phrase, cased_words, shared_phrases, text_of, words
from ...llm.replies import UnusableReply
from ...model.lesson import Lesson
from ...model.trajectory import Trajectory
from ...reading.actions import Action, Kind
from ...reading.words import FUNCTION_WORDS, vocabulary, without_line_numbers
from ..slots import Slots
from .personal import PersonalValues
from .transcript import OWN_LABELS

# Words in a row that make a copy. A summary names the run's fixes as a lesson would, and a plain request
# is its own kind of task, so both get more room than an observation.
_OBSERVATION_WORDS = 8
_SUMMARY_WORDS = 12
_REQUEST_WORDS = 25
_WHOLE_LINE_WORDS = 4
_CODE_LINE_WORDS = 3
_STATEMENT_WORDS = 60  # A longer answer is a report, whose small numbers and names are not results.
_MAX_ERROR_LINE_CHARS = 300
_ACKNOWLEDGEMENTS = vocabulary("done ok okay finished complete completed success fixed all task")
_NAME = re.compile(r"(?<=[\w,:] )[*\"'`]*([A-ZÀ-Þ]\w+)|\b([A-ZÀ-Þ]\w+)(?=\** (?:is|was)\b)")


class Leaks:
    def __init__(self, run: Trajectory, actions: list[Action]) -> None:
        slots = Slots(run, actions)
        observations = dict.fromkeys((run.initial_observation, *(step.observation for step in run.attempts)))
        self._observations = list(map(words, observations))
        self._short_lines = {
            found
            for text in observations
            for line in text.splitlines()
            if _WHOLE_LINE_WORDS <= len(found := words(without_line_numbers(line))) < _OBSERVATION_WORDS
        }
        self._requests = list(map(words, (run.task, *run.follow_ups)))
        # An error's line and a command are what a lesson is made of, wherever else they appear.
        self._quotable = list(map(words, {*_error_lines(actions), *_commands(actions)}))
        self._edited = [words(text) for action in actions for e in action.edits for text in (e.old, e.new)]
        self._output, self._asked = _joined(self._observations), _joined(self._requests)
        self._typed = _joined(words(step.action) for step in run.attempts)
        self._answer = list(_answer_phrases(run, self._quotable, slots.is_coding))
        self._summary = words(run.answer)
        self._personal = PersonalValues(run, slots)

    def check(self, lesson: Lesson) -> None:
        text = text_of(lesson)
        said = words(text)
        joined = _joined([said])
        if any(_holds(joined, phrase) for phrase in self._answer) or self._copies(
            said, [self._summary], _SUMMARY_WORDS
        ):
            raise UnusableReply("A lesson gives away the run's answer.")
        if self._personal.are_in(text):
            raise UnusableReply("A lesson keeps a name, id or date from the run.")
        if (
            OWN_LABELS.search(text)
            or self._copies(said, self._observations, _OBSERVATION_WORDS)
            or self._copies(said, self._requests, _REQUEST_WORDS)
            or self._copies_a_line(said)
            or any(map(self._is_a_scrap, lesson.corrections))
            or any(self._is_scrap_of_output(words(step)) for step in lesson.workflow)
        ):
            raise UnusableReply("A lesson copies the log.")

    def _copies(self, said: Phrase, sources: Iterable[Phrase], size: int) -> bool:
        copied = shared_phrases(said, sources, size)
        return bool(copied and copied - shared_phrases(said, self._quotable, size))

    def _is_a_scrap(self, correction: str) -> bool:
        """A piece of the run with not a word added, however short, advises nothing."""
        said = words(correction)
        is_copied = _holds(self._output, said) or _holds(self._asked, said)
        return is_copied and not shared_phrases(said, self._quotable, len(said))

    def _is_scrap_of_output(self, step: Phrase) -> bool:
        """A step can be a piece of the run, if it is a piece that the agent typed."""
        is_short = _CODE_LINE_WORDS <= len(step) < _OBSERVATION_WORDS
        return is_short and _holds(self._output, step) and not _holds(self._typed, step)

    def _copies_a_line(self, said: Phrase) -> bool:
        for size in range(_WHOLE_LINE_WORDS, _OBSERVATION_WORDS):
            copied = shared_phrases(said, [said], size) & self._short_lines
            if copied and copied - shared_phrases(said, [*self._quotable, *self._edited], size):
                return True
        return False


def _joined(texts: Iterable[Phrase]) -> str:
    return "\n".join(f" {' '.join(text)} " for text in texts)


def _holds(joined: str, phrase: Phrase) -> bool:
    return bool(phrase) and _joined([phrase]) in joined


def _commands(actions: Sequence[Action]) -> Iterator[str]:
    for action in actions:
        if action.kind is Kind.COMMAND and action.command and not action.script:
            yield " ".join(action.command.words)


def _error_lines(actions: Sequence[Action]) -> Iterator[str]:
    """Each error's signature, and the line that it was taken from."""
    for action in actions:
        for signature in action.failure.all_signatures if action.failure else ():
            yield signature
            core = max(re.split(r"<\w+>|…", signature), key=len)
            if core.strip() and (at := action.output.find(core)) >= 0:
                start = max(action.output.rfind("\n", 0, at) + 1, at - _MAX_ERROR_LINE_CHARS // 3)
                yield action.output[start : start + _MAX_ERROR_LINE_CHARS].partition("\n")[0]


def _answer_phrases(run: Trajectory, quotable: Sequence[Phrase], is_coding: bool) -> Iterator[Phrase]:
    if re.search(r"^@@ -\d", run.answer, re.MULTILINE):
        added = map(words, re.findall(r"^\+(?!\+\+)(.*)", run.answer, re.MULTILINE))
        yield from (line for line in added if len(line) >= _CODE_LINE_WORDS)
        return
    answer = words(run.answer)
    if _ACKNOWLEDGEMENTS.issuperset(answer):
        return
    if FUNCTION_WORDS.issuperset(answer):  # `No` is also how many errors begin.
        yield from (("answer", *verb, *answer) for verb in ((), ("is",), ("was",)))
        return
    if len(answer) < _SUMMARY_WORDS:
        yield answer

    # A sentence gives its result away in the figures and names that the question did not have.
    asked = set(words(run.task))
    figures = {word for word in answer if word[0].isdigit()} - asked
    quoted = {word for phrase in quotable for word in phrase}
    if len(answer) > _STATEMENT_WORDS:
        results = {f for f in figures - quoted if len(f) > 2 and not (is_coding and "." in f)}
    else:
        names = {
            word.casefold() for match in _NAME.findall(run.answer) for word in cased_words("".join(match))
        }
        # A capital on a word that the answer also has without one is only a heading's.
        names -= asked | quoted | FUNCTION_WORDS | set(cased_words(run.answer))
        results = names | {f for f in figures if not (is_coding and f in quoted and len(f) > 2)}
    yield from ((result,) for result in results)
