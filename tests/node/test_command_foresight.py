import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from fedke.knowledge.foresight.commands import facts
from fedke.knowledge.model.trajectory import Step, Trajectory
from fedke.node.home.paths import Home
from fedke.node.service.guide.foresight import CommandForesight

NO_PYTEST = "/usr/bin/python: No module named pytest"


def run_of(number: int, *steps: tuple[str, str]) -> Trajectory:
    made = (Step("bash", {}, command, error or "ok", failed=bool(error)) for command, error in steps)
    return Trajectory("fedke", f"Task {number}", tuple(made), run_id=f"run-{number}")


def wrong_launcher(number: int) -> Trajectory:
    test = f"tests/test_{number}.py"
    steps = ("git status", ""), (f"python -m pytest {test}", NO_PYTEST), (f"pytest {test}", "")
    return run_of(number, *steps)


def missing_package(number: int) -> Trajectory:
    script = f"python job_{number}.py"
    error = "ModuleNotFoundError: No module named 'pytz'"
    return run_of(number, (script, error), ("pip install pytz", ""), (script, ""), (script, ""))


@pytest.fixture
def foresight(tmp_path: Path) -> Iterator[CommandForesight]:
    with closing(CommandForesight(Home(tmp_path))) as opened:
        yield opened


def test_it_warns_with_the_error_and_what_worked_once_it_has_earned_that(foresight: CommandForesight) -> None:
    foresight.learn("web", wrong_launcher(0), str)
    assert foresight.warning("web", "early", "python -m pytest tests/new.py") == ""
    for number in range(1, 30):
        foresight.learn("web", wrong_launcher(number), str)
    assert foresight.warning("web", "a", "python -m pytest tests/new.py -q") == (
        "This command will probably fail here. Commands like it failed with `No module named pytest`. "
        "What worked then: `pytest <file>.py` in place of `python -m pytest`."
    )
    assert foresight.warning("web", "a", "python -m pytest tests/other.py") == ""  # It was told.
    assert foresight.warning("web", "b", "pytest tests/new.py") == ""
    assert foresight.warning("web", "b", "git status") == ""
    assert foresight.warning("api", "c", "python -m pytest tests/new.py") == ""  # Another repository.


def test_it_is_silent_once_the_conversation_has_got_past_the_error(foresight: CommandForesight) -> None:
    for number in range(60):
        foresight.learn("", missing_package(number), str)
    assert "running `pip install pytz` first" in foresight.warning("", "a", "python report.py")
    foresight.note("", "b", "python report.py", None)
    assert foresight.warning("", "b", "python report.py") == ""


def test_a_failed_cd_is_not_mended_by_changing_what_follows_it(foresight: CommandForesight) -> None:
    lost = "bash: cd: web: No such file or directory"
    for number in range(40):
        steps = ("cd web && python a.py", lost), ("python3 a.py", ""), ("python b.py", "")
        foresight.learn("", run_of(number, *steps), str)
    assert foresight.warning("", "a", "cd web && python c.py").endswith("then: leaving out `cd web`.")


def test_it_stops_warning_when_the_machine_is_mended(foresight: CommandForesight) -> None:
    for number in range(40):
        foresight.learn("", wrong_launcher(number), str)
    for number in range(40, 55):
        foresight.learn("", run_of(number, ("git status", ""), (f"python -m pytest t{number}.py", "")), str)
    foresight.note("", "a", "git status", None)
    assert foresight.warning("", "a", "python -m pytest tests/new.py") == ""


def test_a_run_counts_once_and_a_longer_one_adds_only_its_new_commands(foresight: CommandForesight) -> None:
    run = wrong_launcher(0)
    for _ in range(40):
        foresight.learn("", run, str)
    assert foresight.warning("", "a", "python -m pytest x.py") == ""
    for length in range(2, 40):
        foresight.learn("", replace(run, steps=run.steps + run.steps[1:2] * length), str)
    for _ in range(2):
        foresight.note("", "b", run.steps[1].action, "No module named pytest")
    assert "No module named pytest" in foresight.warning("", "b", run.steps[1].action)


def test_it_outlasts_a_restart_keeps_no_private_term_and_survives_damage(tmp_path: Path) -> None:
    home = Home(tmp_path)
    with closing(CommandForesight(home)) as first:
        for number in range(40):
            first.learn("", missing_package(number), lambda text: text.replace("pytz", "<private>"))
    with closing(CommandForesight(home)) as second:
        assert second.warning("", "a", "python a.py").endswith("No module named '<private>'`.")
    assert not any(b"pytz" in file.read_bytes() for file in home.foresight.iterdir())
    (home.foresight / "commands.sqlite").write_bytes(b"not a database" * 100)
    with closing(CommandForesight(home)) as third:
        assert third.warning("", "a", "python a.py") == ""


def test_its_memory_is_bounded(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    monkeypatch.setattr(facts, "MAX_FACTS", 100)
    with closing(CommandForesight(Home(tmp_path))) as first:
        for number in range(60):
            first.learn("", wrong_launcher(number), str)
    with closing(CommandForesight(Home(tmp_path))) as second:
        assert len(second._forecaster.facts.known) == 100
        assert "pytest" in second.warning("", "a", "python -m pytest x.py")


@pytest.mark.parametrize("command", ["", "   ", "'", "cd", "a | " * 5_000, "\ud83d", "x=1", "\x00"])
def test_any_text_is_a_command(foresight: CommandForesight, command: str) -> None:
    foresight.note("", "a", command, "error: \ud83d")
    foresight.learn("", run_of(0, (command, "error: no \ud83d")), str)
    assert foresight.warning("", "a", command) == ""


def test_a_warning_takes_under_a_millisecond(foresight: CommandForesight) -> None:
    for number in range(30):
        foresight.learn("", wrong_launcher(number), str)
    started = time.process_time()
    for number in range(500):
        foresight.warning("", "a", f"cd web && python -m pytest tests/t{number}.py 2>&1 | tail")
    assert time.process_time() - started < 0.5
