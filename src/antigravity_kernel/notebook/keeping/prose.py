"""A model's text for a Markdown cell, where it must run and fetch nothing, and read the same."""

import re

from ...display.render import maths
from ...display.render.characters import printable
from ...system.markdown_text import fenced, inert

_CODE = r"^[ \t]*(?P<fence>`{3,}+|~{3,}+)[^`\n]*\n(?s:.*?)^[ \t]*(?P=fence)[`~]*[ \t]*$"
_SPAN = r"(?P<ticks>`++)[^\n]{1,2000}?(?<!`)(?P=ticks)(?!`)"
_MARKUP = r"<br ?/?>|<(?=[A-Za-z/!?])|!\[|\]\((?!https?://|#)|\]:(?![ \t]*https?://)"
_SPECIAL = re.compile(rf"{_CODE}|{_SPAN}|{_MARKUP}|\\.|\$", re.MULTILINE)
_PLAIN = {
    "<": "&lt;",
    "![": "[",
    "](": "]\\(",
    "]:": "]\\:",
    "<br>": " ",
    "<br/>": " ",
    "<br />": " ",
}
# Front ends disagree on how a backslash escapes it.
_DOLLAR = "<span>&#36;</span>"


def as_markdown(text: str) -> str:
    """Prices stay prices, a picture becomes a link, and HTML shows as it was written."""
    text, position = printable(text).strip(), 0
    pieces: list[str | None] = []  # None for a dollar sign that begins no formula
    has_formulas = False
    while found := _SPECIAL.search(text, position):
        pieces.append(text[position : found.start()])
        position = found.end()
        if formula := maths.inline_at(text, found.start()):
            kind = formula.lastgroup or ""
            if not maths.is_safe(formula[kind]):
                return fenced(text, "markdown")
            sign = "$$" if kind in ("display", "bracketed") else "$"
            pieces.append(f"{sign}{formula[kind] if sign == '$$' else formula[kind].strip()}{sign}")
            position, has_formulas = formula.end(), True
        elif found[0] in ("$", "\\$"):
            pieces.append(None)
        elif text.startswith(("\\begin", "\\\\(", "\\\\["), found.start()) and not maths.is_safe(
            text
        ):
            return fenced(text, "markdown")
        else:
            pieces.append(_PLAIN.get(found[0], found[0]))
    pieces.append(text[position:])
    plain = "".join("$" if piece is None else piece for piece in pieces)
    if inert(plain) != plain:
        return fenced(text, "markdown")
    if has_formulas or pieces.count(None) > 1:
        return "".join(_DOLLAR if piece is None else piece for piece in pieces)
    return plain


def as_quotation(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in as_markdown(text).split("\n"))
