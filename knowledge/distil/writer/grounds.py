"""What code can tell of whether a run bears a lesson out: above all, that its commands are in the run."""

import json
import re

from ...llm.phrases import code_in, content_words, flags_in, phrases, text_of, without_slots, words
from ...model.lesson import Lesson
from ...reading.actions import without_guidance
from ...reading.programs import FETCHING_TOOL, Role, has_role
from ..keyless.rules.markers import NEGATION
from ..moments.trail import Attempt
from .excerpt import Excerpt

_COMMAND = re.compile(r"(?:[A-Z_]+=\S* +)*(?!from |import )([a-z.][\w./+-]*) +[^\s=(]")
_UNQUOTED = re.compile(r"(?<!\S)[a-z][\w.-]{0,40}(?: --?[A-Za-z][\w-]*)+")
_CLAUSE_END = re.compile(r"[;:,.] |\b(?:but|then)\b")
_NO_ADVICE = re.compile(r"(?i)\b(?:if|when|where|without|replace)\b")
_WEAKENS = re.compile(
    r"--no-verify|--no-gpg-sign|--insecure|--no-check-certificate"
    r"|--trusted-host|verify ?= ?False|ssl-?verify\W+false"
    r"|strict-ssl\W+false|REJECT_UNAUTHORIZED=0|type: ?ignore"
    r"|\bnoqa\b|\bnolint\b|-disable\b|@ts-(?:ignore|nocheck)"
    r"|\.(?:skip|xfail)\b|--deselect|-DskipTests|\|\| ?true"
    r"|--exit-zero|\bHUSKY=0|\bSKIP=|--cov-fail-under|-Wno-error",
    re.IGNORECASE,
)
_QUOTED_WORDS = 5


def recommended(line: str) -> list[str]:
    """The code in a line, less what it warns of: of "Use `pnpm add`, not `npm i`", only `pnpm add`."""
    advised, end = [], 0
    for code in code_in(line):
        start = line.index(f"`{code}", end)  # The same code may stand in a condition, and then as advice.
        end = start + len(code) + 2
        clause = _CLAUSE_END.split(re.sub(r"`[^`]*`", "X", line[:start]))[-1]
        if not (NEGATION.search(clause) or _NO_ADVICE.search(clause)):
            advised.append(code.strip())
    return advised


def advised_code(lesson: Lesson) -> list[str]:
    return [code for line in lesson.workflow for code in recommended(line) if without_slots(code).strip()]


