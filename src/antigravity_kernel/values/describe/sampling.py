"""Which positions stand for a large value. They are the same in every process."""

import random
import sys
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from typing import Any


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
