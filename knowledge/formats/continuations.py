"""Whether what a person says after the agent's reply carries on the task in hand, or sets another.

A go-ahead must stay with its task, or a fix is split from its error. So must a correction, or the task reads
as a success that keeps what the person rejected. Shortness tells a go-ahead in any language. Longer replies
are told by their opening words, and one that is missed still has the end of the task as its prelude.
"""

import re

from ..language import UNSPACED

# Yes, go on, it still fails.
_GOES_ON = (
    r"yes|yep|yeah|sure|continue|proceed|go (?:ahead|on|for it)|carry on|keep going|retry|try again"
    r"|(?:do|fix) (?:it|that|so)|sounds good|(?:it |it's )?still|(?:same|another) error"
    r"|(?:that|it|this) (?:didn.t|did not|doesn.t|does not|failed|fails|broke)|the task appears incomplete"
    r"|ja|oui|sí|sim|sì|да|tak|evet|mach weiter|vas-y|contin[uú]\w*|sigue|продолжай\w*|давай"
)
# No, don't, that's wrong, we do it otherwise.
_OBJECTS = (
    r"no|nope|not|don.?t(?! forget)|do not(?! forget)|never|stop(?=[,.!]| \w+ing)|wait(?=[,.!])|wrong"
    r"|actually|instead|(?:undo|revert) (?:it|that|this|the last)|that.?s (?:not|wrong)|that is (?:not|wrong)"
    r"|why did you|you (?:should|shouldn.t|must|can.t|forgot|missed|broke)|i (?:said|told you|meant)"
    r"|we (?:use|don.t|do not|never|always)|always|remember(?=[,:]| that)|next time|from now on"
    r"|nein|nicht|niemals|falsch|non|jamais|não|nunca|nee|nie|nej|нет|не|никогда|hayır|không|tidak|jangan|لا"
)
_OPENING = re.compile(
    rf"(?:(?:please|ok|okay|hmm+|oh|hey|but|thanks)\W+){{0,2}}(?:{_GOES_ON}|{_OBJECTS})(?![\w-])"
    # Scripts in which no space ends the word.
    r"|继续|繼續|是的|不对|不對|不是|不要|不行|别|別用|はい|続けて|いいえ|いや|違|ちがう|だめ|ダメ|아니|계속|नहीं",
    re.IGNORECASE,
)
_UNSPACED = re.compile(f"[{UNSPACED}]")
_CHARACTERS_IN_A_WORD = 3
_QUESTION_MARKS = ("?", "\uff1f", "\u061f")
_MAX_WORDS = 2  # "fix it", "vas-y" and "好的" name no task.
_MAX_WORDS_IF_OPEN = 6


def is_question(reply: str) -> bool:
    return any(mark in reply.rpartition("\n\n")[2][-200:] for mark in _QUESTION_MARKS)


def carries_on(prompt: str, is_open: bool) -> bool:
    """A task is open if the agent stopped on a question or on an error."""
    if _OPENING.match(prompt):
        return True
    if prompt.startswith("/") or len(prompt) > 100:  # A slash command is a task in one word.
        return False
    spaced, unspaced = _UNSPACED.subn(" ", prompt)
    words = sum(any(map(str.isalnum, word)) for word in spaced.split()) + unspaced / _CHARACTERS_IN_A_WORD
    return words <= (_MAX_WORDS_IF_OPEN if is_open else _MAX_WORDS)
