"""Recognises a request of a few words, such as `try log scale`, which is too short to score.

Few things in Python look like a row of plain words, so each of those is ruled out in turn. What is
left is a request if it has one word that people use and programs seldom do.
"""

import ast
import builtins
import keyword
import re

from ..system.words import word_set
from . import short_words, vocabulary
from .line_shape import CALL, KEYWORD, MENTION, NAME, NUMBER, OPERATOR, WORD, Line
from .mistakes import IsDefined, has_split_name, is_mistyped, is_plainly_code
from .short_words import is_topic

_MOST_TOKENS = 16
_BUILTINS = frozenset(dir(builtins)) | {"display"}
# The words that broken code starts with: `improt numpy`, `pritn x`, `var total`.
_STATEMENTS = frozenset(["import", "from", "print", "def", "class", "return", "while", "pip"])
_OTHER_LANGUAGES = word_set(
    "var let const function func fn int float double char void string bool public private static "
    "new foreach elseif elsif end using package library"
)
# Keywords that no statement has before plain words, and those that one may.
_OPENING_KEYWORDS = word_set("try in as is and or")
_DOUBTFUL_KEYWORDS = word_set(
    "for with from not if while break continue pass return raise import class global except"
)
_CHANGES_FILES = ("rm", "rmdir", "mv", "cp")
_FILE = re.compile(r"(?i).+\.(?:csv|tsv|xlsx?|json|parquet|txt|pdf|png|jpe?g|svg|html|db|sqlite)")
_CODE_MARKS = re.compile(r"[x;z-]|[:o=,]$|^[^wkn@i]")


def is_short_request(line: Line, is_defined: IsDefined) -> bool:
    if not 1 < len(line.shape) <= _MOST_TOKENS or _CODE_MARKS.search(line.shape):
        return False
    if is_plainly_code(line, asks=False):
        return False
    line = _simplified(line)
    shape = line.shape
    if re.fullmatch(r"[w@]\?", shape):
        return _asks_with_one_word(line.tokens[0], is_defined)
    if len(shape.rstrip(".?")) < 2:
        return False
    if _starts_like_code(line, is_defined) or has_split_name(line, is_defined):
        return False
    if _is_about_code(line, is_defined) or _is_complaint(line, is_defined):
        return True
    if not _has_everyday_words(line, is_defined):
        return False
    return not _parses(line) or _is_only_speech(line, is_defined)


def is_near_a_request(line: Line) -> bool:
    """Whether a line that Python has failed on has a word or an `@` that a request would have."""
    if line.shape[0] == CALL or "import" in line.tokens or is_plainly_code(line, asks=False):
        return False
    pairs = zip(line.shape, line.tokens, strict=True)
    return any(
        kind == MENTION or (kind == WORD and _is_known(word.lower())) for kind, word in pairs
    )


def _simplified(line: Line) -> Line:
    """`f(x).g()` becomes one call, and an abbreviation such as `Q1` becomes a word."""
    kinds, tokens = [], []
    for found in re.finditer(r"c(?:\.[cwi])+|.", line.shape):
        token = line.tokens[found.start()]
        is_label = found[0] == NAME and re.fullmatch(r"[A-Za-z]\d|w/o", token)
        kinds.append(WORD if is_label else found[0][0])
        tokens.append(token)
    return Line(line.text, "".join(kinds), tuple(tokens))


def _asks_with_one_word(word: str, is_defined: IsDefined) -> bool:
    """`outliers?` asks IPython for help only if there is such an object."""
    if word.startswith("@"):
        return True
    if is_defined(word) or word in _BUILTINS or word.lower() in vocabulary.COMMANDS:
        return False
    is_known = is_topic(word.lower()) or word.lower() in short_words.SPOKEN
    return is_known and word not in vocabulary.LIBRARIES and not is_mistyped(word, is_defined)


