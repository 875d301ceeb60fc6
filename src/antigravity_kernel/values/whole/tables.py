"""Every row of a table as CSV, without its secrets."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ..describe import kinds
from ..describe.tables import Table, table_of
from ..secret_cells import screened
from .room import Room

CellText = Callable[[Any], str]

_BATCH = 1000


def table_text(value: Any, room: Room, cell_text: CellText) -> str:
    """Stored answers are found by this text, so a change to its layout loses them."""
    table = table_of(value)
    room.need(table.rows * table.width)
    levels, names = table.index(), [str(label) for label in table.labels()]
    lines = [table.title()]
    if levels:
        several = len(levels) > 1
        types = [table.dtype(level.categories if several else level) for _, level in levels]
        lines.append(f"Index: {_typed([name for name, _ in levels], types)}")
    lines.append(f"Columns: {_typed(names, table.dtypes())}")
    if table.rows:
        columns = [*levels, *((name, table.column(n)) for n, name in enumerate(names))]
        heading = csv_line([name for name, _ in columns], cell_text)
        lines += ["All rows:", heading]
        for row in _rows(table, columns):
            # A lone missing value would make an empty line, which reads as no row at all.
            lines.append(csv_line(row, cell_text) or "<NA>")
            room.take(len(lines[-1]) + 1)
    return "\n".join(lines)


def csv_line(cells: Iterable[Any], cell_text: CellText) -> str:
    return ",".join("" if cell is None else _field(cell_text(cell)) for cell in cells)


def collected(lazy: Any, most_rows: int | None = None) -> Any:
    """The rows of a lazy frame as a table, or None for a kind that cannot be run here."""
    match kinds.library(type(lazy)), kinds.class_name(type(lazy)):
        case "polars", _:
            return (lazy.head(most_rows) if most_rows else lazy).collect()
        case "duckdb", _:
            return (lazy.limit(most_rows) if most_rows else lazy).to_arrow_table()
        case "dask", "DataFrame" | "Series" if most_rows:
            return lazy.head(most_rows, npartitions=-1) if len(lazy) > most_rows else lazy.compute()
    return None


def _rows(table: Table, columns: list[tuple[str, Any]]) -> Iterator[tuple[Any, ...]]:
    for start in range(0, table.rows, _BATCH):
        cells = (
            screened(name, table.cells(column, start, start + _BATCH)) for name, column in columns
        )
        yield from zip(*cells, strict=True)


def _typed(names: list[str], types: list[str]) -> str:
    return ", ".join(f"{name} ({kind})" for name, kind in zip(names, types, strict=True))


def _field(text: str) -> str:
    if text != text.strip() or not text or any(mark in text for mark in ',"\n\r'):
        return '"' + text.replace('"', '""') + '"'
    return text
