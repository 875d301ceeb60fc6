"""An Arrow table, batch or array as a table."""

from typing import Any

from ..previews import clip
from ..sampling import arrow_sample
from .table import Family, Table


class ArrowTable(Table):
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
