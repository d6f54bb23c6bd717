import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fedke.knowledge.lesson import check_limits
from fedke.knowledge.trajectory import Step

from .runs import bad, call, edit, learn, ok, sh, text_of, traceback, write

NO_TOML = "ModuleNotFoundError: No module named 'toml'"
MOVED = "ImportError: cannot import name 'Mapping' from 'collections'"
NO_ALIAS = "AttributeError: module 'numpy' has no attribute 'bool8'"

FIXES = {
    "an error hidden by a pipe": (
        [ok("python app.py | tail", traceback(NO_TOML)), ok("pip install rich toml"), ok("python app.py")],
        NO_TOML,
        ["Run `pip install toml`"],
    ),
    "fix and retry on one line": (
        [
            bad("pytest", f"E   {NO_TOML}"),
            ok("cd app && pip install toml && python -m pytest -q", "3 passed"),
        ],
        NO_TOML,
        ["Run `pip install toml`"],
    ),
    "an edit among others": (
        [
            sh("python app.py", traceback(f"{MOVED} (/usr/lib/python3.12/collections/__init__.py)")),
            edit("retries = 1", "retries = 2"),
            edit(
                "import os\nfrom collections import Mapping", "import os\nfrom collections.abc import Mapping"
            ),
            sh("python app.py", traceback("KeyError: 'port'")),
        ],
        MOVED,
        ["Replace `from collections import Mapping` with `from collections.abc import Mapping`"],
    ),
    "sed": (
        [
            bad("python a.py", traceback(NO_ALIAS)),
            ok(r"sed -i 's/np\.bool8/np.bool_/g' a.py"),
            ok("python a.py"),
        ],
        NO_ALIAS,
        ["Replace `np.bool8` with `np.bool_`"],
    ),
    "a patch": (
        [
            bad("python a.py", traceback(NO_ALIAS)),
            call(
                "apply_patch", "Done", input="*** Begin Patch\n*** Update File: a.py\n-x(np.bool8)\n+x(bool)"
            ),
            ok("python a.py"),
        ],
        NO_ALIAS,
        ["Replace `np.bool8` with `bool`"],
    ),
    "a script that edits": (
        [
            bad("python a.py", traceback(NO_ALIAS)),
            ok("python - <<'EOF'\np.write_text(p.read_text().replace('np.bool8', 'bool'))\nEOF"),
            ok("python a.py"),
        ],
        NO_ALIAS,
        ["Replace `np.bool8` with `bool`"],
    ),
    "a file written again": (
        [
            write("main.rs", "fn main() {\n    let n = 1;\n    n += 1;\n}"),
            bad("cargo run", "error[E0384]: cannot assign twice to `n`\nerror: could not compile `app`"),
            write("main.rs", "fn main() {\n    let mut n = 1;\n    n += 1;\n}"),
            ok("cargo run"),
        ],
        "error[E0384]: cannot assign twice to `n`",
        ["Replace `let n = 1;` with `let mut n = 1;`"],
    ),
    "a missing flag": (
        [
            bad("gcc a.c", "a.c:(.text+0x51): undefined reference to `sqrt'\ncollect2: error: ld returned 1"),
            ok("gcc a.c -lm"),
        ],
        "undefined reference to `sqrt'",
        ["Run `gcc <file>.c -lm` instead of `gcc <file>.c`"],
    ),
    "a missing header": (
        [
            bad("make", "src/a.c:1:10: fatal error: openssl/ssl.h: No such file or directory"),
            ok("sudo apt-get install -y libssl-dev"),
            ok("make"),
        ],
        "fatal error: openssl/ssl.h: No such file or directory",
        ["Run `sudo apt-get install -y libssl-dev`"],
    ),
    "a package named like a file": (
        [
            bad("node a.js", "Error: Cannot find module 'chart.js'"),
            ok("npm install chart.js"),
            ok("node a.js"),
        ],
        "Error: Cannot find module 'chart.js'",
        ["Run `npm install chart.js`"],
    ),
    "a branch's name": (
        [
            bad("git branch -d fix/login", "error: The branch 'fix/login' is not fully merged."),
            ok("git branch -D fix/login"),
        ],
        "error: The branch <branch> is not fully merged",
        ["Run `git branch -D <branch>` instead of `git branch -d <branch>`"],
    ),
    "another program": (
        [bad("python a.py", "bash: line 1: python: command not found"), ok("python3 a.py")],
        "python: command not found",
        ["Run `python3 <file>.py` instead of `python <file>.py`"],
    ),
    "an argument's form": (
        [
            call("book", "Error: bad date 3/4/2031 for Imre", guest="Imre", day="3/4/2031"),
            call("book", "Booked", guest="Imre", day="2031-04-03"),
        ],
        "book: Error: bad date <date> for <guest>",
        ["Call `book` again with `day` in the form `NNNN-NN-NN`"],
    ),
    "a call that must come first": (
        [call("pay", "Error: no session", sum=3), call("sign_in", "Welcome"), call("pay", "Paid", sum=3)],
        "pay: Error: no session",
        ["Call `sign_in` first", "Call `pay` again"],
    ),
    "a tool that is out of service": (
        [call("search", "Error: quota exceeded", query="tide tables"), call("wiki", "Tides...", page="Tide")],
        "search: Error: quota exceeded",
        ["Call `wiki(<page>)` instead of `search`"],
    ),
}
FAILS = bad("python app.py", traceback(NO_TOML))
NO_EVIDENCE = {
    "no actions": [],
    "never retried": [FAILS, ok("pip install toml")],
    "still fails": [FAILS, ok("pip install toml"), FAILS],
    "something else ran": [FAILS, ok("pip install toml"), ok("python other.py")],
    "inline code ran": [FAILS, ok("python -c 'print(1)'", "1")],
    "output filtered away": [FAILS, ok("pip install toml"), sh("python app.py 2>&1 | grep done", "done")],
    "passed by chance": [FAILS, ok("python app.py")],
    "error only displayed": [ok("cat log", traceback(NO_TOML)), ok("pip install toml"), ok("cat log", "")],
    "failing test left out": [bad("pytest", f"E   {NO_TOML}"), ok("pytest --ignore tests/test_a.py")],
    "failed assertion": [bad("pytest", "E   AssertionError: 1 != 2"), edit("n = 1", "n = 2"), ok("pytest")],
    "gave up": [call("search", "Error: quota exceeded", query="tide"), call("final_answer", "4", answer="4")],
    "asked about another": [call("get", "Error: not found", id="A17"), call("get", "{}", id="Z93")],
    "guidance": [
        sh("python app.py", f"<fedke-guidance>\n{NO_TOML}\n</fedke-guidance>"),
        ok("pip install toml"),
        ok("python app.py"),
    ],
}


