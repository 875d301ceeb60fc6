"""Turns whatever a tool returns into bounded text and media."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from . import media
from .content import Content, Media, shorten
from .describe import arrays, kinds, summaries, table_texts
from .describe.kinds import Kind
from .describe.previews import MAX_INT_BITS, clip, length, members, own_repr, preview
from .describe.tables import table_of
from .displays.objects import read_object

MAX_NESTING = 50
MAX_PICTURES = 10
MAX_MEDIA_BYTES = 20_000_000
_NOTE = 50  # Room for the words that say what was left out.


def to_content(value: Any, limit: int) -> Content:
    """At most `limit` characters. An iterator is read as far as they reach."""
    if type(value) is Content:
        return value
    content, _ = render(value, limit, is_result=True)
    return content


def render(value: Any, limit: int, *, is_result: bool) -> tuple[Content, bool]:
    """A value's content, and whether nothing was left out of it.

    A result has its iterators read and its tables' long floats rounded. An attachment is data
    that the user handed over, and has neither.
    """
    writer = _Writer(limit, is_result)
    try:
        text = writer.top(value, limit)
    except Exception as error:  # The tool has run, so its result must not turn into a failure.
        text = f"{summaries.brief(value)} (it could not be shown: {preview(error, 300)})"
    # A lone surrogate cannot be sent as UTF-8.
    text = fitted(text, limit).encode(errors="backslashreplace").decode()
    return Content(fitted(text, limit), tuple(writer.media)), writer.whole


def fitted(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return shorten(text, limit - _NOTE) if limit > 2 * _NOTE else clip(text, limit)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


class _Writer:
    """Writes JSON that stays valid when it is cut short, and gathers the pictures in it."""

    def __init__(self, limit: int, is_result: bool) -> None:
        self.is_result = is_result
        self.media: list[Media] = []
        self.drawn: dict[int, tuple[Any, str]] = {}
        self.whole = True
        self.open: list[int] = []
        # Items that are written and then dropped cost time too, so they are counted.
        self.steps = limit

    def top(self, value: Any, limit: int) -> str:
        if (text := summaries.registered(value, limit)) is not None:
            return text
        match kinds.kind_of(value):
            case Kind.TEXT:
                return str.__str__(value)
            case Kind.PANDAS | Kind.POLARS | Kind.ARROW:
                return self.table(value, limit)
            case Kind.ARRAY | Kind.TENSOR if value.ndim:
                title = arrays.array_title(value)
                return f"{title}\n{self.write(value, limit - len(title) - 1)}"
            case Kind.OBJECT if shown := read_object(value):
                picture = shown.picture()
                return f"{shown.text}\n{self.keep(picture)}" if picture else shown.text
            case Kind.OBJECT if summaries.has_columns(value):
                return summaries.describe(value, limit)
            case Kind.OBJECT if not issubclass(type(value), Mapping) and (
                text := own_repr(value, limit)
            ):
                return text
            case Kind.SEQUENCE | Kind.MAPPING if _room_after(value, limit, 0) >= 0:
                return json.dumps(value, ensure_ascii=False)
            case Kind.ESTIMATOR | Kind.NETWORK | Kind.LAZY | Kind.CLASS | Kind.FUNCTION:
                return summaries.describe(value, limit)
            case Kind.SPARSE:
                self.whole = False
                return arrays.sparse_summary(value, limit)
            case Kind.OBJECT if kinds.type_name(value) == "pandas.Styler":
                return self.table(value.data, limit)
            case Kind.FIGURE | Kind.IMAGE:
                return self.picture(value)
            case Kind.BYTES:
                return self.binary(value, limit)
            case Kind.PRINTABLE if type(value) is not range:
                return preview(value, limit)
        return self.write(value, limit)

    def write(self, value: Any, room: int) -> str:
        match kind := kinds.kind_of(value):
            case Kind.SCALAR:
                return _scalar(value)
            case Kind.NUMPY_SCALAR if value.dtype.kind in "biuf":
                is_finite = value.dtype.kind == "f" and math.isfinite(value)
                return str(value) if is_finite else _scalar(value.item())
            case Kind.TEXT:
                return self.text(str.__str__(value), room)
            case Kind.ENUM:
                return self.write(kinds.attributes(value)["_value_"], room)
            case Kind.BYTES:
                return self.text(self.binary(value, room), room)
            case Kind.FIGURE | Kind.IMAGE:
                return _quoted(self.picture(value))
            case Kind.PANDAS | Kind.POLARS | Kind.ARROW:
                return self.text(self.table(value, room * 9 // 10), room)
            case Kind.ARRAY | Kind.TENSOR if not value.ndim:
                return self.write(arrays.nested_lists(value), room)
            case Kind.PRINTABLE | Kind.NUMPY_SCALAR | Kind.ERROR if type(value) is not range:
                return self.text(preview(value, room), room)
        if type(value) is Media:
            return _quoted(self.keep(value))
        if type(value) is Content:
            return self.text(" ".join([value.text, *map(self.keep, value.media)]).strip(), room)
        if id(value) in self.open:
            return '"<cycle>"'
        if len(self.open) >= MAX_NESTING:
            self.whole = False
            return '"<nested too deeply>"'
        self.open.append(id(value))
        try:
            return self.container(value, kind, room)
        finally:
            self.open.pop()

    def container(self, value: Any, kind: Kind, room: int) -> str:
        most = max(room // 2, 1)
        match kind:
            case Kind.MAPPING:
                return self.entries(members(value, most), length(value), room)
            case Kind.RECORD:
                fields = kinds.public_attributes(value)
                if kinds.class_attribute(type(value), "__pydantic_root_model__") is True:
                    return self.write(fields["root"], room)
                if kinds.class_attribute(type(value), "__pydantic_extra__") is not kinds.MISSING:
                    fields |= value.__pydantic_extra__ or {}
                return self.entries(fields.items(), len(fields), room)
            case Kind.SEQUENCE if (
                type(names := kinds.class_attribute(type(value), "_fields")) is tuple
            ):
                return self.entries(
                    zip(names, members(value, most), strict=False), len(names), room
                )
            case Kind.SEQUENCE | Kind.SET:
                return self.items(_lazily(value, most), length(value), room)
            case Kind.ARRAY | Kind.TENSOR:
                if kind is Kind.TENSOR and value.ndim == 1:
                    return self.items(value[:most].tolist(), len(value), room)
                rows = value.A if kinds.class_name(type(value)) == "matrix" else value
                return self.items((rows[i] for i in range(len(rows))), len(rows), room)
            case Kind.PRINTABLE:
                return self.items(value, None, room)
            case Kind.ITERATOR if self.is_result and hasattr(value, "__next__"):
                return self.items(_until_failure(value), None, room)
            case Kind.OBJECT if issubclass(type(value), Mapping):
                return self.entries(islice(value.items(), most), len(value), room)
            case Kind.OBJECT if kinds.type_name(value) == "sqlite3.Row":
                return self.entries(zip(value.keys(), value, strict=True), len(value), room)
            case Kind.OBJECT:
                if text := summaries.registered(value, room) or own_repr(value, room):
                    return self.text(text, room)
                if kinds.is_users_class(type(value)) and (held := kinds.public_attributes(value)):
                    return self.entries(held.items(), len(held), room)
        return self.text(summaries.brief(value), room)

    def items(self, values: Iterable[Any], total: int | None, room: int) -> str:
        parts, missing = self.fill((("", value) for value in values), total, room)
        return f"[{', '.join([*parts, _quoted(f'… {missing}')] if missing else parts)}]"

    def entries(self, pairs: Iterable[tuple[Any, Any]], total: int, room: int) -> str:
        labelled = (
            (_quoted(clip(key, 500) if type(key) is str else preview(key, 500)) + ": ", value)
            for key, value in pairs
        )
        parts, missing = self.fill(labelled, total, room)
        return "{" + ", ".join([*parts, f'"…": "{missing}"'] if missing else parts) + "}"

    def fill(
        self, pairs: Iterable[tuple[str, Any]], total: int | None, room: int
    ) -> tuple[list[str], str]:
        """The parts that fit, and words for the rest."""
        parts: list[str] = []
        room -= 2
        is_cut = False
        for label, value in pairs:
            self.steps -= 1
            if self.steps < 0 or room <= 0:
                is_cut = True
                break
            later = 1 if total is None else total - len(parts) - 1
            # One large field must not push out the few small ones after it, such as a total.
            note = 30 if later else 0
            reserve = min(later * 60, room // 2) if label and later <= 20 else note
            was_whole, self.whole = self.whole, True
            part = label + self.write(value, room - reserve - len(label))
            is_stub = not self.whole and not label and bool(parts)
            self.whole &= was_whole
            if is_stub or len(part) > room - note:
                is_cut = True
                break
            parts.append(part)
            room -= len(part) + 2
        if not is_cut and total in (None, len(parts)):
            return parts, ""
        self.whole = False
        return parts, "more left out" if total is None else f"{total - len(parts):,} more left out"

    def text(self, text: str, room: int) -> str:
        size = room
        while len(quoted := _quoted(fitted(text, max(size, 20)))) > room and size > 20:
            size = min(size * room // len(quoted), size - 2)
        self.whole &= len(text) <= max(size, 20)
        return quoted

    def table(self, value: Any, room: int) -> str:
        text = table_texts.contents(
            table := table_of(value), max(room, 200), exact=not self.is_result
        )
        self.whole &= not table.rows or bool(
            re.search(r"\nAll rows(, long floats rounded)?:\n", text)
        )
        return text

    def binary(self, value: Any, room: int) -> str:
        size = length(value)
        mime_type = media.media_type(bytes(memoryview(value)[:32]))
        if mime_type and size <= MAX_MEDIA_BYTES:
            return self.keep(media.media_of(bytes(value), mime_type))
        return f"{size:,} bytes: {preview(value, max(min(room - 30, 2000), 20))}"

    def picture(self, value: Any) -> str:
        title = summaries.brief(value)
        # Twenty axes or lines of one figure are drawn once.
        source = value.figure if kinds.library(type(value)) == "matplotlib" else value
        if id(source) not in self.drawn:
            if len(self.media) >= MAX_PICTURES:
                return f"{title} (left out: at most {MAX_PICTURES} are attached)"
            picture = media.picture_of(value)
            self.drawn[id(source)] = source, f" {self.keep(picture)}" if picture else ""
        return title + self.drawn[id(source)][1]

    def keep(self, item: Media) -> str:
        if item not in self.media:
            size = sum(len(each.data) for each in (*self.media, item))
            if len(self.media) >= MAX_PICTURES or size > MAX_MEDIA_BYTES:
                return f"({item.mime_type} left out: too much is attached already)"
            self.media.append(item)
        return f"(attached as {item.mime_type}, number {self.media.index(item) + 1})"


def _room_after(value: Any, room: int, depth: int) -> int:
    """The room that plain JSON leaves. Negative if the value is too large, or anything else."""
    cls = type(value)
    if cls is str:
        return room - len(_quoted(value)) if len(value) < room else -1
    if cls is int or cls is float or cls is bool or value is None:
        text = _scalar(value)
        return -1 if text.startswith('"') else room - len(text)
    if not (cls is list or cls is dict) or depth >= MAX_NESTING:
        return -1
    room -= 2 * max(len(value), 1) * (2 if cls is dict and value else 1)
    for item in value:
        if room < 0 or (cls is dict and type(item) is not str):
            return -1
        room = _room_after(item, room, depth + 1)
        if cls is dict:
            room = _room_after(value[item], room, depth + 1)
    return room


def _scalar(value: Any) -> str:
    cls = kinds.builtin_class(value)
    if cls is float and not math.isfinite(value):
        return _quoted(json.dumps(float(value)))  # JSON has no NaN, and null would hide it.
    if cls in (float, bool, type(None)) or (cls is int and int.bit_length(value) <= MAX_INT_BITS):
        return json.dumps(value)
    return _quoted(preview(value, 100))


def _lazily(value: Any, most: int) -> Iterable[Any]:
    if kinds.kind_of(value) is Kind.SET:
        return members(value, most)
    return islice(kinds.builtin_class(value).__iter__(value), most)


def _until_failure(iterator: Iterator[Any]) -> Iterator[Any]:
    try:
        # `yield from` would close the user's generator when this one is dropped.
        for item in iterator:  # noqa: UP028
            yield item
    except Exception as error:
        yield f"<then it raised {preview(error, 300)}>"
