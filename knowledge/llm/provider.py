"""The one way out to a language model: any provider or local server, through litellm. Calls block."""

import math
import os
import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import cache, partial
from itertools import chain, cycle
from typing import Any, Protocol

from ..plain import plain
from ..privacy.redaction import redact

_THINKING_TOKENS = 8_000
_BYTES_PER_TOKEN = 2  # Fewer than any text has, so that the context is surely enough.
_MAX_WAIT_SECONDS = 86_400
# OpenAI and Groq send this as a 429, though no wait would let the request through.
_TOO_LARGE = re.compile(r"request[ _]too[ _]large", re.IGNORECASE)
_NO_CREDIT = re.compile(r"insufficient[ _](?:quota|balance|credits)|credit balance|billing.hard.limit", re.I)
_RETRY_DELAY = re.compile(r"(?:retry in |retryDelay\W+)([\d.]+)s")


class LanguageModelError(Exception):
    """The call failed. `passing` says that the same call may work later, as after a time-out."""

    def __init__(self, message: str, *, passing: bool = False, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.passing = passing
        self.retry_after = retry_after  # Seconds that the provider asked us to wait.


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
        """Raises LanguageModelError.

        `max_tokens` is the room that the answer needs, thinking apart. `examples` are earlier turns.
        `schema` is a hint: validate the reply.
        """


@dataclass(frozen=True, slots=True)
class LiteLLM:
    model: str
    api_base: str | None = None
    timeout: float = 300
    scrub: Callable[[str], str] = redact  # Applied to every prompt, so that no caller can forget it.
    count_tokens: Callable[[int, int], None] = lambda prompt, reply: None
    max_tokens: int | None = None  # For a reply, thinking included. By default, ample room is added for that.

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
        # Reasoning models refuse a temperature. Only a confidence needs one: that of the likeliest reply.
        hints: dict[str, Any] = {"logprobs": True, "temperature": 0} if with_confidence else {}
        if schema:
            hints["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": schema},
            }
        turns = zip(cycle(("user", "assistant")), (*chain.from_iterable(examples), prompt))
        messages = [{"role": "system", "content": instructions}]
        messages += [{"role": role, "content": self.scrub(plain(text))} for role, text in turns]
        limit = self.max_tokens or max_tokens + _THINKING_TOKENS
        send = partial(
            _litellm().completion,
            model=self.model,
            api_base=self.api_base,
            api_key=self._stand_in_key(),
            messages=messages,
            timeout=timeout or self.timeout,
            max_retries=0,  # Callers decide when to try again.
            drop_params=True,  # Providers that lack schemas or log-probabilities answer without them.
            **self._context_for(messages, limit),
        )
        try:
            response = _negotiated(send, hints, limit, least=self.max_tokens or max_tokens)
            choice = response.choices[0]
        except Exception as error:  # litellm lets some providers' own errors through.
            raise self._failure(error) from error
        if usage := getattr(response, "usage", None):
            self.count_tokens(usage.prompt_tokens, usage.completion_tokens)
        refused = choice.finish_reason == "content_filter" or bool(getattr(choice.message, "refusal", None))
        return Reply(
            choice.message.content or "", choice.finish_reason == "length", _confidence(choice), refused
        )

    def _context_for(self, messages: list[dict[str, str]], limit: int) -> dict[str, int]:
        """Ollama cuts a prompt to its default context without a word."""
        if not self.model.startswith(("ollama/", "ollama_chat/")):
            return {}
        needed = sum(len(message["content"].encode()) for message in messages) // _BYTES_PER_TOKEN + limit
        return {"num_ctx": 1 << needed.bit_length()}  # Each new size reloads the model, so there are few.

    def _failure(self, error: Exception) -> LanguageModelError:
        status, said = getattr(error, "status_code", None) or 500, str(error)
        if (
            isinstance(error, _litellm().ContextWindowExceededError)
            or status == 413
            or _TOO_LARGE.search(said)
        ):
            return PromptTooLong(f"The prompt is too long for {self.model}.")
        cause = plain(self.scrub(said)).strip().partition("\n")[0][:300]
        wait = _retry_after(error)
        # Gemini words a limit for the minute as OpenAI does an empty account, but says when to come back.
        is_spent = _NO_CREDIT.search(said) or ("exceeded your current quota" in said and wait is None)
        # litellm reports a missing OpenAI key as the server's fault.
        passing = (
            (status in (408, 429) or status >= 500) and not is_spent and "Missing credentials" not in said
        )
        return LanguageModelError(f"{self.model} failed: {cause}", passing=passing, retry_after=wait)

    def _stand_in_key(self) -> str | None:
        """OpenAI's client sends nothing without a key, even to a local server that wants none."""
        needed = self.api_base and self.model.startswith("openai/") and not os.environ.get("OPENAI_API_KEY")
        return "none" if needed else None


def _negotiated(send: Callable[..., Any], hints: Mapping[str, Any], limit: int, least: int) -> Any:
    """litellm passes every option on to a model that it does not know, so give up those that are refused."""
    name = "max_tokens"
    while True:
        try:
            return send(**hints, **{name: limit})
        except Exception as error:
            said = str(error)
            is_long = isinstance(error, _litellm().ContextWindowExceededError) or _TOO_LARGE.search(said)
            if not (is_long or isinstance(error, _litellm().BadRequestError)) or _NO_CREDIT.search(said):
                raise
            if name == "max_tokens" and re.search(r"(?i)use \W*max_completion_tokens", said):
                name = "max_completion_tokens"
            elif limit > least and (is_long or re.search(r"(?i)max\w*.tokens", said)):
                limit = least  # A small context, or a small cap on replies, has no room for thinking.
            elif hints and not is_long:
                hints = {}
            else:
                raise


def _retry_after(error: Exception) -> float | None:
    headers = getattr(error, "litellm_response_headers", None)
    headers = headers or getattr(getattr(error, "response", None), "headers", None) or {}
    given = {name.lower(): value for name, value in headers.items()}.get("retry-after", "").strip()
    if not given and (found := _RETRY_DELAY.search(str(error))):
        given = found[1]
    try:
        is_seconds = given.replace(".", "", 1).isdecimal()
        seconds = float(given) if is_seconds else parsedate_to_datetime(given).timestamp() - time.time()
    except (ValueError, OverflowError):
        return None
    return min(max(seconds, 0), _MAX_WAIT_SECONDS)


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
