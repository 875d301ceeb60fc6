"""Which turn made a variable, so that a prompt is not told the work of a turn that is not above."""

import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from .cell_log import Cell
from .replay.statements import statements_of


@dataclass(frozen=True)
class _Making:
    turn: str
    identity: int  # not the value, which the user must be able to free
    when: float


class MadeByTurns:
    def __init__(self, namespace: Mapping[str, Any]) -> None:
        self._namespace = namespace
        self._made: dict[str, _Making] = {}

    def identities(self) -> dict[str, int]:
        names, values = list(self._namespace), list(self._namespace.values())
        return dict(zip(names, map(id, values), strict=False))

    def note(self, turn: str, names: Iterable[str]) -> None:
        for name in names:
            if name in self._namespace:
                self._made[name] = _Making(turn, id(self._namespace[name]), time.time())

    def forget(self, turn: str) -> None:
        """Its code has become cells, so what it made is the notebook's own."""
        self._made = {name: making for name, making in self._made.items() if making.turn != turn}

    def rebound_since(self, before: Mapping[str, int], assigned: Collection[str]) -> set[str]:
        """A name that code `assigned` may hold the very same object, such as a small number."""
        changed = {name for name, _ in self.identities().items() - before.items()}
        return changed | (self._made.keys() & set(assigned))

    def not_above(self, turns: Collection[str], executions: Collection[Cell]) -> frozenset[str]:
        """The names that still hold what a turn other than these gave them."""
        self._made = {
            name: making
            for name, making in self._made.items()
            if name in self._namespace and id(self._namespace[name]) == making.identity
        }
        return frozenset(
            name
            for name, making in self._made.items()
            if making.turn not in turns and not _bound_since(name, making.when, executions)
        )


def _bound_since(name: str, when: float, executions: Iterable[Cell]) -> bool:
    """A cell may have bound it to the very same object, such as a small number."""
    later = (cell for cell in executions if cell.started > when and name in cell.source)
    return any(name in each.binds for cell in later for each in statements_of(cell.source))