def _starts_like_code(line: Line, is_defined: IsDefined) -> bool:
    first, second, last = line.tokens[0], line.tokens[1], line.tokens[-1]
    if line.shape[0] == MENTION:
        return second in ("def", "class", "async") or second.startswith("(")
    if "import" in line.tokens[1:] or (line.tokens[-2] == "as" and last in short_words.USUAL_NAMES):
        return True
    if keyword.iskeyword(first.lower()) and first not in ("None", "True", "False"):
        return _is_broken_statement(line, is_defined)
    if first.lower() == "print":
        return second not in ("it", "them", "that", "this", "just", "only") or is_defined(second)
    if _is_command(line):
        return True
    if "." in first and not _FILE.fullmatch(first):  # `data.sort by price`
        return True
    if second == ":":  # an annotation, unless it is `plot: age by sex`
        return first.lower() not in short_words.VERBS
    if second.lower() in short_words.SPOKEN:
        return len(line.shape) == 2 and is_defined(second)
    if first in _OTHER_LANGUAGES:
        return not is_topic(second.lower())
    if first in _BUILTINS and len(line.shape) == 2:  # a call without its brackets
        is_request = is_topic(second) or _FILE.fullmatch(second) or line.shape[1] == MENTION
        return not is_request or is_defined(second)
    if first == "my":
        return len(line.shape) == 2
    if _is_known(first.lower()) or first in short_words.USUAL_NAMES or is_defined(first):
        return False
    return is_mistyped(first.lower(), _STATEMENTS.__contains__)


def _is_command(line: Line) -> bool:
    first, second = line.tokens[:2]
    if first in _CHANGES_FILES:  # `rm outliers from data` must not remove a file named `data`
        return vocabulary.FUNCTION_WORDS.isdisjoint(line.tokens)
    if first.lower() in vocabulary.COMMANDS:
        return second != "vs"
    if first == "which" and len(line.shape) == 2:
        return not (second == "one" or _is_known(second))
    is_program = first == "make" or (first.islower() and not _is_known(first))
    return is_program and second in short_words.SUBCOMMANDS and second != "all"


def _is_broken_statement(line: Line, is_defined: IsDefined) -> bool:
    first, rest = line.tokens[0].lower(), line.tokens[1:]
    if first in _OPENING_KEYWORDS:
        is_operand = line.shape[1] in (KEYWORD, CALL) or _is_variable(rest[0], is_defined)
        return len(rest) == 1 and is_operand
    if first not in _DOUBTFUL_KEYWORDS or re.search("[cos]", line.shape):
        return True
    if first == "not":
        return False
    if first in ("for", "with", "from"):
        is_target = (len(rest[0]) == 1 and rest[0] != "a") or line.shape[1] == NAME
        is_target = is_target and not (first == "with" and "=" in line.shape)
        if first == "from" and line.shape[1] == WORD:
            is_target = not any(word in short_words.SPOKEN for word in rest if len(word) > 2)
        return "in" in rest[:3] or "as" in rest or is_target
    # The others are statements until two more words stand side by side, or one is of speech.
    spoken = short_words.SPOKEN.intersection(rest)
    if "=" in line.shape:
        return True
    if first == "import":
        return "as" in rest or not (spoken or "and" in rest)
    if first == "global":
        return not spoken
    if first in ("if", "while", "except"):
        return "ww" not in line.shape
    if len(rest) == 1:
        return not (
            spoken if first in ("continue", "break") else first == "class" and is_topic(rest[0])
        )
    return not (spoken or rest[0] in ("a", "as") or _is_known(rest[-1]))


def _is_about_code(line: Line, is_defined: IsDefined) -> bool:
    """`fix: KeyError` and `explain [a, b]` would parse."""
    first = line.tokens[0]
    if first.lower() not in short_words.ABOUT_CODE or is_defined(first) or "=" in line.shape:
        return False
    return line.shape[1] == ":" or line.text.lower().startswith("explain ")


def _is_complaint(line: Line, is_defined: IsDefined) -> bool:
    last = line.tokens[-1]
    return (
        line.tokens[1:] == ("is", last) and last in short_words.COMPLAINTS and not is_defined(last)
    )


