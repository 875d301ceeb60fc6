"""Code as HTML, with few and short tags, because a long listing is sent to the page twice."""

from functools import lru_cache
from itertools import groupby
from typing import Any

from .characters import escape_code, printable

# Some lexers take quadratic time on odd input, so very long code or lines stay uncoloured.
_LONGEST = 20_000
_LONGEST_LINE = 1_000
# Without the style sheet, as in an untrusted notebook, these are still bold and italic.
_TAGS = {
    "Token.Keyword": "b",
    "Token.Operator.Word": "b",
    "Token.Name.Tag": "b",
    "Token.Literal.String": "tt",
    "Token.Literal.Number": "var",
    "Token.Comment": "i",
}
_DIFF_TAGS = {"+": "ins", "-": "samp", "@": "i"}


def block(code: str, language: str = "") -> str:
    code = printable(code).removesuffix("\n")
    # A parser drops a newline that directly follows <pre>, but not one that follows <code>.
    return f"<pre><code>{_coloured(code, language.lower())}</code></pre>"


def _coloured(code: str, language: str) -> str:
    lines = code.split("\n")
    if language == "diff":
        return "\n".join(_tagged(_DIFF_TAGS.get(line[:1], ""), line) for line in lines)
    fits = language and len(code) <= _LONGEST and max(map(len, lines)) <= _LONGEST_LINE
    if not fits or (lexer := _lexer(language)) is None:
        return escape_code(code)
    tokens = [(_tag(kind), text) for _, kind, text in lexer.get_tokens_unprocessed(code + "\n")]
    runs = [(name, "".join(t for _, t in run)) for name, run in groupby(tokens, lambda t: t[0])]
    if "".join(text for _, text in runs) != code + "\n":
        return escape_code(code)  # a lexer that drops text must not hide it from an approval
    runs[-1] = (runs[-1][0], runs[-1][1][:-1])
    return "".join(_tagged(name, text) for name, text in runs)


def _tagged(name: str, text: str) -> str:
    return f"<{name}>{escape_code(text)}</{name}>" if name else escape_code(text)


@lru_cache(maxsize=256)
def _tag(kind: Any) -> str:
    return next((name for start, name in _TAGS.items() if str(kind).startswith(start)), "")


@lru_cache(maxsize=64)
def _lexer(language: str) -> Any:
    from pygments.lexers import get_all_lexers, get_lexer_by_name

    # For an unknown name, Pygments would go on to search every installed package for plug-ins.
    known = any(language in aliases for _, aliases, _, _ in get_all_lexers(plugins=False))
    return get_lexer_by_name(language) if known else None
