"""Finds the saved cell that a run was of, where the front end's id is not the file's.

That is so in a notebook saved without ids, and in VS Code, whose ids are URIs.
"""

import re
from collections.abc import Mapping
from difflib import SequenceMatcher

from ...system.text_files import with_plain_line_ends
from ..cell_log import Cell
from .notebook_file import SavedCell

# VS Code numbers cells from the top when it opens a file, and then as they are added. The URI
# has that number in base 7, after a letter for its length.
_VS_CODE_ID = re.compile(r"vscode-notebook-cell:.*#[W-Za-fz]([0-6]{1,12})s[^#]*")
_COMPARED_WORDS = 500
_LEAST_LIKENESS = 0.5


class CellMatcher:
    def __init__(self) -> None:
        self._matched: dict[str, str] = {}  # the saved id, by the front end's
        self._guessed: dict[str, str] = {}  # the same, for cells edited since the last save
        self._first_order: dict[int, str] = {}  # of the saved ids, when the file was first read

    def saved_id(self, id: str) -> str:
        return self._matched.get(id) or self._guessed.get(id, id)

    def match(self, runs: Mapping[str, Cell], stored: Mapping[str, SavedCell]) -> dict[str, Cell]:
        """The runs, by the ids that their cells have in the file."""
        self._first_order = self._first_order or dict(enumerate(stored))
        self._guessed = {}
        unplaced = [id for id in runs if self.saved_id(id) not in stored]
        if unplaced:
            taken = set(map(self.saved_id, runs))
            free = {
                key: _text(cell.source)
                for key, cell in stored.items()
                if key not in taken and cell.kind == "code"
            }
            for id in unplaced:  # which tells apart two cells that read the same
                if free.get(key := self._numbered(id)) == _text(runs[id].source):
                    self._matched[id] = key
                    del free[key]
            self._match_by_text(runs, stored, free)
            self._guess_by_number(runs, stored, free)
        return {self.saved_id(id): run for id, run in runs.items()}

    def _numbered(self, id: str) -> str:
        """The saved cell that VS Code's number stands for, unless cells moved before we looked."""
        return self._first_order.get(_number(id), "")

    def _match_by_text(
        self, runs: Mapping[str, Cell], stored: Mapping[str, SavedCell], free: dict[str, str]
    ) -> None:
        by_text: dict[str, list[str]] = {}
        for key, text in free.items():
            by_text.setdefault(text, []).append(key)
        for id, run in runs.items():
            alike = by_text.get(_text(run.source))
            if not alike or self.saved_id(id) in stored:
                continue
            if not (run.stable_id and stored[alike[0]].id):
                self._matched[id] = key = alike.pop(0)
                del free[key]

    def _guess_by_number(
        self, runs: Mapping[str, Cell], stored: Mapping[str, SavedCell], free: dict[str, str]
    ) -> None:
        """The number counts if a cell further down is where its own says, or the text is alike."""
        in_place = (id for id, key in self._matched.items() if key == self._numbered(id))
        last_in_place = max(map(_number, in_place), default=-1)
        for id, run in runs.items():
            if (key := self._numbered(id)) not in free or self.saved_id(id) in stored:
                continue
            if _number(id) < last_in_place or _are_alike(free[key], run.source):
                self._guessed[id] = key
                del free[key]


def _number(id: str) -> int:
    found = _VS_CODE_ID.fullmatch(id)
    return int(found[1], 7) if found else -1


def _text(source: str) -> str:
    return with_plain_line_ends(source).strip()


def _are_alike(one: str, other: str) -> bool:
    first, second = (re.findall(r"\w+", each)[:_COMPARED_WORDS] for each in (one, other))
    return SequenceMatcher(None, first, second).ratio() >= _LEAST_LIKENESS
