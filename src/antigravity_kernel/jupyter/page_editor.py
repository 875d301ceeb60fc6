"""Edits the notebook in the browser, through our extension. A cell is a dictionary of nbformat."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import UsageError
from .extension import Json, Stamp
from .page_questions import PageQuestions, running_page
from .queued_cells import queued_cells

_NO_ANSWER = "The notebook's page does not answer."


class CellChanged(UsageError):
    """A cell is gone, or has another source than was expected. Nothing was changed."""


@dataclass(frozen=True)
class SetSource:
    """The cell keeps its outputs, as it does when the user types."""

    cell: str
    expected: str
    source: str


@dataclass(frozen=True)
class Insert:
    after: str | None  # None for the top of the notebook
    cells: Sequence[Json]


@dataclass(frozen=True)
class Replace:
    """With no cells, it deletes. One of the same id and type is put in without a move."""

    cell: str
    expected: str
    cells: Sequence[Json] = ()


Edit = SetSource | Insert | Replace


def new_cell(kind: str, source: str, **more: Any) -> Json:
    """`more` may give `outputs`, `execution_count` and `metadata`."""
    return {"id": os.urandom(4).hex(), "cell_type": kind, "source": source, **more}


class PageEditor:
    """For the cell's thread, while a cell runs or a button's press is handled."""

    def __init__(self, kernel: Any, questions: PageQuestions, stamp: Stamp) -> None:
        self._kernel, self._questions, self._client = kernel, questions, stamp.request.client

    @classmethod
    def of(cls, shell: Any) -> "PageEditor | None":
        """None where the running request comes from no page with the extension."""
        running = running_page(shell)
        return cls(shell.kernel, *running) if running else None

    def cells(self, whole: Collection[str] = ()) -> list[Json]:
        """Every cell's `id`, `cell_type`, `source` and `execution_count`, in order.

        `queued` says that a cell runs or waits to, and `error` names what its outputs show that it
        raised. The cells whose ids are in `whole` have their `outputs` and `metadata` too.
        """
        cells: list[Json] = self.ask("cells", whole=list(whole))["cells"]
        return cells

    def cell(self, id: str) -> Json | None:
        """One cell, whole, unless it is gone."""
        cell: Json | None = self.ask("cell", cell=id)["cell"]
        return cell

    def apply(self, *edits: Edit) -> None:
        """All of them or none. Each names a cell that was there before any of them."""
        answer = self.ask("edit", edits=[_as_message(edit) for edit in edits])
        for request, source in answer["queued"]:
            if source is None:
                queued_cells(self._kernel).drop(request)
            else:
                queued_cells(self._kernel).rewrite(request, source)

    def start(self, *cells: str) -> None:
        """Have the page run these cells as the user would, once the running request is over."""
        self.ask("start", cells=cells)

    def ask(self, kind: str, **data: Any) -> Json:
        if self._questions.is_silent(self._client):
            raise UsageError(_NO_ANSWER, "reload it")
        match answer := self._questions.ask(self._client, kind, **data):
            case None:
                raise UsageError(f"{_NO_ANSWER} It may still do what it was asked.", "look at it")
            case {"gone": _}:
                raise CellChanged("The cell has been deleted, so nothing was done.")
            case {"changed": _}:
                raise CellChanged("The cell has been changed, so nothing was done.")
            case {"failure": str(failure)}:
                raise UsageError(f"The notebook's page failed: {failure}")
        return answer

    def tell(self, kind: str, **data: Any) -> None:
        pages = self._questions.pages
        pages.channel.send(pages.page_of(self._client), kind, **data)


def _as_message(edit: Edit) -> Json:
    match edit:
        case SetSource(cell, expected, source):
            return {"cell": cell, "expected": expected, "source": source}
        case Insert(after, cells):
            return {"cell": after, "insert": list(cells)}
        case Replace(cell, expected, cells):
            return {"cell": cell, "expected": expected, "replace": list(cells)}
