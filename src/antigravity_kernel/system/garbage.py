"""Holding back Python's garbage collector, which would search what imports make again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_COLLECTIONS = 500_000


@contextmanager
def few_collections() -> Iterator[None]:
    """Thresholds that the user sets, before or meanwhile, stand. So does a `gc.freeze()`."""
    theirs = gc.get_threshold()
    ours = (theirs[0] and max(theirs[0], _OBJECTS_BETWEEN_COLLECTIONS), *theirs[1:])  # 0 is never
    gc.set_threshold(*ours)
    try:
        yield
    finally:
        if not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()  # which leaves them all in the oldest generation, with no search
        if gc.get_threshold() == ours:
            gc.set_threshold(*theirs)
