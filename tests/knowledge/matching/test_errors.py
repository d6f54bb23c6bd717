import time

import pytest

from fedke.knowledge.matching.errors import MAX_HANDLES, error_cues, error_handles, read_error
from fedke.knowledge.model.lesson import Cues, Lesson


def traceback(error: str) -> str:
    return (
        f'Traceback (most recent call last):\n  File "/srv/a.py", line 3, in <module>\n    main()\n{error}\n'
    )


def fit(task: str, output: str, advice: str = "Do the right thing") -> float:
    """As a node finds it: by a handle first."""
    lesson, seen = Lesson(task, (advice,)), read_error(output, True)
    assert seen
    handles = {handle for cue in error_cues(lesson) for handle in error_handles(cue)}
    return seen.fit(lesson) if handles & set(seen.handles) else 0


# The task of a lesson, an output that it answers, and one that only looks like it.
CASES = [
    (
        "ModuleNotFoundError: No module named 'yaml'",
        "E   ModuleNotFoundError: No module named 'yaml'",
        traceback("ModuleNotFoundError: No module named 'toml'"),
    ),
    ("No module named yaml", "/usr/bin/python3: No module named yaml", "python: No module named ruamel.yaml"),
    (
        "ModuleNotFoundError: No module named '<module>'",
        traceback("ImportError: No module named six"),
        traceback("ImportError: cannot import name 'six' from 'urllib3'"),
    ),
    (
        "AttributeError: 'Engine' object has no attribute 'execute'",
        traceback("AttributeError: 'Engine' object has no attribute 'execute'"),
        traceback("AttributeError: 'NoneType' object has no attribute 'get'"),
    ),
    (
        "'NoneType' object has no attribute 'get'",
        traceback("AttributeError: 'NoneType' object has no attribute 'get'"),
        traceback("AttributeError: 'list' object has no attribute 'get'"),
    ),
    (
        "Address already in use",
        traceback("OSError: [Errno 98] Address already in use"),
        traceback("OSError: [Errno 28] No space left on device"),
    ),
    (
        "Error: listen EADDRINUSE: address already in use :::3000",
        "Error: listen EADDRINUSE: address already in use 127.0.0.1:3000",
        "Error: listen EADDRINUSE: address already in use :::8080",
    ),
    (
        "pip fails with externally-managed-environment",
        "error: externally-managed-environment\n\n× This environment is externally managed",
        "error: subprocess-exited-with-error",
    ),
    ("KeyError: 'DATABASE_URL'", traceback("KeyError: 'DATABASE_URL'"), traceback("KeyError: 'REDIS_URL'")),
    ("KeyError: 'name'", traceback("KeyError: 'name'"), traceback("KeyError: 'id'")),
    (
        "src/a.c:3:10: fatal error: openssl/ssl.h: No such file or directory",
        "tls.c:12:10: fatal error: openssl/ssl.h: No such file or directory\ncompilation terminated.",
        "tls.c:12:10: fatal error: mbedtls/ssl.h: No such file or directory",
    ),
    (
        "ImportError: cannot import name ‘Mapping’ from ‘collections’ (/usr/lib/python3.10/collections.py)",
        traceback("ImportError: cannot import name 'Mapping' from 'collections' (/opt/py/__init__.py)"),
        traceback("ImportError: cannot import name 'Callable' from 'collections' (/opt/py/__init__.py)"),
    ),
    ("bash: jq: command not found", "sh: 1: jq: not found", "bash: yq: command not found"),
    ("python: command not found", "zsh: command not found: python", "bash: python3: command not found"),
    (
        "fatal: detected dubious ownership in repository at '/home/a/web'",
        "fatal: detected dubious ownership in repository at '/srv/api'",
        "fatal: not a git repository (or any of the parent directories): .git",
    ),
    (
        "FileNotFoundError: [Errno 2] No such file or directory: '/home/a/config.yaml'",
        traceback("FileNotFoundError: [Errno 2] No such file or directory: '/srv/config.yaml'"),
        traceback("FileNotFoundError: [Errno 2] No such file or directory: '/home/a/data.csv'"),
    ),
    (
        "./<file>: Permission denied",
        "bash: ./run.sh: Permission denied",
        "mkdir: cannot create directory '/opt/x': Permission denied",
    ),
    (
        "libGL.so.1: cannot open shared object file when importing cv2",
        traceback("ImportError: libGL.so.1: cannot open shared object file: No such file or directory"),
        traceback("ImportError: libpq.so.5: cannot open shared object file: No such file or directory"),
    ),
    (
        'npm ci says "ERESOLVE unable to resolve dependency tree"',
        "npm error code ERESOLVE\nnpm error ERESOLVE unable to resolve dependency tree",
        "npm error code ENOENT\nnpm error enoent Could not read package.json",
    ),
    (
        "ValueError: invalid literal for int() with base 10: 'abc'",
        traceback("ValueError: invalid literal for int() with base 10: '1.5'"),
        traceback("ValueError: could not convert string to float: 'abc'"),
    ),
    (
        "TypeError: unsupported operand type(s) for |: 'type' and 'NoneType'",
        traceback("TypeError: unsupported operand type(s) for |: 'type' and 'NoneType'"),
        traceback("TypeError: unsupported operand type(s) for +: 'type' and 'NoneType'"),
    ),
    (
        "HTTPError: 403 Client Error: Forbidden",
        traceback(
            "requests.exceptions.HTTPError: 403 Client Error: Forbidden for url: https://example.org/a"
        ),
        traceback(
            "requests.exceptions.HTTPError: 404 Client Error: Not Found for url: https://example.org/a"
        ),
    ),
    (
        traceback("RuntimeError: Event loop is closed"),
        traceback("RuntimeError: Event loop is closed"),
        traceback("RuntimeError: This event loop is already running"),
    ),
    ("KeyError: 'user'", traceback("KeyError: 'user'"), traceback("KeyError: 'user name'")),
    (
        "SQLAlchemy 2: 'Engine' object has no attribute 'execute' (since the upgrade)",
        traceback("AttributeError: 'Engine' object has no attribute 'execute'"),
        traceback("AttributeError: 'Engine' object has no attribute 'table_names'"),
    ),
    (
        "Connection refused on port 5432",
        traceback('OperationalError: connection to server at "db", port 5432 failed: Connection refused'),
        traceback("ConnectionError: Error 111 connecting to localhost:6379. Connection refused."),
    ),
    (
        "RuntimeError: CUDA out of memory. Tried to allocate 2.00 GiB (GPU 0; 15.78 GiB total capacity)",
        traceback("RuntimeError: CUDA out of memory. Tried to allocate 20.00 MiB"),
        traceback("RuntimeError: CUDA driver is too old"),
    ),
    (
        "a.c:(.text+0xa): undefined reference to `SSL_new'",
        "b.c:(.text+0x1f): undefined reference to `SSL_new'",
        "a.c:(.text+0xa): undefined reference to `SSL_free'",
    ),
    (
        "SyntaxError: Non-ASCII character in file a.py on line 3",
        traceback("SyntaxError: Non-ASCII character '\\xe2' in file src/b.py on line 80"),
        traceback("SyntaxError: invalid character in identifier"),
    ),
    (
        "Cannot find module '@babel/core'",
        "Error: Cannot find module '@babel/core'",
        "Error: Cannot find module 'core'",
    ),
    (
        "cannot read properties of undefined (reading map)",
        "TypeError: Cannot read properties of undefined (reading 'map')",
        "TypeError: Cannot read properties of undefined (reading 'id')",
    ),
    (
        "mutable default <class set> is not allowed",
        traceback("ValueError: mutable default <class 'set'> for field x is not allowed"),
        traceback("ValueError: mutable default <class 'dict'> for field x is not allowed"),
    ),
    (
        'ld: multiple definition of "a_b"',
        "ld: multiple definition of `a_b'",
        "ld: multiple definition of `b'",
    ),
    ("Segmentation fault", "starting\nSegmentation fault (core dumped)", "starting\nBus error (core dumped)"),
]


