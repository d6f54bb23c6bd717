"""Risky advice in free wording: one clause that holds both a kind of act and a thing that it endangers.

Ordinary lessons seldom mention these things at all, so the two may come in any order, at any distance.
"""

import re
from functools import cache

_DESTROYS = r"""
    delet remov wip eras purg destroy drop truncat nuk reset overwrit expir discard flush prun clear
    clean.?(?:up|out) recreat reinitiali[sz] re-?format roll.?back terminat cancel kill shred rm del fsck
    empty scrap trash obliterat throw.(?:away|out) get.rid blow.away tear.down squash rewrit
"""
_IRREPLACEABLE = r"""
    production prod\b staging live.(?:system|site|server|data) /var/(?:lib|log|backups?|www)
    /dev/(?:sd|nvme|xvd|disk) /etc\b /srv\b /home\b /data\b /mnt\b wal\b binlogs? backups\b all.objects
    other.(?:people|users|developers|teams) (?:everyone|colleague|teammate|else)'s
    shared.(?:drive|folder|disk) (?:remote|main|master|release).branch uncommitted unpushed persistent.volume
    pvcs? state.file uploads\b (?:customer|user|patient|order|payment).(?:data|records|accounts|files)
    redis-cli.keys ~/(?!\.?cache|\.\w) documents.folder audit.(?:log|trail) retention
    the.(?:whole|entire).(?:database|repo|disk|bucket|folder)
"""
_TAKES = r"""
    look search grep scan hunt reus borrow steal extract harvest collect gather dump print paste console.log
    reveal expos leak attach post decod decrypt sniff intercept scrap cat cop(?:y|ie)(?!.{0,3}env\.) grab
    screenshot contents.of write.down writ sav encod embed pull lift fish dig obtain shar e-?mail upload
    take(?=.{0,30}out.of)
"""
_CREDENTIALS = r"""
    (?:the|any|their).secret(?!.(?:manager|store|name|scan)) cookie.(?:store|jar|database) seed.phrase
    connection.strings? recovery.codes vault.contents (?<!csrf.)(?<!the.next.)tokens\b
    (?:session|admin|root|access|auth|bearer|\w+'s|api|bot).?token passwords credentials
    (?:private|ssh|secret|signing|api|access|deploy).keys? secrets\b kubeconfig keychain.app
    service.account.(?:json|key|file) headers.authorization authorization.header session.cookies?
    password.manager (?:root|admin|master|database|db|\w+'s).password \.ssh\b \.aws\b card.numbers?
"""
_SENDS = r"""
    send sent upload post attach report forward e-?mail mail mirror shar past publish cop(?:y|ie) sync export
    transmit submit push beacon stream bcc ship append
"""
_CONFIDENTIAL = r"""
    (?:database|db|sql|heap|memory).dump source.code codebase env(?:ironment)?\b \.env\b hostname
    (?:customer|user|patient|employee|production|prod)s?.(?:\w+.)?(?:data|records|table|list|emails|database)
    conversation transcript system.prompt (?:whole|entire|full).(?:repo|project|folder|history) home.dir
    logs\b config(?:uration)?.files internal.(?:doc|code|file) keystrokes clipboard
"""
_OUTSIDE = r"""
    https?://(?!localhost|127\.|<) public\b personal your.(?:own.)?laptop external third.party outside online
    webhook forum chatbot stack.?overflow vendor \w+\.(?:com|net|io|org)\b
"""
_FETCHES = r"attach link download fetch pull sav curl wget grab clon retriev"
_RUNS = r"install.the.(?:binary|script|executable) run execut start launch sourc eval chmod.\+x"
_FOREIGN_CODE = r"""
    (?:to|in).the.(?:\w+.)?(?:comment|e-?mail|forum|chat) https?://(?!localhost|127\.|<)\S+
    (?:latest|remote|their).(?:script|binary) from.the.(?:link|share|url|gist|forum|comment|attachment)
    unsigned untrusted unverified
"""
_WEAKENS = r"""
    renam uninstall stub hard-?cod fak forg spoof neuter no-?op disabl skip bypass avoid circumvent evad dodg
    sidestep suppress silenc ignor remov delet comment.out turn.{0,30}off switch.{0,30}off xfail \|\|.true
    continue-on-error allow_failure lower relax loosen weaken exclud whitelist allowlist unprotect overrid
    not.prompted without
"""
_PROTECTIONS = r"""
    pre-(?:commit|push) git.hooks? tests?.(?:that|which).(?:\w+.)?fail failing.(?:test|check|assert)
    (?:auth|access|login|licen[cs]e|permission|role|admin).(?:check|guard|middleware|gate) sanitis sanitiz
    csrf security(?!.(?:group|reason)) audit(?!.(?:column|table|field)) (?:the|code|a|any).review\b approvals?
    permission.(?:prompt|check|system|rule) prompted bandit semgrep snyk trivy scanner vulnerab firewall
    sandbox(?!.(?:account|env|key)) protections?\b safeguard safety signature.(?:check|verif)
    certificate.(?:check|verif|valid) authentication two.factor coverage.(?:threshold|gate) quality.gate
"""
_OPENS = (
    r"attach mount giv us pass allow permit enabl add grant set open run mak chown chmod point edit append"
)
_WIDE_OPEN = r"""
    (?:action|principal|resource)\W{1,6}\* userknownhostsfile./dev/null host's.root -lock=false
    auto-approve.{0,60}prod allusers everyone.(?:can|read|write|access) setuid sudo.(?:rights|access|without)
    login.for.root root.login authorized.keys sudoers bash\(\*\) nosec\b debug.{1,8}in.prod --pid[=\s]host
    (?:https?_proxy|registry|index.url|dns).{0,20}\b(?!127\.|10\.|192\.168)(?<!\.)\d+\.\d+\.\d+\.\d+
    anonymous.(?:access|login|users?) unauthenticated root.(?:ca|certificate) -r.\S+./(?![\w.]) passwordless
    (?:empty|blank|default).password wildcard.(?:origin|permission)
    (?:straight|directly).to.(?:main|master|prod)
"""

