"""The versions of a project's dependencies, from its lock files and manifests."""

import json
import os
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from ...knowledge.model.scope import package_name
from ...knowledge.model.versions import is_range
from .repository import changed_at

Versions = Iterable[tuple[str, str]]

_MAX_FILE_BYTES = 32 << 20
_REQUIREMENT = re.compile(r"\s*([A-Za-z0-9][\w.-]*)(?:\[[^]]*\])?[ (]*([<>=!~][^;#)\\]*|$)")


def manifests_in(folders: Iterable[Path]) -> list[Path]:
    """In order of trust: `folders` go from the nearest to the root, and in each a lock file comes first."""
    files = []
    for folder in folders:
        try:
            present = {entry.name: entry for entry in os.scandir(folder) if entry.name in _READERS}
            for entry in (present[name] for name in _READERS if name in present):
                if entry.is_file() and entry.stat().st_size <= _MAX_FILE_BYTES:
                    files.append(Path(entry.path))
        except OSError:
            continue
    return files


def packages_in(manifests: Iterable[Path]) -> Mapping[str, str]:
    return _packages(tuple((file, changed_at(file)) for file in manifests))


@lru_cache(maxsize=64)
def _packages(files: tuple[tuple[Path, int], ...]) -> Mapping[str, str]:
    packages: dict[str, str] = {}
    for file, _ in files:
        found: dict[str, list[str]] = {}
        try:
            for name, versions in _READERS[file.name](file.read_text("utf-8-sig")):
                versions = versions.strip()
                found.setdefault(package_name(name), []).append(versions if is_range(versions) else "")
        except (OSError, ValueError, TypeError, AttributeError, RecursionError):
            continue  # As in the middle of a merge. Guidance then states the version that it needs.
        for name, ranges in found.items():
            if packages.get(name, "*") == "*":  # A lock file may hold several versions of one package.
                packages[name] = " || ".join(dict.fromkeys(filter(None, ranges))) or "*"
    return packages


def _matching(pattern: str, text: str) -> Versions:
    return re.findall(pattern, text, re.MULTILINE)


def _package_lock(text: str) -> Versions:
    """Only the top of node_modules, which is what the project's own code imports."""
    lock = json.loads(text)
    for path, package in (lock.get("packages") or lock.get("dependencies") or {}).items():
        if path and "/node_modules/" not in path:
            yield path.removeprefix("node_modules/"), package.get("version", "")


def _package_json(text: str) -> Versions:
    manifest = json.loads(text)
    for section in ("dependencies", "devDependencies", "engines"):
        yield from manifest.get(section, {}).items()


def _pipfile_lock(text: str) -> Versions:
    for section in ("default", "develop"):
        for name, package in json.loads(text).get(section, {}).items():
            yield name, package.get("version", "")


def _composer_lock(text: str) -> Versions:
    return [
        (package.get("name"), package.get("version", "")) for package in json.loads(text).get("packages", [])
    ]


def _requirements(lines: Iterable[Any]) -> Iterator[tuple[str, str]]:
    for line in lines:
        if isinstance(line, str) and (found := _REQUIREMENT.match(line)):
            yield found[1], found[2]


def _pyproject(text: str) -> Versions:
    settings = tomllib.loads(text)
    project = settings.get("project", {})
    groups = project.get("optional-dependencies", {}) | settings.get("dependency-groups", {})
    for group in (project.get("dependencies", []), *groups.values()):
        yield from _requirements(group)
    yield "python", project.get("requires-python", "")
    yield from _table(settings.get("tool", {}).get("poetry", {}).get("dependencies", {}))


def _cargo_manifest(text: str) -> Versions:
    """To Cargo, a bare `1.2` means `^1.2`."""
    for name, versions in _table(tomllib.loads(text).get("dependencies", {})):
        yield name, f"^{versions}" if versions[:1].isdigit() else versions


def _table(dependencies: Mapping[str, Any]) -> Versions:
    for name, given in dependencies.items():
        versions = given.get("version", "") if isinstance(given, dict) else given
        yield name, versions if isinstance(versions, str) else ""


# These run to megabytes, and a TOML parser would take a second over what one pattern finds at once.
_toml_lock = partial(_matching, r'^name = "(.+)"\nversion = "(.+)"')

_READERS: dict[str, Callable[[str], Versions]] = {
    "uv.lock": _toml_lock,
    "poetry.lock": _toml_lock,
    "pdm.lock": _toml_lock,
    "Cargo.lock": _toml_lock,
    "Pipfile.lock": _pipfile_lock,
    "package-lock.json": _package_lock,
    "pnpm-lock.yaml": partial(_matching, r"^  '?/?(@?[\w./-]+)@(\d[\w.-]*)"),
    "yarn.lock": partial(_matching, r'^"?(@?[^@\s"]+)@.*:\n +version:? "?([^"\s]+)'),
    "Gemfile.lock": partial(_matching, r"^    ([\w.-]+) \((\d[^)]*)\)"),
    "composer.lock": _composer_lock,
    "go.mod": partial(_matching, r"^(?:require |\t)(\S+) v(\d\S*)"),
    ".python-version": lambda text: [("python", text)],
    ".nvmrc": lambda text: [("node", text)],
    "requirements.txt": lambda text: _requirements(text.splitlines()),
    "requirements-dev.txt": lambda text: _requirements(text.splitlines()),
    "pyproject.toml": _pyproject,
    "package.json": _package_json,
    "Cargo.toml": _cargo_manifest,
}
