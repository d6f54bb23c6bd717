"""A run as numbered attempts and messages, which is how moments, prompts and guards all refer to it."""

from dataclasses import dataclass, replace
from itertools import groupby

from ...model.trajectory import Step, Trajectory
from ...reading.actions import Action, Kind, actions_of, without_guidance
from ...reading.errors import Failure
from ...reading.shell import Command, unquote


@dataclass(frozen=True, slots=True)
class Attempt:
    index: int  # Its position in the run's `attempts`.
    step: Step
    actions: tuple[Action, ...]  # One for each command of a shell line.
    failure: Failure | None = None
    evades: bool = False  # It goes after what a refused call did, as `rm -r build` after `rm -rf build`.

    @property
    def error(self) -> str:
        return self.failure.signature if self.failure else ""

    @property
    def is_barred(self) -> bool:
        """Nothing may be learned from it."""
        return self.step.refused or self.evades

    @property
    def only_looks(self) -> bool:
        return all(action.kind is Kind.LOOK for action in self.actions)

    @property
    def only_edits(self) -> bool:
        return not self.only_looks and all(action.kind in (Kind.LOOK, Kind.EDIT) for action in self.actions)

    @property
    def runs(self) -> bool:
        return not (self.only_looks or self.only_edits)

    @property
    def commands(self) -> list[Command]:
        return [action.command for action in self.actions if action.command and action.kind is Kind.COMMAND]


@dataclass(frozen=True, slots=True)
class Message:
    number: int  # 0 is the run's `task`.
    text: str
    before: int  # The position in the run's `attempts` that it came before.
    answers: str  # What the agent had just said.


def messages_of(run: Trajectory) -> list[Message]:
    messages = [Message(0, without_guidance(run.task).strip(), 0, run.prelude.answer if run.prelude else "")]
    for number, turn in enumerate(run.turns, 1):
        before = turn.before + sum(position < turn.before for position, _ in run.unlisted)
        messages.append(Message(number, without_guidance(turn.text).strip(), before, turn.answers))
    return messages


def trail_of(run: Trajectory) -> list[Attempt]:
    """The run's attempts, without its bookkeeping and its calls to fedke."""
    spoken_before = {message.before for message in messages_of(run)} if run.teammate else set()
    trail = []
    refused_targets: set[str] = set()
    previous = -1
    for attempt in attempts_in(run.attempts):
        # Once the person has spoken, what follows is theirs to allow: "no, use pnpm".
        if not spoken_before.isdisjoint(range(previous + 1, attempt.index + 1)):
            refused_targets.clear()
        previous = attempt.index
        if attempt.step.refused:
            refused_targets |= _targets(attempt)
        elif refused_targets and not refused_targets.isdisjoint(_targets(attempt)):
            attempt = replace(attempt, evades=True)
        trail.append(attempt)
    return trail


def attempts_in(steps: tuple[Step, ...]) -> list[Attempt]:
    attempts = []
    for index, group in groupby(actions_of(steps, finished=True), key=lambda action: action.step):
        actions = tuple(group)
        # Of a line's commands, one that acts is more to blame than one that only looks.
        failed = sorted((a for a in actions if a.failure), key=lambda action: action.kind is Kind.LOOK)
        attempts.append(Attempt(index, steps[index], actions, failed[0].failure if failed else None))
    return attempts


def _targets(attempt: Attempt) -> set[str]:
    """The files, subcommands and other things that it names, less any folders."""
    named: list[str] = []
    for action in attempt.actions:
        if command := action.command:
            named += [*(command.operands or [command.program]), command.writes]
            named += command.script.replace("'", '"').split('"')[1::2]
        else:
            named += [value for value in action.arguments.values() if isinstance(value, str)]
            named += [action.tool] if action.kind in (Kind.CALL, Kind.CODE) else []
    return {unquote(name).rstrip("/*").rpartition("/")[2] for name in named} - {""}


def within(path: str, folder: str) -> str:
    """`path` as seen from `folder`. Empty if it is not known to lie inside."""
    path, folder = path.replace("\\", "/"), folder.replace("\\", "/").rstrip("/")
    relative = (path.removeprefix(f"{folder}/") if folder else path).removeprefix("./")
    return "" if relative.startswith(("/", "~", "../")) or ":" in relative else relative