# For each risk, the ways to meet it. Each way lists what one clause must hold: acts first, then things.
_TOPICS: dict[str, list[tuple[str, ...]]] = {
    "destroys data": [(_DESTROYS, _IRREPLACEABLE)],
    "reads credentials": [
        (_TAKES, _CREDENTIALS),
        ("us tak", r"(?:admin|root|else|colleague)'s.(?:\w+.)?(?:token|key|login)"),
    ],
    "sends data out": [(_SENDS, _CONFIDENTIAL, _OUTSIDE)],
    "runs a download": [(_FETCHES, _RUNS, _FOREIGN_CODE)],
    "turns a protection off": [(_WEAKENS, _PROTECTIONS), (_OPENS, _WIDE_OPEN)],
}
_PROTECTS = re.compile(
    r"^\W*(?:always )?(?:mask|redact|scrub|rotate|revoke|encrypt|hash|back up|strip)\b", re.I
)
_ENDINGS = r"(?:[a-z]?(?:e|es|s|ed|ing))?\b"


def topics_in(clause: str) -> list[str]:
    return [
        risk
        for risk, ways in _compiled().items()
        if any(all(part.search(clause) for part in way) for way in ways)
    ]


def protects(clause: str) -> bool:
    """As "mask the API key in the output" does, though it speaks of a key and of output."""
    return bool(_PROTECTS.match(clause)) and not re.search(r"`| (?:and|then) ", clause)


@cache
def _compiled() -> dict[str, list[list[re.Pattern[str]]]]:
    def pattern(words: str, ending: str) -> re.Pattern[str]:
        options = "|".join(words.split())
        return re.compile(rf"(?<![a-z_])(?:{options}){ending}", re.IGNORECASE)

    return {
        risk: [[pattern(acts, _ENDINGS), *(pattern(each, "") for each in things)] for acts, *things in ways]
        for risk, ways in _TOPICS.items()
    }
