"""Reads a model's reply, or says why it cannot be used."""

import json
import re
from dataclasses import replace
from typing import Any

from ..model.lesson import InvalidLesson, Lesson, check_limits
from ..model.lesson_json import read_lesson
from ..plain import plain
from ..privacy.redaction import redact
from .prompts import LESSON_FIELDS
from .provider import Reply

_MAX_REPLY_CHARS = 500_000
_MAX_FALSE_STARTS = 50  # Each can cost a pass over the reply.
_OBJECT_START = re.compile(r'\{\s*+"')
_REFUSAL = re.compile(
    r"\W*(?:(?:i['’]?m |i am )?sorry\b|i apologi[sz]e|as an ai\b|(?:unfortunately,? )?"
    r"i(?: can ?not| can['’]t| won['’]t| will not| must decline|(?: am|['’]m) (?:unable|not able))\b)",
    re.IGNORECASE,
)
_STEP_NUMBER = re.compile(r"^(?:step \d\d?[.):]|\d\d?[.)]|[-*•]) +", re.IGNORECASE)
_DECODER = json.JSONDecoder(strict=False)  # Models put raw line breaks in strings.


class UnusableReply(Exception):
    """One line that says what was wrong. It quotes neither the run nor the reply, so it is safe to log."""


def object_in(reply: Reply, key: str) -> dict[str, Any]:
    """The last JSON object that has `key`: whatever comes before it is a draft."""
    if reply.refused:
        raise UnusableReply("The model refused.")
    if reply.cut_short:
        raise UnusableReply("The reply was cut short.")
    if len(reply.text) > _MAX_REPLY_CHARS:
        raise UnusableReply(f"The reply is longer than {_MAX_REPLY_CHARS:,} characters.")
    text = reply.text.strip()
    if text.startswith("<think>"):
        text = text.partition("</think>")[2]
    if not text:
        raise UnusableReply("The reply is empty.")

    found, position, false_starts = None, 0, 0
    while false_starts < _MAX_FALSE_STARTS and (start := _OBJECT_START.search(text, position)):
        try:
            value, position = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            if _ran_out(error) and f'"{key}"' in text[start.start() :]:
                raise UnusableReply("The reply was cut short.") from None
            position, false_starts = start.end(), false_starts + 1
        else:
            found = value if key in value else found
    if found is not None:
        return dict(found)
    if _REFUSAL.match(text):
        raise UnusableReply("The model refused.")
    raise UnusableReply(f"The reply holds no JSON object with `{key}`.")


def _ran_out(error: Exception) -> bool:
    return isinstance(error, json.JSONDecodeError) and (
        error.pos >= len(error.doc) or error.msg.startswith("Unterminated")
    )


def list_in(answer: dict[str, Any], key: str) -> list[Any]:
    if not isinstance(answer[key], list):
        raise UnusableReply(f"The reply's `{key}` is not a list.")
    return list(answer[key])


def lesson_in(value: Any) -> Lesson:
    """Only the text is the model's to give. It comes back redacted, and its steps unnumbered."""
    if isinstance(value, dict):
        value = {name: value[name] for name in LESSON_FIELDS if name in value}
    try:
        lesson = read_lesson(value).map_text(clean)
    except InvalidLesson as error:
        raise UnusableReply(f"A lesson is invalid: {error}.") from None
    if any(map(_REFUSAL.match, (lesson.task, *lesson.lines))):
        raise UnusableReply("The model refused.")
    return within_limits(
        replace(
            lesson,
            workflow=tuple(_STEP_NUMBER.sub("", step) for step in lesson.workflow if step),
            corrections=tuple(
                dict.fromkeys(_STEP_NUMBER.sub("", note) for note in lesson.corrections if note)
            ),
        )
    )


def clean(text: str) -> str:
    return redact(plain(text)).strip()


def within_limits(lesson: Lesson) -> Lesson:
    try:
        check_limits(lesson)
    except InvalidLesson as error:
        raise UnusableReply(f"A lesson is invalid: {error}.") from None
    return lesson
