"""The one way out to a language model: any provider or local server, through litellm. Calls block."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, cycle
from typing import Any, Protocol

from ..plain import plain
from ..privacy.redaction import redact


class LanguageModelError(Exception):
    """The call failed. `passing` says that the same call may work later, as after a time-out."""

    def __init__(self, message: str, *, passing: bool = False) -> None:
        super().__init__(message)
        self.passing = passing


class PromptTooLong(LanguageModelError):
    """The caller may try again with less."""


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    cut_short: bool = False
    confidence: float | None = None  # The geometric mean of its tokens' probabilities, where they were given.
    refused: bool = False  # The provider said so, in place of text or as its reason for stopping.


class LanguageModel(Protocol):
    def complete(
        self,
        instructions: str,
        prompt: str,
        *,
        max_tokens: int,
        examples: Sequence[tuple[str, str]] = (),
        schema: Mapping[str, Any] | None = None,
        with_confidence: bool = False,
        timeout: float | None = None,
    ) -> Reply:
        """`examples` are earlier turns. `schema` is a hint: validate the reply. Raises LanguageModelError."""


@dataclass(frozen=True, slots=True)
class LiteLLM:
    model: str
    api_base: str | None = None
    timeout: float = 300
    scrub: Callable[[str], str] = redact  # Applied to every prompt, so that no caller can forget it.
    count_tokens: Callable[[int, int], None] = lambda prompt, reply: None

    def complete(
        self,
        instructions: str,
        prompt: str,
        *,
        max_tokens: int,
        examples: Sequence[tuple[str, str]] = (),
        schema: Mapping[str, Any] | None = None,
        with_confidence: bool = False,
        timeout: float | None = None,
    ) -> Reply:
        options: dict[str, Any] = {"logprobs": True} if with_confidence else {}
        if schema:
            options["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": schema},
            }
        turns = zip(cycle(("user", "assistant")), (*chain.from_iterable(examples), prompt))
        send = partial(
            _litellm().completion,
            model=self.model,
            api_base=self.api_base,
            api_key=self._stand_in_key(),
            messages=[
                {"role": "system", "content": instructions},
                *({"role": role, "content": self.scrub(plain(text))} for role, text in turns),
            ],
            max_tokens=max_tokens,
            temperature=0,
            timeout=timeout or self.timeout,
            max_retries=0,  # Callers decide when to try again.
            drop_params=True,  # Providers that lack schemas or log-probabilities answer without them.
        )
        try:
            response = _with_hints(send, options)
            choice = response.choices[0]
        except _litellm().ContextWindowExceededError as error:
            raise PromptTooLong(f"The prompt is too long for {self.model}.") from error
        except Exception as error:  # litellm lets some providers' own errors through.
            status = getattr(error, "status_code", None) or 500
            cause = plain(self.scrub(str(error))).strip().partition("\n")[0][:300]
            # litellm reports a missing OpenAI key as the server's fault.
            passing = (status in (408, 429) or status >= 500) and "Missing credentials" not in cause
            raise LanguageModelError(f"{self.model} failed: {cause}", passing=passing) from error
        if usage := getattr(response, "usage", None):
            self.count_tokens(usage.prompt_tokens, usage.completion_tokens)
        refused = choice.finish_reason == "content_filter" or bool(getattr(choice.message, "refusal", None))
        return Reply(
            choice.message.content or "", choice.finish_reason == "length", _confidence(choice), refused
        )

    def _stand_in_key(self) -> str | None:
        """OpenAI's client sends nothing without a key, even to a local server that wants none."""
        needed = self.api_base and self.model.startswith("openai/") and not os.environ.get("OPENAI_API_KEY")
        return "none" if needed else None


def _with_hints(send: Callable[..., Any], hints: Mapping[str, Any]) -> Any:
    """litellm passes hints on to any OpenAI-style server, and some of those reject them."""
    try:
        return send(**hints)
    except _litellm().BadRequestError as error:
        if not hints or isinstance(error, _litellm().ContextWindowExceededError):
            raise
        return send()


def _confidence(choice: Any) -> float | None:
    tokens = getattr(getattr(choice, "logprobs", None), "content", None)
    return math.exp(sum(token.logprob for token in tokens) / len(tokens)) if tokens else None


@cache
def _litellm() -> Any:
    """Loaded on first use, because it costs 3 s and 230 MB."""
    # Without these, it fetches price lists from GitHub and reads whatever .env file is near.
    os.environ.update(
        LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_OFFLINE_MODE="true", LITELLM_MODE="PRODUCTION"
    )
    import litellm

    litellm.suppress_debug_info = True
    return litellm
