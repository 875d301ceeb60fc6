"""The recorded answers of `ask` and `map`, found by their question and by who asks it."""

import json
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import NamedTuple

from .answer_store import AnswerStore
from .recording_files import read_recordings, write_recordings
from .tape import Recording, digest

MAX_KEYS = 500  # in one look-up; SQLite may take no more than 999 values

_FORMAT_1_COLUMNS = [column.name for column in fields(Recording)]
_RANDOM_ID = re.compile(r"[0-9a-f-]{8,}")
_SLOT = "key = ? and is_row = ? and notebook = ? and cell = ?"
_MAX_COUNTED = 100_000


@dataclass(frozen=True)
class Origin:
    """Who asks: one run of a cell, or a script."""

    run: str  # shared with the threads and processes that it starts
    notebook: str = ""  # a digest of its path or the script's; empty if that is not known
    cell: str = ""  # its id, or `source` where ids do not last
    source: str = ""  # a digest of the cell's text
    unattended: bool = False
    again_alone: bool = False  # the user has run just this cell once more
    is_off_the_page: Callable[[str], bool] = lambda source: False


class _Stored(NamedTuple):
    key: str
    notebook: str
    cell: str
    source: str
    created: float
    steps: str


class _Choice(NamedTuple):
    is_own: bool  # this very cell's, which comes before any newer one
    recording: Recording


_COLUMNS = ", ".join(_Stored._fields)


