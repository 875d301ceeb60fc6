"""A conversation as it is kept: a tree of turns with a head, in an append-only file.

Each line is whole by itself and names its parent, so a killed process loses at most its last line,
and two processes can append to one file without harming each other's branch.
"""

import json
import os
import time
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from ...errors import StoreError
from ...models.tape import digest
from ...models.wire import Json
from ...remedies import UseCommand
from ...system.private_files import make_folder, set_aside, write_atomically
from ..turn import Turn
from .stored_turn import decode_turn, encode_turn

FORMAT = 1
START = "start"  # the digest of no earlier prompts
_MEDIA_WEIGHT = 4000  # an image costs about as many tokens as this many characters


@dataclass(frozen=True)
class Summary:
    """Stands for all earlier turns but the last `keeps`."""

    text: str
    keeps: int


@dataclass(frozen=True)
class Entry:
    id: str
    parent: str
    turn: Turn
    contents: list[Json]  # what the model saw and said, redacted
    cell: str = ""
    chain: str = START  # the digest of the answered prompts up to here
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
    prompts: dict[str, str] = field(default_factory=dict)  # each prompt cell's digest, by cell id
    cells: list[str] = field(default_factory=list)  # ids seen in the notebook
    stamp: str = ""  # the saved file's time and size, as last seen
    settings: Json = field(default_factory=dict)  # an editor's choices for this session


class Journal:
    """With no folder, it lives in memory alone."""

    def __init__(self, folder: Path | None, label: Label) -> None:
        self.folder, self.label = folder, label
        self.entries: dict[str, Entry] = {}
        self.head = ""
        self.aside: list[str] = []  # the heads that rewinds left, oldest first
        self.undone: dict[str, str] = {}  # for each undo cell, which prompt it took back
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

    def append(
        self,
        turn: Turn,
        contents: list[Json],
        cell: str,
        chain: str,
        recording: str,
        summary: Summary | None,
    ) -> Entry:
        # Named by content, so that replaying a notebook adds nothing to the file.
        id = digest(self.head, cell, contents, summary and vars(summary))
        entry = Entry(id, self.head, turn, contents, cell, chain, recording, summary, time.time())
        if id not in self.entries:
            self._unsaved.append({"turn": _encode(entry)})
        self.entries[id] = entry
        self.label.title = self.label.title or " ".join(turn.prompt[:200].split())[:80]
        self.move(id)
        return entry

    def move(self, head: str, aside: list[str] | None = None) -> None:
        self.head = head
        line: Json = {"head": head}
        if aside is not None:
            self.aside = line["aside"] = aside[-20:]
        self._unsaved.append(line)
        self.save()

    def note_undo(self, cell: str, prompt: str) -> None:
        self.undone[cell] = prompt
        self._unsaved.append({"undone": {cell: prompt}})

    def fork(self, folder: Path | None, label: Label) -> "Journal":
        copy = Journal(folder, label)
        copy.entries = {entry.id: entry for entry in self.path()}
        copy._unsaved = [{"turn": _encode(entry)} for entry in copy.entries.values()]
        for cell, prompt in self.undone.items():
            copy.note_undo(cell, prompt)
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
            flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
            with open(os.open(self.folder / f"{self.id}.jsonl", flags, 0o600), "ab") as file:
                # The first newline ends any line that a killed process left unfinished.
                file.write(b"\n" + _lines(self._unsaved).encode())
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
    for part in (part for content in contents for part in content["parts"]):
        tool = part.get("functionCall") or part.get("functionResponse")
        total += len(str(tool)) if tool else len(part.get("text", ""))
        if "inlineData" in part:
            total += _MEDIA_WEIGHT
    return total


def _lines(values: list[Json]) -> str:
    return "".join(json.dumps(value, default=repr) + "\n" for value in values)


def _encode(entry: Entry) -> Json:
    stored = {name: getattr(entry, name) for name in Entry.__dataclass_fields__}
    return stored | {
        "turn": encode_turn(entry.turn),
        "summary": entry.summary and vars(entry.summary),
    }


def _decode(stored: Json) -> Entry:
    summary = stored["summary"] and Summary(**stored["summary"])
    return replace(Entry(**stored), turn=decode_turn(stored["turn"]), summary=summary)
