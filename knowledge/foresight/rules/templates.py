"""Templates: the shape of an action, and an observation with slots for the parts that the action names.

Both are tuples in which text stands for itself and a number for a slot. In a pattern, None stands for any
tokens or none. So ("take", 0, "from", 1) may give ("You lift the ", 0, " off the ", 1, ".").
"""

from collections.abc import Sequence

from ..history import phrase
from ..text import spans

Pattern = tuple[str | int | None, ...]
Template = tuple[str | int, ...]

MAX_SLOTS = 4
MAX_PATTERN_PARTS = 24
_MAX_ACTION_TOKENS = 40  # Longer actions are programs, whose output does not echo them.
_MAX_ECHO_TOKENS = 120  # Of an observation. In a longer one, a shared word is chance.


class Tokenised:
    def __init__(self, text: str) -> None:
        self.text = text
        self.spans = spans(text)
        self.tokens = [text[start:end].casefold() for start, end in self.spans]

    def between(self, start: int, end: int) -> str:
        return self.text[self.spans[start][0] : self.spans[end - 1][1]]


def induce(action: Tokenised, observation: str, *, fixed: int) -> tuple[Pattern, Template]:
    """The template that explains a transition. The action's first `fixed` tokens never become a slot."""
    seen = Tokenised(observation)
    small = len(action.tokens) <= _MAX_ACTION_TOKENS and len(seen.tokens) <= _MAX_ECHO_TOKENS
    slots = _echoes(action.tokens, phrase(seen.tokens), fixed) if small else []
    if not slots:
        return (*action.tokens[:fixed], None), (observation,)
    pattern: list[str | int | None] = [*action.tokens[:fixed]]
    position = fixed
    for number, (start, end) in enumerate(slots):
        gap = action.tokens[position:start]
        pattern += [*(gap if len(gap) <= 2 else (gap[0], None, gap[-1])), number]
        position = end
    if position < len(action.tokens):
        pattern += [action.tokens[position], None]
    return tuple(pattern), _with_slots(seen, [action.tokens[start:end] for start, end in slots])


def match(pattern: Pattern, action: Tokenised, *, wildcards: bool = False) -> list[str] | None:
    """The slots' values. A slot ends where the next literal first appears, so nothing is tried twice."""
    values, position, size = [], 0, len(action.tokens)
    for index, part in enumerate(pattern):
        if isinstance(part, str):
            if position == size or action.tokens[position] != part:
                return None
            position += 1
            continue
        earliest, end = position + (part is not None), size
        if index + 1 < len(pattern):
            try:
                end = action.tokens.index(pattern[index + 1], earliest)  # type: ignore[arg-type]
            except ValueError:
                return None
        if end < earliest:
            return None
        if part is not None or (wildcards and end > position):
            values.append(action.between(position, end))
        position = end
    return values if position == size else None


def fill(template: Template, values: Sequence[str]) -> str:
    return "".join(part if isinstance(part, str) else values[part] for part in template)


def describe(parts: Pattern, separator: str) -> str:
    return separator.join(
        "…" if part is None else part if isinstance(part, str) else f"{{{part + 1}}}" for part in parts
    )


def _echoes(action: list[str], seen: str, position: int) -> list[tuple[int, int]]:
    """The stretches of the action that the observation repeats, with a literal token between any two."""
    found: list[tuple[int, int]] = []
    while position < len(action) and len(found) < MAX_SLOTS:
        end = position
        while end < len(action) and phrase(action[position : end + 1]) in seen:
            end += 1
        if not any(token[0].isalnum() for token in action[position:end]):
            position += 1
            continue
        if found and found[-1][1] == position:  # As "box from" and "shelf": the word between is a connective.
            start, _ = found.pop()
            if position - 1 > start:
                found.append((start, position - 1))
        found.append((position, end))
        position = end
    return found


def _with_slots(seen: Tokenised, values: list[list[str]]) -> Template:
    longest_first = sorted(enumerate(values), key=lambda slot: -len(slot[1]))
    parts: list[str | int] = []
    copied = position = 0
    while position < len(seen.tokens):
        for number, value in longest_first:
            if seen.tokens[position : position + len(value)] == value:
                parts += [seen.text[copied : seen.spans[position][0]], number]
                position += len(value)
                copied = seen.spans[position - 1][1]
                break
        else:
            position += 1
    return tuple(part for part in (*parts, seen.text[copied:]) if part != "")
