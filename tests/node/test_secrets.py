"""Planted secrets, of every shape that redaction knows, against a real node."""

import base64
import json

from tests.knowledge.test_redaction import KEYS


def test_planted_secrets_are_in_no_record_log_or_export(cluster, tmp_path):
    node = cluster.found()
    runs = [
        {
            "task": f"Deploy service{number} with {key}",
            "outcome": "success",
            "steps": [
                {
                    "action": f"deploy{number} {key}",
                    "observation": f"Error: the registry refused {key}",
                    "failed": True,
                },
                {"action": f"deploy{number} --retry {key}", "observation": f"Signed in with {key}"},
            ],
        }
        for number, key in enumerate(KEYS.values())
    ]
    printed = node.run("learn", "-", stdin=json.dumps(runs)).stdout
    node.client.add(
        {"task": f"Use {key}", "workflow": [f"Step {n}: {key}"]} for n, key in enumerate(KEYS.values())
    )
    for key in KEYS.values():
        node.client.guide(key)
    assert len(KEYS) >= 30 and node.client.status()["units"] > len(KEYS)
    node.json("export", tmp_path / "records")
    exported = b"".join(map(base64.b64decode, (tmp_path / "records").read_bytes().splitlines()[1:-1]))
    stored = b"".join(file.read_bytes() for file in node.home.rglob("*") if file.is_file())
    assert [
        shape for shape, key in KEYS.items() if key[-16:].encode() in exported + stored + printed.encode()
    ] == []
