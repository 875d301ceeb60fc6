"""Scores one line: points for what reads as a sentence, less points for what reads as code.

The patterns here search a line's shape, whose letters `line_shape` explains.
"""

import keyword
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from string import ascii_lowercase

from . import vocabulary
from .line_shape import (
    CALL,
    KEYWORD,
    OPERATOR,
    QUOTED,
    SHELL,
    STRAY,
    UNSPACED,
    WORD,
    Line,
    unspaced_length,
)

IsDefined = Callable[[str], bool]

# The points that make a line a sentence.
ENOUGH = 3

# Python never has two operands side by side, so one such pair proves that a line is not valid.
_WORD_PAIR = re.compile(r"[wz](?=[wz])")
_ANY_PAIR = re.compile(r"[wz](?=[wzincs])|[incs@](?=[wz])")
_ASSIGNMENT = re.compile(r"[wzicb](?:[,.:o]+[wzicb]|b)*o*=")
_QUESTION = re.compile(r"[wkzincs@b][,:o]?[wkzincs@b]\?|[wz][wz].*\?")
# A loop, even with a capital or a typo in its `for`.
_LOOP = re.compile(r"(?i)[for]{2,4} \w+(?: ?, ?\w+)* in (?:[^ ,]+$|[\w.]*[(\[\"'`$]|.*:$)")
_SHELL_WORDS = ("which", "more", "just", "all")
_SHELL_BLOCK = re.compile(r"; (?:do|then) .*; (?:done|fi)\b")
_REVERSED_IMPORT = re.compile(r"import [^ ,]+(?:, ?\w+)*(?: as \w+)? from \S+(?: as \w+)?")
_TERNARY = re.compile(r"^[wic]o[wicns]\?[wicns]:")
_UNSPACED_SENTENCE = re.compile(r"^z[.?]*$|[wzincsb@]z|z[wincs@]|z\?|z[,:]z.*[.?]$")
_SAYS_WHAT_IS = re.compile(r"(?:\w+, )?(?i:wh(?:at|o|ere|en|y|ich)|how|this|that) is\b")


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


def score(line: Line, is_defined: IsDefined) -> int:
    """`ENOUGH` or more for a sentence, and 0 for a line that is plainly code."""
    shape = line.shape
    asks = bool(_QUESTION.search(shape))
    if not shape or _is_plainly_code(line, asks):
        return 0
    points = ENOUGH if _parses_yet_is_prose(line, is_defined) else 0
    if UNSPACED in shape:
        points += _unspaced_points(line, is_defined)
    gaps = len(_ANY_PAIR.findall(shape))
    if not (gaps or asks or points) or _has_split_name(line, is_defined):
        return 0

    first = line.tokens[0]
    words = [word.lower() for word in _tokens_of(line, WORD + UNSPACED)]
    pairs = len(_WORD_PAIR.findall(shape))
    # "and", "in" and "is" join words in code too, so they only add to other evidence.
    joins = min(len(re.findall(r"w(?=k+w)", shape)), 2) if pairs and shape[0] == WORD else 0
    joins *= "import" not in line.tokens
    known = _count_function_words(words, pairs) if gaps + joins > 1 or asks else 0
    if not asks:
        if _is_shell_command(line, words, known):
            return 0
        if _starts_like_statement(line):
            if pairs < (1 if known else 4):
                return 0
            points -= 1

    opens = shape[0] == WORD and _is_opener(first) and not is_defined(first)
    if len(shape) == 2 and len(first) < 4:
        opens = opens and first.lower() in vocabulary.OPENERS
    if shape == "ww" and len(words[1]) == 1 and words[1].isascii():
        opens = opens and is_defined(line.tokens[1])
    signs = 2 * min(known + opens, 3) + 3 * asks + _writing_points(line, words)
    points += joins
    if signs:
        points += gaps // 3
    points += pairs or bool(re.search(r"w[ics@]|[inc@s]w", shape))
    # With no other sign, a few bare words are as likely to be a shell command as a sentence.
    if not signs and UNSPACED not in shape and "w@" not in shape and gaps:
        points -= 2
    return points + signs - _code_points(line, opens or asks)


def _tokens_of(line: Line, kinds: str) -> list[str]:
    return [token for kind, token in zip(line.shape, line.tokens, strict=True) if kind in kinds]


def _is_plainly_code(line: Line, asks: bool) -> bool:
    shape = line.shape
    if _LOOP.match(line.text) or is_block_header(line) or _SHELL_BLOCK.search(line.text):
        return True
    if _REVERSED_IMPORT.fullmatch(line.text):
        return True
    if is_assignment(line):
        # "x = 5, so what is y?" is the exception. `x = !command` is IPython's.
        is_sentence = re.search(r"(?:ww.*|z)\?$", shape) or line.tokens[-1] == "。"
        return not is_sentence or bool(re.search("=[.ox]", shape))
    # The end of a string that has lost its opening quote.
    if re.search(r"x[:x]?$", shape) and line.text.rstrip(":)")[-1:] in ("'", '"') and not asks:
        return True
    if re.search(r"x\.c|x=|[w.]x(?:os|k[ic])", shape) and not asks:
        return True
    # A call that has lost its opening bracket, unlike "1) plot it" or "a) plot it".
    if ")" in line.tokens[2:] and len(_ANY_PAIR.findall(shape)) < 3 and not asks:
        return True
    # An assignment that has lost its `=`.
    if shape == WORD + QUOTED and "`" not in line.text:
        return True
    return bool(_TERNARY.search(shape)) or line.tokens[0] in ("echo", "printf", "sudo")


