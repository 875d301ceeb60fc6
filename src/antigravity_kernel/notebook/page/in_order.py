"""The page of a console or a headless run: the cells in the order in which they ran."""

from collections.abc import Callable
from pathlib import Path

from ...models.wire import Json
from ..cell_log import Cell, CellLog
from .mark_format import MarkFormat
from .marks import Mark
from .notebook_file import SavedCell, notebooks_in, read_cells
from .view import PageCell, PageView


class PageInOrder:
    """With replay asked for, saved answers are those of the notebook whose cells match."""

    def __init__(
        self, log: CellLog, marks: MarkFormat, folder: Path, replay_asked: Callable[[], bool]
    ) -> None:
        self._log, self._marks, self._folder = log, marks, folder
        self._replay_asked = replay_asked
        self._given: dict[Cell, list[Mark]] = {}
        self._notebooks: list[list[SavedCell]] | None = None

    def view(self, cell: Cell | None) -> PageView:
        executions = sorted(
            {*self._log.cells.values(), *self._given} - {cell}, key=lambda e: e.started
        )
        above = [
            PageCell("", "code", each.source, tuple(self._given.get(each, ())), each)
            for each in executions
        ]
        if cell is None or not self._replay_asked():
            return PageView(above)
        source = cell.source.strip()
        saved = self._matching_notebook(
            {source, *(each.source.strip() for each in executions)}, source
        )
        places = [number for number, each in enumerate(saved) if each.source.strip() == source]
        earlier = sum(each is not cell and each.source.strip() == source for each in self._given)
        if earlier >= len(places):
            return PageView(above)
        place = places[earlier]
        # Markdown is never sent to a kernel, but a saved answer may have drawn on it.
        written = [PageCell(e.id, e.kind, e.source) for e in saved[:place] if e.kind == "markdown"]
        below = [
            PageCell(e.id, e.kind, e.source, self._marks.read(e.marks)) for e in saved[place + 1 :]
        ]
        return PageView([*written, *above], below, self._marks.read(saved[place].marks), True)

    def add(self, cell: Cell, mark: Mark, stored: Json) -> None:
        self._given.setdefault(cell, []).append(mark)

    def _matching_notebook(self, ran: set[str], current: str) -> list[SavedCell]:
        """Of those with an answer in this cell, the newest with most of the cells run so far."""
        if self._notebooks is None:
            self._notebooks = [read_cells(path) for path in notebooks_in(self._folder)]

        def shared(cells: list[SavedCell]) -> int:
            if not any(cell.marks and cell.source.strip() == current for cell in cells):
                return 0
            return len(ran & {cell.source.strip() for cell in cells})

        best = max(self._notebooks, key=shared, default=[])
        return best if shared(best) * 2 >= len(ran) else []
