"""Remedies in which a command set something up, and the one that had failed then worked."""

import re

from ...model.scope import package_name
from ...reading.errors import dependencies_in
from ...reading.programs import INSTALLING_VERBS, Role
from ...reading.shell import Command, unquote
from ...reading.words import code, words_in
from .other_command import option_key
from .project import Project
from .remedy import Recovery, Remedy

_MAX_STEPS = 2
_MAX_PACKAGES = 3
# A package as installers take it: `numpy`, `numpy<2`, `uvicorn[standard]==0.30`, `@types/node@20`.
_PACKAGE = re.compile(
    r"(@?[A-Za-z][\w.+-]*(?:(?<=\w)/[\w.-]+)?)(?:\[[\w,-]+\])?((?:[<>=~!]=?|@)[\w.*^~<>=!,-]+)?"
)
# Distributions wrap a name in these: python3-yaml, libssl-dev, @types/node.
_WRAPPING = re.compile(r"^(?:python3-|node-|ruby-|lib|@types/)|-(?:dev|devel|bin)$")
_UPGRADES = ("-U", "--upgrade")


def setup(recovery: Recovery, project: Project) -> Remedy | None:
    commands = recovery.setups
    if not commands:
        return None
    installs = [command for command in commands if command.installs]
    if installs:
        return _packages(recovery, installs)
    if recovery.edits or recovery.after.failure or len(commands) > _MAX_STEPS:
        return None
    lines = []
    for command in commands:
        line = project.line_of(command)
        if line is None or _is_obvious(recovery, command):
            return None
        lines.append(line)
    exported = [word for command in commands if command.program == "export" for word in command.operands]
    key = (
        option_key(project.portable(exported, "") or [])
        if len(commands) == 1 and exported
        else "; ".join(lines)
    )
    return Remedy(tuple(f"Run {code(line)}" for line in lines), key, tuple(lines), is_of_project=True)


def _is_obvious(recovery: Recovery, command: Command) -> bool:
    """Making the file, the permission or the variable that the error says is missing."""
    if command.has_role(Role.SETS_ACCESS) or command.program in ("mkdir", "touch"):
        return True
    if command.program == "export":
        return any(recovery.spells_out(word.partition("=")[0]) for word in command.operands)
    return recovery.spells_out(" ".join(command.core[:2]))


def _packages(recovery: Recovery, installs: list[Command]) -> Remedy | None:
    """One install, cut to what the error is about: `pip install a b c` may become `pip install b`."""
    failure = recovery.failure
    suspects = dependencies_in(recovery.before.output) if failure.raised_by == "dependency" else set()
    chosen: tuple[Command, list[re.Match[str]]] | None = None
    for command in installs:
        named = []
        for package in packages_in(command):
            name, is_versioned = package_name(package[1]), _is_versioned(package, command)
            if not is_versioned and _is_asked_for(name, recovery):
                return None  # "No module named x": install x.
            if recovery.names(name) or (is_versioned and name in set(map(package_name, suspects))):
                named.append(package)
        chosen = (command, named) if named else chosen
    is_named = chosen is not None
    if not chosen and len(recovery.setups) == 1 and not (recovery.edits or recovery.after.failure):
        chosen = installs[0], packages_in(installs[0])
    if not chosen or not 0 < len(chosen[1]) <= _MAX_PACKAGES or _was_edited_away(recovery):
        return None
    command, packages = chosen
    if any(recovery.spells_out(f"install {package[0]}") for package in packages):
        return None
    is_versioned = any(_is_versioned(package, command) for package in packages)
    if (
        failure.is_something_missing
        and is_versioned
        and is_named
        and not re.search(r"\w\.\w", failure.signature)
    ):
        return None  # The package was missing altogether, and the version was the agent's whim.
    names = sorted(package_name(package[1]) for package in packages)
    return Remedy(
        (f"Run {code(install_line(command, [package[0] for package in packages]))}",),
        key=f"{'another version of' if is_versioned else 'install'} {' '.join(names)}",
        added=(
            *(package[0] for package in packages),
            *(flag for flag in command.flags if "reinstall" not in flag),
        ),
        # Another version that leads to another error may have caused it.
        is_certain=is_named and not (is_versioned and recovery.after.failure),
        why=_version_that_failed(recovery, names[0]) if is_versioned else "",
    )


def install_line(command: Command, packages: list[str]) -> str:
    """The same installer, for these packages only."""
    verb = next(word for word in command.operands if word in INSTALLING_VERBS)
    start = [command.program, *command.operands[: command.operands.index(verb) + 1]]
    flags = [flag for flag in command.flags if flag in (*_UPGRADES, "-y", "-D", "--save-dev", "-g")]
    typed = [f"'{package}'" if re.search(r"[<>*\[]", package) else package for package in packages]
    return " ".join([*start, *flags, *typed])


def packages_in(command: Command) -> list[re.Match[str]]:
    """Empty for the install of a project or of its requirements."""
    if {"-e", "-r", "--editable", "--requirement"} & set(command.flags):
        return []
    verb = next(at for at, word in enumerate(command.operands) if word in INSTALLING_VERBS)
    matches = (_PACKAGE.fullmatch(unquote(word)) for word in command.operands[verb + 1 :])
    return [match for match in matches if match]


def _is_versioned(package: re.Match[str], command: Command) -> bool:
    return bool(package[2]) or any(flag in _UPGRADES for flag in command.flags)


def _is_asked_for(name: str, recovery: Recovery) -> bool:
    said = re.findall(r"[\w@/+-]+(?:\.[\w-]+)*", " ".join(recovery.failure.all_signatures))
    asked = set()
    for word in said:
        asked |= {package_name(word), package_name(re.split(r"[./]", word)[0])}
    return name in asked or _WRAPPING.sub("", name) in asked


def _was_edited_away(recovery: Recovery) -> bool:
    """Whether the code stopped using what the error is about, so that the install proved nothing."""
    quoted = recovery.failure.quoted
    return any(quoted & (words_in(edit.old) - words_in(edit.new)) for edit in recovery.edits)


def _version_that_failed(recovery: Recovery, name: str) -> str:
    for action in recovery.between:
        for package, version in re.findall(r"Found existing installation: (\S+) (\S+)", action.output):
            if package_name(package) == name:
                return f"It failed with {name} {version} installed."
    return ""
