import json

import pytest

from fedke.knowledge.llm.provider import LiteLLM
from tests.llm_server import llm_server


class Scripted:
    """Real litellm, and behind it a server that says what it was last told to."""

    def saying(self, reply):
        """`reply` is whatever `llm_server` takes from a script, or a script."""
        self.script = reply if callable(reply) else lambda request: reply
        self.requests.clear()
        return LiteLLM("openai/scripted", self.url)

    def answering(self, **fields):
        return self.saying(json.dumps(fields))

    @property
    def prompt(self):
        return self.requests[-1]["messages"][-1]["content"]


@pytest.fixture(scope="package")
def llm():
    scripted = Scripted()
    with llm_server(lambda request: scripted.script(request)) as server:
        scripted.url, scripted.requests = server.url, server.requests
        yield scripted
