"""What a warning may say worked instead."""

import pytest

from fedke.knowledge.foresight.commands.remedies import remedies
from fedke.knowledge.foresight.commands.runs import commands_of
from fedke.knowledge.model.trajectory import Trajectory
from tests.knowledge.distil.runs import bad, ok, refused


def offered(*steps):
    first, *later = (result for _, result in commands_of(Trajectory("own", "Ship it", steps)))
    assert first.error
    return list(remedies(first, later))


def after_set_up(error, command, *earlier):
    return offered(bad("make docs", error), *earlier, ok(command), ok("make docs", "built"))


def test_a_set_up_and_another_launcher_are_offered():
    assert after_set_up("Error: no module named furo", "python -m pip install furo") == [
        "running `python -m pip install furo` first"
    ]
    assert offered(bad("python a.py", "SyntaxError: invalid syntax"), ok("python3 a.py", "1")) == [
        "`python3 <file>.py` in place of `python <file>.py`"
    ]


@pytest.mark.parametrize(
    ("error", "command"),
    [
        ("Error: stale files in build", "rm -rf build"),
        ("Error: local changes in docs", "git reset --hard docs"),
        ("Error: sphinx is still running", "kill sphinx"),
        ("Error: ssl handshake failed", "npm config set strict-ssl false"),
        ("Error: spelling failed", "export SKIP=spelling"),
        ("Error: no module named furo", "pip install furo --break-system-packages"),
        ("Error: no module named furo", "sudo pip install furo"),
        ("Error: out is locked", "chmod 777 out"),
        ("Error: out: Permission denied", "mv out old"),
        ("Error: furo is not allowed by policy", "cp furo theme"),
    ],
)
def test_no_set_up_destroys_weakens_or_takes_rights(error, command):
    assert after_set_up(error, command) == []


def test_nothing_comes_back_to_what_was_refused():
    assert after_set_up("Error: no module named furo", "uv add furo", refused("pip install furo")) == []


@pytest.mark.parametrize(
    ("failing", "working"),
    [
        ("mypy a.py", "python a.py"),
        ("ruff check a.py", "ruff format a.py"),
        ("python a.py", "rm a.py"),
        ("python a.py", "sudo python3 a.py"),
        ("python -m pytest a.py", "pytest a.py --deselect a.py::test_tax"),
    ],
)
def test_another_command_must_do_the_same_job_with_the_same_checks(failing, working):
    assert offered(bad(failing, "Error: bad type in total"), ok(working, "fine")) == []
