"""Decides whether a cell is prose for the agent or code for IPython.

Sending code by mistake costs a request and hides Python's error, while a missed prompt costs only
typing `%%agent`. So a cell is code unless a line of it holds something that Python cannot (two
words side by side, say) and enough else about that line reads as a sentence.
"""

import keyword
import re
from collections.abc import Callable, Iterator
from itertools import islice
from string import ascii_lowercase

from antigravity_kernel.notebook import vocabulary
from antigravity_kernel.notebook.line_shape import (
    CALL,
    KEYWORD,
    OPERATOR,
    SHELL,
    STRAY,
    UNSPACED,
    WIDTH,
    WORD,
    Line,
    count_unspaced,
    read_line,
)

IsDefined = Callable[[str], bool]

# The points that make a line a sentence.
_ENOUGH = 3

_LINE = re.compile(r"[^\s\ufeff][^\r\n]*")
_SLASH_COMMAND = re.compile(r"/[a-z][a-z-]*(?: (?![-/.])|$)")
_IPYTHON = re.compile(r"[%!?,;/]|\$ |>>>|\.\.\.|(?:In|Out) ?\[")
_IMPORT = re.compile(r"(?i)from\s+[\w.]+\s+import\b|import\s+[\w.]+(?:\s+as\s+\w+)?\s*(?:[,;?]|$)")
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
    |show\s+(?:tables|databases)\b"""
)
# These search a line's shape: see `line_shape` for the letters.
_WORD_PAIR = re.compile(r"w(?=w)")
_OTHER_PAIR = re.compile(r"[wz](?=[wzincs])|[incs@](?=[wz])")
_ASSIGNMENT = re.compile(r"[wzicb](?:[,.:o]+[wzicb]|b)*o*=")
_QUESTION = re.compile(r"[wkzincs@b][,:o]?[wkzincs@b]\?|[wz][wz].*\?")


def is_prompt(cell: str, is_defined: IsDefined) -> bool:
    """Whether the cell goes to the agent. `is_defined` looks in the user's namespace."""
    first, second = _first_lines(cell)
    if _SLASH_COMMAND.match(first):
        return True
    if not first or _IPYTHON.match(first):
        return False
    if not second and _is_reply(first, is_defined):
        return True
    return _opens_with_sentence(cell, first, second, is_defined) or _closes_with_question(
        cell, is_defined
    )


def might_be_prose(cell: str) -> bool:
    """Whether a `SyntaxError` or `NameError` in this cell should mention `%%agent`."""
    first, second = _first_lines(cell)
    if first.startswith(("Traceback", "```")):
        return True
    if _IPYTHON.match(first) or _IMPORT.match(first):
        return False
    line = read_line(second if first.startswith("#") else first)
    if not line.shape or line.tokens[0] in vocabulary.COMMANDS:
        return False
    if line.shape == WORD:
        return line.tokens[0].lower() in vocabulary.OPENERS or not line.text.isascii()
    if _ASSIGNMENT.match(line.shape) or _is_block_header(line):
        return False
    only_words = re.fullmatch(r"w[wkn@,.?]+|z[zw,.?]*", line.shape)
    return bool(only_words or "www" in line.shape) or _score(line, lambda _: False) >= _ENOUGH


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
    if _score(line, is_defined) >= _ENOUGH:
        return not code_follows or _introduces_code(line)
    # A greeting or a title, such as "Hi," or "Task:", leaves the decision to the next line.
    is_title = re.fullmatch(r"[wz][wzn]{0,3}[,.:]?", line.shape) and not first[0].islower()
    if is_title and not code_follows and not is_defined(line.tokens[0]):
        return _score(read_line(second), is_defined) >= 2 * _ENOUGH
    return False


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
    return line.shape.endswith("?") and _score(line, is_defined) >= 2 * _ENOUGH


def _introduces_code(line: Line) -> bool:
    """Tells "Fix this" above some code from a comment that has lost its `#`."""
    if _is_block_header(line):
        return False
    return (
        "?" in line.shape
        or line.shape.endswith(":")
        or any(token.lower() in vocabulary.POINTERS for token in line.tokens)
        or any(part in line.text for part in vocabulary.UNSPACED_POINTERS)
    )


def _is_block_header(line: Line) -> bool:
    opens = line.shape[0] == KEYWORD or line.tokens[0] in ("match", "case")
    return opens and line.shape.endswith(":") and "wwww" not in line.shape


def _is_sql(cell: str, line: Line) -> bool:
    if not _SQL.match(cell.lstrip()[:WIDTH]) and line.tokens[0] != "SELECT":
        return False
    return not line.shape.endswith("?") and {"the", "that", "me"}.isdisjoint(line.tokens)


