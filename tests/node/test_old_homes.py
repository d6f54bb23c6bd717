"""A home of each stored format opens whole. A fixture is never made anew, and its key guards nothing."""

import json
import shutil
from pathlib import Path

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_a_home_of_format_1_opens_whole(cluster):
    expected, node = json.loads((FIXTURES / "home-format-1.json").read_text()), cluster.home()
    shutil.copytree(FIXTURES / "home-format-1", node.home)
    client = node.start().client
    assert expected["status"].items() <= client.status().items()
    assert all(old.items() <= new.items() for old, new in zip(expected["pool"], client.list(), strict=True))
    assert [[member["id"], member["role"], member["state"]] for member in client.members()] == expected[
        "members"
    ]
    assert client.outcomes(3650) == expected["outcomes"]
    assert client.settings()["rate"] == 0.25
    assert "retracted" in node.fails("show", expected["retracted"])
    assert client.add({"task": "Pin the compiler", "workflow": ["Use gcc 11"]})["withheld"] == 1
    assert client.predict("house", [], "open safe")["guess"] == "The safe is now open."
    assert client.predict("garden", [], "water roses")["guess"] == "You water roses."
    assert client.approve(client.pending()[0]["id"])["new"] == 1
    assert all(check["ok"] for check in client.doctor() if check["name"] != "peers")
