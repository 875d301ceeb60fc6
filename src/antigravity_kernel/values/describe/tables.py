"""One view of pandas, Polars and Arrow tables and columns. Only the rows asked for are touched."""

import random
import sys
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from . import kinds
from .kinds import Kind
from .previews import clip, counted, listed, preview


@lru_cache(maxsize=256)
def spread(total: int, count: int) -> Sequence[int]:
    """Sorted positions, the first and last among them, and the same in every process.

    Even steps would fall in time with periodic data and see one weekday only.
    """
    if total <= count:
        return range(total)
    chance = random.Random(0).random
    step = total / count
    inner = (int((part + chance()) * step) for part in range(1, count - 1))
    return tuple(dict.fromkeys((0, *inner, total - 1)))


@lru_cache(maxsize=64)
def spread_array(total: int, count: int) -> Any:
    return sys.modules["numpy"].array(spread(total, count), dtype="int64")


def arrow_sample(column: Any, count: int) -> Any:
    """`take` on a chunked column would first copy all of its chunks into one."""
    arrow = sys.modules["pyarrow"]
    if len(column) <= count:
        return column
    positions = spread(len(column), count)
    parts, start = [], 0
    for chunk in getattr(column, "chunks", [column]):
        end = start + len(chunk)
        if inside := positions[bisect_left(positions, start) : bisect_left(positions, end)]:
            parts.append(chunk.take(arrow.array([p - start for p in inside], arrow.int64())))
        start = end
    return arrow.chunked_array(parts)


class Table(ABC):
    """A frame, or a lone column seen as a frame of one."""

    def __init__(self, value: Any) -> None:
        self.value = value
        self.rows = len(value)
        self.is_frame = len(getattr(value, "shape", ())) == 2
        self.width: int = value.shape[1] if self.is_frame else 1

    @abstractmethod
    def column(self, position: int) -> Any: ...

    @abstractmethod
    def label(self, position: int) -> Any: ...

    @abstractmethod
    def sample(self, column: Any, count: int) -> Any:
        """A spread of a column's rows, as a column of the same library."""

    @abstractmethod
    def cells(self, column: Any, start: int, stop: int) -> list[Any]:
        """Python values, with None for a missing one."""

    @abstractmethod
    def missing(self, column: Any) -> int: ...

    @abstractmethod
    def extent(self, column: Any) -> tuple[Any, ...]:
        """Minimum and maximum of times, the mean too of numbers, and nothing of other types."""

    def dtype(self, column: Any) -> str:
        return clip(str(column.dtype), 60)

    def index(self) -> list[tuple[str, Any]]:
        """The named levels of the row labels."""
        return []

    def name(self, position: int) -> str:
        label = self.label(position)
        is_plain = type(label) is str and label == label.strip() and label.isprintable()
        return clip(label, 80) if is_plain and label else preview(label, 80)

    def title(self) -> str:
        size = counted(self.rows, "row")
        size += f" × {counted(self.width, 'column')}" if self.is_frame else ""
        return f"{kinds.type_name(self.value)}, {size}"

    def schema(self, limit: int) -> str:
        parts = (f"{self.name(i)} ({self.dtype(self.column(i))})" for i in range(self.width))
        return listed(parts, self.width, limit)


class _Pandas(Table):
    def column(self, position: int) -> Any:
        return self.value.iloc[:, position] if self.is_frame else self.value

    def label(self, position: int) -> Any:
        if self.is_frame:
            return self.value.columns[position]
        name = getattr(self.value, "name", None)
        return "value" if name is None else name

    def _series(self, column: Any) -> Any:
        pandas = sys.modules["pandas"]
        if isinstance(column, pandas.MultiIndex):
            column = column.to_flat_index()
        return pandas.Series(column, copy=False)

    def sample(self, column: Any, count: int) -> Any:
        if len(column) <= count:
            return self._series(column)
        values = column.array if hasattr(column, "iloc") else column
        if hasattr(values, "_pa_array"):
            return self._series(column.dtype.__from_arrow__(arrow_sample(values._pa_array, count)))
        # `take` would first copy the whole of a column that is a view with a stride.
        return self._series(values[spread_array(len(column), count)])

    def cells(self, column: Any, start: int, stop: int) -> list[Any]:
        part = self._series(getattr(column, "iloc", column)[start:stop])
        # As Python floats, 32-bit ones would show digits that they do not have.
        values = list(part.to_numpy()) if str(part.dtype) == "float32" else part.tolist()
        return [
            None if gap else cell for cell, gap in zip(values, part.isna().tolist(), strict=True)
        ]

    def missing(self, column: Any) -> int:
        return int(column.isna().sum())

    def extent(self, column: Any) -> tuple[Any, ...]:
        if column.dtype.kind in "iuf":
            with sys.modules["numpy"].errstate(all="ignore"):
                return column.min(), column.max(), column.astype("float64").mean()
        return (column.min(), column.max()) if column.dtype.kind in "mM" else ()

    def index(self) -> list[tuple[str, Any]]:
        if not hasattr(self.value, "iloc"):
            return []
        index = self.value.index
        if index.nlevels == 1:
            return [("index" if index.name is None else _plain(index.name), index)]
        # `get_level_values` would build every row of a level.
        categorical = sys.modules["pandas"].Categorical
        return [
            (
                f"level_{level}" if name is None else _plain(name),
                categorical.from_codes(index.codes[level], index.levels[level], validate=False),
            )
            for level, name in enumerate(index.names)
        ]


class _Polars(Table):
    def column(self, position: int) -> Any:
        return self.value.to_series(position) if self.is_frame else self.value

    def label(self, position: int) -> Any:
        return self.column(position).name or "value"

    def sample(self, column: Any, count: int) -> Any:
        return column if len(column) <= count else column.gather(list(spread(len(column), count)))

    def cells(self, column: Any, start: int, stop: int) -> list[Any]:
        part = column[start:stop]
        if str(part.dtype) == "Float32":
            part = part.cast(str).cast(float)
        return list(part.to_list())

    def missing(self, column: Any) -> int:
        return int(column.null_count())

    def extent(self, column: Any) -> tuple[Any, ...]:
        if column.dtype.is_numeric():
            return column.min(), column.max(), column.mean()
        return (column.min(), column.max()) if column.dtype.is_temporal() else ()


class _Arrow(Table):
    def column(self, position: int) -> Any:
        return self.value.column(position) if self.is_frame else self.value

    def label(self, position: int) -> Any:
        return self.value.field(position).name if self.is_frame else "value"

    def dtype(self, column: Any) -> str:
        return clip(str(column.type), 60)

    def sample(self, column: Any, count: int) -> Any:
        return arrow_sample(column, count)

    def cells(self, column: Any, start: int, stop: int) -> list[Any]:
        return list(column[start:stop].to_pylist())

    def missing(self, column: Any) -> int:
        return int(column.null_count)

    def extent(self, column: Any) -> tuple[Any, ...]:
        from pyarrow import compute, types

        is_number = types.is_integer(column.type) or types.is_floating(column.type)
        if not (is_number or types.is_timestamp(column.type) or types.is_date(column.type)):
            return ()
        ends = tuple(compute.min_max(column).as_py().values())
        return (*ends, compute.mean(column).as_py()) if is_number else ends


def _plain(label: Any) -> str:
    return clip(label, 80) if type(label) is str else preview(label, 80)


def table_of(value: Any) -> Table:
    match kinds.kind_of(value):
        case Kind.PANDAS:
            return _Pandas(value)
        case Kind.POLARS:
            return _Polars(value)
    return _Arrow(value)
