"""`%agent fix`: which cell is still broken, and the prompt that has it mended."""

from dataclasses import dataclass
from difflib import SequenceMatcher

from ..jupyter.page_editor import PageEditor
from .cell_log import Cell
from .chat import Chat
from .editing.draft import Draft, DraftCell
from .editing.outputs import outputs_of
from .editing.sources import agent_may_run
from .page.marks import TurnMark
from .replay.page_edits import is_a_record

# The user sees a prompt as their own question, so what only the model needs goes apart.
_FIX = "Fix the cell that failed."
_IN_PLACE = (
    "Mend the cause of the attached cell's error with edit_cell, in whichever cell it lies, and "
    "run the cell with run_cell. Then say in a sentence or two what was wrong."
)
_SHOW = "Show how to fix the cell that failed."
_PROPOSING = (
    "Explain the cause of the attached cell's error in a sentence or two, then give the whole "
    "mended cell{how}."
)
_ONLY_SAVED = "This error is from an earlier run. The cell has not run in this kernel."
_ALIKE = 0.8
_COMPARED_CHARS = 2000


@dataclass(frozen=True)
class _Failure:
    heading: str
    source: str
    error: str


class Fixing:
    def __init__(self, chat: Chat) -> None:
        self._chat, self._log = chat, chat.cell_log

    def fix(self) -> bool:
        """False if there is nothing to mend, and no earlier mending to show."""
        chat, place = self._chat, self._chat.timeline.place()
        editor = PageEditor.of(chat.shell)
        failure = self._on_the_page(editor) if editor else self._in_the_log()
        turns = (mark for mark in place.view.saved if isinstance(mark, TurnMark))
        records = [mark for mark in turns if mark.recording and is_a_record(mark.entry)]
        if failure is None:
            replays = chat.running.agent.settings.replay != "off" and place.view.tries_saved
            if records and replays:  # as under Run All, which would else wipe the explanation
                chat.stream(records[0].entry.turn.prompt).wait()
            return bool(records and replays)
        place.tried += records  # they are of another failure
        attached = f"{failure.heading}:\n{failure.source}\n\n{failure.error}"
        prompt, guidance = self._request()
        chat.stream(prompt, [attached], guidance=guidance).wait()
        for source in chat.cell_tools.proposals.proposed:
            chat.cell_tools.mendings[source.strip()] = failure.source
        return True

    def _request(self) -> tuple[str, str]:
        running = self._chat.running
        tools = running.toolbox.offered(running.agent.settings, running.profile())
        if "edit_cell" in tools:
            return _FIX, _IN_PLACE
        return _SHOW, _PROPOSING.format(how=" with propose_cell" if "propose_cell" in tools else "")

    def _in_the_log(self) -> _Failure | None:
        for cell in reversed(self._log.cells.values()):
            if cell.error and not cell.was_interrupted:
                if self._is_superseded(cell):
                    return None
                return _Failure("The cell", cell.source, cell.error)
        return None

    def _on_the_page(self, editor: PageEditor) -> _Failure | None:
        """The cell straight above, or else the last to fail, or else the nearest that shows so."""
        draft = Draft([*map(DraftCell.of, editor.cells())])
        places = {cell.id: number for number, cell in enumerate(draft.cells)}
        here = places.get(self._log.current.id if self._log.current else "", len(places))

        def urgency(cell: DraftCell) -> tuple[bool, float, bool, int]:
            ran, distance = self._log.cells.get(cell.id), here - places[cell.id]
            return distance == 1, ran.ended if ran else 0.0, distance > 0, -abs(distance)

        broken = (
            cell for cell in draft.cells if self._is_broken(cell, here - places[cell.id] == 1)
        )
        if (cell := max(broken, key=urgency, default=None)) is None:
            return None
        ran = self._log.cells.get(cell.id)
        error = ran.error if ran else f"{outputs_of(editor, cell.id).error}\n{_ONLY_SAVED}"
        self._chat.cell_tools.note_seen(cell.id, cell.source)
        return _Failure(f"Cell {draft.name(cell.id)}", cell.source, error)

    def _is_broken(self, cell: DraftCell, is_straight_above: bool) -> bool:
        if cell.error in ("", "KeyboardInterrupt"):
            return False
        if (ran := self._log.cells.get(cell.id)) is None:
            return agent_may_run(self._chat.shell, cell.source)
        if not ran.error or ran.source != cell.source:
            return False
        return is_straight_above or not self._is_superseded(ran)

    def _is_superseded(self, failed: Cell) -> bool:
        """Whether a mended copy of it has run since, in another cell."""
        mendings = self._chat.cell_tools.mendings
        for cell in self._log.cells.values():
            if cell.started > failed.started and cell.is_code and not cell.error:
                if mendings.get(cell.source.strip()) == failed.source:
                    return True
                texts = failed.source[:_COMPARED_CHARS], cell.source[:_COMPARED_CHARS]
                if SequenceMatcher(None, *texts).ratio() >= _ALIKE:
                    return True
        return False
