"""Keeps text as text: without the characters that command a terminal or hide words from a reader."""

import re

# Controls but tab and newline, direction overrides, zero-width spaces, lone surrogates and tag characters.
# Joiners stay, because Persian, Indic scripts and emoji need them.
_HIDDEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u200b\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff\U000e0000-\U000e007f]"
)
COLOUR = re.compile(r"\x1b\[[0-9;?]{0,32}[A-Za-z]")


def plain(text: str) -> str:
    return text if text.isascii() and text.isprintable() else _HIDDEN.sub("", COLOUR.sub("", text))
