"""One turn's work on the live page: what it knows of the cells, and making its edits and runs."""

import os
from dataclasses import replace
from typing import Any

from ...core.agent import Agent
from ...core.tools import ToolAccess
from ...errors import UsageError
from ...jupyter.cell_runs import run_in_cell
from ...jupyter.page_editor import CellChanged, Edit, Insert, PageEditor, Replace, SetSource
from ...models.wire import Json
from ...values.content import Content
from ...values.quotations import names_in
from ..cell_log import CellLog
from ..code.code_effects import CodeEffects
from ..replay.statements import statements_of
from .draft import Draft, DraftCell, Step
from .outputs import outputs_of
from .page_changes import PageChanges
from .reading import CellTexts

_OUTPUT_CHARS = 6000
_OUTPUT_CHARS_OF_MANY = 400


class TurnOnPage:
    """Its methods are for the cell's thread."""

    def __init__(
        self,
        shell: Any,
        log: CellLog,
        agent: Agent,
        editor: PageEditor,
        cell: str,
        known: dict[str, str],
    ) -> None:
        self.cell = cell  # the prompt's own
        self.draft = Draft(known=known)
        self.changes = PageChanges(shell, log, cell)
        self.bound_by_cells: dict[str, int] = {}  # the identity of each value
        self.secrets, self.nonce = agent.secrets, os.urandom(8).hex()
        self._seen: set[str] = set()  # the cells that the model has read or written
        self._just_read: dict[str, str] = {}  # it sees these only after this reply
        self._shell, self._log, self._agent, self._editor = shell, log, agent, editor
        self._names_at_start = set(shell.user_ns)
        self.changed_by_code: set[str] = set()  # by `run_python`, and made by no cell since
        self._reply = 0
        self._failed = ""  # the cell that raised in this reply, until it is edited

    @property
    def seen(self) -> dict[str, str]:
        """The source of each cell that the model has read or written, as it was then."""
        known = {**self.draft.known, **self._just_read}
        return {id: known[id] for id in self._seen}

    def note_read(self, id: str, source: str, reply: int) -> None:
        self.note_reply(reply)
        self._seen.add(id)
        self._just_read[id] = source

    def note_reply(self, reply: int) -> None:
        if reply != self._reply:
            self.draft = replace(
                self.draft, known={**self.draft.known, **self._just_read}, last_after={}
            )
            self._reply, self._failed, self._just_read = reply, "", {}

    def look(self) -> None:
        self.draft = replace(self.draft, cells=[*map(DraftCell.of, self._editor.cells())])

    def perform(self, step: Step, access: ToolAccess) -> tuple[Content, bool]:
        """What the model is told, and whether all went well."""
        said = [self._edit(step, step.edit, access)] if step.edit else []
        if step.runs and self._failed:
            refusal = "It was not run, because the cell that ran before it failed."
            if not said:
                raise UsageError(refusal)
            return Content(f"{said[0]} {refusal}", for_user=refusal), False
        texts, left = CellTexts(access.secrets), list(step.runs)
        while left and not self._failed:
            limit = _OUTPUT_CHARS if len(left) == 1 else _OUTPUT_CHARS_OF_MANY
            try:
                said.append(self._run(left[0], access, texts, limit))
            except CellChanged:
                if not said:
                    raise
                said.append(f"The user has just changed cell {self.draft.name(left[0].id)}.")
                break
            del left[0]
        if left:
            said.append(f"Cells not run: {len(left)}, from {self.draft.name(left[0].id)} on.")
        if names := ", ".join(map(self.draft.name, step.passed_over)):
            said.append(f"Passed over, as only the user runs prompts and commands: {names}.")
        succeeded = not (step.runs and (left or self._failed))
        for_user = ""  # the outputs are in their cells
        if not succeeded:
            last = self._failed or left[0].id
            for_user = f"It stopped at cell {self.draft.number(last)}."
        return Content("\n".join(said), tuple(texts.figures), for_user), succeeded

    def _edit(self, step: Step, edit: Edit, access: ToolAccess) -> str:
        source: str | None
        match edit:
            case SetSource(id, _, source):
                verb, before = "edited", self._whole(id)
            case Replace(id):
                verb, before, source = "deleted", self._whole(id), None
            case Insert(_, cells):
                verb, before, id, source = "added", None, cells[0]["id"], cells[0]["source"]
        name = self.draft.name(id)
        self._editor.apply(edit)
        self._note(id, before, source, access)
        self.draft = self.draft.after(step)
        self._just_read.pop(id, None)
        self._seen.add(id)
        if id == self._failed:
            self._failed = ""
        if source is None:
            self._log.replace_run(id, None)
            return f"Cell {name} was deleted."
        cell = self.draft.find(id)
        sentences = [f"Cell {name} was {verb}."]
        if cell.queued:
            sentences.append("It is queued, and runs so after this turn.")
        if cell.kind == "code" and (names := self._made_by_no_cell(source)):
            sentences.append(f"No cell makes {names}, so it will fail after a restart. Mend that.")
        if cell.kind == "code" and (names := self._changed_by_no_cell(source)):
            sentences.append(
                f"run_python changed {names}, which Run All will not repeat. Have a cell make the "
                "change, and run again from the cell that makes the variable."
            )
        return " ".join(sentences)

    def _run(self, cell: DraftCell, access: ToolAccess, texts: CellTexts, limit: int) -> str:
        shell, namespace, before = self._shell, self._shell.user_ns, self._whole(cell.id)
        identities = {name: id(value) for name, value in namespace.items()}
        changed = CodeEffects(cell.source, dict(namespace)).changed
        with run_in_cell(shell, self._editor, cell.id, cell.source) as run:
            self._note(cell.id, before, cell.source, access)
            access.undo.add_irreversible(
                "what its cells did beyond the variables, such as writing files"
            )
            names = names_in(cell.source)
            try:
                with access.undo.watching(names, expected=changed), self._log.for_agent(cell.id):
                    succeeded = run()
            finally:
                bound = {n: id(v) for n, v in namespace.items() if identities.get(n) != id(v)}
                self.bound_by_cells |= bound
                self.changed_by_code -= bound.keys() - _names_needed(cell.source)
        self._failed = "" if succeeded else cell.id
        self._agent.learn_secrets()  # the cell may have loaded some
        access.secrets.learn_code(cell.source)
        outputs = outputs_of(self._editor, cell.id)
        shown = texts.outputs(
            cell.source,
            outputs,
            self._log.cells.get(cell.id),
            limit if succeeded else _OUTPUT_CHARS,
        )
        heading = f"Cell {self.draft.name(cell.id)} {'ran' if succeeded else 'failed'}."
        return f"{heading}\n{shown}".strip()

    def _whole(self, id: str) -> Json | None:
        """For Undo, which needs a cell only as it was at first."""
        return None if id in self.changes else self._editor.cell(id)

    def _note(self, id: str, before: Json | None, source: str | None, access: ToolAccess) -> None:
        if not self.changes:
            access.undo.add(self.changes.take_back)
        self.changes.note(id, before, source, self.draft)

    def _made_by_no_cell(self, source: str) -> str:
        """The names that it reads, and that only this turn's `run_python` has bound."""
        reads = {name for each in statements_of(source) for name in each.reads}
        names = (reads & self._shell.user_ns.keys()) - self._names_at_start
        names -= self.bound_by_cells.keys()
        for cell in self.draft.cells:
            if names and cell.kind == "code":
                for each in statements_of(cell.source):
                    imported = names_in(each.text) if each.is_setup else ()
                    names -= {*each.binds, *imported}
        return _listed(names)

    def _changed_by_no_cell(self, source: str) -> str:
        """The variables of the notebook that it needs, and that this turn's code has changed."""
        of_cells = self._names_at_start | self.bound_by_cells.keys()
        return _listed(_names_needed(source) & self.changed_by_code & of_cells)


def _names_needed(source: str) -> set[str]:
    """Those that it reads before it binds them."""
    needed: set[str] = set()
    for each in reversed(statements_of(source)):
        needed = needed.difference(each.binds).union(each.reads)
    return needed


def _listed(names: set[str]) -> str:
    return ", ".join(f"`{name}`" for name in sorted(names))
