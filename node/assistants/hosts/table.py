"""What the core needs to know of a host, and an event in the core's terms."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

Json = dict[str, Any]

# `result` follows a tool, whether it failed or not. `delegate` is a prompt on its way to a subagent.
# `compaction` is for a host that tells of one, but takes no text then.
Kind = Literal["start", "request", "action", "result", "delegate", "compaction", "stop", "end"]


class Event(NamedTuple):
    kind: Kind
    session: str
    folder: str
    subagent: str = ""  # Its id. A subagent has a conversation of its own.
    role: str = ""  # The sort of subagent that starts, or is delegated to.
    began_in: str = ""  # The folder in which the session began, where the host tells.
    transcript: str = ""
    log: str = ""  # The transcript's content, from a host that keeps it in no file.
    model: str = ""
    text: str = ""  # The prompt, a file's new content, a tool's output, or the closing message.
    command: str = ""
    paths: Sequence[str] = ()
    failed: bool | None = None
    compacted: bool = False
    automatic: bool = False  # The host wrote this prompt itself, as when a background task ends.
    busy: bool = False  # The agent has stopped, but work that it began is still running.


class Reply(NamedTuple):
    text: str = ""  # For the model.
    stop: bool = False  # Refuse the call, with `text` as the reason.
    notice: str = ""  # For the person.


class Call(NamedTuple):
    """One headless run of a host. The arguments follow its program."""

    arguments: Sequence[str]
    stdin: str
    environment: Mapping[str, str]
    folder: Path
    tidy: Callable[[], None] = lambda: None  # Removes what a host saves of the run, if it must save.


class Program(NamedTuple):
    command: Sequence[str]  # What starts the host.
    options: Sequence[str] = ()  # What a running one was started with.


class Writing(NamedTuple):
    """What a headless run is to answer, and with which model."""

    program: Program
    instructions: str
    prompt: str
    scratch: Path  # An empty folder, deleted afterwards.
    folder: Path  # The session's, whose settings may choose the provider.
    model: str = ""
    transcript: str = ""  # The session's.


class Writer(NamedTuple):
    call: Callable[[Writing], Call]
    answer: Callable[[str], str | tuple[str, int]]  # The reply, and the tokens spent, in the run's output.
    session_variables: tuple[str, ...] = ()  # Prefixes of those that tie a process to the host's session.


class Host(NamedTuple):
    name: str
    program: str
    events: Mapping[str, str]  # The events that we listen to, each with the tools that can matter to it.
    read: Callable[[Json], Event | None]  # None for an event that means nothing to us.
    write: Callable[[Json, Reply], Json]  # Takes the event as the host sent it.
    rules_files: Callable[[Event], Iterator[Path]]  # Those that the host has shown its model. Some may lack.
    writer: Writer | None
    informs_before_action: bool = True  # If not, what was to be said then goes with the action's result.


def text_of(fields: Json, *names: str) -> str:
    """The first of these fields that is set."""
    for name in names:
        if (value := fields.get(name)) is not None:
            if not isinstance(value, str):
                raise TypeError(f"`{name}` is not text")
            return value
    return ""


def patch_as_action(event: Event, patch: str) -> Event:
    """OpenAI's patch format, which names each file in a line such as `*** Update File: src/app.py`."""
    paths, added = [], []
    for line in patch.splitlines():
        if line.startswith(("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")):
            paths.append(line.partition(":")[2].strip())
        elif line.startswith("+"):
            added.append(line[1:])
    return event._replace(kind="action", paths=paths, text="\n".join(added))


def up_to_repository(folder: str) -> list[Path]:
    """The folder and those above it, as far as its repository's root. Outside one, only itself."""
    folders = [Path(folder), *Path(folder).parents]
    for depth, each in enumerate(folders):
        if (each / ".git").exists():
            return folders[: depth + 1]
    return folders[:1]


def write_as_claude(sent: Json, reply: Reply) -> Json:
    """Claude Code's form, which others copy. It never says `allow`, which would skip the user's prompt."""
    output: Json = {"systemMessage": reply.notice} if reply.notice else {}
    said: Json = {"hookEventName": sent["hook_event_name"]}
    if reply.stop:
        said |= {"permissionDecision": "deny", "permissionDecisionReason": reply.text}
    else:
        said["additionalContext"] = reply.text
    return output | {"hookSpecificOutput": said} if reply.text else output
