"""From the marks above a prompt to its history, with what only the store has of each turn."""

from collections.abc import Iterable
from contextlib import suppress

from ...core.history.journal import Entry, Journal
from ...core.history.store import Store
from ...errors import AgentError
from .marks import Mark, Reset, TurnMark, Undone


class StoredTurns:
    """The saved conversations that marks name, each read once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._journals: dict[str, Journal | None] = {}

    def add(self, journal: Journal) -> None:
        self._journals[journal.id] = journal

    def journal(self, id: str) -> Journal | None:
        """A colleague has none of them, and the page is enough without."""
        if id not in self._journals:
            self._journals[id] = None
            with suppress(AgentError):
                if listing := self._store.get(id):
                    self._journals[id] = self._store.open(listing)
        return self._journals[id]

    def entry(self, conversation: str, turn: str) -> Entry | None:
        journal = self.journal(conversation)
        return journal.entries.get(turn) if journal else None

    def history(self, marks: Iterable[Mark]) -> list[Entry]:
        turns: dict[str, Entry] = {}  # a pasted copy of a cell shows the same turn again
        for mark in marks:
            match mark:
                case TurnMark(entry, conversation, fresh=False):
                    turns.setdefault(entry.id, self.entry(conversation, entry.id) or entry)
                case Reset(conversation, ids):
                    found = (self.entry(conversation, id) for id in ids)
                    turns = {entry.id: entry for entry in found if entry}
                case Undone() if turns and Undone.of(next(reversed(turns.values()))) == mark:
                    turns.popitem()
        return list(turns.values())
