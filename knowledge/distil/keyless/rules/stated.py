"""Keeps a person's rule in their own words, and works out from the run when it should come up."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from ....model.draft import Draft
from ....model.lesson import MAX_NAME_CHARS, Cues, Lesson
from ....model.scope import Scope
from ....model.trajectory import Trajectory
from ....plain import plain
from ....privacy.redaction import redact
from ....reading.words import vocabulary
from ...moments.trail import Attempt, Message, attempts_in, messages_of, trail_of, within
from . import markers
from .findings import findings_in
from .titles import title
from .wording import candidates_in, rules_in, sentences_in

_NEARBY_STEPS = 4
_MAX_CUES = 4
_ALSO_ENGLISH = vocabulary("make go test time touch set source export")  # "Make sure that..."
_PATH = re.compile(
    r"(?<![\w/.:~@-])(?:[\w.*-]+/)*(?:[\w*-][\w.*-]*\.[a-z]\w{0,7}|\.\w{2,}|[\w.*-]+/[\w*-]*)", re.A
)
_SHELL_SPAN = re.compile(r"`([a-z][\w.-]*(?: [a-z-][\w:-]*){1,2})(?: [^`]*)?`")


class _Surroundings(NamedTuple):
    """What the agent had been asked, and what it did around a message."""

    request: str
    edits: list[Attempt]  # The last ones before it.
    before: list[Attempt]
    after: list[Attempt]

    @property
    def programs(self) -> frozenset[str]:
        attempts = self.before + self.after
        return (
            frozenset(command.program for attempt in attempts for command in attempt.commands) - _ALSO_ENGLISH
        )


def stated_rules(run: Trajectory) -> list[Draft]:
    """A teammate's rules, whose origin is "person", and then any that the agent stated and showed."""
    findings = [Draft(lesson.map_text(redact)) for lesson in findings_in(run)]
    return [*_persons_rules(run), *findings] if run.teammate else findings


def _persons_rules(run: Trajectory) -> list[Draft]:
    drafts: dict[str, Draft] = {}
    trail: list[Attempt] | None = None  # Most runs have nothing to judge, and need not be read.
    for message in messages_of(run):
        is_reply = message.number > 0 or run.prelude is not None
        text = redact(plain(message.text))
        if not candidates_in(text, is_reply=is_reply):
            continue
        trail = trail_of(run) if trail is None else trail
        around = _surroundings(message, run, trail)
        for rule in rules_in(text, is_reply=is_reply, programs=around.programs):
            drafts[rule] = Draft(_lesson(rule, around, run).map_text(redact))
    return list(drafts.values())


def _surroundings(message: Message, run: Trajectory, trail: list[Attempt]) -> _Surroundings:
    before = [attempt for attempt in trail if attempt.index < message.before]
    after = [attempt for attempt in trail if attempt.index >= message.before]
    request = run.task
    if message.number == 0 and run.prelude:
        before, request = attempts_in(run.prelude.steps), run.prelude.task
    edits = [attempt for attempt in before if attempt.only_edits][-_NEARBY_STEPS:]
    before = [attempt for attempt in before if not attempt.only_looks][-_NEARBY_STEPS:]
    after = [attempt for attempt in after if not attempt.only_looks][:_NEARBY_STEPS]
    return _Surroundings(request, edits, before, after)


def _lesson(rule: str, around: _Surroundings, run: Trajectory) -> Lesson:
    request, edits, before, after = around
    commands = _commands_named(rule, before + after)
    paths = _paths_named(rule, _edited(edits + after, run.folder))
    warns = bool(markers.NEGATION.search(rule))
    return Lesson(
        task=_situation(rule, [*commands, *paths], request),
        workflow=() if warns else (rule,),
        corrections=(rule,) if warns else (),
        framework=run.framework[:MAX_NAME_CHARS],
        kind="rule",
        when=_cues(rule, commands, paths, before, _edited(edits, run.folder)),
        scope=Scope.of_repository(run.repository),
        origin="person",
    )


