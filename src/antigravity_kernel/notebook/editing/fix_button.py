"""The Fix button under an error. It puts `%agent fix` below the cell, and runs that."""

from functools import partial
from typing import Any

from ...jupyter import cell_buttons
from ...jupyter.extension import Json
from ...jupyter.page_editor import Insert, PageEditor, new_cell
from ..cell_kinds import is_users_code
from ..cell_log import Cell, CellLog

FIX = "%agent fix"
_LABEL = "Fix"
_TITLE = "Have the agent mend this cell and run it."


def offer_fix(shell: Any, failed: Cell) -> None:
    if failed.id and not failed.was_interrupted:
        cell_buttons.offer(shell, _LABEL, _TITLE, partial(_start, failed.source), failed.id)


def offer_fix_for_saved(shell: Any, log: CellLog, notebook: str, cells: list[Json]) -> None:
    """For the errors that a page shows from before this kernel."""
    for cell in cells:
        id, source = cell["id"], cell["source"]
        is_from_before = id not in log.cells and cell["error"] != "KeyboardInterrupt"
        if is_from_before and is_users_code(shell, source):
            cell_buttons.offer_in(shell, notebook, id, _LABEL, _TITLE, partial(_start, source))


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
