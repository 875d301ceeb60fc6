"""The tables of a database or a workbook, with their columns and types, as text."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...system.words import counted
from .column_names import Column, names_and_types
from .previews import clip, listed
from .selection import Selection


@dataclass(frozen=True)
class Listing:
    """One table, view or sheet."""

    name: str
    columns: Sequence[Column]
    remarks: Sequence[str] = field(default=())

    def line(self, limit: int) -> str:
        start = f"{self.name} ({'; '.join(self.remarks)})" if self.remarks else self.name
        start = clip(start, limit // 2)
        if not self.columns:
            return start
        return f"{start}: {names_and_types(self.columns, limit - len(start) - 2)}"


def catalogue_text(
    title: str, listings: Sequence[Listing], limit: int, selection: Selection, noun: str = "table"
) -> str:
    lines = [f"{title}, {counted(len(listings), noun)}"]
    chosen = [listings[n] for n in selection.positions([each.name for each in listings], noun)]
    room = limit - len(lines[0]) - len(selection.next_page(len(chosen), len(chosen), noun)) - 2
    names_room = min(room // 3, sum(len(each.name) + 2 for each in chosen[1:]))
    for listing in chosen:
        line = "  " + listing.line(max((room - names_room) // min(len(chosen), 2), 200))
        if len(lines) > 1 and len(line) > room - names_room:
            break
        lines.append(line)
        room -= len(line) + 1
    if rest := [each.name for each in chosen[len(lines) - 1 :]]:
        note = selection.next_page(len(lines) - 1, len(rest), noun)
        lines += [f"Also: {listed(rest, len(rest), room - 10)}", note]
    return "\n".join(lines)
