"""Splits one line, which may be prose or code in any language, into coarse tokens.

Python's own tokenizer stops at the first apostrophe or stray character, and its parser warns and
recurses, so neither can read text that is not known to be Python.
"""

import keyword
import re
from collections.abc import Iterator
from dataclasses import dataclass

# Only this much of a line is read, which bounds the cost of a cell of any size.
WIDTH = 1000

# The kinds of token. Each is one character, so that a line's shape can be searched as a string.
# The marks , . ? : ; = stand for themselves.
WORD = "w"
KEYWORD = "k"
UNSPACED = "z"  # a word or a whole sentence in a script without spaces
NAME = "i"  # snake_case, dotted.name, a/path, x1
CALL = "c"  # f(x), a[0]
NUMBER = "n"
QUOTED = "s"
ASIDE = "b"  # brackets that follow no name
MENTION = "@"
SHELL = "-"  # --flag, ./path, $VARIABLE, |
OPERATOR = "o"
STRAY = "x"  # a quote or bracket without its partner

# Python never has two operands side by side, so one such pair proves that a line is not valid.
ANY_PAIR = re.compile(r"[wz](?=[wzincs])|[incs@](?=[wz])")

_TO_ASCII = str.maketrans(
    "？؟。।۔！，、،：；＝（）【】“”„«»「」『』‘’",
    "??...!,,,:;=()[]" + '"' * 9 + "''",
)
# `\w` leaves out the vowel signs of Indic scripts and Thai, so a letter is whatever is neither
# ASCII punctuation nor in one of the main blocks of spaces and symbols.
_LETTER = r"[^\x00-/:-@\[-^`{-\xa9\xab-\xb4\xb6\xbb-\xbf\xd7\xf7\u2000-\u200b\u200e-\u206f\u3000]"
_TOKEN = re.compile(
    rf"""(?P<skip>\s+|[¿¡])
    |(?P<comment>\#)
    |(?P<quoted>(?i:[ft]r?|r[ft])(?=["'].*\{{).*|(?i:[rbuf]{{0,2}})(?:\"\"\"|''').*
        |(?i:[rbuf]{{0,2}})(?:"(?:\\.|[^"\\])*+"
            |'(?:\\.|[^'\\]|(?<=\w)'(?=(?:[stmd]|re|ll|ve)\ ))*+')
        |`[\w./-]++'(?!\w)|`++[^`]*+`+)
    |(?P<stray>(?<![\w.?!)\]])[rbf]?["'].*)
    |(?P<number>[$€£]?\d[\d_]*+(?:[.,:/]\d+)*+(?a:%|'[a-z]+|(?:(?!(?:if|or|and|in|is|else)\b)\w)*))
    |(?P<shell>(?<!\S)(?:--?[a-zA-Z]|~?\.{{0,2}}/[\w.*]|\$[{{(a-zA-Z]|[.~/](?=\ -))
        [^\s"'(\[{{\#]*|\|\|?|&&)
    |(?P<mention>(?<!\S)@(?:\w[\w./-]*+|"[^"]*+"))
    |(?P<word>{_LETTER}++(?:(?:[-./\\]|'(?!'))(?={_LETTER}){_LETTER}++)*+(?:(?<=s)'(?=\s))?)
    |(?P<mark>[=!<>]=|<-|[/*]\?|\?(?=[a-z]\w*=)\w|.)""",
    re.VERBOSE | re.DOTALL,
)
# A string, or the start of one that goes on past the line.
_STRING = r"""(?:"{3}|'{3}).*|"(?:\\.|[^"\\])*+"?|(?<!\w)(?i:[rbuf]{0,2})'(?:\\.|[^'\\])*+'?"""
_STRING_OR_NOT = re.compile(rf"{_STRING}|(?P<outside>[^\x00-\x7f])")
_IN_BRACKETS = re.compile(rf"{_STRING}|#.*|[][(){{}}]")
_NAME_MARKS = frozenset("_./\\")
_KINDS = {"quoted": QUOTED, "stray": STRAY, "number": NUMBER, "shell": SHELL, "mention": MENTION}
# Each script without spaces, and how much one of its characters says beside a Han character.
_UNSPACED_BLOCKS = (
    ("\u0e00", "\u109f", 0.4),  # Thai, Lao, Tibetan, Burmese
    ("\u1780", "\u17ff", 0.4),  # Khmer
    ("\u3040", "\u309f", 1.0),  # hiragana
    ("\u30a0", "\u30ff", 0.4),  # katakana
    ("\u3400", "\u9fff", 1.0),  # Han
)


