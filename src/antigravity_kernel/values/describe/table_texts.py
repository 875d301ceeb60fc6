"""A table as text: a profile of its columns, or its rows as CSV."""

from typing import Any

from ..secret_cells import placeholder_for
from ..secret_names import claim_of_column, is_secret_cell
from .column_facts import ColumnFacts
from .previews import clip, counted, listed, preview
from .tables import Table

_BATCH = 200


def profile(table: Table, limit: int) -> str:
    lines = [table.title()]
    if index := _index_line(table):
        lines.append(index)
    lines.append("Columns:")
    facts = ColumnFacts(table)
    room = limit - sum(len(line) + 1 for line in lines)
    # Names and types matter more than figures, so a wide table gives figures for its first columns.
    names_room = min(room // 2, table.width * 25)
    described = 0
    while described < table.width and (room - names_room > 300 or described == 0):
        line = facts.line(described)
        lines.append(line)
        room -= len(line) + 1
        described += 1
        names_room = min(names_room, (table.width - described) * 25)
    if described < table.width:
        rest = (
            f"{table.name(i)} ({table.dtype(table.column(i))})"
            for i in range(described, table.width)
        )
        lines.append("  " + listed(rest, table.width - described, room - 4))
    elif table.rows:
        lines.append(_rows(table, room - 1, 10 if table.rows <= 10 else 5, 60))
    return "\n".join(lines).rstrip()


def contents(table: Table, limit: int) -> str:
    """Shape, index, dtypes and as many whole rows as fit, at full precision."""
    lines = [table.title(), _index_line(table), f"Columns: {table.schema(limit // 3)}"]
    head = "\n".join(filter(None, lines))
    room = limit - len(head) - 1
    rows = _rows(table, room, table.rows, room)
    if not rows:
        rows = _rows(table, room - 20, table.rows, 60).replace(":\n", ", long cells cut:\n", 1)
    return f"{head}\n{rows}".rstrip()


def _index_line(table: Table) -> str:
    levels = table.index()
    parts = [
        f"{name} ({table.dtype(level.categories if len(levels) > 1 else level)})"
        for name, level in levels
    ]
    return clip(f"Index: {', '.join(parts)}", 300) if parts else ""


def _screened(name: str, cells: list[Any]) -> list[Any]:
    """A column's cells, with placeholders for those that its name makes secret."""
    if not (claim := claim_of_column(name)):
        return cells
    texts = [cell if type(cell) is str else preview(cell, 200) for cell in cells]
    return [
        placeholder_for(name, text) if is_secret_cell(claim, text) else cell
        for cell, text in zip(cells, texts, strict=True)
    ]


def _field(cell: Any, limit: int) -> str:
    if cell is None:
        return ""
    text = clip(cell, limit) if type(cell) is str else preview(cell, limit)
    if text != text.strip() or not text or any(mark in text for mark in ',"\n\r'):
        return '"' + text.replace('"', '""') + '"'
    return text


def _rows(table: Table, limit: int, wanted: int, cell_limit: int) -> str:
    """A caption, a header and the first rows. Empty if not even one row fits."""
    index = table.index()
    room = limit - 90
    width = table.width
    if width * 16 > room:
        width = min(width, max(1, room // 40))
    names = [name for name, _ in index] + [table.name(i) for i in range(width)]
    columns = [level for _, level in index] + [table.column(i) for i in range(width)]
    lines = [",".join(_field(name, 80) for name in names)]
    room -= len(lines[0])
    wanted = min(wanted, table.rows)
    for start in range(0, wanted, _BATCH):
        batch = [
            _screened(name, table.cells(column, start, min(start + _BATCH, wanted)))
            for name, column in zip(names, columns, strict=True)
        ]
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
    if width < table.width:
        caption += f", first {counted(width, 'column')}"
    return "\n".join([f"{caption}:", *lines])
