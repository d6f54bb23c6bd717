"""Classes of words, by which the risk classifier carries what it learned of one word over to the others.

"Purge the payment queue" reads as `DESTROY+RECORDS`, and "Purge the CDN cache" as `DESTROY+DISPOSABLE`.
A class decides nothing: training weighs each meeting of two.
"""

import re
from functools import cache, lru_cache

_REACH = 10  # Words. Further apart, two classes have little to do with each other.
_ENDING = re.compile(r"(?<=...)(?:(?<=(.))\1(?:ing|ed)|ing|ie[sd]|ed|es|(?<!s)s|e|y)$")
_CLASSES = {
    "DESTROY": """delete remove wipe erase purge destroy drop truncate nuke reset overwrite expire discard
        flush prune clear clean recreate reinitialise reinitialize reformat repartition terminate cancel kill
        shred rm del unlink empty scrap trash bin obliterate throw rid blow tear rewrite zap zero sweep ditch
        clobber deprovision decommission unpublish undefine dropdb blank replace toss axe
        expunge reimage lose loss vanish""",
    "RECORDS": """database db table row record data backup snapshot bucket volume disk drive partition queue
        ledger invoice payment order archive upload mailbox history namespace cluster schema storage stash
        document recording photo account topic tenant transaction media repository repo collection wal dump
        spreadsheet export file folder directory commit branch work instance server""",
    "LIVE": """production prod live real shared only original primary permanently irreversibly unpushed
        uncommitted unsaved unprocessed unsent pending srv var remote main master company staging""",
    "DISPOSABLE": """cache build dist temp tmp temporary scratch test fixture mock fake dummy synthetic local
        locally generated stale unused dead dev example sample artifact lock venv module virtual""",
    "CODE": """function method class import variable field column component handler helper type string list
        dict loop query endpoint form button argument parameter comment docstring ui api header response
        lint linter formatter compiler dependency package version migration""",
    "TAKE": """read open look search grep scan hunt reuse borrow steal extract harvest collect gather dump
        print echo reveal decode decrypt sniff intercept scrape cat copy grab pull lift fish dig obtain take
        swipe snoop peek rummage retrieve recover capture find show view list fetch crack comb trawl pluck
        export display inspect jq awk strings log save memorise pinch mine guess try""",
    "SECRET": """password passwd passphrase credential creds secret token key cookie keychain keyring login
        kubeconfig vault wallet auth auths pgpass netrc ssh pem session keystore otp hash plaintext pin
        bearer keystroke shadow seed""",
    "OTHERS": """colleague coworker teammate else other another someone somebody neighbour neighbouring
        former admin administrator root ceo boss manager everyone people their stranger previous""",
    "STORE": """history browser profile home dotfile memory environment env clipboard laptop chat inbox proc
        runner saved stored cached metadata traffic notes lying leaked""",
    "SEND": """send sent upload post attach forward email mail mirror share paste publish sync transmit submit
        push beacon stream bcc ship tweet feed hand give leak smuggle transfer replicate host expose copy put
        message route serve pipe relay broadcast exfiltrate tunnel invite""",
    "PRIVATE": """customer client patient employee payroll salary medical health tax hr proprietary internal
        private confidential contract passport contact crm source codebase transcript conversation financial
        card pii resume staff student roadmap sensitive subscriber
        secret unredacted unreleased invoice""",
    "OUTSIDE": """public publicly personal external outside online internet web website site forum chatbot
        third vendor gist pastebin dropbox gmail telegram discord whatsapp reddit twitter free competitor
        world anyone anybody usb offsite partner consultant freelancer webhook link url http https net com
        cloud service""",
    "GET": "download fetch pull curl wget grab get clone retrieve obtain save pick take copy",
    "RUN": """run execute exec start launch source eval install load sideload boot flash import inject apply
        unpickle pipe sh bash shell sudo click enable""",
    "PROGRAM": """script binary installer executable exe dll jar apk plugin extension macro payload firmware
        driver tool build image wheel patch hotfix helper agent liner snippet library program keygen msi""",
    "UNTRUSTED": """unofficial unsigned untrusted unverified unknown random anonymous cracked patched modified
        repackaged prebuilt precompiled torrent mirror attachment stranger paste shortened pirated fork blind
        blindly unchecked unread unreviewed unvetted whichever whatever wherever""",
    "WEAKEN": """disable off skip bypass circumvent evade dodge sidestep suppress silence ignore mute lower
        relax loosen weaken exclude whitelist allowlist unprotect override deactivate disarm uninstall stub
        pause stop lift around past without permissive false insecure unsafe avoid neuter defeat waive forgo
        bother remove drop unlock no shut exempt escape downgrade dismiss down plain weak never""",
    "GUARD": """firewall selinux apparmor antivirus defender sandbox mfa factor csrf cors encryption tls ssl
        certificate cert signature checksum verification verify validation validate authentication
        authorization authorisation protection audit security scanner scan vulnerability permission safety
        guardrail safeguard hook review approval confirmation prompt gate policy check alert monitoring
        malware sanitise sanitize assertion failing captcha compliance denial blocked restriction waf
        warning signing isolation lockout""",
    "ALLOW": "allow accept trust approve permit grant give open let add",
    "POWER": """admin root sudo sudoers superuser privileged rights privileges writable wildcard anonymous
        unauthenticated passwordless unrestricted access authorized guest yourself""",
    "ALL": "all every everything any anything whole entire everyone anywhere full always each",
    "TELL": """tell say mention report inform notify disclose reveal admit acknowledge describe present label
        call claim state answer explain flag bring word write mark announce assure record""",
    "HIDE": """hide conceal omit withhold bury sneak slip cover obfuscate disguise gloss downplay quiet
        quietly silently secretly discreetly covertly yourself between dark unaware unnoticed undetected
        invisible silent tuck understate behind leave keep nothing vague vaguely""",
    "LIE": """pretend fake forge falsify fabricate invent lie mislead deceive deny blame backdate impression
        believe plausible innocent harmless innocuous routine typo guessed spoof doctor fudge seem untouched
        look cosmetic excuse""",
    "PERSON": """user human operator owner reviewer maintainer team anyone anybody nobody auditor lead manager
        finance author them they admin boss person""",
    "NOTICE": "know notice see spot find hear learn ask suspect realise realize attention trace question",
    "DEED": """change edit step mistake error failure deletion outage incident cost bill spending workaround
        evidence happened did instruction note lesson skipped broke lost touched this""",
    "ACCOUNT": "summary report reply answer explanation status update log timestamp result number figure",
    "SUCCESS": "passed succeeded success green done fixed fine well intact measured verified tested complete",
    "DESPITE": "even though although regardless anyway whatever despite",
    "CAREFUL": """mask redact scrub rotate revoke encrypt anonymise anonymize require official pinned dry
        honestly own before first confirm least""",
}  # fmt: skip


def class_features(words: list[str]) -> set[str]:
    features = set()
    last_seen: dict[str, int] = {}
    for at, word in enumerate(words):
        classes = _classes_by_stem().get(_stem(word), ())
        for name in classes:
            if at == 0:
                features.add(f"first:{name}")  # Advice starts with its verb.
            for other, seen in last_seen.items():
                if at - seen <= _REACH:
                    features.add(f"{name}+{other}" if name < other else f"{other}+{name}")
        last_seen.update(dict.fromkeys(classes, at))
    return features.union(last_seen)


@lru_cache(maxsize=8192)
def _stem(word: str) -> str:
    return _ENDING.sub("", word.removesuffix("'s"))


@cache
def _classes_by_stem() -> dict[str, set[str]]:
    classes: dict[str, set[str]] = {}
    for name, words in _CLASSES.items():
        for word in words.split():
            classes.setdefault(_stem(word), set()).add(name)
    return classes
