"""The notebook as it stands in the browser, which our JupyterLab extension reports."""

import itertools
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from .extension import Json, Stamp
from .output_channel import OutputChannel
from .page_questions import running_page

__all__ = ["MARK_MIME", "Json", "LiveCell", "LivePage", "LiveReading"]

# An output may hold a mark under this type: a JSON object for a finished turn, a reset or an undo.
# Its text `id` changes whenever its content does, and a replayed turn has `"replayed": true`.
MARK_MIME = "application/vnd.antigravity.turn+json"

_AS_IT_STOOD = "The notebook's page does not answer, so it is taken as it last stood."
_FROM_THE_FILE = "The notebook's page does not answer, so the saved file is read in its place."


@dataclass(frozen=True)
class LiveCell:
    id: str
    kind: str  # code, markdown or raw
    source: str
    marks: tuple[Json, ...]  # those that its outputs hold now, in order


@dataclass(frozen=True)
class LiveReading:
    cells: tuple[LiveCell, ...]  # the whole notebook, in order
    path: str  # as the server names it now
    cleared: Mapping[str, tuple[Json, ...]]  # by cell id, the marks that a run took off the page
    together: frozenset[str]  # the cells whose pending run was scheduled together with others
    ask_again: bool  # the running cell was started by that button


@dataclass(frozen=True)
class _Copy:
    """The page as of one answer. It numbers its marks and cells, and sends each once."""

    question: str = ""
    order: list[int] = field(default_factory=list)
    cells: dict[int, LiveCell] = field(default_factory=dict)
    cell_marks: dict[int, list[int]] = field(default_factory=dict)
    marks: dict[int, Json] = field(default_factory=dict)

    def changed(self, question: str, answer: Json) -> "_Copy":
        before = _Copy() if answer["whole"] else self
        marks = dict(before.marks)
        for number, text in answer["marks"].items():
            with suppress(ValueError, RecursionError):  # a stranger's may be past any limit
                marks[int(number)] = json.loads(text)
        cells, cell_marks = dict(before.cells), dict(before.cell_marks)
        for number, cell in answer["cells"].items():
            held = _among(marks, cell["marks"])
            cells[int(number)] = LiveCell(cell["id"], cell["kind"], cell["source"], held)
            cell_marks[int(number)] = cell["marks"]
        order, change = list(before.order), answer["order"]
        order[change["start"] : change["end"]] = change["numbers"]
        in_use = {mark for number in order for mark in cell_marks[number]}
        in_use.update(mark for _, numbers in answer["cleared"] for mark in numbers)
        return _Copy(
            question,
            order,
            {number: cells[number] for number in order},
            {number: cell_marks[number] for number in order},
            {number: mark for number, mark in marks.items() if number in in_use},
        )


def _among(marks: Mapping[int, Json], numbers: Iterable[int]) -> tuple[Json, ...]:
    return tuple(marks[number] for number in numbers if number in marks)


class LivePage:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._copy = _Copy()
        self._last: tuple[str, LiveReading] | None = None  # with the client that ran the cell
        self._marks_since: dict[str | None, tuple[Json, ...]] = {}  # of cells that ran after it

    def read(self) -> LiveReading | None:
        """The page of the running cell, or None without the extension. For the cell's thread."""
        if (running := running_page(self._shell)) is None:
            return None
        questions, stamp = running
        pages, client = questions.pages, stamp.request.client
        if self._ran not in pages.on_end:
            pages.on_end.append(self._ran)
        before = self._last[1] if self._last and self._last[0] == client else None
        answer = questions.ask(client, "read", since=self._copy.question)
        if answer is None:
            pages.catch_up()
            return self._without_an_answer(before, stamp)
        self._copy = self._copy.changed(answer["question"], answer)
        reading = self._reading(stamp, answer)
        if not _has_the_cell(reading, stamp):
            return None
        if before and pages.page_of(client) != client:
            reading = _with_what_a_reload_lost(reading, before, stamp)
        self._last, self._marks_since = (client, reading), {}
        return reading

    def _without_an_answer(self, before: LiveReading | None, stamp: Stamp) -> LiveReading | None:
        """A tab that is closed during Run All is not edited either, so only outputs are new."""
        note = OutputChannel(self._shell, "report")
        if not (before and _has_the_cell(before, stamp)):
            note.show({"text/plain": _FROM_THE_FILE})
            return None
        note.show({"text/plain": _AS_IT_STOOD})
        cells, cleared = [], dict(before.cleared)
        for cell in before.cells:
            if cell.id in self._marks_since:
                cell = replace(cell, marks=self._marks_since[cell.id])
            if cell.id == stamp.request.cell_id:
                if cell.marks:
                    cleared[cell.id] = cell.marks
                cell = replace(cell, source=stamp.code, marks=())
            elif cell.marks:
                cleared.pop(cell.id, None)
            cells.append(cell)
        together = _still_queued(before, stamp)
        return LiveReading(tuple(cells), before.path, cleared, together, stamp.ask_again)

    def _ran(self, stamp: Stamp, outputs: list[Json]) -> None:
        marks = (each["content"].get("data", {}).get(MARK_MIME) for each in outputs)
        self._marks_since[stamp.request.cell_id] = tuple(m for m in marks if isinstance(m, dict))

    def _reading(self, stamp: Stamp, answer: Json) -> LiveReading:
        copy, together = self._copy, set(answer["together"])
        if stamp.together:
            together.add(stamp.request.cell_id)
        return LiveReading(
            tuple(copy.cells.values()),
            answer["path"],
            {cell: _among(copy.marks, numbers) for cell, numbers in answer["cleared"]},
            frozenset(together),
            stamp.ask_again,
        )


def _with_what_a_reload_lost(now: LiveReading, before: LiveReading, stamp: Stamp) -> LiveReading:
    """The new page never saw the old one schedule its runs."""
    unanswered = {cell.id for cell in now.cells if not cell.marks} | {stamp.request.cell_id}
    cleared = {cell: marks for cell, marks in before.cleared.items() if cell in unanswered}
    together = now.together | _still_queued(before, stamp)
    return replace(now, cleared={**cleared, **now.cleared}, together=together)


def _still_queued(before: LiveReading, stamp: Stamp) -> frozenset[str]:
    """Cells that are scheduled together run from the top down."""
    if not (stamp.together and stamp.request.cell_id):
        return frozenset()
    ids = (cell.id for cell in before.cells)
    rest = itertools.dropwhile(lambda id: id != stamp.request.cell_id, ids)
    return before.together.intersection(rest) | {stamp.request.cell_id}


def _has_the_cell(reading: LiveReading, stamp: Stamp) -> bool:
    return any(cell.id == stamp.request.cell_id for cell in reading.cells)
