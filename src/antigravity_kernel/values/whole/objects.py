"""Any Python object in full: a table as CSV, and a collection or a record as JSON."""

import json
import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ...errors import LimitError, UsageError
from ..attachments import MAX_STRING_CHARACTERS, attach
from ..content import Content, Media
from ..describe import arrays, kinds, summaries
from ..describe.kinds import Kind
from ..describe.previews import MAX_INT_BITS, own_repr, preview, printed
from ..describe.tables import table_of
from ..displays.objects import read_object
from ..secret_cells import screened
from .files import bytes_content, file_content
from .room import Room
from .tables import collected, table_text

MAX_NESTING = 100
_MOST_LAZY_ROWS = MAX_STRING_CHARACTERS // 2  # a row takes at least two characters
_SHORT_BYTES = 64  # such as an id or a hash in a table
# These are no data, and what can be said of one is all that there is to send.
_DESCRIBED = (Kind.FUNCTION, Kind.CLASS, Kind.MODULE, Kind.ERROR, Kind.ESTIMATOR, Kind.NETWORK)
_HOLDS_DATA = ("__len__", "__iter__", "__getitem__", "__next__", "__enter__")


def whole_content(value: Any) -> Content:
    kind = kinds.kind_of(value)
    if type(value) in (Content, Media) or kind in (Kind.TEXT, Kind.FIGURE, Kind.IMAGE):
        return attach(value)
    if issubclass(type(value), Path):
        return file_content(value, _table_text)
    if kind is Kind.BYTES:
        return bytes_content(bytes(value), _table_text)
    writer = _Writer(Room(_title(value)))
    text = writer.text(value)
    if kind in (Kind.ARRAY, Kind.TENSOR) and value.ndim:
        text = f"{arrays.array_title(value)}\n{text}"
    return Content(text, tuple(writer.media))


def _table_text(table: Any, room: Room) -> str:
    return _Writer(room).text(table)


def _title(value: Any) -> str:
    kind = kinds.kind_of(value)
    if kind in kinds.TABLES:
        return f"The {table_of(value).title()},"
    if kind in (Kind.ARRAY, Kind.TENSOR):
        return f"The {arrays.array_title(value)},"
    if kind in (Kind.SEQUENCE, Kind.SET, Kind.MAPPING):
        return f"The {kinds.type_name(value)} of {len(value):,} items"
    return f"The {kinds.type_name(value)}"


