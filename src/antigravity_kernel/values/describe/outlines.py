"""A value in one line for a small model, which cannot look further: a table with every column."""

from typing import Any

from ..secret_names import claim_of_column
from . import kinds
from .column_facts import few_values
from .previews import Shown, listed, preview
from .summaries import brief
from .tables import Family, Table, table_of

_MAX_CATEGORIES = 6
_MAX_DETAILED_COLUMNS = 60
_MAX_EXAMPLE_CHARS = 30


def outline(value: Any, shown: Shown, limit: int, quotes_cells: bool) -> str:
    """Names come before types, and types before values, where not all of them fit.

    Names are quoted, as code has to write them. Without `quotes_cells`, `shown` says which values
    of a table may be.
    """
    if kinds.kind_of(value) not in kinds.TABLES:
        return brief(value, shown, limit)
    try:
        return _outline(table_of(value), (lambda text: True) if quotes_cells else shown, limit)
    except Exception:  # A half-built object can fail anywhere in its library.
        return brief(value, shown, limit)


def _outline(table: Table, shown: Shown, limit: int) -> str:
    start = f"{table.title()}: "
    room = limit - len(start)
    names = [preview(table.label(position), 80) for position in range(min(table.width, room))]
    if table.width <= min(_MAX_DETAILED_COLUMNS, room):
        # "64" would be two more tokens for each column.
        dtypes = (dtype.removesuffix("64") for dtype in table.dtypes())
        typed = [f"{name} {dtype}" for name, dtype in zip(names, dtypes, strict=True)]
        detailed = [each + _values(table, position, shown) for position, each in enumerate(typed)]
        for columns in (detailed, typed):
            if len(text := ", ".join(columns)) <= room:
                return start + text
    return start + listed(names, table.width, room)


def _values(table: Table, position: int, shown: Shown) -> str:
    column = table.column(position)
    is_text = table.family(column) in (Family.TEXT, Family.CODED, Family.OBJECTS)
    if not is_text or claim_of_column(table.name(position)):
        return ""
    values = few_values(table, position)
    if 0 < len(values) <= _MAX_CATEGORIES and all(len(v) <= 30 and shown(v) for v in values):
        return f" ({', '.join(map(repr, values))})"
    # Part of a secret would get past redaction, so an example is whole or absent.
    for cell in table.cells(column, 0, min(table.rows, 20)):
        if type(cell) is str and len(cell) <= _MAX_EXAMPLE_CHARS and shown(cell):
            return f" (e.g. {cell!r})"
    return ""
