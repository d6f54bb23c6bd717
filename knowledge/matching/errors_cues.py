"""Reads what a lesson says of its error: which words an output must show, and which may differ."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from ..model.lesson import MAX_CUE_CHARS, Lesson
from ..reading.errors import failure_of_program
from ..reading.signatures import COMPLAINT, signature_of
from ..reading.words import overlap
from .errors_words import COMMONPLACE, ERROR_CODE, Sort, Word, tidy, words_of

# What people write around an error: "pip fails with X", "Fix X", "X when importing cv2", "X on macOS".
_LEAD_IN = re.compile(
    r"[^:'\"]{0,80}?\b(?:(?:fail(?:s|ed|ing)?|dies|crash(?:es)?|stops|aborts|exits|breaks|errors(?: out)?)"
    r"(?: [^:'\"]{0,30}?)??(?: with| because(?: of)?|:)|(?:say|give|throw|raise|report|print|show|get|hit)s:?"
    r"|complains(?: about| that)?:?) (?:an? |the )?(?:error:? )?"
    r"|(?:how to )?(?:fix(?:ing)?|resolv(?:e|ing)|handl(?:e|ing)|getting|seeing|(?:if|when) you (?:see|get))"
    r":? (?:an? |the )?(?:error:? )?",
    re.IGNORECASE,
)
_CIRCUMSTANCE = re.compile(
    r",? \(?(?:(?:when|while|after|during) (?:[^:'\"`]|`[^`]*`)+"
    r"|(?:error|failure) (?:from|in|with) [\w ]+"
    r"|(?:in|on|under|with|inside) (?:the |an? )?(?:[A-Z][A-Za-z]+|macOS)(?: [\w.+]+){0,2}\)?\.?)$"
)
# "pandas AttributeError: X", "SQLAlchemy 2: X" and "git push rejected: X", but not "jq: not found".
_LABEL = re.compile(
    r"(?:[\w.+-]+:? ){1,4}?(?=[A-Z]\w+(?:Error|Exception)\b)|(?:[A-Z]\w*|\w+(?: [\w.]+){1,3}): "
)
# Where a remark, or a second sentence, starts.
_AFTERTHOUGHT = re.compile(r" \((?=[^()]*\)\.?$)|(?<=[a-z'\"`])\. (?=[A-Z])")
_QUOTATION = re.compile(r"""(?<!\w)(?:`([^`]+)`|"([^"]+)"|'([^']+)')(?!\w)""")
# For text in lower case: ignoring case would take four times as long, over every lesson of a catch-up.
_TROUBLE = re.compile(
    rf"{COMPLAINT.pattern}"
    r"|n't\b|undefined|undeclared|unexpected|unresolved|unsupported|unbound|unauthori|forbidden|mismatch"
    r"|\bbad\b|broken|too (?:many|long|large)|out of|locked|killed|panic|exception|deprecated|timeout"
    r"|expired|incompatible|corrupt|dubious|violat|overflow|expected|reset by|read-only|ambiguous"
    r"|fehler|erreur|ошибк|错误|失败|无法|エラー|失敗|오류"
)
_SIGNED = re.compile(r"[a-z/][\w./-]*: ")  # As a program signs its messages.
_REQUEST = re.compile(
    r"(?:add|write|create|make|implement|run|use|update|change|remove|set|deploy|review|test|check|find|log"
    r"|return|report|keep|put|never|always|do not|don't|avoid|debug|investigate|refactor) [^:]*$",
    re.IGNORECASE,
)
# In such an error the file is the subject. In any other it only says where.
_ABOUT_A_FILE = re.compile(
    r"no such file|permission denied|not found|(?:not|n't|to) (?:exist|find|open|load|access|read|stat)",
    re.IGNORECASE,
)
_SOURCE_FILE = re.compile(r"[\w./-]+\.(?:py|[cm]?[jt]sx?|sh|c|cc|cpp|rs|go|rb|java|php)")
_BEFORE_A_PLACE = re.compile(r"(?:\b(?:in|in file|at|from|by|under) ['\"`]?|\()$")
_BEFORE_A_PORT = re.compile(r"(?:\bport\W{1,3}|(?:[\w\]:]):|\d', )$", re.IGNORECASE)
_BEFORE_A_CODE = re.compile(r"\b(?:status|code|error|http\S*|signal|response)\W{1,3}$|\w-$", re.IGNORECASE)
_STATUS = re.compile(r"[45]\d\d:? \(?[A-Z]")
_ABOUT_DATA = re.compile(r"\b(?:string|literal|data|input)\b")
_ABOUT_A_SESSION = re.compile(r"branch|@|process|pid")


