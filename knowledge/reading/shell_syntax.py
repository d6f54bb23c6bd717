"""Turns shell text into words and operators, in the order that they were typed.

tree-sitter-bash finds where each word, quotation, substitution and here-document ends. The shape of its tree
is not used: it hangs `2>&1` in `a && b 2>&1 | c` on all of `a && b`, and gives up on the structure after
`<<EOF 2>&1 |`, though its leaves are right in both.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from .words import vocabulary

_BASH = Language(tree_sitter_bash.language())
_MAX_PIPES = 4_000  # The parser takes quadratic time over a pipeline that is broken off: 29 s for 20,000.
# Each is one word, or a part of one, whatever it holds.
_WHOLE = vocabulary(
    "concatenation string raw_string ansi_c_string translated_string expansion simple_expansion number "
    "command_substitution process_substitution arithmetic_expansion variable_assignment brace_expression "
    "heredoc_body test_command"
)
_SEPARATORS = vocabulary("&& || | |& ; ;; ;& ;;& &")
_REDIRECTS = vocabulary("> >> >| &> &>> >& <& < <<< >&- <&-")
_UNSAID = vocabulary("comment heredoc_end << <<- ( )")


class Token(NamedTuple):
    kind: Literal["word", "separator", "redirect", "heredoc_start", "heredoc_body"]
    text: str  # A redirect has its descriptor, as in `2>`.


@lru_cache(maxsize=512)  # Actions, foresight and vetting each read every command of a run.
def tokens(text: str) -> tuple[Token, ...]:
    if text.count("|") > _MAX_PIPES:
        text = "|".join(text.split("|", _MAX_PIPES)[:_MAX_PIPES])
    source = text.replace("\r\n", "\n").encode(errors="replace") + b"\n"
    found: list[Token] = []
    end, descriptor, after_word = 0, "", False
    for node in _leaves(Parser(_BASH).parse(source).root_node):
        kind = node.type
        gap = source[end : node.start_byte].replace(b"\\\n", b"")
        typed = source[node.start_byte : node.end_byte].decode(errors="replace")
        end = node.end_byte
        if kind == "heredoc_body":
            # The parser leaves the first line's indentation out of the body.
            found.append(Token("heredoc_body", gap.rpartition(b"\n")[2].decode(errors="replace") + typed))
            continue
        starts_line = b"\n" in gap or typed.startswith("\n")
        if starts_line and found and found[-1].kind != "separator":
            found.append(Token("separator", "\n"))
        if gap.strip() == b"-":  # The parser drops the dash of `python - <<EOF`.
            found.append(Token("word", "-"))
        typed = typed.strip()
        touches_word, after_word = after_word and not gap, False
        if kind == ")" and node.parent and node.parent.type == "case_item":
            found.append(Token("separator", ";"))
        if kind in _UNSAID or not typed:
            continue
        if kind == "file_descriptor":
            descriptor = typed
        elif kind in _REDIRECTS:
            found.append(Token("redirect", descriptor + typed))
            descriptor = ""
        elif kind in _SEPARATORS:
            found.append(Token("separator", typed))
        elif kind == "heredoc_start":
            found.append(Token("heredoc_start", typed))
        elif kind == "test_command":
            found += [Token("word", word) for word in typed.split()]
        else:
            # A word comes in pieces where the parser met an error, such as a quote that is never closed.
            found.append(Token("word", found.pop().text + typed if touches_word else typed))
            after_word = True
    return tuple(found)


def _leaves(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type in _WHOLE or not node.child_count:
            if not node.is_missing:
                yield node
        elif node.children[0].type == "((":  # Arithmetic, in which `<<` and `>` mean something else.
            yield node.children[0]
        elif node.type == "case_item":  # Its patterns, up to the bracket, are no commands.
            children = node.children
            bracket = next((at for at, child in enumerate(children) if child.type == ")"), 0)
            pending += reversed(children[bracket:])
        else:
            pending += reversed(node.children)
