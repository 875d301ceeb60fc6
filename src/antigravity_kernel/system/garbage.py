"""Holding back Python's garbage collector, which searches what imports make again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_COLLECTIONS = 500_000


@contextmanager
def few_collections() -> Iterator[None]:
    """Thresholds that the user sets, before or meanwhile, stand."""
    theirs = gc.get_threshold()
    ours = (theirs[0] and max(theirs[0], _OBJECTS_BETWEEN_COLLECTIONS), *theirs[1:])  # 0 is never
    gc.set_threshold(*ours)
    try:
        yield
    finally:
        if gc.get_threshold() == ours:
            gc.set_threshold(*theirs)
