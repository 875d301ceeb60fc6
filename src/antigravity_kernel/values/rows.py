"""The items of `agent.map`: filling a template from each, and giving results the same shape."""

import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import PurePath
from typing import Any, cast

from ..errors import UsageError, unknown
from .attachments import attach
from .content import Content

_FIELD = re.compile(r"\{([^{}\n]*)\}")
_NAME = re.compile(r"[^\W\d][\w ]*")


class Results(list[Any]):
    """A value for each item, or None. `errors` holds the failures, by position."""

    errors: dict[Any, str]


class Rows:
    """`{}` stands for the item and `{name}` for one of a row's columns. Other braces are text."""

    def __init__(self, template: str, items: Any) -> None:
        if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
            raise UsageError(
                f"agent.map takes a list, a Series or a frame, not a {type(items).__name__}. "
                "For one item use agent.ask."
            )
        pandas = sys.modules.get("pandas")
        is_pandas = pandas is not None and isinstance(items, pandas.Series | pandas.DataFrame)
        self._index = cast(Any, items).index if is_pandas else None
        fields = set(_FIELD.findall(template))
        if hasattr(items, "columns"):
            self._items = _records(items, fields)
        else:
            self._items = items.to_list() if hasattr(items, "to_list") else list(items)
        columns = {str(k): None for item in self._items if isinstance(item, Mapping) for k in item}
        for name in sorted(fields - set(columns)) if columns else ():
            if _NAME.fullmatch(name):
                raise unknown("column", name, map(str, getattr(items, "columns", columns)))
        self._fields = fields & {"", *columns}
        if not self._fields and not columns and any(map(_NAME.fullmatch, fields)) and self._items:
            raise UsageError("These items have no columns. Write {} where each should go.")
        self._template = template if self._fields else template + "\n\n{}"
        self._fields = self._fields or {""}

    def __len__(self) -> int:
        return len(self._items)

    def is_missing(self, number: int) -> bool:
        """Whether there is nothing to ask about, so that any answer would be made up."""
        return all(_is_missing(self._value(number, name)) for name in self._fields)

    def fill(self, number: int) -> tuple[str, tuple[tuple[str, Content], ...]]:
        """The prompt for one item, and its attachments."""
        attached: dict[str, Content] = {}

        def text_for(field: re.Match[str]) -> str:
            if field[1] not in self._fields:
                return field[0]
            value = self._value(number, field[1])
            if _is_missing(value):
                return "(missing)"
            if isinstance(value, str | int | float):
                return str(value)
            content = attach(value)
            if not content.media and not isinstance(value, PurePath):
                return content.text
            attached[field[1] or "item"] = content
            return f"the attached {field[1] or 'item'}"

        return _FIELD.sub(text_for, self._template), tuple(attached.items())

    def label(self, number: int) -> Any:
        return number if self._index is None else self._index[number]

    def shape(self, values: list[Any], errors: Mapping[int, str]) -> Any:
        """A Series with the items' index, if they had one, or else a list."""
        failed = {self.label(number): errors[number] for number in sorted(errors)}
        if self._index is None:
            results = Results(values)
            results.errors = failed
            return results
        # Inferring a type would turn whole numbers beside a None into floats.
        dtype = object if any(value is None for value in values) else None
        series = sys.modules["pandas"].Series(values, index=self._index, dtype=dtype)
        series.attrs["errors"] = failed
        return series

    def _value(self, number: int, name: str) -> Any:
        item = self._items[number]
        if not name or not isinstance(item, Mapping):
            return None if name else item
        return next((value for key, value in item.items() if str(key) == name), None)


def _records(frame: Any, fields: set[str]) -> list[Any]:
    names = list(frame.columns)
    if len(set(map(str, names))) < len(names):
        raise UsageError("Two columns have the same name. Rename or drop one.")
    used = [name for name in names if str(name) in fields]
    names = used if used and "" not in fields else names
    # Column by column, which keeps each one's type.
    columns = [frame[name].to_list() for name in names]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _is_missing(value: object) -> bool:
    if isinstance(value, float):
        return value != value
    blank = isinstance(value, str) and not value.strip()
    return value is None or blank or type(value).__name__ in ("NAType", "NaTType")
