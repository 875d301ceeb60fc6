"""The SQLite file that holds the answers of `ask` and `map`, one for each working folder."""

import logging
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import StoreError
from ..system.private_files import make_folder, set_aside

log = logging.getLogger(__name__)

FORMAT = 2
MAX_FOLDER_BYTES = 2**30
MAX_TOTAL_BYTES = 2**32

Statement = tuple[str, Sequence[Sequence[object]]]  # and the values for each time that it runs

_PRUNE_EVERY = 20_000  # changes
_COUNTS_KEPT_SECONDS = 7 * 86_400
# No write-ahead log, which fails on the network homes of shared servers. No syncing: a killed
# process loses nothing, and what a power cut damages can be recorded again.
_PRAGMAS = "pragma synchronous = off; pragma journal_mode = truncate; pragma auto_vacuum = full;"
# Only format 1 wrote `recordings`. `counts` numbers the equal questions of one run of a cell.
_SCHEMA = f"""
begin immediate;
create table if not exists recordings
    (id, key, created, steps, follows, leads_to, facts, place, approvals, unique (id));
create index if not exists by_key on recordings (key);
create table if not exists answers
    (key, is_row, notebook, cell, source, created, steps, unique (key, is_row, notebook, cell));
create table if not exists counts (run, key, count, created, primary key (run, key)) without rowid;
pragma user_version = {FORMAT};
commit;
"""
_OF_THIS_PROCESS = """
create temp table served
    (key, is_row, notebook, cell, primary key (key, is_row, notebook, cell)) without rowid;
"""


class AnswerStore:
    """A failure to read or write costs a replay and never an answer: it is left in `problem`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.problem = ""
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.RLock()
        self._pruned_at = 0

    def read(self, query: str, *values: object) -> list[Any]:
        return self._attempt(lambda connection: connection.execute(query, values).fetchall())

    def write(self, *statements: Statement) -> list[Any]:
        """Run them as one transaction. Returns the rows of the last, if that is a query."""

        def transact(connection: sqlite3.Connection) -> list[Any]:
            found = []
            with connection:
                connection.execute("begin immediate")
                for statement, rows in statements:
                    if statement.startswith("select"):
                        found = connection.execute(statement, rows[0]).fetchall()
                    else:
                        connection.executemany(statement, rows)
            if connection.total_changes > self._pruned_at + _PRUNE_EVERY:
                self._prune(connection)
            return found

        return self._attempt(transact)

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
                self._connection = None

    def _attempt(self, work: Callable[[sqlite3.Connection], list[Any]]) -> list[Any]:
        with self._lock:
            try:
                return work(self._connection or self._open())
            except (sqlite3.Error, OSError, StoreError) as error:
                self.problem = f"Replies are not being recorded in {self.path.parent}: {error}."
                # Its subclasses are passing troubles; the plain class means a damaged file.
                if type(error) is sqlite3.DatabaseError:
                    self.close()
                    with suppress(OSError):
                        aside = set_aside(self.path)
                        self.problem = f"Damaged recordings were set aside as {aside}."
                log.warning(self.problem)
                return []

    def _open(self) -> sqlite3.Connection:
        make_folder(self.path.parent)
        self.path.touch(0o600)
        connection = sqlite3.connect(
            self.path, timeout=10, isolation_level=None, check_same_thread=False
        )
        try:
            version = connection.execute("pragma user_version").fetchone()[0]
            if version > FORMAT:
                raise StoreError("they are from a newer release, so upgrade antigravity-kernel")
            connection.executescript(_PRAGMAS + (_SCHEMA if version < FORMAT else ""))
            connection.execute(_OF_THIS_PROCESS)
            self._prune(connection)
        except BaseException:
            connection.close()
            raise
        self._connection = connection
        return connection

    def _prune(self, connection: sqlite3.Connection) -> None:
        """Drop this folder's oldest answers, and the folders that were used longest ago."""
        connection.execute(
            "delete from counts where created < ?", [time.time() - _COUNTS_KEPT_SECONDS]
        )
        with suppress(OSError):
            if self.path.stat().st_size > MAX_FOLDER_BYTES:
                for table in ("recordings", "answers"):
                    connection.execute(
                        f"delete from {table} where rowid in (select rowid from {table} "
                        f"order by rowid limit (select count(*) / 4 + 1 from {table}))"
                    )
            total = 0
            for file in sorted(self.path.parent.glob("*.sqlite"), key=os.path.getmtime)[::-1]:
                total += file.stat().st_size
                if total > MAX_TOTAL_BYTES and file != self.path:
                    file.unlink()
        self._pruned_at = connection.total_changes
