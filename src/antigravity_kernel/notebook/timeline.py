"""Keeping the conversation in step with the page: resume, rewind, reset and undo."""

from dataclasses import dataclass, field, replace
from typing import Any

from ..core.conversation import Conversation
from ..core.history.journal import Entry, Journal, Label
from ..errors import StoreError
from ..jupyter.frontend import front_end
from ..models.tape import digest
from ..values.content import shorten
from .cell_log import Cell, CellLog
from .resume import find_journal, source_digest
from .saved import SavedNotebook

_MAX_RECAP_TURNS = 10


@dataclass
class Placement:
    """What the user and the model are told about where a prompt stands."""

    notices: list[str] = field(default_factory=list)
    recap: str = ""
    recapped: frozenset[str] = frozenset()


class Timeline:
    def __init__(self, shell: Any, page: CellLog, conversation: Conversation) -> None:
        self._shell, self._page, self._conversation = shell, page, conversation
        self._agent = conversation.agent
        self._store = conversation.agent.runtime.store
        self._saved: SavedNotebook | None = None
        self._opened = False
        self._resumed = False  # and has not said so yet
        self._asking: Cell | None = None  # the execution that made the last turn
        self._recapped: dict[str, frozenset[str]] = {}  # by turn, the turns that it was told of
        self._from_before: set[str] = set()  # cells of turns that an earlier kernel made

    @property
    def saved(self) -> SavedNotebook:
        if self._saved is None or self._saved.path is None:
            self._saved = SavedNotebook.of(self._shell.user_ns, self._agent.workspace.root)
        self._saved.follow_rename({cell.id for cell in self._cells()})
        if self._saved.path:
            self._agent.workspace.notebooks = {self._saved.path}
        return self._saved

    @property
    def journal(self) -> Journal:
        """The notebook's conversation, which is looked for when it is first needed."""
        if not self._opened:
            front, root = front_end(self._shell), self._agent.workspace.root
            if front.headless and not front.cell_id:
                self._switch(Journal(None, Label(workspace=str(root))))
            else:
                current = front.cell_id or ""
                found = find_journal(
                    self._store, root, self.saved, self._cells(), current, front.stable_ids
                )
                self._switch(found)
                self._resumed = bool(found.head)
                self._from_before = {entry.cell for entry in found.entries.values()}
        return self._conversation.journal

    def place(self, cell: Cell | None, go_on: bool) -> Placement:
        """Move the conversation to where a prompt in this cell continues it."""
        journal, placement = self.journal, Placement()
        # A cell's prompts rewind together, so only its first moves anything.
        if cell and cell.id and cell is not self._asking:
            known = any(entry.cell == cell.id for entry in journal.entries.values())
            earlier = None if go_on else self._earlier_turn(cell)
            if earlier is None and self._resumed and not known and not go_on:
                earlier = self._first_turn_below(cell)
            if earlier:
                placement.notices.append(_set_aside(self._conversation.rewind(earlier)))
            elif not known:
                self._recap(placement)
            journal.label.prompts[cell.id] = source_digest(cell.source)
        if self._resumed and journal.head:
            count = _turns(len(journal.path()))
            placement.notices.insert(0, f"Resumed this notebook's conversation, after {count}.")
        self._asking, self._resumed = cell, False
        self._relabel(journal)
        return placement

    def kept(self, entry: str, placement: Placement) -> None:
        if placement.recapped:
            self._recapped[entry] = placement.recapped

    def reset(self) -> None:
        try:
            had_one = bool(self._idle_journal().entries)
        except StoreError:  # a reset is the way past a conversation that cannot be read
            had_one = True
        new = Journal(self._conversation.journal.folder, Label())
        self._switch(new)
        self._relabel(new)
        if had_one:
            new.move("")  # saved although empty, so that a restart does not bring back the old one

    def open(self, prefix: str) -> None:
        """Go on from a saved conversation. One of another notebook is forked."""
        folder, listing = self._idle_journal().folder, self._store.find(prefix)
        journal = self._store.open(listing)
        if (
            folder is None
            or not journal.label.notebook
            or journal.label.notebook != str(self.saved.path)
        ):
            label = replace(journal.label, id=Label().id, prompts={}, cells=[])
            journal = journal.fork(folder, label)
        self._switch(journal)
        self._relabel(journal)
        journal.move(journal.head)  # now the newest, so it is the one that a restart resumes

    def delete(self, prefix: str) -> str:
        listing = self._store.find(prefix)
        if listing.label.id == self._idle_journal().id:
            self.reset()
        self._store.delete(listing)
        return listing.label.id

    def restore(self) -> None:
        self._idle_journal()
        self._conversation.restore()
        self._resumed = False

    def undo(self) -> list[str]:
        journal, cell, front = self._idle_journal(), self._page.current, front_end(self._shell)
        if not journal.head:
            return ["There is no turn to undo."]
        last, recordings = journal.entries[journal.head], self._agent.recordings
        target = _identity(last)
        # Left in a notebook, an undo must never take back a turn that it was not typed for.
        if cell and cell.id and front.stable_ids:
            meant = journal.undone.get(cell.id, target) == target
        else:
            meant = (
                front.terminal or not last.turn.replayed or recordings.was_undone(last.recording)
            )
        if not meant:
            return ["Nothing was undone: this cell was for another turn. Undo from a new cell."]
        journal.note_undo(cell.id if cell and cell.id else last.id, target)
        recordings.mark_undone(last.recording)
        return [f"Took back “{_opening(last)}”.", *self._conversation.undo()]

    def _idle_journal(self) -> Journal:
        with self._conversation.reserved():
            return self.journal

    def _switch(self, journal: Journal) -> None:
        self._conversation.end()
        self._conversation.switch(journal)
        self._opened, self._resumed = True, False

    def _cells(self) -> list[Cell]:
        return [
            cell for cell in (*self._page.cells.values(), self._page.current) if cell and cell.id
        ]

    def _relabel(self, journal: Journal) -> None:
        label, saved = journal.label, self.saved
        label.notebook, label.stamp = str(saved.path or ""), saved.stamp
        label.workspace = str(self._agent.workspace.root)
        label.cells = list(dict.fromkeys([*label.cells, *(cell.id for cell in self._cells())]))[
            -2000:
        ]

    def _earlier_turn(self, cell: Cell) -> Entry | None:
        path, ids = self.journal.path(), {cell.id}
        if not front_end(self._shell).stable_ids and all(entry.cell != cell.id for entry in path):
            text, prompts = source_digest(cell.source), self.journal.label.prompts
            ids = {
                e.cell for e in path if e.cell in self._from_before and prompts.get(e.cell) == text
            }
        return next((entry for entry in path if entry.cell in ids), None) if len(ids) == 1 else None

    def _first_turn_below(self, cell: Cell) -> Entry | None:
        order = [saved.id for saved in self.saved.cells()]
        below = order[order.index(cell.id) + 1 :] if cell.id in order else []
        return next((entry for entry in self.journal.path() if entry.cell in below), None)

    def _recap(self, placement: Placement) -> None:
        """Tell the model of answers that were set aside but that the user still sees."""
        journal = self.journal
        path = journal.path()
        covered = {"", *self._page.deleted, *(entry.cell for entry in path)}
        if on_file := {saved.id for saved in self.saved.cells()} if journal.aside else None:
            covered |= self._from_before - on_file
        told = {id for entry in path for id in self._recapped.get(entry.id, ())}
        standing: list[Entry] = []
        for head in reversed(journal.aside):
            branch = [entry for entry in journal.path(head) if entry.cell not in covered]
            covered |= {entry.cell for entry in branch}
            standing += [
                e
                for e in branch
                if e.id not in told and _identity(e) not in journal.undone.values()
            ]
        if standing:
            lines = (
                f"- Asked: {shorten(e.turn.prompt, 200)}\n  Answered: {shorten(e.turn.answer, 400)}"
                for e in standing[-_MAX_RECAP_TURNS:]
            )
            heading = "These answers were set aside by a rewind, but the user still sees them:"
            placement.recap = "\n".join([heading, *lines])
            placement.recapped = frozenset(entry.id for entry in standing)


def _identity(entry: Entry) -> str:
    return digest(entry.cell, entry.turn.prompt)


def _opening(entry: Entry) -> str:
    words = " ".join(entry.turn.prompt[:200].split())
    return words if len(words) <= 50 else words[:49] + "…"


def _turns(count: int) -> str:
    return f"{count} turn{'' if count == 1 else 's'}"


def _set_aside(entries: list[Entry]) -> str:
    return (
        f"Set aside {_turns(len(entries))}, from “{_opening(entries[0])}” on. "
        "%agent restore goes back."
    )
