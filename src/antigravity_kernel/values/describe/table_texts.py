"""A table as text: one line, a profile of its columns, or its rows."""

from .column_facts import ColumnFacts, few_values
from .previews import Shown, clip, preview
from .row_texts import rows_text
from .selection import EVERYTHING, Selection
from .tables import Table

_MAX_COLUMNS_WITH_VALUES = 40


def line(table: Table, limit: int, shown: Shown | None) -> str:
    """With `shown`, a column of a few values that may all be quoted has them listed."""
    title = table.title()
    room = limit - len(title) - 2
    text = f"{title}: {table.schema(room)}".rstrip(": ")
    if shown is None or table.width > _MAX_COLUMNS_WITH_VALUES:
        return text
    for position in range(table.width):
        if len(text) + 20 > limit:
            break
        values = few_values(table, position)
        if values and all(map(shown, values)):
            listed = ", ".join(preview(value, 40) for value in values)
            addition = f". {table.name(position)} is one of {listed}"
            if len(text) + len(addition) <= limit:
                text += addition
    return text


def profile(table: Table, limit: int, selection: Selection = EVERYTHING) -> str:
    """Figures for as many of the chosen columns as fit, and the names of the others."""
    chosen = selection.positions(table.names(), "column")
    lines = [*filter(None, [table.title(), _index_line(table)]), "Columns:"]
    note = len(selection.next_page(table.width, table.width, "column")) + 2
    room = limit - sum(len(each) + 1 for each in lines) - note
    # Names and types matter more than figures. A later page follows one that gave them all.
    names_room = 0
    if len(chosen) > 10:
        names_room = len(table.schema(room // 8 if selection.start else room * 3 // 4, chosen))
    facts, described = ColumnFacts(table), 0
    for position in chosen:
        text = facts.line(position)
        left = len(chosen) - described - 1
        if described and len(text) > room - min(names_room, left * 30):
            break
        lines.append(text)
        room -= len(text) + 1
        described += 1
    if rest := chosen[described:]:
        lines += [f"  {table.schema(room - 3, rest)}"]
        lines += [selection.next_page(described, len(rest), "column")]
    elif table.rows:
        wanted = 10 if table.rows <= 10 else 5
        lines.append(rows_text(table, room + note - 1, wanted, 60, positions=chosen))
    return "\n".join(lines).rstrip()


def contents(table: Table, limit: int, *, exact: bool) -> str:
    """Shape, types and as many whole rows as fit. Unless `exact`, long floats are rounded."""
    types = table.schema(limit // 3) if exact else _types(table, limit // 3)
    lines = [table.title(), _index_line(table), f"Columns: {types}"]
    head = "\n".join(filter(None, lines))
    room = limit - len(head) - 1
    rows = rows_text(table, room, table.rows, room, exact=exact)
    if not rows:
        rows = rows_text(table, room - 20, table.rows, 60, exact=exact)
        rows = rows.replace(":\n", ", long cells cut:\n", 1)
    return f"{head}\n{rows}".rstrip()


def _types(table: Table, limit: int) -> str:
    """The rows' heading has the names, so they are not repeated for a single type."""
    is_in_heading = table.rows and 1 < table.width <= limit // 6
    if is_in_heading and len(types := set(table.dtypes())) == 1:
        return f"all {types.pop()}"
    return table.schema(limit)


def _index_line(table: Table) -> str:
    levels = table.index()
    parts = [
        f"{name} ({table.dtype(level.categories if len(levels) > 1 else level)})"
        for name, level in levels
    ]
    return clip(f"Index: {', '.join(parts)}", 300) if parts else ""
