"""Keep as cells and `%agent code`: a turn's code takes its prompt's place in the open notebook."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ...display import show_note
from ...errors import UsageError
from ...jupyter import cell_buttons
from ...jupyter.extension import Stamp
from ...jupyter.page_editor import Edit, PageEditor, Replace, SetSource, new_cell
from ...models.wire import Json
from ..cell_log import CellLog
from ..made_by_turns import MadeByTurns
from ..page.kept_code import KeptCode
from ..page.mark_format import MarkFormat
from ..page.marks import Mark, TurnMark, undone
from ..page.notebook_file import saved_cell
from ..page.view import PageCell
from ..replay.page_edits import is_a_record
from ..timeline import Place, Timeline
from .needs import needed_turns
from .one_cell import SectionGuard, as_one_cell, has_section, opening_of
from .turn_cells import cells_for, code_of, is_cell_of

_LABEL = "Keep as cells"
_TITLE = "Replace this prompt with its code and its answer, as ordinary cells"
_OWN_LINE = re.compile(r"^%agent[ \t]+code[ \t]*$\n?", re.MULTILINE)


class Keeper:
    def __init__(
        self, shell: Any, log: CellLog, timeline: Timeline, made: MadeByTurns, root: Path
    ) -> None:
        self._shell, self._log, self._timeline, self._made = shell, log, timeline, made
        self._root = root
        self._guard = SectionGuard(
            shell, log, lambda: [entry.turn.prompt for entry in timeline.history()]
        )

    def turn_ended(self, place: Place, mark: TurnMark) -> None:
        self._guard.note(mark.entry.turn.prompt)
        is_answered = place.cell and place.cell.is_prompt and mark.entry.turn.status == "done"
        if is_answered and mark.code and mark.code.cells and not is_a_record(mark.entry):
            keep = partial(self._pressed, _turns_by_cell(place.view.above))
            cell_buttons.offer(self._shell, _LABEL, _TITLE, keep)

    def keep_last_turn(self) -> None:
        """What `%agent code` does."""
        place = self._timeline.place()
        history = self._timeline.history(place)
        cells = [*place.view.above, PageCell("", "code", "", tuple(place.made))]
        marks = [(cell, e) for cell in cells for e in cell.marks if isinstance(e, TurnMark)]
        ids = {entry.id for entry in history}
        turns = [(cell, mark) for cell, mark in marks if mark.entry.id in ids]
        if not turns and history:  # as after `%agent sessions open`
            turns = [(cells[-1], TurnMark(history[-1], ""))]
        if not turns or not (code := self._code(*turns[-1])).cells:
            return show_note(
                " ".join(["The last turn ran no code.", *(code.gaps if turns else ())])
            )
        cell, mark = turns[-1]
        if any(_has_code_of(mark, each.source) for each in (*cells, *place.view.below)):
            return show_note("The notebook has this code already.")
        editor, stamp = (
            PageEditor.of(self._shell),
            Stamp.running(getattr(self._shell, "kernel", None)),
        )
        # Left in a notebook, the command must not replace one more prompt at each Run All.
        if editor and stamp and not stamp.together and place.cell and is_cell_of(cell.source, mark):
            rest = _OWN_LINE.sub("", place.cell.source).strip("\n")
            own = (place.cell.id, place.cell.source)
            removal = SetSource(*own, rest) if rest.strip() else Replace(*own)
            self._replace(editor, cell.id, _turns_by_cell(cells), removal)
        else:
            self._propose(turns, cells, place)

    def _code(self, cell: PageCell, mark: TurnMark) -> KeptCode:
        return code_of(mark, cell.source, self._root)

    def _propose(
        self, turns: Sequence[tuple[PageCell, TurnMark]], cells: Sequence[PageCell], place: Place
    ) -> None:
        *earlier, (_, last) = turns
        above: list[KeptCode | str] = []
        prompts: dict[int, str] = {}
        for cell in cells:
            if cell.kind == "code" and not cell.marks:
                above.append(cell.source)
            for mark in (mark for owner, mark in earlier if owner is cell):
                prompts[len(above)] = mark.entry.turn.prompt
                above.append(self._code(cell, mark))
            if cell is turns[-1][0]:
                break
        code, namespace = self._code(*turns[-1]), self._shell.user_ns
        needed = ((prompts[n], above[n]) for n in needed_turns(code, above, namespace))
        kept = [(prompt, each) for prompt, each in needed if isinstance(each, KeptCode)]
        kept.append((last.entry.turn.prompt, code))
        source = as_one_cell(kept, namespace)
        if any(each.source.strip() == source for each in (*cells, *place.view.below)):
            return show_note("The notebook has this code already.")
        self._shell.set_next_input(source)
        if gaps := [gap for _, each in kept for gap in each.gaps]:
            show_note("\n".join(gaps))

    def _pressed(self, known: Mapping[str, TurnMark], editor: PageEditor, id: str) -> str:
        return self._replace(editor, id, known)

    def _replace(
        self, editor: PageEditor, id: str, known: Mapping[str, TurnMark], *more: Edit
    ) -> str:
        """The earlier prompts that it needs are replaced too, since a copy would run twice."""
        prompts = {id, *known, *(each.id for each in self._log.cells.values() if each.is_prompt)}
        prompts |= {cell["id"] for cell in editor.cells() if "%agent" in cell["source"]}
        page = [cell for cell in editor.cells(whole=prompts) if cell["cell_type"] == "code"]
        shown = {cell["id"]: self._shown_marks(cell, known.get(cell["id"])) for cell in page}
        taken_back = undone(mark for marks in shown.values() for mark in marks)
        while page and page[-1]["id"] != id:
            page.pop()
        marks = [_answer_to(cell, shown[cell["id"]]) for cell in page]
        if marks and _is_among(marks[-1], taken_back):
            raise UsageError("This turn has been undone.", "run the prompt again")
        marks = [None if _is_among(mark, taken_back) else mark for mark in marks]
        if not (marks and marks[-1]):
            raise UsageError("This prompt was edited or cleared after it ran.", "run it again")
        *above, code = (
            code_of(mark, cell["source"], self._root) if mark else cell["source"]
            for cell, mark in zip(page, marks, strict=True)
        )
        assert isinstance(code, KeptCode)
        places = [*needed_turns(code, above, self._shell.user_ns), len(above)]
        turns = [(page[n], mark) for n in places if (mark := marks[n])]
        edits = [self._replacement(cell, mark) for cell, mark in turns]
        editor.apply(*edits, *more)
        for edit, (_, mark) in zip(edits, turns, strict=True):
            cell_buttons.withdraw(self._shell, edit.cell)
            self._made.forget(mark.entry.id)
            code_cells = (each for each in edit.cells if each["cell_type"] == "code")
            self._log.note_kept(edit.cell, {each["id"]: each["source"] for each in code_cells})
        others = ", ".join(f"“{opening_of(mark.entry.turn.prompt)}”" for _, mark in turns[:-1])
        return f"This code needs what {others} made, so that was kept too." if others else ""

    def _shown_marks(self, cell: Json, known: TurnMark | None) -> Sequence[Mark]:
        """A turn of format 1 is not in its cell's outputs."""
        marks = MarkFormat(self._root).read(saved_cell(cell).marks)
        return [known] if known and not (marks or known.code) else marks

    def _replacement(self, prompt: Json, mark: TurnMark) -> Replace:
        code = code_of(mark, prompt["source"], self._root)
        cells = [new_cell(each["cell_type"], "") | each for each in cells_for(mark, code, prompt)]
        code_cells = [each for each in cells if each["cell_type"] == "code"]
        for each in code_cells:
            each["metadata"]["trusted"] = prompt["metadata"].get("trusted") is True
        code_cells[-1]["id"] = prompt["id"]  # under which the button's note is shown
        return Replace(prompt["id"], prompt["source"], cells)


def _answer_to(cell: Json, marks: Sequence[Mark]) -> TurnMark | None:
    turns = [mark for mark in marks if isinstance(mark, TurnMark)]
    is_current = turns and is_cell_of(cell["source"], turns[-1]) and not cell["queued"]
    return turns[-1] if is_current else None


def _is_among(mark: TurnMark | None, identities: set[int]) -> bool:
    return id(mark) in identities


def _turns_by_cell(cells: Sequence[PageCell]) -> dict[str, TurnMark]:
    return {cell.id: mark for cell in cells for mark in cell.marks if isinstance(mark, TurnMark)}


def _has_code_of(mark: TurnMark, source: str) -> bool:
    """The first release proposed a turn's calls as they were, one after the other."""
    turn = mark.entry.turn
    calls = [each for each in turn.tool_calls if (each.name, each.state) == ("run_python", "done")]
    joined = "\n\n".join(call.detail.strip() for call in calls)
    return has_section(source, turn.prompt) or (bool(joined) and source.strip() == joined)
