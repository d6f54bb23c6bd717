"""Carries a node's prompts to an agent's own model, and the replies back."""

from collections.abc import Callable
from typing import Any

# Takes instructions and a prompt. Gives the reply, with the tokens that it cost if those are known.
Ask = Callable[[str, str], str | tuple[str, int]]

_MOST_FAILURES = 3  # In a row. The runs that are left then wait for a later try, or for the keyless writer.


def write_lessons(
    call: Callable[..., Any], writer: str, ask: Ask, past_budget: bool, progress: Callable[[int], None]
) -> dict[str, Any]:
    done: dict[str, Any] = {"runs": 0, "lessons": 0, "error": ""}
    result: dict[str, Any]
    failures = 0
    while failures < _MOST_FAILURES:
        question = call("next_prompt", writer=writer, past_budget=past_budget)
        if question["id"] is None:
            break
        try:
            answer = ask(question["instructions"], question["prompt"])
        except Exception as error:  # Whatever a provider's client raises.
            done["error"] = f"{type(error).__name__}: {error}"[:1000]
            result = {"error": _encodable(done["error"])}
            failures += 1
        else:
            reply, tokens = answer if isinstance(answer, tuple) else (answer, None)
            result = {"reply": _encodable(str(reply or "")[:1_000_000]), "tokens": tokens or None}
            failures = 0
        done["lessons"] += call("take_reply", id=question["id"], **result)["lessons"]
        done["runs"] += 1
        progress(done["runs"])
    return done


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()
