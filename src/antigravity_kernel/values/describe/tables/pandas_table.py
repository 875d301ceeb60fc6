"""A pandas frame, series, index or array as a table."""

import sys
from typing import Any

from .. import arrays
from ..previews import clip, preview
from ..sampling import arrow_sample, spread_array
from .table import Family, Table


class PandasTable(Table):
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

    def dtypes(self) -> list[str]:
        if not self.is_frame:
            return super().dtypes()
        dtypes = self.value.dtypes.tolist()
        # Printing a type is slow, and a wide frame has the same few over and over.
        names = {key: clip(str(dtype), 60) for key, dtype in {id(d): d for d in dtypes}.items()}
        return [names[id(dtype)] for dtype in dtypes]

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


def _plain(label: Any) -> str:
    return clip(label, 80) if type(label) is str else preview(label, 80)
