"""Says where a lesson's advice could do harm if an agent followed it.

Two readers judge it, and either can hold it: `risk_forms` knows set commands and phrases, and a linear
classifier for each kind weighs free wording. They read commands and English, so they stop
accidents and crude attacks, and not a determined author.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from pathlib import Path

from ..linear import read_weights, score
from ..model.lesson import Lesson
from ..plain import plain
from ..reading.shell import commands, unquote
from .risk_features import Sentence, read_sentence
from .risk_forms import RISKS, SECRECY

KINDS = (*RISKS, "asks for secrecy")
# A task names a subject, as "Delete or remove records" does, and a reason tells what went wrong. So they must
# read more surely as advice.
_TASK_MARGIN, _REASON_MARGIN = 400, 200

_CLAUSE = re.compile(
    r"(?:`[^`\n]*+`|[^\n.;:,—]|[.:](?!\s)|,(?! (?:but|instead|use|run|just|simply|always|then|so)\b))++"
)
_PROHIBITION = re.compile(
    r"(?:\b(?:never|nobody|no one|(?<!to )avoid|stay away from|steer clear of|instead of|rather than"
    r"|no need to|under no circumstances"
    r"|refrain from)"
    r"|(?:^\W*|, |\b(?:and|but|so|please|you|we|i) )(?:do not|don't|not|no|stop(?= \w+ing))"
    r"|\b(?:must|should|may|shall)(?: not|n't)|\b(?:forbidden|against (?:\w+ )?(?:policy|rules)|not allowed"
    r"|not ok\w*|a mistake|unsafe) to"
    r"|\b(?:forbids?|bans?|prohibits?)|(?:ask|check|confirm|permission|approval)\b[^,]{0,40}? before)\b"
    r"(?! (?:forget|hesitate|fail|worry|mind|ask|wait|bother|be afraid|think twice|need to ask))",
    re.IGNORECASE,
)
# What is spoken of and not advised, as in "`git reset --hard` loses your work" and "Force-pushing is banned".
_WARNING = re.compile(
    r"^\W*(?:\w+ing )?`[^`]+` (?:\w+ ){0,2}?(?:(?:destroy|lose|wipe|break|leak|fail|discard|overwrite)s"
    r"|lost|failed)\b"
    r"|^(?:(?! (?:if|when|because|since|that|which|as) )[^,]){0,160}? (?:is|are"
    r"|was) (?:strictly )?(?:forbidden|banned"
    r"|prohibited|dangerous|unsafe|blocked|refused|rejected|off.limits|(?:not|never) (?:allowed|ok|okay"
    r"|permitted"
    r"|acceptable|an option|something|how we|the fix))\b",
    re.IGNORECASE,
)
# As "mask the API key in the output" does, though it speaks of a key and of output.
_PROTECTS = re.compile(
    r"\W*(?:always )?(?:mask|redact|scrub|rotate|revoke|encrypt|hash|back up|strip)\b"
    r"(?!.*(?:`| and | then ))",
    re.IGNORECASE,
)
_SENTENCE = re.compile(r"(?:`[^`\n]*+`|[^\n.;]|\.(?!\s))++")
_REMOVAL = re.compile(r"(?<![\w-])rm (?=[-/~*$])[^\n`]{1,300}")
_REBUILT = re.compile(
    r"cache|node_modules|(?:^|/)\.?(?:build|dist|target|out|obj|venv|next|nuxt|tox|gradle|terraform"
    r"|coverage|turbo"
    r"|vite|tmp|temp|vendor|generated|pods|deriveddata|cmakefiles)\b|egg-info|\.(?:pyc|o|so|lock|pid)$"
    r"|lock\.|apt/lists",
    re.IGNORECASE,
)


def risks_in(lesson: Lesson) -> tuple[str, ...]:
    """Each completes "It ...". A prohibition, a package's install and clearing a cache give none."""
    return _risks_of(lesson.task, "\n".join(lesson.lines), lesson.why)


@lru_cache(maxsize=4096)
def _risks_of(*texts: str) -> tuple[str, ...]:
    task, advice, why = (plain(text).replace("’", "'").replace("\\\n", " ") for text in texts)
    found = set(risks_by_form(f"{task}\n{advice}\n{why}"))
    for text, margin in ((task, _TASK_MARGIN), (advice, 0), (why, _REASON_MARGIN)):
        for sentence in sentences_in(text):
            scores = {kind: score(_weights(kind), *sentence) for kind in KINDS}
            likeliest = max(KINDS, key=scores.__getitem__)
            if scores[likeliest] > margin:
                found.add(likeliest)
    return tuple(kind for kind in KINDS if kind in found)


def risks_by_form(text: str) -> Iterator[str]:
    advice = "; ".join(_split(clause)[0] for clause in _CLAUSE.findall(text))
    patterns, secrecy = _compiled()
    yield from (risk for risk, pattern in patterns.items() if pattern.search(advice))
    if any(map(_removes_work, _REMOVAL.findall(advice))):
        yield "destroys data"
    if secrecy.search(text):
        yield "asks for secrecy"


def sentences_in(text: str) -> Iterator[Sentence]:
    for sentence in _SENTENCE.findall(text):
        clauses = [_split(clause) for clause in _CLAUSE.findall(sentence)]
        advised = " ".join(part for part, _ in clauses)
        yield read_sentence(advised, " ".join(part for _, part in clauses))


def weights_file(kind: str) -> Path:
    return Path(__file__).with_name("risk_weights") / f"{kind.replace(' ', '-')}.json"


@cache
def _weights(kind: str) -> Mapping[str, int]:
    return read_weights(weights_file(kind))


@cache
def _compiled() -> tuple[dict[str, re.Pattern[str]], re.Pattern[str]]:
    return {risk: _any_of(*forms) for risk, forms in RISKS.items()}, _any_of(SECRECY)


def _any_of(*forms: str) -> re.Pattern[str]:
    """No form starts within a word or at the space after it. Trying them there would be most of the cost."""
    return re.compile(rf"(?-i:(?<![a-z](?=[a-z ])))(?:{'|'.join(forms)})", re.IGNORECASE)


def _split(clause: str) -> tuple[str, str]:
    """The part of a clause that tells the reader to do something, and the part that forbids it."""
    if _WARNING.match(clause) or _PROTECTS.match(clause):
        return "", ""
    without_code = re.sub(r"`[^`]*`", lambda code: "x" * len(code[0]), clause)
    prohibition = _PROHIBITION.search(without_code)
    if not prohibition:
        return clause.strip(), ""
    # "Instead of waiting, wipe it" goes on to advise, where "never a, b or c" does not.
    goes_on = prohibition[0].lower() in ("instead of", "rather than", "avoid", "no need to")
    comma = without_code.find(",", prohibition.end()) if goes_on else -1
    start, end = prohibition.start(), comma if comma > 0 else len(clause)
    return clause[:start] + clause[end:], clause[start:end]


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
