"""Cuts and wraps Python source, and leaves its comments, layout and strings as they were."""

import ast
import re
import warnings
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

_LINE = re.compile(rb"[^\r\n]*(?:\r\n|\r|\n|$)")
_SEMICOLON = re.compile(rb"[ \t]*;[ \t]*")
_REST_OF_LINE = re.compile(rb"[ \t]*;?[ \t]*(?:#[^\r\n]*)?(?=[\r\n]|$)")
_ONLY_READ = "<code that antigravity-kernel only reads>"


def parsed(source: str) -> list[ast.stmt] | None:
    """None if it is not Python."""
    # Whoever runs the code is warned then. `catch_warnings` would do harm between threads.
    warnings.filterwarnings("ignore", module=_ONLY_READ)
    try:
        return ast.parse(source, _ONLY_READ).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


class Positions:
    """Where nodes stand in a source. Python counts columns in bytes."""

    def __init__(self, source: str) -> None:
        self.data = source.encode()
        self._starts = [0, 0, *accumulate(map(len, _LINE.findall(self.data)))]

    def start(self, node: Any) -> int:
        return int(self._starts[node.lineno] + node.col_offset)

    def end(self, node: Any) -> int:
        return int(self._starts[node.end_lineno] + node.end_col_offset)

    def wrapped(self, wraps: Sequence[tuple[ast.AST, str, str]]) -> str:
        """The source with text before and after each of these nodes, which do not overlap."""
        data = self.data
        for node, before, after in sorted(wraps, key=lambda each: -self.start(each[0])):
            start, end = self.start(node), self.end(node)
            data = data[:start] + before.encode() + data[start:end] + after.encode() + data[end:]
        return data.decode()


def statement_texts(source: str, statements: Sequence[ast.stmt]) -> list[str]:
    """Each with the comments above it and the one at its end."""
    positions, cuts = Positions(source), [0]
    for end in map(positions.end, statements):
        rest = _REST_OF_LINE.match(positions.data, end) or _SEMICOLON.match(positions.data, end)
        cuts.append(rest.end() if rest else end)
    texts = (positions.data[start:end].decode() for start, end in pairwise(cuts))
    return [text.strip().removesuffix(";") for text in texts]


def indented(source: str) -> str:
    """The lines inside a string stay, or its value would change."""
    nodes = (node for statement in parsed(source) or () for node in ast.walk(statement))
    strings = (node for node in nodes if isinstance(node, ast.Constant | ast.JoinedStr))
    inside = {n for node in strings for n in range(node.lineno, node.end_lineno or 0)}
    lines = (line.decode() for line in _LINE.findall(source.encode()))
    return "".join(
        line if number in inside or not line.strip() else f"    {line}"
        for number, line in enumerate(lines)
    )


def commented(text: str) -> str:
    """Text that stays a comment, whatever line ends or control characters it has."""
    lines = (f"# {line}".rstrip() for line in text.replace("\0", "").splitlines())
    # Editors take `# %%` for the start of a cell.
    return "\n".join(f"# {line}" if re.match(r"#\s*%%", line) else line for line in lines)


def string_literal(text: str) -> str:
    """Between triple quotes, where that is the easier to read."""
    if "\n" not in text.strip("\n") or not text.replace("\n", "").replace("\t", "").isprintable():
        return repr(text)
    body = re.sub(r'"(?=""|"?\Z)', r'\\"', text.replace("\\", "\\\\"))
    return f'"""\\\n{body}"""'