@dataclass(frozen=True, slots=True)
class Template:
    """`needed` must appear in this order. `loose` may differ, unless the lesson's advice names it."""

    needed: tuple[Word, ...]
    loose: tuple[Word, ...]
    open_before: frozenset[int]  # The places in `needed` before which anything may stand.
    ports: frozenset[str]  # These must appear too, but anywhere.
    # Its last words, if they look like a person's: "when importing cv2". A line that goes on as they start
    # shows that they are the program's, as in `(reading 'map')`.
    remark: tuple[Word, ...] = ()

    @property
    def is_commonplace(self) -> bool:
        """Such as `<path>: Permission denied`, which is only an answer if it is all that the line says."""
        return all(word.sort is Sort.CLASS or word.text in COMMONPLACE for word in self.needed)

    @property
    def is_specific(self) -> bool:
        """Enough to stand without the prose around it, unlike the end of "Redis: connection refused"."""
        says_enough = len(self.needed) > 2 or any(word.is_rare or word.quoted for word in self.needed)
        return says_enough and not (self.is_vague or self.is_commonplace)

    @property
    def is_vague(self) -> bool:
        told = [word for word in self.needed if word.sort is not Sort.CLASS]
        if not told:  # `AssertionError` says nothing, and `SSLCertVerificationError` a good deal.
            return not any(len(re.findall("[A-Z][a-z]", word.typed)) > 3 for word in self.needed)
        if len(self.needed) == 1:
            return not (told[0].is_rare and re.search(r"[-_\d]|.[A-Z]|[^ -~]{4}", told[0].typed))
        if self.is_commonplace and not any(word.quoted for word in told):
            is_a_whole_line = bool(self.open_before) or len(told) < len(self.needed)
            return len(told) < 2 or not is_a_whole_line or any(word.text == "failed" for word in told)
        return False


def error_cues(lesson: Lesson) -> tuple[str, ...]:
    """The errors that it answers: its own cues, or for a lesson with none, the error that its task quotes."""
    if lesson.when or lesson.kind in ("rule", "workflow"):
        return lesson.when.errors
    cue = _error_in(lesson.task, is_a_fix=lesson.kind == "fix")
    return (cue,) if cue and not template_of(cue).is_vague else ()


@lru_cache(maxsize=4096)
def _error_in(task: str, is_a_fix: bool) -> str:
    task = tidy(_telling_line(task))
    if (label := _LABEL.match(task)) and not re.search(r"(?:Error|Exception|Warning): $", label[0]):
        rest = task[label.end() :]
        if _sounds_wrong(rest) and template_of(rest).is_specific:
            task = rest
    failure = failure_of_program(task, False)
    lead_in = _LEAD_IN.match(task)
    if failure and failure.signature and not lead_in:
        return task
    rest = task[lead_in.end() :] if lead_in else task
    for quotation in _QUOTATION.finditer(rest):
        quoted = quotation[quotation.lastindex or 0]
        is_whole = quotation.start() == 0 and bool(lead_in) and " " in quoted
        if is_whole or ERROR_CODE.fullmatch(quoted) or (quoted.count(" ") > 1 and _sounds_wrong(quoted)):
            return quoted
    if lead_in and re.match(r"(?i)how|fix|resolv|handl", task):  # "Fix the login page" names no error.
        return rest if is_a_fix or _sounds_wrong(rest) else ""
    if lead_in and template_of(rest).is_specific:
        return rest
    return task if is_a_fix or (_sounds_wrong(task) and not _REQUEST.match(task)) else ""


