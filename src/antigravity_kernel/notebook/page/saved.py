"""The page without our extension: the saved file, amended by what has run in this kernel."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from ...models.tape import digest
from ...models.wire import Json
from ..cell_log import Cell, CellLog
from .mark_format import MarkFormat
from .marks import Mark, is_settled
from .matching import CellMatcher
from .notebook_file import NotebookFile, SavedCell
from .unsaved import UnsavedAnswers
from .view import PageCell, PageView


@dataclass
class _Given:
    """The marks that one execution of a cell made."""

    execution: Cell
    stamp: str  # of the file at that time
    marks: list[Mark] = field(default_factory=list)
    stored: list[Json] = field(default_factory=list)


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
        self._path: Path | None = None  # the file's, when those were read
        self._first_stamp = ""
        self._from_last_kernel: dict[str, SavedCell] = {}
        self._seen_in_file: set[str] = set()
        # Run All clears every cell first, and an autosave may write that to the file.
        self._last_shown: dict[str, tuple[Json, ...]] = {}
        self._given: dict[str, _Given] = {}  # by the front end's id for the cell
        self._matcher = CellMatcher()

    def remember(self) -> None:
        """Keep the answers that the file has now. It leaves the log alone, so any thread may."""
        for id, saved in self._stored({}).items():
            if saved.marks:
                self._last_shown[id] = saved.marks

    def view(self, cell: Cell | None) -> PageView | None:
        cells = list(self._cells(cell))
        notebook = str(self._file.path or "")
        if cell is None:
            return PageView(cells, notebook=notebook)
        place = next(number for number, each in enumerate(cells) if each.ran is cell)
        above, below = cells[:place], []
        for each in cells[place + 1 :]:
            # Where unsaved code stands is not known, so it counts as above if it has run.
            if each.ran and not each.marks and each.id not in self._seen_in_file:
                above.append(each)
            else:
                below.append(replace(each, marks=each.marks or self._shown_last(each.id)))
        saved = self._shown_last(cells[place].id)
        answered = cell.id in self._given and all(map(is_settled, self._given[cell.id].marks))
        is_run_all_since = partial(_all_ran_since, above=cells[:place])
        tries_saved = not answered or is_run_all_since(self._given[cell.id].execution)
        return PageView(above, below, saved, tries_saved, notebook, is_run_all_since)

    def add(self, cell: Cell, mark: Mark, stored: Json) -> None:
        given = self._given.get(cell.id)
        if given is None or given.execution is not cell:
            given = self._given[cell.id] = _Given(cell, self._file.stamp)
        given.marks.append(mark)
        given.stored.append(stored)
        id = self._matcher.saved_id(cell.id)
        self._last_shown[id] = tuple(given.stored)
        if self._unsaved:
            source = self._redact(cell.source)
            self._unsaved.add(self._file.stamp, SavedCell(id, "code", source, tuple(given.stored)))

    def _cells(self, current: Cell | None) -> Iterator[PageCell]:
        executions = {e.id: e for e in (*self._log.cells.values(), current) if e and e.id}
        stored = self._stored(executions)
        ran, stamp = self._matcher.match(executions, stored), self._file.stamp
        for id, saved in stored.items():
            marks = self._marks.read(saved.marks)
            if marks and not (id in ran and ran[id].id in self._given):
                self._last_shown[id] = saved.marks
            if id in ran:
                yield self._as_run(id, ran[id])
            elif id not in self._log.deleted:
                before_loading = self._log.execution("", saved.source)
                yield PageCell(id, saved.kind, saved.source, marks, before_loading)
        if stamp == self._first_stamp:  # a later save has them, unless they are gone
            placed = {e.source for e in stored.values()} | {e.source for e in executions.values()}
            for each in self._log.cells.values():
                if each.capture is None and each.source not in placed:  # from before `%load_ext`
                    yield PageCell("", "code", each.source, (), each)
        for id in sorted(ran.keys() - stored.keys(), key=lambda id: ran[id].first_run):
            given = self._given.get(ran[id].id)
            was_deleted = id in self._seen_in_file or (given and stamp and given.stamp != stamp)
            if ran[id] is current or not was_deleted:
                yield self._as_run(id, ran[id])

    def _shown_last(self, id: str) -> tuple[Mark, ...]:
        return self._marks.read(self._last_shown.get(id, ()))

    def _as_run(self, id: str, execution: Cell) -> PageCell:
        given = self._given.get(execution.id)
        marks = tuple(given.marks) if given and given.execution is execution else ()
        return PageCell(id, "code", execution.source, marks, execution)

    def _stored(self, executions: dict[str, Cell]) -> dict[str, SavedCell]:
        """The file's cells, with the answers that the kernel before this one gave since."""
        in_file = self._file.cells({id for id, each in executions.items() if each.stable_id})
        stored = dict(_keyed(in_file))
        self._seen_in_file.update(stored)
        renamed = self._file.path != self._path and not self._given
        # Colab names no file. A notebook is then known by its first code or prompt to run.
        work = (each for each in executions.values() if not each.is_command)
        if (renamed or self._unsaved is None) and (name := self._file.path or _first_id(work)):
            self._unsaved = UnsavedAnswers(self._store, str(name))
            self._path, self._first_stamp = self._file.path, self._file.stamp
            self._from_last_kernel = {e.id: e for e in self._unsaved.read(self._first_stamp)}
        if self._file.stamp != self._first_stamp:
            self._from_last_kernel = {}
        return stored | self._from_last_kernel


def _first_id(executions: Iterable[Cell]) -> str:
    return min(((each.first_run, each.id) for each in executions), default=(0, ""))[1]


def _keyed(cells: list[SavedCell]) -> Iterator[tuple[str, SavedCell]]:
    """A cell with no id goes by its text, since its number changes with every insertion."""
    seen: Counter[str] = Counter()
    for cell in cells:
        seen[cell.source] += 1
        yield cell.id or digest(cell.source, seen[cell.source]), cell


def _all_ran_since(last_run: Cell, above: list[PageCell]) -> bool:
    """Which is how Run All is told from one cell, since the front end does not say."""
    runs = [each.ran for each in above if each.kind == "code" and each.source.strip()]
    has_code = any(run and not run.is_prompt for run in runs)
    return has_code and all(run and run.started > last_run.started for run in runs)
