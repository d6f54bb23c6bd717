"""A model that gives the replies that it was handed, in order."""

import json
from itertools import count

from tests.llm_server import llm_server

_numbers = count(1)


def scripted_model(*replies):
    """After its last reply it refuses, which makes an agent raise."""
    remaining = iter(replies)
    return llm_server(lambda _: next(remaining, 400))


def calling(tool, **arguments):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    call = {"id": f"call_{next(_numbers)}", "type": "function", "function": function}
    message = {"role": "assistant", "content": f"I will call {tool}.", "tool_calls": [call]}
    return {"message": message, "finish_reason": "tool_calls"}
