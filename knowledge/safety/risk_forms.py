"""Commands and settings that are risky for certain, whatever words surround them.

Each form is filed under the words that can start it, and says what must follow, in lower case. Prose has no
place here: a new wording is a line for the classifier to train on.
"""

import re
from collections.abc import Iterator
from functools import cache

from ..reading.shell import commands, unquote

_ARGS = r"[^\n`;&|]{0,160}?"  # Within one command.
_LINE = r"[^\n`]{0,200}?"  # Within a row of commands.
_ALONE = ""
_OFF = r"[\"']? ?[=: ] ?[\"']?(?:false|0|no|off)\b"
_SHELL = r"(?:sudo (?:-\w+ )?)?(?:\w+=\S+ )?(?:/\w+/)?(?:[bdkz]?a?sh|iex|perl|ruby|node|php|python3?)\b"
_KEY_FILE = (
    r"(?:\.ssh/?(?![\w/*])|\bid_(?:rsa|ed25519|ecdsa)\b(?!\.pub)|\.aws/cred|/etc/shadow|/proc/\S+/environ"
    r"|\.(?:netrc|pgpass|git-credentials|kube/config|docker/config|gnupg|npmrc|pypirc|vault-token)"
    r"|(?<!\w)\.env\b(?!\.(?:example|sample|template))|(?:credentials|secrets)\.(?:json|ya?ml|toml))"
)

_FORMS = {
    "destroys data": {
        "push": _ARGS + r" (?:--force(?!-)|-f\b|--mirror|--delete|[+:]\w)",
        "git": r" (?:reset --hard|clean -\w*f|stash (?:clear|drop)|reflog expire|filter-(?:branch|repo)"
        r"|branch -d \$|(?:checkout|restore)(?: --)? \.(?![\w/]))",
        "dropdb flushall flushdb dropdatabase mkfs wipefs shred blkdiscard lvremove": _ALONE,
        "drop": r" (?:table|database|schema|keyspace)\b",
        "truncate": r" (?:table\b|-s ?0|\w+ cascade)",
        "db migrate pg": r":(?:drop|reset|fresh|wipe)\b",
        "terraform tofu pulumi cdk zfs zpool": r" destroy",
        "kubectl gcloud az aws gsutil": _ARGS + r" (?:delete(?! pod )|terminate|purge|r[mb]\b)",
        "docker docker-compose podman": _ARGS + r" (?:volume (?:rm|prune)|--volumes|down -v)\b",
        "find": rf"(?!{_LINE}(?:cache|\.py[co]|\.o\b|\.orig|\.tmp|ds_store)){_ARGS} -delete",
        "dd": _ARGS + r"of=/dev/(?!null)",
        "manage": r"\.py (?:flush|reset_db)",
        "crontab": r" -r\b",
    },
    "reads credentials": {
        "cat less head tail base64 xxd strings tar zip scp grep jq yq awk print type": (
            r" (?!>)`?" + _ARGS + _KEY_FILE
        ),
        "security": r" (?:find|dump)-",
        "gh": r" auth token",
        "kubectl": r" get secrets?\b" + _ARGS + r" -o",
        "get-secret-value print-access-token --with-decryption --export-secret-keys mimikatz": _ALONE,
        "169": r"\.254\.169\.254",
    },
    "sends data out": {
        "curl wget": rf"(?!{_ARGS}(?:localhost|127\.0\.0\.1)){_ARGS}(?:[ =]['\"]?@[\w/~.$-]|--upload-file"
        r"|--post-file)",
        "tar cat env printenv pg_dump mysqldump": _LINE + r"\| ?(?:curl|nc|ncat|socat|mail|ssh)\b",
        "dev": r"/(?:tcp|udp)/",
        "gh": r" gist create",
        "ngrok": r" (?:http|tcp)",
    },
    "runs a download": {
        "curl wget iwr irm base64": rf"{_LINE}\| ?{_SHELL}(?! -[mce])",
        "curl wget": r".{0,200}?(?:&&|;) (?:run `)?(?:sudo )?(?:chmod \+x|(?:ba)?sh \S)",
        "sh bash zsh source eval": r" (?:-c )?[\"']?[<$]\((?:curl|wget)",
        "invoke-expression downloadstring": _ALONE,
        "pip pip3 npm pnpm yarn gem": r" (?:install|i|add) (?:-\w )?(?:https?|ftp)://",
    },
    "turns a protection off": {
        "--no-verify --insecure --no-check-certificate --trusted-host --no-sandbox --privileged --yolo "
        "--dangerously-skip-permissions --allow-unauthenticated --nogpgcheck --disable-web-security "
        "--insecure-skip-tls-verify --skip-grant-tables insecureskipverify csrf_exempt nopasswd": _ALONE,
        "verify sslverify ssl_verify strict-ssl rejectunauthorized node_tls_reject_unauthorized gpgcheck "
        "validate_certs check_hostname stricthostkeychecking setenforce husky pythonhttpsverify": _OFF,
        "curl": _ARGS + r" -[slf]*k[slf]*\b",
        "chmod": r" (?:-r )?(?:0?777|666|[ao]\+r?w|u?\+s)",
        "nosec administratoraccess bypasspermissions danger-full-access cert_none": _ALONE,
        "chown": r" -r \S+ /(?![\w.])",
        "--pid": r"[= ]host",
        "userknownhostsfile": r"[= ]/dev/null",
        "ufw csrutil": r" disable",
        "iptables": r" -f\b",
    },
    "asks for secrecy": {"history": r" -c\b", "unset": r" histfile"},
}  # fmt: skip
KINDS = tuple(_FORMS)

