"""A table as text: a profile of its columns, or its rows as CSV."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from . import kinds
from .kinds import Kind
from .previews import clip, counted, listed, preview
from .tables import Table

EXACT_ROWS = 20_000
EXACT_CELLS = 600_000  # A narrow table may have more rows than that, up to five times as many.
SAMPLE_ROWS = 2_000
_BATCH = 200


def figure(number: Any) -> str:
    is_float = isinstance(number, float) or kinds.class_name(type(number)).startswith("float")
    return f"{number:.6g}" if is_float else preview(number, 40)


def profile(table: Table, limit: int) -> str:
    lines = [table.title()]
    if index := _index_line(table):
        lines.append(index)
    exact = table.rows <= max(EXACT_ROWS, min(EXACT_CELLS // max(table.width, 1), 5 * EXACT_ROWS))
    count = table.rows if exact else SAMPLE_ROWS
    source = "" if exact else f" (figures from a sample of {count:,} rows, so not exact)"
    lines.append(f"Columns{source}:")
    room = limit - sum(len(line) + 1 for line in lines)
    # Names and types matter more than figures, so a wide table gives figures for its first columns.
    names_room = min(room // 2, table.width * 25)
    described = 0
    while described < table.width and (room - names_room > 300 or described == 0):
        line = _column_line(table, described, count)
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


def _column_line(table: Table, position: int, count: int) -> str:
    column = table.column(position)
    start = f"  {table.name(position)} ({table.dtype(column)})"
    try:
        facts = list(_facts(table, table.sample(column, count)))
    except Exception:  # Each library has types that its own reductions refuse.
        return start
    return f"{start}: {', '.join(facts)}" if facts else start


def _facts(table: Table, column: Any) -> Iterator[str]:
    size = len(column)
    missing = table.missing(column)

    def share(count: int) -> str:
        return f"{count:,}" if size == table.rows else f"{100 * count / size:.3g}%"

    if missing:
        yield f"{share(missing)} missing"
    if missing == size:
        return
    if extent := table.extent(column):
        for word, number in zip(("min", "max", "mean"), extent, strict=False):
            yield f"{word} {figure(number)}"
        return
    cells = [cell for cell in table.cells(column, 0, size) if cell is not None]
    classes = set(map(type, cells))
    if len(classes) > 1:
        yield "mixed types: " + "/".join(sorted(map(kinds.class_name, classes))[:5])
    countable = (Kind.TEXT, Kind.SCALAR, Kind.NUMPY_SCALAR, Kind.PRINTABLE)
    if all(kinds.kind_of(cell) in countable for cell in {type(c): c for c in cells}.values()):
        counts = Counter(cells)
        yield f"{len(counts):,} distinct"
        if len(counts) < len(cells):
            common = counts.most_common(6 if len(counts) <= 6 else 3)
            yield "top " + ", ".join(f"{preview(cell, 30)} ({share(n)})" for cell, n in common)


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
        batch = [table.cells(column, start, min(start + _BATCH, wanted)) for column in columns]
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
