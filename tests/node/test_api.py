"""The HTTP API as any program meets it, on loopback and through an access key."""

import http.client
import json
import re
import socket
import time
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt
from prometheus_client.parser import text_string_to_metric_families

from fedke.node.client import Client, FedkeError, NodeNotRunning, Unavailable
from fedke.node.remote.access import parse_access
from fedke.node.remote.transport import DIRECT_HEADER
from tests.node.test_main_job import LESSON, RUN
from tests.nodes import Cluster, eventually, run_fedke


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("api")) as cluster:
        yield cluster.found("--share-api", "127.0.0.1:0")


def request(node, path, body=None, method="POST", **headers):
    api = json.loads((node.home / "api.json").read_text())
    connection = http.client.HTTPConnection(urlsplit(api["url"]).netloc)
    headers = {"Authorization": f"Bearer {api['token']}"} | {
        k.replace("_", "-"): v for k, v in headers.items()
    }
    connection.request(method, path, body, {name: value for name, value in headers.items() if value})
    with connection.getresponse() as response:
        answer = response.status, json.load(response)
    connection.close()
    return answer


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Authorization": None}, 401),
        ({"Authorization": "Bearer wröng"}, 401),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "localhost.example"}, 403),
        ({"Origin": "http://page.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_only_a_local_caller_with_the_token_is_answered(node, headers, status):
    assert request(node, "/v1/status", **headers)[0] == status


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("{", "not JSON"),
        ("[" * 100_000, "nested"),
        ("[]", "request"),
        ("{}", "`text`"),
        ('{"text": "x", "k": 0}', "`k`"),
        ('{"text": "x", "top": 1}', "`top`"),
    ],
    ids=lambda text: text[:12],
)
def test_a_bad_request_names_its_fault(node, body, cause):
    status, answer = request(node, "/v1/query", body)
    assert status == 400 and cause in answer["error"]


def test_an_oversized_request_is_refused_before_it_is_sent(node):
    assert request(node, "/v1/add", Content_Length=str(10**9))[0] == 413


def asked_directly(node, token=None, verb="guide", body=b'{"moment": "start"}', length=None):
    """A connection on which a request has been sent as the client sends it."""
    api = json.loads((node.home / "api.json").read_text())
    connection = socket.create_connection(("127.0.0.1", urlsplit(api["url"]).port), timeout=30)
    head = f"POST /v1/{verb} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token or api['token']}\r\n"
    head += f"Content-Type: application/json\r\nContent-Length: {length or len(body)}\r\n{DIRECT_HEADER}\r\n"
    connection.sendall(head.encode() + body)
    return connection


def status_on(connection):
    with closing(http.client.HTTPResponse(connection)) as response:
        response.begin()
        json.load(response)
        return response.status


@pytest.mark.parametrize(
    ("request_", "status"),
    [
        ({}, 200),
        ({"token": "wrong"}, 401),
        ({"body": b"{"}, 400),
        ({"verb": "status", "body": b"{}"}, 200),
        ({"length": 999_999_999}, 413),
    ],
)
def test_a_direct_connection_is_held_to_the_same_rules(node, request_, status):
    with asked_directly(node, **request_) as connection:
        assert status_on(connection) == status


def test_more_direct_connections_than_threads_are_answered_and_none_holds_up_a_stop(cluster):
    node = cluster.found()
    with ExitStack() as stack:
        stack.enter_context(asked_directly(node, length=500))  # Its body never ends.
        crowd = [stack.enter_context(asked_directly(node)) for _ in range(100)]
        assert list(map(status_on, crowd)) == [200] * 100
        began = time.monotonic()
        node.stop()
        assert time.monotonic() - began < 20  # The node gives a call that is under way 30 seconds.


def test_openapi_describes_every_verb_of_the_client(node):
    _, description = request(node, "/openapi.json", method="GET")
    verbs = {path.removeprefix("/v1/") for path in description["paths"]}
    client_side = {
        "call",
        "close",
        "hand_over",
        "export",
        "import_",
        "add_later",
        "learn_rules",
        "write_lessons",
    }
    behind_those = {"records", "ingest", "rules_file", "next_prompt", "take_reply"}
    assert {name for name in vars(Client) if name[0] != "_"} - client_side == verbs - behind_those
    assert "text" in description["components"]["schemas"]["QueryRequest"]["required"]
    assert request(node, "/v1/nothing")[0] == 404


