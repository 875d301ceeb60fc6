"""The recordings of `ask` and `map`: one SQLite file for each working folder."""

import base64
import json
import logging
import os
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import LimitError, StoreError
from ..system.private_files import make_folder, set_aside, write_atomically
from .tape import Recording, checked_steps, digest
from .wire import Json

log = logging.getLogger(__name__)

FORMAT = 1
MAX_FOLDER_BYTES = 256 * 2**20
MAX_TOTAL_BYTES = 2**30
MAX_FILE_BYTES = 2**30

_COLUMNS = [column.name for column in fields(Recording)]
_SCHEMA = f"""
create table if not exists recordings ({", ".join(_COLUMNS)}, unique (id));
create index if not exists by_key on recordings (key);
pragma user_version = {FORMAT};
"""
_KIND = "antigravity-kernel recordings"


class Recordings:
    """A failure to read or write costs a replay and never a turn: it is left in `problem`."""

    def __init__(self, folder: Path, workspace: Path) -> None:
        self.path = folder / f"{digest(str(workspace))}.sqlite"
        self.problem = ""
        self.served: dict[str, None] = {}  # ids used or made by this process, in order
        self.owed: set[str] = set()  # paid for, but the job that asked was cut short
        self._loaded: dict[str, list[Recording]] = {}  # from files that the user named, by key
        self._connection: sqlite3.Connection | None = None
        self._written = 0

    def available(self, key: str, replay: bool) -> list[Recording]:
        """Those with this key that may serve, newest first. Each serves once in a process."""
        found = [*self._select("key", key), *self._loaded.get(key, ())]
        fresh = [r for r in found if r.id in self.owed or (replay and r.id not in self.served)]
        return sorted(fresh, key=lambda each: -each.created)

    def take(self, recording: Recording) -> None:
        self.served[recording.id] = None
        self.owed.discard(recording.id)

    def by_id(self, id: str) -> Recording | None:
        return next(iter(self._select("id", id)), None) if self.path.exists() else None

    def add(self, recording: Recording) -> None:
        self.take(recording)
        steps = json.dumps(recording.steps)
        row = vars(recording) | {"steps": steps, "approvals": json.dumps(recording.approvals)}
        marks = ", ".join("?" * len(row))
        self._execute(f"insert or replace into recordings values ({marks})", *row.values())
        self._written += len(steps) + len(recording.facts)
        if self._written > MAX_FOLDER_BYTES // 64:
            self._prune()

    def save(self, path: Path, ids: Iterable[str]) -> int:
        """Write these recordings to a file for another machine, without their approvals."""
        loaded = {each.id: [each] for group in self._loaded.values() for each in group}
        found = [each for id in ids for each in self._select("id", id) or loaded.get(id, [])]
        entries = [
            {name: value for name, value in vars(each).items() if name != "approvals"}
            | {"facts": base64.b64encode(each.facts).decode()}
            for each in found
        ]
        if entries:
            if path.exists():
                _read(path)  # refuses to overwrite anything but recordings
            content = {"kind": _KIND, "format": FORMAT, "recordings": entries}
            try:
                write_atomically(path, json.dumps(content, indent=1))
            except OSError as error:
                raise StoreError(f"Cannot write {path}: {error.strerror}. Name another.") from None
        return len(entries)

    def load(self, path: Path) -> int:
        """Serve the recordings in a saved file too, until this process ends."""
        entries = _read(path)
        for recording in entries:
            self._loaded.setdefault(recording.key, []).append(recording)
        return len(entries)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _select(self, column: str, value: str) -> list[Recording]:
        query = f"select * from recordings where {column} = ?"
        found = []
        for row in self._execute(query, value):
            with suppress(ValueError, TypeError):  # a damaged row is a miss
                entry = dict(zip(_COLUMNS, row, strict=True))
                entry |= {name: json.loads(entry[name]) for name in ("steps", "approvals")}
                found.append(Recording(**entry))
        return found

    def _execute(self, query: str, *values: object) -> list[Any]:
        try:
            return (self._connection or self._open()).execute(query, values).fetchall()
        except (sqlite3.Error, OSError, StoreError) as error:
            self.close()
            self.problem = f"Replies are not being recorded in {self.path.parent}: {error}."
            # Its subclasses are passing troubles; the plain class means a damaged file.
            if type(error) is sqlite3.DatabaseError:
                with suppress(OSError):
                    self.problem = f"Damaged recordings were set aside as {set_aside(self.path)}."
            log.warning(self.problem)
            return []

    def _open(self) -> sqlite3.Connection:
        make_folder(self.path.parent)
        self.path.touch(0o600)
        self._connection = connection = sqlite3.connect(
            self.path, timeout=2, isolation_level=None, check_same_thread=False
        )
        version = connection.execute("pragma user_version").fetchone()[0]
        if version > FORMAT:
            raise StoreError("they are from a newer release, so upgrade antigravity-kernel")
        # No write-ahead log, which fails on the network homes of shared servers. No syncing: a
        # killed process loses nothing, and what a power cut damages can be recorded again.
        connection.executescript(
            "pragma synchronous = off; pragma journal_mode = truncate; pragma auto_vacuum = full;"
            + ("" if version else _SCHEMA)
        )
        self._prune()
        return connection

    def _prune(self) -> None:
        """Drop this folder's oldest recordings, and the folders that were used longest ago."""
        self._written = 0
        with suppress(OSError):
            if self.path.stat().st_size > MAX_FOLDER_BYTES:
                self._execute(
                    "delete from recordings where id in (select id from recordings "
                    "order by created limit (select count(*) / 4 + 1 from recordings))"
                )
            total = 0
            for file in sorted(self.path.parent.glob("*.sqlite"), key=os.path.getmtime)[::-1]:
                total += file.stat().st_size
                if total > MAX_TOTAL_BYTES and file != self.path:
                    file.unlink()


def _read(path: Path) -> list[Recording]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise LimitError(f"{path} is over the limit of 1 GB for recordings. Save fewer.")
        content = json.loads(path.read_bytes())
        if content["kind"] != _KIND:
            raise ValueError(content["kind"])
        if content["format"] > FORMAT:
            raise StoreError(f"{path} is from a newer release. Upgrade antigravity-kernel.")
        return [_checked(entry) for entry in content["recordings"]]
    except OSError as error:
        raise StoreError(f"Cannot read {path}: {error.strerror}. Check the name.") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise StoreError(f"{path} is not a file of saved recordings. Name another.") from None


def _checked(entry: Json) -> Recording:
    """A recording from outside, in the right shape, and with no approvals whatever it claims."""
    given = entry | {"facts": base64.b64decode(entry["facts"]), "approvals": []}
    recording: Recording = _adapter().validate_python(given)
    checked_steps(recording.steps)
    return recording


@cache
def _adapter() -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(Recording)
