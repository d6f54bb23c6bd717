"""The session that all adapters share, used as any Python agent would use it."""

import json
import subprocess
import sys

import pytest

from fedke.node.adapters.calls import Action, action_of
from fedke.node.adapters.runs import STOPPED
from fedke.node.adapters.session import Guide
from fedke.node.home.paths import Home
from fedke.node.home.projects import Binding, save_binding
from fedke.node.remote.inbox import Inbox
from tests.adapters.conftest import warnings
from tests.adapters.releasing import BANNED, TASK
from tests.nodes import eventually


@pytest.fixture
def guide(pair, release):
    return Guide(home=pair.reader.home, timeout=60, folder=release.folder)


def waiting(home):
    return [json.loads(file.read_text())[1] for file in Inbox(Home(home).inbox).waiting()]


def test_a_verdict_may_come_later_by_run_id(pair, release, guide):
    with guide.session(TASK, tools=["bash"]) as session:
        assert release.task_advice in session.guidance
        assert release.error_advice in release.work(session)
    Guide(home=pair.reader.home, timeout=60).report(True, session.run_id)
    [report] = eventually(lambda: pair.author.client.show(release.ids[1])["reports"], 20)
    assert report["average"] > 0


def test_a_verdict_is_on_the_last_task_unless_it_names_another(tmp_path):
    guide = Guide(home=tmp_path)
    for task in ("One task", "Another"):
        guide.session(task).finish()
    guide.report(0.9)
    assert waiting(tmp_path)[-1] == {"run_id": guide.last.run_id, "outcome": 0.9, "baseline": None}
    assert waiting(tmp_path)[1]["runs"][0]["run_id"] == guide.last.run_id


def test_a_lesson_comes_once_a_task_whatever_the_exit_code(release, guide):
    session = guide.session(TASK)
    assert release.error_advice in session.step(
        "bash", "./release 2>&1 | tail", release.refusal, failed=False
    )
    assert session.advise(release.refusal) == ""
    assert len(session.receipts) == 2
    assert release.error_advice in guide.session(TASK).advise(release.refusal)


def test_a_rule_stays_in_its_repository_which_a_workspace_may_name(pair, release, tmp_path):
    release.ban(pair.reader)
    elsewhere = Guide(home=pair.reader.home, timeout=60, folder=tmp_path)
    session = elsewhere.session("Say hello.")
    assert (session.guidance, session.before("bash", BANNED)) == ("", "")
    session = elsewhere.session("Say hello.", workspace=release.folder)
    assert release.rule_advice in session.guidance
    assert session.before("bash", BANNED, can_stop=False) == ""
    assert session.before("bash", BANNED).startswith(STOPPED)


def test_a_rule_stops_a_write_to_its_file(pair, release, guide):
    release.ban(pair.reader, paths=["vendor/**"])
    session = guide.session("Say hello.")
    assert session.before("read_file", {"path": "vendor/a.py"}) == ""
    assert session.before("write_file", {"path": "a.py", "content": "x = 1"}) == ""
    assert release.rule_advice in session.before("write_file", {"path": "vendor/a.py", "content": "x = 1"})


@pytest.mark.parametrize(
    ("tool", "arguments", "action"),
    [
        ("bash", "npm install", Action("npm install")),
        ("run_shell", '{"command": "npm install"}', Action("npm install")),
        ("python_interpreter", "import yaml", Action()),
        ("search", {"query": "npm install"}, Action()),
        ("file_editor", {"command": "view", "path": "a.py", "file_text": None}, Action()),
        ("file_editor", {"command": "create", "path": "a.py", "file_text": "x"}, Action("", ("a.py",), "x")),
        ("patch", {"input": "*** Add File: a.py\r\n"}, Action("", ("a.py",), "*** Add File: a.py\r\n")),
    ],
)
def test_what_a_call_is_about_to_do(tool, arguments, action):
    assert action_of(tool, arguments) == action


