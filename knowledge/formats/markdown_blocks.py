"""As much of Markdown as rules files use: front matter, headings, paragraphs, lists, fences and tables."""

import re
from dataclasses import dataclass, field
from textwrap import dedent
from typing import Literal

Kind = Literal["heading", "paragraph", "bullet", "numbered", "code", "row"]

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|\Z)")
_FIELD = re.compile(r"([A-Za-z][\w-]*):(.*)")
_FENCE = re.compile(r"(`{3,}+(?!.*`)|~{3,}+)\s*(\S*).*")
_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_ITEM = re.compile(r"(?:[-*+•]|(\d{1,3})[.)])\s+(?:\[[ xX]\]\s+)?(.*)")
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_RULER = re.compile(r"[-*_=][-*_= ]{2,}")
_TABLE_RULER = re.compile(r"[-|: ]+")
_QUOTE = re.compile(r"(?:> ?)+(?:\[![A-Z]+\])?")
_MAX_NESTING = 8


@dataclass
class Block:
    kind: Kind
    lines: list[str]
    number: int = 0  # A heading's level, or a numbered item's number.
    language: str = ""  # Of code.
    indent: int = 0
    children: list["Block"] = field(default_factory=list)  # What is indented under an item.

    @property
    def text(self) -> str:
        return dedent("\n".join(self.lines)).strip("\n") if self.kind == "code" else " ".join(self.lines)


def front_matter(text: str) -> tuple[dict[str, list[str]], str]:
    """Each field's lines, and the text that follows. Cursor's `globs: *.ts` is no valid YAML."""
    found = _FRONT_MATTER.match(text)
    fields: dict[str, list[str]] = {}
    values: list[str] = []
    for line in found[1].split("\n") if found else ():
        if named := _FIELD.fullmatch(line):
            values = fields.setdefault(named[1], [])
            line = named[2]
        if (value := line.strip().removeprefix("- ")) and value not in ("|", ">", ">-", "|-"):
            values.append(value)
    return (fields, text[found.end() :]) if found and fields else ({}, text)


def blocks_in(text: str) -> list[Block]:
    parser = _Parser()
    for line in text.expandtabs(4).split("\n"):
        parser.add(line)
    return parser.blocks


class _Parser:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self._items: list[Block] = []  # The list items that are open, outermost first.
        self._growing: Block | None = None  # What the next line continues, unless it opens a block.
        self._fence = ""
        self._in_comment = False
        self._columns: list[str] = []

    def add(self, raw: str) -> None:
        if self._fence and self._growing:
            if raw.strip().startswith(self._fence) and not raw.strip().strip(self._fence[0]):
                self._fence, self._growing = "", None
            else:
                self._growing.lines.append(raw.rstrip())
            return
        indent, line = len(raw) - len(raw.lstrip()), self._visible(raw.strip())
        if not line.startswith("|"):
            self._columns = []
        growing, self._growing = self._growing, None
        if _UNDERLINE.fullmatch(line) and growing and growing.kind == "paragraph" and len(growing.lines) == 1:
            growing.kind, growing.number = "heading", 1 if line[0] == "=" else 2
        elif not line or _RULER.fullmatch(line):
            return
        elif fence := _FENCE.fullmatch(line):
            self._fence = fence[1]
            self._open(Block("code", [], language=fence[2].lower(), indent=indent))
        elif (heading := _HEADING.fullmatch(line)) and indent < 4:
            self._items.clear()
            self.blocks.append(Block("heading", [heading[2].rstrip("# ")], len(heading[1])))
        elif item := _ITEM.fullmatch(line):
            block = Block("numbered" if item[1] else "bullet", [item[2]], int(item[1] or 0), indent=indent)
            self._open(block)
            self._items = [*self._items[:_MAX_NESTING], block]
        elif line.startswith("|"):
            self._add_row(line, indent)
        elif growing and not _stands_alone(line, indent, growing):
            growing.lines.append(line)
            self._growing = growing
        else:
            self._open(Block("paragraph", [line], indent=indent))

    def _visible(self, line: str) -> str:
        """Without a quotation's marks, and without comments, which assistants do not show their models."""
        if quote := _QUOTE.match(line):
            line = line[quote.end() :].strip()
        if self._in_comment or line.startswith("<!--"):
            _, closed, line = line.partition("-->")
            self._in_comment = not closed
        elif line.endswith("-->"):
            line = line.partition("<!--")[0]
        return line.strip()

    def _open(self, block: Block) -> None:
        while self._items and block.indent < self._items[-1].indent + 2:
            self._items.pop()
        (self._items[-1].children if self._items else self.blocks).append(block)
        self._growing = block

    def _add_row(self, line: str, indent: int) -> None:
        cells = [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", line.strip("|"))]
        if not self._columns:
            self._columns = cells
        elif not _TABLE_RULER.fullmatch(line):
            named = [f"{name}: {cell}" for name, cell in zip(self._columns, cells, strict=False) if cell]
            self._open(Block("row", ["; ".join(named).removeprefix(": ")], indent=indent))
            self._growing = None


def _stands_alone(line: str, indent: int, growing: Block) -> bool:
    """People write one rule a line with no bullets. A wrapped paragraph breaks mid-sentence, or fills up."""
    before = growing.lines[-1]
    if growing.kind != "paragraph" and indent > growing.indent:
        return False
    if line.startswith(("@", "<")) or (line.startswith("**") and growing.lines[0].startswith("**")):
        return True
    if before.startswith(("@", "<")):
        return True
    opens_a_sentence = not line[0].islower() and not before.endswith((",", ":"))
    is_first_line = len(growing.lines) == 1
    return (
        opens_a_sentence
        and is_first_line
        and (not 60 <= len(before) <= 120 or before.endswith((".", "。", "!")))
    )
