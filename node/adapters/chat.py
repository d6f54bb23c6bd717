"""Follows a task through the prompts of a framework that sends its model a list of messages.

Each prompt repeats the last one and adds to it. What is new is recorded and shown to the node. Guidance goes
into every prompt at the place where it first came, so that cached prompts stay valid, and never into the
agent's own history. A run that resumes after a pause needs no state from before it: its prompt tells all.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from ...knowledge.formats.builder import RunBuilder
from .containing import contained
from .runs import as_plain_json, ending_of
from .session import Guide, joined


class Part(NamedTuple):
    """A piece of a message, in no framework's layout."""

    kind: Literal["user", "summary", "assistant", "call", "result"]
    text: str = ""
    id: str = ""  # Of a call, and of its result.
    tool: str = ""
    arguments: Any = None
    failed: bool | None = None
    refused: bool = False


Message = Sequence[Part]
_Key = tuple[str, str, int]  # A part's kind and id, and how many such came up to it.


class Chat:
    def __init__(self, guide: Guide, framework: str, tools: list[str], messages: list[Message]) -> None:
        """`messages` is the task's first prompt. The task is the last thing that the user said in it."""
        start, end = _last_request(messages)
        request = [part.text for message in messages[start:end] for part in message if part.kind == "user"]
        self.session = guide.session(joined(*request), framework, tools)
        if self.session.teammate:
            self.session.prelude = ending_of(_last_task(messages[:start]).build()) if start else None
        self._request = Part("user", request[-1] if request else "")
        # How many messages up to the request have its words, since an earlier task may have had the same.
        self._repeats = sum(self._request in message for message in messages[:end])
        # What was said after each part that has been read.
        self._notes = {key: "" for message in _keyed(messages[:start]) for key, _ in message}
        self._waiting: dict[str, tuple[Part, str]] = {}  # Calls with no result yet, each with its thought.
        self._asked: set[str] = set()

    @property
    def awaits_a_result(self) -> bool:
        return bool(self._waiting)

    def before(self, id_: str, tool: str, arguments: Any) -> str:
        """A rule's refusal of this call, if there is one."""
        self._asked.add(id_)
        self._waiting.setdefault(id_, (Part("call", "", id_, tool, arguments), ""))
        return self.session.before(tool, arguments)

    def read(self, messages: list[Message]) -> list[str]:
        """Takes a prompt, and gives the guidance that is to follow each of its messages."""
        notes = [""] * len(messages)
        cut_away, thought = dict(self._notes), ""
        for index, message in enumerate(_keyed(messages)):
            for key, part in message:
                if key not in self._notes:
                    self._notes[key] = self._take(part, thought)
                thought = part.text if part.kind == "assistant" else ""
                notes[index] = joined(notes[index], self._notes[key])
                cut_away.pop(key, None)
        requests = [index for index, message in enumerate(messages) if self._request in message]
        openings = [index for index, message in enumerate(messages) if _is(message, "user", "summary")]
        # The node says a lesson once, so what a summary has replaced must come again after it.
        for index in requests[: self._repeats][-1:] or openings[:1]:
            notes[index] = joined(notes[index], self.session.guidance, *cut_away.values())
        return notes

    def end(self, messages: list[Message], answer: Any) -> None:
        """`messages` may hold results that no prompt did, about which it is too late to ask."""
        self.session.listening, self.session.answer = False, answer
        with contained():
            self.read(messages)

    def _take(self, part: Part, thought: str) -> str:
        """Words in the user's name after the request are left out: a critic or a retry wrote them."""
        if part.kind == "call":
            self._waiting[part.id] = part, thought
        elif part.kind == "result" and part.id in self._waiting:
            call, thought = self._waiting.pop(part.id)
            if part.id not in self._asked and not part.refused:  # It ran where we could not step in.
                self.session.before(call.tool, call.arguments, can_stop=False)
            return self.session.step(
                call.tool, call.arguments, part.text, part.failed, refused=part.refused, thought=thought
            )
        return ""


def _keyed(messages: list[Message]) -> list[list[tuple[_Key, Part]]]:
    """Names each part, in a way that outlasts trimming. Some servers give every call the id `call_0`."""
    seen: Counter[tuple[str, str]] = Counter()
    keyed = []
    for message in messages:
        parts: list[tuple[_Key, Part]] = []
        for part in message:
            seen[part.kind, part.id] += 1
            parts.append(((part.kind, part.id, seen[part.kind, part.id]), part))
        keyed.append(parts)
    return keyed


def _is(message: Message, *kinds: str) -> bool:
    return any(part.kind in kinds for part in message)


def _last_request(messages: list[Message]) -> tuple[int, int]:
    """Where the user's last unbroken run of messages starts and ends."""
    is_users = [_is(message, "user") for message in messages]
    end = len(messages)
    while end and not is_users[end - 1]:
        end -= 1
    start = end
    while start and is_users[start - 1]:
        start -= 1
    return start, end


def _last_task(messages: list[Message]) -> RunBuilder:
    run = RunBuilder("fedke")
    for message in messages[_last_request(messages)[0] :]:
        for part in message:
            if part.kind == "user":
                run.user(part.text)
            elif part.kind == "assistant":
                run.say(part.text)
            elif part.kind == "call":
                run.call(part.tool, as_plain_json(part.arguments), call_id=part.id)
            elif part.kind == "result":
                run.result(part.text, part.failed, call_id=part.id, refused=part.refused)
    return run
