"""Any litellm model, as the writer and as teammate B's agent. Its commands run here, unconfined."""

import json
from functools import partial
from typing import Any

from fedke.knowledge.llm.provider import LiteLLM

from .attempt import Attempt

_MOST_STEPS = 30
_ROLE = (
    "You are a coding agent in a repository's root, with a shell. Do what the user asks, well. Nobody can "
    "answer questions. When you are done, say so, and make no further call."
)
_SHELL = {
    "name": "bash",
    "description": "Runs a command in the repository's root.",
    "parameters": {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]},
}


def write(model: LiteLLM, instructions: str, prompt: str) -> str:
    return model.complete(instructions, prompt, max_tokens=4000).text


def act(model: LiteLLM, attempt: Attempt) -> None:
    import litellm

    ask = partial(litellm.completion, model=model.model, api_base=model.api_base)
    messages: list[Any] = [{"role": "system", "content": _ROLE}, {"role": "user", "content": attempt.begin()}]
    for _ in range(_MOST_STEPS):
        message = ask(messages=messages, tools=[{"type": "function", "function": _SHELL}]).choices[0].message
        messages.append(message)
        if not message.tool_calls:
            return
        for call in message.tool_calls:
            output = attempt.step(json.loads(call.function.arguments).get("command", ""))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": output})
