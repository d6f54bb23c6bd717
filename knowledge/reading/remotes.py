"""Finds the machines, accounts and messages that a command names. They are one team's, not part of a fix."""

import re

from .programs import Role, has_role
from .shell import Command, unquote
from .words import vocabulary

_DATABASE_OPTIONS = {"-h": "<host>", "-U": "<user>", "-u": "<user>", "-d": "<database>", "-D": "<database>"}
_WEB_OPTIONS = dict.fromkeys(
    vocabulary("-d --data --data-raw --data-binary --data-urlencode --json -F --form --post-data"), "<text>"
)
_LONG_OPTIONS = {
    **dict.fromkeys(("--host", "--hostname"), "<host>"),
    **dict.fromkeys(("--user", "--username"), "<user>"),
    **dict.fromkeys(("--dbname", "--database"), "<database>"),
}
_PERSONAL_OPTIONS = dict.fromkeys(vocabulary("-m -am --message --author --title --body user.name"), "<text>")
_USER_IS_A_SWITCH = vocabulary("install systemctl journalctl")
_VARIABLE = re.compile(r"(?:PG|[A-Z_]+_)(HOST|USER|DATABASE)(?:NAME)?")
_ADDRESS = r"(?!255\.)\d{1,3}(?:\.\d{1,3}){3}"
_HOST = re.compile(r"((?:[\w.-]+|<user>)@)?([\w-]+(?:\.[\w-]+)*)([:/].*)?")
_FLAGS_ALONE = re.compile(r"-[46AaCfNnqTtvz]+")  # Of ssh and its kind. Any other option may take a value.
# What means the same on every machine.
_SHARED = re.compile(
    r"(?:git@)?(?:github\.com|gitlab\.com|bitbucket\.org)|localhost|127\.0\.0\.1|0\.0\.0\.0|root|postgres|\$\S*|@-|@\S*\.\w+"
)


def without_remotes(words: list[str], command: Command) -> list[str]:
    """`words` are the command's, redacted."""
    program = command.program
    is_database = command.has_role(Role.QUERIES_DATABASE)
    options = _slots_by_option(command)
    shown: list[str] = []
    host_is_due = False
    for before, word in zip(["", *words], words, strict=False):
        name, equals, value = word.partition("=")
        variable = _VARIABLE.fullmatch(name)
        is_value = before.startswith("-") and not _FLAGS_ALONE.fullmatch(before)
        is_operand = not (is_value or word.startswith("-"))
        if before in options and not word.startswith("-"):
            word = _slot(word, options[before])
        elif equals and (variable or name in options):
            word = f"{name}={_slot(value, f'<{variable[1].lower()}>' if variable else options[name])}"
        elif is_database and is_operand and word in command.operands[-1:] and program != "redis-cli":
            word = _slot(word, "<database>") if re.fullmatch(r"[\w-]+", word) else word
        elif (host := _HOST.fullmatch(unquote(word))) and (
            (host_is_due and is_operand) or _names_a_host(host, program, before)
        ):
            word, host_is_due = _without_host(host) or word, False
        host_is_due |= word == program and has_role(program, Role.TAKES_HOST)
        shown.append(word)
    return shown


def _slots_by_option(command: Command) -> dict[str, str]:
    options = _LONG_OPTIONS | _PERSONAL_OPTIONS
    if command.has_role(Role.FETCHES_URL):
        options |= _WEB_OPTIONS
    elif command.has_role(Role.QUERIES_DATABASE):
        options |= _DATABASE_OPTIONS
    if not _USER_IS_A_SWITCH.isdisjoint(command.words):
        del options["--user"]
    if command.is_module:
        del options["-m"]
    return options


def _names_a_host(host: re.Match[str], program: str, before: str) -> bool:
    user, name, rest = host.groups("")
    if has_role(program, Role.FETCHES_URL):
        return "." in name and before not in ("-o", "-O", "--output", "-T") and not rest.startswith("://")
    return bool(
        re.fullmatch(_ADDRESS, name)
        or (has_role(program, Role.COPIES_TO_HOST) and rest.startswith(":"))
        or (has_role(program, Role.TAKES_HOST) and user)
    )


def _without_host(host: re.Match[str]) -> str:
    user, name, rest = host.groups("")
    if _SHARED.fullmatch(user + name):
        return ""
    place = rest if re.fullmatch(r"(?::\d*|/\d+)?", rest) else f"{rest[0]}<path>"
    return f"{'<user>@' * bool(user)}<host>{place}"


def _slot(value: str, slot: str) -> str:
    return value if _SHARED.fullmatch(unquote(value)) or re.fullmatch(r"<\w+>", value) else slot
