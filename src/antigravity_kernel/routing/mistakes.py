"""The shapes of broken code, which must get Python's own error however much it reads like words."""

import keyword
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from string import ascii_lowercase

from ..system.words import word_set
from . import short_words, vocabulary
from .line_shape import ANY_PAIR, CALL, QUOTED, WORD, Line

IsDefined = Callable[[str], bool]

_ASSIGNMENT = re.compile(r"[wzicb](?:[,.:o]+[wzicb]|b)*o*=")
_WORDS_ASSIGNED = re.compile(r"[wkni][wknic,]+o?=")
_SETS_OPTIONS = word_set("set use try with for make change add pass put keep filter plot")
# A loop, even with a capital or a typo in its `for`.
_LOOP = re.compile(r"(?i)[for]{2,4} \w+(?: ?, ?\w+)* in (?:[^ ,]+$|[\w.]*[(\[\"'`$]|.*:$)")
_SHELL_BLOCK = re.compile(r"; (?:do|then) .*; (?:done|fi)\b")
_REVERSED_IMPORT = re.compile(r"import [^ ,]+(?:, ?\w+)*(?: as \w+)? from \S+(?: as \w+)?")
_TERNARY = re.compile(r"^[wic]o[wicns]\?[wicns]:")


def is_assignment(line: Line) -> bool:
    return bool(_ASSIGNMENT.match(line.shape))


def is_block_header(line: Line) -> bool:
    first = line.tokens[0].lower()
    opens = keyword.iskeyword(first) or first in ("match", "case")
    if not opens or not line.shape.endswith(":"):
        return False
    return (
        "www" not in line.shape or len(vocabulary.FUNCTION_WORDS.intersection(line.tokens[1:])) < 2
    )


def is_plainly_code(line: Line, asks: bool) -> bool:
    shape = line.shape
    if _LOOP.match(line.text) or is_block_header(line) or _SHELL_BLOCK.search(line.text):
        return True
    if _REVERSED_IMPORT.fullmatch(line.text):
        return True
    if is_assignment(line):
        # "x = 5, so what is y?" is the exception. `x = !command` is IPython's.
        is_sentence = re.search(r"(?:ww.*|z)\?$", shape) or line.tokens[-1] == "。"
        return not is_sentence or bool(re.search("=[.ox]", shape))
    if _assigns_to_words(line) and not asks:
        return True
    # The end of a string that has lost its opening quote.
    if re.search(r"x[:x]?$", shape) and line.text.rstrip(":)")[-1:] in ("'", '"') and not asks:
        return True
    if re.search(r"x\.c|x=|[w.]x(?:os|k[ic])", shape) and not asks:
        return True
    # A call that has lost its opening bracket, unlike "1) plot it" or "a) plot it".
    if ")" in line.tokens[2:] and len(ANY_PAIR.findall(shape)) < 3 and not asks:
        return True
    # An assignment that has lost its `=`.
    if shape == WORD + QUOTED and "`" not in line.text:
        return True
    return bool(_TERNARY.search(shape)) or line.tokens[0] in ("echo", "printf", "sudo")


def _assigns_to_words(line: Line) -> bool:
    """`list of names = []`. A request goes on after its value, or says where it applies."""
    found = _WORDS_ASSIGNED.match(line.shape)
    if not found or ANY_PAIR.search(line.shape, found.end()) or line.tokens[-1] in (".", "。"):
        return False
    target = line.tokens[: found.end()]
    if {"where", "when", "with", "if"}.intersection(target[1:-2]):
        return False
    is_option = re.search(r"\s\w+=[\w'\"-]", line.text) and CALL not in line.shape
    first = target[0].lower()
    return not (is_option and (first in _SETS_OPTIONS or first in short_words.SPOKEN))


def has_split_name(line: Line, is_defined: IsDefined) -> bool:
    """`i mport os`, `df head`, or `show results` when there is a `show_results`."""
    if any(left + right in ("import", "print") for left, right in pairwise(line.tokens)):
        return True
    if re.fullmatch("[wn]{3,}", line.shape) and is_defined("_".join(line.tokens)):
        return True
    if not re.match(r"[wz][wzicn](?![wznsi@])", line.shape):
        return False
    left, right = line.tokens[0], line.tokens[1].partition(".")[0]
    if re.fullmatch(r"..\??", line.shape) and _is_owner_and_attribute(line, is_defined):
        return True
    return is_defined(left + right) or is_defined(f"{left}_{right}")


def _is_owner_and_attribute(line: Line, is_defined: IsDefined) -> bool:
    """`sales sum` has lost its dot, and `sales trend` has not."""
    left, right = line.tokens[:2]
    if left in short_words.USUAL_NAMES:
        return True
    is_everyday = short_words.is_topic(right) or right in short_words.SPOKEN
    is_code = line.shape[1] != WORD or right in short_words.USUAL_ATTRIBUTES or is_defined(right)
    return is_defined(left) and (is_code or not is_everyday)


def is_mistyped(word: str, is_defined: IsDefined) -> bool:
    return len(word) < 20 and any(map(is_defined, _slips(word)))


def _slips(word: str) -> Iterator[str]:
    """The names that are one slip of the hand away from the word."""
    letters = ascii_lowercase + "_" if word.isascii() else ""
    for at in range(len(word) + 1):
        left, right = word[:at], word[at:]
        yield left + right[1:]
        yield left + right[1:2] + right[:1] + right[2:]
        yield left + right[:1].swapcase() + right[1:]
        for letter in letters:
            yield left + letter + right
            yield left + letter + right[1:]
