"""Each feature through each interface that users call, on one running node."""

import http.client
import json
import subprocess
from contextlib import contextmanager
from importlib.resources import files

from .measure import FEDKE, seconds, spread, timed

_PROCESSES = 31


def through_client(node, queries, spare):
    client = node.client
    receipts = [client.query(text)["receipt"] for text in queries[:50]]
    ids = [unit["id"] for unit in client.list(50)]
    runs = [json.loads(file.read_text()) for file in files("fedke.node.demo").joinpath("runs").iterdir()]
    added = []
    return {
        "guide": timed(client.guide, queries[50:250]),
        "feedback": timed(lambda receipt: client.feedback(receipt, "success"), receipts),
        "add one": timed(lambda lesson: added.extend(client.add(lesson)["ids"]), spare),
        "retract one": timed(client.retract, added[:6]),
        "learn a run": timed(lambda run: client.learn(run, dry_run=True), runs * 10),
        "show": timed(client.show, ids),
        "list a page": timed(lambda offset: client.list(25, offset), range(0, 500, 25)),
        "list by framework": timed(lambda _: client.list(25, framework="none"), range(6)),
        "status after a write": spread(
            [client.add(s | {"corrections": ["Again"]}) and seconds(client.status) for s in spare[:6]]
        ),
    }


def foresight(node, lessons):
    """Episodes of 20 steps, in which looking a task up returns its first step."""
    steps = [{"action": f"look up {each['task']}", "observation": each["workflow"][0]} for each in lessons]
    turns = [(steps[at - at % 20 : at], *step.values()) for at, step in enumerate(steps)]
    seen, unseen = turns[:-200], turns[-200:]
    figures = {
        "observe": timed(lambda turn: node.client.observe("manual", *turn), seen),
        "predict": timed(lambda turn: node.client.predict("manual", *turn[:2]), unseen),
    }
    node.client.forget("manual")
    return figures


def through_http(node, queries):
    api = json.loads((node.home / "api.json").read_text())
    connection = http.client.HTTPConnection(api["url"].removeprefix("http://"))

    def query(text):
        connection.request(
            "POST",
            "/v1/query",
            json.dumps({"text": text}).encode(),
            {"Authorization": f"Bearer {api['token']}"},
        )
        json.load(connection.getresponse())

    return {"query, HTTP": timed(query, queries)}


@contextmanager
def mcp_tools(node):
    """Yields a function that calls one."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([FEDKE, "mcp", "--home", node.home], env=node.environment, **pipes) as server:

        def send(method, **fields):
            print(json.dumps({"jsonrpc": "2.0", "method": method, **fields}), file=server.stdin, flush=True)
            if "id" in fields:
                result = json.loads(server.stdout.readline())["result"]
                assert not result.get("isError")
                return result

        hello = {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "bench", "version": "1"},
        }
        send("initialize", id=0, params=hello)
        send("notifications/initialized")
        yield lambda tool, **arguments: send(
            "tools/call", id=1, params={"name": tool, "arguments": arguments}
        )


def through_mcp(node, queries):
    with mcp_tools(node) as call:
        return {"guide, MCP": timed(lambda text: call("get_guidance", text=text), queries)}


def through_processes(node, queries):
    return {"query, CLI": timed(lambda text: node.command("query", "--", text), queries[:_PROCESSES])}
