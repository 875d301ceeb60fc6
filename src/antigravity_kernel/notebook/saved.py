"""The notebook's file, as it was last saved."""

import json
import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MAX_BYTES = 500 * 2**20


@dataclass(frozen=True)
class SavedCell:
    id: str
    kind: str
    source: str


class SavedNotebook:
    """A file that is missing, unreadable or no notebook has no cells."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._read: tuple[str, list[SavedCell]] = ("", [])

    @classmethod
    def of(cls, namespace: Mapping[str, Any], folder: Path) -> "SavedNotebook":
        names = (namespace.get("__vsc_ipynb_file__"), os.environ.get("JPY_SESSION_NAME"))
        for name in names:
            if isinstance(name, str) and name.endswith(".ipynb"):
                path = Path(name) if os.path.isabs(name) else folder / Path(name).name
                return cls(Path(os.path.realpath(path)))
        return cls(None)

    @property
    def stamp(self) -> str:
        with suppress(OSError):
            if self.path:
                status = self.path.stat()
                return f"{status.st_mtime_ns}:{status.st_size}"
        return ""

    def cells(self) -> list[SavedCell]:
        if (stamp := self.stamp) != self._read[0]:
            self._read = (stamp, _cells(self.path) if self.path else [])
        return self._read[1]

    def follow_rename(self, known_ids: Collection[str]) -> None:
        """The server goes on giving the old name. Find the file by the cells that ran here."""
        if self.path is None or self.path.exists() or not known_ids:
            return
        with suppress(OSError):
            for other in sorted(self.path.parent.glob("*.ipynb"), key=os.path.getmtime)[::-1][:50]:
                if any(cell.id in known_ids for cell in _cells(other)):
                    self.path = other
                    return


def _cells(path: Path) -> list[SavedCell]:
    try:
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            return []
        return [
            SavedCell(str(cell.get("id", "")), str(cell["cell_type"]), "".join(cell["source"]))
            for cell in json.loads(path.read_bytes())["cells"]
        ]
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return []
