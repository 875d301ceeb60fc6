"""The figures of a table's columns: exact where a pass is cheap, and marked where they are not."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from ..secret_names import claim_of_column, is_secret_cell
from . import kinds
from .kinds import Kind
from .numbers import extent_facts
from .previews import preview
from .tables import Family, Table

SAMPLE_ROWS = 2_000
FEW_VALUES = 12  # A column with no more than these has them all listed.

# Work is counted in cells and not timed, so that the same table always gets the same text.
# One unit is what a pass over one number costs.
_SCANNING_UNITS = 1_000_000_000
_COUNTING_UNITS = 500_000_000
_COUNTING_UNITS_PER_COLUMN = 200_000_000
_ROWS_FOR_A_PROMPT = 500_000
_COST_OF_OBJECT_GAP = 10
_COST_OF_REPEATED_TEXT = 8
_COST_OF_VARIED_TEXT = 60
_COST_OF_OBJECT = 100
_COUNTABLE = (Kind.TEXT, Kind.SCALAR, Kind.NUMPY_SCALAR, Kind.PRINTABLE)
_ORDERED_OBJECTS = frozenset({"int", "float", "Decimal", "date", "datetime", "Timestamp", "time"})


class ColumnFacts:
    """The columns of one summary share its budget."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._scanning, self._counting = _SCANNING_UNITS, _COUNTING_UNITS

    def line(self, position: int) -> str:
        table = self._table
        name, column = table.name(position), table.column(position)
        start = f"  {name} ({table.dtype(column)})"
        facts: list[str] = []
        try:
            for fact in self._facts(name, table.sample(column, table.rows)):
                facts.append(fact)
        except Exception:  # Each library has types that its own reductions refuse.
            facts.append("no further figures")
        return f"{start}: {', '.join(facts)}" if facts else start

    def _facts(self, name: str, column: Any) -> Iterator[str]:
        table = self._table
        family, sample = table.family(column), table.sample(column, SAMPLE_ROWS)
        remark = f"in a sample of {len(sample):,} rows, so not exact:"
        cost = table.rows * (_COST_OF_OBJECT_GAP if family is Family.OBJECTS else 1)
        if cost > self._scanning and len(sample) < table.rows:
            facts = [*self._gaps(sample), *self._values(name, sample, family)]
            yield f"{remark} {', '.join(facts) or 'none missing'}"
            return
        self._scanning -= cost
        missing = table.missing(column)
        if missing:
            yield f"{missing:,} missing"
        if missing == table.rows:
            return
        if self._can_count(sample, family):
            yield from self._values(name, column, family)
        else:
            yield f"{remark} {', '.join(self._values(name, sample, family)) or 'no values'}"

    def _gaps(self, sample: Any) -> Iterator[str]:
        if missing := self._table.missing(sample):
            yield f"{missing:,} missing"

    def _can_count(self, sample: Any, family: Family) -> bool:
        table = self._table
        if family in (Family.ORDERED, Family.CODED, Family.OTHER) or len(sample) == table.rows:
            return True
        cost = _COST_OF_OBJECT
        if family is Family.TEXT:
            is_repeated = table.counts(sample, 1)[0] < len(sample) // 2
            cost = _COST_OF_REPEATED_TEXT if is_repeated else _COST_OF_VARIED_TEXT
        if cost * table.rows > min(self._counting, _COUNTING_UNITS_PER_COLUMN):
            return False
        self._counting -= cost * table.rows
        return True

    def _values(self, name: str, column: Any, family: Family) -> Iterator[str]:
        table = self._table
        if family is Family.OTHER:
            return
        if family is Family.ORDERED:
            extent = table.extent(column)
            is_secret = _has_secret(name, extent[:2])
            yield from ["values hidden"] if is_secret else extent_facts(extent)
        elif family is Family.OBJECTS:
            yield from _object_facts(name, table.cells(column, 0, len(column)))
        else:
            yield from _count_facts(name, *table.counts(column, FEW_VALUES))


def few_values(table: Table, position: int) -> list[str]:
    """All the values of a column of a few texts, if it is small enough to read for a prompt."""
    if table.rows > _ROWS_FOR_A_PROMPT or claim_of_column(table.name(position)):
        return []
    column = table.column(position)
    if table.family(column) not in (Family.TEXT, Family.CODED, Family.OBJECTS):
        return []
    sample = [cell for cell in table.cells(table.sample(column, 100), 0, 100) if cell is not None]
    if set(map(type, sample)) != {str} or len(set(sample)) > min(FEW_VALUES, len(sample) // 2):
        return []
    column = table.sample(column, table.rows)
    is_objects = table.family(column) is Family.OBJECTS
    if is_objects and set(map(type, column)) - {str, float, type(None)}:
        return []  # Counting would call their own `__hash__`.
    distinct, common = table.counts(column, FEW_VALUES)
    values = [value for value, _ in common if type(value) is str]
    return values if len(values) == distinct else []


def _object_facts(name: str, cells: list[Any]) -> Iterator[str]:
    cells = [cell for cell in cells if cell is not None]
    examples = dict(zip(map(type, cells), cells, strict=True))
    classes = sorted(map(kinds.class_name, examples))
    if len(classes) > 1:
        yield "mixed types: " + "/".join(classes[:5])
    if not cells or any(kinds.kind_of(cell) not in _COUNTABLE for cell in examples.values()):
        return
    counts = Counter(cells)
    yield from _count_facts(name, len(counts), counts.most_common(FEW_VALUES))
    is_ordered = set(classes) <= {"int", "float"} or (
        len(classes) == 1 and classes[0] in _ORDERED_OBJECTS
    )
    if is_ordered and not _has_secret(name, ends := (min(counts), max(counts))):
        yield from extent_facts(ends)


def _count_facts(name: str, distinct: int, common: list[tuple[Any, int]]) -> Iterator[str]:
    yield f"{distinct:,} distinct"
    if _has_secret(name, [value for value, _ in common]):
        yield "values hidden"
    elif common and (common[0][1] > 1 or distinct <= FEW_VALUES):
        shown = common if distinct <= FEW_VALUES else common[:3]
        yield "top " + ", ".join(f"{preview(value, 40)} ({count:,})" for value, count in shown)


def _has_secret(name: str, cells: Any) -> bool:
    claim = claim_of_column(name)
    texts = (cell if type(cell) is str else preview(cell, 200) for cell in cells)
    return claim is not None and any(is_secret_cell(claim, text) for text in texts)