@dataclass(frozen=True, slots=True)
class Line:
    """A line's tokens: `shape[i]` is the kind of `tokens[i]`."""

    text: str
    shape: str
    tokens: tuple[str, ...]


def read_line(text: str) -> Line:
    """Tokens up to any comment. What is inside quotes or brackets counts as one token."""
    text = text[:WIDTH].strip()
    plain = text if text.isascii() else _STRING_OR_NOT.sub(_use_ascii_marks, text)
    kinds: list[str] = []
    tokens: list[str] = []
    at = 0
    while found := _TOKEN.match(plain, at):
        start, at = found.span()
        token = found[0]
        match found.lastgroup:
            case "skip":
                continue
            case "comment":
                text = text[:start].rstrip()
                break
            case "word":
                kind, token = _classify_word(token)
                at = start + len(token)
            case "mark" if token in "([{":
                at, closed = _skip_brackets(plain, start)
                token = text[start:at]
                follows_name = start > 0 and not plain[start - 1].isspace() and kinds
                if follows_name and kinds[-1] in (WORD, NAME, CALL):
                    kinds[-1] = CALL
                    continue
                kind = ASIDE if closed else STRAY
            case "mark":
                kind, token = _classify_mark(token), text[start:at]
            case group:
                kind = _KINDS[str(group)]
        kinds.append(kind)
        tokens.append(token)
    for index in _keywords_used_as_words(kinds, tokens):
        kinds[index] = WORD
    return Line(text, "".join(kinds), tuple(tokens))


def unspaced_length(text: str) -> float:
    """How much of the text is in scripts without spaces, measured in Han characters."""
    return sum(size for char in text for low, high, size in _UNSPACED_BLOCKS if low <= char <= high)


def _use_ascii_marks(found: re.Match[str]) -> str:
    return found[0].translate(_TO_ASCII) if found["outside"] else found[0]


def _keywords_used_as_words(kinds: list[str], tokens: list[str]) -> Iterator[int]:
    """Where a keyword stands that no statement could have there: "is it", "rows with gaps"."""
    if not tokens or "import" in tokens[1:] or ";" in tokens:
        return
    if tokens[0] in ("is", "in", "and", "or", "as"):
        yield 0
    if kinds[0] == KEYWORD and tokens[0] not in ("return", "import"):
        return
    for index, token in enumerate(tokens):
        if token in ("with", "from") or (token == "for" and "in" not in tokens[index : index + 5]):
            yield index


def _classify_word(word: str) -> tuple[str, str]:
    before, quote, after = word.partition("'")
    follows_name = "_" in before or "." in before
    if quote and (
        keyword.iskeyword(before) or before == "print" or (follows_name and after != "s")
    ):
        word = before  # print'text' holds a string, not an apostrophe
    if keyword.iskeyword(word):
        return KEYWORD, word
    if not word.isascii() and unspaced_length(word):
        return UNSPACED, word
    if not _NAME_MARKS.isdisjoint(word) or (word.isascii() and word[-1].isdigit()):
        return NAME, word
    return WORD, word


def _classify_mark(mark: str) -> str:
    if mark in ("=", "<-"):
        return "="
    if mark == "!":
        return "."
    if mark in ",.?:;":
        return mark
    return STRAY if mark in ")]}\"'" else OPERATOR


def _skip_brackets(text: str, start: int) -> tuple[int, bool]:
    depth = 0
    for found in _IN_BRACKETS.finditer(text, start):
        depth += (found[0] in "([{") - (found[0] in ")]}")
        if depth == 0:
            return found.end(), True
    return len(text), False
