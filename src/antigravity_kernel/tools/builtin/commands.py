"""Shell commands."""

from ...core.tools import Action, ToolAccess
from ...models.wire import Json
from ...values.content import Content, shorten
from .harness_tool import HarnessTool, read_result


def plan_command(arguments: Json, access: ToolAccess, title: str) -> Action:
    """The action for a `CommandLine` that runs in `Cwd`."""
    workspace = access.workspace
    command, folder = arguments["CommandLine"], workspace.resolve(arguments.get("Cwd") or ".")
    bypass = bool(arguments.get("BypassSandbox")) and access.equipment.settings.sandbox
    elsewhere = folder != workspace.root
    # Quoted, or a folder's name could pass for part of a command.
    where = f" in {str(folder)!r}" if elsewhere else ""
    notes = [f"It runs in {folder}."] if elsewhere else []
    if bypass:
        notes.append("It asks to leave the sandbox.")
    return Action(
        arguments | {"Cwd": str(folder)},
        subject=command,
        detail=command,
        language="bash",
        asks=True,
        always_asks=bypass,
        refusal=workspace.refusal(folder),
        title=title,
        notes=tuple(notes),
        always="" if bypass else f"this exact command{where}: {command}",
    )


class RunCommand(HarnessTool):
    name = "run_command"
    asks = True
    pattern_kind = "command"
    takes = ("CommandLine", "Cwd", "BypassSandbox")
    needs = takes[:1]

    def plan(self, arguments: Json, access: ToolAccess) -> Action:
        return plan_command(arguments, access, "Run this command?")

    async def run(self, action: Action, access: ToolAccess) -> Content:
        access.undo.add_irreversible(f"the command `{shorten(action.subject, 200)}`")
        result = await access.run_in_harness(
            self.name, action.arguments | {"WaitMsBeforeAsync": 10_000}
        )
        return Content(read_result(result).text.replace("\r\n", "\n").strip())
