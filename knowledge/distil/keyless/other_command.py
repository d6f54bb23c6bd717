"""Remedies in which the command that failed gave way to another that did the same job."""

import re

from ...reading.edits import file_name
from ...reading.programs import family
from ...reading.shell import Command
from ...reading.words import code
from .attempts import resembles, runs_same_tests
from .project import Project
from .remedy import Recovery, Remedy

_VARIABLE = re.compile(r"\w+=")


def other_command(recovery: Recovery, project: Project) -> Remedy | None:
    old, new = recovery.before.command, recovery.after.command
    if not (old and new) or old.only_looks or _was_in_wrong_folder(recovery, old):
        return None
    if old.is_test and new.is_test and _runner(old) != _runner(new):
        return _other_runner(recovery, old, new, project)
    if recovery.edits or recovery.setups:  # Any of those may be the cause, and the new form a mere habit.
        return None
    if _launcher(old) != _launcher(new):
        has_new_options = any(option not in _options(old) for option in _options(new))
        return None if has_new_options else _other_program(recovery, old, new, project)
    return _other_options(recovery, old, new, project)


def is_run_another_way(recovery: Recovery) -> bool:
    """If so, an install or an edit in between proves nothing: that way may never have had the error."""
    old, new = recovery.before.command, recovery.after.command
    if not (old and new):
        return False
    return _launcher(old) != _launcher(new) or not set(_variables(new)) <= set(_variables(old))


def leading_words(command: Command) -> str:
    """The program, and the words after it that say what it is to do: `pip install`, `python -m pytest`."""
    words = [file_name(word) for word in _launcher(command)]
    if not command.interprets and command.core[1:] and re.fullmatch(r"[a-z][a-z-]*", command.core[1]):
        is_verb = command.sets_up or command.builds or command.core[1] in ("test", "run")
        words += command.core[1:2] if is_verb else []
    return " ".join(words)


def _was_in_wrong_folder(recovery: Recovery, old: Command) -> bool:
    """As with "can't open file 'app/main.py'". Whatever else changed, finding the file was the fix."""
    failure = recovery.failure
    if not re.search(r"(?i)no such file|not found: |not a valid|does not exist", failure.signature):
        return False
    said = failure.signature + " ".join(value for value, _ in failure.values)
    return any(file_name(word.partition("::")[0]) in said for word in old.operands)


def _launcher(command: Command) -> list[str]:
    """The words up to the program, such as `uv run pytest`, without variables or a wrapper like `timeout`."""
    up_to_program = command.words[: len(command.words) - len(command.core) + 1]
    return up_to_program[-3:] if command.is_launched else up_to_program[-1:]


def _options(command: Command) -> list[str]:
    """Its variables, and the flags that change what it does."""
    return _variables(command) + [flag for flag in command.flags if flag in command.gist]


def _variables(command: Command) -> list[str]:
    return [word for word in command.before_program if _VARIABLE.match(word)]


def _runner(command: Command) -> str:
    """`pytest` however it is launched, `runtests` for a script, `make` for `make test`."""
    return command.target or command.program


def _other_runner(recovery: Recovery, old: Command, new: Command, project: Project) -> Remedy | None:
    if not runs_same_tests(old, new) or new.script:
        return None
    if any(recovery.names(" ".join(setup.operands[1:])) or not setup.installs for setup in recovery.setups):
        return None
    # Source may change while the agent looks for the runner, but not a setting or what the error is about.
    if any(
        edit.is_of_settings or recovery.failure.quoted & set(edit.old.lower().split())
        for edit in recovery.edits
    ):
        return None
    script = (new.operands[0] if new.interprets else new.core[0]) if new.target and not new.is_module else ""
    if script:
        path = project.relative(script, recovery.after.folder)
        if path is None:
            return None
        start = f"{new.program} {path}" if new.interprets else path if "/" in path else f"./{path}"
        condition = f"In a project that has {code(path)}, run"
    else:
        verb = [word for word in new.operands[:2] if word in ("run", "test")]
        start, condition = " ".join([*map(file_name, _launcher(new)), *verb]), "Run"
    variables = project.portable(_variables(new), recovery.after.folder)
    if variables is None:
        return None
    shown = " ".join([*variables, start, *_form_of_tests(new)])
    step = f"{condition} the tests with {code(shown)}, not with {code(leading_words(old))}"
    key = f"tests by {_runner(new)}"
    return Remedy((step,), key, (*variables, start), is_of_project=True, is_for_any_constant=True)


