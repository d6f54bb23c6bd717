"""What worked after a command had failed: another way to run it, or something that was set up first."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...reading.words import FUNCTION_WORDS, code, words_in
from .shapes import Line

PATIENCE = 8  # Commands after the failure.
_MAX_SETUP_CHARS = 120
_UNRELATED = 0.4  # `wc a.py` may follow a failed `python a.py` by chance, so it must be seen three times.


class Result(NamedTuple):
    line: Line
    error: str  # Empty if it worked.


def remedies(failed: Result, later: Sequence[Result]) -> Iterator[tuple[str, float]]:
    """At most one remedy, in words, with how much one sighting of it counts. A whole one is 1."""
    before, named = failed.line, words_in(failed.error) - FUNCTION_WORDS
    blamed = (shape for shape, error in before.blame(failed.error).items() if error)
    lost = next((shape for shape in blamed if shape.level == "folder"), None)
    setups: list[str] = []
    for after, error in later[:PATIENCE]:
        if error == failed.error:
            setups.clear()  # They did not help.
        else:
            setups += [setup for setup in after.setups if named & words_in(setup.partition(" ")[2])]
        if error:
            continue
        if lost:  # The rest of the line never ran, so no change to that was the remedy.
            if after.lead == before.lead and lost not in after.shapes:
                yield f"leaving out {code(f'cd {lost.text}')}", 1
                return
            continue
        if after.lead == before.lead:
            if setups and before.acts and not before.setups and len(setups[-1]) <= _MAX_SETUP_CHARS:
                yield f"running {code(setups[-1])} first", 1
            return
        if before.acts and after.acts and not after.setups and before.targets & after.targets:
            is_related = before.program.rstrip("0123456789.") == after.program.rstrip("0123456789.")
            yield f"{code(after.lead)} in place of {code(before.lead)}", 1 if is_related else _UNRELATED
            return
