"""E-mail addresses and home folders, which say who ran the agent."""

import re

from ...language import UNSPACED

# Letters with their combining marks, which `\w` lacks, in the scripts that put spaces between words.
_LETTERS = r"A-Za-z\xc0-\xd6\xd8-\xf6\xf8-\u0dff\u10a0-\u10ff\u1200-\u177f\u1ab0-\u1fff\u200c\u200d"
_IN_USER = rf"[{_LETTERS}0-9._%+-]"
_LABELS = rf"(?:[\w{_LETTERS}{UNSPACED}-]{{1,63}}+\.){{1,8}}"
# In Thai, Chinese, Japanese and the like, the sentence runs right up to an address.
_ADDRESS = re.compile(
    rf"(?P<user>(?:(?P<unspaced>[{UNSPACED}]{{1,16}}+)(?=[._@])|(?<!{_IN_USER})(?:[OoDd]['’])?)"
    rf"(?:{_IN_USER}|\\u(?=[0-9a-f]{{4}})){{0,128}}?)(?:@|%40)"
    rf"(?P<host>{_LABELS}(?:xn--[a-z0-9-]{{2,59}}|[{_LETTERS}]{{2,24}})"
    rf"|{_LABELS}(?<!\d\.)[{UNSPACED}]{{2,4}})"
    r"(?![A-Za-z0-9-]|\.\d|\()(?P<path>:(?=[\w/~]))?"
)
# Tells a mailbox in an unspaced script from a sentence that runs up to a decorator, as in 使用@app.route.
_COMMON_SUFFIX = re.compile(r"[a-z]{2}|com|org|net|edu|gov|info|biz|xn--.*|[^\x00-\x7f]+")
_ROLE_ACCOUNTS = frozenset({"git", "hg", "user", "username"})
# Examples in manuals: a role at a domain that no one can own, or a description of the mailbox at any domain.
_EXAMPLE = re.compile(
    r"(?:(?:to_)?user|username|name|e?mail|example|alias|me|you|to|from|cc|old|new|sender|recipient|receiver)"
    r"\d?@example\.(?:com|org|net)|(?:phone_number|user_name|email_address|your[._-]?(?:name|email))@.*"
)
_IN_URL = re.compile(r"://[^\s/:]*:$")
# What follows the last dot in `icon@2x.png`, `getty@tty1.service` or `pkg@1.0.0-rc.beta`.
_NOT_DOMAINS = frozenset(
    {
        "png",
        "jpg",
        "jpeg",
        "svg",
        "webp",
        "gif",
        "js",
        "json",
        "tgz",
        "patch",
        "service",
        "socket",
        "timer",
        "beta",
    }
)

_NAME = rf"\w[\w{_LETTERS}.@-]{{0,63}}(?<![.])"
_HOME = re.compile(
    # Windows, where a name can hold spaces.
    rf"(?:(?<![A-Za-z])[A-Za-z]:|(?<![\w~.-])(?:/mnt|/cygdrive)?/[a-z](?=/))[\\/]{{1,4}}"
    rf"(?i:Users|Documents and Settings)[\\/]{{1,4}}(?P<windows>{_NAME}(?:(?: {_NAME}){{1,2}}(?=[\\/\"]))?)"
    # Linux and macOS, also straight after a compiler's flag or an escaped line break.
    r"|(?:(?<![A-Za-z0-9_~.>})-])|(?<=\s-[A-Za-z])|(?<=\\[nt]))"
    r"(?:/(?:var|usr|export|data|nfs|mnt|System/Volumes/Data))?"
    rf"/(?:home|Users)/(?P<posix>{_NAME})"
    # A path flattened into one folder name, as coding agents name their project folders.
    r"|(?<=/)-(?:home|Users)-\w{1,64}"
)
_SHARED_HOMES = frozenset({"linuxbrew", "shared", "public", "default", "username"})


def redact_emails(text: str) -> str:
    return _ADDRESS.sub(_without_address, text) if "@" in text or "%40" in text else text


def _without_address(match: re.Match[str]) -> str:
    suffix = match["host"].rpartition(".")[2].lower()
    if suffix in _NOT_DOMAINS or not match["user"].strip("+-.%"):
        return match[0]
    if match["unspaced"] == match["user"] and not _COMMON_SUFFIX.fullmatch(suffix):
        return match[0]
    before = match.string[max(0, match.start() - 140) : match.start()]
    is_password = match["user"] == "password" and _IN_URL.search(before)  # A real one has gone by now.
    if is_password or _EXAMPLE.fullmatch(f"{match['user']}@{match['host']}"):
        return match[0]
    is_login = match["path"] or before.endswith("://")
    if match["user"] in _ROLE_ACCOUNTS and (is_login or match["user"] == "git"):
        return match[0]
    return f"<user>@{match['host']}{match['path'] or ''}" if is_login else "<email>"


def redact_homes(text: str) -> str:
    if "home" not in text and "sers" not in text and "SERS" not in text and "Settings" not in text:
        return text
    return _HOME.sub(_without_name, text)


def _without_name(match: re.Match[str]) -> str:
    name = match["windows"] or match["posix"] or ""
    return match[0] if name.lower() in _SHARED_HOMES else "~"
