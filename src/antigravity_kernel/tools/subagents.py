"""Subagents: conversations of their own, under the same policy and budget as the one above."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ..core.events import Event, Nested, Spent
from ..core.host import Approval, Decision, Forwarding
from ..core.prompt import Prompt
from ..core.tools import Action, Tool, parameters
from ..core.turn import Turn
from ..errors import ModelError, UsageError, unknown
from ..models.wire import Json
from ..settings import Settings
from ..values.content import Content
from .skills.catalogue import ReadSkill
from .skills.files import Skill

if TYPE_CHECKING:
    from ..core.calls import Call
    from ..harness.session import Loop

_ROLE = "You are a subagent. Do the one task given, and end with all that its sender needs to know."


@dataclass(frozen=True)
class Subagent:
    name: str
    description: str = ""
    instructions: str = ""
    tools: tuple[str | Tool, ...] | None = None  # None means all that the main agent has
    model: str = ""
    skills: tuple[str | Skill, ...] | None = None  # None means those of the one that calls it


class Delegate(Tool):
    name = "delegate"
    read_only = parallel = True  # what the subagent does passes the gate call by call

    def __init__(self, subagents: Mapping[str, Subagent]) -> None:
        self._subagents = dict(subagents)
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

    def plan(self, arguments: Json, call: "Call") -> Action:
        name, task = arguments.get("agent"), arguments["task"]
        if name and name not in self._subagents:
            raise unknown("subagent", name, self._subagents)
        subject = f"{name}: {task}" if name else task
        return Action(arguments, subject, task, title="Delegate this?", always="all delegation")

    async def run(self, action: Action, call: "Call") -> Content:
        chosen = self._subagents.get(action.arguments.get("agent", ""), Subagent("general"))
        turn = await run_nested(call, chosen, Prompt(action.arguments["task"]))
        if isinstance(turn.exception, ModelError):
            raise UsageError(f"The subagent failed: {turn.error}")
        if turn.exception:
            raise turn.exception
        return Content(turn.answer)


async def run_nested(
    call: "Call", subagent: Subagent, prompt: Prompt, loop: "Loop | None" = None
) -> Turn:
    """One turn of a subagent, on a harness of its own unless it is given a loop in one."""
    from ..core.run import Run

    parent, agent = call.run, call.run.agent
    settings = Settings(parent.settings)
    settings.update({"model": subagent.model} if subagent.model else {})
    brief = agent.brief(settings, parent.depth + 1, _skills_of(subagent, call))
    # A subagent never has more than the one that called it, except functions made for it.
    tools = {name: parent.tools[name] for name in brief.tools if name in parent.tools}
    if subagent.tools is not None:
        own = {tool.name: tool for tool in subagent.tools if isinstance(tool, Tool)}
        tools = {name: tool for name, tool in tools.items() if name in subagent.tools} | own
    if reader := brief.tools.get(ReadSkill.name):
        tools[reader.name] = reader
    system = "\n\n".join(filter(None, (brief.system, _ROLE, subagent.instructions)))
    brief = replace(
        brief, system=system, tools=tools, name=subagent.name, recorded=parent.brief.recorded
    )
    run = Run(agent, brief, prompt, _NestedHost(call, subagent.name), parent.context, parent=parent)
    run.loop = loop
    return await run.play_alone()


def _skills_of(subagent: Subagent, call: "Call") -> Mapping[str, Skill]:
    reader = call.run.tools.get(ReadSkill.name)
    above = reader.skills if isinstance(reader, ReadSkill) else {}
    if subagent.skills is None:
        return above if subagent.tools is None or ReadSkill.name in subagent.tools else {}
    chosen = (above.get(each) if isinstance(each, str) else each for each in subagent.skills)
    return {skill.name: skill for skill in chosen if skill}


class _NestedHost(Forwarding):
    def __init__(self, call: "Call", name: str) -> None:
        super().__init__(call.run.host)
        self._call, self._name = call, name

    def show(self, event: Event) -> None:
        self._call.run.show(event if isinstance(event, Spent) else Nested(self._call.id, event))

    async def approve(self, approval: Approval) -> Decision | None:
        notes = (*approval.notes, f"The subagent {self._name} asks.")
        return await self._host.approve(replace(approval, notes=notes))
