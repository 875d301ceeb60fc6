"""How the tables of pandas and Polars are read, copied and written back.

Neither has a public way to give an existing table other contents, so each `restore` does what the
library's own methods do for `inplace`. Undo checks the outcome before it claims anything.
"""

import sys
from collections.abc import Iterator
from typing import Any

from ...values.describe import kinds
from ...values.describe.kinds import Kind
from .parts import Handler, Part, Unreadable

# Up to here a real copy costs next to nothing, and also shows writes that go round pandas.
_ALWAYS_COPIED_CELLS = 200_000


class Pandas(Handler):
    is_mutable = True

    def length(self, value: Any) -> int:
        return 50 * int(value.shape[1]) if value.ndim == 2 else 0  # a column is slow to get

    def parts(self, value: Any) -> list[Part]:
        found = [repr(value.attrs), *_index(value.index)]
        if value.ndim == 1:
            return [*found, repr(value.name), *_column(value.array)]
        found += _index(value.columns)
        for _, column in value.items():
            found += _column(column.array)
        return found

    def bytes_to_copy(self, value: Any) -> int:
        return 0 if _copies_on_write() else 8 * int(value.size)

    def copy(self, value: Any) -> Any:
        return value.copy(deep=value.size <= _ALWAYS_COPIED_CELLS or not _copies_on_write())

    def parts_of_copy(self, copy: Any) -> list[Part]:
        return self.parts(copy)

    def restore(self, value: Any, copy: Any) -> None:
        value._mgr = self.copy(copy)._mgr
        vars(value).get(
            "_item_cache", {}
        ).clear()  # pandas 2 remembers the columns that it gave out
        value.attrs = copy.attrs
        if value.ndim == 1:
            value.name = copy.name


class PandasIndex(Handler):
    """Only its names can change."""

    is_mutable = True

    def parts(self, value: Any) -> list[Part]:
        return [list(value.names), *_index(value)]

    def restore(self, value: Any, copy: Any) -> None:
        value.names = copy[0]


class Polars(Handler):
    """A clone shares its memory, and Polars never writes to memory that is shared."""

    is_mutable = True

    def parts(self, value: Any) -> list[Part]:
        frame = _as_frame(value)
        rows = frame.hash_rows().to_numpy() if frame.width else ""
        return [repr(frame.schema), rows]

    def copy(self, value: Any) -> Any:
        if "Object" in repr(_as_frame(value).schema):
            raise Unreadable
        return value.clone()

    def parts_of_copy(self, copy: Any) -> list[Part]:
        return []  # it holds no Python objects

    def matches(self, value: Any, copy: Any) -> bool:
        now, before = _as_frame(value), _as_frame(copy)
        return bool(now.schema == before.schema and now.equals(before))

    def restore(self, value: Any, copy: Any) -> None:
        vars(value).update(vars(copy.clone()))


def table_handler(value: object) -> Handler | None:
    kind = kinds.kind_of(value)
    if kind is Kind.POLARS:
        return Polars()
    if kind is Kind.PANDAS:
        pandas = sys.modules["pandas"]
        if isinstance(value, pandas.DataFrame | pandas.Series):
            return Pandas()
        if isinstance(value, pandas.Index):
            return PandasIndex()
    return None


def writable_memory(value: Any) -> set[int]:
    """The memory in which a write to an array, or to a table of pandas 2, shows in its views."""
    kind = kinds.kind_of(value)
    if kind is Kind.ARRAY:
        return {memory_key(value)}
    if kind is Kind.PANDAS and not _copies_on_write():
        blocks = getattr(getattr(value, "_mgr", None), "blocks", ())
        return {memory_key(block.values) for block in blocks}
    return set()


def memory_key(value: Any) -> int:
    """The same for all the views of one array."""
    while kinds.kind_of(value) is Kind.ARRAY and value.base is not None:
        value = value.base
    return id(value)


def _as_frame(value: Any) -> Any:
    return value.to_frame() if hasattr(value, "to_frame") else value


def _copies_on_write() -> bool:
    pandas = sys.modules["pandas"]
    if int(pandas.__version__.partition(".")[0]) >= 3:
        return True
    return getattr(pandas.options.mode, "copy_on_write", False) is True


def _index(index: Any) -> Iterator[Part]:
    pandas = sys.modules["pandas"]
    yield repr(list(index.names))
    if isinstance(index, pandas.RangeIndex):
        yield repr((index.start, index.stop, index.step))
    elif isinstance(index, pandas.MultiIndex):
        for level, codes in zip(index.levels, index.codes, strict=True):
            yield from _index(level)
            yield codes
    else:
        yield from _column(index.array)


def _column(array: Any) -> Iterator[Part]:
    """The memory behind a column, without a copy."""
    pandas, numpy = sys.modules["pandas"], sys.modules["numpy"]
    yield str(array.dtype)
    if isinstance(array, pandas.Categorical):
        yield from (str(array.ordered), array.codes, *_index(array.categories))
    elif isinstance(array, pandas.arrays.IntervalArray):
        yield from (*_index(array.left), *_index(array.right))
    elif isinstance(array, pandas.arrays.ArrowExtensionArray):
        for chunk in array.__arrow_array__().chunks:
            if "dictionary" in str(chunk.type):  # whose values are not among its buffers
                raise Unreadable
            yield repr((chunk.offset, len(chunk)))
            yield from (numpy.frombuffer(each, "u1") for each in chunk.buffers() if each)
    elif hasattr(array, "_ndarray"):
        yield array._ndarray
    elif hasattr(array, "_mask"):
        yield from (array._data, array._mask)
    elif isinstance(array, pandas.arrays.SparseArray):
        yield from (array.sp_values, array.sp_index.indices)
    elif type(getattr(array, "_data", None)) is numpy.ndarray:  # as in GeoPandas
        yield array._data
    else:
        raise Unreadable
