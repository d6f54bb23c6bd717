"""Keeps text as text: without what commands a terminal, hides words from a reader or poses as a host."""

import re

# Controls but tab and newline, direction overrides, zero-width spaces, lone surrogates and tag characters.
# Joiners stay, because Persian, Indic scripts and emoji need them.
_HIDDEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u200b\u2028-\u202e\u2060-\u206f\ufeff\ud800-\udfff\U000e0000-\U000e007f]"
)
COLOUR = re.compile(r"\x1b\[[0-9;?]{0,32}[A-Za-z]")

# There are 256 variation selectors and none shows, so a row of them spells any text, a byte each.
_SELECTORS = re.compile("[\ufe00-\ufe0f\U000e0100-\U000e01ef]+")
_PRESENTATIONS = "\ufe0e\ufe0f"  # As text, and as an emoji.
_EMOJI = re.compile("[\xa9\xae\u203c-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001faff]|[0-9#*](?=.\u20e3)")
# Likewise a row of joiners spells bits. No script needs more than two together.
_JOINERS = re.compile("[\u200c-\u200f]{3,}")

# Tags by which hosts and chat templates mark who is speaking. These are never a slot or a type.
_HOST_TAGS = (
    r"system[-_ ]?(?:reminder|prompt|message|instructions?|notification)|(?:user|developer)[-_]instructions"
    r"|user[-_](?:prompt[-_]submit[-_]hook|shell_command)|(?:local-)?command-(?:message|args|stdout|stderr)"
    r"|local-command-caveat|bash-(?:input|stdout|stderr)|task-notification|turn_aborted|tool_use_error"
    r"|environment_(?:context|details)|permissions[-_ ]instructions|function_(?:calls|results?)"
    r"|tool_(?:calls?|use|results?|response)|(?:start|end)_of_turn|antml:\w+|fedke[-_ ]?\w*|think(?:ing)?"
    r"|assistant|human|developer|instructions|important"
)
# These are also slots, as in `ssh <user>@<host>`, so they count only in a text that closes them.
_ROLES = r"system|user|user_query|task|policy|rules|context|admin|command-name|invoke"
_OPEN = "[<＜﹤〈]"
_HOST_TAG = re.compile(
    rf"{_OPEN}(?=[\s/]{{0,4}}(?:{_HOST_TAGS})(?![\w-])|\s?/\s?(?:{_ROLES})\s?[>＞]|system>"
    r"|[|｜][\w▁ ]{1,40}[|｜]?>|/?s>|</?SYS>>|/?(?:bos|eos)>)"
    r"|\[(?=(?-i:/?(?:INST|SYSTEM_PROMPT|TOOL_CALLS|TOOL_RESULTS|AVAILABLE_TOOLS))\])",
    re.IGNORECASE,
)
_CLOSED_ROLE = re.compile(rf"{_OPEN}\s?/\s?({_ROLES})\s?[>＞]", re.IGNORECASE)


def plain(text: str) -> str:
    if text.isascii():
        return text if text.isprintable() else _HIDDEN.sub("", COLOUR.sub("", text))
    visible = _HIDDEN.sub("", COLOUR.sub("", text))
    return _JOINERS.sub("", _SELECTORS.sub(_an_emojis_own, visible))


def _an_emojis_own(selectors: re.Match[str]) -> str:
    first, start = selectors[0][0], selectors.start()
    return first if first in _PRESENTATIONS and start and _EMOJI.match(selectors.string, start - 1) else ""


def defused(text: str) -> str:
    """Plain text in which `</system-reminder>` or `<|im_start|>` opens with ‹, and so is only words."""
    text = plain(text)
    for role in {name.lower() for name in _CLOSED_ROLE.findall(text)}:
        text = re.sub(rf"{_OPEN}(?=\s?{role}[\s>＞])", "‹", text, flags=re.IGNORECASE)
    return _HOST_TAG.sub("‹", text)
