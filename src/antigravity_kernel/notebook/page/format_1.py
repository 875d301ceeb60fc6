"""Gives a notebook whose turns were stored in format 1, and not in its cells, their marks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...core.history.journal import Entry, Journal
from ...core.history.store import Listing, Store
from ...models.recordings import Recordings
from ...models.tape import Recording, digest
from ..cell_log import Cell
from .history import StoredTurns
from .marks import Mark, Reset, TurnMark
from .view import PageCell, PageView

# Tools such as nbstripout number cells from 0. Only an id of this length is one notebook's own.
_UNIQUE_ID = 8
_RESET = re.compile(r"\s*(%agent\s+reset|(%%agent\s+)?/clear|agent\.reset\(\))\s*")


class Format1Turns:
    """A cell that has no mark gets the turn that was stored for its id, if its text is the same."""

    def __init__(self, store: Store, stored: StoredTurns, recordings: Recordings | None) -> None:
        self._store, self._stored, self._recordings = store, stored, recordings
        self._listings: list[Listing] | None = None
        self._found: dict[tuple[str, str], tuple[Mark, ...]] = {}
        self.problems: list[str] = []

    def completed(self, view: PageView, cell: Cell | None) -> PageView:
        if self._listings is None:
            self._listings = [
                e for e in self._store.listings() if e.format == 1 and e.label.prompts
            ]
        if not self._listings:
            return view
        stable_ids = cell is None or cell.stable_id

        def with_marks(cells: Sequence[PageCell]) -> Iterator[PageCell]:
            for each in cells:
                if each.marks or each.ran or each.kind != "code":
                    yield each
                else:
                    yield replace(each, marks=self._marks(each.id, each.source, view, stable_ids))

        saved = view.saved
        if cell and cell.id and not saved:
            saved = self._marks(cell.id, cell.source, view, stable_ids)
        above, below = list(with_marks(view.above)), list(with_marks(view.below))
        return replace(view, above=above, below=below, saved=saved)

    def _marks(self, id: str, source: str, view: PageView, stable_ids: bool) -> tuple[Mark, ...]:
        if (id, source) not in self._found:
            found = self._find(id, digest(source.strip()), view.notebook, stable_ids)
            self._found[id, source] = (Reset(),) if _RESET.fullmatch(source) else found
        return self._found[id, source]

    def _find(self, id: str, text: str, notebook: str, stable_ids: bool) -> tuple[Mark, ...]:
        # This notebook's own come first, and then those of the one that it was copied from.
        for listing in sorted(self._listings or (), key=lambda e: e.label.notebook != notebook):
            label = listing.label
            is_own = label.notebook == notebook
            cells = (
                [id] if label.prompts.get(id) == text and (is_own or len(id) >= _UNIQUE_ID) else []
            )
            if is_own and notebook and not stable_ids:
                cells = [cell for cell, prompt in label.prompts.items() if prompt == text]
            if cells and (journal := self._stored.journal(label.id)):
                if journal.problem:
                    self.problems.append(journal.problem)
                    journal.problem = ""
                return tuple(
                    TurnMark(entry, label.id, self._recording(entry))
                    for entry in _shown(journal, cells)
                )
        return ()

    def _recording(self, entry: Entry) -> Recording | None:
        recording = self._recordings.by_id(entry.recording) if self._recordings else None
        return recording and replace(recording, key="")  # by which nothing is found any more


def _shown(journal: Journal, cells: list[str]) -> list[Entry]:
    """The turns of the cell's last run. A rewind set some aside, but the page still shows them."""
    for head in (journal.head, *reversed(journal.aside)):
        if turns := [entry for entry in journal.path(head) if entry.cell in cells]:
            return [
                e for e in turns if digest(e.cell, e.turn.prompt) not in journal.undone.values()
            ]
    return []
