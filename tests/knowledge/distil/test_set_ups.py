"""Remedies that say more than the error: what else is missing, what a script lacks, what replaced a call."""

import pytest

from fedke.knowledge.matching.errors import read_error

from .runs import bad, drafts, edit, learn, ok, traceback

RUN = "python report.py"


def missing(module, file="/srv/shop/src/shop/cart.py"):
    frames = f'  File "/srv/shop/report.py", line 1, in <module>\n  File "{file}", line 3, in <module>\n'
    error = f"    import {module}\nModuleNotFoundError: No module named '{module}'"
    return bad(RUN, f"Traceback (most recent call last):\n{frames}{error}")


def in_shop(*steps):
    return drafts(*steps, folder="/srv/shop")


def chain(*modules, **where):
    for module in modules:
        yield missing(module, **where)
        yield ok(f"pip install -q {module}")
    yield ok(RUN, "done")


def answers(lesson, output):
    return read_error(output, True).fit(lesson) > 0


def test_a_chain_of_missing_modules_is_one_install_that_answers_each():
    (draft,) = in_shop(*chain("arrow", "babel", "toolz"))
    assert draft.lesson.workflow == (
        "If `shop` is what imports it, more are missing. "
        "Install them at once: `pip install arrow babel toolz`",
    )
    assert answers(draft.lesson, missing("babel").observation)
    assert not answers(draft.lesson, missing("numpy").observation)
    assert draft.agreement == in_shop(*chain("arrow", "babel"))[0].agreement != ""


@pytest.mark.parametrize(
    "steps",
    [
        chain("arrow"),
        chain("arrow", "babel", file="/srv/shop/report.py"),
        chain("arrow", "babel", file="/srv/shop/tests/test_cart.py"),
        chain("arrow", "babel", file="/srv/shop/venv/lib/python3.12/site-packages/shop/cart.py"),
        [missing("arrow", file="/srv/shop/report.py"), ok("pip install -e ."), ok(RUN, "done")],
        [missing("arrow"), ok("pip install -e ."), missing("babel")],
    ],
)
def test_a_missing_module_otherwise_teaches_nothing(steps):
    assert in_shop(*steps) == []


def test_installing_the_project_brings_its_dependencies():
    (draft,) = in_shop(missing("arrow"), ok("pip install -e . -q"), ok(RUN, "done"))
    assert draft.agreement
    assert draft.lesson.workflow == (
        "If this project's `shop` imports it, run `pip install -e .`, which brings all that it needs",
    )


def test_a_module_that_is_the_project_s_own_is_not_fetched_from_a_registry():
    steps = bad("python -m shop", "/usr/bin/python: No module named shop"), ok("pip install -e .")
    steps += (ok("python -m shop", "done"),)
    (draft,) = in_shop(ok("cat src/shop/cart.py", "RATE = 3"), *steps)
    assert "do not install a published copy" in draft.lesson.workflow[0]
    assert in_shop(*steps) == []


def with_line(line, error, path="report.py"):
    return in_shop(bad(RUN, error), edit("import os", f"{line}\nimport os", path), ok(RUN, "done"))


def test_a_line_after_which_the_script_failed_anew_is_no_fix():
    first, then = (traceback(f"SyntaxError: {why}") for why in ("Non-ASCII character", "invalid syntax"))
    header = edit("import os", "# coding: utf-8\nimport os", "report.py")
    assert in_shop(bad(RUN, first), header, bad(RUN, then)) == []


def test_one_line_that_a_script_lacked_waits_for_agreement():
    error = traceback("TypeError: unsupported operand type(s) for |: 'type' and 'NoneType'")
    (draft,) = with_line("from __future__ import annotations", error)
    assert draft.agreement
    assert draft.lesson.workflow == ("Add `from __future__ import annotations` at the top of the file",)
    assert with_line("# coding: utf-8", traceback("SyntaxError: Non-ASCII character in file report.py"))
    headless = missing("x", "/usr/lib/matplotlib/pyplot.py").observation.replace("ModuleNotFound", "Display")
    assert with_line("matplotlib.use('Agg')", headless)[0].lesson.workflow == (
        "Call `matplotlib.use('Agg')` first",
    )
    assert with_line("from __future__ import annotations", error, "other.py") == []


@pytest.mark.parametrize(
    "line", ["# type: ignore", "# ruff: noqa", "# a remark", "total = 0", "cart.clear()"]
)
def test_a_line_that_silences_a_check_or_does_the_script_s_work_is_no_remedy(line):
    assert with_line(line, traceback("TypeError: bad operand type for abs(): 'str'")) == []


def replaced(old, new):
    error = traceback("AttributeError: 'DataFrame' object has no attribute 'append'")
    return [lesson.workflow for lesson in learn(bad(RUN, error), edit(old, new), ok(RUN, "done"))]


def test_a_dropped_method_gives_way_to_another_call_without_the_project_s_names():
    old = "sales = sales.append(row, ignore_index=True)"
    new = "sales = pd.concat([sales, pd.DataFrame([row])], ignore_index=True)"
    assert replaced(old, new) == [
        (
            "Replace `<a>.append(<b>, ignore_index=True)` "
            "with `pd.concat([<a>, pd.DataFrame([<b>])], ignore_index=True)`",
        )
    ]


@pytest.mark.parametrize(
    "new",
    ["sales = pd.DataFrame([row])", "sales = pd.concat([sales, row, 'Acme'])", "sales = merge(sales, row)"],
)
def test_a_line_that_now_does_something_else_is_the_project_s_own_work(new):
    assert replaced("sales = sales.append(row)", new) == []


def test_runs_agree_on_a_test_runner_whichever_constant_the_error_names():
    def unset(name):
        return traceback(f"ConfigError: no value for {name}, as the app is not configured")

    def run(name):
        return in_shop(bad("pytest tests/cart", unset(name)), ok("./runtests.py cart", "Ran 3 tests\nOK"))[0]

    assert run("TIME_ZONE").agreement == run("CACHES").agreement
    assert answers(run("CACHES").lesson, unset("LOGGING"))


def test_a_program_that_is_given_the_folder_from_inside_it_misses_it_as_cd_does():
    entered = ok("cd web && make", "built")
    lost = bad("git -C web status", "fatal: cannot change to 'web': No such file or directory")
    (draft,) = in_shop(entered, lost, ok("git status", "On branch main"))
    assert draft.lesson.workflow == ("If an earlier command went into `web`, give `.` in its place",)
    assert not answers(draft.lesson, "fatal: cannot change to 'api': No such file or directory")
    assert in_shop(lost, ok("git status", "On branch main")) == []
    probe = bad("ls web", "ls: cannot access 'web': No such file or directory")
    assert in_shop(entered, probe, ok("ls", "Makefile")) == []
