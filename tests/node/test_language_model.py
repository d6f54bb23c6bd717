"""A node with a language model: real litellm, and a scripted server."""

import json
import signal
import threading

import pytest

from fedke.node.errors import FedkeError
from fedke.node.service.learn import asking
from tests.llm_server import llm_server
from tests.node.test_publishing import TOKEN
from tests.nodes import eventually
from tests.offline import Team

RUN = {
    "task": f"Get the Acme report running with the key {TOKEN}",
    "steps": [
        {
            "action": "python report.py",
            "observation": "ModuleNotFoundError: No module named 'yaml'",
            "failed": True,
        },
        {"action": "pip install pyyaml", "observation": "Successfully installed"},
        {"action": "python report.py", "observation": "Done"},
    ],
}
LESSON = {
    "task": "ModuleNotFoundError: No module named 'yaml'",
    "workflow": ["Install it with `pip install pyyaml`"],
    "corrections": [],
}
GOOD = json.dumps({"lessons": [LESSON]})


@pytest.fixture
def modelled(tmp_path, embedder, monkeypatch):
    """A team whose founder has a model. Set `team.reply` to script it."""
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    with (
        llm_server(lambda _: team.reply) as server,
        Team(tmp_path, embedder, llm="openai/scripted", llm_api_base=server.url) as team,
    ):
        team.reply, team.server = GOOD, server
        yield team


def test_a_run_is_queued_redacted_distilled_once_and_its_tokens_counted(modelled):
    node = modelled.founder
    node.home.private_terms.write_text("Acme\n")
    assert node.learn([RUN])["trajectories"][0]["queued"] and node.status()["llm"]["queued"] == 1
    assert not any(TOKEN.encode() in file.read_bytes() for file in node.home.folder.glob("*.sqlite*"))
    for _ in range(3):
        node.do_chores()
        assert not node.learn([RUN])["trajectories"][0]["queued"]
    [request] = modelled.server.requests
    assert TOKEN not in json.dumps(request) and "Acme" not in json.dumps(request)
    assert [unit["workflow"] for unit in node.list()] == [LESSON["workflow"]]
    spent = node.status()["llm"]
    assert (spent["queued"], spent["prompt_tokens"], spent["reply_tokens"]) == (0, 100, 20)


@pytest.mark.parametrize("reply", ["", "I cannot help with that.", GOOD[:40], 401, 503])
def test_a_failure_publishes_nothing_shows_in_status_and_can_be_retried(modelled, reply):
    node, modelled.reply = modelled.founder, reply
    node.learn([RUN])
    node.do_chores()
    state = node.status()
    assert state["units"] == 0 and state["llm"]["errors"]
    assert (state["llm"]["queued"], state["llm"]["failed"]) == ((1, 0) if reply == 503 else (0, 1))

    modelled.reply = GOOD
    assert node.retry() == {"runs": 1}
    node.do_chores()
    assert (node.status()["units"], node.status()["llm"]["errors"], node.status()["warnings"]) == (1, [], [])


def test_a_topic_is_merged_once_and_the_merged_unit_stands_for_its_parents(modelled):
    node, task = modelled.founder, "Change the flight of a reservation"
    steps, warning = (
        ["Get the reservation", "Search for flights", "Update the reservation"],
        "Basic economy cannot be changed",
    )
    parents = {node.teach(task, *steps), node.teach(task, steps[-1], corrections=[warning])}
    modelled.reply = json.dumps(
        {"compatible": True, "task": task, "workflow": steps, "corrections": [warning]}
    )
    [merged] = node.merge()
    assert set(node.show(merged["id"])["parents"]) == parents

    peer = modelled.join(llm="openai/scripted", llm_api_base=modelled.server.url)
    assert peer.merge() == node.merge() == []
    assert peer.merge(list(parents))[0]["id"] == merged["id"] and len(modelled.server.requests) == 1
    assert peer.guide(task)["units"] == [merged["id"]]
    with pytest.raises(FedkeError, match="--llm"):
        modelled.join().merge()


def test_guidance_refines_a_plan_and_falls_back_when_the_model_fails(modelled):
    node = modelled.founder
    node.add([LESSON])
    plan = "1. Run `pip install pyyaml`\n2. Run the report"
    modelled.reply = json.dumps({"lessons": [LESSON], "plan": plan})
    guided = node.guide("No module named 'yaml'", plan="1. Run the report")
    assert guided["plan"] == plan and "refined" in guided["text"]
    modelled.reply = 500
    guided = node.guide("No module named 'yaml'", plan="1. Run the report")
    assert guided["plan"] == "1. Run the report" and "pip install pyyaml" in guided["text"]


def test_a_model_that_hangs_blocks_nothing_and_the_run_survives_a_crash(cluster):
    released = threading.Event()
    with llm_server(lambda _: released.wait(120) and GOOD) as server:
        node = cluster.found(
            "--llm", "openai/scripted", "--llm-api-base", server.url, env={"OPENAI_API_KEY": "unused"}
        )
        assert "Queued 1 run" in node.run("learn", "-", stdin=json.dumps(RUN)).stdout
        eventually(lambda: server.requests)
        assert node.client.query("yaml")["results"] == [] and "1 queued" in node.run("status").stdout
        node.stop(signal.SIGKILL)
        released.set()
        node.start("--llm", "none")
        assert "fedke retry" in node.client.status()["warnings"][0]
        node.json("retry")
        assert node.client.status()["units"] == 1


def test_a_fault_in_distilling_one_run_holds_up_no_other(modelled, monkeypatch):
    def drafts_in(reply, run, *rest):
        return {"sound": real(reply, run, *rest)}[run.run_id]

    real, node = asking.drafts_in, modelled.founder
    monkeypatch.setattr(asking, "drafts_in", drafts_in)
    node.learn([RUN | {"run_id": "odd"}, RUN | {"run_id": "sound"}])
    node.do_chores()
    assert (node.status()["llm"]["failed"], node.status()["units"]) == (1, 1)
