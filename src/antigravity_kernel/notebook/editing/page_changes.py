"""What one turn did to the page, and putting it back."""

from dataclasses import dataclass
from typing import Any

from ...errors import UsageError
from ...jupyter import cell_buttons
from ...jupyter.page_editor import Edit, Insert, PageEditor, Replace
from ...models.wire import Json
from ...system.words import counted
from ..cell_log import Cell, CellLog
from .draft import Draft
from .fix_button import offer_fix
from .outputs import read_outputs

UNDO = "Undo"
_NOT_OF_NBFORMAT = ("queued", "error")


@dataclass
class _Touched:
    """A cell that the turn changed, ran, added or deleted."""

    before: Json | None  # None if it added it
    ran_before: Cell | None
    source: str | None  # as the turn left it; None if it deleted it
    above: tuple[str, ...] = ()  # the cells that stood above it when it was deleted


class PageChanges:
    def __init__(self, shell: Any, log: CellLog, prompt_cell: str) -> None:
        self._shell, self._log, self._prompt_cell = shell, log, prompt_cell
        self._touched: dict[str, _Touched] = {}  # the deleted ones in the order of that

    def __bool__(self) -> bool:
        return bool(self._touched)

    def __contains__(self, id: str) -> bool:
        return id in self._touched

    @property
    def first_kept(self) -> str | None:
        """The first cell that it touched, of those that were there before."""
        return next((id for id, each in self._touched.items() if each.before), None)

    def note(self, id: str, before: Json | None, source: str | None, draft: Draft) -> None:
        """`before` counts only for a cell's first change. `draft` is the page before this one."""
        touched = self._touched.get(id)
        if touched is None:
            touched = _Touched(before and as_saved(before), self._log.cells.get(id), source)
        touched.source = source
        if source is None:
            ids = [cell.id for cell in draft.cells]
            touched.above = tuple(ids[: ids.index(id)])
            self._touched.pop(id, None)
        self._touched[id] = touched

    def offer_fixes(self) -> None:
        """Under the cells that the turn leaves failing."""
        for id, touched in self._touched.items():
            if (ran := self._log.cells.get(id)) and ran.error and ran.source == touched.source:
                offer_fix(self._shell, ran)

    def take_back(self) -> str:
        """A cell that the user has changed since is left as it is."""
        cell_buttons.withdraw(self._shell, self._prompt_cell, UNDO)
        if (editor := PageEditor.of(self._shell)) is None:
            return "Cannot put the cells back from here, as this is not their page."
        restored = kept = 0
        try:
            sources = {cell["id"]: cell["source"] for cell in editor.cells()}
            for id, touched in reversed(self._touched.items()):
                if sources.get(id) != touched.source:
                    kept += 1
                elif edit := _reversal(id, touched, sources):
                    editor.apply(edit)
                    restored += 1
                    self._restore_run(id, touched)
                    if touched.before:
                        sources[id] = touched.before["source"]
                    else:
                        del sources[id]
        except UsageError as error:
            return f"Not every cell was put back. {error}"
        lines = [f"Put the page back: {counted(restored, 'cell')}."] if restored else []
        if kept:
            lines.append(f"Left alone, as changed or deleted since: {counted(kept, 'cell')}.")
        return "\n".join(lines)

    def _restore_run(self, id: str, touched: _Touched) -> None:
        self._log.replace_run(id, touched.ran_before)
        cell_buttons.withdraw(self._shell, id)
        if touched.ran_before and touched.ran_before.error:
            offer_fix(self._shell, touched.ran_before)
        elif touched.before and read_outputs(touched.before.get("outputs", ())).error:
            offer_fix(self._shell, Cell(id, touched.before["source"]))


def as_saved(cell: Json) -> Json:
    unwanted = (
        _NOT_OF_NBFORMAT if cell["cell_type"] == "code" else (*_NOT_OF_NBFORMAT, "execution_count")
    )
    return {key: value for key, value in cell.items() if key not in unwanted}


def _reversal(id: str, touched: _Touched, on_the_page: dict[str, str]) -> Edit | None:
    if touched.source is not None:
        return Replace(id, touched.source, [touched.before] if touched.before else [])
    if touched.before is None:
        return None  # it added the cell, and then deleted it
    above = next((each for each in reversed(touched.above) if each in on_the_page), None)
    return Insert(above, [touched.before])
