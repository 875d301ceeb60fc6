"""The page as our extension tells it, in JupyterLab and Notebook 7."""

import posixpath
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...jupyter.live_page import LiveCell, LivePage
from ...models.wire import Json
from ..cell_log import Cell, CellLog
from .mark_format import MarkFormat
from .marks import Mark, is_settled
from .view import PageCell, PageView


class PageOfExtension:
    def __init__(
        self, shell: Any, log: CellLog, marks: MarkFormat, locate: Callable[[str], Path]
    ) -> None:
        self._page, self._log, self._marks, self._locate = LivePage(shell), log, marks, locate
        self._answered: set[str] = set()  # the cells that this kernel has given a mark
        self._first_folder: str | None = None

    def view(self, cell: Cell | None) -> PageView | None:
        reading = self._page.read() if cell and cell.id else None
        ids = [each.id for each in reading.cells] if reading else []
        if not (reading and cell and cell.id in ids):
            return None
        place = ids.index(cell.id)

        def told(each: LiveCell, stored: tuple[Json, ...]) -> PageCell:
            ran = self._log.execution(each.id, each.source)
            return PageCell(each.id, each.kind, each.source, self._marks.read(stored), ran)

        cleared = reading.cleared
        is_run_all = cell.id in reading.together
        again_alone = cell.id in self._answered and not is_run_all
        return PageView(
            [told(each, each.marks) for each in reading.cells[:place]],
            [told(e, e.marks or cleared.get(e.id, ())) for e in reading.cells[place + 1 :]],
            self._marks.read(cleared.get(cell.id, ())),
            not (reading.ask_again or again_alone),
            str(self._path(reading.path)),
            lambda last_run: is_run_all,
        )

    def _path(self, served: str) -> Path:
        """The server names a notebook from its own root, which the kernel does not know."""
        served = posixpath.join("/", served)
        self._first_folder = self._first_folder or posixpath.dirname(served)
        return self._locate(posixpath.relpath(served, self._first_folder))

    def add(self, cell: Cell, mark: Mark, stored: Json) -> None:
        if is_settled(mark):
            self._answered.add(cell.id)