@pytest.mark.parametrize(("task", "same", "other"), CASES)
def test_a_fix_answers_its_own_error_and_no_look_alike(task: str, same: str, other: str) -> None:
    assert fit(task, same) > 0
    assert fit(task, other) == 0


@pytest.mark.parametrize(
    "cue",
    ["Error: <value>", "AssertionError", "KeyError: '<value>'", "Permission denied", "Build failed", "error"],
)
def test_a_vague_cue_answers_nothing(cue: str) -> None:
    lesson = Lesson("A fix", ("Do it",), when=Cues(errors=(cue,)))
    seen = read_error(traceback(cue.replace("<value>", "id")), True)
    assert seen and seen.fit(lesson) == 0
    assert error_handles(cue) == []


@pytest.mark.parametrize(
    "task", ["Add a JavaScript dependency", "Add error handling to the parser", "Fix failing tests", "yes"]
)
def test_a_task_that_is_no_error_has_no_cue(task: str) -> None:
    assert error_cues(Lesson(task, ("Do it",))) == ()


def test_the_fix_for_this_subject_comes_before_the_fix_for_any() -> None:
    output = traceback("ModuleNotFoundError: No module named 'cv2'")
    assert fit("No module named 'cv2'", output) > fit("ModuleNotFoundError: No module named '<name>'", output)


def test_advice_shows_whether_a_port_or_a_file_is_the_subject() -> None:
    busy, output = "Port 3000 is already in use", "Error: Port 5173 is already in use"
    assert fit(busy, output, "Stop what `lsof -i :<port>` lists") > 0
    assert fit(busy, output, "Stop the web container") == 0
    corrupt, output = "error: bad magic in /var/cache/fonts.db", "error: bad magic in /var/cache/icons.db"
    assert fit(corrupt, output, "Delete the file") > 0
    assert fit(corrupt, output, "Run fc-cache to write fonts.db again") == 0


def test_a_lesson_about_another_subject_is_never_looked_up() -> None:
    seen = read_error(traceback("ModuleNotFoundError: No module named 'toml'"), None)
    assert seen and not set(error_handles("ModuleNotFoundError: No module named 'yaml'")) & set(seen.handles)


@pytest.mark.parametrize(
    "task",
    [
        "Redis: connection refused",
        "Redis fails with connection refused",
        "Connection refused when using Redis",
    ],
)
def test_prose_is_kept_where_it_alone_names_the_subject(task: str) -> None:
    assert fit(task, 'psql: error: connection to server at "db" failed: Connection refused') == 0


def test_a_warning_beside_another_error_is_not_answered() -> None:
    output = "a.py:1: UserWarning: pkg_resources is not supported\n" + traceback("KeyError: 'id'")
    assert fit("pkg_resources is not supported", output) == 0


def test_output_with_no_error_is_none_and_a_hidden_exit_code_hides_nothing() -> None:
    assert read_error("12 passed in 0.3s", False) is None
    assert read_error(traceback("KeyError: 'id'"), False)


@pytest.mark.parametrize("piece", ["error: no x{} here\n", "a", "/a", "<", "a.b:", "' "])
def test_a_huge_output_is_read_quickly(piece: str) -> None:
    output = "error: " + "".join(piece.format(number) for number in range(300_000))
    started = time.process_time()
    seen = read_error(output, True)
    assert seen and len(seen.handles) <= MAX_HANDLES
    assert time.process_time() - started < 1
