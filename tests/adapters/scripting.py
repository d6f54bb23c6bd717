"""A model that gives the replies that it was handed, in order."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from types import SimpleNamespace

_numbers = count(1)
_USAGE = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
_TO_THE_WRITER = '"lessons"'  # The key that its instructions ask for.


@contextmanager
def scripted_model(*replies, write=None):
    """After its last reply it refuses, which makes an agent raise. `write` answers the node's prompts.

    As a provider does, it streams if asked, and keeps connections open. `ports` tells those apart.
    """
    remaining = iter(replies)
    model = SimpleNamespace(requests=[], writing=[], ports={"agent": set(), "writer": set()})

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if "input" in request:  # The Responses API.
                request["messages"] = [{"content": request.get("instructions")}, *request["input"]]
            is_writing = _TO_THE_WRITER in str(request["messages"][0]["content"])
            (model.writing if is_writing else model.requests).append(request)
            model.ports["writer" if is_writing else "agent"].add(self.client_address[1])
            reply = (write or _no_lessons)(model) if is_writing else next(remaining, None)
            status, kind, body = _response(request, reply)
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body.encode())))
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        model.url = f"http://127.0.0.1:{server.server_port}/v1"
        try:
            yield model
        finally:
            server.shutdown()


def _no_lessons(_):
    return '{"lessons": []}'


def _response(request, reply):
    if reply is None:
        return 400, "application/json", json.dumps({"error": {"message": "scripted error"}})
    if isinstance(reply, str):
        reply = {"message": {"role": "assistant", "content": reply}, "finish_reason": "stop"}
    head = {"id": f"reply_{next(_numbers)}", "created": 1, "model": request["model"]}
    if "input" in request:
        usage = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}
        whole = head | {"object": "response", "status": "completed", "usage": usage, "output": _items(reply)}
        return 200, "application/json", json.dumps(whole)
    if not request.get("stream"):
        whole = head | {"object": "chat.completion", "choices": [{"index": 0, **reply}], "usage": _USAGE}
        return 200, "application/json", json.dumps(whole)
    delta = dict(reply["message"])
    if calls := delta.get("tool_calls"):
        delta["tool_calls"] = [call | {"index": index} for index, call in enumerate(calls)]
    chunks = [
        {"choices": [{"index": 0, "delta": delta}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": reply["finish_reason"]}]},
        {"choices": [], "usage": _USAGE},
    ]
    events = [json.dumps(head | {"object": "chat.completion.chunk"} | chunk) for chunk in chunks]
    return 200, "text/event-stream", "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"])


def _items(reply):
    """The reply as the Responses API gives it, where a call to `shell` is one to the built-in tool."""
    text = {"type": "output_text", "text": reply["message"]["content"], "annotations": []}
    items = [{"type": "message", "role": "assistant", "content": [text]}]
    for call in reply["message"].get("tool_calls", ()):
        if call["function"]["name"] == "shell":
            action = json.loads(call["function"]["arguments"])
            items.append({"type": "shell_call", "call_id": call["id"], "action": action})
        else:
            items.append({"type": "function_call", "call_id": call["id"], **call["function"]})
    return [item | {"id": f"item_{next(_numbers)}", "status": "completed"} for item in items]


def calling(tool, **arguments):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    call = {"id": f"call_{next(_numbers)}", "type": "function", "function": function}
    message = {"role": "assistant", "content": f"I will call {tool}.", "tool_calls": [call]}
    return {"message": message, "finish_reason": "tool_calls"}
