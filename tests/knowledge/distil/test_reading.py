"""What ran, and what failed."""

import pytest

from fedke.knowledge.reading.actions import actions_of
from fedke.knowledge.reading.edits import Edit, edits_in_patch
from fedke.knowledge.reading.errors import failure_of_program
from fedke.knowledge.reading.shell import commands

from .runs import bad, ok, refused, sh, traceback

ERROR = "OSError: the disk is asleep"
CRASH = traceback(ERROR)
INDENTED = "\n".join(f"  {line}" for line in CRASH.split("\n"))
DISMISSED = {
    "at start-up": f"Error processing line 1 of /lib/a.pth:\n\n{INDENTED}\n\nRemainder of file ignored",
    "at start-up, cut by tail": f"  {ERROR}\n\nRemainder of file ignored",
    "in a finaliser": f"Exception ignored in: <function Pool.__del__ at 0x7f>\n{CRASH}",
    "in a chain": f"Exception ignored in atexit callback: f\n{CRASH}\n\n"
    f"During handling of the above exception, another exception occurred:\n\n{CRASH}",
    "by a plug-in loader": f"Ignoring a broken plug-in:\n{CRASH}",
    "by the logger": f"--- Logging error ---\n{CRASH}",
    "as a warning": "WARN: error: the cache is cold",
}
SURVIVED = {
    "logged": f"ERROR:root:no reply\n{CRASH}",
    "logged with a time": f"2031-04-03 10:00:01,120 WARNING no reply\n{CRASH}",
    "retried": f"{CRASH}\nRetrying in 2 s",
    "quoted": INDENTED,
    "printed by tests that passed": f"{CRASH}\n.\nRan 3 tests in 0.1s\n\nOK",
    "pip's complaint": "ERROR: pip's dependency resolver is not thorough.\na requires b, not c",
}


def read(step):
    """Each command's program, with its error, or with whether it is known to have worked."""
    found = []
    for action in actions_of((step,), finished=True):
        found.append(
            (action.command.program, action.failure.signature if action.failure else action.conclusive)
        )
    return found


@pytest.mark.parametrize("case", DISMISSED | SURVIVED)
def test_an_error_that_the_program_survived_is_no_failure(case):
    assert failure_of_program((DISMISSED | SURVIVED)[case], None) is None


@pytest.mark.parametrize("case", DISMISSED)
def test_a_dismissed_error_never_stands_for_the_real_one(case):
    real = traceback("KeyError: 'DATABASE_URL'")
    for output in (f"{DISMISSED[case]}\n{real}", f"{real}\n{DISMISSED[case]}"):
        assert failure_of_program(output, True).all_signatures == {"KeyError: 'DATABASE_URL'"}
    assert failure_of_program(DISMISSED[case], True).signature == ""


@pytest.mark.parametrize("case", ["logged", "quoted"])
def test_a_logged_error_is_the_cause_if_the_program_then_failed(case):
    assert failure_of_program(SURVIVED[case], True).signature == ERROR


@pytest.mark.parametrize("above", ["10:00:01 INFO started", "a.py:1: DeprecationWarning: old", "Loading"])
def test_a_crash_after_other_output_is_a_failure(above):
    assert failure_of_program(f"{above}\n{CRASH}", None).signature == ERROR


@pytest.mark.parametrize("error", ["error[not-callable]: `Skip` is not callable", "the schema is invalid"])
@pytest.mark.parametrize(
    "banner", ["WARN beta software. Expect fatal errors.", "This is not a stable release"]
)
def test_the_error_is_chosen_over_a_banner(banner, error):
    assert failure_of_program(f"{banner}\n\n{error}\nFound 1 problem", True).signature == error


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (ok("python a.py", f"{CRASH}\nSaved"), [("python", True)]),
        (ok("python a.py | tail", f"{CRASH}\nSaved"), [("python", ERROR)]),
        (ok("make && cat old.log", CRASH), [("make", True), ("cat", True)]),
        (ok("make >log 2>&1; tail log", CRASH), [("make", ERROR), ("tail", False)]),
        (ok("grep -rh Error logs", ERROR), [("grep", True)]),
        (ok("git -C app diff", ERROR), [("git", True)]),
        (bad("cd app && make", "(eval):cd:1: no such folder: app"), [("cd", "cd: no such folder: app")]),
        (bad("cc a.c && ./a.out", "a.c:1:1: error: no x"), [("cc", "error: no x")]),
        (sh("make", "Command still running (pid 7)"), [("make", False)]),
        # A fallback that never ran, and ones that did.
        (ok("make || ninja", "Built"), [("make", True)]),
        (ok("make | tail || ninja", CRASH), [("make", ERROR)]),
        (ok("make || ninja", CRASH), [("make", ERROR), ("ninja", True)]),
        (bad("make || ninja", CRASH), [("make", ""), ("ninja", ERROR)]),
        (ok("make 2>/dev/null || ninja"), [("make", False), ("ninja", False)]),
        (ok("make || echo broken", "broken"), [("make", ""), ("echo", True)]),
        (ok("make || echo broken", "Built"), [("make", True)]),
    ],
)
def test_one_exit_code_is_shared_out_among_a_line_s_commands(step, expected):
    assert read(step) == expected


def test_a_refused_step_is_no_failure_and_changed_nothing():
    (action,) = actions_of((refused("sed -i s/a/b/ x.py", "Error: denied by a rule"),))
    assert (action.refused, action.failure, action.edits, action.conclusive) == (True, None, (), False)
    assert actions_of((refused("npm i", "<fedke-guidance>Use pnpm</fedke-guidance>"),)) == []


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ('echo "a $(b "c; d" | e $(f)) g"; h', [["echo", '"a $(b "c; d" | e $(f)) g"'], ["h"]]),
        ("kill `pgrep a | head -1` && b", [["kill", "`pgrep a | head -1`"], ["b"]]),
        ("a \\\n  -b # c; d\ne", [["a", "-b"], ["e"]]),
        ("echo $((1<<n)); ((n<<1))\nmake", [["echo", "$((1<<n))"], ["(("], ["make"]]),
        ("python - <<E 2>&1 | tail -2\nprint(1)\nE\nls", [["python", "-"], ["ls"]]),
        ("a &&\n  b |\n  grep c", [["a"], ["b"]]),
        ("case $x in go) make;; esac", [["case", "$x", "in"], ["make"], ["esac"]]),
        ("echo 'never closed", [["echo", "'never closed"]]),
    ],
)
def test_commands_end_where_the_shell_ends_them(typed, words):
    found = [command.words for command in commands(typed)]
    assert found == words


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("opening", [" <<END", "<<END", " <<\\END", " <<-  'END'", ' <<"END-1"'])
def test_a_here_document_is_not_taken_for_commands(opening, newline):
    marker = "END-1" if "-1" in opening else "END"
    written, make = commands(newline.join([f"cat >notes.txt{opening}", "  install a; b", marker, "make"]))
    assert (written.writes, written.stdin.rstrip(), make.words) == ("notes.txt", "  install a; b", ["make"])


def test_a_removed_sql_comment_is_no_heading():
    patch = "--- a/q.sql\n+++ b/q.sql\n@@\n--- old note\n SELECT 1\n--- a/r.sql\n+++ b/r.sql\n@@\n-a\n+b"
    assert edits_in_patch(patch) == [
        Edit("q.sql", "-- old note\nSELECT 1", "SELECT 1"),
        Edit("r.sql", "a", "b"),
    ]
