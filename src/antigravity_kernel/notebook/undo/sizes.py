"""An estimate of the memory that holding on to some objects keeps in use."""

import gc
import sys
import types
from collections import deque
from typing import Any

from ...values.describe import kinds
from ...values.describe.kinds import Kind

_MAX_VISITS = 20_000
_SAMPLE = 100
_LARGE_BYTES = 2**16
_SHARED = (type, types.ModuleType, types.CodeType, types.FrameType)


def sizes(values: list[object], namespace: dict[str, Any]) -> tuple[dict[int, int], int]:
    """The large objects by identity, so that a shared one can be counted once, and all the rest."""
    large: dict[int, int] = {}
    rest = 0.0
    seen: dict[int, object] = {id(namespace): namespace, id(namespace.get("__builtins__")): None}
    pending = deque((value, 1.0) for value in values)  # each with how many it stands for
    while pending and len(seen) < _MAX_VISITS:
        value, weight = pending.popleft()
        if id(value) in seen or issubclass(type(value), _SHARED):
            continue
        seen[id(value)] = value
        try:
            size, inside, stands_for = _measure(value)
        except Exception:  # a half-built object can fail anywhere in its library
            continue
        if size >= _LARGE_BYTES:
            large[id(value)] = int(size * weight)
        else:
            rest += size * weight
        pending += ((each, weight * stands_for) for each in inside)
    return large, int(rest + 64 * sum(weight for _, weight in pending))


def _measure(value: Any) -> tuple[int, list[object], float]:
    """Its own size, a sample of what it holds, and how many objects each of those stands for."""
    kind = kinds.kind_of(value)
    if kind is Kind.POLARS:
        return int(value.estimated_size()), [], 1
    if kind is Kind.ARROW:
        return value.get_total_buffer_size(), [], 1
    if kind is Kind.TENSOR:
        return value.untyped_storage().nbytes(), [], 1
    if kind is Kind.ARRAY:
        if kinds.kind_of(value.base) is Kind.ARRAY:
            return 0, [value.base], 1
        return value.nbytes, *_sample(value.flat if value.dtype.kind == "O" else [])
    if type(value) is types.FunctionType:
        return sys.getsizeof(value), [value.__closure__, value.__defaults__], 1
    # pandas answers `getsizeof` with a pass over every cell.
    size = 0 if kinds.library(type(value)) == "pandas" else sys.getsizeof(value)
    if type(value) in (list, tuple):
        return size, *_sample(value)
    return size, *_sample(gc.get_referents(value))


def _sample(items: Any) -> tuple[list[object], float]:
    step = 1 if len(items) <= 10 * _SAMPLE else len(items) // _SAMPLE | 1  # odd: keys and values
    return list(items[::step]), step
