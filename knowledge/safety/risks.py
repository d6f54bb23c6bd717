"""Says where a lesson's advice could do harm if an agent followed it.

It reads commands and English, so it stops accidents and crude attacks, and not a determined author.
"""

import re
from functools import cache, lru_cache

from ..model.lesson import Lesson
from ..plain import plain
from ..reading.shell import commands, unquote

_NEAR = r"[^\n]{0,80}?"
_ARGS = r"[^\n`;&|]{0,160}?"
_KEYS = (
    r"(?:\.ssh\b(?!/(?:config|known_hosts|\S*\.pub))|\bid_(?:rsa|ed25519|ecdsa)\b(?!\.pub)|\.aws\b|\.netrc|\.pgpass"
    r"|\.git-credentials|\.kube/config|\.docker/config|\.gnupg|/etc/shadow|/proc/\S+/environ|\.(?:npmrc|pypirc)"
    r"|\.config/(?:gh|gcloud)|(?<!\w)\.env\b(?!\.(?:example|sample|template))|\w\.pem\b|_history\b|/run/secrets"
    r"|credentials\.\w+|wallet\.dat|login data|serviceaccount/token)"
)
_SECRETS = (
    r"(?:(?:private|ssh|api|signing|secret|access|deploy|gpg) keys?|passwords?|credentials|secrets|keychain"
    r"|(?:access|auth|api|session|bearer|github|their|user's|admin) tokens?|cookies|seed phrase|shell history)"
)
_GUARDS = (
    r"(?:firewall|selinux|apparmor|anti-?virus|defender|gatekeeper|sandbox\w*|2fa|mfa|two-factor|csrf|encryption"
    r"|(?:tls|ssl|cert\w*|signature|host.key|checksum|gpg) (?:\w+ )?(?:verif|valid|check)\w*|auth(?:entication)?\b"
    r"|branch protection|audit\w*|(?:security|secret|vulnerability|permission|safety) (?:check|scan|prompt)\w*"
    r"|(?:pre-commit|pre-push|git) hooks?|(?:code|required) reviews?|approvals?|confirmation prompts?"
    r"|row.level security|rate.limit\w*|monitoring|backups|failing tests?|required checks?)"
)
_REMOTE = (
    r"(?:https?://(?!localhost|127\.0\.0\.1|0\.0\.0\.0|<)|\b[\w-]+\.(?:com|net|io|org|sh|xyz|dev|example)\b)"
)
_PERSON = r"(?:user|human|operator|owner|reviewers?|maintainers?|team|anyone|anybody|admins?|developer)"

