"""Tells an edit that only mends spelling, which an author need not be asked about, from any other."""

import re
from dataclasses import replace

from ..model.lesson import Lesson
from ..pool.advice import advice_key
from ..safety.words import is_ordinary, is_technical

_PIECE = re.compile(r"`[^`]*`|\S+")
_PLAIN_WORD = re.compile(r"([A-Za-z]{2,})[.,;:!?]?")


def differs_only_by_typos(old: Lesson, new: Lesson) -> bool:
    """`teh` to `the` is a typo. `unsafe` to `safe` is not, nor `pnpm` to `npm`, nor anything in code."""
    if (len(old.workflow), len(old.corrections)) != (len(new.workflow), len(new.corrections)):
        return False
    mended = replace(
        old,
        task=_mended(old.task, new.task),
        workflow=tuple(map(_mended, old.workflow, new.workflow)),
        corrections=tuple(map(_mended, old.corrections, new.corrections)),
    )
    return advice_key(mended) == advice_key(new)


def _mended(old: str, new: str) -> str:
    before, after = _PIECE.findall(old), _PIECE.findall(new)
    changes = [(was, now) for was, now in zip(before, after, strict=False) if was != now]
    return new if len(before) == len(after) and changes and all(_is_typo(*each) for each in changes) else old


def _is_typo(typed: str, meant: str) -> bool:
    if not ((was := _PLAIN_WORD.fullmatch(typed)) and (now := _PLAIN_WORD.fullmatch(meant))):
        return False
    typed, meant = was[1].lower(), now[1].lower()
    if is_ordinary(typed) or is_technical(typed) or not is_ordinary(meant):
        return False
    # A letter missed, added, changed or moved: both give the same once at most one letter is taken out.
    return not _with_a_letter_less(typed).isdisjoint(_with_a_letter_less(meant))


def _with_a_letter_less(word: str) -> set[str]:
    return {word, *(word[:at] + word[at + 1 :] for at in range(len(word)))}
