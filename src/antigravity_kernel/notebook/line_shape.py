"""Splits one line, which may be prose or code in any language, into coarse tokens.

Python's own tokenizer stops at the first apostrophe or stray character, and its parser warns and
recurses, so neither can read text that is not known to be Python.
"""

import keyword
import re
from dataclasses import dataclass

# Only this much of a line is read, which bounds the cost of a cell of any size.
WIDTH = 1000

# The kinds of token. Each is one character, so that a line's shape can be searched as a string.
# The marks , . ? : ; = stand for themselves.
WORD = "w"
KEYWORD = "k"
UNSPACED = "z"  # a word or a whole sentence in a script without spaces
NAME = "i"  # snake_case, dotted.name, x1
CALL = "c"  # f(x), a[0]
NUMBER = "n"
QUOTED = "s"
ASIDE = "b"  # brackets that follow no name
MENTION = "@"
SHELL = "-"  # --flag, ./path, $VARIABLE, |
OPERATOR = "o"
STRAY = "x"  # a quote or bracket without its partner

_TO_ASCII = str.maketrans(
    "？؟。।۔！，、،：；＝（）【】“”„«»「」『』‘’",
    "??...!,,,:;=()[]" + '"' * 9 + "''",
)
# `\w` leaves out the vowel signs of Indic scripts and Thai, so a letter is whatever is neither
# ASCII punctuation nor in one of the main blocks of spaces and symbols.
_LETTER = r"[^\x00-/:-@\[-^`{-\xa9\xab-\xb4\xb6\xbb-\xbf\xd7\xf7\u2000-\u200b\u200e-\u206f\u3000]"
_TOKEN = re.compile(
    rf"""(?P<skip>\s+|[¿¡]|(?<=[^\W\d])\#(?=\s))
    |(?P<comment>\#(?!\d).*)
    |(?P<quoted>(?i:[ft]r?|r[ft])(?=["'].*\{{).*|(?i:[rbuf]{{0,2}})(?:\"\"\"|''').*
        |(?i:[rbuf]{{0,2}})(?:"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\]|(?<=\w)'(?=[a-z]{{1,2}}\ ))*+')
        |`+[^`]*+`+)
    |(?P<number>[$€£]?\d[\d_]*+(?:[.,:/]\d+)*+(?:[a-zA-Z%]\w*+)?(?a:(?!\w)))
    |(?P<shell>(?<!\S)(?:--?[a-zA-Z]|~?\.{{0,2}}/[\w.*]|\$[{{(a-zA-Z]|[.~/](?=\ -))\S*|\|\|?|&&)
    |(?P<mention>(?<!\S)@\w[\w./-]*+)
    |(?P<word>{_LETTER}++(?:(?:[-.]|'(?!'))(?={_LETTER}){_LETTER}++)*+(?:(?<=s)'(?=\s))?)
    |(?P<mark>[=!<>]=|<-|.)""",
    re.VERBOSE | re.DOTALL,
)
_IN_BRACKETS = re.compile(r""""(?:\\.|[^"\\])*+"|(?<!\w)[rbuf]?'(?:\\.|[^'\\])*+'|[][(){}]""")
_UNSPACED_BLOCKS = (
    ("\u0e00", "\u109f"),  # Thai, Lao, Tibetan, Burmese
    ("\u1780", "\u17ff"),  # Khmer
    ("\u3040", "\u30ff"),  # kana
    ("\u3400", "\u9fff"),  # Han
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
    plain = text if text.isascii() else text.translate(_TO_ASCII)
    kinds: list[str] = []
    tokens: list[str] = []
    at = 0
    while found := _TOKEN.match(plain, at):
        start, at = found.span()
        token = found[0]
        match found.lastgroup:
            case "skip" | "comment":
                continue
            case "word":
                kind, token = _classify_word(token)
                at = start + len(token)
            case "mark" if token in "([{":
                at, closed = _skip_brackets(plain, start)
                token = plain[start:at]
                follows_name = start > 0 and not plain[start - 1].isspace() and kinds
                if follows_name and kinds[-1] in (WORD, NAME, CALL):
                    kinds[-1] = CALL
                    continue
                kind = ASIDE if closed else STRAY
            case "mark":
                kind = _classify_mark(token)
            case group:
                kind = {"quoted": QUOTED, "number": NUMBER, "shell": SHELL}.get(str(group), MENTION)
        kinds.append(kind)
        tokens.append(token)
    return Line(text, "".join(kinds), tuple(tokens))


def count_unspaced(text: str) -> int:
    """How many characters belong to scripts that put no space between words."""
    return sum(low <= char <= high for char in text for low, high in _UNSPACED_BLOCKS)


def _classify_word(word: str) -> tuple[str, str]:
    before, quote, _ = word.partition("'")
    if quote and (keyword.iskeyword(before) or before == "print"):
        word = before  # print'text' holds a string, not an apostrophe
    if keyword.iskeyword(word):
        return KEYWORD, word
    if not word.isascii() and count_unspaced(word):
        return UNSPACED, word
    if "_" in word or "." in word or (word.isascii() and word[-1].isdigit()):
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
