"""The agent's view of the notebook: its variables and cells, and proposing a new cell."""

from collections.abc import Callable
from typing import Any

from ...core.tools import Action, Lookup, Tool, ToolAccess, parameters
from ...errors import UsageError
from ...models.wire import Json
from ...values.content import Content
from ...values.describe.selection import split_selection
from ...values.describe.summaries import describe, lookup
from ...values.secrets.redaction import Secrets
from ..cell_log import Cell, CellLog
from ..saved import SavedCell, SavedNotebook

_SOURCE = "set_next_input"


class Cells:
    def __init__(
        self, shell: Any, page: CellLog, saved: Callable[[], SavedNotebook], secrets: Secrets
    ) -> None:
        self._shell, self._page, self._saved, self._secrets = shell, page, saved, secrets

    def tools(self) -> list[Tool]:
        name = ("string", "A variable, or an attribute of one such as model.coef_. No expression.")
        number = ("integer", "The cell's number in list_cells.")
        return [
            Lookup(
                "describe_variable",
                "Summarise a notebook variable: type, shape, columns and a sample. Runs nothing.",
                parameters("name", name=name),
                self._describe,
            ),
            Lookup(
                "list_cells",
                "List the notebook's cells, Markdown too, each with its first line.",
                parameters(),
                self._list,
            ),
            Lookup(
                "read_cell",
                "Read one cell in full, with its output if it has run.",
                parameters("number", number=number),
                self._read,
            ),
            ProposeCell(self),
        ]

    def has(self, source: str) -> bool:
        return any(cell.source.strip() == source.strip() for cell, _ in self._all())

    def propose(self, source: str) -> None:
        """Put a cell below the running one. It does not run until the user runs it."""
        # JupyterLab honours one proposal for each cell, so several become one.
        pending = self._shell.payload_manager.read_payload()
        earlier = [payload["text"] for payload in pending if payload.get("source") == _SOURCE]
        self._shell.set_next_input("\n\n".join([*earlier, source]))

    def _all(self) -> list[tuple[SavedCell, Cell | None]]:
        """In the saved order, with what ran in place of what was saved, and unsaved cells last."""
        ran = dict(self._page.cells)
        if current := self._page.current:
            ran[current.key] = current
        found = []
        for saved in self._saved().cells():
            cell = ran.pop(saved.id, None) or ran.pop(saved.source, None)
            if saved.id not in self._page.deleted:
                found.append(
                    (SavedCell(saved.id, saved.kind, cell.source) if cell else saved, cell)
                )
        return found + [(SavedCell(cell.id, "code", cell.source), cell) for cell in ran.values()]

    def _describe(self, name: str) -> str:
        name, selection = split_selection(name)
        value = lookup(self._shell.user_ns, name)
        return describe(self._secrets.screen(name, value), selection=selection)

    def _list(self) -> str:
        lines = []
        for number, (saved, ran) in enumerate(self._all(), 1):
            kind = "prompt" if ran and ran.is_prompt else saved.kind
            state = ", not run" * (saved.kind == "code" and not ran) + ", failed" * bool(
                ran and ran.error
            )
            first = saved.source.strip().partition("\n")[0]
            lines.append(f"{number} ({kind}{state}): {first[:200]}")
        return "\n".join(lines)

    def _read(self, number: int) -> str:
        cells = self._all()
        if not 1 <= number <= len(cells):
            raise UsageError(f"There is no cell {number}. The notebook has {len(cells)}.")
        saved, ran = cells[number - 1]
        output = "\n".join(filter(None, [ran.output, ran.error])) if ran else ""
        output = self._secrets.redact(output, saved.source)
        return saved.source + f"\n\nOutput:\n{output}" * bool(output)


class ProposeCell(Tool):
    name = "propose_cell"
    description = "Add a code cell below this one, for the user to read and run. It does not run."
    read_only = True

    def __init__(self, cells: Cells) -> None:
        self.schema = parameters("code", code=("string", "The cell's source."))
        self._cells = cells

    def plan(self, arguments: Json, access: ToolAccess) -> Action:
        code = arguments["code"]
        return Action(
            arguments, code, code, "python", title="Add this cell?", always="adding cells"
        )

    async def run(self, action: Action, access: ToolAccess) -> Content:
        if not access.replaying:  # it was added when this was recorded
            await access.on_host(lambda: self._cells.propose(action.detail))
        return Content("The cell was added below.")
