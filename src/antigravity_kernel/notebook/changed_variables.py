"""The variables in which a new secret may be, so that `ask` need not read all of a great many."""

import re
import sys
import threading
import time
import traceback
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import takewhile
from types import CodeType, FunctionType
from typing import Any

from ..values.secret_names import claim_of, claim_of_items
from .cell_log import Cell, CellLog

FEW = 300  # so many are simply all read, each time

# Code that can bind a variable without naming it.
_NAMELESS = re.compile(
    r"\b(?:globals|locals|vars|exec|setattr|user_ns|__main__)\b|import \*|^\s*%(?!%?time)%?\w",
    re.MULTILINE,
)


class ChangedVariables:
    """They are the new ones, those with a secret's name, and those that recent code names."""

    def __init__(self, namespace: dict[str, Any], log: CellLog) -> None:
        self._namespace, self._log = namespace, log
        self._lock = threading.Lock()
        self._known: set[str] = set()
        self._suspect: set[str] = set()
        self._last_cell: Cell | None = None
        self._last_names: set[str] = set()  # that its code has
        self._looked_at = 0.0

    def __call__(self) -> Mapping[str, Any]:
        if len(self._namespace) <= FEW or not self._lock.acquire(timeout=1):
            return self._namespace
        try:
            with suppress(RuntimeError):  # another thread has added a variable meanwhile
                if (names := self._changed()) is not None:
                    found = self._namespace
                    return {name: found.get(name) for name in names & found.keys()}
            self._meet(list(self._namespace))
            return self._namespace
        finally:
            self._lock.release()

    def _changed(self) -> set[str] | None:
        """None if any of them may have."""
        since, self._looked_at = self._looked_at, time.time()
        current, names = self._log.current, self._last_names
        cells = list(
            takewhile(lambda cell: cell.started > since, reversed(self._log.cells.values()))
        )
        if current is not self._last_cell:
            cells += filter(None, [current])
            self._last_cell = current
            self._last_names = set(re.findall(r"\w+", current.source)) if current else set()
        if not since or any(cell.is_prompt or _NAMELESS.search(cell.source) for cell in cells):
            return None
        if current and current.is_prompt:  # the agent's code is not in the cell
            return None
        names = names.union(*(re.findall(r"\w+", cell.source) for cell in cells))
        new = list(takewhile(lambda name: name not in self._known, reversed(self._namespace)))
        self._meet(new)
        return self._with_what_they_call(names | self._on_the_stack()) | self._suspect | set(new)

    def _meet(self, names: list[str]) -> None:
        new = [name for name in names if name not in self._known]
        self._known.update(new)
        self._suspect.update(
            n for n in new if type(n) is str and (claim_of(n) or claim_of_items(n))
        )

    def _on_the_stack(self) -> set[str]:
        frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
        codes = (frame.f_code for frame in frames if frame.f_globals is self._namespace)
        return {name for code in codes for name in code.co_names}

    def _with_what_they_call(self, names: set[str]) -> set[str]:
        waiting, found = list(names), set(names)
        while waiting:
            value = self._namespace.get(waiting.pop())
            cls = value if type(value) is type else type(value)
            members = vars(cls).values() if vars(cls).get("__module__") == "__main__" else ()
            for each in (value, *members):
                if type(each) is FunctionType and each.__globals__ is self._namespace:
                    waiting += set(_names_in(each.__code__)) - found
                    found.update(waiting)
        return found


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if type(inner) is CodeType:
            yield from _names_in(inner)
