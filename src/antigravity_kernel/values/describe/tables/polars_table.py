"""A Polars frame or series as a table."""

import sys
from typing import Any

from ..sampling import spread
from .table import Family, Table


class PolarsTable(Table):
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
