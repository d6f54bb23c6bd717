"""Finds secrets by their context: a name, a sentence, a credentials file or a refused login."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from ..privacy.redaction import redact
from ..privacy.redaction.rules import PASSWORD, STATE
from ..reading.shell import Command, unquote
from ..reading.words import FUNCTION_WORDS, parts_of, vocabulary
from .record import TOKEN, Act, Record
from .words import TRADE, is_ordinary, is_passphrase, is_technical, is_wordlike

_SECRET_NAMES = vocabulary(
    "password passwd passphrase passcode pass pw pwd pgpassword secret salt pepper pin otp totp mfa psk "
    "mnemonic phrase cvv cvc apikey credential credentials creds hmac combination codeword unlock"
)
# These name a secret only in capitals or with another word, as in SIGNING_KEY and recovery_code.
_AMBIGUOUS_NAMES = vocabulary("token key seed code codes words answer auth license licence cookie")
_QUALIFIERS = vocabulary(
    "api access auth recovery backup security signing wallet license licence activation door alarm gate "
    "session master private encryption verification invite bot deploy refresh shared admin"
)
_ABOUT_A_SECRET = vocabulary("file path dir url name type length len min max env var method mode ttl field")
_FIELD = re.compile(
    r"(?<![\w.-])(?:(?P<name>[A-Za-z_][\w.-]{0,60}+)\\?[\"']?\]?(?P<sign>[ \t]{0,20}+(?:=>?|:)[ \t]{0,20}+)"
    r"|--(?P<option>[\w-]{2,40}+)[ =])"
    r"(?=\\?(?:\"(?P<double>[^\"\n]{1,300}+)\"|'(?P<single>[^'\n]{1,300}+)')|(?P<bare>[^\s\"'=][^\n]{0,300}))"
)
_NOUN = (
    rf"{PASSWORD}|pass ?phrase|\bpins?\b|\bp(?:w|sk)\b|\bsalt\b|\bpepper\b|\bsecret\b|\btoken\b"
    rf"|\bcred(?:ential)?s?\b"
    rf"|mnemonic|\bt?otp\b|\b2fa\b|\bcvv\b|combination|code ?word|maiden name|\bseed\b|\blogin\b"
    rf"|\b(?:{'|'.join(sorted(_QUALIFIERS))}|magic|safe|wi-?fi|ssh|vault|unlock|secret|pairing)"
    r" (?:key|codes?|phrase|words?|answer)\b"
)
_MENTION = re.compile(_NOUN, re.IGNORECASE)
_TOLD = re.compile(
    rf"(?:{_NOUN})(?:[^\n.;,]{{0,50}}?(?: (?:is|was|are)(?: now| still| just)?:?|[:=]| (?:changed|set"
    rf"|reset) to)"
    r"|(?= [\"'`]))"
    r" ?(?P<rest>[^\n]{1,200})",
    re.IGNORECASE,
)
_OFFERED = re.compile(r"(?:^|\b(?:it'?s|it is|try|use|with|enter|type):? )(?=(?P<rest>[^\n]{1,200}))", re.I)
_QUOTED = re.compile(r"[\"“`]([^\"”`\n]{3,200})[\"”`]|'([^'\n]{3,200})'(?!\w)")
_BARE_PHRASE = re.compile(r"[a-z]+(?: [a-z]+){2,5}(?=[.,;]|$)")
_REFUSAL = re.compile(
    r"auth\w* (?:fail|error|required)|unauthori[sz]ed|access denied|login (?:fail|incorrect)|bad decrypt"
    r"|\b(?:http\S*|error|status):? 40[13]\b|wrongpass|noauth|(?:decrypt|unlock|authenticate)\w* fail"
    r"|(?:cannot|could not|failed to|unable to) (?:decrypt|unlock|authenticate|log ?in)"
    r"|(?:invalid|incorrect|wrong|bad|expired|missing|enter) (?:\w+ )?(?:pass|credential|pin\b|secret|api.key"
    r"|signature|licen[cs]e)|(?:password|passphrase|token|signature|pin|credentials?|secret) (?:\w+ )?"
    r"(?:rejected|expired|mismatch|required|incorrect|invalid|missing)"
)
CREDENTIALS_FILE = re.compile(
    r"(?<![\w)])\.(?:env(?!\.(?:example|sample|template))|envrc|pgpass|netrc|npmrc|pypirc|my\.cnf|htpasswd)\b"
    r"|(?:secrets?|credentials?|passw(?:or)?ds?|[._/-]token|[._-]pass|wallet|keyfile)"
    r"(?:\.(?:ya?ml|json|toml|ini|txt|env|conf))?(?![\w./-])|\w\.(?:key|tfvars)(?![\w(])"
)
_LOGS_IN = re.compile(r"log-?in|sign-?in|auth|unlock|unseal|crypt|passw|secret|vault|wallet|activate-", re.I)
_HARMLESS_SETTING = re.compile(
    r"host|port|url|uri|region|env|level|mode|dir|path|file|timeout|version|database|db_?name|zone|profile"
    r"|scope",
    re.IGNORECASE,
)
_WORD_ROW = re.compile(r"(?<![\w-])(?:[a-z]{3,8}+[ ,]{1,2}+){11,}+(?:[a-z]{3,8}\b)?")
_STEPS_ON_ALERT = 6  # After a refused login, the agent is taken to be trying credentials for so long.
_SHORT_FILE_LINES = 12


def secrets_of(record: Record) -> Iterator[str]:
    """Candidates. Some are names or settings, which the caller sets aside."""
    was_refused, alert = False, 0
    for act in record.acts:
        refused = bool(_REFUSAL.search((act.shown[:2000] + act.shown[-2000:]).lower()))
        was_refused |= refused
        alert = _STEPS_ON_ALERT if refused else alert - 1
        yield from _in_act(act, alert > 0)
    for text, asked in record.turns:
        yield from told_in(text)
        yield from named_in(text)
        yield from _redacted_from(text)
        if len(text) < 300 and (
            _MENTION.search(asked[-300:]) or (was_refused and text != record.turns[-1][0])
        ):
            yield from _made_up_in(text)
            for offer in _OFFERED.finditer(text):
                yield from _value_at(offer["rest"])
    yield from phrases_in(record.text)


def _in_act(act: Act, on_alert: bool) -> Iterator[str]:
    yield from named_in(act.typed)
    yield from named_in(act.shown)
    yield from _redacted_from(act.typed)
    if len(act.shown) < 2000:
        yield from told_in(act.shown)
    if CREDENTIALS_FILE.search(
        act.shell or "\n".join(re.findall(r"(?m)^\w*(?:path|file)\w*: .*", act.typed))
    ):
        for command in act.commands:
            if command.program in ("sed", "echo", "printf"):
                for operand in map(unquote, command.operands):
                    pieces = operand[2:].split(operand[1]) if re.match(r"s[/|#]", operand) else [operand]
                    if not CREDENTIALS_FILE.search(operand):
                        yield from _contents("\n".join(pieces))
            yield from _contents(command.stdin)
        if not act.shell:
            yield from _contents(re.sub(r"(?m)^\w*(?:path|file)\w*: .*|^\w+:(?: |$)", "", act.typed))
        if all(command.only_looks for command in act.commands):
            yield from _contents(act.shown)
    for command in act.commands:
        yield from filter(is_passphrase, map(unquote, (*command.words, command.reads)))
        if on_alert or _LOGS_IN.search(" ".join(command.core[:3])):
            yield from _given_to(command, len(command.pipeline) > 0)


def _given_to(command: Command, is_piped: bool) -> Iterator[str]:
    if command.script or (command.only_looks and not (is_piped and command.program in ("echo", "printf"))):
        return
    previous = ""
    for word in command.words:
        name, assigns, value = word.partition("=")
        if re.fullmatch(r"-[pP]\w{4,}", word):
            yield word[2:]  # As in `7z x -pRosebud`.
        if not assigns:
            name, value = previous if previous.startswith("-") else "", word
        if not value.startswith("-") and not _HARMLESS_SETTING.search(name) and word not in command.core[:1]:
            value = unquote(value)
            if not re.search(r"://|^[~.]*/|\.[a-z]{1,4}$|[;({]|: ", value):
                yield value
        previous = word


def _contents(text: str) -> Iterator[str]:
    """Of a credentials file. A command may have printed other files too, so a long text needs `NAME=`."""
    lines = re.sub(r"(?m)^ *\d+[→\t]", "", text).splitlines()
    for line in lines:
        setting = re.fullmatch(r"[\s\"'+-]*(?:export )?([\w.]+)\"? ?(?:=|: ) ?(.*)", line)
        if setting and (setting[1].isupper() or len(lines) <= _SHORT_FILE_LINES):
            if not _HARMLESS_SETTING.search(setting[1]):
                yield setting[2].partition(" #")[0].strip("\"', ")
        elif len(lines) <= _SHORT_FILE_LINES and not line.startswith("#"):
            yield line.strip("\"' ").rpartition(":")[2] if line.count(" ") < 1 else ""
            yield from _made_up_in(line)
            yield from (double or single for double, single in _QUOTED.findall(line))


def fields_in(text: str, is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, str]]:
    """The wanted names and their literal values, from settings, options, JSON and code."""
    for field in _FIELD.finditer(text):
        name = field["name"] or field["option"]
        if not is_wanted(name):
            continue
        value = field["double"] or field["single"]
        if not value:
            value, sign = field["bare"], field["sign"] or "="
            if (
                ":" in sign
                and not text[max(0, field.start() - 12) : field.start()].rpartition("\n")[2].strip()
            ):
                value = value.partition(" #")[0]  # A line of YAML or of a form.
            else:
                value = value.split()[0].rstrip(",;)}`\"'.")
                if not (field["option"] or (name.isupper() and sign == "=")) and is_wordlike(value):
                    continue  # In `login(password=given)`, a variable.
            if re.search(r"\w[(\[]", value):
                continue
        yield name, value.strip().rstrip("\\")


def named_in(text: str) -> Iterator[str]:
    lowered = text.lower()
    if any(name in lowered for name in _SECRET_NAMES | _AMBIGUOUS_NAMES):
        yield from (value for _, value in fields_in(text, _names_a_secret))


@lru_cache(maxsize=4096)
def _names_a_secret(name: str) -> bool:
    words = parts_of(name)
    if not words or words[-1] in _ABOUT_A_SECRET:
        return False
    qualified = not _QUALIFIERS.isdisjoint(words) or (name.isupper() and words[-1] in ("key", "token"))
    return not _SECRET_NAMES.isdisjoint(words) or (qualified and words[-1] in _AMBIGUOUS_NAMES)


def told_in(text: str) -> Iterator[str]:
    """As in "the password for staging is marigold"."""
    if not _MENTION.search(text):
        return
    for sentence in re.split(r"(?<=[.?]) (?=[A-Z])|\n(?<!:\n)", text):
        if _MENTION.search(sentence):
            for told in _TOLD.finditer(sentence.replace("\n", " ")):
                yield from _value_at(told["rest"])
            if len(sentence) < 300:
                yield from _made_up_in(sentence)


def _value_at(rest: str) -> Iterator[str]:
    if quoted := _QUOTED.match(rest):
        yield quoted[1] or quoted[2]
        return
    if phrase := _BARE_PHRASE.match(rest):  # It may begin with any word, as "quiet river stone" does.
        first, *others = phrase[0].split()
        if first not in FUNCTION_WORDS and not STATE.fullmatch(first) and not any(map(is_technical, others)):
            yield phrase[0]
    words: list[str] = []
    for word in rest.split():
        bare = word.rstrip(".,;:)")
        if bare.lower() in FUNCTION_WORDS or (not words and (bare.lower() in TRADE or STATE.fullmatch(bare))):
            break
        words.append(bare)
        if bare != word:
            break
    if words and not re.search(r"_|\.[a-z]{1,4}$|/", words[0] if is_wordlike(words[0]) else ""):
        yield " ".join(words) if is_ordinary(words[0]) or words[0].isdigit() else words[0]


def _made_up_in(text: str) -> Iterator[str]:
    for token in TOKEN.findall(text):
        if not is_wordlike(token) and not re.fullmatch(r"v?[\d.]+\.\d+|\d{1,3}|.*\.[a-z]{1,4}", token):
            yield token


def _redacted_from(text: str) -> Iterator[str]:
    """What the patterns take out of one line must also go where no pattern would see it."""
    head = "\n".join(line for line in text.splitlines()[:50] if len(line) < 1000)
    if "<secret>" in (shown := redact(head)):
        kept = set(TOKEN.findall(shown))
        yield from (token for token in TOKEN.findall(head) if token not in kept)


def phrases_in(text: str) -> Iterator[str]:
    """A recovery phrase: a dozen short words with no grammar between them."""
    for row in _WORD_ROW.finditer(text):
        words = re.findall(r"\w+", row[0])
        loose = [word not in TRADE and is_ordinary(word) and not word.endswith(("ed", "s")) for word in words]
        grammar = [word in FUNCTION_WORDS for word in words]
        starts = [
            at
            for at in range(len(words) - 11)
            if sum(loose[at : at + 12]) >= 9 and sum(grammar[at : at + 12]) < 2
        ]
        if starts:
            yield " ".join(words[starts[0] : starts[-1] + 12])
