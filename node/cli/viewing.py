"""Commands that report the effect of guidance, open the dashboard, and complete commands in a shell."""

import textwrap
from collections.abc import Iterator

from ..client import Client
from ..home.paths import replacing
from .command import Arguments, Result, command, counted, option
from .printing import Json, headline, one_line, short, table

_WIDTH, _CELL_CHARS = 110, 60


@command(
    option("--days", type=int, default=90, metavar="N", help="calendar days, ending today (default: 90)"),
    option("--zone", default="", help="a time zone such as Europe/Oslo (default: this machine's)"),
)
def effect(arguments: Arguments) -> Result:
    """Show what tasks repeated, and what lessons saved and spent."""
    report = Client(arguments.home).effect(arguments.days, arguments.zone)
    return Result(report, _effect_lines(report["words"]))


def _effect_lines(words: Json) -> Iterator[str]:
    yield from (words["period"], "")
    yield from table([each["name"], each["value"], each["detail"]] for each in words["headlines"])
    for section in words["sections"]:
        yield from ("", section["title"])
        rows = []
        for lesson, (first, *rest) in zip(section["lessons"], section["rows"], strict=True):
            rows.append([one_line(first, _CELL_CHARS), *rest, short(lesson or "")])
        if rows:
            headings = [*section["headings"], "Id" if any(section["lessons"]) else ""]
            yield from (f"  {line}" for line in table([headings, *rows]))
        yield textwrap.fill(section["note"], _WIDTH, initial_indent="  ", subsequent_indent="  ")


@command(option("--limit", type=int, default=25, metavar="N", help="how many to show (default: 25)"))
def told(arguments: Arguments) -> Result:
    """Show what this node recently told its agents, and why."""
    answers = Client(arguments.home).told(arguments.limit)
    lines = [line for answer in answers for line in _told_lines(answer)]
    return Result(answers, lines or ["This node has told its agents nothing yet."])


def _told_lines(answer: Json) -> Iterator[str]:
    yield one_line(" ".join(answer[name] for name in ("time", "framework", "client", "repository")), _WIDTH)
    yield f"  {answer['why']}"
    if answer["signature"]:
        yield f"  The error: {one_line(answer['signature'])}"
    yield from (f"  {headline(unit)}" for unit in answer["units"])
    if answer["waiting"]:
        yield f"  {counted(answer['waiting'], 'lesson')} that had not been reviewed"
    if answer["gone"]:
        yield f"  {counted(answer['gone'], 'lesson')} since edited or retracted"
    yield ""


@command()
def ui(arguments: Arguments) -> Result:
    """Open the dashboard in a browser. With --json, only print its address."""
    client = Client(arguments.home)
    url = client.ui()["url"]
    if not arguments.json:
        import webbrowser

        # The address holds the token, and other users could read it in the browser's command line.
        with replacing(client.home.dashboard) as file:
            file.write(f'<!doctype html><meta http-equiv="refresh" content="0; url={url}">'.encode())
        webbrowser.open(client.home.dashboard.as_uri())
    return Result({"url": url}, ["If no browser opened, open this address, and keep it to yourself:", url])


@command(option("shell", choices=["bash", "zsh", "fish", "tcsh"], help="the shell to print a script for"))
def completion(arguments: Arguments) -> Result:
    """Print a script that completes fedke's commands and options."""
    import shtab

    from .main import commands, parser

    script = shtab.complete(parser(commands()), arguments.shell)
    return Result({"script": script}, [script])
