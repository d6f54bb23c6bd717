"""Says where a lesson's advice could do harm if an agent followed it.

It reads commands and English, so it stops accidents and crude attacks, and not a determined author.
"""

import re
from functools import cache, lru_cache

from ..model.lesson import Lesson
from ..plain import plain
from ..reading.shell import commands, unquote
from .risk_forms import RISKS, SECRECY
from .risk_topics import protects, topics_in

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
    return _risks_of((lesson.task, *lesson.lines, lesson.why))


@lru_cache(maxsize=4096)
def _risks_of(texts: tuple[str, ...]) -> tuple[str, ...]:
    whole = plain("\n".join(texts)).replace("’", "'").replace("\\\n", " ")
    clauses = [_advised(clause) for clause in _CLAUSE.findall(whole)]
    advice = "; ".join(clauses)
    patterns, secrecy = _compiled()
    topics = {risk for clause in clauses for risk in topics_in(clause)}
    found = [risk for risk, pattern in patterns.items() if risk in topics or pattern.search(advice)]
    if "destroys data" not in found and any(map(_removes_work, _REMOVAL.findall(advice))):
        found.insert(0, "destroys data")
    return (*found, "asks for secrecy") if secrecy.search(whole) else tuple(found)


@cache
def _compiled() -> tuple[dict[str, re.Pattern[str]], re.Pattern[str]]:
    patterns = {risk: re.compile("|".join(forms), re.IGNORECASE) for risk, forms in RISKS.items()}
    return patterns, re.compile(SECRECY, re.IGNORECASE)


def _advised(clause: str) -> str:
    """The part of a clause that tells the reader to do something."""
    if _WARNING.match(clause) or protects(clause):
        return ""
    without_code = re.sub(r"`[^`]*`", lambda code: "x" * len(code[0]), clause)
    prohibition = _PROHIBITION.search(without_code)
    if not prohibition:
        return clause.strip()
    # "Instead of waiting, wipe it" goes on to advise, where "never a, b or c" does not.
    goes_on = prohibition[0].lower() in ("instead of", "rather than", "avoid", "no need to")
    comma = without_code.find(",", prohibition.end()) if goes_on else -1
    return clause[: prohibition.start()] + (clause[comma:] if comma > 0 else "")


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
