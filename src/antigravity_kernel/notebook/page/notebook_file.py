"""The notebook's file, as it was last saved."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...jupyter.live_page import MARK_MIME

MAX_BYTES = 500 * 2**20
_MOST_SEARCHED = 50


@dataclass(frozen=True)
class SavedCell:
    id: str
    kind: str
    source: str
    marks: tuple[Any, ...] = ()  # as they are stored


class NotebookFile:
    """A file that is missing, unreadable or no notebook has no cells."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._stamp = ""
        self._inode = 0  # which a rename keeps, and a copy does not
        self._cells: list[SavedCell] = []

    @classmethod
    def of(cls, namespace: Mapping[str, Any], folder: Path) -> "NotebookFile":
        names = (namespace.get("__vsc_ipynb_file__"), os.environ.get("JPY_SESSION_NAME"))
        for name in names:
            if isinstance(name, str) and name.endswith(".ipynb"):
                path = Path(name) if os.path.isabs(name) else folder / Path(name).name
                return cls(Path(os.path.realpath(path)))
        return cls(None)

    @property
    def stamp(self) -> str:
        """It changes when the file is saved."""
        with suppress(OSError):
            if self.path:
                status = self.path.stat()
                return f"{status.st_mtime_ns}:{status.st_size}"
        return ""

    def cells(self, run_here: set[str]) -> list[SavedCell]:
        """`run_here` has the lasting ids of the cells that have run in this kernel."""
        if self.path is None or (self._stamp and self.stamp == self._stamp):
            return self._cells
        known = {cell.id for cell in self._cells if cell.id}
        cells = read_cells(self.path)
        if not cells or (known and (known | run_here).isdisjoint(cell.id for cell in cells)):
            # The server goes on giving a renamed notebook's old name, which another may now have.
            cells = self._renamed(known | run_here) or cells
        self._stamp, self._cells = self.stamp, cells
        self._inode = _inode(self.path) or self._inode
        return cells

    def _renamed(self, ids: set[str]) -> list[SavedCell]:
        others = notebooks_in(self.path.parent) if self.path and ids else []
        for other in sorted(others, key=lambda path: _inode(path) != self._inode):
            cells = read_cells(other)
            if any(cell.id in ids for cell in cells):
                self.path = other
                return cells
        return []


def _inode(path: Path) -> int:
    try:
        return path.stat().st_ino
    except OSError:
        return 0


def notebooks_in(folder: Path) -> list[Path]:
    """The most recently saved, newest first."""
    try:
        return sorted(folder.glob("*.ipynb"), key=os.path.getmtime, reverse=True)[:_MOST_SEARCHED]
    except OSError:
        return []


def read_cells(path: Path) -> list[SavedCell]:
    return [cell for cell, _ in _cells_and_outputs(path)]


def read_outputs_by_source(path: str) -> dict[tuple[str, str], list[Any]]:
    """By each cell's id and source. The id is empty in a file from before cells had any."""
    return {(cell.id, cell.source): outputs for cell, outputs in _cells_and_outputs(Path(path))}


def _cells_and_outputs(path: Path) -> list[tuple[SavedCell, list[Any]]]:
    try:
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            return []
        cells = json.loads(path.read_bytes())["cells"]
        return [(saved_cell(stored), list(stored.get("outputs", ()))) for stored in cells]
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return []


def saved_cell(stored: Any) -> SavedCell:
    bundles = (output.get("data", {}) for output in stored.get("outputs", ()))
    marks = tuple(bundle[MARK_MIME] for bundle in bundles if MARK_MIME in bundle)
    # Colab keeps a cell's id in its metadata.
    id = stored.get("id") or stored.get("metadata", {}).get("id", "")
    return SavedCell(str(id), str(stored["cell_type"]), "".join(stored["source"]), marks)
