"""A scripted model on loopback, which speaks Anthropic's, OpenAI's Responses and Gemini's protocols."""

import json
import os
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Model:
    """Each of `replies` is a text, or (tool, arguments). A request that holds `cue` gets `write(request)`."""

    def __init__(self, replies=(), cue=None, write=None):
        self.replies, self._cue, self._write = list(replies), cue, write
        self.requests = []  # The agent's.
        self.written = []  # The writer's.
        self.elsewhere = []  # Hosts that the program tried to reach through us, as its proxy.
        self.url = ""

    def reply(self, request):
        if self._cue and self._cue in json.dumps(request):
            self.written.append(request)
            return self._write(request)
        if not offers_tools(request):  # It is the program's own chore, such as a title.
            return "Aside"
        self.requests.append(request)
        return self.replies.pop(0) if self.replies else "The script has ended."

    def first_seen(self, text):
        """The number of the agent's first request that holds this text."""
        return next((n for n, request in enumerate(self.requests) if text in json.dumps(request)), None)


def offers_tools(request):
    return any(tool.get("functionDeclarations", True) for tool in request.get("tools") or ())


@contextmanager
def serving(model):
    class Handler(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            model.elsewhere.append(self.path)
            self.send_error(403)

        def do_GET(self):
            self.send_error(404)

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if "streamGenerateContent" in self.path:
                events = _gemini
            elif request.get("stream"):
                events = _responses if self.path.endswith("/responses") else _anthropic
            else:
                return self.send_error(404)
            stream = events(model.reply(request), request.get("model"), os.urandom(8).hex())
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in stream:
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        model.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield model
        finally:
            server.shutdown()


def _anthropic(reply, model, id_):
    if isinstance(reply, str):
        block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}, "end_turn"
    else:
        block, stop = {"type": "tool_use", "id": f"toolu_{id_}", "name": reply[0], "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply[1])}
    usage = {"input_tokens": 10, "output_tokens": 10}
    message = {"id": f"msg_{id_}", "type": "message", "role": "assistant", "model": model, "content": []}
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(reply, _model, id_):
    if isinstance(reply, str):
        content = [{"type": "output_text", "text": reply}]
        item = {"type": "message", "role": "assistant", "id": f"msg_{id_}", "content": content}
    elif isinstance(reply[1], str):
        item = {"type": "custom_tool_call", "call_id": id_, "name": reply[0], "input": reply[1]}
    else:
        item = {"type": "function_call", "call_id": id_, "name": reply[0], "arguments": json.dumps(reply[1])}
    usage = {"input_tokens": 10, "output_tokens": 10, "total_tokens": 20}
    return [
        {"type": "response.created", "response": {"id": id_}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": id_, "usage": usage}},
    ]


def _gemini(reply, _model, _id):
    part = (
        {"text": reply} if isinstance(reply, str) else {"functionCall": {"name": reply[0], "args": reply[1]}}
    )
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 10, "totalTokenCount": 20}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage}]
