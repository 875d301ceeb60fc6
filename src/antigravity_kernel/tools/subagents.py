"""Subagents: conversations of their own, under the same policy and budget as the one above."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from ..core.prompt import Prompt
from ..core.tools import Action, Equipment, Tool, ToolAccess, parameters
from ..errors import ModelError, UsageError, unknown
from ..models.wire import Json
from ..values.content import Content
from .skills.files import Skill


@dataclass(frozen=True)
class Subagent:
    name: str
    description: str = ""
    instructions: str = ""
    tools: tuple[str | Tool, ...] | None = None  # None means all that the main agent has
    model: str = ""
    skills: tuple[str | Skill, ...] | None = None  # None means those of the one that calls it


# Given the equipment of the agent that calls it.
EquipSubagent = Callable[[Subagent, Equipment], Awaitable[Equipment]]


class Delegate(Tool):
    name = "delegate"
    read_only = parallel = True  # what the subagent does passes the gate call by call

    def __init__(self, subagents: Mapping[str, Subagent], equip: EquipSubagent) -> None:
        self._subagents, self._equip = dict(subagents), equip
        self.description = (
            "Hand a self-contained task to a subagent, which sees none of this conversation and "
            "returns its answer. Several calls in one reply run at once."
        )
        task = ("string", "The task, with all that is needed to do it.")
        self.schema = parameters(
            "task", task=task, agent=("string", "Leave out for a general one.")
        )
        for name, each in sorted(subagents.items()):
            self.description += f"\n- {name}: {each.description or each.instructions[:200]}"

    def plan(self, arguments: Json, access: ToolAccess) -> Action:
        name, task = arguments.get("agent"), arguments["task"]
        if name and name not in self._subagents:
            raise unknown("subagent", name, self._subagents)
        subject = f"{name}: {task}" if name else task
        return Action(arguments, subject, task, title="Delegate this?", always="all delegation")

    async def run(self, action: Action, access: ToolAccess) -> Content:
        chosen = self._subagents.get(action.arguments.get("agent", ""), Subagent("general"))
        equipment = await self._equip(chosen, access.equipment)
        turn = await access.run_subagent(equipment, Prompt(action.arguments["task"]))
        if isinstance(turn.exception, ModelError):
            raise UsageError(f"The subagent failed: {turn.error}")
        if turn.exception:
            raise turn.exception
        return Content(turn.answer)
