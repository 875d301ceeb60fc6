"""Workflow scripts, which the harness runs. Each agent that one starts is a subagent of ours."""

import asyncio
import json

from ..core.prompt import Prompt
from ..core.tools import Action, ToolAccess, as_json
from ..errors import AgentError, UsageError
from ..harness.trajectory import Trajectory
from ..models.wire import Json
from ..values.content import Content
from .builtin.harness_tool import HarnessTool, read_result
from .subagents import EquipSubagent, Subagent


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
        agents: list[asyncio.Task[None]] = []

        def start(trajectory: Trajectory) -> None:
            subagent = Subagent(f"workflow agent {len(agents) + 1}")
            agents.append(group.create_task(self._answer(trajectory, subagent, access)))

        try:
            async with asyncio.TaskGroup() as group:
                try:
                    result = await access.run_in_harness(
                        self.name, action.arguments, on_agent=start
                    )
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
