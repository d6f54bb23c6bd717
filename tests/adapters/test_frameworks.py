"""Each adapter, with its real framework and real nodes. Only the model is scripted."""

import json
import os

import pytest

from tests.adapters.frameworks import ANSWER, FRAMEWORKS
from tests.adapters.releasing import ATTEMPT, TASK, Releasing
from tests.adapters.scripting import calling
from tests.nodes import converged, eventually

FENCE = "<fedke-guidance"
OTHER_TASK = "Say hello in French."


def releasing(agent, release):
    return [agent.running(ATTEMPT), agent.running(ATTEMPT), agent.running(release.fix), agent.finishing()]


def assert_guided_and_learned(run, prompts, release, pair, name):
    assert (run.raised, run.warnings) == ("", [])
    counts = [(prompt.count(release.task_advice), prompt.count(release.error_advice)) for prompt in prompts]
    assert counts == [(1, 0)] + [(1, 1)] * (len(prompts) - 1)
    learned = release.learned_by(pair.author)
    assert learned["author"] == pair.reader.id
    for id_ in release.ids:
        [report] = eventually(lambda id_=id_: pair.author.client.show(id_)["reports"])
        assert (report["member"], report["framework"]) == (pair.reader.id, name.replace("_", "-"))
        assert report["average"] > 0
    ours = json.dumps([unit for unit in pair.reader.client.list() if unit["author"] == pair.reader.id])
    assert release.task_advice not in ours
    assert release.error_advice not in ours


@pytest.mark.parametrize(
    ("name", "function"),
    [*((name, "plain") for name in FRAMEWORKS), ("openhands", "resumed")],
)
def test_an_agent_is_guided_teaches_and_reports_then_starts_its_next_task_afresh(
    name, function, framework, pair, release
):
    agent = framework(name)
    replies = [*releasing(agent, release), agent.finishing()]
    run = agent.run(function, pair.reader.home, release.folder, [TASK, OTHER_TASK], replies)
    *first, second = run.prompts
    assert_guided_and_learned(run, first, release, pair, name)
    assert len(first) == 4
    assert OTHER_TASK in second
    assert FENCE not in second
    assert run.checked == ["None" if name == "swe_agent" else ANSWER] * 2  # SWE-agent submitted no patch.


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("smolagents", "streamed"),
        ("smolagents", "attached_twice"),
        ("camel", "asynchronous"),
        ("camel", "streamed"),
        ("camel", "streamed_asynchronously"),
        ("openhands", "asynchronous"),
        ("openhands", "confirming"),
        ("swe_agent", "caching"),
    ],
)
def test_other_ways_to_run_an_agent(name, function, framework, pair, release):
    agent = framework(name)
    run = agent.run(function, pair.reader.home, release.folder, [TASK], releasing(agent, release))
    assert_guided_and_learned(run, run.prompts, release, pair, name)
    assert len(run.checked) == 1


def test_the_mini_command_can_name_a_guided_agent(framework, pair, release):
    agent = framework("mini_swe_agent")
    run = agent.run("named_as_a_class", pair.reader.home, release.folder, [TASK], releasing(agent, release))
    assert (run.raised, run.warnings) == ("", [])
    assert [prompt.count(FENCE) for prompt in run.prompts] == [1, 2, 2, 2]
    release.learned_by(pair.author)


def test_an_agent_that_writes_code(framework, pair, release):
    calls = [f"run_shell('{ATTEMPT}')", f"run_shell('{release.fix}')", "final_answer(1)"]
    run = framework("smolagents").run(
        "code", pair.reader.home, release.folder, [TASK], [f"<code>{call}</code>" for call in calls]
    )
    assert (run.raised, run.warnings, run.checked) == ("", [], ["1"])
    assert [prompt.count(FENCE) for prompt in run.prompts] == [1, 2, 2]
    assert release.error_advice in run.prompts[1]


def test_a_workforces_clone_of_an_agent_is_guided_on_its_own_task(framework, pair, release):
    agent = framework("camel")
    replies = [*releasing(agent, release)[:-1], json.dumps({"content": ANSWER, "failed": False})]
    run = agent.run("worker", pair.reader.home, release.folder, [TASK], replies)
    assert_guided_and_learned(run, run.prompts, release, pair, "camel")
    assert TASK.rstrip(".") in [unit["task"] for unit in pair.reader.client.list()]


