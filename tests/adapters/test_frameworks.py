"""Each adapter, with its real framework and real nodes. Only the model is scripted."""

import json
import os
from itertools import product

import pytest

from fedke.node.adapters.runs import STOPPED
from fedke.node.home.paths import Home
from fedke.node.remote.inbox import Inbox
from tests.adapters.frameworks import ANSWER, FRAMEWORKS
from tests.adapters.releasing import ATTEMPT, BANNED, TASK, Releasing
from tests.adapters.scripting import calling
from tests.nodes import converged, eventually

FENCE = "<fedke-guidance"
SDKS = ["langgraph", "openai_agents", "pydantic_ai"]
FINAL_CODE = "<code>final_answer(1)</code>"
OTHER_TASK = "Say hello in French."


def releasing(agent, release):
    commands = [ATTEMPT, f"{ATTEMPT} --again", f"{ATTEMPT} --now", release.fix]
    return [*map(agent.running, commands), agent.finishing()]


def assert_guided_and_learned(run, prompts, release, pair, name):
    assert (run.raised, run.warnings) == ("", [])
    counts = [(prompt.count(release.task_advice), prompt.count(release.error_advice)) for prompt in prompts]
    assert counts == [(1, 0)] + [(1, 1)] * (len(prompts) - 1)
    [asked] = [request for request in run.model.writing if release.fix in str(request)]
    assert asked["model"] == "scripted"
    assert not asked.get("tools") or asked["tool_choice"] == "none"
    assert FENCE not in str(asked)
    learned = release.learned_by(pair.author)
    assert (learned["author"], learned["origin"]) == (pair.reader.id, "model")
    # The agent was shown two lessons, and its verdict reaches the author of each that it followed.
    [report] = eventually(lambda: pair.author.client.show(release.ids[1])["reports"], 20)
    assert (report["member"], report["framework"]) == (pair.reader.id, name.replace("_", "-"))
    assert report["average"] > 0


@pytest.mark.parametrize(
    ("name", "function"),
    [*((name, "plain") for name in FRAMEWORKS), ("openhands", "resumed")],
)
def test_an_agent_is_guided_teaches_and_reports_then_starts_its_next_task_afresh(
    name, function, framework, pair, release
):
    agent = framework(name)
    replies = [*releasing(agent, release), agent.finishing()]
    run = agent.run(function, pair.reader.home, release.folder, [TASK, OTHER_TASK], replies, release.write)
    *first, second = run.prompts
    assert_guided_and_learned(run, first, release, pair, name)
    assert len(first) == 5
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
        ("langgraph", "own_graph"),
        ("openai_agents", "responses"),
        *product(SDKS, ["asynchronous", "streamed", "confirming"]),
    ],
)
def test_other_ways_to_run_an_agent(name, function, framework, pair, release):
    agent = framework(name)
    run = agent.run(
        function, pair.reader.home, release.folder, [TASK], releasing(agent, release), release.write
    )
    assert_guided_and_learned(run, run.prompts, release, pair, name)
    assert len(run.checked) == 1


@pytest.mark.parametrize(
    ("name", "function"),
    [
        *((name, "plain") for name in FRAMEWORKS),
        *product(["camel", *SDKS], ["asynchronous", "streamed"]),
        ("camel", "streamed_asynchronously"),
        ("langgraph", "own_graph"),
        ("smolagents", "code"),
    ],
)
def test_a_rule_is_in_the_brief_and_stops_its_call_once(name, function, framework, pair, tmp_path):
    agent, release = framework(name), Releasing(tmp_path)
    release.ban(pair.reader)
    commands = [BANNED, "test -e shipped || touch stopped", BANNED]
    replies = [*map(agent.running, commands), agent.finishing()]
    if function == "code":
        replies = [*(f"<code>run_shell({command!r})</code>" for command in commands), FINAL_CODE]
    run = agent.run(function, pair.reader.home, release.folder, [OTHER_TASK], replies, stopping=True)
    assert (run.raised, run.warnings) == ("", [])
    assert [prompt.count(release.rule_advice) for prompt in run.prompts] == [1, 2, 2, 2]
    assert STOPPED in run.prompts[1]
    assert {"stopped", "shipped"} <= {file.name for file in release.folder.iterdir()}
    [handed] = run.handed
    assert [step.get("refused", False) for step in handed["steps"][:3]] == [True, False, False]
    assert release.rule_advice not in json.dumps(handed)