def _cues(
    rule: str, commands: list[str], paths: dict[str, str], before: list[Attempt], edited: list[str]
) -> Cues:
    wrong_commands = tuple(command for command in commands if _is_forbidden(command, rule))
    wrong_paths = tuple(glob for name, glob in paths.items() if _is_forbidden(name, rule))
    if wrong_commands or wrong_paths:
        return Cues(wrong_commands, wrong_paths, forbids=True)
    # What the agent had just done is what it will be doing when the rule is next needed.
    last = before[-1].commands[-1:] if before and commands else []
    used = [" ".join([c.program, *filter(str.isalpha, c.operands[:1])]) for c in last if not c.interprets]
    globs = list(paths.values()) or ([] if commands else edited)
    return Cues(tuple(dict.fromkeys(commands + used))[:_MAX_CUES], tuple(globs[-_MAX_CUES:]))


def _commands_named(rule: str, nearby: list[Attempt]) -> list[str]:
    """Of each command that the agent ran, as many leading words as the person said; and any in backticks."""
    named = _SHELL_SPAN.findall(rule)
    for attempt in nearby:
        for command in attempt.commands:
            words = [command.program, *command.core[1:3]]
            leads = [" ".join(words[:size]) for size in range(len(words), 0, -1)]
            lead = next((lead for lead in leads if lead and any(_mentions(lead, rule))), "")
            if lead and lead not in _ALSO_ENGLISH:
                named.append(lead)
    longest = [lead for lead in named if not any(other.startswith(f"{lead} ") for other in named)]
    # Of "run pnpm gen", `pnpm gen` is the cue, though the agent also ran `pnpm test`.
    return list(dict.fromkeys(longest))[:_MAX_CUES]


def _paths_named(rule: str, edited: list[str]) -> dict[str, str]:
    """Each file or folder as the person wrote it, with a glob for it."""
    named = {}
    for found in _PATH.findall(rule):
        name = found.rstrip(".")
        path = name.removeprefix("./")
        if name.endswith("/"):
            named[name] = f"{path}**"
        elif any(f"/{file}".endswith(f"/{path}") for file in edited) or re.search(r"/.*\.|^[.*]", path):
            named[name] = next((file for file in edited if file.endswith(f"/{path}")), path)
        elif any(file.startswith(f"{path}/") for file in edited):
            named[name] = f"{path}/**"
        elif re.search(r"\.(?:json|ya?ml|toml|lock|txt|md|cfg|ini|xml|sql|py|ts|sh)$", path):
            named[name] = path  # Not `console.log`, `Node.js` or `and/or`.
    return dict(list(named.items())[:_MAX_CUES])


def _edited(attempts: list[Attempt], folder: str) -> list[str]:
    paths = []
    for attempt in attempts:
        for action in attempt.actions:
            for edit in action.edits:
                paths.append(within(edit.path, folder) or PurePosixPath(edit.path.replace("\\", "/")).name)
    return [path for path in dict.fromkeys(paths) if 0 < len(path) <= MAX_NAME_CHARS]


def _mentions(name: str, rule: str) -> Iterator[re.Match[str]]:
    return re.finditer(f"{markers.START}{re.escape(name)}{markers.END}", rule)


def _is_forbidden(name: str, rule: str) -> bool:
    """Only if every mention says so: in "not git push, but git push -u" the same words start the remedy."""
    return all(
        markers.BEFORE_FORBIDDEN.search(rule[: mention.start()])
        and markers.AFTER_FORBIDDEN.match(rule, mention.end())
        for mention in _mentions(name, rule)
    ) and any(_mentions(name, rule))


def _situation(rule: str, names: list[str], request: str) -> str:
    """What the rule is about, and the request during which it was needed."""
    asked = next(iter(sentences_in(redact(plain(request)))), "")
    if asked in rule or rule.startswith(asked[-20:]) or rules_in(asked, is_reply=False):
        asked = ""  # The message opened with the rule, so there was no request.
    return title(rule, names, asked)
