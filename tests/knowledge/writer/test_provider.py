"""Real litellm against a server that answers as providers do."""

import json
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from fedke.knowledge.llm.provider import LanguageModelError, LiteLLM, PromptTooLong

MESSAGE = {"role": "assistant", "content": "hello"}
# One body that reads as OpenAI's and as Ollama's.
ANSWER = {
    "model": "x",
    "choices": [{"index": 0, "finish_reason": "stop", "message": MESSAGE}],
    "message": MESSAGE,
}
ANSWER |= {"done": True, "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}}


class Provider(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        status, message, headers = self.server.objection(request) or (200, "", {})
        data = json.dumps(ANSWER if status == 200 else {"error": {"message": message}}).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(data),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def provider():
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server, pytest.MonkeyPatch.context() as patch:
        server.url = f"http://127.0.0.1:{server.server_port}"
        # litellm asks there what a model can do, even after a call has returned. A real Ollama must not hear.
        patch.setenv("OLLAMA_API_BASE", server.url)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def server(provider, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    provider.requests, provider.objection = [], lambda request: None
    return provider


def ask(server, model="openai/unknown", prompt="Hi", **fields):
    schema = {"type": "object"}
    return (
        LiteLLM(model, server.url, **fields).complete("Be brief", prompt, max_tokens=500, schema=schema).text
    )


def test_there_is_no_temperature_and_room_to_think_which_can_be_raised(server):
    counts = []
    assert ask(server, count_tokens=lambda *pair: counts.append(pair)) == "hello"
    ask(server, max_tokens=60_000)
    assert [request["max_tokens"] for request in server.requests] == [8_500, 60_000]
    assert "temperature" not in server.requests[0]
    assert counts == [(100, 20)]


@pytest.mark.parametrize(
    ("objects_to", "message"),
    [
        (
            lambda r: "max_tokens" in r,
            "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
        ),
        (lambda r: r["max_tokens"] > 4_096, "max_tokens is too large: 8500"),
        (lambda r: r["max_tokens"] > 2_048, "This model's maximum context length is 2048 tokens"),
        (lambda r: "response_format" in r, "Unknown field"),
    ],
)
def test_an_option_that_the_model_refuses_is_given_up(server, objects_to, message):
    server.objection = lambda request: objects_to(request) and (400, message, {})
    assert ask(server) == "hello"
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("status", "message", "headers", "passing", "wait"),
    [
        (401, "Bad key", {}, False, None),
        (503, "Overloaded", {}, True, None),
        (429, "Slow down", {"Retry-After": "17"}, True, 17),
        (503, "Overloaded", {"Retry-After": "soon"}, True, None),
        (429, "You exceeded your current quota, please check your plan", {}, False, None),
        (429, "You exceeded your current quota. Please retry in 21.5s.", {}, True, 21.5),
        (400, "Your credit balance is too low", {}, False, None),
    ],
)
def test_a_failure_says_whether_and_when_to_try_again(server, status, message, headers, passing, wait):
    server.objection = lambda request: (status, message, headers)
    with pytest.raises(LanguageModelError) as caught:
        ask(server)
    assert (caught.value.passing, caught.value.retry_after, len(server.requests)) == (passing, wait, 1)


def test_retry_after_may_be_a_date(server):
    server.objection = lambda request: (
        429,
        "Wait",
        {"Retry-After": formatdate(time.time() + 90, usegmt=True)},
    )
    with pytest.raises(LanguageModelError) as caught:
        ask(server)
    assert 60 < caught.value.retry_after <= 90


@pytest.mark.parametrize(
    ("status", "message"), [(429, "Request too large for x on tokens per min"), (413, "No")]
)
def test_too_large_a_request_is_not_worth_waiting_for(server, status, message):
    server.objection = lambda request: (status, message, {})
    with pytest.raises(PromptTooLong) as caught:
        ask(server)
    assert not caught.value.passing


def test_ollamas_context_fits_the_prompt(server):
    assert ask(server, "ollama_chat/x", "word " * 20_000) == "hello"
    (options,) = [request["options"] for request in server.requests if "messages" in request]
    assert options["num_ctx"] >= 20_000 + options["num_predict"]