@pytest.mark.parametrize("teammate", [True, False])
@pytest.mark.parametrize("name", ["smolagents", "camel", "openhands", *SDKS])  # Those that keep a history.
def test_only_a_teammates_correction_is_put_to_the_model_as_one(name, teammate, framework, pair, tmp_path):
    agent, release = framework(name), Releasing(tmp_path)
    tasks = ["Add left-pad.", f"No, we use pnpm here, never npm. Remember that, {name}."]
    replies = [agent.running("echo npm install left-pad"), agent.finishing(), agent.finishing()]
    run = agent.run("plain", pair.reader.home, release.folder, tasks, replies, teammate=teammate)
    assert run.raised == ""
    about_it = [
        str(asked) for asked in run.model.writing if "TEAMMATE" in str(asked) and "pnpm" in str(asked)
    ]
    assert len(about_it) == teammate
    assert all("npm install left-pad" in asked for asked in about_it)


@pytest.mark.parametrize("name", ["openai_agents", "pydantic_ai"])
def test_an_agent_goes_on_while_its_model_writes_on_other_connections(name, framework, pair, release):
    agent = framework(name)

    def write_after_the_next_task(model):
        eventually(lambda: len(model.requests) == 6, 20)
        return release.write()

    replies = [*releasing(agent, release), agent.finishing()]
    run = agent.run(
        "plain", pair.reader.home, release.folder, [TASK, OTHER_TASK], replies, write_after_the_next_task
    )
    assert (run.raised, run.warnings) == ("", [])
    assert len(run.model.ports["agent"]) == 1
    assert run.model.ports["agent"].isdisjoint(run.model.ports["writer"])
    release.learned_by(pair.reader)


@pytest.mark.parametrize("name", SDKS)
def test_a_call_that_a_person_rejects_is_recorded_as_refused(name, framework, pair, tmp_path):
    agent = framework(name)
    run = agent.run("rejecting", pair.reader.home, tmp_path, [TASK], [agent.running(BANNED), ANSWER])
    assert (run.raised, run.warnings) == ("", [])
    [[step]] = [handed["steps"] for handed in run.handed]
    assert (step["action"], step["refused"]) == (BANNED, True)


def test_guidance_and_steps_outlast_a_summary(framework, pair, release):
    agent = framework("langgraph")
    run = agent.run("summarised", pair.reader.home, release.folder, [TASK], releasing(agent, release))
    assert (run.raised, run.warnings) == ("", [])
    assert TASK not in run.prompts[-1]
    assert (run.prompts[-1].count(release.task_advice), run.prompts[-1].count(release.error_advice)) == (1, 1)
    [handed] = run.handed
    assert (handed["task"], len(handed["steps"])) == (TASK, 4)


@pytest.mark.parametrize("name", ["smolagents", "openhands", *SDKS])
def test_of_parallel_calls_the_forbidden_one_is_stopped(name, framework, pair, tmp_path):
    agent, release = framework(name), Releasing(tmp_path)
    release.ban(pair.reader)
    both = agent.running(BANNED)
    both["message"]["tool_calls"] += agent.running("touch other")["message"]["tool_calls"]
    replies = [both, agent.finishing()]
    run = agent.run("plain", pair.reader.home, release.folder, [OTHER_TASK], replies, stopping=True)
    assert (run.raised, run.warnings) == ("", [])
    assert [(release.folder / file).exists() for file in ("shipped", "other")] == [False, True]
    assert [step["refused"] for step in run.handed[0]["steps"] if step.get("action") == BANNED] == [True]


def test_the_agents_sdks_own_shell_tool(framework, pair, release):
    commands = [ATTEMPT, f"{ATTEMPT} --again", f"{ATTEMPT} --now", release.fix]
    replies = [*(calling("shell", commands=[command]) for command in commands), ANSWER]
    run = framework("openai_agents").run(
        "responses", pair.reader.home, release.folder, [TASK], replies, release.write
    )
    assert_guided_and_learned(run, run.prompts, release, pair, "openai_agents")


def test_a_server_that_keeps_the_history_is_sent_each_lesson_once(framework, pair, release):
    agent = framework("openai_agents")
    run = agent.run("kept_by_the_server", pair.reader.home, release.folder, [TASK], releasing(agent, release))
    assert (run.raised, run.warnings) == ("", [])
    assert [str(run.prompts).count(text) for text in (TASK, release.task_advice, release.error_advice)] == [
        1,
        1,
        1,
    ]
    assert len(run.handed[0]["steps"]) == 4


