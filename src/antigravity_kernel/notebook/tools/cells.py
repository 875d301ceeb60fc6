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
from ..page.view import PageCell
from ..timeline import Place

_SOURCE = "set_next_input"


class Cells:
    def __init__(self, shell: Any, place: Callable[[], Place], secrets: Secrets) -> None:
        self._shell, self._place, self._secrets = shell, place, secrets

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
        return any(cell.source.strip() == source.strip() for cell in self._all())

    def propose(self, source: str) -> None:
        """Put a cell below the running one. It does not run until the user runs it."""
        # JupyterLab honours one proposal for each cell, so several become one.
        pending = self._shell.payload_manager.read_payload()
        earlier = [payload["text"] for payload in pending if payload.get("source") == _SOURCE]
        self._shell.set_next_input("\n\n".join([*earlier, source]))

    def _all(self) -> list[PageCell]:
        place = self._place()
        running = (
            [PageCell(place.cell.id, "code", place.cell.source, (), place.cell)]
            if place.cell
            else []
        )
        return [*place.view.above, *running, *place.view.below]

    def _describe(self, name: str) -> str:
        name, selection = split_selection(name)
        value = lookup(self._shell.user_ns, name)
        return describe(self._secrets.screen(name, value), selection=selection)

    def _list(self) -> str:
        lines = []
        for number, cell in enumerate(self._all(), 1):
            state = "prompt" if cell.ran and cell.ran.is_prompt else cell.kind
            if cell.kind == "code" and not cell.ran:
                state += ", not run"
            elif cell.ran and cell.ran.error:
                state += ", failed"
            first = cell.source.strip().partition("\n")[0]
            lines.append(f"{number} ({state}): {first[:200]}")
        return "\n".join(lines)

    def _read(self, number: int) -> str:
        cells = self._all()
        if not 1 <= number <= len(cells):
            raise UsageError(f"There is no cell {number}. The notebook has {len(cells)}.")
        cell = cells[number - 1]
        output = "\n".join(filter(None, [cell.ran.output, cell.ran.error])) if cell.ran else ""
        if not output:
            return cell.source
        return f"{cell.source}\n\nOutput:\n{self._secrets.redact(output, cell.source)}"


class ProposeCell(Tool):
    name = "propose_cell"
    description = "Add a code cell below this one, for the user to read and run. It does not run."
    read_only = True
    prompts_only = True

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
