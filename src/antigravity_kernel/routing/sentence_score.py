"""Scores one line: points for what reads as a sentence, less points for what reads as code.

The patterns here search a line's shape, whose letters `line_shape` explains.
"""

import keyword
import re

from . import vocabulary
from .line_shape import (
    ANY_PAIR,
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
from .mistakes import IsDefined, has_split_name, is_mistyped, is_plainly_code

# The points that make a line a sentence.
ENOUGH = 3

_WORD_PAIR = re.compile(r"[wz](?=[wz])")
_QUESTION = re.compile(r"[wkzincs@b][,:o]?[wkzincs@b]\?|[wz][wz].*\?")
_SHELL_WORDS = ("which", "more", "just", "all")
_UNSPACED_SENTENCE = re.compile(r"^z[.?]*$|[wzincsb@]z|z[wincs@]|z\?|z[,:]z.*[.?]$")
_SAYS_WHAT_IS = re.compile(r"(?:\w+, )?(?i:wh(?:at|o|ere|en|y|ich)|how|this|that) is\b")


def score(line: Line, is_defined: IsDefined) -> int:
    """`ENOUGH` or more for a sentence, and 0 for a line that is plainly code."""
    shape = line.shape
    asks = bool(_QUESTION.search(shape))
    if not shape or is_plainly_code(line, asks):
        return 0
    points = ENOUGH if _parses_yet_is_prose(line, is_defined) else 0
    if UNSPACED in shape:
        points += _unspaced_points(line, is_defined)
    gaps = len(ANY_PAIR.findall(shape))
    if not (gaps or asks or points) or has_split_name(line, is_defined):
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
    if line.shape == UNSPACED and is_mistyped(text, is_defined):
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
        return len(first) > 3 and is_defined(name) and not is_mistyped(first, is_defined)
    if _SAYS_WHAT_IS.match(line.text):
        return line.tokens[-1] not in ("None", "True", "False") and not is_defined(first)
    return False