def _sounds_wrong(text: str) -> bool:
    return bool(_TROUBLE.search(text.lower()) or _SIGNED.match(text) or ERROR_CODE.search(text))


def _telling_line(text: str) -> str:
    """Of a pasted traceback or log, the line that says what is wrong."""
    lines = [line.strip()[:MAX_CUE_CHARS] for line in text.splitlines() if line.strip()]
    if len(lines) > 1 and (failure := failure_of_program(text, True)) and failure.signature:
        signature = re.sub(r"<\w+>", "", failure.signature)
        best = max(reversed(lines), key=lambda line: overlap(signature, line))
        return best if overlap(signature, best) == 1 else failure.signature
    return " ".join(lines)[:MAX_CUE_CHARS]


@lru_cache(maxsize=4096)
def template_of(cue: str) -> Template:
    line = tidy(_telling_line(cue))
    whole = _template(line, len(line))
    for ending in filter(None, (_AFTERTHOUGHT.search(line), _CIRCUMSTANCE.search(line))):
        shorter = _template(line, ending.start())
        rest = whole.needed[len(shorter.needed) :]
        adds_a_subject = len(shorter.needed) < 3 or any(word.is_a_name for word in rest)
        if shorter.is_specific and not (ending.re is _AFTERTHOUGHT and adds_a_subject):
            return shorter if ending[0] == ". " else replace(shorter, remark=rest)
    return whole


def _template(line: str, end: int) -> Template:
    needed: list[Word] = []
    loose, open_before, ports = [], set(), set()
    # A suggestion depends on the program's version, and on what else is in scope.
    end = min(end, hint.start()) if (hint := re.search(r"(?i)\W did you mean", line)) else end
    data = _data_in(line)
    for word in words_of(line[:end]):
        before = line[max(0, word.start - 20) : word.start]
        if word.sort is Sort.NUMBER and len(word.text) > 1 and _BEFORE_A_PORT.search(before):
            ports.add(word.text)
            while needed and needed[-1].text in ("port", "on"):
                needed.pop()
            open_before.add(len(needed))
        elif _is_needed(word, before, line) and not any(word.start in span for span in data):
            needed.append(word)
        else:
            open_before.add(len(needed))
            loose.append(word)
    return Template(tuple(needed), tuple(loose), frozenset(open_before), frozenset(ports))


def _is_needed(word: Word, before: str, line: str) -> bool:
    if word.sort is Sort.NUMBER:
        return bool(word.quoted or _BEFORE_A_CODE.search(before) or _STATUS.match(line, word.start))
    if word.sort is Sort.PATH:
        is_speaker = word.start == 0 and "bin/" in word.typed and line.count(": ") > 1
        return bool(_ABOUT_A_FILE.search(line)) and not (is_speaker or _BEFORE_A_PLACE.search(before))
    if _SOURCE_FILE.fullmatch(word.typed):  # `bad byte in file a.py` and `a.sh: line 3: ...` only say where.
        speaks = line.startswith((": line ", ": error", ": fatal"), word.start + len(word.typed))
        return not (speaks or _BEFORE_A_PLACE.search(before))
    return word.sort in (Sort.WORD, Sort.CLASS)


def _data_in(line: str) -> list[range]:
    """Where the line shows what the program was working on, such as the text that was not a number."""
    if not (_ABOUT_DATA.search(line) or _ABOUT_A_SESSION.search(line.lower())):
        return []  # A signature is slow to make.
    spans = []
    for value, slot in signature_of(line)[1].items():
        is_data = slot == "<value>" and _ABOUT_DATA.search(line.partition(value)[0])
        if is_data or slot in ("<branch>", "<user>@<host>", "<pid>"):
            found = re.finditer(rf"(?<!\w){re.escape(value)}(?!\w)", line)
            spans += [range(*place.span()) for place in found]
    return spans
