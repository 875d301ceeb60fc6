"""Exceptions to Markdown, where it would take a sign for markup and so change a figure."""

import re
from itertools import pairwise

from markdown_it.rules_block import StateBlock, blockquote
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

# "2*3*4" would read 234. The star that ends "*n*th" is still markup.
_OPERATOR = re.compile(r"(?<=[0-9A-Za-z)])(?:\*(?!th\b|s\b)(?=[0-9A-Za-z(])|\*\*(?=\d))")
_COMPARISON = re.compile(r">(?:=|(?P<space> )?[-$€£]?\.?\d)")


def operator_rule(state: StateInline, silent: bool) -> bool:
    if not (found := _OPERATOR.match(state.src, state.pos, state.posMax)):
        return False
    # In "**Total**5", bold text is open and ends here.
    bold_stars = (each for each in state.delimiters if each.marker == ord("*") and each.length == 2)
    if found[0] == "**" and len(list(bold_stars)) % 4 == 2:
        return False
    if not silent:
        state.pending += found[0]
    state.pos = found.end()
    return True


def quote_rule(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """A line like ">50%" is no quotation, and neither is a list item like "> 5 years"."""
    start = state.bMarks[first] + state.tShift[first]
    if found := _COMPARISON.match(state.src, start, state.eMarks[first]):
        line = state.src[state.src.rfind("\n", 0, start) + 1 : start]
        if not found["space"] or line.strip(" \t>"):
            return False
    return blockquote(state, first, end, silent)


def keep_list_numbers(state: StateCore) -> None:
    """Ranks with ties and years keep their numbers. A list that is all "1." is counted."""
    lists: list[list[Token]] = []
    for token in state.tokens:
        if token.type == "ordered_list_open":
            lists.append([])
        elif token.type == "list_item_open" and token.info:
            lists[-1].append(token)
        elif token.type == "ordered_list_close":
            items = lists.pop()
            if any(item.info != "1" for item in items):
                for before, item in pairwise(items):
                    if int(item.info) != int(before.info) + 1:
                        item.attrs["value"] = int(item.info)


def could_be_address(target: str) -> bool:
    """As links, "[0]: 0.85" and "[1, 2](95%)" would hide their figures."""
    return bool(re.search(r"[A-Za-z]{2}", re.sub(r"%[0-9A-F]{2}", "", target)))
