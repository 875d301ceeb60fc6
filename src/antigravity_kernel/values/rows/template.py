"""A template's fields. They are those of `str.format`, but braces that name nothing stay text."""

import difflib
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from ...errors import UsageError, unknown

ITEM = ""  # the name of `{}`

_BRACES = re.compile(r"\{\{(?P<doubled>[^{}]*)\}\}|\{(?P<inside>[^{}\n]*)\}")
_FORMAT = re.compile(r"(?:!(?P<conversion>[rsa]))?(?::(?P<spec>.*))?")
# A name, perhaps with an index or a format. Lists, choices and JSON's pairs are none.
_LIKE_A_NAME = re.compile(r" *[^\W\d](?:[^,|;:=\"'\\]|\[[^]]*\])*(?::\S*)?")
_LATEX_BEFORE = re.compile(r"(?:\\[A-Za-z]+|[_^]|\\[A-Za-z]+\{[^{}]*\})\Z")
_CONVERSIONS = {"r": repr, "s": str, "a": ascii}


@dataclass(frozen=True)
class Field:
    name: str  # of a column, or `ITEM`
    conversion: str = ""
    spec: str = ""

    @property
    def is_formatted(self) -> bool:
        return bool(self.conversion or self.spec)

    def formatted(self, value: Any) -> str:
        return format(_CONVERSIONS[self.conversion](value) if self.conversion else value, self.spec)

    def __str__(self) -> str:
        conversion = f"!{self.conversion}" if self.conversion else ""
        return "{" + self.name + conversion + (f":{self.spec}" if self.spec else "") + "}"


def parse(template: str, columns: Collection[str]) -> list[str | Field]:
    """Text and fields. With no field, the item follows the text."""
    found = list(_BRACES.finditer(template))
    fields = [_field(each["inside"], columns) for each in found]
    if not any(fields):
        # With no other field, these are meant as Jinja and `str.format` on one item mean them.
        fields = [_second_reading(each, columns) for each in found]
    pieces: list[str | Field] = []
    done = 0
    for match, field in zip(found, fields, strict=True):
        pieces.append(template[done : match.start()])
        done = match.end()
        if field:
            pieces.append(field)
        elif match["doubled"] is not None:
            pieces.append("{" + match["doubled"] + "}")
        else:
            if not _LATEX_BEFORE.search(template, max(0, match.start() - 100), match.start()):
                _refuse_if_mistyped(match["inside"], columns)
            pieces.append(match[0])
    pieces.append(template[done:])
    if not any(fields):
        pieces += ["\n\n", Field(ITEM)]
    return [piece for piece in pieces if piece != ""]


def _field(inside: str | None, columns: Collection[str]) -> Field | None:
    """A column's name may itself hold `:` or `!`, so the longest name that fits is taken."""
    if inside is None:
        return None
    ends = [len(inside), *(mark.start() for mark in reversed(list(re.finditer("[!:]", inside))))]
    for end in ends:
        name, rest = inside[:end], _FORMAT.fullmatch(inside, end)
        if rest and (name == ITEM or name in columns):
            return Field(name, rest["conversion"] or "", rest["spec"] or "")
    return None


def _second_reading(match: re.Match[str], columns: Collection[str]) -> Field | None:
    if match["doubled"] is not None:
        return _field(match["doubled"].strip(), columns)
    return _field(match["inside"][1:], ()) if match["inside"].startswith("0") else None


def _refuse_if_mistyped(inside: str, columns: Collection[str]) -> None:
    name = re.split("[!:]", inside)[0] or inside
    is_quoted = inside.lstrip().startswith(('"', "'")) and ":" in inside
    is_near = not is_quoted and difflib.get_close_matches(name[:100], list(columns), 1, 0.8)
    if not (is_near or _LIKE_A_NAME.fullmatch(inside)):
        return
    as_text = f"For the braces themselves, write {{{{{inside[:60]}}}}}."
    if name in columns:
        raise UsageError(f"{{{inside}}} is not a format that Python knows. {as_text}")
    if columns:
        raise UsageError(f"{unknown('column', name, columns)} {as_text}")
    raise UsageError(
        f"These items have no columns, so {{{inside[:60]}}} cannot be filled. Write {{}} where "
        f"each should go. {as_text}"
    )