def _score(line: Line, is_defined: IsDefined) -> int:
    """Points for what reads as a sentence, less points for what reads as code."""
    shape = line.shape
    if not shape:
        return 0
    first = line.tokens[0]
    asks = bool(_QUESTION.search(shape))
    if _ASSIGNMENT.match(shape) and not (asks and "www" in shape and "=." not in shape):
        return 0
    pairs = len(_WORD_PAIR.findall(shape))
    points = _unspaced_points(line, is_defined) if UNSPACED in shape else 0
    if _parses_yet_is_prose(line, is_defined):
        points += _ENOUGH
    if not (pairs or asks or points or _OTHER_PAIR.search(shape)):
        return 0

    words = [token.lower() for kind, token in zip(shape, line.tokens, strict=True) if kind == WORD]
    known = len(vocabulary.FUNCTION_WORDS.intersection(words))
    if pairs > 1 and ("a" in words[:-1] or "i" in words[:1]) and len(min(words, key=len)) == 1:
        known += sum(len(word) == 1 for word in words) == 1
    opens = shape[0] == WORD and _is_opener(first) and not is_defined(first)
    if pairs < 2 and known < 2 and not asks:
        known = 0

    if first in vocabulary.COMMANDS and not asks and (known < 2 or SHELL in shape):
        return 0
    if first in ("echo", "printf", "sudo"):
        return 0
    if (keyword.iskeyword(first.lower()) or first.lower() in vocabulary.STATEMENTS) and not asks:
        if first in ("is", "in", "and", "or", "as"):
            points += 1
        elif first.islower() or first.lower() in ("print", "import", "def"):
            if not known and pairs < 4:
                return 0
            points -= 1

    signs = 2 * min(known + opens, 3) + 3 * asks
    signs += first[0].isupper() and not first.isupper()
    signs += bool(re.search(r"[wkn]\.$|ww\.w", shape))
    signs += 2 * any(not word.isascii() for word in words) * (pairs > 0 or len(words) > 1)
    # Without a single sign, a few bare words are as likely to be an unknown shell command.
    points += (pairs or bool(re.search(r"w[wic@]|[inc@s]w", shape))) + (signs or -2)
    return points - _code_points(line, opens or asks)


def _is_opener(word: str) -> bool:
    word = word.lower()
    # `which python` and `more notes` are shell commands.
    return word in vocabulary.OPENERS or (
        word in vocabulary.FUNCTION_WORDS and word not in ("which", "more", "who", "at")
    )


def _code_points(line: Line, opens: bool) -> int:
    shape = line.shape
    points = 3 * min(shape.count(SHELL), 3) + 2 * (STRAY in shape[2:]) + (CALL in shape)
    points += OPERATOR in shape
    if "=" in shape:
        points += 3 if opens else 5
    if shape.endswith(";") or line.text.endswith(("{", "\\")):
        points += 4
    return points


def _unspaced_points(line: Line, is_defined: IsDefined) -> int:
    """A sentence without spaces is a valid name, so its length and wording have to tell."""
    runs = [token for kind, token in zip(line.shape, line.tokens, strict=True) if kind == UNSPACED]
    text = "".join(run for run in runs if not is_defined(run.partition(".")[0]))
    if not text or line.shape[0] == KEYWORD:
        return 0
    length = count_unspaced(text)
    punctuated = line.text.endswith(("。", "？", "！")) or "，" in line.text or "、" in line.text
    if not punctuated and re.fullmatch(r"z(?:\.?[bc]|\.[wi])+|z(?:o+[zwin]b?)+", line.shape):
        return 0
    requests = any(part in text for part in vocabulary.UNSPACED_REQUESTS)
    points = 3 * punctuated + 2 * requests + min(length // 2 - 1, 5) + 2 * line.shape.endswith("?")
    if not punctuated and len(runs) == 1 and ("_" in text or "." in text):
        points -= 2
    # This makes up for the two points that a line without other signs loses.
    return points + 2 if points >= _ENOUGH else 0


def _parses_yet_is_prose(line: Line, is_defined: IsDefined) -> bool:
    """`plot @sales` and `what is this` are Python only if their first word is a variable."""
    first = line.tokens[0]
    if line.shape.startswith("w@") and not is_defined(first):
        if _is_opener(first) or not first.isascii() or first in ("print", "sum"):
            return True
        name = line.tokens[1][1:].partition(".")[0]
        return 3 < len(first) < 20 and is_defined(name) and not any(map(is_defined, _typos(first)))
    return (
        line.shape.startswith("wk")
        and first.lower() in ("what", "who", "where", "when", "why", "how", "which", "this", "that")
        and line.tokens[1] == "is"
        and line.tokens[-1] not in ("None", "True", "False")
        and not is_defined(first)
    )


def _typos(word: str) -> Iterator[str]:
    """Every name that is one slip of the hand away from the word."""
    for at in range(len(word) + 1):
        left, right = word[:at], word[at:]
        yield left + right[1:]
        yield left + right[1:2] + right[:1] + right[2:]
        yield left + right[:1].swapcase() + right[1:]
        for letter in ascii_lowercase + "_":
            yield left + letter + right
            yield left + letter + right[1:]
