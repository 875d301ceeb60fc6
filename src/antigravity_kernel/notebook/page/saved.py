"""The page without our extension: the saved file, amended by what has run in this kernel."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from ...models.wire import Json
from ..cell_log import Cell, CellLog
from .mark_format import MarkFormat
from .marks import Mark
from .notebook_file import NotebookFile, SavedCell
from .unsaved import UnsavedAnswers
from .view import PageCell, PageView


class PageOfFile:
    """Cells that are not saved yet stand last, in the order in which they first ran."""

    def __init__(
        self,
        file: NotebookFile,
        log: CellLog,
        marks: MarkFormat,
        store: Path,
        redact: Callable[[str], str],
    ) -> None:
        self._file, self._log, self._marks = file, log, marks
        self._store, self._redact = store, redact
        self._unsaved: UnsavedAnswers | None = None
        self._first_stamp = ""
        self._from_last_kernel: dict[str, SavedCell] = {}
        self._seen_in_file: set[str] = set()
        # Run All clears every cell first, and an autosave may write that to the file.
        self._last_shown: dict[str, tuple[Mark, ...]] = {}
        self._given: dict[str, tuple[Cell, list[tuple[Mark, Json]]]] = {}  # by cell, in this kernel
        self._saved_ids: dict[str, str] = {}  # for a front end whose ids are not the saved ones

    def view(self, cell: Cell | None) -> PageView | None:
        cells = list(self._cells(cell))
        notebook = str(self._file.path or "")
        if cell is None or not cell.id:
            return PageView(cells, notebook=notebook)
        place = next(number for number, each in enumerate(cells) if each.ran is cell)
        # Where unsaved code stands is not known, so it counts as above if it has run.
        after, in_file = cells[place + 1 :], self._seen_in_file
        unplaced = [
            e for e in after if e.ran and e.ran.is_code and not e.marks and e.id not in in_file
        ]
        return PageView(
            [*cells[:place], *unplaced],
            [
                replace(e, marks=e.marks or self._last_shown.get(e.id, ()))
                for e in after
                if e not in unplaced
            ],
            self._last_shown.get(cells[place].id, ()),
            cell.id not in self._given,
            notebook,
        )

    def add(self, cell: Cell, mark: Mark, stored: Json) -> None:
        if cell.id not in self._given or self._given[cell.id][0] is not cell:
            self._given[cell.id] = (cell, [])
        given = self._given[cell.id][1]
        given.append((mark, stored))
        id = self._saved_ids.get(cell.id, cell.id)
        self._last_shown[id] = tuple(mark for mark, _ in given)
        if self._unsaved:
            marks = tuple(stored for _, stored in given)
            self._unsaved.add(
                self._file.stamp, SavedCell(id, "code", self._redact(cell.source), marks)
            )

    def _cells(self, current: Cell | None) -> Iterator[PageCell]:
        executions = {
            each.id: each for each in (*self._log.cells.values(), current) if each and each.id
        }
        stored = self._stored(set(executions))
        ran = self._by_saved_id(executions, stored)
        unsaved = sorted((id for id in ran if id not in stored), key=lambda id: ran[id].first_run)
        for id in (*stored, *unsaved):
            saved, execution = stored.get(id), ran.get(id)
            marks = self._marks.read(saved.marks) if saved else ()
            if marks and not (execution and execution.id in self._given):
                self._last_shown[id] = marks
            if execution and (saved or id not in self._seen_in_file or execution is current):
                given = self._given.get(execution.id)
                marks = tuple(m for m, _ in given[1]) if given and given[0] is execution else ()
                yield PageCell(id, "code", execution.source, marks, execution)
            elif saved and id not in self._log.deleted:
                yield PageCell(
                    id, saved.kind, saved.source, marks, self._log.execution("", saved.source)
                )

    def _stored(self, run_here: set[str]) -> dict[str, SavedCell]:
        """The file's cells, with the answers that the kernel before this one gave since."""
        in_file = self._file.cells(run_here)
        stored = {cell.id or f"cell {number}": cell for number, cell in enumerate(in_file)}
        self._seen_in_file.update(stored)
        if self._unsaved is None:
            self._open_unsaved(run_here)
        elif self._file.stamp != self._first_stamp:
            self._from_last_kernel = {}
        return stored | self._from_last_kernel

    def _open_unsaved(self, run_here: set[str]) -> None:
        self._first_stamp = self._file.stamp
        # Colab names no file. A notebook is then known by the first cell that ran.
        first = min(self._log.cells.values(), key=lambda cell: cell.first_run, default=None)
        name = str(self._file.path or (first.key if first else min(run_here, default="")))
        if name:
            self._unsaved = UnsavedAnswers(self._store, name)
            self._from_last_kernel = {
                cell.id: cell for cell in self._unsaved.read(self._first_stamp)
            }

    def _by_saved_id(
        self, executions: dict[str, Cell], stored: dict[str, SavedCell]
    ) -> dict[str, Cell]:
        """VS Code's ids, and those of a notebook saved without any, are matched by the source."""
        for id, execution in executions.items():
            if id not in self._saved_ids:
                taken = set(self._saved_ids.values())
                alike = (
                    key
                    for key, cell in stored.items()
                    if (not cell.id or not execution.stable_id)
                    and key not in taken
                    and cell.source.strip() == execution.source.strip()
                )
                self._saved_ids[id] = id if id in stored else next(alike, id)
        return {self._saved_ids[id]: execution for id, execution in executions.items()}
