"""The answers that a notebook has been given since it was last saved, kept for after a restart."""

import json
from contextlib import suppress
from pathlib import Path

from ...models.tape import digest
from ...models.wire import Json
from ...system.private_files import append_lines, make_folder
from .notebook_file import SavedCell

FORMAT = 2


class UnsavedAnswers:
    """One file for each notebook, with a line for each run of a cell. A save outdates them all."""

    def __init__(self, folder: Path, notebook: str) -> None:
        self._file = folder / f"{digest(notebook)}.jsonl"
        self._stamp: str | None = None  # of the lines that the file has

    def read(self, stamp: str) -> list[SavedCell]:
        cells: dict[str, SavedCell] = {}
        for line in self._lines():
            match line:
                case {"cell": str(id), "source": str(source), "marks": [*marks]} if (
                    line.get("format") == FORMAT and line.get("stamp") == stamp
                ):
                    cells[id] = SavedCell(id, "code", source, tuple(marks))
                    self._stamp = stamp
        return list(cells.values())

    def add(self, stamp: str, cell: SavedCell) -> None:
        """A store that cannot be written is reported by the conversation's journal."""
        line = {"format": FORMAT, "stamp": stamp, "cell": cell.id, "source": cell.source}
        with suppress(OSError):
            make_folder(self._file.parent)
            if stamp != self._stamp:
                self.delete()
            self._stamp = stamp
            append_lines(self._file, [line | {"marks": cell.marks}])

    def delete(self) -> None:
        with suppress(OSError):
            self._file.unlink()

    def _lines(self) -> list[Json]:
        lines = []
        with suppress(OSError):
            for line in self._file.read_bytes().splitlines():
                with suppress(ValueError):  # such as one that a killed kernel left unfinished
                    lines.append(json.loads(line))
        return lines
