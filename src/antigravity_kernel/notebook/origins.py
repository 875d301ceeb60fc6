"""Which notebook, cell and run a call of `ask` or `map` comes from."""

import os
import sys
import threading
import weakref
from pathlib import Path
from typing import Any

from ..jupyter.frontend import front_end
from ..models.recordings import Origin
from ..models.tape import digest
from .cell_log import Cell, CellLog
from .page.notebook_file import NotebookFile
from .timeline import Timeline


def script_origin() -> Origin:
    script = getattr(sys.modules.get("__main__"), "__file__", None)
    path = os.path.realpath(script) if isinstance(script, str) else None
    return Origin(_process_family(), _name_of(path), unattended=True)


class CellOrigins:
    def __init__(self, shell: Any, log: CellLog, timeline: Timeline, folder: Path) -> None:
        self._shell, self._log, self._timeline, self._folder = shell, log, timeline, folder
        self._pid = os.getpid()
        self._last_to_ask: dict[str, Cell] = {}  # for each cell, its last run that may have asked
        self._run_again_alone: weakref.WeakSet[Cell] = weakref.WeakSet()
        self._known: tuple[Cell, Origin] | None = None
        log.on_start.append(self._note_start)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(before=self._note_fork)

    def current(self) -> Origin:
        if (known := self._known) and known[0] is self._log.current:
            return known[1]
        cell = self._note_asking()
        notebook = _name_of(NotebookFile.of(self._shell.user_ns, self._folder).path)
        unattended = front_end(self._shell).headless
        if cell is None:
            return Origin(_process_family(), notebook, unattended=unattended)
        source = _text_digest(cell.source)
        origin = Origin(
            digest(self._pid, cell.started),
            notebook,
            cell.id if cell.id and cell.stable_id else source,
            source,
            unattended,
            cell in self._run_again_alone,
            self._is_off_the_page,
        )
        self._known = (cell, origin)
        return origin

    def _note_asking(self) -> Cell | None:
        if cell := self._log.current:
            self._last_to_ask[cell.key] = cell
        return cell

    def _note_fork(self) -> None:
        if "multiprocessing.popen_fork" in sys.modules:  # a worker cannot say that it has asked
            self._note_asking()

    def _note_start(self) -> None:
        """The page is read now, since the thread or the process that asks may be unable to."""
        cell = self._log.current
        last = self._last_to_ask.get(cell.key) if cell else None
        if cell and last and not self._timeline.place().view.is_run_all_since(last):
            self._run_again_alone.add(cell)

    def _is_off_the_page(self, source: str) -> bool:
        if os.getpid() != self._pid or threading.current_thread() is not threading.main_thread():
            return False
        view = self._timeline.place().view
        return all(_text_digest(cell.source) != source for cell in (*view.above, *view.below))


def _text_digest(source: str) -> str:
    return digest(source.strip())


def _name_of(path: object) -> str:
    return digest(str(path))[:16] if path else ""


def _process_family() -> str:
    """The same in a program and in the workers that it starts, and new for each run of it."""
    import multiprocessing

    return digest(multiprocessing.current_process().authkey.hex())
