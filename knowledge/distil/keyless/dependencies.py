"""Remedies for a project that was never installed, and so lacks one module after another.

`No module named 'yaml'` needs no lesson. That three more will follow it, or that one install of the project
brings them all, is what the error does not say.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from ...model.scope import package_name
from ...reading.errors import DEPENDENCY_FOLDER, raising_file
from ...reading.shell import Command, unquote
from ...reading.words import code
from .project import Project
from .remedy import Recovery, Remedy
from .setups import install_line, packages_in

_MISSING = re.compile(r"No module named '?(\w+)'?$")
_SOURCE_FOLDERS = ("src", "lib")


def missing_dependencies(recoveries: list[Recovery], project: Project) -> Iterator[tuple[Recovery, Remedy]]:
    chains: dict[str, list[tuple[Recovery, Command, str]]] = defaultdict(list)
    for recovery in recoveries:
        missing = _MISSING.search(recovery.failure.signature)
        if not missing:
            continue
        importer = _importer(recovery, project)
        if remedy := _project_installed(recovery, missing[1], importer, project):
            yield recovery, remedy
        elif importer and (install := _install_of(missing[1], recovery)):
            chains[importer].append((recovery, *install))
    for importer, chain in chains.items():
        packages = list(dict.fromkeys(package for _, _, package in chain))
        if len(packages) > 1:
            first, command, _ = chain[0]
            step = (
                f"If {code(importer)} is what imports it, more are missing. "
                f"Install them at once: {code(install_line(command, packages))}"
            )
            errors = tuple(recovery.failure.signature for recovery, _, _ in chain)
            yield (
                first,
                Remedy((step,), f"all of {importer}", tuple(packages), is_of_project=True, errors=errors),
            )


def _importer(recovery: Recovery, project: Project) -> str:
    """The project's package whose import failed. Empty for a loose script, or for an installed library."""
    file = raising_file(recovery.before.output)
    path = None if DEPENDENCY_FOLDER.search(file) else project.relative(file, recovery.before.folder)
    folders = [folder for folder in (path or "").split("/")[:-1] if folder not in _SOURCE_FOLDERS]
    return folders[0] if folders and folders[0].isidentifier() and "test" not in folders[0] else ""


def _install_of(module: str, recovery: Recovery) -> tuple[Command, str] | None:
    for command in recovery.setups:
        for package in packages_in(command) if command.installs else ():
            if package_name(package[1]) == package_name(module) or recovery.names(package[1]):
                return command, package[0]
    return None


def _project_installed(recovery: Recovery, module: str, importer: str, project: Project) -> Remedy | None:
    if len(recovery.setups) != 1 or not _installs_project(recovery.setups[0]):
        return None
    later = recovery.after.failure
    # The project's own pins may be too old for this machine, and then its install only moves the trouble.
    if later and (later.raised_by == "dependency" or later.is_something_missing):
        return None
    line = project.line_of(recovery.setups[0])
    if line is None or recovery.spells_out(line):
        return None
    if importer:
        step = (
            f"If this project's {code(importer)} imports it, run {code(line)}, which brings all that it needs"
        )
    elif project.defines(module):
        step = (
            f"If {code(module)} is this project's own, run {code(line)}, and do not install a published copy"
        )
    else:
        return None
    return Remedy((step,), f"install the project for {importer}", (line,), is_of_project=True)


def _installs_project(command: Command) -> bool:
    """As `pip install -e .` and `pip install '.[test]'` do."""
    return command.installs and bool(re.fullmatch(r"\.(?:\[[\w,-]+\])?", unquote(command.operands[-1])))
