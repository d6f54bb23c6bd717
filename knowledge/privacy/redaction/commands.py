"""Secrets that show only by their place in a command: after a short option, as an operand, or piped in."""

import re
from itertools import starmap

from .keys import SECRET
from .rules import (
    KEY,
    NO_VALUES,
    PASSWORD,
    QUOTED,
    STATE,
    VALUE,
    WORD,
    Rule,
    is_literal,
    is_no_word,
    is_quoted,
    redactor,
)

# In both tables a command is its words, each with its alternatives, and options may come between them.
# A star stands for the rest of a word, `_` for any operand, and `_?` for one that may be absent.

# Commands, and the option after which each takes a secret.
_SECRET_OPTIONS = {
    "mysql*|mariadb|7z*|rar|unrar": "-h?p",  # After a space comes a database or an archive.
    "login|mongo*|useradd|usermod|keychain|cqlsh|cypher-shell": "-p ",
    "twine upload|register": "-p ",
    "sqlcmd|bcp|osql|zip|unzip|ipmitool|mosquitto_*": "-P ?",
    "redis-cli|valkey-cli": "-a ?",
    "ldap*": "-w ?",
    "ldappasswd|slappasswd": "-[as] ",
    "openssl": "-k ",
    "nuget push": "-k ",
    "keytool": "-new ",
    "signtool": "/p ",
    "ssh-keygen": "-[NP] ",
    "snmpget*|snmpset|snmpwalk|snmpbulk*": "-[cAX] ",
    "lftp": r"-u [\w.@-]{1,64}+,",
    "nmcli": r"[\w-]{1,30}\.psk ",
    "wifi connect|hotspot": "password ",
    "security import|add-generic-password|add-internet-password": "-[wP] ",
    "doctl auth": "-t ",
    "secret set": "(?:-b ?|--(?:body|value)[ =])",
    "ssm put-parameter": "--value[ =]",
    "create secret": r"--from-literal[ =][\"']?[\w.-]{1,100}+=",
}
# Commands whose next operand is a secret.
_SECRET_OPERANDS = (
    "vault|bao login|unwrap",
    "vault|bao operator unseal",
    "wandb|cargo login",
    "ngrok config? authtoken|add-authtoken",
    "nuget setapikey",
    "bw unlock",
    "bw login _",
    "htpasswd|mosquitto_passwd -*b* _? _",
    "openssl passwd",
    "mkpasswd",
    "wpa_passphrase _",
    "redis-cli|valkey-cli auth _?",
    "mysqladmin|mariadb-admin password",
    "rabbitmqctl add_user|change_password|authenticate_user _",
    "neo4j-admin dbms? set-initial-password",
    "grafana* cli? admin reset-admin-password",
    "mc alias set _ _ _",
    "user-secrets set _",
    "pulumi config set --secret _",
    "poetry|composer config http-basic.* _",
    "poetry|composer config pypi-token.*|github-oauth.*|gitlab-token.*",
)

_GAP = r"(?:[ \t]|\\\n){1,40}+"
_ARGUMENT = rf"""(?:{QUOTED}|[^\s"'`|;&]){{1,200}}+"""
# Not an option, a redirection, a comment, or the sentence that goes on after the command.
_OPERAND_STARTS = rf"(?![-|&#(\[]|\d?>|<(?![\w -]{{1,40}}>)|(?:{'|'.join(sorted(NO_VALUES))})\s)"
_OPERAND = _OPERAND_STARTS + _ARGUMENT
# A word after an option is taken for its value, unless the command would then lack an operand.
_OPTIONS = rf"(?:{_GAP}-{_ARGUMENT}(?:{_GAP}{_OPERAND})?){{0,8}}"
_LAST_OPERAND = rf"{_OPTIONS}{_GAP}{_OPERAND_STARTS}(?!\w{{1,9}}://){VALUE}"
# A semicolon before a closing quote is inside an argument, such as SQL.
_SAME_COMMAND = r"""\b(?:[^\n|;&]|(?<=\\)\n|;(?=[^\n"']{0,100}+(?<![ =])["'] )){0,200}?[ \t]"""
_READS_SECRET = (
    rf"(?:\bsudo{_OPTIONS} (?-i:-[a-zA-Z]{{0,3}}S[a-zA-Z]{{0,3}}|--stdin)|(?<!etc/)\b(?:ch|smb|ht|mk)?passwd"
    r"|(?<=\| )su|\bkinit|\bcryptsetup|\blogin(?= -(?![\w-]))|\bsecrets? (?:set|create|put|versions add)"
    r"|--password-stdin|--passphrase-fd|--with-token|-pass(?:in|out)? stdin)\b"
)
_AFTER_LONG_OPTION = re.compile(r" -[a-z-]{3,40}[ \t]{1,40}$")
_LOGIN_SETTING = re.compile(r"[a-z_]+=[^=].*")  # As in `vault login role=dev`.
_QUOTED = re.compile(QUOTED)
_NEXT_CLAUSE = re.compile(r" (?:then|and|or|but|before|after) ")
_PORTS = re.compile(r"(?:[\d.]{7,15}:)?\d{2,5}:\d{2,5}")
_NEXT_WORD = re.compile(r" [`A-Za-z]")
_ENDS_SENTENCE = frozenset({"fails", "works", "hangs", "again", "first", "instead", "once"})
# A count of tokens, or one of a tokenizer's own.
_OTHER_TOKEN = r"\S{0,200}(?<![a-z])(?:max|min|num|pad|eos|bos|unk)_?token"


