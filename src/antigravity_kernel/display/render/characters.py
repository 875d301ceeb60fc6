"""Untrusted text, made harmless for a terminal or a page, or made plain for an approval."""

import html
import re
import unicodedata

# Controls, lone surrogates, and the marks that reorder the text around them.
_HARMFUL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOURS = re.compile("\x1b\\[[0-9;]*m")
_UNUSUAL = re.compile("[^\n\t -~]+")
_BLANK_LINES = re.compile(r"\n(?:[ \t]*+\n){3,}")
_GAP = re.compile(r"[ \t]+")
# Letters and marks that Unicode calls printable, but that draw nothing.
_INKLESS = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc"
    "\U0001d159\U000e0100-\U000e01ef]"
)
_NAMES = {"\r": "CR", "\x1b": "ESC", "\b": "BACKSPACE", "\0": "NUL"}
_WIDEST_GAP = 60
_MOST_ACCENTS = 3


def printable(text: str) -> str:
    """Text that cannot send an escape sequence, move the cursor or fail to encode."""
    return _HARMFUL.sub(lambda found: "" if found[0] == "\r" else "\ufffd", _COLOURS.sub("", text))


def one_line(text: str, limit: int = 120) -> str:
    line = " ".join(printable(text[: limit * 8]).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def escape_code(text: str) -> str:
    """HTML for the inside of `<pre>` or `<code>`, where MathJax does not look."""
    return html.escape(printable(text), quote=False)


def escape(text: str) -> str:
    """HTML for running text.

    MathJax would typeset whatever stands between two dollars or after a backslash, links
    included. It never matches across elements, so each of them gets an element of its own.
    """
    return escape_code(text).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")


def reveal(text: str) -> str:
    """Spell out, between ⟨ and ⟩, all that could hide a part of the text from its reader."""
    text = _UNUSUAL.sub(_spell, text)
    text = _BLANK_LINES.sub(lambda run: f"\n⟨{run[0].count(chr(10)) - 1:,} blank lines⟩\n", text)
    return _GAP.sub(_measure, text)


def _measure(gap: re.Match[str]) -> str:
    wide = len(gap[0].expandtabs(4)) > _WIDEST_GAP
    return f" ⟨{len(gap[0]):,} blanks⟩ " if wide else gap[0]


def _spell(run: re.Match[str]) -> str:
    spelled, accents = [], 0
    for character in run[0]:
        # A tall stack of accents paints over the lines above and below.
        accents = accents + 1 if unicodedata.category(character) in ("Mn", "Me") else 0
        if character.isprintable() and accents <= _MOST_ACCENTS and not _INKLESS.match(character):
            spelled.append(character)
        else:
            spelled.append(f"⟨{_NAMES.get(character) or f'U+{ord(character):04X}'}⟩")
    return "".join(spelled)