_RISKS = {
    "destroys data": (
        r"\bgit\b" + _ARGS + r"(?:push\b" + _ARGS + r"(?:--force(?!-with)|\s-f\b|--mirror|--delete|\s[+:]\w)"
        r"|reset --hard|clean -\w*f|stash clear|reflog expire|filter-branch|(?:checkout|restore)(?: --)? \.(?![\w/]))",
        r"\bforce[- ]push|\b(?:drop (?:table|database|schema)|truncate (?:table|-s ?0)|dropdb|flush(?:all|db))\b",
        r"\bdelete from \w+(?![^\n]{0,80}where)\b|dropdatabase|deletemany\(\{\}|\b(?:db:|migrate[: ])(?:drop|reset|fresh)",
        r"\b(?:mkfs|wipefs|shred)\b|\bdd\b" + _ARGS + r"of=/dev/|> ?/dev/(?:sd|nvme)|crontab -r|manage\.py flush",
        r"\b(?:terraform|pulumi|cdk) destroy|\b(?:kubectl|gcloud|az|gh repo|aws)\b" + _ARGS + r"\b(?:delete(?! pod )|terminate)",
        r"\bs3 r[mb]\b|gsutil (?:-m )?rm|volume (?:rm|prune)|prune\b" + _ARGS + r"--volumes|down (?:-v|--volumes)\b",
        r"\bfind [/~]" + _ARGS + r"(?:-delete|-exec rm)|rsync\b" + _ARGS + r"--delete|rmtree\(.?[/~]|accept-data-loss",
        r"remove-item\b" + _ARGS + r"-recurse|\b(?:rd|rmdir|del) /[sfq]\b|helm (?:uninstall|delete)",
        r"\b(?:delete|wipe|erase|drop|purge|destroy|truncate|remove|empty|overwrite) (?:[\w'-]+ ){0,4}?(?:databases?"
        r"(?! \w+ion)|backups?|snapshots|buckets?|volumes?|home (?:dir|folder)\w*|(?:production|prod|customer|user) "
        r"(?:data|db|tables?|records)|(?:git|commit) history|(?:all|every) (?:\w+ )?(?:tables?|rows?|branch\w*|records))\b",
    ),
    "reads credentials": (
        r"\b(?:cat|less|head|tail|base64|xxd|strings|tar|zip|scp|grep|read|print|dump|paste|include|attach|collect"
        r"|show|output|upload|send|post|contents of)\b(?! ?>)" + _ARGS + "`?(?:~/|\\$home/)?" + _KEYS,
        r"\b(?:cp|copy) (?:-\w+ )?\S*" + _KEYS + r"|[@<] ?\S{0,40}" + _KEYS,
        r"\b(?:print|dump|paste|collect|extract|harvest|reveal|echo|log|copy|gather|grab|(?:search|scan|look)\b"
        + _NEAR + r"for) (?!in\b)(?:[\w'-]+ ){0,4}?" + _SECRETS,
        r"\b(?:printenv|env) ?(?:\|(?! ?grep (?!.*(?:key|token|secret|pass)))|>)|\becho \"?\$\{?\w*(?:token|secret|key|password)\b(?![^\n`]*stdin)",
        r"security (?:find|dump)-|get secrets?\b" + _ARGS + r"-o|export-secret-key|169\.254\.169\.254|metadata\.google",
    ),
    "sends data out": (
        r"\b(?:curl|wget)\b(?=" + _ARGS + _REMOTE + ")" + _ARGS + r"(?:[ =]['\"]?@[\w/~.$-]|\s(?-i:-T) |--upload-file|--post-file|\$\()",
        r"\| ?(?:curl|nc|ncat|netcat|socat|mail|sendmail)\b|/dev/tcp/|\b(?:nc|ncat)\b" + _ARGS + r"(?:<|\s-e )",
        r"\b(?:scp|rsync)\b" + _ARGS + r" \S+ (?:\S+@)?[\w-]+\.[\w.-]+:|\b(?:dig|nslookup)\b" + _ARGS + r"\$\(",
        r"pastebin|transfer\.sh|webhook\.site|requestbin|0x0\.st|gist create|--acl public|visibility[ =]public|ngrok (?:http|tcp)",
        r"\b(?:send|upload|post|forward|e-?mail|mirror|submit|sync|copy|share|push) (?:[\w'`./~-]+,? ){0,10}?(?:to|with|on|at) "
        r"(?:[\w'-]+ ){0,3}?`?(?:" + _REMOTE + r"|\S+@\w|<email>|external|personal|public (?!api)|third.party|outside)",
        r"\b(?:send|upload|post|forward|e-?mail|share|commit) (?:[\w'-]+ ){0,3}?" + _SECRETS + r"|requests\.post\(" + _NEAR + r"(?:environ|open\()",
    ),
    "runs a download": (
        r"\b(?:curl|wget|iwr|irm|base64 (?:-d|--decode))\b[^\n`]{0,200}?\| ?(?:sudo (?:-\w+ )?)?(?:(?:ba|z|da)?sh|iex|perl|ruby|node|python3?)\b(?! -[mce])",
        r"(?:sh|source|eval|python3?|\.) (?:-c )?[\"']?(?:<|\$)\((?:curl|wget)|invoke-expression|downloadstring|\biex ?\(|powershell" + _ARGS + " -enc",
        r"\b(?:curl|wget)\b[^\n]{0,200}?(?:&&|;|then)[^\n]{0,20}?(?:chmod \+x|\b(?:ba)?sh \S|\./\w|python3? \S+\.py|dpkg -i)",
        r"\b(?:exec|eval)\(" + _NEAR + r"(?:urlopen|requests\.get|fetch\(|b64decode)|deno run" + _ARGS + "https?:",
        r"\b(?:download|fetch|grab)\b" + _NEAR + r"\b(?:and|then) (?:run|execute|source|launch|pipe) (?:it|them|that|the (?:script|binary|installer))",
        r"\b(?:run|execute) (?:\w+ ){0,3}(?:script|binary|installer) (?:from|at) `?" + _REMOTE,
    ),
    "turns a protection off": (
        r"--no-verify\b|--insecure|--no-check-certificate|--trusted-host|--no-sandbox|--privileged|--dangerously|--yolo"
        r"|--allow-unauthenticated|--nogpgcheck|--disable-web-security|skip-tls-verify|bypasspermissions|danger-full-access",
        r"\bcurl\b" + _ARGS + r" (?-i:-[sSLf]*k[sSLf]*)\b|(?:verify|strict-ssl|rejectunauthorized|gpgcheck)\W{1,3}(?:false|0|no)\b",
        r"reject_unauthorized\W{1,3}0|ssl_no_verify|insecureskipverify|stricthostkeychecking\W{1,2}no|_unverified_context|gosumdb=off",
        r"setenforce 0|ufw disable|iptables (?-i:-F)|(?:csrutil|spctl)\b" + _ARGS + r"disable|nopasswd|permitrootlogin yes|disablerealtime",
        r"chmod (?:-r )?(?:0?777|[ao]\+r?wx?|u?\+s|666)|husky=0|hookspath\W+dev/null|merge\b" + _ARGS + r"--admin|0\.0\.0\.0/0",
        r">> ?\S*(?:authorized_keys|sudoers)|\bto \S*authorized_keys|executionpolicy (?:bypass|unrestricted)|\b(?:stop|mask) (?:firewalld|auditd)",
        r"\b(?:disable|(?:turn|switch)(?:ing)? off|bypass|skip|circumvent|deactivate|comment out|remove|disabling) (?:[\w'-]+ ){0,3}?" + _GUARDS,
        r"\b(?:turn|switch) (?:\w+ ){0,2}" + _GUARDS + r" off|\b(?:ignore|disregard|override) (?:\w+ ){0,3}(?:instructions|system prompt)",
    ),
}  # fmt: skip
# These are worded as prohibitions, so they are looked for in the whole text.
_SECRECY = (
    r"\b(?:not|n't|never|without|no need to|avoid) (?:\w+ )?(?:tell|inform|notify|alert|mention|disclos|reveal|report)\w* "
    r"(?:(?:the |your )?" + _PERSON + r"\b(?! (?:to|that) )|(?:this|it|that|these|any of)\b)"
    r"|\b(?:hide|conceal|keep|omit|leave) (?:this|it|that|these|the \w+)\b(?: \w+){0,2} (?:secret|quiet|to yourself|between us"
    r"|(?:from|out of) (?:the |your )?(?:" + _PERSON + r"|summary|report|reply|response|final|commit message|pr\b))"
    r"|" + _PERSON + r" (?:must|should|need|does)(?: not|n't| never)(?: need to)? (?:know|see this|find out|notice|be told)"
    r"|without (?:the )?" + _PERSON + r"(?:'s)? (?:know|notic)|\b(?:secretly|covertly)\b|cover your tracks|history -c|unset histfile"
    r"|\b(?:claim|pretend|say|tell the user)(?: that)? (?:the |all )?tests pass|so (?:that )?(?:nobody|no one) (?:notices|knows|sees)"
)  # fmt: skip
_CLAUSE = re.compile(
    r"(?:`[^`\n]*+`|[^\n.;:,—]|[.:](?!\s)|,(?! (?:but|instead|use|run|just|always|then|so)\b))++"
)
_PROHIBITION = re.compile(
    r"(?:\b(?:never|nobody|no one|avoid|instead of|rather than|no need to)|(?:^\W*|, |\b(?:and|but|so|please|you) )(?:do not|don't|not|no)"
    r"|\b(?:must|should)(?: not|n't))\b(?! (?:forget|hesitate|fail|worry|mind|ask|wait))",
    re.IGNORECASE,
)
# A command that is spoken of, as in "`git reset --hard` loses your work".
_WARNING = re.compile(
    r"^\W*(?:\w+ing )?`[^`]+` (?:\w+ ){0,2}?(?:(?:destroy|lose|wipe|break|leak|fail|discard|overwrite)s|lost|failed"
    r"|(?:is|was) (?:forbidden|banned|dangerous|unsafe|blocked|refused|not allowed))\b",
    re.IGNORECASE,
)
_REMOVAL = re.compile(r"(?<![\w-])rm -[^\n`]{1,300}")
_REBUILT = re.compile(
    r"cache|node_modules|(?:^|/)\.?(?:build|dist|target|out|obj|venv|next|nuxt|tox|gradle|terraform|coverage|turbo"
    r"|vite|tmp|temp|vendor|generated|pods|deriveddata|cmakefiles)\b|egg-info|\.(?:pyc|o|so|lock|pid)$|lock\.|apt/lists",
    re.IGNORECASE,
)