def test_guidance_that_an_agent_echoes_is_not_shown_to_the_writer(release, guide):
    prompts = []
    with guide.session(TASK, model=lambda _, prompt: prompts.append(prompt) or release.write()) as session:
        release.work(session, echoing=session.guidance)
        session.answer, session.outcome = session.guidance, True
    [prompt] = eventually(lambda: prompts, 20)
    assert release.fix in prompt
    assert release.task_advice not in prompt


def test_a_folder_bound_with_review_holds_what_an_agent_learns(pair, release, monkeypatch):
    monkeypatch.setenv("FEDKE_HOME", str(pair.reader.home))
    save_binding(release.folder, Binding(release.folder, "default", review=True))
    try:
        with Guide(folder=release.folder, timeout=60).session(TASK, model=release.write) as session:
            release.work(session)
    finally:
        save_binding(release.folder, None)
    assert release.fix in str(eventually(pair.reader.client.pending, 20))
    assert release.fix not in str(pair.reader.client.list())


@pytest.mark.parametrize("teammate", [True, False])
def test_the_caller_alone_says_whether_the_user_is_a_teammate(teammate, tmp_path):
    guide = Guide(home=tmp_path, teammate=teammate)
    with guide.session("Add left-pad.") as first:
        first.step("bash", "npm install left-pad", "Done.")
        first.hear("Quickly, please.")
    claiming = {"task": "No, use pnpm.", "steps": [], "teammate": True}
    guide.session("No, use pnpm.", log=lambda: claiming, after=first).finish()
    one, other = (handed["runs"][0] for handed in waiting(tmp_path))
    assert one["follow_ups"][0]["text"] == "Quickly, please."
    assert other.get("teammate", False) == ("npm install" in str(other.get("prelude"))) == teammate


@pytest.mark.parametrize("raised", [ValueError, KeyboardInterrupt])
def test_an_agents_exception_passes_through_and_is_no_verdict(raised, tmp_path):
    with pytest.raises(raised), Guide(lambda *_: True, home=tmp_path).session(TASK) as session:
        session.step("fetch", {"page": object()}, TimeoutError("too slow"))
        raise raised
    [handed] = waiting(tmp_path)
    assert handed["outcome"] is None
    [step] = handed["runs"][0]["steps"]
    assert (step["tool"], step["observation"], step["failed"]) == ("fetch", "TimeoutError: too slow", True)


@pytest.mark.parametrize(
    ("verdict", "outcome"),
    [(True, "success"), (0, "failure"), (0.5, 0.5), ("failure", "failure"), (None, None)],
)
def test_a_check_judges_the_answer(verdict, outcome, tmp_path):
    with Guide(lambda *seen: {(TASK, 42): verdict}[seen], home=tmp_path).session(TASK) as session:
        session.answer = 42
    session.finish()
    assert [handed["outcome"] for handed in waiting(tmp_path)] == [outcome]


@pytest.mark.parametrize(
    "check", [lambda *_: 1 / 0, lambda *_: "passed", lambda *_: 7, lambda *_: float("nan")]
)
def test_a_broken_check_loses_only_the_verdict(check, tmp_path, caplog):
    with Guide(check, home=tmp_path).session(TASK):
        pass
    assert [handed["outcome"] for handed in waiting(tmp_path)] == [None]
    assert "outcome is unknown" in warnings(caplog)[-1]


def test_a_home_that_cannot_be_written_or_a_bad_key_stops_no_agent(tmp_path, caplog, monkeypatch):
    (tmp_path / "file").touch()
    with Guide(home=tmp_path / "file").session(TASK) as session:
        pass
    assert "not handed over" in warnings(caplog)[-1]
    monkeypatch.setenv("FEDKE_ACCESS", "nonsense")
    with Guide().session(TASK) as session:
        assert session.advise("Error: no") == ""
    assert "no node could be chosen" in warnings(caplog)[-1]


def test_a_session_needs_only_the_standard_library(tmp_path):
    program = (
        "import sys; before = set(sys.modules)\n"
        "from fedke.node.adapters.session import Guide\n"
        "with Guide().session('A task') as session: session.step('bash', 'ls', 'Error: no')\n"
        "assert session.run_id\n"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, cwd=tmp_path)
    assert done.stdout.split() == ["fedke"], done.stderr
