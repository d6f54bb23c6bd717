"""Runs the real Claude Code against a scripted Anthropic-style server on loopback, and nothing else."""

import json
import os
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


def run_claude(program, model, folder, env, *words):
    """`env` names a HOME of the test's own. Any other traffic would go to the scripted server as a proxy."""
    settings = {
        "PATH": os.defpath,
        "ANTHROPIC_BASE_URL": model.url,
        "ANTHROPIC_API_KEY": "scripted",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
        "DISABLE_TELEMETRY": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_AUTOUPDATER": "1",
        "HTTP_PROXY": model.url,
        "HTTPS_PROXY": model.url,
        "NO_PROXY": "127.0.0.1",
    }
    return subprocess.run(
        [program, *words],
        cwd=folder,
        env=settings | env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
    )


@contextmanager
def anthropic_server(replies):
    """Each reply is a text, or (tool, arguments). Yields `url`, `requests`, and calls to `elsewhere`."""
    seen = SimpleNamespace(requests=[], elsewhere=[], replies=list(replies))

    class Handler(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            seen.elsewhere.append(self.path)
            self.send_error(403)

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if not request.get("stream"):
                return self.send_error(404)
            reply = "Aside"
            if request.get("tools"):  # Without any, it is the program's own chore, such as a title.
                seen.requests.append(request)
                reply = seen.replies.pop(0)
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in _events(reply, request["model"], os.urandom(8).hex()):
                self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        seen.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield seen
        finally:
            server.shutdown()


def _events(reply, model, id_):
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
