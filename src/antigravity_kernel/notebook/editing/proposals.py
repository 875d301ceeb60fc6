"""`propose_cell`, for a page without our extension, where nothing says that a cell was added."""

from collections.abc import Callable
from typing import Any

from ...core.tools import Action, Tool, ToolAccess, parameters
from ...models.wire import Json
from ...system.markdown_text import fenced
from ...values.content import Content
from .sources import without_fence

_PAYLOAD = "set_next_input"


class ProposeCell(Tool):
    name = "propose_cell"
    description = "Show the user one cell's code, for them to keep. You cannot edit or run cells."
    schema = parameters("code", code=("string", ""))
    read_only = True
    prompts_only = True

    def __init__(self, shell: Any, has_extension: Callable[[], bool]) -> None:
        self.proposed: list[str] = []  # in the running cell
        self._shell, self._has_extension = shell, has_extension

    @property
    def unavailable(self) -> str:
        return "insert_cell takes its place" if self._has_extension() else ""

    def plan(self, arguments: Json, access: ToolAccess) -> Action:
        code = without_fence(arguments["code"])
        return Action(
            arguments, code, code, "python", title="Show this code?", always="proposing cells"
        )

    async def run(self, action: Action, access: ToolAccess) -> Content:
        await access.on_host(lambda: self._propose(action.detail, access.replaying))
        return Content("The user is shown the code. It has not run.", for_user="")

    def _propose(self, code: str, replaying: bool) -> None:
        """It is always shown, since a front end takes one cell at most, and only after success."""
        from IPython.display import display

        display({"text/markdown": fenced(code, "python"), "text/plain": code}, raw=True)
        if replaying:
            return
        self.proposed.append(code)
        if len(self.proposed) == 1:
            self._shell.set_next_input(code)
        else:  # one of several would pass for the whole
            payloads = self._shell.payload_manager.read_payload()
            payloads[:] = [each for each in payloads if each.get("source") != _PAYLOAD]
