"""Workflow scripts, which the harness runs. Each agent that one starts is a subagent of ours."""

import asyncio
import json
import re
import tempfile
from pathlib import Path

from ..core.prompt import Prompt
from ..core.tools import Action, ToolAccess, as_json
from ..errors import AgentError, UsageError
from ..harness.trajectory import Trajectory
from ..models.wire import Json
from ..values.content import Content
from .builtin.harness_tool import HarnessTool, read_result
from .subagents import EquipSubagent, Subagent

# The harness drops a script's logs when the script fails. This line, put first, keeps a copy.
_KEEP_LOGS = (
    "log = lambda *values, _log=log, _file=open({path!r}, 'w', 1, 'utf-8', 'replace'), **options: "
    "print(*values, file=_file) or _log(*values, **options)\n"
)
_LINE = re.compile(r"(?:(?<=failed \(line )|(?<=<workflow>, line )|(?<=statement on line ))\d+")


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

    def __init__(self, equip: EquipSubagent) -> None:
        self._equip = equip

    def plan(self, arguments: Json, access: ToolAccess) -> Action:
        script, given = arguments["Script"], arguments.get("Args")
        sandboxed = access.equipment.settings.sandbox
        notes = [f"args = {as_json(given)}"] if given else []
        if sandboxed:
            notes.append("It runs outside the sandbox.")
        return Action(
            arguments,
            subject=script,
            detail=script,
            language="python",
            asks=True,
            always_asks=sandboxed,
            title="Run this workflow script?",
            notes=tuple(notes),
        )

    async def run(self, action: Action, access: ToolAccess) -> Content:
        access.undo.add_irreversible("a workflow script")
        if "from __future__" in action.arguments["Script"]:  # no line may stand before that
            return await self._play(action.arguments, access)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            copy = Path(folder, "output")
            script = _KEEP_LOGS.format(path=str(copy)) + action.arguments["Script"]
            try:
                return await self._play(action.arguments | {"Script": script}, access)
            except UsageError as error:
                error.cause = _LINE.sub(lambda line: str(int(line[0]) - 1), error.cause)
                if copy.exists() and (output := copy.read_text("utf-8", "replace").strip()):
                    error.cause += f"\nLogs:\n{output}"
                raise

    async def _play(self, arguments: Json, access: ToolAccess) -> Content:
        agents: list[asyncio.Task[None]] = []

        def start(trajectory: Trajectory) -> None:
            subagent = Subagent(f"workflow agent {len(agents) + 1}")
            agents.append(group.create_task(self._answer(trajectory, subagent, access)))

        try:
            async with asyncio.TaskGroup() as group:
                try:
                    result = await access.run_in_harness(self.name, arguments, on_agent=start)
                finally:
                    for task in agents:
                        task.cancel()
        except* AgentError as errors:
            raise errors.exceptions[0] from None
        return read_result(result)

    async def _answer(self, trajectory: Trajectory, subagent: Subagent, access: ToolAccess) -> None:
        """Play one of the workflow's agents, each time that it is given a task."""
        while True:
            await trajectory.asking.wait()
            text = "".join(part.get("text") or json.dumps(part) for part in trajectory.message)
            task = text.partition("<USER_REQUEST>\n")[2].rpartition("\n\nWhen you are done")[0]
            prompt = Prompt(task or text, result=_Finish(trajectory.declarations["finish"]))
            equipment = await self._equip(subagent, access.equipment)
            turn = await access.run_subagent(equipment, prompt, trajectory)
            if turn.exception:
                raise turn.exception
            await trajectory.asking.wait()
            (finish,) = trajectory.reply([], [("finish", {"result": turn.value})])
            finish.decide()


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
