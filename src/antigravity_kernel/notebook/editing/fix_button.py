"""The Fix button under an error. It puts `%agent fix` below the cell, and runs that."""

from functools import partial
from typing import Any

from ...jupyter import cell_buttons
from ...jupyter.page_editor import Insert, PageEditor, new_cell
from ..cell_log import Cell

FIX = "%agent fix"


def offer_fix(shell: Any, failed: Cell) -> None:
    if failed.id and not failed.was_interrupted:
        title = "Have the agent mend this cell and run it. You see the change first."
        cell_buttons.offer(shell, "Fix", title, partial(_start, failed.source), failed.id)


def _start(failed_source: str, editor: PageEditor, id: str) -> str | None:
    cells = editor.cells()
    place = [cell["id"] for cell in cells].index(id)
    if cells[place]["source"] != failed_source:
        return "The cell has been edited since it failed. Run it again."
    below = cells[place + 1 : place + 2]
    if not (below and below[0]["cell_type"] == "code" and below[0]["source"].strip() == FIX):
        below = [new_cell("code", FIX)]
        editor.apply(Insert(id, below))
    editor.start(below[0]["id"])
    return None
