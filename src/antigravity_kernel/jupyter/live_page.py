"""The notebook as it stands in the browser, which our JupyterLab extension reports."""

import json
import os
import queue
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from . import reloads
from .clicks import Clicks
from .extension import Json, PageMessage, Stamp
from .output_channel import OutputChannel

__all__ = ["MARK_MIME", "Json", "LiveCell", "LivePage", "LiveReading"]

# An output may hold a mark under this type: a JSON object for a finished turn, a reset or an undo.
# Its text `id` changes whenever its content does, and a replayed turn has `"replayed": true`.
MARK_MIME = "application/vnd.antigravity.turn+json"

_PATIENCE_SECONDS = 30.0  # enough for a page to be reloaded
_REPEAT_SECONDS = 0.5  # the server drops messages after a burst of output
_SILENT = (
    "The notebook's page does not answer, so the conversation is read from the saved file and "
    "from what has run in this kernel."
)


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
        self._last: tuple[str, LiveReading] | None = None  # from the client that ran the cell
        self._messages: queue.SimpleQueue[PageMessage] = queue.SimpleQueue()
        self._silent: set[str] = set()  # clients that are not waited for until they speak
        self._told = ""  # the request whose cell says so

    def read(self) -> LiveReading | None:
        """The page of the running cell, or None without the extension. For the cell's thread."""
        kernel = getattr(self._shell, "kernel", None)
        stamp = Stamp.running(kernel)
        if not (stamp and Clicks.possible(kernel) and (pages := reloads.follow(kernel))):
            return None
        if self._heard not in pages.channel.listeners:
            pages.channel.listeners.append(self._heard)
        question = os.urandom(8).hex()
        with Clicks(kernel):  # without which ipykernel 6 reads no message
            answer = self._ask(pages, stamp.request.client, question)
        if answer is None:
            if self._told != stamp.request.id:
                self._told = stamp.request.id
                OutputChannel(self._shell, "report").show({"text/plain": _SILENT})
            return None
        self._copy = self._copy.changed(question, answer)
        reading = self._reading(stamp, answer)
        if pages.page_of(stamp.request.client) == stamp.request.client:
            self._last = (stamp.request.client, reading)
        elif self._last and self._last[0] == stamp.request.client:
            reading = _with_what_a_reload_lost(reading, self._last[1], stamp)
        return reading if any(cell.id == stamp.request.cell_id for cell in reading.cells) else None

    def _heard(self, message: PageMessage) -> None:
        self._silent.discard(message.client)
        if message.kind == "page":
            self._messages.put(message)

    def _ask(self, pages: reloads.Reloads, client: str, question: str) -> Json | None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        pieces: dict[str, list[bytes]] = {}
        while True:
            page = pages.page_of(client)
            pages.channel.send(page, "read", question=question, since=self._copy.question)
            if page in self._silent:
                return None
            with suppress(queue.Empty):
                while message := self._messages.get(timeout=_REPEAT_SECONDS):
                    if message.data["question"] == question:
                        deadline = time.monotonic() + _PATIENCE_SECONDS
                        pieces.setdefault(message.client, []).append(message.payload)
                        if message.data["last"]:
                            answer: Json = json.loads(b"".join(pieces[message.client]))
                            return answer
            if time.monotonic() > deadline:
                self._silent.add(page)
                return None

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
    queued: frozenset[str] = frozenset()
    if stamp.together:
        ids = [cell.id for cell in now.cells]
        if stamp.request.cell_id in ids:
            queued = before.together.intersection(ids[ids.index(stamp.request.cell_id) :])
    return replace(now, cleared={**cleared, **now.cleared}, together=now.together | queued)