def test_pydantic_ais_streamed_answer(framework, pair, release):
    agent = framework("pydantic_ai")
    attempt = agent.running(ATTEMPT)
    attempt["message"]["content"] = None  # `run_stream` takes any text for the answer.
    run = agent.run("streamed_answer", pair.reader.home, release.folder, [TASK], [attempt, ANSWER])
    assert (run.raised, run.warnings, run.checked) == ("", [], [ANSWER])
    assert release.error_advice in run.prompts[1]


def test_the_mini_command_can_name_a_guided_agent(framework, pair, release):
    agent = framework("mini_swe_agent")
    run = agent.run(
        "named_as_a_class", pair.reader.home, release.folder, [TASK], releasing(agent, release), release.write
    )
    assert (run.raised, run.warnings) == ("", [])
    counts = [(each.count(release.task_advice), each.count(release.error_advice)) for each in run.prompts]
    assert counts == [(1, 0)] + [(1, 1)] * 4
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
    run = agent.run("worker", pair.reader.home, release.folder, [TASK], replies, release.write, teammate=True)
    assert_guided_and_learned(run, run.prompts, release, pair, "camel")
    assert [(handed["task"], "teammate" in handed) for handed in run.handed] == [(TASK, False)]


@pytest.mark.parametrize("function", ["role_play", "owl"])
def test_all_rounds_of_a_society_are_one_task(function, framework, pair, release):
    if function == "owl" and not os.environ.get("OWL_CHECKOUT"):
        pytest.skip("set OWL_CHECKOUT to a checkout of OWL")
    agent = framework("camel")
    first = ["Instruction: send it.", *releasing(agent, release)[:3], "It failed."]
    second = ["Try again. TASK_DONE", agent.running(release.fix), ANSWER]
    run = agent.run(function, pair.reader.home, release.folder, [TASK], first + second, release.write)
    assert_guided_and_learned(run, [run.prompts[i] for i in (1, 2, 3, 4, 6, 7)], release, pair, "camel")
    assert run.checked == [ANSWER]


def test_guidance_waits_for_the_last_result_of_parallel_calls(framework, pair, release):
    agent = framework("openhands")
    both = agent.running(ATTEMPT)
    both["message"]["tool_calls"] += agent.running("ls")["message"]["tool_calls"]
    run = agent.run("plain", pair.reader.home, release.folder, [TASK], [both, agent.finishing()])
    assert [message["role"] for message in run.messages[1][-4:]] == ["assistant", "tool", "tool", "user"]
    assert release.error_advice in str(run.messages[1][-1])


@pytest.mark.parametrize("name", [name for name in FRAMEWORKS if name != "swe_agent"])  # It never raises.
def test_a_run_that_raises_is_handed_over_without_a_verdict(name, framework, pair, release):
    agent = framework(name)
    run = agent.run(
        "plain", pair.reader.home, release.folder, [TASK], releasing(agent, release)[:-1], release.write
    )
    assert "scripted error" in run.raised
    assert (run.warnings, run.checked) == ([], [])
    release.learned_by(pair.reader)
    # The fix is judged by its error, which cleared. Only the task's verdict could speak for the workflow.
    workflow, fix = (pair.reader.client.show(id_)["own"] for id_ in release.ids)
    assert workflow is None and fix["average"] > 0


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_without_a_node_an_agent_warns_once_and_its_run_waits(name, framework, tmp_path):
    agent, release, home = framework(name), Releasing(tmp_path), tmp_path / "no-node"
    run = agent.run(
        "plain", home, release.folder, [TASK, OTHER_TASK], [*releasing(agent, release), agent.finishing()]
    )
    [warning] = run.warnings
    assert "fedke start" in warning
    assert (run.raised, len(run.prompts)) == ("", 6)
    assert FENCE not in str(run.prompts)
    assert len(Inbox(Home(home).inbox).waiting()) == 2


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
    assert "Call `search_google` with `since` in the form" in second
    assert "web_search" not in second

    openhands = framework("openhands")  # It has no tool for the job.
    [prompt] = openhands.run("plain", pair.reader.home, tmp_path, [task], [openhands.finishing()]).prompts
    guidance = prompt.partition(FENCE)[2]
    assert "<a web search>" in guidance
    assert "web_search" not in guidance
    assert "search_google" not in guidance