def _has_everyday_words(line: Line, is_defined: IsDefined) -> bool:
    shape, first = line.shape, line.tokens[0].lower()
    words = [
        token.lower()
        for kind, token in zip(shape, line.tokens, strict=True)
        if kind == WORD and not keyword.iskeyword(token)
    ]
    commands = first in short_words.VERBS or first in _OPENING_KEYWORDS
    speaks = any(word in short_words.SPOKEN for word in words)
    if MENTION in shape:
        return bool(words) or shape[0] == MENTION
    if "=" in shape:
        return commands or speaks or first in ("with", "for")  # assignments are ruled out
    if re.fullmatch(r"[wk][cisb]\.?", shape):
        return _names_its_object(line, is_defined)
    if re.search("[cisbo]", shape):
        has_words_together = re.search("[wkn]w|w[kn]|[wk][ic]w", shape) or _FILE.fullmatch(
            line.tokens[1]
        )
        is_sum = not {"+", "*"}.isdisjoint(line.tokens)  # first name + last name
        return bool(has_words_together) and (commands or (speaks and not is_sum))
    if re.fullmatch(r"wn\.?", shape):  # `count 0` has lost its `=`
        return speaks or first in short_words.CHOICES or (commands and not is_topic(first))
    if first in short_words.QUALITIES and not is_defined(first):
        return True
    if commands or speaks or (first in _DOUBTFUL_KEYWORDS and line.tokens[1] in ("a", "as")):
        return True
    if shape == "ww" and (len(first) == 1 or line.tokens[1] in short_words.USUAL_ATTRIBUTES):
        return is_topic(first) and line.tokens[1] in ("plot", "sum", "count", "score", "summary")
    if any(map(is_topic, words)) and (NUMBER in shape or not all(map(is_defined, words))):
        return True
    if first in _DOUBTFUL_KEYWORDS:  # `for Gentoo`, `from 2015`
        return shape[1] == NUMBER or (first in ("for", "with") and _is_label(line.tokens[1]))
    free_words = [word for word in words if len(word) > 2 and not is_defined(word)]
    counts_things = shape.startswith("nw") and words[0].endswith("s") and bool(free_words)
    return counts_things or len(free_words) > 2 or (len(free_words) == 2 and "wkw" in shape)


def _names_its_object(line: Line, is_defined: IsDefined) -> bool:
    """A verb and then code, as in `plot df.price`, where `plot df(x)` may be `plot_df(x)`."""
    verb, target = line.tokens[0].lower(), line.tokens[1]
    if verb in short_words.ABOUT_CODE or verb == "try":
        return True
    if verb not in short_words.VERBS or is_defined(line.tokens[0]):
        return False
    name = target.partition(".")[0]
    return bool(_FILE.fullmatch(target)) or is_defined(name)


def _is_variable(word: str, is_defined: IsDefined) -> bool:
    is_letter = len(word) == 1 and word.isalpha()
    return is_letter or word in short_words.USUAL_NAMES or is_defined(word)


def _is_label(word: str) -> bool:
    return word.istitle() or (len(word) > 3 and word.endswith("s"))


def _is_known(word: str) -> bool:
    return word in short_words.VERBS or word in short_words.SPOKEN or is_topic(word)


def _parses(line: Line) -> bool:
    """Whether the line is Python. Its operands are replaced, so that the parser cannot warn."""
    parts = []
    for kind, token in zip(line.shape, line.tokens, strict=True):
        if kind in (KEYWORD, OPERATOR, ",", ".", ":", "=", "?") or keyword.iskeyword(token):
            parts.append(token)
        elif kind == WORD and "'" in token:
            return False
        else:
            parts.append({MENTION: "@x", "b": "(x)", "s": "''"}.get(kind, "x"))
    try:
        ast.parse(" ".join(parts))
    except (SyntaxError, ValueError):
        return False
    return True


def _is_only_speech(line: Line, is_defined: IsDefined) -> bool:
    """`not working` and `bigger and darker` are Python only if those are variables."""
    first = line.tokens[0]
    if line.shape.startswith("w,") and first.lower() in vocabulary.REPLIES:  # `no, median`
        return not is_defined(first)
    if not re.fullmatch(r"k?w(?:k+w)*", line.shape):
        return False
    names = [token for token in line.tokens if not keyword.iskeyword(token)]
    return all(name.lower() in short_words.SPOKEN and not is_defined(name) for name in names)
