"""The tools that change the live page: `edit_cell`, `insert_cell`, `delete_cell` and `run_cell`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from ...core.events import Change
from ...core.tools import Action, ProgramFailure, Tool, ToolAccess, as_json, parameters
from ...errors import UsageError
from ...jupyter.page_editor import Insert, Replace, SetSource, new_cell
from ...models.tape import digest
from ...models.wire import Json
from ...values.content import Content
from ...values.secrets.redaction import Secrets
from .draft import Draft, DraftCell, Step
from .sources import STEERS, agent_may_run, caution, steers_the_agent, with_secrets, without_fence
from .turn_on_page import TurnOnPage

_EDITING = "editing this notebook's cells"
_RUNNING = "running its cells"
_TOP = "top"


class PageTools:
    """Their calls in one reply are approved together."""

    def __init__(self, shell: Any, has_extension: Callable[[], bool]) -> None:
        self.shell, self.has_extension = shell, has_extension
        self.turn: TurnOnPage | None = None
        self.run_cell = RunCell(self)
        self.tools = [EditCell(self), InsertCell(self), DeleteCell(self), self.run_cell]

    def title(self, count: int) -> str:
        return f"Take these {count} steps in the notebook?"

    @contextmanager
    def rehearsal(self) -> Iterator[Callable[[Tool, Action], None]]:
        turn = self.turn
        assert turn
        draft = turn.draft

        def assume(tool: Tool, action: Action) -> None:
            if isinstance(tool, PageTool) and not action.failure:
                turn.draft = turn.draft.after(tool.step(action.arguments, turn))

        try:
            yield assume
        finally:
            turn.draft = draft


class PageTool(Tool):
    group: PageTools
    asks = True
    prompts_only = True
    restores_secrets = True

    def __init__(self, group: PageTools) -> None:
        self.group = group

    @property
    def unavailable(self) -> str:
        return "" if self.group.has_extension() else "needs the JupyterLab extension"

    def step(self, arguments: Json, turn: TurnOnPage) -> Step:
        raise NotImplementedError

    async def prepare(self, access: ToolAccess) -> None:
        if (turn := self.group.turn) is None:
            raise UsageError("Cells can be changed only from a prompt on their page.")
        turn.note_reply(access.reply)
        await access.on_host(turn.look)

    def plan(self, arguments: Json, access: ToolAccess) -> Action:
        turn = self.group.turn
        assert turn
        try:
            step = self.step(arguments, turn)
            return self._action(arguments, step, turn.draft, access)
        except UsageError as error:
            subject, detail = arguments.get("source", ""), as_json(arguments)
            action = Action(arguments, subject, detail, "json", title=f"Call {self.name}?")
            return replace(action, failure=error.cause, advice=error.remedies)

    async def run(self, action: Action, access: ToolAccess) -> Content:
        turn = self.group.turn
        assert turn
        step = self.step(action.arguments, turn)
        outcome: tuple[Content, bool] = await access.on_host(lambda: turn.perform(step, access))
        content, succeeded = outcome
        if not succeeded:
            raise ProgramFailure(content)
        return content

    def _action(self, arguments: Json, step: Step, draft: Draft, access: ToolAccess) -> Action:
        match step.edit:
            case SetSource(id, before, after):
                cell, title = draft.find(id), "Edit this cell?"
            case Replace(id, before):
                cell, after, title = draft.find(id), "", "Delete this cell?"
            case Insert(_, [new]):
                cell, before, after = DraftCell.of(new), "", new["source"]
                title = "Add this cell and run it?" if step.runs else "Add this cell?"
            case _:
                return _running(arguments, step.runs, draft, access.secrets)
        notes = [caution(self.group.shell, cell.kind, before, after)]
        always_asks = bool(notes[0])
        also = None
        if step.runs or (cell.queued and after):  # to edit a cell that waits is to run the edit
            if "run_cell" not in access.equipment.tools and step.runs:
                raise UsageError("Running cells is turned off.", "add the cell without `run`")
            runs = [replace(cell, source=after)]
            running = _running({"cell": cell.id}, runs, draft.after(step), access.secrets)
            also = self.group.run_cell, running
            if cell.queued:
                notes.append("An edited cell is queued, and will run as edited.")
        label = _label(cell, draft.after(step) if isinstance(step.edit, Insert) else draft)
        return Action(
            arguments,
            subject=access.secrets.redact(after or before),
            detail=_diff(label, step, before, after, access.secrets),
            language="diff",
            asks=True,
            always_asks=always_asks,
            title=title,
            notes=tuple(filter(None, notes)),
            always="" if always_asks else _EDITING,
            gist=f"{label}: {_opening(access.secrets.redact(after or before))}",
            also=also,
        )


class EditCell(PageTool):
    name = "edit_cell"
    description = "Replace a cell's source. Batch edits and runs in one reply."
    schema = parameters("cell", "source", cell=("string", ""), source=("string", ""))

    def step(self, arguments: Json, turn: TurnOnPage) -> Step:
        cell = _as_last_seen(arguments["cell"], turn)
        source = with_secrets(
            without_fence(arguments["source"], cell.kind), cell.source, turn.secrets
        )
        if source == cell.source:
            raise UsageError("The cell has this source already.")
        return Step(SetSource(cell.id, cell.source, source))


class InsertCell(PageTool):
    name = "insert_cell"
    description = "Add a cell. Cells must run without run_python's variables."
    schema = parameters(
        "source",
        after=("string", "Id or top. Default: the last added."),
        source=("string", ""),
        kind=("string", "code or markdown"),
        run=("boolean", ""),
    )

    def step(self, arguments: Json, turn: TurnOnPage) -> Step:
        draft, kind = turn.draft, arguments.get("kind", "").lower() or "code"
        if kind not in ("code", "markdown", "raw"):
            raise UsageError("The kind must be code or markdown.")
        source = with_secrets(without_fence(arguments["source"], kind), "", turn.secrets)
        if not source.strip():
            raise UsageError("The source is empty.")
        anchor: str | None = None
        if not (after := arguments.get("after")):
            anchor = next(filter(draft.has, reversed(draft.inserted)), turn.cell)
        elif after != _TOP or draft.has(_TOP):
            anchor = draft.find(after).id
        above = draft.last_after.get(anchor, anchor)
        if above is not None and not draft.has(above):
            above = anchor and draft.find(anchor).id
        # The same when the call is shown as when it is made.
        cell = new_cell(kind, source, id=digest(turn.nonce, len(draft.inserted))[:8])
        runs = [DraftCell.of(cell)] if arguments.get("run") and kind == "code" else []
        if runs and not agent_may_run(self.group.shell, source):
            raise UsageError("The agent cannot run a prompt or a %agent command.")
        return Step(Insert(above, [cell]), runs, anchor)


class DeleteCell(PageTool):
    name = "delete_cell"
    description = "Delete a cell."
    schema = parameters("cell", cell=("string", ""))

    def step(self, arguments: Json, turn: TurnOnPage) -> Step:
        cell = _as_last_seen(arguments["cell"], turn)
        return Step(Replace(cell.id, cell.source))


class RunCell(PageTool):
    name = "run_cell"
    description = "Run a cell in place."
    restricted_with = "run_python"
    schema = parameters("cell", cell=("string", ""), through=("string", "Last cell of a range."))

    def step(self, arguments: Json, turn: TurnOnPage) -> Step:
        draft = turn.draft
        first = draft.cells.index(draft.find(arguments["cell"]))
        last = draft.cells.index(draft.find(arguments.get("through") or arguments["cell"]))
        if last < first:
            raise UsageError("The cell `through` stands above the first one.")
        cells = [
            cell
            for cell in draft.cells[first : last + 1]
            if cell.kind == "code" and cell.source.strip() and cell.id != turn.cell
        ]
        runs = [cell for cell in cells if agent_may_run(self.group.shell, cell.source)]
        if not runs:
            raise UsageError(
                "There is no code to run. The agent cannot run a prompt or a %agent command."
            )
        return Step(runs=runs, passed_over=[cell.id for cell in cells if cell not in runs])


def _as_last_seen(name: str, turn: TurnOnPage) -> DraftCell:
    cell = turn.draft.find(name)
    if cell.id == turn.cell:
        raise UsageError("That is the running cell, which cannot be changed.")
    if turn.draft.known.get(cell.id) != cell.source:
        raise UsageError(
            "The cell has been changed since it was read, so it was left alone.",
            "read it again",
        )
    return cell


def _running(arguments: Json, cells: Sequence[DraftCell], draft: Draft, secrets: Secrets) -> Action:
    sources = [secrets.redact(cell.source) for cell in cells]
    labelled = (
        f"# {_label(cell, draft)}\n{source}" for cell, source in zip(cells, sources, strict=True)
    )
    first, last = _label(cells[0], draft), _label(cells[-1], draft)
    steers = any(steers_the_agent(cell.source) for cell in cells)
    return Action(
        arguments,
        subject="\n".join(sources),
        detail="\n\n".join(labelled),
        language="python",
        asks=True,
        always_asks=steers,
        title="Run this cell?" if len(cells) == 1 else f"Run these {len(cells)} cells?",
        notes=(STEERS,) if steers else (),
        always="" if steers else _RUNNING,
        gist=f"{first}: {_opening(sources[0])}" if len(cells) == 1 else f"{first} to {last}",
    )


def _opening(source: str) -> str:
    first, _, rest = source.strip().partition("\n")
    return f"{first} …" if rest else first


def _label(cell: DraftCell, draft: Draft) -> str:
    number = draft.number(cell.id)
    return f"cell {number}" if cell.kind == "code" else f"cell {number} ({cell.kind})"


def _diff(label: str, step: Step, before: str, after: str, secrets: Secrets) -> str:
    """An approval may be saved with the notebook, so it shows no secret."""
    old, new = (f"{secrets.redact(text)}\n" if text else "" for text in (before, after))
    lines = Change(label, old, new).diff.splitlines(keepends=True)[2:]
    if isinstance(step.edit, SetSource):
        return "".join([f"@@ {label} @@\n", *lines[1:]])
    verb = "new" if after else "deleted"
    return "".join([f"@@ {verb} {label}{', to be run' if step.runs else ''} @@\n", *lines[1:]])
