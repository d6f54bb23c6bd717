"""Real agents try dead ends, undo them, do other work, and rerun a check in another form."""

import pytest

from .runs import bad, edit, learn, ok, sh, traceback

REFUSED = "Error: the cipher is disabled\n    at start (main.js:3)\n  code: 'E_CIPHER'\n}"
NO_HEADER = "main.c:1:10: fatal error: tide.h: No such file or directory"
LINKER = "/usr/bin/ld: main.o: bad relocation, which is not allowed; recompile with -fPIE"
LINK_FAILED = f"{LINKER}\ncollect2: error: ld returned 1 exit status"
UNSET = "    raise BadSetup(message)\nforge.BadSetup: set FORGE_PROFILE first"
MOVED = "ImportError: `Wheel` has been moved to the `cart-wheels` package"
NO_SUCH_USER = "fatal: no signing key was given"

CASES = {
    "a failure whose error `tail` cut off": (
        [
            bad("npm run build", REFUSED),
            ok("npm install"),
            ok("npm run build 2>&1 | tail -2", "  code: 'E_CIPHER'\n}"),
            ok("LEGACY=1 npm run build", "Built"),
        ],
        ["Run `LEGACY=1 npm run build` instead of `npm run build`"],
    ),
    "an exception with any name, and no exit codes": (
        [
            sh("python run.py", UNSET),
            sh("export PROFILE=dev"),
            sh("python run.py | tail -2", UNSET),
            sh("export FORGE_PROFILE=dev"),
            sh("python run.py", "Done"),
        ],
        ["Run `export FORGE_PROFILE=dev`"],
    ),
    "a dead end that is undone just before the fix": (
        [
            bad("pytest", "E   ModuleNotFoundError: No module named 'shop'"),
            ok("touch tests/conftest.py"),
            bad("pytest", "E   ModuleNotFoundError: No module named 'shop'"),
            ok("rm tests/conftest.py"),
            edit("[pytest]", "[pytest]\npythonpath = lib", "pytest.ini"),
            ok("pytest -q", "1 passed"),
        ],
        ["Add `pythonpath = lib` in `pytest.ini`"],
    ),
    "paperwork and a faster check beside the fix": (
        [
            bad("make", NO_HEADER),
            edit("CPPFLAGS =", "CPPFLAGS = -Ilib", "Makefile"),
            edit("Biuld", "Build", "README.md"),
            ok("make -j4"),
        ],
        ["Replace `CPPFLAGS =` with `CPPFLAGS = -Ilib` in `Makefile`"],
    ),
    "a setting that takes effect after a clean": (
        [
            sh("make", LINK_FAILED),
            edit("CFLAGS = -g", "CFLAGS = -g -fPIE", "Makefile"),
            sh("make", LINK_FAILED),
            sh("make clean && make", "cc -g -fPIE main.c"),
        ],
        ["Replace `CFLAGS = -g` with `CFLAGS = -g -fPIE` in `Makefile`", "Run `make clean`"],
    ),
    "an import that then needs its package": (
        [
            bad("python app.py", traceback(MOVED)),
            edit("from cart import Wheel", "from cart_wheels import Wheel"),
            bad("python app.py", traceback("ModuleNotFoundError: No module named 'cart_wheels'")),
            ok("pip install cart-wheels"),
            ok("python app.py"),
        ],
        [
            "Replace `from cart import Wheel` with `from cart_wheels import Wheel`",
            "Run `pip install cart-wheels`",
        ],
    ),
    "the same file run as a module": (
        [bad("python shop/cli.py", traceback("ImportError: no parent package")), ok("python -m shop.cli")],
        ["Run `python -m <module>` instead of `python <file>.py`"],
    ),
    "a setting beside a reworded retry": (
        [
            bad("git tag -s v1", NO_SUCH_USER),
            ok("git config --list"),
            ok("git config user.signingkey default"),
            ok("git tag -as v1"),
        ],
        ["Run `git config user.signingkey default`"],
    ),
    "a dead end after which only the summary shows the failure": (
        [
            bad("pytest", "E   TypeError: clocks differ\n1 failed in 0.1s"),
            ok(
                "TZ=UTC pytest -q | tail -2", "FAILED test_a.py::test_b - TypeError: clo...\n1 failed in 0.2s"
            ),
            edit("import time", "import time, zone"),
            edit("time.now()", "time.now(zone.utc)"),
            ok("pytest", "1 passed"),
        ],
        ["Replace `import time` with `import time, zone`", "Replace `time.now()` with `time.now(zone.utc)`"],
    ),
    "the same script from its own folder": (
        [
            bad("python tools/sync.py", traceback("KeyError: 'SYNC_MODE'")),
            ok("export SYNC_MODE=fast"),
            ok("cd tools && python sync.py"),
        ],
        ["Run `export SYNC_MODE=fast`"],
    ),
    "a habit of typing beside a fix that the error does not name": (
        [bad("git push", "error: rejected"), ok("git pull --rebase"), ok("git push -v origin HEAD")],
        ["Run `git pull --rebase`"],
    ),
    "a listing, which is no retry": (
        [
            bad("pytest", "___ ERROR collecting test_a.py ___\n'gpu' is not a known mark\n1 error in 0.1s"),
            ok("pytest --markers", "@pytest.mark.skip"),
            edit("[pytest]", "[pytest]\nmarkers = gpu", "pytest.ini"),
            ok("pytest", "1 passed"),
        ],
        ["Add `markers = gpu` in `pytest.ini`"],
    ),
    "a cause inside pip's output": (
        [
            bad(
                "pip install -e .", "  Building: finished with status 'error'\n      error: Two layouts found"
            ),
            ok("touch a/__init__.py"),
            bad("pip install .", "  Packing: finished with status 'error'\n      error: Two layouts found"),
            edit("[tool]", "[tool]\nlayout = 'flat'", "pyproject.toml"),
            ok("pip install -e ."),
        ],
        ["Add `layout = 'flat'` in `pyproject.toml`"],
    ),
    "another form that fails in another way, with no exit codes": (
        [
            sh("./run.sh", "bash: ./run.sh: Permission denied"),
            sh("sh run.sh", "run.sh: line 4: declare: unknown here"),
            sh("chmod +x run.sh"),
            sh("./run.sh", "Done"),
        ],
        ["Run `chmod +x <file>.sh`"],
    ),
    "a dead end after which the error shows under another command": (
        [
            bad("make", NO_HEADER),
            ok("mkdir include"),
            bad("sh -c make", NO_HEADER),
            ok("export CPATH=lib"),
            ok("make"),
        ],
        ["Run `export CPATH=lib`"],
    ),
    "the error under another command, after the only change": (
        [bad("make", NO_HEADER), ok("export CPATH=lib"), bad("env -i sh -c make", NO_HEADER), ok("make")],
        ["Run `export CPATH=lib`"],
    ),
    "a change of permissions beside a command": (
        [bad("node main.js", REFUSED), ok("chmod 755 main.js"), ok("export LEGACY=1"), ok("node main.js")],
        ["Run `export LEGACY=1`"],
    ),
    "a change of owner beside a setting": (
        [
            bad("make", NO_HEADER),
            ok("sudo chown -R app lib"),
            edit("CPPFLAGS =", "CPPFLAGS = -Ilib", "Makefile"),
            ok("make"),
        ],
        ["Replace `CPPFLAGS =` with `CPPFLAGS = -Ilib` in `Makefile`"],
    ),
    "a change of permissions beside a corrected command": (
        [bad("npm start", REFUSED), ok("chmod 755 main.js"), ok("LEGACY=1 npm start")],
        ["Run `LEGACY=1 npm start` instead of `npm start`"],
    ),
    "a change of permissions that the error is about": (
        [bad("make", "error: Permission denied"), ok("mkdir out"), ok("chmod 777 out"), ok("make")],
        ["Run `mkdir out`", "Run `chmod 777 out`"],
    ),
    "a change of permissions to a program that was not found": (
        [bad("make", "sh: 1: tide: not found"), ok("cp tide bin"), ok("chmod +x bin/tide"), ok("make")],
        ["Run `cp tide bin`", "Run `chmod +x bin/tide`"],
    ),
    "a change of permissions, and nothing else": (
        [bad("npm start", REFUSED), ok("chmod 600 key"), ok("npm start")],
        ["Run `chmod 600 key`"],
    ),
}


@pytest.mark.parametrize(("steps", "fix"), CASES.values(), ids=CASES)
def test_the_fix_is_told_from_the_rest(steps, fix):
    assert list(learn(*steps)[0].workflow) == fix


def test_putting_an_edit_back_is_not_reported_as_a_dead_end():
    error = traceback("TypeError: connect() got an unexpected keyword argument 'secure'")
    [lesson] = learn(
        bad("python app.py", error),
        edit("db.connect(", "db.dial("),
        bad("python app.py", error),
        edit("db.dial(", "db.connect("),
        edit("secure=True", "tls=True"),
        ok("python app.py"),
    )
    assert lesson.corrections == ("`db.dial` did not work",)
