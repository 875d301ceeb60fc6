"""Shell commands and workflow scripts."""

import asyncio
import json
from typing import TYPE_CHECKING

from ...core.tools import Action, as_json
from ...errors import AgentError, UsageError
from ...models.wire import Json
from ...values.content import Content, shorten
from .harness_tool import HarnessTool, read_result

if TYPE_CHECKING:
    from ...core.calls import Call
    from ...harness.connection import Trajectory


def plan_command(arguments: Json, call: "Call", title: str) -> Action:
    """The action for a `CommandLine` that runs in `Cwd`."""
    workspace = call.run.agent.workspace
    command, folder = arguments["CommandLine"], workspace.resolve(arguments.get("Cwd") or ".")
    bypass = bool(arguments.get("BypassSandbox")) and call.run.settings.sandbox
    elsewhere = folder != workspace.root
    where = f" in {str(folder)!r}"  # quoted, or a folder's name could pass for part of a command
    return Action(
        arguments | {"Cwd": str(folder)},
        subject=command,
        detail=command,
        language="bash",
        asks=True,
        always_asks=bypass,
        refusal=workspace.refusal(folder),
        title=title,
        notes=(f"It runs in {folder}.",) * elsewhere + ("It asks to leave the sandbox.",) * bypass,
        always="" if bypass else f"this exact command{where * elsewhere}: {command}",
    )


class RunCommand(HarnessTool):
    name = "run_command"
    asks = True
    pattern_kind = "command"
    takes = ("CommandLine", "Cwd", "BypassSandbox")
    needs = takes[:1]

    def plan(self, arguments: Json, call: "Call") -> Action:
        return plan_command(arguments, call, "Run this command?")

    async def run(self, action: Action, call: "Call") -> Content:
        call.run.cannot_undo(f"the command `{shorten(action.subject, 200)}`")
        result = await self.send(action.arguments | {"WaitMsBeforeAsync": 10_000}, call)
        return Content(read_result(result).text.replace("\r\n", "\n").strip())


class RunWorkflow(HarnessTool):
    name = "run_workflow"
    asks = True
    description = (
        "Run a Python script that coordinates many agents, in a process of its own and without "
        "the notebook's variables. For one subtask use delegate. The script may await at the top "
        "level and has: `await agent(prompt, schema)`, which runs an agent and returns its result "
        'as the JSON Schema says ({"type": "string"} for text); `await parallel(items, fn)` and '
        "`await pipeline(items, fn)`, which await fn(item) all at once or one by one; "
        "`phase(name)`; `log(*values)`, whose lines are the result; and the dictionary `args`."
    )
    takes = ("Script", "Args")
    needs = takes[:1]

    def plan(self, arguments: Json, call: "Call") -> Action:
        script, given = arguments["Script"], arguments.get("Args")
        sandboxed = call.run.settings.sandbox
        return Action(
            arguments,
            subject=script,
            detail=script,
            language="python",
            asks=True,
            always_asks=sandboxed,
            title="Run this workflow script?",
            notes=(f"args = {as_json(given)}",) * bool(given)
            + ("It runs outside the sandbox.",) * sandboxed,
        )

    async def run(self, action: Action, call: "Call") -> Content:
        assert call.run.loop
        await call.run.loop.ensure()
        link = call.run.loop.track.link
        call.run.cannot_undo("a workflow script")
        try:
            async with asyncio.TaskGroup() as group:
                agents: list[asyncio.Task[None]] = []

                def start(track: "Trajectory") -> None:
                    name = f"workflow agent {len(agents) + 1}"
                    agents.append(group.create_task(_drive(track, name, call)))

                link.on_agent = start
                try:
                    result = await self.send(action.arguments, call)
                finally:
                    link.on_agent = None
                    for task in agents:
                        task.cancel()
        except* AgentError as errors:
            raise errors.exceptions[0] from None
        return read_result(result)


class _Finish:
    """The result that a workflow's agent owes, by the schema of the harness's `finish` tool."""

    def __init__(self, declaration: Json) -> None:
        self._wanted = declaration["parametersJsonSchema"]["properties"]["result"]
        self.schema = {
            "type": "object",
            "properties": {"value": self._wanted},
            "required": ["value"],
        }

    def validate(self, value: object) -> object:
        import jsonschema

        try:
            jsonschema.validate(value, self._wanted)
        except jsonschema.ValidationError as error:
            raise UsageError(error.message) from None
        return value


async def _drive(track: "Trajectory", name: str, call: "Call") -> None:
    """Answer one of a workflow's agents, as a subagent of ours, each time that it is asked."""
    from ...core.prompt import Prompt
    from ...harness.session import Loop
    from ..subagents import Subagent, run_nested

    while True:
        await track.advance(limit=None)
        text = "".join(part.get("text") or json.dumps(part) for part in track.message)
        task = text.partition("<USER_REQUEST>\n")[2].rpartition("\n\nWhen you are done")[0] or text
        prompt = Prompt(task, result=_Finish(track.declarations["finish"]))
        turn = await run_nested(call, Subagent(name), prompt, loop := Loop(track))
        if turn.exception:
            raise turn.exception
        await loop.ensure()
        track.hand("finish", {"result": turn.value})
