"""A table's first rows as CSV, without its secrets."""

from collections.abc import Sequence
from typing import Any

from ...system.words import counted
from ..secret_cells import screened
from .numbers import digits_for, is_computed, is_float, rounded
from .previews import clip, preview
from .tables import Table

_BATCH = 200
_CAPTION = 110


def rows_text(
    table: Table,
    limit: int,
    wanted: int,
    cell_limit: int,
    *,
    positions: Sequence[int] | None = None,
    exact: bool = False,
) -> str:
    """A caption, a heading and the first rows. Empty if not even one row fits."""
    index, room = table.index(), limit - _CAPTION
    chosen = range(table.width) if positions is None else positions
    kept = chosen[: max(1, room // 40)] if len(chosen) * 16 > room else chosen
    names = [name for name, _ in index] + [table.name(position) for position in kept]
    columns = [level for _, level in index] + [table.column(position) for position in kept]
    lines = [",".join(_field(name, 80) for name in names)]
    room -= len(lines[0])
    wanted, is_rounded = min(wanted, table.rows), False
    step = max(1, min(_BATCH, room // (2 * len(names) + 1)))
    for start in range(0, wanted, step):
        batch = []
        for name, column in zip(names, columns, strict=True):
            cells = screened(name, table.cells(column, start, min(start + step, wanted)))
            if not exact and any(map(is_computed, cells)):
                cells, is_rounded = _rounded(cells), True
            batch.append(cells)
        for row in zip(*batch, strict=True):
            # A lone missing value would make an empty line, which reads as no row at all.
            line = ",".join(_field(cell, cell_limit) for cell in row) or "<NA>"
            room -= len(line) + 1
            if room < 0:
                break
            lines.append(line)
        if room < 0:
            break
    shown = len(lines) - 1
    if not shown:
        return ""
    caption = "All rows" if shown == table.rows else f"First {counted(shown, 'row')}"
    if shown < table.rows:
        caption += f" ({table.rows - shown:,} left out)"
    if len(kept) < len(chosen):
        caption += f", first {counted(len(kept), 'column')}"
    if is_rounded:
        caption += ", long floats rounded"
    return "\n".join([f"{caption}:", *lines])


def _rounded(cells: list[Any]) -> list[Any]:
    digits = digits_for([cell for cell in cells if is_float(cell)])
    return [float(rounded(cell, digits)) if is_computed(cell) else cell for cell in cells]


def _field(cell: Any, limit: int) -> str:
    if cell is None:
        return ""
    text = clip(cell, limit) if type(cell) is str else preview(cell, limit)
    if text != text.strip() or not text or any(mark in text for mark in ',"\n\r'):
        return '"' + text.replace('"', '""') + '"'
    return text