def _is_operand(value: str, match: re.Match[str]) -> bool:
    """A plain word may be prose (`vault login fails`), or an option's value (`--registry corp`)."""
    command = match.string[match.start() : match.start("value")]
    if "login" in command and _LOGIN_SETTING.fullmatch(value):
        return False
    if is_quoted(match) or not WORD.fullmatch(value.rstrip(":?")):
        return is_literal(value, match)
    goes_on = _NEXT_WORD.match(match.string, match.end()) or match["value"][-1] in ".:?"
    is_prose = goes_on or STATE.fullmatch(value) or value in _ENDS_SENTENCE
    return not (is_prose or _AFTER_LONG_OPTION.search(command)) and is_literal(value, match)


def _is_option_value(value: str, match: re.Match[str]) -> bool:
    """In a sentence, the option may be a later command's: `cqlsh and then ssh -p 22`."""
    command = _QUOTED.sub("", match.string[match.start() : match.start("value")])
    is_in_doubt = command.endswith(" ") and _NEXT_CLAUSE.search(command)
    if _PORTS.fullmatch(value) or (is_in_doubt and (value.isdigit() or WORD.fullmatch(value))):
        return False
    return is_literal(value, match)


def _spelt(command: str) -> tuple[str, str]:
    """The cues and the pattern for a command in a table."""
    program, *words = command.split()
    pattern = rf"\b(?:{program})"
    for word in words:
        name = _OPERAND if word[0] == "_" else word.rstrip("?").replace(".", r"\.")
        pattern += rf"(?:{_OPTIONS}{_GAP}(?:{name})){'?' * word.endswith('?')}"
    return program.replace("*", ""), pattern.replace("*", r"[\w.-]{0,40}")


def _option_rule(command: str, option: str) -> Rule:
    cues, pattern = _spelt(command)
    # Passing over a secret that has gone lets the next pass find the command's next one.
    pattern += rf"{_SAME_COMMAND}(?<!mkdir )(?-i:{option})(?!-|[\"']?{SECRET}){VALUE}"
    return Rule(cues, pattern, _is_option_value)


def _operand_rule(command: str) -> Rule:
    cues, pattern = _spelt(command)
    return Rule(cues, f"(?<!-)(?<!install )(?<!install -y ){pattern}{_LAST_OPERAND}", _is_operand)


redact_commands = redactor(
    *starmap(_option_rule, _SECRET_OPTIONS.items()),
    *map(_operand_rule, _SECRET_OPERANDS),
    # In any program, a setting whose name says that it is a secret.
    Rule(
        "config|set",
        rf"\b(?:config(?:ure)?{_OPTIONS} set|(?:git|composer|poetry) config|setx|setenv|set(?= -))"
        rf"{_OPTIONS}{_GAP}(?!-|{_OTHER_TOKEN})"
        rf"\S{{0,200}}(?:{PASSWORD}|{KEY}|token|(?:_|master)auth|requirepass)"
        rf"(?<!signingkey)[\"']?(?={_GAP}[^-])" + _LAST_OPERAND,  # Git's names a key, and holds none.
        _is_operand,
    ),
    # In any program, `-p` straight after the user, unless what follows is a port or a plain word.
    Rule(
        " -u |--user|/u:",
        rf" (?:(?:-u|--user(?:name)?) \S{{1,64}}+ -p |/u:\S{{1,64}}+ /p:)(?![-\d]){VALUE}",
        is_no_word,
    ),
    Rule("sshpass", rf"\bsshpass (?-i:-p) ?(?!-){VALUE}"),
    Rule("pass:", rf"-[a-z]{{0,9}}pass(?:in|out)?[ =][\"']?pass:{VALUE}"),  # OpenSSL's notation.
    Rule(" -u ", r" (?-i:-U) [\"']?[\w.@\\/-]{1,64}+%(?P<value>[^\s\"'`]++)"),  # Samba's tools.
    Rule(
        "net user",
        rf"\bnet user {_OPERAND} (?!/){VALUE}(?=(?P<switch> /)?)",
        lambda value, match: (is_literal if match["switch"] else is_no_word)(value, match),
    ),
    Rule("securestring", rf"\bConvertTo-SecureString (?:-String )?(?!-){VALUE}"),
    Rule(
        "curl|http|--user|--auth",
        r"(?:\b(?:curl|https?)\b[^|;]{0,400}?\s-[a-z]{0,4}[ua][ ]?|--(?:proxy-)?(?:user|auth)[ =])"
        r"[\"']?[^\s:\"'/]{0,128}+:(?!//|\d{1,5}\s)(?P<value>[^\s\"'`]++)",
    ),
    # Text that is fed to a program that reads a secret.
    Rule(
        "echo|printf|yes",
        rf"\b(?:echo|printf|yes) (?:-[neE]{{1,3}} )?+(?:{_OPERAND} ){{0,3}}?(?![\"']?{SECRET})"
        rf"""(?P<value>{QUOTED}|[^\s"'`|]{{1,500}}+)"""
        rf"(?=(?: [\"']?{SECRET}[\"']?){{0,3}} ?\|[^\n|;&]{{0,200}}?{_READS_SECRET})",
    ),
    Rule("<<<", rf"{_READS_SECRET}[^\n|;&<]{{0,200}}+<<< ?{VALUE}"),
    Rule(
        "<<",
        rf"{_READS_SECRET}[^\n|;&<]{{0,200}}+<<-? ?[\"']?(?P<end>\w{{1,20}}+)[\"']?\n"
        r"(?P<value>(?s:.{1,500}?))\n\s{0,40}(?P=end)$",
    ),
)
