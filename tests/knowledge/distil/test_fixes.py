import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fedke.knowledge.distil import distil, signature_in
from fedke.knowledge.model.lesson import check_limits
from fedke.knowledge.model.trajectory import Step, Trajectory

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
            write("main.rs", "fn main() {\n    let hits = 1;\n    hits += 1;\n}"),
            bad(
                "cargo run",
                "error[E0384]: cannot assign twice to variable `hits`\nerror: could not compile `app`",
            ),
            write("main.rs", "fn main() {\n    let mut hits = 1;\n    hits += 1;\n}"),
            ok("cargo run"),
        ],
        "error[E0384]: cannot assign twice to variable `<name>`",
        ["Replace `let <name> = 1;` with `let mut <name> = 1;`"],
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
    "a branch that only the command names": (
        [bad("git push", "fatal: no upstream configured"), ok("git push -u origin tidy-up")],
        "fatal: no upstream configured",
        ["Run `git push -u origin <branch>` instead of `git push`"],
    ),
    "a value that the signature leaves out": (
        [bad("psql", 'psql: error: FATAL:  role "imre" does not exist'), ok("createuser imre"), ok("psql")],
        'error: FATAL: role "<value>" does not exist',
        ["Run `createuser <value>`"],
    ),
    "a standard's name": (
        [call("list", "Error: time 3 is no RFC 3339 or ISO8601 time", at=3), call("list", "[]", at="3Z")],
        "list: Error: time <number> is no RFC 3339 or ISO8601 time",
        ["Call `list` again with `at` as a string"],
    ),
    "the project's alias and variables": (
        [
            ok("cat a.py", "import numpy as xp\ndef mask(cells):\n    return xp.array(cells, xp.bool8)"),
            bad("python a.py", traceback(NO_ALIAS)),
            edit("return xp.array(cells, xp.bool8)", "return xp.array(cells).astype(bool)"),
            ok("python a.py"),
        ],
        NO_ALIAS,
        ["Replace `return numpy.array(<x>, numpy.bool8)` with `return numpy.array(<x>).astype(bool)`"],
    ),
    "the project's text beside the change": (
        [
            bad("python a.py", traceback("ValueError: invalid mode: 'rU'")),
            edit("open('acme-payroll', 'rU')", "open('acme-payroll', 'r')"),
            ok("python a.py"),
        ],
        "ValueError: invalid mode: 'rU'",
        ["Replace `open('<text>', 'rU')` with `open('<text>', 'r')`"],
    ),
    "a change and the import that it needs": (
        [
            bad("python a.py", traceback("AttributeError: module 'fractions' has no attribute 'gcd'")),
            edit("fractions.gcd(4, 6)", "math.gcd(4, 6)"),
            bad("python a.py", traceback("NameError: name 'math' is not defined")),
            edit("import os", "import math\nimport os"),
            ok("python a.py"),
        ],
        "AttributeError: module 'fractions' has no attribute 'gcd'",
        ["Add `import math`", "Replace `fractions.gcd` with `math.gcd`"],
    ),
    "an error that goes on over several lines": (
        [
            sh(
                "javac A.java && java A",
                "A.java:2: error: cannot find symbol\n  Map m;\n  ^\n  symbol: class Map",
            ),
            edit("class A {", "import java.util.Map;\nclass A {", "A.java"),
            ok("javac A.java"),
        ],
        "error: cannot find symbol: class Map",
        ["Add `import java.util.Map;`"],
    ),
    "a new settings file": (
        [
            bad("node a.js", "SyntaxError: Cannot use import statement outside a module"),
            write("package.json", '{"type": "module"}'),
            ok("node a.js"),
        ],
        "SyntaxError: Cannot use import statement outside a module",
        ['Add `{"type": "module"}` in `package.json`'],
    ),
    "indentation": (
        [
            bad("make", "Makefile:2: *** missing separator.  Stop."),
            edit("all:\n    cc a.c", "all:\n\tcc a.c", "Makefile"),
            ok("make"),
        ],
        "*** missing separator. Stop",
        ["Replace `<spaces>` with `<tab>` in `Makefile`"],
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
        ["Call `book` again with `day` in the form `YYYY-MM-DD`"],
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
    "errors sent away": [FAILS, ok("pip install toml"), sh("python app.py 2>/dev/null"), ok("ls")],
    "exit code excused": [FAILS, ok("pip install toml"), ok("python app.py >log 2>&1 || true")],
    "left in the background": [FAILS, ok("pip install toml"), ok("python app.py >log 2>&1 &")],
    "passed by chance": [FAILS, ok("python app.py")],
    "error only displayed": [ok("cat log", traceback(NO_TOML)), ok("pip install toml"), ok("cat log", "")],
    "failing test left out": [bad("pytest", f"E   {NO_TOML}"), ok("pytest --ignore tests/test_a.py")],
    "failed assertion": [bad("pytest", "E   AssertionError: 1 != 2"), edit("n = 1", "n = 2"), ok("pytest")],
    "a slip in the project's own names": [
        ok("cat a.py", "def total(rows):\n    pass"),
        bad("python a.py", traceback("NameError: name 'totl' is not defined")),
        edit("totl(rows)", "total(rows)"),
        ok("python a.py"),
    ],
    "an error that the project raises": [
        bad("python a.py", traceback("    raise AttributeError(why)\nAttributeError: 'depth' is required")),
        edit("needed = ['depth', 'width']", "needed = ['width']"),
        ok("python a.py"),
    ],
    "a line typed again": [bad("mkdir -p out && build", "Error: busy"), ok("mkdir -p out && build")],
    "a refused request": [call("cancel", "Error: cancel is not allowed after check-in", id="A17")],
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


@pytest.mark.parametrize(
    "typed", ["{} 1>log", "{} 2>/dev/null", "sudo -u app {}", "timeout 1.5 nice -n 5 {}"]
)
def test_a_retry_is_known_through_wrappers_and_redirections(typed):
    (lesson,) = learn(FAILS, ok("pip install toml"), ok(typed.format("python app.py")))
    assert lesson.workflow == ("Run `pip install toml`",)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("opening", [" <<END", "<<END", " <<\\END", " <<-  'END'", ' <<"END-1"'])
def test_a_here_document_is_not_taken_for_commands(opening, newline):
    marker = "END-1" if "-1" in opening else "END"
    typed = newline.join([f"cat >notes.txt{opening}", "install the plan for Initech", marker, "make install"])
    (lesson,) = learn(ok(typed), outcome="success")
    assert lesson.workflow == ("Write `<file>.txt`", "Run `make install`")


def test_a_shift_opens_no_here_document():
    (lesson,) = learn(ok("echo $((1<<n)); ((n<<1))\nmake install"), outcome="success")
    assert lesson.workflow == ("Run `make install`",)


def test_a_task_may_be_about_heartbeats():
    assert learn(FAILS, ok("pip install toml"), ok("python app.py"), task="Render docs/heartbeat.md")


def test_what_did_not_help_is_a_correction():
    steps = FAILS, ok("pip install -U pip"), FAILS, ok("pip install toml"), ok("python app.py")
    assert learn(*steps)[0].corrections == ("`pip install -U pip` alone did not fix it",)


def test_an_edit_that_breaks_the_code_is_no_fix():
    steps = (
        bad("python a.py", traceback(NO_ALIAS)),
        ok("sed -i 's/np.bool8/boolean/' a.py"),
        bad("python a.py", traceback("NameError: name 'boolean' is not defined")),
    )
    assert learn(*steps) == []
    assert learn(*steps, edit("x = 1", "boolean = bool\nx = 1"), ok("python a.py")) == []
    (lesson,) = learn(*steps, edit("boolean", "bool", "a.py"), ok("python a.py"))
    assert (lesson.task, lesson.workflow) == (NO_ALIAS, ("Replace `np.bool8` with `bool`",))
    assert "`boolean` did not work" in lesson.corrections


def test_a_sweep_with_wildcards_that_breaks_the_code_is_no_progress():
    assert not learn(
        bad("python a.py", traceback(NO_TOML)),
        ok("pip install toml; sed -i 's/import.*toml/pass/' a.py"),
        bad("python a.py", traceback("NameError: name 'toml' is not defined")),
    )


@pytest.mark.parametrize(
    "repair", [[edit("np.Bool8", "bool")], [ok("git checkout ."), edit("np.bool8", "bool")]]
)
def test_a_wrong_edit_is_written_over_or_put_back(repair):
    (lesson,) = learn(
        bad("python a.py", traceback(NO_ALIAS)),
        edit("np.bool8", "np.Bool8"),
        bad("python a.py", traceback(NO_ALIAS.replace("bool8", "Bool8"))),
        *repair,
        ok("python a.py"),
    )
    assert (lesson.task, lesson.workflow) == (NO_ALIAS, ("Replace `np.bool8` with `bool`",))


def test_a_flag_that_brings_its_own_error_is_no_fix():
    lesson, _ = learn(
        bad("cc a.c", "a.c:(.text+0x5): undefined reference to `crc32'"),
        bad("cc a.c -lzlib", "/usr/bin/ld: cannot find -lzlib: No such file or directory"),
        ok("cc a.c -lz"),
    )
    assert lesson.workflow == ("Run `cc <file>.c -lz` instead of `cc <file>.c`",)
    assert lesson.corrections == ("`cc <file>.c -lzlib` fails too",)


def test_silence_is_success_only_if_the_agent_lived_to_see_it():
    steps = FAILS, ok("pip install toml"), sh("python app.py")
    assert not learn(*steps)
    assert learn(*steps, answer="It runs now.")


@pytest.mark.parametrize(
    ("error", "old", "new", "is_shared"),
    [
        (NO_ALIAS, "np.bool8", "np.bool_", True),
        ("AttributeError: 'Series' object has no attribute 'iteritems'", "s.iteritems()", "s.items()", True),
        (
            "TypeError: load() missing 1 required positional argument: 'Loader'",
            "y.load(f)",
            "y.safe_load(f)",
            True,
        ),
        ("KeyError: 'port'", "row['port']", "row.get('port')", False),
        ("AttributeError: 'list' object has no attribute 'items'", "rows.items()", "enumerate(rows)", False),
        ("AttributeError: module 'shop' has no attribute 'sum_up'", "shop.sum_up()", "shop.total()", False),
        ("TypeError: total() got an unexpected keyword argument 'vat'", "total(vat=1)", "total(1)", False),
        ("TypeError: unsupported operand type(s) for +: 'int' and 'str'", "n + text", "n + int(text)", False),
    ],
)
def test_a_submitted_edit_is_shared_only_if_it_adapts_to_a_dependency(error, old, new, is_shared):
    seen = ok("cat shop.py", "def total(rate=0):\n    pass")
    steps = seen, bad("python a.py", traceback(error)), edit(old, new), ok("python a.py")
    assert bool(learn(*steps, answer=f"diff --git a/a.py b/a.py\n-{old}\n+{new}")) == is_shared


def test_an_edit_that_the_log_does_not_show_is_read_from_the_patch():
    steps = bad("python a.py", traceback(NO_ALIAS)), sh("edit 3:3"), ok("python a.py")
    (lesson,) = learn(*steps, answer="+++ b/a.py\n-f(np.bool8)\n+f(bool)\n x = 1\n-rate = 1\n+rate = 2")
    assert lesson.workflow == ("Replace `np.bool8` with `bool`",)


def test_what_a_sandbox_forbids_is_a_warning_with_no_fix():
    refusal = "SandboxError: Importing socket is not permitted. Allowed modules: ['re', 'json']"
    (lesson,) = learn(
        unlisted=((0, Step("python", action="import socket", observation=refusal, failed=True)),)
    )
    assert (lesson.task, lesson.workflow) == ("SandboxError: Importing socket is not permitted", ())
    assert lesson.corrections == (
        "Do not import `socket` in `python`: it is not allowed. That run was allowed only json, re",
    )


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


def test_a_tool_that_answers_with_an_exception_teaches_the_function_that_works():
    def ask(expression, reply):
        return Step("run_sql", {"query": f"SELECT {expression} FROM payroll"}, observation=reply)

    steps = (ask("now()", "sqlite3.OperationalError: no such function: now"), ask("datetime()", "[[1]]"))
    [lesson] = distil(Trajectory("fedke", "Report the time", steps))
    assert lesson.workflow == ("Call `run_sql` again with `datetime` in place of `now` in `query`",)


def test_an_object_printed_in_an_error_is_no_part_of_its_signature():
    printed = "InterpreterError: Object   salary  name\n0  9000  Ada has no attribute append"
    assert signature_in(printed) == "InterpreterError: Object has no attribute 'append'"
