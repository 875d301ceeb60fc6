"""A conversation as it is kept: a tree of turns with a head, in an append-only file.

Each line is whole by itself and names its parent, so a killed process loses at most its last line,
and two processes can append to one file without harming each other's branch.
"""

import json
import time
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from ...errors import StoreError
from ...models.tape import digest
from ...models.wire import Json, parts_of
from ...remedies import UseCommand
from ...system.private_files import append_lines, make_folder, set_aside, write_atomically
from ..turn import Turn
from .stored_turn import decode_turn, encode_turn

FORMAT = 2  # which added the line `order`, and left a notebook's own matters to its page
_MEDIA_WEIGHT = 4000  # an image costs about as many tokens as this many characters


@dataclass(frozen=True)
class Summary:
    """Stands for all earlier turns but the last `keeps`."""

    text: str
    keeps: int
    covers: str = ""  # the digest of the turns above, since a page can lose some


@dataclass(frozen=True)
class Entry:
    id: str
    parent: str
    turn: Turn
    contents: list[Json]  # what the model saw and said, redacted
    # Format 1 kept these three here. A page now has them.
    cell: str = ""
    chain: str = ""
    recording: str = ""
    summary: Summary | None = None
    created: float = 0.0

    @cached_property
    def weight(self) -> int:
        return weigh(self.contents)


@dataclass
class Label:
    """What tells whose conversation this is. Kept in a file of its own, to be read in bulk."""

    id: str = field(default_factory=lambda: uuid.uuid4().hex[:12])
    workspace: str = ""
    notebook: str = ""
    title: str = ""
    prompts: dict[str, str] = field(default_factory=dict)  # format 1: each cell's digest, by id
    settings: Json = field(default_factory=dict)  # an editor's choices for this session


class Journal:
    """With no folder, it lives in memory alone."""

    def __init__(self, folder: Path | None, label: Label) -> None:
        self.folder, self.label = folder, label
        self.entries: dict[str, Entry] = {}
        self.head = ""
        # Only format 1 has these: the heads that rewinds left, and what each undo cell took back.
        self.aside: list[str] = []
        self.undone: dict[str, str] = {}
        self.problem = ""
        self._unsaved: list[Json] = []
        self._saved_label = ""

    @property
    def id(self) -> str:
        return self.label.id

    def path(self, head: str | None = None) -> list[Entry]:
        """The turns that are kept, oldest first."""
        found, current = [], self.head if head is None else head
        while current:
            found.append(self.entries[current])
            current = found[-1].parent
        return found[::-1]

    def append(self, turn: Turn, contents: list[Json], summary: Summary | None) -> Entry:
        # Named by content, so that replaying a notebook adds nothing to the file.
        id = digest(self.head, contents, summary and vars(summary))
        self._add(Entry(id, self.head, turn, contents, summary=summary, created=time.time()))
        self.move(id)
        return self.entries[id]

    def follow(self, turns: Sequence[Entry]) -> None:
        """Make these the turns that are kept. They are saved with the next one."""
        ids = [entry.id for entry in turns]
        for parent, entry in zip(["", *ids], turns, strict=False):
            if entry.id not in self.entries:
                self._add(replace(entry, parent=parent))
        if self._reorder(ids):
            self._unsaved.append({"order": ids})
        self.head = ids[-1] if ids else ""

    def move(self, head: str) -> None:
        self.head = head
        self._unsaved.append({"head": head})
        self.save()

    def fork(self, folder: Path | None, label: Label) -> "Journal":
        copy = Journal(folder, label)
        copy.follow(self.path())
        copy.move(self.head)
        return copy

    def save(self) -> None:
        """On a failure the conversation goes on in memory, and the next save tries again."""
        if self.folder is None:
            self._unsaved.clear()
            return
        try:
            label = json.dumps({"format": FORMAT, **vars(self.label)})
            if label != self._saved_label:
                make_folder(self.folder)
                write_atomically(self.folder / f"{self.id}.json", label)
                self._saved_label = label
            append_lines(self.folder / f"{self.id}.jsonl", self._unsaved)
            self._unsaved.clear()
        except OSError as error:
            self._saved_label = ""
            self.problem = (
                f"The conversation cannot be saved in {self.folder}: {error.strerror}. It goes on "
                "in memory, and is saved once there is room and permission."
            )

    @classmethod
    def load(cls, folder: Path, label: Label) -> "Journal":
        journal, file = cls(folder, label), folder / f"{label.id}.jsonl"
        try:
            # What follows the last newline is still being written, or never will be.
            lines = file.read_bytes().split(b"\n")[:-1] if file.exists() else []
            whole = [line for line in lines if line and journal._apply(line)]
            if len(whole) < sum(map(bool, lines)):
                kept = set_aside(file)
                write_atomically(file, b"\n".join(whole).decode() + "\n")
                journal.problem = (
                    f"The saved conversation was damaged. {len(journal.path())} of its turns were "
                    f"read, and the file is kept as {kept}."
                )
        except OSError as error:
            raise StoreError(
                f"Cannot read {file}: {error.strerror}.", UseCommand("start anew", "reset")
            ) from None
        return journal

    def _add(self, entry: Entry) -> None:
        if entry.id not in self.entries:
            self._unsaved.append({"turn": _encode(entry)})
        self.entries[entry.id] = entry
        self.label.title = self.label.title or " ".join(entry.turn.prompt[:200].split())[:80]

    def _reorder(self, ids: list[str]) -> bool:
        """Make each the parent of the next. Says whether any had another."""
        pairs = zip(["", *ids], ids, strict=False)
        moved = [(parent, id) for parent, id in pairs if self.entries[id].parent != parent]
        for parent, id in moved:
            self.entries[id] = replace(self.entries[id], parent=parent)
        return bool(moved)

    def _apply(self, line: bytes) -> bool:
        try:
            match json.loads(line):
                case {"turn": stored}:
                    entry = _decode(stored)
                    if entry.parent and entry.parent not in self.entries:
                        return False
                    self.entries.setdefault(entry.id, entry)
                case {"head": str(head)} as moved if not head or head in self.entries:
                    self.head = head
                    self.aside = [id for id in moved.get("aside", self.aside) if id in self.entries]
                case {"order": [*ids]} if len(set(ids) & self.entries.keys()) == len(ids):
                    self._reorder(ids)
                case {"undone": dict(undone)}:
                    self.undone |= undone
                case _:
                    return False
        except (ValueError, TypeError, KeyError, AttributeError):
            return False
        return True


def weigh(contents: Iterable[Json]) -> int:
    """About how many characters' worth of the window these take."""
    total = 0
    for part in parts_of(contents):
        tool = part.get("functionCall") or part.get("functionResponse")
        total += len(str(tool)) if tool else len(part.get("text", ""))
        if "inlineData" in part:
            total += _MEDIA_WEIGHT
    return total


def _encode(entry: Entry) -> Json:
    stored = {name: getattr(entry, name) for name in Entry.__dataclass_fields__}
    return stored | {
        "turn": encode_turn(entry.turn),
        "summary": entry.summary and vars(entry.summary),
    }


def _decode(stored: Json) -> Entry:
    summary = stored["summary"] and Summary(**stored["summary"])
    return replace(Entry(**stored), turn=decode_turn(stored["turn"]), summary=summary)
