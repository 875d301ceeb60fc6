"""A notebook's tools for cells, and the two ends of each turn that may use them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from ...core.conversation import Conversation
from ...core.tools import Tool
from ...core.undo import UndoLog
from ...jupyter import cell_buttons
from ...jupyter.extension import Stamp
from ...jupyter.output_channel import MARK
from ...jupyter.page_editor import PageEditor, Replace
from ..cell_log import Cell, CellLog
from ..timeline import Place
from .fix_button import FIX
from .page_changes import UNDO, as_saved
from .page_tools import PageTools
from .proposals import ProposeCell
from .reading import ReadNotebook
from .turn_on_page import TurnOnPage


class CellTools:
    def __init__(
        self, shell: Any, log: CellLog, conversation: Conversation, place: Callable[[], Place]
    ) -> None:
        self._shell, self._log, self._conversation, self._place = shell, log, conversation, place
        self._page = PageTools(shell, self.has_extension)
        self._in_turn = False
        self._known: dict[str, str] = {}  # by id, each cell's source as the model last saw it
        self.mendings: dict[str, str] = {}  # by a proposal of `%agent fix`, the source that failed
        self.proposals = ProposeCell(shell, self.has_extension)
        reader = ReadNotebook(shell, log, place, self._note_read)
        self.tools: list[Tool] = [reader, *self._page.tools, self.proposals]
        log.on_start.append(self.proposals.proposed.clear)

    def has_extension(self) -> bool:
        if self._in_turn:
            return self._page.turn is not None
        return Stamp.running(getattr(self._shell, "kernel", None)) is not None

    @property
    def bound_by_cells(self) -> dict[str, int]:
        """The variables that the cells which this turn ran have bound, with their identities."""
        return self._page.turn.bound_by_cells if self._page.turn else {}

    def note_seen(self, id: str, source: str) -> None:
        """The next prompt gives the model this cell."""
        self._known[id] = source

    def note_changed(self, names: set[str]) -> None:
        """The agent's own code is about to change these variables."""
        if turn := self._page.turn:
            turn.changed_by_code |= names

    @contextmanager
    def turn(self) -> Iterator[None]:
        place, editor = self._place(), PageEditor.of(self._shell)
        turn, agent = None, self._conversation.agent
        if editor and place.cell and place.cell.id:
            known = self._known_at(place)
            turn = TurnOnPage(self._shell, self._log, agent, editor, place.cell.id, known)
        self._in_turn, self._page.turn = True, turn
        try:
            yield
        finally:
            self._in_turn, self._page.turn = False, None
            if turn and place.cell:
                self._known |= turn.seen
                if turn.changes:
                    undo = partial(self._undo, self._conversation.last_undo, turn, place.cell)
                    title = "Put the cells and variables back as they were, and drop this answer."
                    cell_buttons.offer(self._shell, UNDO, title, undo, turn.cell)
                    turn.changes.offer_fixes()

    def _known_at(self, place: Place) -> dict[str, str]:
        """A prompt tells of the cells above that have run. Others may differ from what was read."""
        known = {cell.id: cell.source for cell in (*place.view.above, *place.view.below)}
        told = {cell.id for cell in place.view.above if cell.ran and cell.ran.source == cell.source}
        self._known = {id: self._known[id] for id in (self._known.keys() & known.keys()) - told}
        return known | self._known

    def _note_read(self, id: str, source: str, reply: int) -> None:
        if turn := self._page.turn:
            turn.note_read(id, source, reply)

    def _undo(
        self, undo: UndoLog, turn: TurnOnPage, asked_in: Cell, editor: PageEditor, id: str
    ) -> str | None:
        """The answer goes too: it tells of edits that are gone, and later prompts would read it."""
        with self._conversation.reserved():
            report = "\n".join(reversed(undo.take_back()))
        self._known.clear()
        if (cell := editor.cell(id)) is None:
            return report
        if cell["source"].strip() == FIX and (mended := turn.changes.first_kept):
            editor.apply(Replace(id, cell["source"]))
            cell_buttons.show_note(self._shell, mended, report)
            return None
        outputs = [each for each in cell["outputs"] if MARK not in each.get("metadata", {})]
        cleared = as_saved(cell) | {"outputs": outputs}
        if not asked_in.is_code:
            cleared |= {"outputs": [], "execution_count": None}
        editor.apply(Replace(id, cell["source"], [cleared]))
        return report
