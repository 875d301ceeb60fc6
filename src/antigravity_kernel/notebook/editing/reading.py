"""`read_notebook`: the cells with their outputs and figures, as many as fit in one result."""

from collections.abc import Callable, Sequence
from typing import Any

from ...core.tools import Action, Tool, ToolAccess, parameters
from ...jupyter.page_editor import PageEditor
from ...models.wire import Json
from ...values.content import Content, Media, shorten
from ...values.secrets.redaction import Secrets
from ..cell_kinds import is_prompt_cell
from ..cell_log import Cell, CellLog
from ..page.notebook_file import read_outputs_by_source
from ..page.view import PageCell
from ..timeline import Place
from .draft import Draft, DraftCell
from .outputs import ReadOutputs, read_outputs

_Runs = dict[DraftCell, Cell | None]  # each cell in order, with its last run in this kernel

MOST_FIGURES = 6
_OUTPUT_CHARS = 700
_NAMED_OUTPUT_CHARS = 8000  # for the cell that the model names
_ERROR_CHARS = 1000
_HEADING_CHARS = 30
_ROOM_FOR_THE_END = 600


class CellTexts:
    """Cells as the model is told them, each redacted before it is cut."""

    def __init__(self, secrets: Secrets) -> None:
        self.figures: list[Media] = []
        self._secrets = secrets

    def outputs(self, source: str, outputs: ReadOutputs, ran: Cell | None, limit: int) -> str:
        parts = []
        if text := self._secrets.redact(outputs.text, source):
            parts.append(f"Output:\n{shorten(text, limit)}")
        for figure in outputs.figures:
            if len(self.figures) == MOST_FIGURES:
                parts.append("[To see its figures, read from this cell.]")
                break
            if picture := figure.picture():
                self.figures.append(picture)
                parts.append(f"[Picture {len(self.figures)} follows.]")
        if outputs.error:
            # Our own account has no paths, and is far shorter than the page's.
            error = self._secrets.redact((ran and ran.error) or outputs.error, source)
            parts.append(f"Error:\n{shorten(error, max(limit, _ERROR_CHARS))}")
        return "\n".join(parts)


class ReadNotebook(Tool):
    name = "read_notebook"
    former_names = ("list_cells", "read_cell")
    description = "Read the cells, with their ids, outputs and figures."
    read_only = True

    def __init__(
        self,
        shell: Any,
        log: CellLog,
        place: Callable[[], Place],
        on_read: Callable[[str, str, int], None],
    ) -> None:
        """`on_read` is told each cell's id and source, and the reply that asked for it."""
        self.schema = parameters(cell=("string", "Start here, with its full output."))
        self._shell, self._log, self._place, self._on_read = shell, log, place, on_read

    def plan(self, arguments: Json, access: ToolAccess) -> Action:
        start = arguments.get("cell", "")
        return Action(arguments, start, title="Read the notebook?", always="reading the notebook")

    async def run(self, action: Action, access: ToolAccess) -> Content:
        content: Content = await access.on_host(lambda: self._read(action.subject, access))
        return content

    def _read(self, start: str, access: ToolAccess) -> Content:
        room = max(access.equipment.result_limit - _ROOM_FOR_THE_END, _ROOM_FOR_THE_END)
        secrets, editor = access.secrets, PageEditor.of(self._shell)
        runs = self._live_cells(editor) if editor else self._saved_cells()
        draft = Draft(list(runs))
        for cell in draft.cells:
            if cell.kind == "code":
                secrets.learn_code(cell.source)
        first = draft.cells.index(draft.find(start)) if start else 0
        window = _fitting(draft.cells[first:], room)
        outputs = (
            self._live_outputs(editor, window) if editor else self._saved_outputs(window, runs)
        )

        texts = CellTexts(secrets)
        told: list[str] = []
        for cell in window:
            figures_before = len(texts.figures)
            source = secrets.redact(cell.source)
            limit = min(_NAMED_OUTPUT_CHARS, room // 3) if start and not told else _OUTPUT_CHARS
            ran = runs[cell]
            shown = texts.outputs(cell.source, outputs.get(cell.id, ReadOutputs()), ran, limit)
            heading = f"--- {draft.name(cell.id)} ({self._state(cell, ran)})"
            text = "\n".join(filter(None, [heading, source, shown]))
            if told and len(text) > room:
                del texts.figures[figures_before:]
                break
            told.append(shorten(text, room))
            room -= len(text) + 1
            self._on_read(cell.id, cell.source, access.reply)
        if rest := draft.cells[first + len(told) :]:
            told.append(f"[{len(rest)} more cells. Read on from {draft.name(rest[0].id)}.]")
        for_user = f"Cells {first + 1} to {len(draft.cells) - len(rest)} of {len(draft.cells)}."
        return Content("\n".join(told) or "There are no cells.", tuple(texts.figures), for_user)

    def _state(self, cell: DraftCell, ran: Cell | None) -> str:
        if ran and ran is self._place().cell:
            return "the running cell"
        if cell.kind != "code":
            return cell.kind
        if ran.is_prompt if ran else is_prompt_cell(self._shell, cell.source):
            return "prompt"
        if ran is None:
            return "code, not run in this kernel"
        return "code" if ran.source == cell.source else "code, edited since it ran"

    def _live_cells(self, editor: PageEditor) -> _Runs:
        running, runs = self._place().cell, {}
        for cell in map(DraftCell.of, editor.cells()):
            is_running = running and running.id == cell.id
            runs[cell] = running if is_running else self._log.execution(cell.id, cell.source)
        return runs

    def _live_outputs(
        self, editor: PageEditor, window: Sequence[DraftCell]
    ) -> dict[str, ReadOutputs]:
        running = self._place().cell
        ids = [cell.id for cell in window if not (running and running.id == cell.id)]
        return {
            cell["id"]: read_outputs(cell["outputs"])
            for cell in editor.cells(whole=ids)
            if cell.get("outputs")
        }

    def _saved_cells(self) -> _Runs:
        """A console's cells have no ids, so they are numbered."""
        view, ran = self._place().view, self._place().cell
        running = [PageCell(ran.id, "code", ran.source, (), ran)] if ran else []
        return {
            DraftCell(cell.id or str(number), cell.kind, cell.source): cell.ran
            for number, cell in enumerate([*view.above, *running, *view.below], 1)
        }

    def _saved_outputs(self, window: Sequence[DraftCell], runs: _Runs) -> dict[str, ReadOutputs]:
        """What a cell gave in this kernel is newer than the file."""
        saved, found = read_outputs_by_source(self._place().view.notebook), {}
        for cell in window:
            if (ran := runs[cell]) and ran.capture:
                found[cell.id] = ReadOutputs(ran.output, ran.error, ran.capture.figures)
            else:
                outputs = saved.get((cell.id, cell.source)) or saved.get(("", cell.source), [])
                found[cell.id] = read_outputs(outputs)
        return found


def _fitting(cells: Sequence[DraftCell], room: int) -> Sequence[DraftCell]:
    """Those whose sources alone would fit, and one at least."""
    for count, cell in enumerate(cells):
        room -= len(cell.source) + _HEADING_CHARS
        if room < 0:
            return cells[: max(count, 1)]
    return cells
