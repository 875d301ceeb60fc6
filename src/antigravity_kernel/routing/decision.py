"""Decides whether a cell is prose for the agent or code for IPython.

Sending code by mistake costs a request and hides Python's error, while a missed prompt costs only
a click. So a cell is code unless a line of it holds something that Python cannot (two
words side by side, say) and enough else about that line reads as a sentence.
"""

import re
from itertools import islice

from . import vocabulary
from .line_shape import MENTION, WIDTH, WORD, Line, read_line
from .mistakes import IsDefined, is_assignment, is_block_header
from .sentence_score import ENOUGH, score
from .short_requests import is_near_a_request, is_short_request

# A first line that keeps any cell from being sent. To every other kernel it is a comment.
PYTHON_LINE = "# python"

_LINE = re.compile(r"[^\s\ufeff][^\r\n]*")
_SET_APART = re.compile(r"\s*+[^\n]*+\n[ \t\r]*+\n")
_SLASH_COMMAND = re.compile(r"/[a-z][a-z-]*(?: (?![-/.])|$)")
# IPython's escapes, a pasted session, %run without its %, an SQL comment, a broken docstring.
_CODE_START = re.compile(
    r"""[%!?,;/]|\$ |>>>|\.\.\.|(?:In|Out) ?\[|(?:load|run) \S+\.(?:py|ipynb)$|-- |["']{2}\w"""
)
_IMPORT = re.compile(
    r"(?i)from\s+[\w.]+\s+import\b"
    r"|import\s+[\w.]+(?:\s+(?:as|sa|s|a|aas)\s+\w+)?\s*(?:[,;?#]|$)"
)
_CODE_LINE = re.compile(
    r"""[#%!]\S*\s*\w|@\w\S*$|[\w.]+[(\[]|[\w.]+(?:,\s*\w+)*+\s*[-+*/]?=|\w+(?:\.\w+)+$|"{3}|'{3}
    |(?:import|def|class|return|print)\s|from\s\S+\simport|(?:for|if|while|with|try)\b.*:""",
    re.VERBOSE,
)
_SQL = re.compile(
    r"""(?isx)select\s+(?:distinct\b|top\s\d|case\s|\*|\w+\(|[\w.]+\s*(?:,|;|$|\sfrom\b|\sas\b))
    |select\s*\n|insert\s+into\s|delete\s+from\s|update\s+\S+\s+set\s|with\s+\w+\s+as\s*\(
    |(?:create|drop|alter|truncate)\s+(?:or\s+replace\s+|temp\w*\s+|unique\s+)?
        (?:table|view|index|database|schema)\s(?!of\b|with\b|for\b|showing\b)
    |copy\s+(?:\S+\s+){1,2}(?:from|to)\s+'|show\s+(?:tables|databases)\b"""
)


def is_prompt(cell: str, is_defined: IsDefined) -> bool:
    """Whether the cell goes to the agent. `is_defined` looks in the user's namespace."""
    first, second = _first_lines(cell)
    if _SLASH_COMMAND.match(first):
        return True
    if not first or first == PYTHON_LINE or _CODE_START.match(first):
        return False
    if not second and _is_reply(first, is_defined):
        # An indented `continue` is the body of a loop that was split across cells.
        return not (first == "continue" and cell.startswith(("  ", "\t")))
    return _opens_with_sentence(cell, first, second, is_defined) or _closes_with_question(
        cell, is_defined
    )


def without_python_line(cell: str) -> str:
    """IPython finds a magic without its % only in a cell of one line."""
    first, _, rest = cell.strip().partition("\n")
    return rest if first == PYTHON_LINE and "\n" not in rest else cell


def might_be_prose(cell: str) -> bool:
    """Whether a `SyntaxError` or `NameError` in this cell should offer to ask the agent."""
    first, second = _first_lines(cell)
    if first.startswith(("Traceback", "```")):
        return True
    if first == PYTHON_LINE or _CODE_START.match(first) or _IMPORT.match(first):
        return False
    line = read_line(second if first.startswith("#") else first)
    if not line.shape or line.tokens[0] in vocabulary.COMMANDS:
        return False
    if not second and is_near_a_request(line):
        return True
    if line.shape == WORD:
        return not line.text.isascii()
    if is_assignment(line) or is_block_header(line):
        return False
    only_words = re.fullmatch(r"w[wkn@,.?]+|z[zw,.?]*", line.shape)
    return bool(only_words or "www" in line.shape) or score(line, lambda _: False) >= ENOUGH


def _first_lines(cell: str) -> tuple[str, str]:
    lines = [found[0][:WIDTH].rstrip() for found in islice(_LINE.finditer(cell), 2)]
    first, second, *_ = [*lines, "", ""]
    return first, second


def _is_reply(text: str, is_defined: IsDefined) -> bool:
    parts = [part.strip() for part in text.strip("¿¡.!?。！？ ").replace("，", ",").split(",")]
    return all(part.lower() in vocabulary.REPLIES and not is_defined(part) for part in parts)


def _opens_with_sentence(cell: str, first: str, second: str, is_defined: IsDefined) -> bool:
    if first.startswith("#") or _IMPORT.match(first):
        return False
    line = read_line(first)
    if not line.shape or _is_sql(cell, line):
        return False
    code_follows = bool(_CODE_LINE.match(second))
    if score(line, is_defined) >= ENOUGH:
        set_apart = len(line.shape) > 2 and bool(_SET_APART.match(cell))
        return not code_follows or _introduces_code(line, set_apart)
    if is_short_request(line, is_defined):
        points_below = line.shape[0] != MENTION and vocabulary.POINTERS.intersection(line.tokens)
        if not second or points_below or _is_request(read_line(second), is_defined):
            return True
    if second.startswith("```") and re.fullmatch(r"[wz]+:?", line.shape):
        return True
    # A greeting or a title, such as "Hi," or "Task:", leaves the decision to the next line.
    is_title = re.fullmatch(r"[wz][wzn]{0,3}[,.:]?", line.shape) and not first[0].islower()
    if is_title and not code_follows and not is_defined(line.tokens[0]):
        return score(read_line(second), is_defined) >= 2 * ENOUGH
    return False


def _is_request(line: Line, is_defined: IsDefined) -> bool:
    return score(line, is_defined) >= ENOUGH or is_short_request(line, is_defined)


def _closes_with_question(cell: str, is_defined: IsDefined) -> bool:
    """Pasted code or a traceback, then a question on a line of its own."""
    cell = cell.rstrip()
    if not cell.endswith(("?", "？", "؟")):
        return False
    above, _, last = cell.rpartition("\n")
    if not above or not last[0].isalpha() or above.count('"""') % 2 or above.count("'''") % 2:
        return False
    if "\n%%" in above:
        return False
    line = read_line(last)
    return line.shape.endswith("?") and score(line, is_defined) >= 2 * ENOUGH


def _introduces_code(line: Line, set_apart: bool) -> bool:
    """Tells "Fix this" above some code from a comment that has lost its `#`."""
    return (
        set_apart
        or "?" in line.shape
        or line.shape.endswith(":")
        or any(token.lower() in vocabulary.POINTERS for token in line.tokens)
        or any(part in line.text for part in vocabulary.UNSPACED_POINTERS)
    )


def _is_sql(cell: str, line: Line) -> bool:
    if not _SQL.match(cell.lstrip()[:WIDTH]) and line.tokens[0] != "SELECT":
        return False
    return not line.shape.endswith("?") and {"the", "that", "me"}.isdisjoint(line.tokens)