class _Writer:
    def __init__(self, room: Room) -> None:
        self.media: list[Media] = []
        self._room = room
        self._open: list[int] = []

    def text(self, value: Any) -> str:
        plain = self._plain(value)
        is_bare = type(plain) is str and kinds.kind_of(value) not in (Kind.SCALAR, Kind.ENUM)
        return str(plain) if is_bare else json.dumps(plain, ensure_ascii=False)

    def _cell_text(self, cell: Any) -> str:
        if type(cell) in (str, int, float, bool):
            return str(cell)
        inner = _Writer(Room("A cell"))  # the row takes the room
        inner.media, inner._open = self.media, self._open
        return inner.text(cell)

    def _plain(self, value: Any) -> Any:
        """The value as JSON can hold it."""
        match kind := kinds.kind_of(value):
            case Kind.SCALAR:
                plain = _scalar(value)
            case Kind.TEXT:
                plain = str.__str__(value)
            case Kind.NUMPY_SCALAR if value.dtype.kind in "biuf":
                plain = _scalar(float(str(value)) if value.dtype.kind == "f" else value.item())
            case Kind.PRINTABLE | Kind.NUMPY_SCALAR if type(value) is not range:
                plain = None if is_missing(value) else printed(value)
            case _:
                return self._entered(value, kind)
        self._room.take(len(str(plain)) + 2)
        return plain

    def _entered(self, value: Any, kind: Kind) -> Any:
        if id(value) in self._open:
            return "<cycle>"
        if len(self._open) >= MAX_NESTING:
            raise LimitError(f"The object is nested over {MAX_NESTING} deep.", "flatten it")
        self._open.append(id(value))
        try:
            self._room.take(2)
            own = summaries.registered(value, MAX_STRING_CHARACTERS + 1)
            return self._compound(value, kind) if own is None else self._plain(own)
        finally:
            self._open.pop()

    def _compound(self, value: Any, kind: Kind) -> Any:
        match kind:
            case Kind.ENUM:
                return self._plain(value.value)
            case Kind.PANDAS | Kind.POLARS | Kind.ARROW:
                return table_text(value, self._room, self._cell_text)
            case Kind.LAZY if (table := collected(value, _MOST_LAZY_ROWS + 1)) is not None:
                return table_text(table, self._room, self._cell_text)
            case Kind.ARRAY | Kind.TENSOR:
                self._room.need(math.prod(value.shape) * 3)
                if kind is Kind.ARRAY and value.dtype.kind == "f" and value.dtype.itemsize < 8:
                    value = value.astype(str).astype(float)  # without digits that they never had
                return self._plain(arrays.nested_lists(value))
            case Kind.BYTES if len(value) <= _SHORT_BYTES:
                return self._plain(repr(bytes(value)))
            case Kind.BYTES | Kind.FIGURE | Kind.IMAGE:
                return self._attached(whole_content(value))
            case Kind.SET:
                return sorted(self._items(value), key=lambda item: (str(type(item)), _order(item)))
            case Kind.SEQUENCE if hasattr(value, "_fields"):
                return self._entries(zip(value._fields, value, strict=True))
            case Kind.SEQUENCE | Kind.PRINTABLE:
                return self._items(value)
            case Kind.MAPPING:
                return self._entries(value.items())
            case Kind.RECORD if type(value) is not Content and type(value) is not Media:
                extra = getattr(value, "__pydantic_extra__", None) or {}
                return self._entries((kinds.public_attributes(value) | extra).items())
            case Kind.RECORD:
                return self._attached(attach(value))
            case _ if kind in _DESCRIBED:
                return self._plain(summaries.describe(value))
            case Kind.OBJECT:
                return self._object(value)
        raise _not_data(value)

    def _object(self, value: Any) -> Any:
        cls = type(value)
        if issubclass(cls, Mapping) or kinds.type_name(value) == "sqlite3.Row":
            return self._entries(dict(value).items())
        if kinds.library(cls) == "pyarrow" and hasattr(value, "as_py"):
            return self._plain(value.as_py())
        if kinds.type_name(value) == "pandas.Styler":
            return self._plain(value.data)
        if kinds.library(cls) == "IPython" and getattr(value, "data", None) is not None:
            return self._plain(value.data)
        if (chart := read_object(value)) and (picture := chart.picture()):
            return self._attached(Content(media=(picture,)))
        # A collection's own text is apt to show only its ends.
        holds_data = any(hasattr(cls, method) for method in _HOLDS_DATA)
        if not holds_data and not summaries.has_columns(value):
            if kinds.is_users_class(cls) and (held := kinds.public_attributes(value)):
                return self._entries(held.items())
            if (text := own_repr(value, MAX_STRING_CHARACTERS + 1)) and not text.startswith("<"):
                return self._plain(text)
        raise _not_data(value)

    def _items(self, values: Any) -> list[Any]:
        self._room.need(len(values) * 3)
        return [self._plain(item) for item in values]

    def _entries(self, pairs: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        for key, value in pairs:
            name = key if type(key) is str else preview(key, MAX_STRING_CHARACTERS)
            while name in entries:  # as are 1 and "1"
                name = repr(name)
            self._room.take(len(name) + 4)
            entries[name] = self._plain(screened(name, [value])[0] if type(value) is str else value)
        return entries

    def _attached(self, content: Content) -> Any:
        notes = [content.text] if content.text else []
        for item in content.media:
            self.media.append(item)
            notes.append(f"(attached as {item.mime_type}, number {len(self.media)})")
        return self._plain(" ".join(notes))


def is_missing(value: Any) -> bool:
    """None, or the gap of any library."""
    if value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return True
    if isinstance(value, float) or kinds.kind_of(value) is Kind.NUMPY_SCALAR:
        return bool(value != value)
    return type(value).__name__ == "Decimal" and bool(value.is_nan())


def _scalar(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(float(value))  # JSON has no NaN, and null would hide it.
    if isinstance(value, int) and value.bit_length() > MAX_INT_BITS:
        return hex(value)
    return value if value is None or isinstance(value, int | float) else str(value)


def _order(item: Any) -> Any:
    return item if type(item) in (str, int, float) else json.dumps(item)


def _not_data(value: Any) -> UsageError:
    step = {
        Kind.LAZY: "run the query, and pass the table that it gives",
        Kind.ITERATOR: "pass list(...) of it",
        Kind.SPARSE: "pass its toarray()",
    }.get(kinds.kind_of(value), "pass its data as text, a list, a dictionary or a frame")
    return UsageError(
        f"A {kinds.type_name(value)} cannot be sent whole, and a description of it could only be "
        "guessed from.",
        step,
        "use agent.chat, which can look into it",
    )
