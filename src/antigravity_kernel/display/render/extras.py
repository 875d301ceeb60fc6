"""What models write that plain Markdown does not know: bare addresses, task lists and columns."""

import re

from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline

_SCHEME = re.compile(r"(?<![0-9A-Za-z])https?\Z", re.IGNORECASE)
# It ends at a space, or at punctuation of any script that no address holds.
_AFTER_SCHEME = re.compile(r"://[\w\[][^\s<>\"`\\\u2010-\u205e\u3000-\u303f\uff00-\uff65]{0,2000}")
_CLOSED_BY = {")": "(", "]": "["}

_BOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}

# Two spaces after the end of a sentence are a habit of typing, and no column.
_COLUMN_GAP = re.compile(r"[^\s.!?,;] {2,}\S|\S {3,}\S|\S\t+\S|[─│┌┐└┘├┤]|^\+[-=+]{3,}\+$")
_MARKUP = re.compile(r"^(?:[-*+>#]+|\d+[.)])(?:\s|$)|^~~~|\*\*|`|\]\(|\\|\$\$")
_CODE_INDENT = 4


def address_rule(state: StateInline, silent: bool) -> bool:
    """The parser stops at the colon, by when the scheme is pending text."""
    if silent or state.src[state.pos] != ":" or state.linkLevel:
        return False
    scheme = _SCHEME.search(state.pending[-6:])
    rest = scheme and _AFTER_SCHEME.match(state.src, state.pos, state.posMax)
    if not (scheme and rest):
        return False
    tail = _without_closing_marks(rest[0])
    state.pending = state.pending[: -len(scheme[0])]
    state.push("link_open", "a", 1).attrs = {"href": scheme[0] + tail}
    state.push("text", "", 0).content = scheme[0] + tail
    state.push("link_close", "a", -1)
    state.pos += len(tail)
    return True


def _without_closing_marks(address: str) -> str:
    """Those belong to the sentence around it."""
    while True:
        address = address.rstrip(".,:;!?*_~'")
        opening = _CLOSED_BY.get(address[-1])
        if opening is None or address.count(opening) >= address.count(address[-1]):
            return address
        address = address[:-1]


def draw_boxes(state: StateCore) -> None:
    for item, paragraph, text in zip(
        state.tokens, state.tokens[1:], state.tokens[2:], strict=False
    ):
        is_item = (item.type, paragraph.type) == ("list_item_open", "paragraph_open")
        if is_item and (box := _BOXES.get(text.content[:4])):
            text.content = box + text.content[4:]
            if not item.info:  # a numbered item keeps its number
                item.attrs["class"] = "ag-task"


def columns_rule(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Lines that are aligned with spaces, such as a pasted frame, are kept as they stand."""

    def line(number: int) -> str:
        if number >= end or state.sCount[number] < state.blkIndent:
            return ""
        return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].strip()

    def is_row(number: int) -> bool:
        return bool(_COLUMN_GAP.search(line(number))) and not _MARKUP.search(line(number))

    def is_label(number: int) -> bool:
        """pandas puts the name of an index, or of a lone column, on a line of its own."""
        return line(number).isidentifier()

    def is_indented(number: int) -> bool:
        return state.sCount[number] - state.blkIndent >= _CODE_INDENT

    if not (is_row(first) or (is_indented(first) and is_label(first))):
        return False
    rows, number = [], first
    while is_row(number) or is_label(number):
        if is_row(number):
            rows.append(number)
        number += 1
    if len(rows) < 2 or all(map(is_indented, rows)):  # the latter is a block of code already
        return False
    if not silent:
        state.line = rows[-1] + 1
        token = state.push("code_block", "code", 0)
        token.content = state.getLines(first, state.line, state.blkIndent, True)
        token.map = [first, state.line]
    return True
