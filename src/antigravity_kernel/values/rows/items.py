"""The items of `agent.map`, from a list, a column or a frame, and the question about each."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import UsageError
from ..content import Content
from ..describe import kinds
from ..describe.kinds import Kind
from ..describe.previews import preview
from ..describe.tables import table_of
from ..secret_cells import screened
from ..whole.objects import is_missing, whole_content
from ..whole.tables import collected
from .template import ITEM, Field, parse

MISSING_TEXT = "(missing)"


class TemplateError(UsageError):
    """The template cannot be filled, so no row is asked about."""


class Filled(NamedTuple):
    text: str
    attachments: tuple[tuple[str, Content], ...]
    values: dict[Field, str]  # as they stand in the text


class Rows:
    def __init__(self, template: str, items: Any, name: str = "") -> None:
        """`name` is that of a column that has none of its own."""
        self.source, self._name = _in_memory(items), name
        self._columns: dict[str, list[Any]] = {}
        self._items: list[Any] | None = None  # None for a frame, whose item is the whole row
        if kinds.kind_of(self.source) in kinds.TABLES:
            self._read_table(template)
        else:
            self._read_list(template)
        self.fields = list(dict.fromkeys(p for p in self.pieces if isinstance(p, Field)))

    def __len__(self) -> int:
        return self._size

    def fill(self, number: int) -> Filled | None:
        """None if there is nothing to ask about, so that any answer would be made up."""
        attached: dict[str, Content] = {}
        values, blanks = {}, 0
        for field in self.fields:
            value = self._value(number, field.name)
            if _is_blank(value):
                values[field] = MISSING_TEXT
                blanks += 1
            elif field.is_formatted:
                values[field] = self._formatted(field, value, number)
            else:
                values[field] = _as_text(field.name, value, attached)
        if blanks == len(values):
            return None
        text = "".join(piece if isinstance(piece, str) else values[piece] for piece in self.pieces)
        return Filled(text, tuple(attached.items()), values)

    def _read_table(self, template: str) -> None:
        table = table_of(self.source)
        names, self._size = [str(label) for label in table.labels()], table.rows
        has_names = table.is_frame or bool(self._name or getattr(self.source, "name", None))
        if not table.is_frame:
            names = [self._name or names[0]]
            cells = screened(names[0], table.cells(table.column(0), 0, table.rows))
            if any(map(_fields_of, cells)):  # a column of records
                return self._read_list(template, cells)
            self._items, self._columns = cells, {names[0]: cells}
        self.pieces = parse(template, names if has_names else ())
        used = {piece.name for piece in self.pieces if isinstance(piece, Field)}
        for position, name in enumerate(names if table.is_frame else ()):
            if name in used or ITEM in used:
                if name in self._columns:
                    raise UsageError(f"Two columns have the same name, {name!r}. Rename one.")
                cells = table.cells(table.column(position), 0, table.rows)
                self._columns[name] = screened(name, cells)

    def _read_list(self, template: str, cells: list[Any] | None = None) -> None:
        self._items = [_native(item) for item in (self.source if cells is None else cells)]
        self._size = len(self._items)
        names = {name: None for item in self._items for name in _fields_of(item)}
        # With no items there are no columns to check the template against.
        self.pieces = parse(template, names) if self._items else [Field(ITEM)]
        for name in {piece.name for piece in self.pieces if isinstance(piece, Field)} - {ITEM}:
            cells = [_native(_fields_of(item).get(name)) for item in self._items]
            self._columns[name] = screened(name, cells)

    def _value(self, number: int, name: str) -> Any:
        if name != ITEM:
            return self._columns[name][number]
        if self._items is not None:
            return self._items[number]
        row = {name: cells[number] for name, cells in self._columns.items()}
        if all(map(_is_blank, row.values())):
            return None
        return {name: None if is_missing(cell) else cell for name, cell in row.items()}

    def _formatted(self, field: Field, value: Any, number: int) -> str:
        if kinds.kind_of(value) is Kind.NUMPY_SCALAR and value.dtype.kind in "biufU":
            value = float(str(value)) if value.dtype.kind == "f" else value.item()
        try:
            return field.formatted(value)
        except (ValueError, TypeError, OverflowError) as error:
            raise TemplateError(
                f"{field} cannot be filled from {preview(value, 60)}, at position {number:,}: "
                f"{error}.",
                "change the format or the column's type",
                "double the braces if they are meant as text",
            ) from None


def _in_memory(items: Any) -> Any:
    if kinds.kind_of(items) is Kind.LAZY:
        if (table := collected(items)) is None:
            raise UsageError(
                f"agent.map cannot run a {kinds.type_name(items)}.",
                "pass the table or the list that it gives",
            )
        return table
    is_table = kinds.kind_of(items) in kinds.TABLES
    if isinstance(items, str | bytes | Mapping) or not (is_table or isinstance(items, Iterable)):
        raise UsageError(
            f"agent.map takes a list, a Series or a frame, not a {type(items).__name__}. "
            "For one item use agent.ask."
        )
    return items


def _native(item: Any) -> Any:
    return item.as_py() if type(item) is not str and _is_arrow_scalar(item) else item


def _is_arrow_scalar(item: Any) -> bool:
    return kinds.library(type(item)) == "pyarrow" and hasattr(item, "as_py")


def _fields_of(item: Any) -> dict[str, Any]:
    """What a template can name of an item that is a record."""
    if type(item) is str:
        return {}
    if isinstance(item, Mapping):
        return {str(key): value for key, value in item.items()}
    if isinstance(item, tuple):
        named = dict(zip(getattr(item, "_fields", ()), item, strict=False))
        return {str(position): value for position, value in enumerate(item)} | named
    return kinds.public_attributes(item) if kinds.kind_of(item) is Kind.RECORD else {}


def _is_blank(value: Any) -> bool:
    return not value.strip() if isinstance(value, str) else is_missing(value)


def _as_text(name: str, value: Any, attached: dict[str, Content]) -> str:
    if isinstance(value, str | int | float):
        return str(value)
    content = whole_content(value)
    if isinstance(value, Path):
        label = value.name if attached.get(value.name, content) == content else name
    elif content.media:
        label = name or "item"
    else:
        return content.text
    attached[label] = content
    return f"the attached {label}"