@pytest.mark.parametrize("case", FIXES)
def test_a_fix_is_keyed_by_its_error(case):
    steps, task, workflow = FIXES[case]
    (lesson,) = learn(*steps, outcome="failure", framework="mine")
    assert (lesson.task, list(lesson.workflow)) == (task, workflow)
    assert lesson.verified
    assert lesson.framework == "mine"


@pytest.mark.parametrize("case", NO_EVIDENCE)
def test_nothing_is_written_without_evidence(case):
    assert learn(*NO_EVIDENCE[case]) == []


def test_what_did_not_help_is_a_correction():
    steps = FAILS, ok("pip install -U pip"), FAILS, ok("pip install toml"), ok("python app.py")
    assert learn(*steps)[0].corrections == ("`pip install -U pip` alone did not fix it",)


def test_an_edit_that_breaks_the_code_is_no_fix():
    steps = (
        bad("python a.py", traceback(NO_ALIAS)),
        ok("sed -i 's/np.bool8/boolean/' a.py"),
        bad("python a.py", traceback("NameError: name 'boolean' is not defined")),
        edit("boolean", "bool"),
        ok("python a.py"),
    )
    assert learn(*steps) == []


def test_the_submitted_patch_is_withheld_unless_it_follows_a_changed_api():
    patch = "diff --git a/a.py b/a.py\n+row.get('port')\n+np.bool_"
    own_bug = bad("python a.py", traceback("KeyError: 'port'")), edit("row['port']", "row.get('port')")
    changed_api = bad("python a.py", traceback(NO_ALIAS)), edit("np.bool8", "np.bool_")
    assert learn(*own_bug, ok("python a.py"))
    assert not learn(*own_bug, ok("python a.py"), answer=patch)
    assert learn(*changed_api, ok("python a.py"), answer=patch)


@pytest.mark.parametrize("padding", range(150, 200, 7))
def test_a_secret_goes_before_text_is_cut(padding):
    key = "ghp" + "_" + "Zq8Xv3Kw" * 5
    words = "x " * (padding // 2)
    lessons = learn(bad("deploy", f"Error: {words}{key}"), ok(f"deploy --retry {words}--token {key}"))
    assert lessons
    assert "Zq8" not in text_of(lessons)


PIECES = [
    *"'\"\n;|>&<()\\ ",
    "<<E",
    "sed -i ",
    "s/a/b/",
    "python ",
    "-m ",
    "-c ",
    "edit ",
    "cd ",
    "tee ",
    "X=1 ",
]
TEXT = st.lists(st.sampled_from([*PIECES, "go to ", "a 1", "Error: ", NO_TOML]), max_size=8).map("".join)
STEP = st.builds(
    Step,
    tool=st.sampled_from(["", "bash", "python", "Edit", "get"]),
    arguments=st.dictionaries(
        st.sampled_from(["path", "old_str", "edits", "id"]), TEXT | st.none() | st.integers()
    ),
    action=TEXT,
    observation=TEXT,
    failed=st.sampled_from([None, True, False]),
)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(STEP, max_size=6), TEXT)
def test_any_run_gives_valid_lessons(steps, task):
    for lesson in learn(*steps, task=task, outcome="success"):
        check_limits(lesson)
