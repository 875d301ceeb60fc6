"""The notebook as the running cell finds it. Each kind of front end gives it in this one form."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from ...models.wire import Json
from ..cell_log import Cell
from .marks import Mark


@dataclass(frozen=True)
class PageCell:
    id: str
    kind: str  # code, markdown or raw
    source: str
    marks: tuple[Mark, ...] = ()
    ran: Cell | None = None  # its last execution in this kernel


@dataclass(frozen=True)
class PageView:
    above: Sequence[PageCell] = ()
    below: Sequence[PageCell] = ()
    saved: tuple[Mark, ...] = ()  # what the running cell showed before this run
    tries_saved: bool = False  # whether this run is one that a saved answer may serve
    notebook: str = ""  # its path, if it has one
    # Given the running cell's last run, whether other cells are run with it, as in Run All.
    is_run_all_since: Callable[[Cell], bool] = lambda last_run: False


class Page(Protocol):
    def view(self, cell: Cell | None) -> PageView | None:
        """None if this kind of page is not there. With no cell, every cell is above."""

    def add(self, cell: Cell, mark: Mark, stored: Json) -> None:
        """The running cell has been given this mark."""
