"""Reduces what a user asked for to the kind of task that it was."""

import re
from collections.abc import Iterator

from ..model.trajectory import Trajectory
from ..privacy.redaction import redact
from ..reading.actions import without_guidance
from ..reading.words import shorten
from .slots import Slots

_MAX_TASK_CHARS = 240
_MAX_READ_CHARS = 4_000
_ENOUGH_WORDS = 5
_ASIDES = re.compile(r"```.*?(?:```|\Z)|<!--.*?(?:-->|\Z)|^[#>*\s-]+|\*\*", re.DOTALL | re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")
_SMALL_TALK = re.compile(
    r"(?:hi|hello|hey|dear|greetings|good (?:morning|afternoon|evening)|thanks|thank you|sure"
    r"|yes|ok(?:ay)?)\b"
    r"[^,.!?]{0,30}(?:[,.!?]+\s*|$)"
    r"|(?:my name is|this is|i am|i['’]m) (?-i:[A-Z])[^,.!?]{0,40}?(?:[,.!]+\s*(?:and )?| and |$)"
    r"|(?:can|could|would) you (?:please )?(?:help|assist)(?: me)?(?: with (?:that|this))?\?",
    re.IGNORECASE,
)
_REQUEST = re.compile(
    r"\b(?:(?:i|we)(?: would|['’]d) like|(?:i|we|and) (?:need|want|have|wish)"
    r"|i(?: am|['’]m| was) (?:looking|hoping|trying)|your (?:task|job|goal) is)(?: you)? to "
    r"|^(?:(?:can|could|would) you (?:please )?|please )(?:help me (?:to )?)?",
    re.IGNORECASE,
)
# "Use its extensions" says little without the sentence before it.
_LEANS_BACK = re.compile(r"\w+ (?:it|its|them|their|that)\b")
_QUOTED = re.compile(
    r"\"[^\"\n]{1,200}\"|(?<!\w)'[^'\n]{1,200}'(?!\w)|“[^”\n]{1,200}”|\$[^$\n]{1,200}\$(?!\d)"
)
_IDLE = re.compile(r"(?i:\W*(?:warm ?up|heartbeat|ping)\W*)|.*\bHEARTBEAT(?:_OK|\.md).*", re.DOTALL)


def is_idle(run: Trajectory) -> bool:
    """Whether the run only answered a harness's check that the agent is alive."""
    return bool(_IDLE.fullmatch(run.task)) and not run.follow_ups


def abstract_task(run: Trajectory, slots: Slots) -> str:
    """The first thing that the user asked for, without its particulars. Empty if nothing was asked."""
    for message in (run.task, *run.follow_ups[:3]):
        sentences = list(_sentences(message))[:4]
        # A request can follow an introduction. The title of an issue, on a line of its own, cannot.
        is_titled = bool(sentences) and sentences[0][-1] not in ".!?:"
        requests = [] if is_titled else [s[m.end() :] for s in sentences if (m := _REQUEST.search(s))]
        requests.sort(key=lambda request: bool(_LEANS_BACK.match(request)))
        chosen = requests[:1] or sentences[: 1 if is_titled else 2]
        if len(chosen) > 1 and len(chosen[0].split()) >= _ENOUGH_WORDS:
            chosen = chosen[:1]
        if chosen and chosen[-1].endswith(":"):  # A list follows.
            chosen.append(", ".join(sentences[1:]))
        if chosen:
            text = slots.in_prose(_QUOTED.sub("<text>", " ".join(chosen)))
            text = re.sub(r",? please\b", "", text).rstrip(".!?" if requests else ".!: ")
            return shorten(text[:1].upper() + text[1:] if requests else text, _MAX_TASK_CHARS)
    return ""


def _sentences(message: str) -> Iterator[str]:
    text = _ASIDES.sub("", redact(without_guidance(message))[:_MAX_READ_CHARS])
    for sentence in _SENTENCE_END.split(text):
        sentence = sentence.strip()
        while talk := _SMALL_TALK.match(sentence):
            sentence = sentence[talk.end() :].lstrip()
        if re.search(r"[^\W\d]", sentence):
            yield sentence
