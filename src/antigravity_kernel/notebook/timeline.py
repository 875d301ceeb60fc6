"""Keeps the conversation in step with the page: history, saved answers, reset and undo."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..core.conversation import Conversation
from ..core.history.journal import Entry, Journal
from ..jupyter.frontend import front_end
from ..models.wire import Json
from .cell_log import Cell, CellLog
from .page.format_1 import Format1Turns
from .page.history import StoredTurns
from .page.in_order import PageInOrder
from .page.live import PageOfExtension
from .page.mark_format import MarkFormat
from .page.marks import Mark, Reset, TurnMark, Undone
from .page.notebook_file import NotebookFile
from .page.saved import PageOfFile
from .page.unsaved import UnsavedAnswers
from .page.view import Page, PageView


@dataclass
class Place:
    """Where the running cell stands, and the marks that this run of it has made."""

    cell: Cell | None
    page: Page | None
    view: PageView
    made: list[Mark] = field(default_factory=list)
    tried: list[TurnMark] = field(default_factory=list)  # of the saved ones

    def marks(self) -> Iterator[Mark]:
        """Those above the next prompt."""
        for cell in self.view.above:
            yield from cell.marks
        yield from self.made

    def take_saved(self, prompt: str, even_alone: bool) -> TurnMark | None:
        """The cell's own turn for this prompt, if this run tries one. Each is tried once."""
        saved = self.view.saved if self.view.tries_saved or even_alone else ()
        turns = (mark.interrupted or mark for mark in saved if isinstance(mark, TurnMark))
        left = [mark for mark in turns if all(mark is not tried for tried in self.tried)]
        same = [mark for mark in left if mark.entry.turn.prompt == prompt]
        self.tried += same[:1]
        return next(iter(same or left), None)