@pytest.mark.parametrize("function", ["role_play", "owl"])
def test_all_rounds_of_a_society_are_one_task(function, framework, pair, release):
    if function == "owl" and not os.environ.get("OWL_CHECKOUT"):
        pytest.skip("set OWL_CHECKOUT to a checkout of OWL")
    agent = framework("camel")
    first = ["Instruction: send it.", agent.running(ATTEMPT), "It failed."]
    second = ["Try again. TASK_DONE", agent.running(release.fix), ANSWER]
    run = agent.run(function, pair.reader.home, release.folder, [TASK], first + second)
    assert_guided_and_learned(run, [run.prompts[i] for i in (1, 2, 4, 5)], release, pair, "camel")
    assert run.checked == [ANSWER]


def test_guidance_waits_for_the_last_result_of_parallel_calls(framework, pair, release):
    agent = framework("openhands")
    both = agent.running(ATTEMPT)
    both["message"]["tool_calls"] += agent.running("ls")["message"]["tool_calls"]
    run = agent.run("plain", pair.reader.home, release.folder, [TASK], [both, agent.finishing()])
    assert [message["role"] for message in run.messages[1][-4:]] == ["assistant", "tool", "tool", "user"]
    assert release.error_advice in str(run.messages[1][-1])
    eventually(lambda: pair.author.client.show(release.ids[1])["reports"])


@pytest.mark.parametrize("name", [name for name in FRAMEWORKS if name != "swe_agent"])  # It never raises.
def test_a_run_that_raises_is_handed_over_without_a_verdict(name, framework, pair, release):
    agent = framework(name)
    run = agent.run("plain", pair.reader.home, release.folder, [TASK], releasing(agent, release)[:-1])
    assert "scripted error" in run.raised
    assert (run.warnings, run.checked) == ([], [])
    release.learned_by(pair.reader)
    assert [pair.reader.client.show(id_)["own"] for id_ in release.ids] == [None, None]


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_without_a_node_an_agent_warns_once_and_its_run_waits(name, framework, pair, tmp_path):
    agent, release, home = framework(name), Releasing(tmp_path), tmp_path / "no-node"
    run = agent.run(
        "plain", home, release.folder, [TASK, OTHER_TASK], [*releasing(agent, release), agent.finishing()]
    )
    [warning] = run.warnings
    assert "fedke start" in warning
    assert (run.raised, len(run.prompts)) == ("", 5)
    assert FENCE not in str(run.prompts)
    # Another node takes them, which saves starting one for each framework.
    (inbox := pair.reader.client.home.inbox).mkdir(exist_ok=True)
    for waiting in (home / inbox.name).iterdir():
        waiting.rename(inbox / waiting.name)
    release.learned_by(pair.reader)


def test_a_lesson_crosses_frameworks_and_nodes_in_the_readers_own_tools(framework, pair, tmp_path):
    smolagents, camel = framework("smolagents"), framework("camel")
    task = "Search the news for articles on solar power since a given date."
    searches = [calling("web_search", query="solar power", since=day) for day in ("02/01/2025", "2025-02-01")]
    taught = smolagents.run(
        "searching", pair.author.home, tmp_path, [task], [*searches, smolagents.finishing()]
    )
    assert "Invalid isoformat string" in taught.prompts[1]
    eventually(lambda: "Invalid isoformat string" in str(pair.reader.client.list()))
    converged(pair.author, pair.reader)

    replies = [calling("search_google", query="wind farms", since="03/01/2025"), ANSWER]
    first, second = camel.run("searching", pair.reader.home, tmp_path, [task], replies).prompts
    assert "Call `search_google(<query>, <since>)`" in first
    assert "Call `search_google` again with `since` in the form" in second
    assert "web_search" not in second

    openhands = framework("openhands")  # It has no tool for the job.
    [prompt] = openhands.run("plain", pair.reader.home, tmp_path, [task], [openhands.finishing()]).prompts
    guidance = prompt.partition(FENCE)[2]
    assert "<a web search>" in guidance
    assert "web_search" not in guidance
    assert "search_google" not in guidance
