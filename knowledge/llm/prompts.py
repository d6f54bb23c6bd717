"""What the prompts share: the fence around untrusted text, and the shape of a lesson."""

import json
import re
from collections.abc import Iterable
from hashlib import sha256
from typing import Any

from ..model.lesson import Lesson
from ..plain import plain

# Local servers read these as the end of a turn wherever they stand. This matches the first character.
_CONTROL_TOKEN = re.compile(
    r"<(?=[|｜]|/?s>|(?:start|end)_of_turn>|</?SYS>>)|\[(?=/?(?:INST|SYSTEM_PROMPT)\])"
)

TEXT = {"type": "string"}
TEXTS = {"type": "array", "items": TEXT}
LESSON_FIELDS = {"task": TEXT, "workflow": TEXTS, "corrections": TEXTS}


def object_of(**fields: Any) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def as_data(name: str, text: str) -> str:
    """The tag holds a hash of the text, so the text cannot hold the tag."""
    body = _CONTROL_TOKEN.sub("‹", plain(text))
    tag = f"{name}-{sha256(body.encode()).hexdigest()[:14]}"
    return f"<{tag}>\n{body}\n</{tag}>"


def lessons_as_data(lessons: Iterable[Lesson]) -> str:
    """Only the text, which a model may rewrite. Code carries a lesson's reason, cues and scope over."""
    lines = []
    for lesson in lessons:
        fields = {name: getattr(lesson, name) for name in (*LESSON_FIELDS, "framework", "tools")}
        lines.append(json.dumps(fields, ensure_ascii=False))
    return as_data("lessons", "\n".join(lines))
