"""What an agent is, apart from any conversation: its settings, tools, policy and hooks."""

import os
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import LimitError, UsageError, unknown
from ..harness.frames import Launch
from ..models.budget import Budget
from ..models.service import KEY_VARIABLES, is_gemini, is_local
from ..models.wire import Json, Usage
from ..settings import Settings
from ..tools.builtin import HARNESS_TOOLS, SDK_NAMES
from ..tools.extension import Extension
from ..tools.jobs import Jobs, JobTool, RunCommandOrJob
from ..tools.mcp.servers import McpServers
from ..tools.questions import AskQuestion
from ..tools.skills.catalogue import ReadSkill, Skills
from ..tools.skills.files import Skill
from ..tools.subagents import Delegate, Subagent
from ..values.secrets.redaction import is_secret_name
from .hooks import Hooks
from .instructions import system_prompt
from .permissions.policy import Policy, Rule, Verdict
from .permissions.replay_grants import Grants
from .permissions.workspace import Workspace
from .results import SET_RESULT
from .runtime import Runtime
from .tools import Tool

MAX_TOOLS = 480  # Gemini takes 512, the built-in ones included
# What a small model can handle, beside the tools that the user added.
_LIGHT_TOOLS = {"run_python"}


@dataclass(frozen=True)
class Brief:
    """What one turn works with. Changes made while it runs wait for the next."""

    settings: Settings
    system: str
    tools: Mapping[str, Tool]
    name: str = ""  # of a subagent
    light: bool = False
    recorded: bool = True  # whether the turn is kept for replay, and may be served by one


class Agent:
    def __init__(self, runtime: Runtime, folder: Path, settings: Settings) -> None:
        self.runtime = runtime
        self.settings = settings
        self.secrets = runtime.secrets
        self.workspace = Workspace(folder, runtime.closed)
        self.recordings = runtime.recordings(self.workspace.root)
        self.policy = Policy(settings)
        self.hooks = Hooks()
        self.budget = Budget()
        self.grants = Grants()
        self.functions: dict[str, Tool] = {}
        self.subagents: dict[str, Subagent] = {}
        self.mcp = McpServers(self.workspace, self.secrets)
        self.skills = Skills(self.workspace, runtime.closed)
        self.jobs = Jobs()
        self.extensions: list[Extension] = [self.jobs, self.skills, self.mcp]
        # Given by the place that the agent lives in.
        self.place_tools: list[Tool] = []
        self.place_instructions = ""
        self.namespace: Mapping[str, Any] = {}
        # What this process has spent and sent.
        self.usage: dict[tuple[str, str], Usage] = {}  # by model and subagent
        self.calls: Counter[tuple[str, str]] = Counter()
        self.last_request: tuple[str, Json] | None = None

    def tools(self) -> dict[str, Tool]:
        """Every tool, on or off. Those that change least come first, for the prompt cache."""
        commands = RunCommandOrJob(self.jobs)
        harness = [commands if tool.name == commands.name else tool for tool in HARNESS_TOOLS]
        ours = [*harness, AskQuestion(), *self.place_tools, Delegate(self.subagents)]
        added = [tool for extension in self.extensions for tool in extension.tools()]
        found: dict[str, Tool] = {}
        for tool in (*ours, *added, *(tool for _, tool in sorted(self.functions.items()))):
            found.setdefault(tool.name, tool)
        return found

    def tool(self, name: str) -> Tool:
        tools = self.tools()
        if found := tools.get(SDK_NAMES.get(name, name)):
            return found
        raise unknown("tool", name, tools)

    def add_function(self, tool: Tool) -> None:
        if tool.name not in self.functions:
            if tool.name in {*self.tools(), *SDK_NAMES, SET_RESULT}:
                raise UsageError(
                    f"{tool.name} is the name of a built-in tool. Rename the function, or use "
                    f'@tool(name="my_{tool.name}").'
                )
            if len(self.functions) >= MAX_TOOLS:
                raise LimitError(f"The limit is {MAX_TOOLS} tools. Remove some first.")
        self.functions[tool.name] = tool

    def add_rule(
        self,
        decision: Verdict,
        tool: str,
        pattern: str = "",
        when: Callable[..., Any] | None = None,
    ) -> Rule:
        if not (tool.startswith("mcp:") or set(tool) & set("*?[")):
            tool = self.tool(tool).name  # a mistyped `deny` would protect nothing
        rule = Rule(decision, tool, pattern, when)
        self.policy.add(rule)
        return rule

    def why_off(self, tool: Tool, settings: Settings) -> str:
        """Why the model is not offered this tool, if it is not."""
        if tool.name in (SDK_NAMES.get(name, name) for name in settings.disabled_tools):
            return "disabled"
        if is_light(settings) and tool.kind == "built-in" and tool.name not in _LIGHT_TOOLS:
            return "lightweight mode"
        if tool.gemini_only and not is_gemini(settings.model):
            return "needs Gemini"
        if tool.interactive and settings.behaviour == "autonomous":
            return "autonomous behaviour"
        if isinstance(tool, JobTool) and "run_command" in settings.disabled_tools:
            return "needs run_command"
        return ""

    def brief(
        self, settings: Settings, depth: int = 0, skills: Mapping[str, Skill] | None = None
    ) -> Brief:
        """`skills` stand in for the agent's own."""
        light = is_light(settings)
        tools = {
            name: tool
            for name, tool in self.tools().items()
            if not self.why_off(tool, settings)
            and not (depth and tool.interactive)
            and not (depth >= settings.max_depth and isinstance(tool, Delegate))
            and not (depth and name == "run_workflow")
        }
        sections = [] if light else [extension.instructions() for extension in self.extensions]
        reader = self.skills.reader(self.skills.found if skills is None else skills)
        if ReadSkill.name in tools and reader.skills:
            tools[reader.name] = reader
            sections.append(reader.catalogue)
        else:
            tools.pop(reader.name, None)
        system = system_prompt(settings, self.workspace, light, self.place_instructions, sections)
        return Brief(settings, system, tools, light=light)

    def command_environment(self) -> dict[str, str]:
        """The environment without its secrets, and with what the user has added."""
        kept = {
            name: value
            for name, value in dict(os.environ).items()
            if name not in KEY_VARIABLES and not is_secret_name(name)
        }
        return kept | self.settings.command_env

    def launch(self) -> Launch:
        folders = tuple(map(str, self.workspace.folders))
        settings = self.settings
        return Launch(
            folders, self.command_environment(), settings.command_timeout, settings.sandbox
        )

    def learn_secrets(self) -> None:
        for mapping in (os.environ, self.settings.command_env, self.namespace):
            self.secrets.learn(mapping)

    async def close(self) -> None:
        for extension in self.extensions:
            await extension.close()


def is_light(settings: Settings) -> bool:
    return (
        is_local(settings.model) if settings.lightweight == "auto" else settings.lightweight == "on"
    )
