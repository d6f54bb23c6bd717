"""The commands and paths that a written rule names, and which of them it forbids.

A wrong `forbids` stops an agent from doing the right thing, so it is set only for a flat prohibition.
Any other mention is a plain cue, which only brings the rule up.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..reading.programs import UNMISTAKABLE, WELL_KNOWN
from ..reading.words import vocabulary

_CODE_KEYWORDS = vocabulary(
    "import from use using const let var fn def func function class type pub async await new return export "
    "if for while match impl mod extern static struct enum throw raise with as"
)
_MENTION = re.compile(
    rf"(?<!`)`(?P<span>[^`\n]{{1,300}})`(?!`)|(?<![\w./@-])(?P<tool>{'|'.join(sorted(UNMISTAKABLE))})"
    r"(?![\w/-]|\.\w)|(?<![^\s(])(?P<path>[\w.-]++(?:/[\w.*-]++)+)"
)
_SHELL_FENCE = re.compile(r"^```(?:sh|bash|shell|zsh|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)
_FENCE = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)
_SETTING = re.compile(r"[A-Za-z_]\w*=\S*")
_PLAIN_WORD = re.compile(r"[a-z][\w:-]*")
_SCRIPT = re.compile(r"\./[\w./-]+|(?:[\w-]+/)*(?:scripts?|bin|tools)/[\w./-]+")
_PLACEHOLDER = re.compile(r"[<>\[\]{}$*…|&;]|\.\.\.")
_PATH = re.compile(r"[\w.*@-]+(?:/[\w.*@-]+)*/?")
_FILE = re.compile(
    r"(?:.*/)?(?:[\w.*-]*\.(?:[cm]?[jt]sx?|py|pyi|rs|go|rb|java|kt|swift|c|cc|cpp|h|hpp|cs|php|zig|vue|svelte|"
    r"s?css|html|mdx?|rst|txt|jsonc?|ya?ml|toml|ini|cfg|xml|lock|sql|proto|sh|tf|env|snap|mod|sum|prisma)"
    r"|\.(?:env[\w.]*|\w+ignore|\w+rc)|Makefile|Dockerfile|Gemfile|[Jj]ustfile)"
)
_FOLDER = re.compile(r".*/\**|(?:src|packages|apps|tests?)/.*")
# Packages, libraries such as Node.js, addresses, and a bare ending such as `.ts`.
_NO_PATH = re.compile(
    r"@|\.\./|[A-Z][a-z]+\.js\b|[\w.-]+\.(?:com|org|io|dev|net)/|process\.env"
    r"|\.(?!env|\w+(?:rc|ignore)$)[\w.]+(?:$|/\.)"
)

_NEVER = r"(?:never|do not|don.t|must not|mustn.t|should not|shouldn.t|avoid)(?: ever)?:?"
_BANS_COMMAND = re.compile(
    rf"(?:\b{_NEVER}(?: (?:use|using|run|running|call|invoke))?|(?:[,(]|\band|\bbut) ?not|\binstead of"
    r"|\brather than) (?:(?:plain|bare|raw) )?$",
    re.IGNORECASE,
)
_BANS_PATH = re.compile(
    rf"\b{_NEVER} (?:manually |directly |hand-)?(?:edit|modify|change|touch)(?:ing)? "
    r"(?:(?:any )?(?:files|anything) (?:in|under) )?$",
    re.IGNORECASE,
)
_GENERATED = re.compile(r" (?:is|are) (?:auto-?)?generated\b.{0,80}?(?:(?:never|not|n't) edit|[:;] edit `)")
_BEFORE_A_TOOL = re.compile(
    r"\b(?:use|using|run|with|never|not|avoid|prefer|instead of|than) $", re.IGNORECASE
)
_AND = re.compile(r",? (?:or|and|nor) |, |/| / ")
_FLAT_ENDING = re.compile(
    r"(?: (?:directly|manually|by hand|here|ever|at all|in this (?:repo|repository|project)))*"
    r"(?:$|[.;:!)]|, (?:use|run|edit|always|it|they|because|since)\b| [-\u2013\u2014(]|\u2014| because\b)",
    re.IGNORECASE,
)
CONDITION = re.compile(
    r"\b(?:if|when|whenever|unless|except|exception|without|only|before|after|until|while|during|outside)\b"
    r"|\?|(?:^|[.:>] )(?:on|in|for) (?!this (?:repo|project))",
    re.IGNORECASE,
)


class Mention(NamedTuple):
    is_command: bool
    text: str
    banned: bool = False  # The words around it say never to run it, or never to edit it.


def mentions(rule: str) -> list[Mention]:
    found = []
    for script in _SHELL_FENCE.findall(rule):
        found += [Mention(True, line) for line in script.split("\n") if _is_command(line, "")]
    text = _prose(rule)
    for run in _runs(text):
        before, after = text[max(run[0].start() - 60, 0) : run[0].start()], text[run[-1].end() :][:200]
        ends_flatly = bool(_FLAT_ENDING.match(after))
        for match in run:
            named = (match["span"] or match["tool"] or match["path"].rstrip(".")).strip()
            if match["tool"] and not _BEFORE_A_TOOL.search(before):  # As in "published to npm".
                continue
            if not match["path"] and _is_command(named, before):
                found.append(Mention(True, named, ends_flatly and bool(_BANS_COMMAND.search(before))))
            elif _is_path(named, quoted=bool(match["span"])):
                banned = (ends_flatly and _BANS_PATH.search(before)) or _GENERATED.match(after)
                found.append(Mention(False, named.removeprefix("./"), bool(banned)))
    return found


def command_words(command: str) -> list[str]:
    """Without a prompt, or the variables that are set before the program."""
    words = command.removeprefix("$ ").split()
    while words and _SETTING.fullmatch(words[0]):
        del words[0]
    return words


def leading_words(command: str) -> Iterator[str]:
    """Cues for a command line: `cd web && pnpm add <package>` gives `pnpm add`."""
    for part in re.split(r"&&|;|\|", command):
        words = command_words(part)
        if words and words[0] != "cd" and (_PLAIN_WORD.fullmatch(words[0]) or _SCRIPT.fullmatch(words[0])):
            length = 1
            while length < min(len(words), 3) and _PLAIN_WORD.fullmatch(words[length]):
                length += 1
            yield " ".join(words[:length])


def is_exact(command: str) -> bool:
    """Whether a cue can say just this. Cut to `git push`, `git push <remote> -f` would forbid too much."""
    return not _PLACEHOLDER.search(command) and command_words(command) == command.split()


def _prose(rule: str) -> str:
    """Without examples in fences, and without emphasis, which `**/*.py` in a code span is not."""
    return re.sub(r"(`[^`\n]*`)|\*\*|__", lambda found: found[1] or "", _FENCE.sub("", rule))


def _runs(text: str) -> list[list[re.Match[str]]]:
    """Mentions that are listed together, as in "never `npm` or `yarn`", share the words around them."""
    runs: list[list[re.Match[str]]] = []
    for match in _MENTION.finditer(text):
        if runs and _AND.fullmatch(text, runs[-1][-1].end(), match.start()):
            runs[-1].append(match)
        else:
            runs.append([match])
    split = []
    for run in runs:
        # A comma alone makes no list: in "instead of `npm`, `pnpm`." the second is the advice.
        has_conjunction = len(run) > 1 and text[run[-2].end() : run[-1].start()] != ", "
        split += [run] if has_conjunction else [[match] for match in run]
    return split


def _is_command(span: str, before: str) -> bool:
    program, *rest = command_words(span) or [""]
    is_run = bool(re.search(r"\b(?:run|running|execute):? $", before, re.IGNORECASE))
    if program in WELL_KNOWN or program == "cd":
        return True
    if _SCRIPT.fullmatch(program):
        return bool(rest) or is_run or program.endswith(".sh")
    if not re.fullmatch(r"[a-z][a-z\d-]*", program) or program in _CODE_KEYWORDS or "(" in span:
        return False
    return is_run or any(re.match(r"--?[a-z]", word) for word in rest)


def _is_path(span: str, quoted: bool) -> bool:
    if not _PATH.fullmatch(span) or _NO_PATH.match(span):
        return False
    return bool(_FILE.fullmatch(span) or (quoted and _FOLDER.fullmatch(span)))
