"""One view of pandas, Polars and Arrow tables and columns. Only the rows asked for are touched."""

import sys
from abc import ABC, abstractmethod
from enum import Enum, auto
from typing import Any

from . import arrays, kinds
from .kinds import Kind
from .previews import clip, counted, listed, preview
from .sampling import arrow_sample, spread, spread_array


class Family(Enum):
    """What a column holds, as far as that decides what a pass over it costs and tells."""

    ORDERED = auto()  # numbers and times
    CODED = auto()  # categories and truth values
    TEXT = auto()
    OBJECTS = auto()
    OTHER = auto()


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
    def family(self, column: Any) -> Family: ...

    @abstractmethod
    def missing(self, column: Any) -> int:
        """Nulls and NaNs together."""

    @abstractmethod
    def counts(self, column: Any, most: int) -> tuple[int, list[tuple[Any, int]]]:
        """How many distinct values there are, and the commonest, each with its count."""

    def labels(self) -> list[Any]:
        return [self.label(position) for position in range(self.width)]

    @abstractmethod
    def extent(self, column: Any) -> tuple[Any, ...]:
        """The minimum and maximum of an ordered column, and the mean too of numbers."""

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
        if column.dtype.kind == "f":  # A nullable column can hold NaN beside its own gaps.
            return int(sys.modules["numpy"].isnan(self._numbers(column)).sum())
        return int(column.isna().sum())

    def labels(self) -> list[Any]:
        return self.value.columns.tolist() if self.is_frame else super().labels()

    def family(self, column: Any) -> Family:
        name = str(column.dtype)
        if name == "category" or column.dtype.kind == "b" or name.startswith("dictionary"):
            return Family.CODED
        if column.dtype.kind in "iufmM" or name.startswith(("period", "decimal", "time")):
            return Family.ORDERED
        if name.startswith(("str", "large_string")):
            return Family.TEXT
        return Family.OBJECTS if name == "object" or name.startswith("interval") else Family.OTHER

    def counts(self, column: Any, most: int) -> tuple[int, list[tuple[Any, int]]]:
        counts = column.value_counts(sort=False)
        counts = counts[counts > 0]  # A category is listed even if no row has it.
        common = counts.astype("int64").nlargest(most)
        return len(counts), list(zip(common.index.tolist(), common.tolist(), strict=True))

    def extent(self, column: Any) -> tuple[Any, ...]:
        if column.dtype.kind in "iuf":
            return arrays.tally(self._numbers(column))[1]
        return column.min(), column.max()

    def _numbers(self, column: Any) -> Any:
        numpy = sys.modules["numpy"]
        if isinstance(column.dtype, numpy.dtype):
            return column.to_numpy()
        dtype = getattr(column.dtype, "numpy_dtype", None) or column.dtype.subtype
        if column.dtype.kind == "f":
            return column.to_numpy(dtype, na_value=numpy.nan)
        return column.dropna().to_numpy(dtype)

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
        nans = column.is_nan().sum() if column.dtype.is_float() else 0
        return int(column.null_count() + nans)

    def labels(self) -> list[Any]:
        return list(self.value.columns) if self.is_frame else super().labels()

    def family(self, column: Any) -> Family:
        if column.dtype.is_numeric() or column.dtype.is_temporal():
            return Family.ORDERED
        name = str(column.dtype)
        if name.startswith(("Boolean", "Categorical", "Enum")):
            return Family.CODED
        return {"String": Family.TEXT, "Object": Family.OBJECTS}.get(name, Family.OTHER)

    def counts(self, column: Any, most: int) -> tuple[int, list[tuple[Any, int]]]:
        counts = column.drop_nulls().alias("value").value_counts()
        common = counts.top_k(most, by=["count", "value"], reverse=[False, True])
        return len(counts), common.sort(["count", "value"], descending=[True, False]).rows()

    def extent(self, column: Any) -> tuple[Any, ...]:
        if column.dtype.is_float():
            column = column.drop_nans()
        ends = sys.modules["polars"].Series([column.min(), column.max()], dtype=column.dtype)
        if not column.dtype.is_numeric():
            return tuple(ends)
        return *self.cells(ends, 0, 2), column.cast(float).mean()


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
        part = column[start:stop]
        if str(part.type) == "float":
            part = part.cast("string").cast("double")
        return list(part.to_pylist())

    def missing(self, column: Any) -> int:
        from pyarrow import compute

        gaps = compute.is_null(self._decoded(column), nan_is_null=True)
        return int(compute.sum(gaps).as_py() or 0)

    def family(self, column: Any) -> Family:
        from pyarrow import types

        kind = column.type
        if types.is_dictionary(kind) or types.is_boolean(kind):
            return Family.CODED
        tests = (types.is_integer, types.is_floating, types.is_decimal, types.is_temporal)
        if any(test(kind) for test in tests):
            return Family.ORDERED
        return Family.TEXT if str(kind) in ("string", "large_string") else Family.OTHER

    def counts(self, column: Any, most: int) -> tuple[int, list[tuple[Any, int]]]:
        from pyarrow import compute

        counts = compute.value_counts(self._decoded(column).drop_null())
        order = compute.array_sort_indices(counts.field("counts"), order="descending")
        common = counts.take(order[:most]).to_pylist()
        return len(counts), [(each["values"], each["counts"]) for each in common]

    def extent(self, column: Any) -> tuple[Any, ...]:
        from pyarrow import array, compute, types

        kind = column.type
        if types.is_duration(kind):
            column = column.cast("int64")
        if types.is_floating(kind):
            column = column.filter(compute.invert(compute.is_nan(column)))
        ends = array(list(compute.min_max(column).values()), column.type).cast(kind)
        if types.is_temporal(kind):
            return tuple(ends.to_pylist())
        return *self.cells(ends, 0, 2), compute.mean(column.cast("double", safe=False)).as_py()

    def _decoded(self, column: Any) -> Any:
        """Each chunk may have a dictionary of its own, and a null may be among its values."""
        is_coded = str(column.type).startswith("dictionary")
        return column.cast(column.type.value_type) if is_coded else column


def _plain(label: Any) -> str:
    return clip(label, 80) if type(label) is str else preview(label, 80)


def table_of(value: Any) -> Table:
    match kinds.kind_of(value):
        case Kind.PANDAS:
            return _Pandas(value)
        case Kind.POLARS:
            return _Polars(value)
    return _Arrow(value)
