"""A value in one line for a small model, which cannot look further: a table with every column."""

import re
from typing import Any

from . import kinds
from .previews import clip, listed, preview
from .summaries import brief
from .tables import Table, table_of

_SAMPLED_ROWS = 2_000
_MAX_CATEGORIES = 6
_MAX_DETAILED_COLUMNS = 60
_TEXT_TYPES = re.compile(r"str|object|categor|enum|dictionary", re.IGNORECASE)


def outline(value: Any, limit: int) -> str:
    """Names come before types, and types before values, where not all of them fit."""
    if kinds.kind_of(value) not in kinds.TABLES:
        return brief(value)
    try:
        return _outline(table_of(value), limit)
    except Exception:  # A half-built object can fail anywhere in its library.
        return brief(value)


def _outline(table: Table, limit: int) -> str:
    start = f"{table.title()}: "
    room = limit - len(start)
    if table.width <= _MAX_DETAILED_COLUMNS:
        for with_values in (True, False):
            columns = ", ".join(_column(table, i, with_values) for i in range(table.width))
            if len(columns) <= room:
                return start + columns
    names = (preview(table.label(i), 80) for i in range(table.width))
    return start + listed(names, table.width, room)


def _column(table: Table, position: int, with_values: bool) -> str:
    column = table.column(position)
    dtype = table.dtype(column)
    # "64" is three more tokens for each column.
    words = f"{preview(table.label(position), 80)} {dtype.removesuffix('64')}"
    if not with_values or not _TEXT_TYPES.search(dtype):
        return words
    sample = table.sample(column, _SAMPLED_ROWS)
    cells = table.cells(sample, 0, len(sample))
    values = list(dict.fromkeys(cell for cell in cells if type(cell) is str))
    if not values:
        return words
    if len(values) <= _MAX_CATEGORIES and max(map(len, values)) <= 30:
        return f"{words} ({', '.join(map(repr, values))})"
    return f"{words} (e.g. {clip(values[0], 24)!r})"
