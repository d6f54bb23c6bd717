"""The part of `learn` that takes AGENTS.md, CLAUDE.md, Cursor's rules and runbooks."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ...knowledge.formats.rules_files import is_rules_file, lessons_in, rules_files_in
from ..client import Client
from ..errors import FedkeError, NodeNotRunning
from ..remote.inputs import as_advice, rules_file
from ..remote.repository import root_of
from .command import confirm, counted
from .printing import Json, fates, lesson, one_line
from .reading import Reading


def rules_and_logs(paths: list[str]) -> tuple[list[str], list[str]]:
    """A repository's own folder is searched for rules files alone: its JSON files are not logs."""
    rules: list[str] = []
    logs: list[str] = []
    for path in paths:
        if not Path(path).is_dir():
            (rules if is_rules_file(path) else logs).append(path)
            continue
        folder = Path(path).absolute()
        # A benchmark's folder of logs may hold its tasks' rules files, which are not the team's.
        is_project = root_of(folder) == folder or any(
            file.parent == folder for file in rules_files_in(folder)
        )
        found = rules_files_in(path) if is_project or folder.name in (".cursor", ".claude", "rules") else []
        rules += map(str, found)
        logs += [] if found else [path]
    return rules, logs


def learn_rules(client: Client, files: list[str], reading: Reading, dry_run: bool, asks: bool) -> list[Json]:
    def learned(preview: bool) -> Iterator[Json]:
        for file in files:
            try:
                yield {"path": file, **(_preview(client, file) if preview else client.learn_rules(file))}
            except FedkeError as error:
                reading.note(str(error), named=True)

    if asks and files and not dry_run:
        planned = list(learned(preview=True))
        if any(each["retired"] or any(u["state"] == "preview" for u in each["units"]) for each in planned):
            confirm(f"Publish the lessons of {counted(len(planned), 'rules file')}?", rules_lines(planned))
    return list(learned(dry_run))


def _preview(client: Client, file: str) -> Json:
    """With no node, it cannot tell what is known already."""
    try:
        return dict(client.learn_rules(file, dry_run=True))
    except NodeNotRunning:
        from ..home.scrubbing import Scrubber
        from ..remote.surroundings import surroundings
        from ..service.learn.reports import lesson_view

        text, source, folder = rules_file(file, str(Path.cwd()), client.local_home)
        here, scrub = surroundings(folder).place, Scrubber(client.home)
        with as_advice():
            lessons = [
                each.for_repository(here.repository).map_text(scrub) for each in lessons_in(text, source)
            ]
        return {"units": [lesson_view(each, "preview") for each in lessons], "retired": []}


def rules_lines(files: list[Json]) -> Iterator[str]:
    for file in files:
        yield file["path"]
        states = Counter(unit["state"] for unit in file["units"])
        for unit in file["units"]:
            if unit["state"] != "known":
                yield from lesson(unit, indent="  ")
        for unit in file["retired"]:
            yield f"  No longer said: {one_line(' '.join(unit['workflow'] + unit['corrections']))}"
        done = f"would publish {counted(states['preview'], 'lesson')}" if states["preview"] else fates(states)
        yield f"Read {counted(len(file['units']), 'lesson')}; {done}.\n"
