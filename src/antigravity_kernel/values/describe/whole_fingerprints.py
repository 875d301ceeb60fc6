"""A digest of all of a value, where a sample would prove nothing."""

import os
import sys
from typing import Any

import xxhash

from . import kinds
from .fingerprints import BUFFERED, FLAT, Reader
from .kinds import Kind

_PIECE = 100_000


def whole_fingerprint(value: Any) -> str:
    """Reads all of a value. One that cannot be read to its end gets a digest that never recurs."""
    reader = _WholeReader()
    reader.read(value, 0)
    return os.urandom(8).hex() if reader.cut_short else str(reader.digest.hexdigest())


class _WholeReader(Reader):
    most_bytes = most_items = most_columns = sample = 2**56
    most_visits = 20_000_000  # which ends a walk through objects that hold each other

    def __init__(self) -> None:
        super().__init__()
        self.digest = xxhash.xxh3_64()

    def raw(self, data: Any) -> None:
        self.digest.update(data)

    def sequence(self, items: Any, depth: int) -> None:
        self.note(len(items))
        if set(map(type, items)) <= FLAT:
            for start in range(0, len(items), _PIECE):
                self.note(list(items[start : start + _PIECE]))
            return
        for item in items:
            self.read(item, depth + 1)
            if self.cut_short:
                return

    def other(self, value: Any, depth: int) -> None:
        if kinds.kind_of(value) is Kind.SET:  # whose order changes with the process
            self.note(sorted(map(whole_fingerprint, kinds.builtin_class(value).__iter__(value))))
        else:
            super().other(value, depth)

    def array(self, array: Any, room: int, items: int, depth: int) -> None:
        if array.dtype.kind in "biufcmMSU" and array.flags.c_contiguous and array.ndim:
            self.note((array.shape, array.dtype.str))
            self.raw(sys.modules["numpy"].asarray(array).reshape(-1).view("u1"))  # with no copy
            if (mask := kinds.attributes(array).get("_mask")) is not None:
                self.read(mask, depth)
        else:
            super().array(array, room, items, depth)

    def arrow_column(self, column: Any, room: int, items: int, depth: int) -> None:
        kind = str(column.type)
        if kind in BUFFERED and column.null_count:  # which would be read value by value
            self.raw(column.is_null().to_numpy(zero_copy_only=False).tobytes())
            column = column.fill_null("" if "string" in kind else 0)
        super().arrow_column(column, room, items, depth)
