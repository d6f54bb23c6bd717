"""Bad calls to the API of a real node on loopback: every verb that it describes, and broken HTTP."""

import json
import re
import socket
from collections import Counter
from contextlib import suppress

from hypothesis import strategies as st

from tests.faults import junk
from tests.faults.lessons import lesson

_RUN = [
    {"role": "user", "content": "Run the tests"},
    {
        "role": "assistant",
        "tool_calls": [{"id": "1", "function": {"name": "bash", "arguments": '{"command": "make"}'}}],
    },
    {"role": "tool", "tool_call_id": "1", "content": "Error: no rule to make target"},
]
_HEADERS = (
    "Host",
    "Origin",
    "Authorization",
    "Content-Length",
    "Transfer-Encoding",
    "Expect",
    "Connection",
    "Cookie",
)
_VALUES = (b"", b"-1", b"2, 2", b"9" * 5000, b"chunked", b"100-continue", b"\xff\xfe", b"Bearer \xe9", b'a="')


class Caller:
    def __init__(self, node):
        self._client = node.client
        api = json.loads(node.client.home.api.read_bytes())
        self._port, self._token = int(api["url"].rpartition(":")[2]), api["token"]
        self.statuses, self.faults = Counter(), []  # The faults are requests that the node failed on.
        description = json.loads(self._send(self._request("GET", "/openapi.json")).partition(b"\r\n\r\n")[2])
        self._schemas = description["components"]["schemas"]
        self._requests = {
            path: self._resolved(calls["post"]["requestBody"]["content"]["application/json"]["schema"])
            for path, calls in description["paths"].items()
        }
        self.paths = sorted(self._requests.keys() - {"/v1/stop"})

    def call_badly(self, path, examples, seed):
        """Most arguments are of the right type, or name something real, so that the verb itself runs."""
        schema, client = self._requests[path], self._client
        known = client.add([lesson(f"{path}-{seed}-{number}") for number in range(3)])["ids"]
        held = client.add(lesson(f"held-{path}-{seed}"), review=True)["pending"]
        real = {
            "id": [*known, *held, client.status()["id"]],
            "receipt": [client.query(lesson(f"{path}-{seed}-0")["task"])["receipt"]],
            "lesson": [lesson("spoilt")],
            "run": [_RUN],
            "record": client.call("records")["records"][:3],
        }

        def check(draw):
            arguments = {
                name: draw(self._values(field, real.get(name.removesuffix("s"), [])))
                for name, field in schema.get("properties", {}).items()
                if name in schema.get("required", ()) or draw(st.booleans())
            }
            if not draw(st.integers(0, 3)):
                arguments = draw(junk.spoilt(arguments, junk.jsonable))
            if isinstance(arguments, dict) and "wait" in arguments and _is_long_wait(arguments["wait"]):
                arguments["wait"] = 0.01
            answer = self._send(self._request("POST", path, json.dumps(arguments).encode()))
            json.loads(answer.partition(b"\r\n\r\n")[2])

        junk.for_all(examples, seed, check)

    def speak_badly(self, examples, seed):
        def check(draw):
            headers = draw(st.dictionaries(st.sampled_from(_HEADERS), st.sampled_from(_VALUES), max_size=2))
            method = draw(st.sampled_from(["POST", "POST", "GET", "HEAD", "OPTIONS"]))
            path = draw(st.sampled_from(["/v1/query", "/v1/query", "/", "/openapi.json", "/%ff%00", "*"]))
            request = self._request(method, path, draw(junk.mangled(b'{"text": "a build"}')), headers)
            self._send(draw(st.just(request) | junk.mangled(request)), hang_up=True)

        junk.for_all(examples, seed, check)

    def _values(self, field, real):
        field = self._resolved(field)
        if "anyOf" in field:
            return st.one_of([self._values(option, real) for option in field["anyOf"]])
        if choices := field.get("enum") or [field[name] for name in ("const",) if name in field]:
            return st.sampled_from(choices)
        bounds = st.sampled_from([field.get(name, 1) for name in ("minimum", "maximum")])
        match field.get("type"):
            case "array" if "prefixItems" in field:
                return st.tuples(*(self._values(item, real) for item in field["prefixItems"])).map(list)
            case "array":
                return st.lists(self._values(field.get("items", {}), real), max_size=3)
            case "object" if "properties" in field:
                parts = field["properties"].items()
                return st.fixed_dictionaries({name: self._values(part, []) for name, part in parts})
            case "integer" | "number":
                return bounds | junk.json_numbers
            case "boolean":
                return st.booleans()
            case "null":
                return st.none()
            case _ if real:
                return st.sampled_from(real).flatmap(lambda v: st.just(v) | junk.spoilt(v, junk.jsonable))
        return junk.json_texts if field.get("type") == "string" else junk.jsonable

    def _resolved(self, schema):
        return self._schemas[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema

    def _request(self, method, path, body=b"", headers=()):
        fields = {
            "Host": b"localhost",
            "Authorization": f"Bearer {self._token}".encode(),
            "Content-Length": b"%d" % len(body),
            "Connection": b"close",
            **dict(headers),
        }
        lines = [f"{method} {path} HTTP/1.1".encode(), *(k.encode() + b": " + v for k, v in fields.items())]
        return b"\r\n".join([*lines, b"", body])

    def _send(self, request, hang_up=False):
        """A broken request may leave the node waiting for more, so its sender hangs up after a moment."""
        answer = b""
        with socket.create_connection(("127.0.0.1", self._port), 120) as connection:
            connection.settimeout(0.1 if hang_up else 120)
            with suppress(*[ConnectionError, TimeoutError] * hang_up):
                connection.sendall(request)
                while data := connection.recv(1 << 16):
                    answer += data
        statuses = [int(code) for code in re.findall(rb"(?m)^HTTP/1\.1 (\d{3})", answer)]
        self.statuses.update(statuses or ["no answer"])
        # 501 is HTTP's word for a transfer coding that a server does not know.
        if any(status >= 500 and status != 501 for status in statuses):
            self.faults.append(request.replace(self._token.encode(), b"TOKEN"))
        return answer


def _is_long_wait(value):
    """`sync` would rightly wait that long for a peer."""
    with suppress(TypeError, ValueError, OverflowError):
        return 0.01 < float(value) <= 86_400
    return False