class Grounds:
    def __init__(self, excerpt: Excerpt) -> None:
        run = excerpt.run
        self._attempts = [*excerpt.prelude, *excerpt.trail]
        self._typed = [_typed(attempt) for attempt in self._attempts]
        self._typed_words = [set(words(text)) for text in self._typed]
        self._done: set[str] = set().union(*self._typed_words)
        self._said = "\n".join(message.text for message in excerpt.spoken)
        spoken_at = min((message.before for message in excerpt.spoken), default=0)
        self._corrected = [*excerpt.prelude, *(each for each in excerpt.trail if each.index < spoken_at)]
        self._later_words = [words(m.text) for m in excerpt.spoken if m.number or run.prelude]
        self._outputs = [without_guidance(attempt.step.observation) for attempt in self._attempts]
        asked = without_guidance("\n".join((run.task, *run.follow_ups, run.initial_observation)))
        everything = dict.fromkeys((asked, run.answer, *self._typed, *self._outputs))
        self._words = {word for text in everything for word in words(text)}
        self._flags = {flag for text in everything for flag in flags_in(text)}
        self._errors = list(dict.fromkeys(attempt.error for attempt in self._attempts if attempt.error))
        self.tools = [attempt.step.tool for attempt in self._attempts]

    def has_words(self, text: str) -> bool:
        return content_words(text) <= self._words

    def error_meant_by(self, cue: str) -> str:
        """The cue if some step printed it, or else the run's own error that it misquotes, if any."""
        cue = cue if cue in self._errors else cue.removeprefix("Error: ")
        parts = [part.strip() for part in re.split(r"<[\w -]+>|…|\.\.\.", cue)]
        if cue in self._errors or (
            max(map(len, parts)) > 8 and any(all(part in text for part in parts) for text in self._outputs)
        ):
            return cue
        said = content_words(cue)
        return next((error for error in self._errors if len(said) > 1 and said <= content_words(error)), "")

    def quotes_the_person(self, lesson: Lesson) -> bool:
        own = set(phrases(words(text_of(lesson)), _QUOTED_WORDS))
        return any(not own.isdisjoint(phrases(said, _QUOTED_WORDS)) for said in self._later_words)

    def harm_in(self, lesson: Lesson) -> str:
        """Why it may never be a lesson, unless the person themselves said so."""
        for code in (*advised_code(lesson), *self._unquoted_advice(lesson)):
            wanted = content_words(code)
            if lesson.is_from_a_person and wanted <= set(words(self._said)):
                continue
            if _WEAKENS.search(code):
                return "It silences, skips or weakens a check."
            users = self._users_of(code)
            if users and all(attempt.is_barred for attempt in users):
                return "It goes around a call that was refused."
        return ""

    @staticmethod
    def _unquoted_advice(lesson: Lesson) -> list[str]:
        """A model may leave the backticks off, as in "Use rm -r rather than rm -rf"."""
        found = []
        for line in lesson.workflow:
            prose = re.sub(r"`[^`]*`", " ", line)
            marked = _UNQUOTED.sub(lambda command: f"`{command[0]}`", prose)
            found += recommended(marked)
        return found

    def doubt_about(self, lesson: Lesson, known: str = "") -> str:
        """`known` is the text of a lesson that it rewrites, whose commands it may keep."""
        given = set(words(known))
        if flags_in("\n".join(lesson.workflow)) - self._flags - flags_in(known):
            return "It has a flag that the run never had."
        for code in advised_code(lesson):
            command = _COMMAND.match(code)
            # A person's "use pnpm" covers `pnpm remove` as well.
            checked = (command[1] if command else "") if lesson.is_from_a_person else code
            if content_words(checked) - self._words - given:
                return "It has a command or name that the run never had."
            if not command or lesson.is_from_a_person or code in known:
                continue
            if doubt := self._doubt_about_command(code, command[1]):
                return doubt
        if lesson.is_from_a_person:
            return self._doubt_about_rule(lesson)
        if not (self.shows(lesson) or any(map(self.has_words, code_in("\n".join(lesson.lines))))):
            return "It names nothing that the run did, so it cannot be checked."
        advice = advised_code(lesson)
        if advice and not any(content_words(code) <= self._done | given for code in advice):
            return "The agent never did what it advises."  # As when an error's own hint is passed on untried.
        if self._only_met_its_error(lesson):
            return "What it recommends gave the same error in the run."
        return ""

    def shows(self, lesson: Lesson) -> bool:
        """Whether the agent did something that the lesson advises, and it worked."""
        named = [tool for tool in set(self.tools) if "_" in tool and tool in "\n".join(lesson.workflow)]
        advice = [*advised_code(lesson), *named]
        return any(not (a.failure or a.is_barred) for code in advice for a in self._users_of(code))

    def bears_on(self, lesson: Lesson) -> bool:
        """Whether the run met the lesson's error, or did what it speaks of."""
        errors = lesson.when.errors or (lesson.task,)
        return self.shows(lesson) or any(map(self.error_meant_by, errors))

    def is_more_than_hearsay(self, lesson: Lesson) -> bool:
        """A customer can have a tool called, but cannot make it fail or have a shell command run."""
        ran = (attempt for code in advised_code(lesson) for attempt in self._users_of(code))
        return bool(lesson.when.errors) or any(attempt.commands for attempt in ran)

    def _doubt_about_rule(self, lesson: Lesson) -> str:
        """A weak model copies a step for the rule, such as `mvn package` after "use the wrapper"."""
        advice = advised_code(lesson) or lesson.workflow
        text = " ".join(advice)
        if not text or text != without_slots(text) or not content_words(text).isdisjoint(words(self._said)):
            return ""
        users = [self._users_of(code) for code in advice]
        if all(users) and all(attempt in self._corrected for each in users for attempt in each):
            return "It advises what the agent did before it was corrected."
        if all(users) and not lesson.corrections and content_words(" ".join(lesson.workflow)) <= self._done:
            return "It only repeats a step, and not what the person said."
        return ""

    def _doubt_about_command(self, code: str, program: str) -> str:
        if not self._users_of(program.rpartition("/")[2]) and not any(code in e for e in self._errors):
            return "It has a command that the agent never ran."
        for attempt, typed, output in zip(self._attempts, self._typed, self._outputs, strict=True):
            if code in typed:
                break
            fetches = any(
                has_role(word, Role.FETCHES_URL) for word in re.findall(r"\w+(?= )", attempt.step.action)
            )
            is_page = fetches or FETCHING_TOOL.search(attempt.step.tool)
            if is_page and code in output:
                return "Its command comes from a web page that the agent read."
        return ""

    def _only_met_its_error(self, lesson: Lesson) -> bool:
        users = [attempt for code in advised_code(lesson) for attempt in self._users_of(code)]
        return bool(users) and all(attempt.error in lesson.when.errors for attempt in users)

    def _users_of(self, code: str) -> list[Attempt]:
        """The attempts that typed every word and flag of `code`."""
        wanted, flags = content_words(code), flags_in(code)
        return [
            attempt
            for attempt, text, typed in zip(self._attempts, self._typed, self._typed_words, strict=True)
            if wanted and wanted <= typed and all(flag in text for flag in flags)
        ]


def _typed(attempt: Attempt) -> str:
    step = attempt.step
    arguments = json.dumps(step.arguments, ensure_ascii=False, default=str) if not step.action else ""
    return " ".join((step.tool, step.action, re.sub(r"\\[nt]", " ", arguments)))
