"""A home of each stored format opens whole. A fixture is never made anew, and its key guards nothing."""

import json
import shutil
from pathlib import Path

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_a_home_of_format_1_opens_whole(cluster):
    expected, node = json.loads((FIXTURES / "home-format-1.json").read_text()), cluster.home()
    shutil.copytree(FIXTURES / "home-format-1", node.home)
    client = node.start().client
    # Rule 1 folded a rewording, which now stays visible in the same cluster.
    status = {name: value for name, value in expected["status"].items() if name not in ("digest", "pool")}
    assert (status | {"pool": 3}).items() <= client.status().items()
    listed = client.list()
    assert all(
        (old | {"variants": 0}).items() <= new.items()
        for old, new in zip(expected["pool"], listed, strict=False)
    )
    assert [unit["id"] for unit in client.show(listed[0]["id"])["cluster"]] == [listed[2]["id"]]
    assert [[member["id"], member["role"], member["state"]] for member in client.members()] == expected[
        "members"
    ]
    assert client.outcomes(3650) == expected["outcomes"]
    assert client.settings()["rate"] == 0.25
    assert "retracted" in node.fails("show", expected["retracted"])
    assert client.add({"task": "Pin the compiler", "workflow": ["Use gcc 11"]})["withheld"] == 1
    assert client.predict("house", [], "open safe")["guess"] == "The safe is now open."
    assert client.predict("garden", [], "water roses")["guess"] == "You water roses."
    assert not [check for check in client.doctor() if not check["ok"] and check["name"] != "peers"]
    assert client.approve(client.pending()[0]["id"])["new"] == 1
