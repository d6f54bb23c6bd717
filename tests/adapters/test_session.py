"""The session that all adapters share, used as any Python agent would use it."""

import json
import logging
import signal
import subprocess
import sys
from dataclasses import asdict

import pytest

from fedke.node.adapters import session as session_module
from fedke.node.adapters.failures import error_in
from fedke.node.adapters.session import Guide, Shown
from fedke.node.home.paths import Home
from fedke.node.remote.inbox import Inbox
from tests.adapters.releasing import ATTEMPT, REFUSAL, TASK, Releasing
from tests.nodes import eventually


@pytest.fixture(autouse=True)
def _nothing_said_yet():
    session_module._warned.clear()
    session_module._rest_of.cache_clear()


@pytest.fixture
def guide(pair):
    return Guide(home=pair.reader.home, timeout=60)


def waiting(home):
    return [json.loads(file.read_text())[1] for file in Inbox(Home(home).inbox).waiting()]


def warnings(caplog):
    return [record.getMessage() for record in caplog.records if record.levelno >= logging.WARNING]


def work(session, release):
    advice = session.step("bash", {"command": ATTEMPT}, REFUSAL, failed=True)
    session.step("bash", release.fix, "Done.", failed=False)
    return advice


def test_a_verdict_may_come_later_by_run_id(pair, release, guide):
    with guide.session(TASK, tools=["bash"]) as session:
        assert release.task_advice in session.guidance
        assert release.error_advice in work(session, release)
    release.learned_by(pair.author)
    assert [pair.reader.client.show(id_)["own"] for id_ in release.ids] == [None, None]

    Guide(home=pair.reader.home, timeout=60).report(False, session.run_id)
    for id_ in release.ids:
        [report] = eventually(lambda id_=id_: pair.author.client.show(id_)["reports"])
        assert report["average"] < 0


def test_a_verdict_is_on_the_last_task_unless_it_names_another(pair, release, guide):
    with guide.session(TASK):
        pass
    guide.report(0.9)
    assert pair.reader.client.show(release.ids[0])["own"]["average"] > 0


def test_no_error_and_no_lesson_comes_twice_even_in_another_process(release, guide):
    first = guide.session(TASK)
    assert release.error_advice in first.advise(f"{REFUSAL} (after 12 ms)")
    resumed = guide.session(TASK, shown=Shown(**json.loads(json.dumps(asdict(first.shown)))))
    assert resumed.guidance == ""
    assert resumed.advise(f"{REFUSAL} (after 340 ms)") == ""
    assert len(resumed.shown.errors) == 1
    assert resumed.advise(REFUSAL.replace("this", "that")) == ""
    assert len(resumed.shown.errors) == 2
    assert len(resumed.shown.receipts) == 2
    assert release.error_advice in guide.session(TASK).advise(REFUSAL)


def test_guidance_that_an_agent_echoes_is_not_learned(pair, release, guide):
    with guide.session(TASK) as session:
        session.step("bash", ATTEMPT, REFUSAL + "\n" + session.guidance, failed=True)
        session.step("bash", release.fix, session.guidance, failed=False)
        session.answer, session.outcome = session.guidance, True
    release.learned_by(pair.reader)
    assert json.dumps(pair.reader.client.list()).count(release.task_advice) == 1


def test_a_held_out_task_gets_nothing_for_its_errors(release, guide):
    assert guide.session(TASK, shown=Shown(held_out=True)).advise(REFUSAL) == ""


def test_a_node_that_never_answers_is_asked_once(pair, release, caplog, monkeypatch):
    asked = []
    ask = session_module.Client.guide
    monkeypatch.setattr(session_module.Client, "guide", lambda *a, **k: asked.append(a) or ask(*a, **k))
    pair.reader.child.send_signal(signal.SIGSTOP)  # The system still accepts its connections.
    try:
        for _ in range(2):
            with Guide(home=pair.reader.home, timeout=1).session(TASK) as session:
                assert (session.guidance, work(session, release)) == ("", "")
    finally:
        pair.reader.child.send_signal(signal.SIGCONT)
    assert len(asked) == 1
    [warning] = warnings(caplog)
    assert "did not answer" in warning
    release.learned_by(pair.author)


def test_a_run_and_its_verdict_wait_for_a_node_to_start(cluster, tmp_path, caplog):
    node, release = cluster.home(), Releasing(tmp_path)
    guide = Guide(home=node.home)
    with guide.session(TASK) as session:
        work(session, release)
    guide.report(True)
    assert len(warnings(caplog)) == 1
    release.learned_by(node.start())
    eventually(lambda: TASK.rstrip(".") in [unit["task"] for unit in node.client.list()])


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
        assert session.advise(REFUSAL) == ""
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


@pytest.mark.parametrize(
    "line",
    [
        "ModuleNotFoundError: No module named 'yaml'",
        "E   sqlite3.OperationalError: database is locked",
        "Error: the date is invalid",
        "Error executing command: timed out",
        "error[E0382]: borrow of moved value",
        "main.c:3:5: error: expected ';'",
        "app.ts(3,5): error TS2322: Type 'string' is not assignable",
        "npm error ERESOLVE unable to resolve dependency tree",
        "bash: line 1: jq: command not found",
        "main.c:(.text+0x1f): undefined reference to `sqrt'",
        "fatal: not a git repository",
    ],
)
def test_an_error_is_found_among_other_output(line):
    assert error_in(f"Starting\n{line}\nDone in 3 s", None) == line
    assert error_in(line, False) == ""


@pytest.mark.parametrize(
    "output",
    [
        "    raise ValueError('no')",
        "except KeyError: pass",
        "0 errors, 2 warnings",
        "Error handling guide",
        "",
    ],
)
def test_output_that_only_mentions_errors_is_no_failure(output):
    assert error_in(output, None) == ""
    assert error_in(output, True) == output.strip()


def test_the_last_exception_of_a_traceback_is_the_error():
    assert error_in("Traceback (most recent call last):\nKeyError: 1\n\nTypeError: 2", True) == "TypeError: 2"