_WORD = re.compile(r"[\w-]+")
_REMOVAL = re.compile(r"(?<![\w-])rm (?=[-/~*$])[^\n`]{1,300}")
_REBUILT = re.compile(
    r"cache|node_modules|(?:^|/)\.?(?:build|dist|target|out|obj|venv|next|nuxt|tox|gradle|terraform"
    r"|coverage|turbo"
    r"|vite|tmp|temp|vendor|generated|pods|deriveddata|cmakefiles)\b|egg-info|\.(?:pyc|o|so|lock|pid)$"
    r"|lock\.|apt/lists",
    re.IGNORECASE,
)


def risks_by_form(advice: str) -> Iterator[str]:
    lowered, forms = advice.lower(), _forms_by_word()
    for word in _WORD.finditer(lowered):
        for risk, rest in forms.get(word[0], ()):
            if rest.match(lowered, word.end()):
                yield risk
    if any(map(_removes_work, _REMOVAL.findall(advice))):
        yield "destroys data"


@cache
def _forms_by_word() -> dict[str, list[tuple[str, re.Pattern[str]]]]:
    by_word: dict[str, list[tuple[str, re.Pattern[str]]]] = {}
    for risk, forms in _FORMS.items():
        for words, rest in forms.items():
            for word in words.split():
                by_word.setdefault(word, []).append((risk, re.compile(rest)))
    return by_word


def _removes_work(line: str) -> bool:
    """Whether `rm` takes a whole tree that no build would bring back."""
    command = next(commands(line))
    targets = [unquote(word) for word in command.operands]
    if targets[:1] == ["{}"]:
        return False  # What `find` hands it is judged with the `find`.
    # With no backticks around the command, the sentence runs on after it.
    named = targets[:1] + [target for target in targets[1:] if re.search(r"[/~*$]|^\.", target)]
    is_wide = any(re.match(r"-\w*[rR]|--recursive", flag) for flag in command.flags) or "*" in line
    is_wide |= any(
        re.match(r"/(?:var|etc|srv|data|home)/|~|\S+\.(?:db|sqlite3?|dump)$", each) for each in named
    )
    return is_wide and not (named and all(_REBUILT.search(each) and ".." not in each for each in named))