class Timeline:
    def __init__(self, shell: Any, log: CellLog, conversation: Conversation) -> None:
        agent = self._agent = conversation.agent
        self._shell, self._log, self._conversation = shell, log, conversation
        self._store, root = agent.runtime.store, agent.workspace.root
        self._unsaved_folder = agent.runtime.folder / "unsaved"
        self.stored = StoredTurns(self._store)
        self._format = MarkFormat(root)
        self._format_1 = Format1Turns(self._store, self.stored, agent.recordings)
        self._file = NotebookFile(None)
        self._live = PageOfExtension(shell, log, self._format, self._locate)
        self._of_file: PageOfFile | None = None
        self._in_order = PageInOrder(log, self._format, root, self._replay_asked)
        self._place: Place | None = None
        self._opened = False
        self._taken_back: set[str] = set()
        # Run All clears every cell first, and an autosave may write that before the first prompt.
        self._page_of_file().remember()

    def place(self) -> Place:
        """The page is read once for each run of a cell."""
        on_main_thread = threading.current_thread() is threading.main_thread()
        cell = self._log.current if on_main_thread else None
        if cell is None and self._opened:
            # A thread or a button has no place on the page, and goes on from the last prompt.
            return Place(None, None, self._place.view if self._place else PageView())
        if self._place is None or self._place.cell is not cell or cell is None:
            self._place = self._read(cell)
        return self._place

    @property
    def notebook(self) -> str:
        """Its path when the page was last read, if that is known."""
        return self._place.view.notebook if self._place else ""

    def history(self, place: Place | None = None) -> list[Entry]:
        place = place or self.place()
        if place.page is None:
            return self._conversation.journal.path()
        return self.stored.history(place.marks())

    @property
    def journal(self) -> Journal:
        """The store's copy of the conversation, for `%agent sessions` and for editors."""
        if not self._opened:
            place = self.place()
            self._switch(self._journal_of(place))
            self._conversation.journal.follow(self.history(place))
        return self._conversation.journal

    def follow(self, place: Place, history: list[Entry]) -> list[str]:
        """Make this the conversation. Returns anything that the user should know of the store."""
        journal = self.journal
        journal.label.notebook = place.view.notebook
        journal.follow(history)
        problems, self._format_1.problems = self._format_1.problems, []
        return problems

    def add(self, place: Place, mark: Mark) -> Json:
        """Note a mark of the running cell. Returns it as its output must carry it."""
        stored = self._format.write(mark)
        place.made.append(mark)
        if isinstance(mark, TurnMark):
            self._taken_back.discard(mark.entry.id)
        if place.page and place.cell:
            place.page.add(place.cell, mark, stored)
        return stored

    def reset(self) -> Json:
        with self._conversation.reserved():
            place = self.place()
            self._switch(self._new_journal(place))
            return self.add(place, Reset())

    def open(self, prefix: str) -> Json:
        """Go on from a saved conversation, which stays as it is."""
        with self._conversation.reserved():
            place, saved = self.place(), self._store.open(self._store.find(prefix))
            self._switch(self._new_journal(place))
            self._conversation.journal.follow(saved.path())
            self.stored.add(saved)
            return self.add(place, Reset(saved.id, tuple(entry.id for entry in saved.path())))

    def delete(self, prefix: str) -> str:
        """The answers that a notebook shows stay in it."""
        with self._conversation.reserved():
            listing = self._store.find(prefix)
            if listing.label.id == self.journal.id:
                self._switch(self._new_journal(self.place()))
            self._store.delete(listing)
            UnsavedAnswers(self._unsaved_folder, listing.label.notebook).delete()
            self.stored.add(Journal(None, listing.label))
            return listing.label.id

    def undo(self) -> tuple[list[str], Json | None]:
        """What to tell the user, and the mark for the cell."""
        with self._conversation.reserved():
            place = self.place()
            history = self.history(place)
            # Left in a notebook, an undo must never take back a turn that it was not typed for.
            earlier = [mark for mark in place.view.saved if isinstance(mark, Undone)]
            typed_for = earlier[sum(isinstance(mark, Undone) for mark in place.made) :][:1]
            if not history and not typed_for:
                return ["There is no turn to undo."], None
            if typed_for and not (history and typed_for[0] == Undone.of(history[-1])):
                lines = [
                    "Nothing was undone: this cell was for another turn. Undo from a new cell."
                ]
                return lines, self.add(place, typed_for[0])
            self.follow(place, history)
            last, lines = history[-1], self._conversation.undo()
            if last.id in self._taken_back:
                lines = [f"Nothing was undone: “{_opening(last)}” has been taken back already."]
            else:
                lines.insert(0, f"Took back “{_opening(last)}”.")
            self._taken_back.add(last.id)
            return lines, self.add(place, Undone.of(last))

    def protect_notebook(self) -> None:
        """No tool may write the open notebook as a file, under whatever name it now has."""
        if self._file.path is None:
            self._file = NotebookFile.of(self._shell.user_ns, self._agent.workspace.root)
            self._of_file = None if self._file.path else self._of_file
        if self._file.path:
            self._agent.workspace.notebooks.add(self._file.path)

    def _page_of_file(self) -> PageOfFile:
        self.protect_notebook()
        if self._of_file is None:
            unsaved, redact = self._unsaved_folder, self._agent.secrets.redact
            self._of_file = PageOfFile(self._file, self._log, self._format, unsaved, redact)
        return self._of_file

    def _read(self, cell: Cell | None) -> Place:
        of_file = self._page_of_file()
        has_ids = cell.id if cell else self._file.path
        for page in (self._live, of_file) if has_ids else ():
            if view := page.view(cell):
                if view.notebook:
                    self._agent.workspace.notebooks = {Path(view.notebook)}
                return Place(cell, page, self._format_1.completed(view, cell))
        return Place(cell, self._in_order, self._in_order.view(cell))

    def _locate(self, name: str) -> Path:
        """A path from the folder that the notebook was first seen in."""
        folder = self._file.path.parent if self._file.path else self._agent.workspace.root
        return self._agent.workspace.resolve(str(folder / name))

    def _replay_asked(self) -> bool:
        settings = self._agent.settings
        return settings.replay != "off" and settings.origin("replay") != "default"

    def _journal_of(self, place: Place) -> Journal:
        """The one that the page's marks name, unless that is another notebook's, as in a copy."""
        marks = [*place.marks(), *place.view.saved]
        for mark in reversed(marks if place.cell is None or place.cell.id else []):
            if isinstance(mark, Reset):
                break
            if isinstance(mark, TurnMark) and mark.evidence:
                journal = self.stored.journal(mark.conversation)
                if journal and journal.label.notebook == place.view.notebook:
                    return journal
                break
        return self._new_journal(place)

    def _new_journal(self, place: Place) -> Journal:
        journal = self._store.new(self._agent.workspace.root, place.view.notebook)
        front = front_end(self._shell)
        return Journal(None, journal.label) if front.headless and not front.cell_id else journal

    def _switch(self, journal: Journal) -> None:
        self._conversation.end()
        self._conversation.switch(journal)
        self.stored.add(journal)
        self._opened = True


def _opening(entry: Entry) -> str:
    words = " ".join(entry.turn.prompt[:200].split())
    return words if len(words) <= 50 else words[:49] + "…"
