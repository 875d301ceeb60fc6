"""Which `|` in a table's row ends a cell, so that every figure stays under its own heading.

Markdown cuts a row at each one, even in maths and code, and drops the cells that are then left
over. So before it parses, the others are swapped for a control character, and afterwards back.
"""

import re

from markdown_it.rules_core import StateCore

from . import maths

_KEPT = "\x01"  # never in printable text
_INDENT = re.compile(r"[\s>]*+")
_RULE = re.compile(r"\|? *+:?-++:? *+(?:\| *+:?-++:? *+)*+\|?")
_PIPE = re.compile(r"(?<!\\)\|")
_SPACED_PIPE = re.compile(r"(?<=\s)\|(?=\s)")
_CODE = re.compile(r"(`++)[^`]{1,1000}+\1(?!`)")
_SPAN_START = re.compile(r"`++|\\.|\$")


def hide_pipes(state: StateCore) -> None:
    if "|" not in state.src:
        return
    lines, columns = state.src.split("\n"), 0
    for number, line in enumerate(lines):
        indent, row = _split_indent(line)
        if not columns and number and "|" in row and _RULE.fullmatch(row):
            columns = row.strip("|").count("|") + 1
            indent, header = _split_indent(lines[number - 1])
            lines[number - 1] = indent + _fit(header, columns)
        elif columns and row:
            lines[number] = indent + _fit(row, columns)
        else:
            columns = 0
    state.src = "\n".join(lines)


def show_pipes(state: StateCore) -> None:
    for token in state.tokens:
        token.content = token.content.replace(_KEPT, "|")


def _split_indent(line: str) -> tuple[str, str]:
    row = _INDENT.sub("", line, count=1)
    return line[: len(line) - len(row)], row


def _fit(row: str, columns: int) -> str:
    text = row.rstrip()
    start = 1 if text.startswith("|") else 0
    end = len(text) - 1 if text.endswith("|") and not text.endswith("\\|") else len(text)
    inside = text[start:end]
    spare = len(_PIPE.findall(inside)) + 1 - columns
    is_spaced = bool(_SPACED_PIPE.search(inside))
    characters = list(row)

    def keep(pipes: list[int]) -> None:
        for at in pipes:
            characters[start + at] = _KEPT

    for first, last, is_maths in _spans(inside):
        pipes = [found.start() for found in _PIPE.finditer(inside, first, last)]
        # In `| $5 | 6$ |`, what looks like a formula is two cells, and the row needs both.
        if len(pipes) <= spare or (is_spaced and not _SPACED_PIPE.search(inside, first, last)):
            keep(pipes)
            spare -= len(pipes)
        if is_maths:  # `\|` is a norm there, and not Markdown's way to write a bar
            keep([at + 1 for at in range(first, last) if inside.startswith("\\|", at)])
    if spare > 0:
        left = [m.start() for m in _PIPE.finditer(inside) if characters[start + m.start()] == "|"]
        spaced = [at for at in left if _SPACED_PIPE.match(inside, at)]
        # Bare text such as P(A|B). Failing that, the last cell takes the rest, so nothing is lost.
        borders = set(spaced if len(spaced) == columns - 1 else left[: columns - 1])
        keep([at for at in left if at not in borders])
    return "".join(characters)


def _spans(text: str) -> list[tuple[int, int, bool]]:
    """Where each piece of code or maths starts and ends, and whether it is maths."""
    spans, at = [], 0
    while start := _SPAN_START.search(text, at):
        at = start.end()
        if found := _CODE.match(text, start.start()) or maths.inline_at(text, start.start()):
            if found[0].endswith("|$") and found[0].count("|") % 2:
                continue  # in `|$5|$x$|`, an amount and then the next cell
            spans.append((*found.span(), found.re is not _CODE))
            at = found.end()
    return spans
