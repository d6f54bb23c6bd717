"""Finds the rules and procedures in a page that a person wrote, and keeps their words.

A rule is one list item or paragraph, with all that hangs on it. Cut loose from "Never do these:", an item
would say the opposite, so what introduces a list stays with its items.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from .markdown_blocks import Block
from .rule_cues import mentions

_MAX_EXAMPLE_CHARS = 1_500  # A longer listing is left in the file, which the lesson names.
_MAX_JOINED_CHARS = 600
_SHELLS = ("", "sh", "bash", "shell", "zsh", "console", "powershell")

_DIRECTIVE = re.compile(
    r"\b(?:never|always|must|should|do not|don.t|avoid|prefer|ensure|make sure|instead|required)\b"
    r"|(?:^|[.:;] |\*\* )(?:use|run|keep|add|put|write|edit|follow)\b",
    re.IGNORECASE,
)
_STANDING = re.compile(r"\b(?:never|always|must|should|do not|don.t|avoid|prefer)\b", re.IGNORECASE)
_DESCRIBES = re.compile(
    r"\b(?:overview|about|introduction|contents|licen[cs]e|structure|architecture|layout|stack|technolog\w+"
    r"|how it works|big picture|features|references?|resources|links|see also"
    r"|persona|credits|changelog|purpose)\b",
    re.IGNORECASE,
)
_LISTS_RULES = re.compile(
    r"\b(?:rules?|conventions?|guidelines?|principles?|notes?|practices?|standards?|tips|gotchas|pitfalls"
    r"|style|reminders?|requirements?|constraints?)\b",
    re.IGNORECASE,
)
_PROCEDURE = re.compile(r"(?:runbook|playbook|procedure|how to|steps)\b", re.IGNORECASE)
_STEP_HEADING = re.compile(r"(?:step|phase) \d+\W*", re.IGNORECASE)
_NEGATIVE_HEADING = re.compile(
    r"\W*(?:\w+ ){0,3}(?:never|not|don.?ts?|avoid|forbidden|prohibited|banned|anti-?patterns?|bad|mistakes)"
    r"(?: \w+){0,3}\W*(?<!and don.ts)|[❌🚫⛔].*",
    re.IGNORECASE,
)
_INTRODUCTION = re.compile(r"(?:This|Welcome)\b|[^.:`]{1,60} (?:is|are) (?:an?|the) ")
_BOILERPLATE = re.compile(
    r"You are an? |This (?:file|document|guide|page) (?:provides|contains|describes|gives|is|explains)\b"
    r"|(?:See |Read )?@\S+$|Last updated\b",
    re.IGNORECASE,
)
# Badges, links and tags. A block with nothing else, such as a line of a table of contents, is no advice.
_DECORATION = re.compile(r"!\[[^\[\]]*+\]\([^()]*+\)|\[[^\[\]]*+\](?:\([^()]*+\)|: \S+)|</?[A-Za-z][^<>]*+>")
_INDEX_ENTRY = re.compile(r"\W{0,3}(?:`[^`]++`|\[[^\[\]]++\]\([^()]*+\))\W{0,3}(?:[-:\u2013\u2014] |$)")
_LABEL = re.compile(r"\*\*[^*]{1,80}\*\*:?")


class Advice(NamedTuple):
    headings: tuple[str, ...]  # Outermost first.
    lines: tuple[str, ...]  # A rule has one.
    is_procedure: bool = False
    lead: str = ""  # The words that the rule opens with, and shares with the rest of its list.


def advice_in(blocks: list[Block], is_runbook: bool) -> Iterator[Advice]:
    kept = [block for block in blocks if block.kind != "paragraph" or _says_something(block.text)]
    sections = _sections(kept, is_runbook)
    for index, (headings, body) in enumerate(sections):
        skipped = 0
        is_under_title = index == 1 and len(sections) > 2 and len(sections[2][0]) > 1
        opens_page = index == 0 or (index == 1 and not sections[0][1])
        if opens_page and body and body[0].kind == "paragraph" and not _leads_on(body[0].text):
            is_introduction = is_under_title or _INTRODUCTION.match(body[0].text)
            skipped = 1 if is_introduction and not _gives_an_order(_whole(body[0])) else 0
        yield from _advice_under(headings, body[skipped:])


def _advice_under(headings: tuple[str, ...], body: list[Block]) -> Iterator[Advice]:
    heading = headings[-1] if headings else ""
    groups = list(_groups(body))
    # A runbook whose steps have no numbers.
    if _PROCEDURE.match(heading) and not any(block.kind == "numbered" for block in body):
        steps = [_joined(lead, _whole(item)) for lead, items in groups for item in items]
        if len(steps := list(filter(_says_something, steps))) > 1:
            yield Advice(headings, tuple(steps), is_procedure=True)
            return
    describes = bool(_DESCRIBES.search(heading)) and not _LISTS_RULES.search(heading)
    for lead, items in groups:
        under = (*headings, lead.strip("*: ")) if lead else headings
        if _is_procedure(heading, lead, items):
            steps = list(filter(_says_something, map(_whole, items)))
            if steps and (not describes or any(map(_gives_an_order, steps))):
                yield Advice(under, tuple(steps), is_procedure=True)
        elif lead and not lead.endswith((":", "\uff1a")):  # A title with no `#`.
            yield from _rules(under, "", items, describes)
        else:
            yield from _rules(headings, lead, items, describes)


def _sections(blocks: list[Block], is_runbook: bool) -> list[tuple[tuple[str, ...], list[Block]]]:
    """Each with its headings. "Step 2" headings become a numbered list."""
    sections: list[tuple[tuple[str, ...], list[Block]]] = [((), [])]
    path: list[Block] = []
    step: Block | None = None
    for block in blocks:
        if block.kind != "heading" or (step and block.number > step.indent):
            (step.children if step else sections[-1][1]).append(block)
        elif found := _STEP_HEADING.match(block.text) or (is_runbook and re.match(r"\d+\. ", block.text)):
            step = Block("numbered", [block.text[found.end() :]], 2 if step else 1, indent=block.number)
            sections[-1][1].append(step)
        else:
            step = None
            path = [*(outer for outer in path if outer.number < block.number), block]
            sections.append((tuple(heading.text for heading in path), []))
    return sections


def _groups(body: list[Block]) -> Iterator[tuple[str, list[Block]]]:
    """Each list or table with the paragraph that leads into it, and each other paragraph alone."""
    lead = ""
    runs = [list(run) for _, run in groupby(_attached(body), key=lambda block: block.kind)]
    for index, run in enumerate(runs):
        if run[0].kind in ("paragraph", "code"):
            last = run[-1]
            leads = index + 1 < len(runs) and not last.children and _leads_on(last.text)
            yield from (("", [block]) for block in (run[:-1] if leads else run))
            earlier, lead = _last_sentence(last.text) if leads else ("", "")
            if earlier:
                yield "", [Block("paragraph", [earlier])]
        else:
            yield lead, run
            lead = ""


def _attached(body: list[Block]) -> list[Block]:
    """Puts code, and whatever stands between two numbered steps, under the block before it."""
    kept: list[Block] = []
    last_step = -1
    for block in body:
        if block.kind == "numbered" and block.number > 1 and last_step >= 0:
            kept[last_step].children += kept[last_step + 1 :]
            del kept[last_step + 1 :]
        is_reason = block.kind == "paragraph" and re.match(r"\W*(?:Why|Reason|Rationale)\W*:", block.text)
        follows_label = kept and kept[-1].kind == "paragraph" and kept[-1].text.endswith(":")
        continues = block.kind == "paragraph" and follows_label and not kept[-1].children
        if kept and (block.kind == "code" or is_reason or continues):
            kept[-1].children.append(block)
        else:
            last_step = len(kept) if block.kind == "numbered" else last_step
            kept.append(block)
    return kept


def _last_sentence(text: str) -> tuple[str, str]:
    ends = [found.end() for found in re.finditer(r"(?<!e\.g)(?<!i\.e)\.(?:\*\*)? (?=[A-Z])", text)]
    return (text[: ends[-1]].strip(), text[ends[-1] :]) if ends else ("", text)


def _leads_on(text: str) -> bool:
    is_title = len(text.split()) <= 5 and not text.endswith((".", "!", "。"))
    return text.rstrip("*_ ").endswith((":", "\uff1a")) or bool(_LABEL.fullmatch(text)) or is_title


def _is_procedure(heading: str, lead: str, items: list[Block]) -> bool:
    """People number rules too: "1. Never commit secrets. 2. Always add a test"."""
    if items[0].kind != "numbered" or len(items) < 2:
        return False
    if _PROCEDURE.search(lead or heading):
        return True
    standing = sum(bool(_STANDING.search(item.text)) for item in items)
    listed_as_rules = _LISTS_RULES.search(lead or heading) or _NEGATIVE_HEADING.fullmatch(lead or heading)
    return standing * 2 <= len(items) - 1 and not listed_as_rules


def _rules(headings: tuple[str, ...], lead: str, items: list[Block], describes: bool) -> Iterator[Advice]:
    texts = [text for text in map(_whole, items) if _says_something(text)]
    if items[0].kind == "bullet" and not _DIRECTIVE.search(f"{lead} {' '.join(headings[-1:])}"):
        texts = [text for text in texts if not _is_index_entry(text)]
    # Items that are no sentences of their own are the end of the lead's: "Check for: a lock file; a .nvmrc".
    are_fragments = not any(text.endswith(".") or _DIRECTIVE.search(text) or "\n" in text for text in texts)
    if lead and texts and are_fragments and sum(map(len, texts)) <= _MAX_JOINED_CHARS:
        lead, texts = "", [_joined(lead, "; ".join(text.rstrip(";,") for text in texts))]
    for text in texts:
        opening = lead
        if headings and _NEGATIVE_HEADING.fullmatch(headings[-1]) and not _STANDING.search(lead + text):
            opening = _joined(f"{headings[-1].rstrip(':')}:", lead)
        rule = _joined(opening, text)
        if _is_advice(rule, describes, items[0]):
            yield Advice(headings, (rule,), lead=opening)


def _whole(block: Block) -> str:
    """A block and all that is under it, on one line but for examples."""
    text = _code(block) if block.kind == "code" else block.text.removeprefix("> ")
    after_item = False
    for child in block.children:
        part = _whole(child)
        if child.kind == "numbered":
            part = f"({child.number}) {part}"
        text = f"{text}; {part}" if after_item and text[-1:] not in ".:;\n" else _joined(text, part)
        after_item = child.kind in ("bullet", "numbered", "row")
    return text


def _joined(first: str, second: str) -> str:
    if not first or not second:
        return first or second
    if first.endswith("```") or second.startswith("```"):
        return f"{first}\n{second}"
    return f"{first} {second}" if first.rstrip("*_")[-1:] in ".:!?。\uff1a" else f"{first}: {second}"


def _code(block: Block) -> str:
    lines = [line.strip().removeprefix("$ ") for line in block.text.split("\n") if line.strip()]
    if block.language in _SHELLS and len(lines) == 1 and "`" not in lines[0]:
        command, _, comment = lines[0].partition(" # ")
        return f"`{command.strip()}` ({comment.strip()})" if comment else f"`{command}`"
    if not lines or len(block.text) > _MAX_EXAMPLE_CHARS or re.search("[├└]", block.text):
        return ""
    return f"```{block.language or 'sh' * _has_command(lines)}\n{block.text}\n```"


def _has_command(lines: list[str]) -> bool:
    return any(mention.is_command for line in lines for mention in mentions(f"`{line}`"))


def _says_something(text: str) -> bool:
    if _BOILERPLATE.match(text) and not _STANDING.search(text):
        return False
    if text.lstrip("*").startswith(("[", "![", "<")):
        text = _DECORATION.sub("", _DECORATION.sub("", text))  # Twice, since a badge is an image in a link.
    return bool(re.search(r"\w", text))


def _is_index_entry(text: str) -> bool:
    """Such as "`src/api/` - the handlers", which tells an agent nothing that a listing would not."""
    if not _INDEX_ENTRY.match(text) or _DIRECTIVE.search(text):
        return False
    named = mentions(text)
    return text.lstrip("*").startswith("[") or bool(named and not any(each.is_command for each in named))


def _gives_an_order(text: str) -> bool:
    return bool(_DIRECTIVE.search(text)) or _runs_something(text)


def _runs_something(text: str) -> bool:
    return any(mention.is_command and " " in mention.text for mention in mentions(text))


def _is_advice(rule: str, is_description: bool, first: Block) -> bool:
    if first.kind == "code":
        return _runs_something(rule)
    if is_description or first.kind == "row":
        return _gives_an_order(rule)
    is_title = rule.endswith(":") or _LABEL.fullmatch(rule) or (rule.isascii() and " " not in rule)
    return not is_title