def _form_of_tests(command: Command) -> list[str]:
    """Runners differ in how a test is named, and a reader who passes a path for a dotted name fails again."""
    named = command.operands[1:] if command.interprets else command.operands
    is_dotted = any(re.fullmatch(r"\w+(?:\.\w+)+(?<!\.py)(?<!\.[jt]s)", word) for word in named)
    return ["<dotted.test.name>"] if is_dotted else []


def _other_program(recovery: Recovery, old: Command, new: Command, project: Project) -> Remedy | None:
    """Which of two programs works is a fact about one machine, so the step gives its condition."""
    was, now = _launcher(old), _launcher(new)
    if old.interprets and new.is_module and was[0] == now[0]:
        step = f"Run it as a module, with {code(f'{now[0]} -m <package.module>')}, and not by its path"
        return Remedy((step,), "as a module", ())
    if was[0] == now[0]:
        return None
    if new.program != old.program:  # `docker-compose up` became `docker compose up`.
        now += new.core[1 : len(new.core) - len(old.core) + 1]
    while len(was) > 1 and len(now) > 1 and was[-1] == now[-1]:  # Both are `… -m pytest`.
        was, now = was[:-1], now[:-1]
    if file_name(was[0]) != file_name(now[0]):
        was[0], now[0] = file_name(was[0]), file_name(now[0])
    now[0] = project.relative(now[0], "") or now[0]
    if old.target and not (old.interprets or old.is_module):  # `./a.sh` became `sh a.sh`: the error says why.
        return None
    failing, working = " ".join(was), " ".join(now)
    is_same_family = family(file_name(was[0])) == family(file_name(now[0]))
    if (
        is_same_family
        and f"{was[0]}: " in recovery.failure.signature
        and "not found" in recovery.failure.signature
    ):
        return None  # Anyone who finds no `python` tries `python3`.
    version = ""
    if (old.is_module or old.interprets) and file_name(was[0]) != file_name(now[0]):
        version = project.version_of(was[0], recovery.before.output)
    if version:
        condition = f"If {code(f'{was[0]} --version')} shows {'.'.join(version.split('.')[:2])}, run"
    elif is_same_family or old.is_module != new.is_module:
        condition = f"If {code(was[0])} and {code(now[0])} belong to different installations here, run"
    else:
        condition = f"If {code(now[0])} is installed, run"
    why = f"On the machine where this was seen, {code(was[0])} is version {version}." if version else ""
    step = f"{condition} {code(working)} instead of {code(failing)}"
    is_of_project = new.is_launched and not new.is_module  # As with `uv run`.
    if is_of_project:
        step = f"Run {code(working)} instead of {code(failing)}"
    return Remedy((step,), f"{working} for {failing}", (working,), is_of_project=is_of_project, why=why)


def _other_options(recovery: Recovery, old: Command, new: Command, project: Project) -> Remedy | None:
    was, now = _options(old), _options(new)
    typed = [option for option in now if option not in was]
    dropped = [option for option in was if option not in now]
    # A flag that is only taken away, such as -Werror, was a check; or the error says that it is unknown.
    is_swap = all(any(resembles(gone, option) for option in typed) for gone in dropped)
    if not 0 < len(typed) <= 2 or not is_swap:
        return None
    if new.is_test and not runs_same_tests(old, new):
        return None
    values = [word for word in new.operands if file_name(word) not in map(file_name, old.operands)]
    phrases = []
    for option in typed:  # `--pool forks` is one phrase.
        following = new.words[new.words.index(option) + 1 :][:1]
        takes_value = option.startswith("-") and "=" not in option and following and following[0] in values
        phrases.append([option, *following] if takes_value else [option])
    if len(values) > sum(len(phrase) - 1 for phrase in phrases) and not new.is_test:
        return None  # It was given something else to work on, too.
    added = project.portable([word for phrase in phrases for word in phrase], recovery.after.folder)
    if not added or any(
        recovery.spells_out(option.partition("=")[0]) for option in typed if option not in dropped
    ):
        return None
    shown = " ".join(added)
    is_variable = all(map(_VARIABLE.match, added))
    step = f"Run it with {code(shown)}{' in the environment' if is_variable else ''}"
    if dropped and (replaced := project.portable(dropped, recovery.before.folder)):
        step += f" instead of {code(' '.join(replaced))}"
    is_certain = not recovery.after.failure and all(recovery.names(word) for word in added)
    return Remedy(
        (step,), option_key(added), tuple(added), is_certain, is_of_project=is_variable or new.is_test
    )


def option_key(options: list[str]) -> str:
    """`PYTHONPATH=.` and `PYTHONPATH=.:$PYTHONPATH` are one remedy."""
    return " ".join(sorted(re.sub(r":?\$\{?\w+\}?:?|['\"]", "", option) for option in options))
