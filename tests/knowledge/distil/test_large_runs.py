"""Work grows in step with a run's size.

Work in Python is counted. Work inside a built-in cannot be, so there the input is so large that quadratic
work would take many minutes.
"""

import sys

import pytest

from fedke.knowledge.reading.edits import Edit, edits_in_command, net_changes
from fedke.knowledge.reading.shell import Command
from fedke.knowledge.reading.words import words_in

from .runs import bad, call, learn, ok, traceback


def work_of(job, size):
    """Function calls, which include comparing two edits, and characters that are split into words."""
    work = 0

    def count(frame, event, _):
        nonlocal work
        if event == "call":
            work += len(frame.f_locals["text"]) if frame.f_code is words_in.__code__ else 1

    previous = sys.getprofile()
    sys.setprofile(count)
    try:
        job(size)
    finally:
        sys.setprofile(previous)
    return work


def renames(size, old, new):
    return [Edit(f"m{n}.py", f"{old}({n})", f"{new}({n})") for n in range(size)]


def all_at_once(size, old, new):
    pieces = [{"old_string": edit.old, "new_string": edit.new} for edit in renames(size, old, new)]
    return call("MultiEdit", "Updated", file_path="main.py", edits=pieces)


def wrong_edits_that_are_written_over(size):
    learn(
        bad("python main.py", traceback("AttributeError: module 'sea' has no attribute 'ebb'")),
        all_at_once(size, "ebb", "flow"),
        bad("python main.py", traceback("NameError: name 'flow' is not defined")),
        all_at_once(size, "flow", "tide"),
        ok("python main.py"),
    )


def edits_that_all_stay(size):
    assert len(net_changes(renames(size, "a", "b"))) == size


class Word(str):
    """Comparing one is a call, and so is counted."""

    __hash__ = str.__hash__

    def __eq__(self, other):
        return super().__eq__(other)


def insertions_in_one_sed(size):
    words = ["sed", "-i", *(f"'{n}i line'" for n in range(size)), "main.py"]
    assert len(edits_in_command(Command(list(map(Word, words))))) == size


def many_failures(size):
    steps = []
    for n in range(size):
        steps += bad(f"gcc m{n}.c", f"m.c:(.text): undefined reference to `f{n}'"), ok(f"gcc m{n}.c -lm")
    learn(*steps)


@pytest.mark.parametrize(
    "job",
    [many_failures, wrong_edits_that_are_written_over, edits_that_all_stay, insertions_in_one_sed],
)
def test_four_times_the_input_is_about_four_times_the_work(job):
    assert work_of(job, 1000) < 4.5 * work_of(job, 250)


def test_a_long_number_in_a_sed_script():
    command = Command(["sed", "-i", f"'s/ebb/tide/;{'1' * 2_000_000}'", "main.py"])
    assert edits_in_command(command) == [Edit("main.py", "ebb", "tide", sweeping=True)]


def test_very_many_new_files():
    assert net_changes([Edit("", "", "text", whole_file=True)] * 200_000) == []


def test_an_install_of_very_many_packages():
    packages = " ".join(f"reef-{n:06}" for n in range(30_000))
    [fix] = learn(
        bad("python main.py", traceback("ModuleNotFoundError: No module named 'tide'")),
        ok(f"pip install pytide {packages}"),
        ok("python main.py"),
    )
    assert fix.workflow == ("Run `pip install pytide`",)
