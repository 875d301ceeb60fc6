"""A chart of any library as text: its marks, its axes and as much of its data as fits."""

import csv
import io
import math
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...system.words import counted
from ..describe.previews import clip, listed

CHART_CHARS = 2400
_MOST_MARKS = 12
_FEWEST_ROWS, _MOST_ROWS = 2, 150
_TYPE_CODES = {"f8": "d", "f4": "f", "i1": "b", "u1": "B", "i2": "h", "u2": "H", "i4": "i"}
_TYPE_CODES |= {"u4": "I", "i8": "q", "u8": "Q"}

Columns = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Marks:
    """One trace, layer or glyph."""

    title: str
    columns: Columns = field(default_factory=dict)


def chart_text(library: str, facts: Iterable[str], marks: Sequence[Marks]) -> str:
    """`facts` are its title, axes and the like."""
    lines = [clip("; ".join([f"{library} chart", *filter(None, facts)]), CHART_CHARS // 3)]
    shown, rest = marks[:_MOST_MARKS], marks[_MOST_MARKS:]
    for each in shown:
        lines += _marks_lines(each, CHART_CHARS // len(shown))
    if rest:
        titles = listed((each.title for each in rest), len(rest), CHART_CHARS // 6)
        lines.append(f"Also, without their data: {titles}")
    return "\n".join(lines)


def unpacked(data: bytes, dtype: str) -> Sequence[Any]:
    """Numbers that a library has packed, by NumPy's short name for their type."""
    numbers = array(_TYPE_CODES[dtype], data)
    if dtype == "f4":  # as a double, it would show digits that it does not have
        return [float(f"{number:.7g}") for number in numbers]
    return numbers


def numbers_among(values: Iterable[Any]) -> list[Any]:
    return [value for value in values if type(value) in (int, float) and math.isfinite(value)]


def as_csv(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().removesuffix("\n")


def _marks_lines(marks: Marks, room: int) -> Iterator[str]:
    columns = marks.columns
    count = max(map(len, columns.values()), default=0)
    if not count:
        yield f"- {marks.title}"
        return
    title = f"- {marks.title}, {counted(count, 'row')}"
    if count <= _MOST_ROWS and len(whole := _table(columns, range(count))) <= room:
        yield from (f"{title}:", whole)
        return
    ranges, places = [], set()
    for name, values in columns.items():
        if numbers := numbers_among(values):
            least, most = min(numbers), max(numbers)
            ranges.append(f"{name} from {_cell(least)} to {_cell(most)}")
            places |= {values.index(least), values.index(most)}
    # The rows at which a column peaks are what a reader asks about, so they come first.
    fitting = max(room // len(_table(columns, [0]).rpartition("\n")[2] + "\n") // 2, _FEWEST_ROWS)
    fitting = min(fitting, _MOST_ROWS // 5)
    places = set(sorted(places)[-fitting:])
    steps = max(fitting - len(places), _FEWEST_ROWS) - 1
    places |= {(count - 1) * step // steps for step in range(steps + 1)}
    yield f"{'; '.join([title, *ranges])}. Only {len(places)} of the rows:"
    yield clip(_table(columns, sorted(places)), 2 * room)


def _table(columns: Columns, places: Iterable[int]) -> str:
    rows = (
        [_cell(values[place]) if place < len(values) else "" for values in columns.values()]
        for place in places
    )
    return as_csv([list(columns), *rows])


def _cell(value: Any) -> str:
    match value:
        case None:
            return ""
        case float():
            return f"{value:.6g}" if abs(value) < 1e5 else f"{value:.0f}"
        case str():
            return clip(value.removesuffix(".000000").removesuffix("T00:00:00"), 80)
        case list() | array():
            return clip(" ".join(map(_cell, value[:40])), 300)
    return clip(str(value), 80)
