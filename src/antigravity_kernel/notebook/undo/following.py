"""Tells the history of variables what the user does in the shell."""

import weakref
from collections.abc import Callable
from typing import Any

from ..cell_log import Cell, CellLog
from .history import VariableHistory

_MARKER = "_antigravity_undo"


class _Marker:
    """Lies among IPython's hidden names, which `%reset` clears without announcing it."""

    def __init__(self, on_reset: Callable[[], None]) -> None:
        weakref.finalize(self, on_reset).atexit = False


def follow_variables(shell: Any, cell_log: CellLog) -> VariableHistory:
    history = VariableHistory(
        shell.user_ns, lambda: bool(cell_log.current and cell_log.current.is_code)
    )

    counted: Cell | None = None  # a front end's own code ends with the same event as a cell

    def before_cell() -> None:
        if _MARKER not in shell.user_ns_hidden:
            shell.user_ns_hidden[_MARKER] = _Marker(history.release_all)

    def after_cell(_: object) -> None:
        nonlocal counted
        last = next(reversed(cell_log.cells.values()), None)
        if last and last.is_code and last is not counted and not cell_log.agents_cell:
            history.cells_run += 1
        counted = last
        history.release_stale()

    before_cell()
    cell_log.on_start.append(before_cell)
    shell.events.register("post_run_cell", after_cell)
    return history