class Recordings:
    """A row of `map` serves its whole notebook. An answer of `ask` is a sample, and serves one
    place in one cell. Both follow a cell into a renamed notebook or a copy."""

    def __init__(self, folder: Path, workspace: Path) -> None:
        self.path = folder / f"{digest(str(workspace))}.sqlite"
        self._store = AnswerStore(self.path)
        self._loaded: dict[str, list[Recording]] = {}  # from files that the user named, by key
        # Those and the ones of format 1 know no notebook, and are not copied into the store.
        self._outside_ids: set[str] = set()
        self._taken: dict[str, tuple[Recording, str]] = {}  # by id, with the cell that it serves
        self._counts: Counter[tuple[str, str]] = Counter()  # for when the store fails

    def take_problem(self) -> str:
        problem, self._store.problem = self._store.problem, ""
        return problem

    def count(self, origin: Origin, key: str) -> int:
        """How often this run has asked the question before, in any of its processes."""
        which = (origin.run, key)
        counted = self._store.write(
            ("insert or ignore into counts values (?, ?, -1, ?)", [(*which, time.time())]),
            ("update counts set count = count + 1 where run = ? and key = ?", [which]),
            ("select count from counts where run = ? and key = ?", [which]),
        )
        if counted:
            return int(counted[0][0])
        if len(self._counts) > _MAX_COUNTED:
            self._counts.clear()
        self._counts[which] += 1
        return self._counts[which] - 1

    def rows(self, origin: Origin, keys: Sequence[str], since: float = 0) -> dict[str, Recording]:
        """The answers that may serve these rows, of those given `since` then."""
        choices: defaultdict[str, list[_Choice]] = defaultdict(list)
        for stored in self._stored(keys, is_row=True):
            may_serve = stored.notebook == origin.notebook or _is_same_cell(stored, origin)
            if may_serve and stored.created >= since:
                choices[stored.key] += _choice(stored, origin)
        for choice in () if since else self._from_outside(origin, keys):
            choices[choice.recording.key].append(choice)
        return {key: _best(each) for key, each in choices.items() if each}

    def sample(self, origin: Origin, key: str) -> Recording | None:
        """The answer that this place in this cell had."""
        everyones = self._stored([key], is_row=False)
        own = [stored for stored in everyones if _is_same_cell(stored, origin)]
        choices = [choice for stored in own for choice in _choice(stored, origin)]
        for choice in self._from_outside(origin, [key]):
            taken = self._taken.get(choice.recording.id)
            if taken is None or taken[1] == origin.cell:
                choices.append(choice)
        if choices:
            return _best(choices)
        for stored in sorted(everyones, key=lambda each: -each.created):
            is_ours = stored.notebook == origin.notebook and stored.source
            if is_ours and origin.is_off_the_page(stored.source):  # its code has moved here
                slot = (key, False, stored.notebook, stored.cell)
                self._store.write((f"delete from answers where {_SLOT}", [slot]))
                return next((choice.recording for choice in _choice(stored, origin)), None)
        return None

    def keep(self, origin: Origin, recordings: Sequence[Recording], *, is_row: bool) -> None:
        """These have answered for this cell, whether they are new or not."""
        slots, changed = [], []
        for each in recordings:
            if each.id in self._outside_ids:
                self._taken[each.id] = (each, origin.cell)
                continue
            slots.append((each.key, is_row, origin.notebook, origin.cell))
            is_there = each.id == _id(each.key, origin.notebook, origin.cell, each.created)
            if not is_there or each.place != origin.source:
                changed.append((*slots[-1], origin.source, each.created, json.dumps(each.steps)))
        if slots:
            self._store.write(
                ("insert or replace into answers values (?, ?, ?, ?, ?, ?, ?)", changed),
                ("insert or ignore into served values (?, ?, ?, ?)", slots),
            )

    def by_id(self, id: str) -> Recording | None:
        """One that format 1 kept."""
        return next(self._of_format_1("id", [id]), None) if self.path.exists() else None

    def save(self, path: Path) -> int:
        """Write those that this process has made or used to a file for another machine."""
        served = self._store.read(f"select {_COLUMNS} from served natural join answers")
        found = [recording for recording, _ in self._taken.values()]
        found += filter(None, (_recording(_Stored(*row)) for row in served))
        if found:
            write_recordings(path, found)
        return len(found)

    def load(self, path: Path) -> int:
        """Serve the recordings in a saved file too, until this process ends."""
        entries = read_recordings(path)
        for recording in entries:
            self._loaded.setdefault(recording.key, []).append(recording)
        return len(entries)

    def close(self) -> None:
        self._store.close()

    def _stored(self, keys: Sequence[str], *, is_row: bool) -> list[_Stored]:
        query = f"select {_COLUMNS} from answers where key in ({_marks(keys)}) and is_row = ?"
        return [_Stored(*row) for row in self._store.read(query, *keys, is_row)]

    def _from_outside(self, origin: Origin, keys: Sequence[str]) -> Iterator[_Choice]:
        loaded = [each for key in keys for each in self._loaded.get(key, ())]
        for recording in (*self._of_format_1("key", keys), *loaded):
            self._outside_ids.add(recording.id)
            yield _Choice(recording.place == origin.source, recording)

    def _of_format_1(self, column: str, values: Sequence[str]) -> Iterator[Recording]:
        query = f"select * from recordings where {column} in ({_marks(values)})"
        for row in self._store.read(query, *values):
            with suppress(ValueError, TypeError):  # a damaged row is a miss
                entry = dict(zip(_FORMAT_1_COLUMNS, row, strict=True))
                entry |= {name: json.loads(entry[name]) for name in ("steps", "approvals")}
                yield Recording(**entry)


def _marks(values: Sequence[str]) -> str:
    return ", ".join("?" * len(values))


def _is_same_cell(stored: _Stored, origin: Origin) -> bool:
    if stored.notebook == origin.notebook:
        return stored.cell == origin.cell
    same_text = bool(origin.source) and stored.source == origin.source
    if not origin.notebook:  # a headless run is told nothing but the text of its cells
        return same_text and origin.unattended
    return stored.cell == origin.cell and (same_text or bool(_RANDOM_ID.fullmatch(origin.cell)))


def _choice(stored: _Stored, origin: Origin) -> list[_Choice]:
    is_own = (stored.notebook, stored.cell) == (origin.notebook, origin.cell)
    recording = _recording(stored)
    return [_Choice(is_own, recording)] if recording else []


def _best(choices: list[_Choice]) -> Recording:
    return max(choices, key=lambda each: (each.is_own, each.recording.created)).recording


def _id(key: str, notebook: str, cell: str, created: float) -> str:
    return digest(key, notebook, cell, created)


def _recording(stored: _Stored) -> Recording | None:
    with suppress(ValueError, TypeError):  # a damaged row is a miss
        id, steps = _id(*stored[:3], stored.created), json.loads(stored.steps)
        return Recording(id, stored.key, stored.created, steps, place=stored.source)
    return None
