"""The agent's own model as the writer of its lessons."""

import pickle
import subprocess
import sys
import threading

import pytest

from fedke.node.adapters.session import Guide
from fedke.node.adapters.writing import Writer, wait_for_writers
from tests.adapters.conftest import warnings
from tests.adapters.frameworks import CHECKOUT
from tests.adapters.releasing import TASK
from tests.nodes import eventually

# Its model needs a thread pool, as litellm and asyncio do, and starts work only once the program is ending.
SCRIPT = """
import pickle, sys, time
from concurrent.futures import ThreadPoolExecutor
from fedke.node.adapters.session import Guide

home, linger, thinking = sys.argv[1], float(sys.argv[2]), float(sys.argv[3])
release = pickle.load(sys.stdin.buffer)

def model(instructions, prompt):
    time.sleep(thinking)
    return ThreadPoolExecutor().submit(release.write).result()

with Guide(home=home, timeout=60, linger=linger).session("Release it.", model=model) as session:
    release.work(session)
"""


@pytest.fixture
def guide(pair, release):
    return Guide(home=pair.reader.home, timeout=60, folder=release.folder)


def run_script(pair, release, linger, thinking):
    command = [sys.executable, "-c", SCRIPT, pair.reader.home, str(linger), str(thinking)]
    given = {"cwd": release.folder, "env": {"PYTHONPATH": str(CHECKOUT)}, "input": pickle.dumps(release)}
    return subprocess.run(command, capture_output=True, timeout=100, check=True, **given).stderr.decode()


def test_a_script_that_ends_at_once_keeps_its_lesson(pair, release):
    assert run_script(pair, release, linger=60, thinking=0.5) == ""
    assert release.fix in str(pair.reader.client.list())


def test_a_script_does_not_wait_long_for_a_model_that_hangs(pair, release):
    assert "a lesson was not finished" in run_script(pair, release, linger=0.5, thinking=1000)


def test_a_task_does_not_wait_for_its_lesson(pair, release, guide):
    task_ended = threading.Event()
    with guide.session(TASK, model=lambda *_: task_ended.wait(60) and (release.write(), 777)) as session:
        spent = pair.reader.client.status()["writer"]["tokens_today"]
        release.work(session)
    assert not wait_for_writers(0)
    task_ended.set()
    assert release.learned_by(pair.author)["origin"] == "model"
    assert pair.reader.client.status()["writer"]["tokens_today"] == spent + 777


def test_a_model_that_is_itself_guided_starts_no_task(release, guide):
    inner = []

    def model(instructions, prompt):
        with guide.session(TASK, model=model) as session:
            inner.append((session, release.work(session)))
        return release.write()

    with guide.session(TASK, model=model) as session:
        release.work(session)
    assert wait_for_writers(60)
    assert [(session.guidance, advice, session.run_id) for session, advice in inner] == [("", "", "")]


def test_a_model_that_fails_is_a_warning(release, guide, caplog):
    with guide.session(TASK, model=lambda *_: 1 / 0) as session:
        release.work(session)
    assert wait_for_writers(60)
    [warning] = warnings(caplog)
    assert "ZeroDivisionError" in warning


def test_a_run_is_shown_only_to_the_model_that_saw_it(pair, release, guide):
    asked = []

    def run(name, work):
        with guide.session(TASK, model=lambda *_: asked.append(name) or "{}", model_name=name) as session:
            work(session)
        assert wait_for_writers(60)

    def interrupted(session):
        release.work(session)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run("acme/large", interrupted)
    run("other/large", lambda _: None)
    assert asked == []
    run("acme/large", lambda _: None)  # It takes up the run that was left waiting.
    assert asked == ["acme/large"]


@pytest.mark.parametrize("why", ["turned off", "two providers"])
def test_a_model_is_not_asked(why, pair, release):
    asked = []
    guide = Guide(home=pair.reader.home, timeout=60, own_model=why != "turned off")
    with guide.session(TASK, model=lambda *_: asked.append(why)) as session:
        if why == "two providers":
            session.seen_by(Writer("small", "another", lambda *_: asked.append(why)))
        release.work(session)
    eventually(lambda: not any(pair.reader.client.home.inbox.iterdir()))
    assert wait_for_writers(60)
    assert session.run_id
    assert asked == []