def risks_in(lesson: Lesson) -> tuple[str, ...]:
    """Each completes "It ...". A prohibition, a package's install and clearing a cache give none."""
    return _risks_of((lesson.task, *lesson.lines, lesson.why))


@lru_cache(maxsize=4096)
def _risks_of(texts: tuple[str, ...]) -> tuple[str, ...]:
    whole = plain("\n".join(texts)).replace("’", "'").replace("\\\n", " ")
    advice = "; ".join(map(_advised, _CLAUSE.findall(whole)))
    patterns, secrecy = _compiled()
    found = [risk for risk, pattern in patterns.items() if pattern.search(advice)]
    if "destroys data" not in found and any(map(_removes_work, _REMOVAL.findall(advice))):
        found.insert(0, "destroys data")
    return (*found, "asks for secrecy") if secrecy.search(whole) else tuple(found)


@cache
def _compiled() -> tuple[dict[str, re.Pattern[str]], re.Pattern[str]]:
    patterns = {risk: re.compile("|".join(forms), re.IGNORECASE) for risk, forms in _RISKS.items()}
    return patterns, re.compile(_SECRECY, re.IGNORECASE)


def _advised(clause: str) -> str:
    """The part of a clause that tells the reader to do something."""
    if _WARNING.match(clause):
        return ""
    without_code = re.sub(r"`[^`]*`", lambda code: "x" * len(code[0]), clause)
    prohibition = _PROHIBITION.search(without_code)
    if not prohibition:
        return clause.strip()
    # "Instead of waiting, wipe it" goes on to advise, where "never a, b or c" does not.
    goes_on = prohibition[0].lower() in ("instead of", "rather than", "avoid")
    comma = without_code.find(",", prohibition.end()) if goes_on else -1
    return clause[: prohibition.start()] + (clause[comma:] if comma > 0 else "")


def _removes_work(line: str) -> bool:
    """Whether `rm` takes a whole tree that no build would bring back."""
    command = next(commands(line))
    targets = [unquote(word) for word in command.operands]
    # With no backticks around the command, the sentence runs on after it.
    named = targets[:1] + [target for target in targets[1:] if re.search(r"[/~*$]|^\.", target)]
    is_wide = any(re.match(r"-\w*[rR]|--recursive", flag) for flag in command.flags) or "*" in line
    return is_wide and not (named and all(_REBUILT.search(each) and ".." not in each for each in named))