def test_everything_in_the_home_is_the_owners_alone(node):
    node.client.add(LESSON)
    assert [path.name for path in (node.home, *node.home.rglob("*")) if path.stat().st_mode & 0o077] == []


def test_an_access_key_gives_an_agents_verbs_and_no_others(node, tmp_path, monkeypatch):
    monkeypatch.setenv("FEDKE_ACCESS", node.json("access", "nightly")["key"])
    with Client() as remote:
        remote.hand_over(RUN)
        assert remote.query("No module named 'yaml'")["results"][0]["author"] == node.id
        for verb in (remote.invite, remote.stop, remote.access, lambda: remote.export(tmp_path / "all")):
            with pytest.raises(FedkeError, match="not one for an access key"):
                verb()
        assert "yaml" in run_fedke(tmp_path, "query", "No module named 'yaml'").stdout

        assert node.json("access", "nightly", "--remove", "--home", node.home)["names"] == []
        with pytest.raises(Unavailable, match="does not accept"):
            remote.status()
        remote.hand_over({**RUN, "task": "Kept until there is a good key"})
    monkeypatch.setenv("FEDKE_ACCESS", node.client.access("nightly")["key"])
    assert len(list(Client().home.folder.glob("inbox-*/*.json"))) == 1
    Client().hand_over(RUN)
    assert not list(Client().home.folder.glob("inbox-*/*.json"))


def test_a_client_sends_nothing_to_a_node_with_another_certificate(node, monkeypatch):
    access = parse_access(node.client.access("careful")["key"])
    monkeypatch.setenv("FEDKE_ACCESS", access._replace(certificate="0" * 64).encode())
    with pytest.raises(Unavailable, match="nothing was sent"):
        Client().status()


def test_the_shared_port_outlives_plain_text_and_hang_ups(node, monkeypatch):
    monkeypatch.setenv("FEDKE_ACCESS", key := node.client.access("patient")["key"])
    for noise in (b"", b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n", b"\x16\x03\x01\xff\xff" + bytes(99)):
        with socket.create_connection(parse_access(key)[:2]) as plain:
            plain.sendall(noise)
    assert Client().status()["id"] == node.id


def test_a_client_outlives_a_restart_and_runs_handed_over_meanwhile_are_learned(cluster):
    node = cluster.found()
    with Client(node.home) as client:
        client.status()
        node.stop()
        with pytest.raises(NodeNotRunning):
            client.status()
        [run] = client.hand_over({**RUN, "outcome": "unknown"})
        assert client.report(run, "success") is None
        client.hand_over(RUN, outcome="splendid")
        node.start()
        eventually(lambda: not list((node.home / "inbox").glob("*.json")))
        state = client.status()
        assert state["units"] >= 1 and "refused: 1" in state["warnings"][0]


def test_health_needs_no_token_and_metrics_do(node):
    assert request(node, "/health", method="GET", Authorization=None) == (200, {"ok": True})
    assert request(node, "/metrics", method="GET", Authorization=None)[0] == 401
    node.client.query("anything")
    url, token = (
        json.loads((node.home / "api.json").read_text())["url"],
        (node.home / "api.token").read_text(),
    )
    with closing(http.client.HTTPConnection(urlsplit(url).netloc)) as connection:
        connection.request("GET", "/metrics", headers={"Authorization": f"Bearer {token}"})
        families = text_string_to_metric_families(connection.getresponse().read().decode())
    values = {
        (sample.name, sample.labels.get("verb")): sample.value for f in families for sample in f.samples
    }
    assert values["fedke_units", None] == node.client.status()["units"]
    assert values["fedke_request_seconds_count", "query"] >= 1


def test_the_pool_exports_as_markdown_in_which_text_stays_text(node, tmp_path):
    task = "<script>x</script> [a](b) ![c](d) @secrets.md ``` \\`<i>`"
    node.client.add(
        {"task": task, "workflow": ["Run `a <b> | c`\n# Heading", "- 1. *d*"], "corrections": ["> e"]}
    )
    node.json("export", tmp_path / "pool.md", "--markdown")
    page = MarkdownIt().render((tmp_path / "pool.md").read_text())
    assert "<code>a &lt;b&gt; | c</code>\n# Heading" in page and "<li>- 1. *d*</li>" in page
    assert set(re.findall(r"<(\w+)", page)) <= {"h1", "h2", "p", "ol", "ul", "li", "code"}