def _has_split_name(line: Line, is_defined: IsDefined) -> bool:
    """`i mport os`, `df head`, or `show results` when there is a `show_results`."""
    if any(left + right in ("import", "print") for left, right in pairwise(line.tokens)):
        return True
    if not re.match(r"[wz][wzic](?![wznsi@])", line.shape):
        return False
    left, right = line.tokens[0], line.tokens[1].partition(".")[0]
    if re.fullmatch(r"..\??", line.shape) and (is_defined(left) or left in ("np", "pd", "plt")):
        return True
    return is_defined(left + right) or is_defined(f"{left}_{right}")


def _count_function_words(words: list[str], pairs: int) -> int:
    # "a" and "I" are also the commonest variables, so they count only in a run of longer words.
    letters = [word for word in words if len(word) == 1]
    has_article = pairs > 1 and letters in (["a"], ["i"], ["i", "a"]) and len(words[-1]) > 1
    known = vocabulary.FUNCTION_WORDS.intersection(words)
    # One short word among short words is as likely to be an abbreviation.
    if len(known) == 1 and sum(len(word) > 2 for word in words) < 2 and not has_article:
        return len(known.intersection(["is", "it", "me", "by", "of", "the", "this", "that"]))
    return len(known) + has_article


def _is_shell_command(line: Line, words: list[str], known: int) -> bool:
    first = line.tokens[0]
    if first not in vocabulary.COMMANDS and first not in ("Pip", "Conda", "Git"):
        return first.islower() and not known and (SHELL in line.shape or '"$' in line.text)
    if sum(not word.isascii() for word in words) > 2:
        return False
    return SHELL in line.shape or known + ("the" in words) + first[0].isupper() < 2


def _starts_like_statement(line: Line) -> bool:
    first = line.tokens[0]
    if first in ("Print", "Import", "Def", "Del", "Return", "Class", "Not"):
        return True
    return line.shape[0] == KEYWORD or first in vocabulary.STATEMENTS


def _is_opener(word: str) -> bool:
    word = word.lower()
    if word in vocabulary.OPENERS:
        return True
    # Two letters are too few: `my list` is a mistyped name.
    return len(word) > 2 and word in vocabulary.FUNCTION_WORDS and word not in _SHELL_WORDS


def _writing_points(line: Line, words: list[str]) -> int:
    """Habits of writing that code lacks, whatever the language."""
    first = line.tokens[0]
    has_capital = first[0].isupper() and first[1:].islower() and not keyword.iskeyword(first)
    has_full_stop = re.search(r"[wkns]\.$|ww\.w", line.shape) and not line.text.endswith(" .")
    # `país shape` is a name that has lost its dot.
    foreign = sum(not word.isascii() for word in words)
    needed = 1 if len(line.shape) > 2 else 2
    has_accent = len(words) > 1 and foreign >= needed and line.shape != UNSPACED * 2
    has_apostrophe = any(
        re.fullmatch(r"\w+'(?:s|t|m|d|re|ll|ve)|\w'\w{3,}", word) for word in words
    )
    has_code_span = QUOTED in line.shape and "`" in line.text and SHELL not in line.shape
    return has_capital + bool(has_full_stop) + 2 * (has_accent + has_apostrophe) + has_code_span


def _code_points(line: Line, opens: bool) -> int:
    shape = line.shape
    points = min(shape.count(SHELL), 3) * (3 if line.tokens[0].islower() else 1)
    points += (2 if STRAY in shape[2:] else 0) + (CALL in shape) + (OPERATOR in shape)
    if "=" in shape:
        points += 3 if opens or shape.endswith(".") else 5
    # Greek ends a question with a semicolon.
    if (shape.endswith(";") and line.text.isascii()) or line.text.endswith(("{", "(", " \\")):
        points += 4
    return points


def _unspaced_points(line: Line, is_defined: IsDefined) -> int:
    """A sentence without spaces is a valid name, so its length and wording have to tell."""
    runs = _tokens_of(line, UNSPACED)
    text = "".join(run for run in runs if not is_defined(re.split("[-./]", run)[0]))
    if not text or line.shape[0] == KEYWORD:
        return 0
    punctuated = line.tokens[-1] in ("。", "？", "！")
    has_wide_mark = any(token[0] in "，、（：" for token in line.tokens)
    wording = text.removeprefix("我的")  # "my ..." starts many a name
    requests = any(part in wording for part in vocabulary.UNSPACED_REQUESTS)
    # Clauses between ASCII commas parse as a tuple, but they are longer than names.
    has_clauses = re.search("z[,:].|,z", line.shape) and any(
        unspaced_length(run) >= (6 if requests else 10) and not re.search("[._]", run)
        for run in runs
    )
    if not (punctuated or has_wide_mark or has_clauses or _UNSPACED_SENTENCE.search(line.shape)):
        return 0
    if line.shape == UNSPACED and _is_mistyped(text, is_defined):
        return 0
    points = min(int((unspaced_length(text) - 1) / 2), 6) + 2 * requests + 3 * punctuated
    if len(runs) == 1 and re.search("[-./_]", text):
        points -= 2
    return points if points >= ENOUGH else 0


def _parses_yet_is_prose(line: Line, is_defined: IsDefined) -> bool:
    """`plot @sales` and `what is this` are Python only if their first word is a variable."""
    first = line.tokens[0]
    if line.shape.startswith("w@") and not is_defined(first):
        if _is_opener(first) or first in ("print", "sum"):
            return True
        name = line.tokens[1][1:].partition(".")[0]
        return len(first) > 3 and is_defined(name) and not _is_mistyped(first, is_defined)
    if _SAYS_WHAT_IS.match(line.text):
        return line.tokens[-1] not in ("None", "True", "False") and not is_defined(first)
    return False


def _is_mistyped(word: str, is_defined: IsDefined) -> bool:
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
