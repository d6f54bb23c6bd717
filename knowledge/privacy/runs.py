"""Takes the secrets out of a whole run."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any

from ..model.trajectory import Step, Trajectory
from ..plain import plain
from .redaction.keys import SECRET

_MAX_DEPTH = 50
_PROBE_CHARS = 100
_MIN_ECHO_CHARS = 6
_MAX_ECHOES = 100  # Each costs a pass over the run.
_ENDS_STRING = re.compile(r'["\\\n]')


def redacted(run: Trajectory, scrub: Callable[[str], str]) -> Trajectory:
    """`run` with every text scrubbed, each distinct one once. Its ids stay as they are."""
    scrubber = _Scrubber(scrub)
    # Arguments go first, because they show which other words of the run are secrets.
    run = _with_steps(run, lambda step: replace(step, arguments=scrubber.nested(step.arguments)))
    return with_texts(run, scrubber.without_echoes)


def with_texts(run: Trajectory, change: Callable[[str], str]) -> Trajectory:
    """`run` with `change` applied to every text."""

    def within(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: within(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(within, value))
        return change(value) if isinstance(value, str) else value

    def changed(item: Any, *names: str) -> Any:
        return replace(item, **{name: within(getattr(item, name)) for name in names})

    run = _with_steps(
        run, lambda step: changed(step, "tool", "arguments", "action", "observation", "thought")
    )
    whole: Trajectory = changed(
        run, "task", "framework", "answer", "folder", "instance", "initial_observation"
    )
    return replace(
        whole,
        turns=tuple(changed(turn, "text", "answers") for turn in run.turns),
        prelude=run.prelude and changed(run.prelude, "task", "answer"),
        visited=tuple(map(change, run.visited)),
    )


def _with_steps(run: Trajectory, change: Callable[[Step], Step]) -> Trajectory:
    unlisted = tuple((index, change(step)) for index, step in run.unlisted)
    prelude = run.prelude and replace(run.prelude, steps=tuple(map(change, run.prelude.steps)))
    return replace(run, steps=tuple(map(change, run.steps)), unlisted=unlisted, prelude=prelude)


class _Scrubber:
    def __init__(self, scrub: Callable[[str], str]) -> None:
        # Hidden characters go first: one inside a secret would keep it from being recognised.
        self._scrub = cache(lambda text: scrub(plain(text)))
        self._secrets: dict[str, None] = {}

    def without_echoes(self, text: str) -> str:
        text = self._scrub(text)
        for secret in islice(self._secrets, _MAX_ECHOES):
            text = text.replace(secret, SECRET)
        return text

    def nested(self, value: Any, key: str = "", depth: int = 0) -> Any:
        """Scrubs the keys, and takes out the values that only their place shows to be secret."""
        if depth > _MAX_DEPTH:
            return "<nested too deeply>"
        if isinstance(value, Mapping):
            # As in {"name": "DB_PASSWORD", "value": ...} and {"password": {"value": ...}}.
            label = value.get("name") or value.get("key")
            fields: dict[str, Any] = {}
            for name, item in value.items():
                shown = self._scrub(str(name))
                named = (label if isinstance(label, str) else key) if name == "value" else shown
                unique = f"{shown} {len(fields)}" if shown in fields else shown
                fields[unique] = self.nested(item, named, depth + 1)
            return fields
        if isinstance(value, list | tuple):
            return [self.nested(item, key, depth + 1) for item in self._as_command(list(value))]
        is_scalar = isinstance(value, str | int | float) and not isinstance(value, bool)
        return self._hidden(str(value)) if is_scalar and self._gives_away(key, str(value)) else value

    def _gives_away(self, key: str, value: str) -> bool:
        head = _ENDS_STRING.sub(" ", value[:_PROBE_CHARS])
        found = self._scrub(f'"{key[-_PROBE_CHARS:]}": "{head}"').count(SECRET)
        return found > 0 and found > self._scrub(f'"": "{head}"').count(SECRET)

    def _as_command(self, items: list[Any]) -> list[Any]:
        """In ["login", "--password", "x"], the secret shows only when the words are read as one line."""
        if not all(isinstance(item, str) for item in items) or not any(item[:1] == "-" for item in items):
            return items
        kept = set(self._scrub(" ".join(items)).split())
        return [
            item if len(item.split()) != 1 or self._scrub(item).strip() in kept else self._hidden(item)
            for item in items
        ]

    def _hidden(self, secret: str) -> str:
        # A password such as `postgres` is also a word that the rest of the run needs.
        if len(secret) >= _MIN_ECHO_CHARS and not (secret.isalpha() and secret.islower()):
            self._secrets[secret] = None
        return SECRET
