"""All of an agent's tools, and which of them a turn is given."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from ..core.agent import Agent
from ..core.events import Notice
from ..core.host import Host
from ..core.instructions import system_prompt
from ..core.permissions.policy import Rule
from ..core.results import SET_RESULT
from ..core.tools import Equipment, Tool, Verdict
from ..errors import LimitError, UsageError, unknown
from ..models.profile import Profile, choose_profile
from ..models.service import is_gemini
from ..settings import Settings
from .builtin.reading import FindByName, GrepSearch, ListDir, ViewFile
from .builtin.web import GenerateImage, ReadUrl, SearchWeb
from .builtin.writing import ReplaceFileContent, WriteToFile
from .extension import Extension
from .functions import FunctionTool
from .jobs import Jobs, JobTool, RunCommandOrJob
from .mcp.servers import McpServers
from .questions import AskQuestion
from .skills.catalogue import ReadSkill, Skills
from .skills.files import Skill
from .subagents import Delegate, Subagent
from .workflows import RunWorkflow

MAX_TOOLS = 480  # Gemini takes 512, the built-in ones included

# These load on demand. The model is told of each in so many words.
_RARE = {
    "read_job": "read a background command",
    "stop_job": "stop one",
    "read_url_content": "fetch a web page",
    "search_web": "search the web",
    "generate_image": "make a picture, not a chart",
    "delegate": "hand a task to a subagent",
    "run_workflow": "script many subagents",
}
_RARE_BESIDE_PYTHON = {
    "find_by_name": "find files",
    "grep_search": "search in files",
    "write_to_file": "write a text file",
    "replace_file_content": "edit one",
    "run_command": "run a shell command",
}
_MANUAL = "antigravity-kernel"  # the one skill that is shipped

_SUBAGENT = (
    "You are a subagent. Do the one task given, and end with all that its sender needs to know."
)


class Toolbox:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self.functions: dict[str, FunctionTool] = {}
        self.subagents: dict[str, Subagent] = {}
        self.mcp = McpServers(agent.workspace, agent.secrets)
        self.skills = Skills(agent.workspace, agent.runtime.closed)
        self.jobs = Jobs()
        self._extensions: list[Extension] = [self.jobs, self.skills, self.mcp]
        self._harness_tools = (
            ViewFile(),
            ListDir(),
            FindByName(),
            GrepSearch(),
            WriteToFile(),
            ReplaceFileContent(),
            RunCommandOrJob(self.jobs),
            ReadUrl(),
            SearchWeb(),
            GenerateImage(),
            RunWorkflow(self._equip_subagent),
        )
        # Given by the place that the agent lives in.
        self.place_tools: list[Tool] = []
        self.place_instructions: Callable[[], str] = lambda: ""

    def all(self) -> dict[str, Tool]:
        """Every tool, on or off. Those that change least come first, for the prompt cache."""
        delegate = Delegate(self.subagents, self._equip_subagent)
        ours = [*self._harness_tools, AskQuestion(), *self.place_tools, delegate]
        added = [tool for extension in self._extensions for tool in extension.tools()]
        found: dict[str, Tool] = {}
        for tool in (*ours, *added, *(tool for _, tool in sorted(self.functions.items()))):
            found.setdefault(tool.name, tool)
        return found

    def find(self, name: str) -> Tool | None:
        """By our name for it, or the SDK's."""
        tools = self.all().values()
        return next((tool for tool in tools if name in tool.names), None)

    def named(self, name: str) -> Tool:
        if tool := self.find(name):
            return tool
        raise unknown("tool", name, self.all())

    def add_function(self, tool: FunctionTool) -> None:
        if tool.name not in self.functions:
            if tool.name == SET_RESULT or self.find(tool.name):
                raise UsageError(
                    f"{tool.name} is the name of a built-in tool.",
                    "rename the function",
                    f'use @tool(name="my_{tool.name}")',
                )
            if len(self.functions) >= MAX_TOOLS:
                raise LimitError(f"The limit is {MAX_TOOLS} tools.", "remove some first")
        self.functions[tool.name] = tool

    def remove_function(self, function: Callable[..., Any] | str) -> None:
        for name, tool in self.functions.items():
            if function in (name, tool.function):
                del self.functions[name]
                return
        name = getattr(function, "__name__", str(function))
        raise unknown("tool of yours", name, self.functions)

    def disable(self, names: Iterable[str]) -> None:
        settings = self._agent.settings
        off = [*settings.disabled_tools, *(self.named(name).name for name in names)]
        settings.update({"disabled_tools": dict.fromkeys(off)})

    def enable(self, names: Iterable[str]) -> None:
        settings = self._agent.settings
        on = {each for tool in map(self.named, names) for each in tool.names}
        settings.update({"disabled_tools": [n for n in settings.disabled_tools if n not in on]})

    def add_rule(
        self,
        decision: Verdict,
        tool: str,
        pattern: str = "",
        when: Callable[..., Any] | None = None,
    ) -> Rule:
        if not (tool.startswith("mcp:") or set(tool) & set("*?[")):
            tool = self.named(tool).name  # a mistyped `deny` would protect nothing
        rule = Rule(decision, tool, pattern, when)
        self._agent.policy.add(rule)
        return rule

    async def profile(self, settings: Settings) -> Profile:
        return await choose_profile(settings, self._agent.runtime.services)

    async def equip(
        self, settings: Settings, show: Callable[[Notice], None], host: Host | None
    ) -> Equipment:
        """Get ready for a turn. With no host, nobody is asked about the project's servers."""
        for extension in self._extensions:
            await extension.refresh(show, host)
        profile = await self.profile(settings)
        return self._equipment(
            settings, profile, self.offered(settings, profile), self.skills.found
        )

    def offered(self, settings: Settings, profile: Profile) -> dict[str, Tool]:
        tools = self.all().items()
        return {name: tool for name, tool in tools if not why_off(tool, settings, profile)}

    async def close(self) -> None:
        for extension in self._extensions:
            await extension.close()

    def _equipment(
        self,
        settings: Settings,
        profile: Profile,
        tools: dict[str, Tool],
        skills: Mapping[str, Skill],
        declares_all: bool = False,
    ) -> Equipment:
        sections = [] if profile.instructions else [e.instructions() for e in self._extensions]
        on_demand = {} if declares_all else self._on_demand(tools)
        if ReadSkill.name in tools and skills:
            reader = tools[ReadSkill.name] = self.skills.reader(skills)
            if list(skills) == [_MANUAL] and not declares_all:
                on_demand[ReadSkill.name] = f"read {_MANUAL!r}, on how the user works this agent"
            else:
                sections.append(reader.catalogue)
        else:
            tools.pop(ReadSkill.name, None)
        workspace = self._agent.workspace
        system = system_prompt(settings, workspace, profile, self.place_instructions(), sections)
        return Equipment(settings, system, tools, profile, on_demand=on_demand)

    def _on_demand(self, tools: Mapping[str, Tool]) -> dict[str, str]:
        rare = _RARE_BESIDE_PYTHON | _RARE if "run_python" in tools else dict(_RARE)
        if self.subagents:  # the user made them to be used, and `delegate` is what names them
            del rare[Delegate.name]
        return {name: purpose for name, purpose in rare.items() if name in tools}

    async def _equip_subagent(self, subagent: Subagent, above: Equipment) -> Equipment:
        """A subagent never has more than the one that called it, except what was made for it."""
        settings, depth = Settings(above.settings), above.depth + 1
        if subagent.model:
            settings.update({"model": subagent.model})
        profile = await self.profile(settings)
        tools: dict[str, Tool] = {}
        for name, tool in self.offered(settings, profile).items():
            too_deep = isinstance(tool, Delegate) and depth >= settings.max_depth
            if too_deep or tool.interactive or tool.prompts_only or isinstance(tool, RunWorkflow):
                continue
            if name == ReadSkill.name:
                tools[name] = tool
            elif name in above.tools and (subagent.tools is None or name in subagent.tools):
                tools[name] = above.tools[name]
        tools |= {tool.name: tool for tool in subagent.tools or () if isinstance(tool, Tool)}
        were_chosen = subagent.tools is not None
        skills = _skills_of(subagent, above)
        equipment = self._equipment(settings, profile, tools, skills, declares_all=were_chosen)
        system = "\n\n".join(filter(None, (equipment.system, _SUBAGENT, subagent.instructions)))
        return replace(equipment, system=system, subagent=subagent.name, depth=depth)


def why_off(tool: Tool, settings: Settings, profile: Profile) -> str:
    """Why the model is not offered this tool, if it is not."""
    if any(name in settings.disabled_tools for name in tool.names):
        return "disabled"
    if (
        tool.kind == "built-in"
        and profile.built_in_tools is not None
        and tool.name not in profile.built_in_tools
    ):
        return profile.name
    if tool.gemini_only and not is_gemini(settings.model):
        return "needs Gemini"
    if tool.interactive and settings.behaviour == "autonomous":
        return "autonomous behaviour"
    if isinstance(tool, JobTool) and "run_command" in settings.disabled_tools:
        return "needs run_command"
    return tool.unavailable


def _skills_of(subagent: Subagent, above: Equipment) -> Mapping[str, Skill]:
    reader = above.tools.get(ReadSkill.name)
    known = reader.skills if isinstance(reader, ReadSkill) else {}
    if subagent.skills is None:
        return known if subagent.tools is None or ReadSkill.name in subagent.tools else {}
    chosen = (known.get(each) if isinstance(each, str) else each for each in subagent.skills)
    return {skill.name: skill for skill in chosen if skill}
