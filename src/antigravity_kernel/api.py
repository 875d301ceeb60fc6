"""`agent` and `@tool`: the Python face of the notebook's one agent."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, overload

from .core.prompt import expected
from .errors import UsageError, unknown
from .notebook.extending import Place, ServerSet, SkillSet, chosen_skills
from .notebook.session import notebook_session, running_shell
from .system.interrupts import held

if TYPE_CHECKING:
    from pathlib import Path

    from .core.hooks import Hooks
    from .core.permissions.policy import Predicate
    from .core.turn import Turn
    from .models.wire import Json, Usage
    from .notebook.ask_and_map import Asker
    from .notebook.stream import Stream
    from .notebook.triggers.schedule import Task, Trigger, Triggers
    from .settings import Settings

F = TypeVar("F", bound=Callable[..., Any])
Tools = Sequence[Callable[..., Any] | str]
TRIGGER_TURNS = 100  # after which a forgotten trigger stops spending


class ToolSet:
    """`agent.tools`: iterate for the names that the model is offered."""

    @held()
    def add(
        self,
        function: F,
        *,
        name: str | None = None,
        description: str | None = None,
        schema: "Json | None" = None,
        confirm: bool = False,
    ) -> F:
        """Make a function a tool. `schema` replaces the JSON Schema taken from its signature."""
        from .tools.functions import FunctionTool

        options: dict[str, Any] = {"name": name, "description": description, "schema": schema}
        notebook_session.running.toolbox.add_function(
            FunctionTool(function, confirm=confirm, **options)
        )
        return function

    def remove(self, function: Callable[..., Any] | str) -> None:
        """Remove one of your tools, by function or by name."""
        notebook_session.running.toolbox.remove_function(function)

    def disable(self, *names: str) -> None:
        """Stop offering these tools to the model."""
        notebook_session.running.toolbox.disable(names)

    def enable(self, *names: str) -> None:
        """Offer these tools again."""
        notebook_session.running.toolbox.enable(names)

    def __iter__(self) -> Iterator[str]:
        running = notebook_session.running
        return iter(running.toolbox.offered(running.agent.settings, running.profile()))

    def __repr__(self) -> str:
        return f"<tools: {', '.join(self)}>"


class NotebookAgent:
    """The agent. `chat` joins the notebook's conversation; `ask` and `map` stand alone."""

    __slots__ = ()  # so that a mistyped `agent.model = ...` is an error
    tools = ToolSet()
    mcp = ServerSet()
    skills = SkillSet()

    @held()
    def chat(self, prompt: str, *objects: object, returns: Any = None) -> "Turn":
        """Do what a prompt cell does, and return the turn. With `returns`, read `turn.value`."""
        result = expected(returns, any_class=True)
        return notebook_session.chat.stream(_text(prompt), objects, result).wait()

    async def chat_async(self, prompt: str, *objects: object, returns: Any = None) -> "Turn":
        """`chat`, to be awaited."""
        result = expected(returns, any_class=True)
        return await notebook_session.chat.stream(_text(prompt), objects, result).wait_async()

    def stream(self, prompt: str, *objects: object, returns: Any = None) -> "Stream":
        """`chat` without the drawing: iterate over the events with `for` or `async for`."""
        from .notebook.ask_and_map import ApprovalsOnlyView

        view = ApprovalsOnlyView(notebook_session.shell)
        result = expected(returns, any_class=True)
        return notebook_session.chat.stream(_text(prompt), objects, result, view=view)

    @held()
    def ask(
        self,
        prompt: str,
        *objects: object,
        returns: Any = str,
        tools: Tools = (),
        instructions: str = "",
        **settings: object,
    ) -> Any:
        """One question, with all that is given here and no more. Other keywords are settings."""
        asker = _asker(returns, tools, instructions, settings)
        with asker.one(_text(prompt), objects) as bridge:
            bridge.wait()
        return asker.value(bridge)

    async def ask_async(
        self,
        prompt: str,
        *objects: object,
        returns: Any = str,
        tools: Tools = (),
        instructions: str = "",
        **settings: object,
    ) -> Any:
        """`ask`, to be awaited. Many can run at once."""
        asker = _asker(returns, tools, instructions, settings)
        with asker.one(_text(prompt), objects) as bridge:
            await bridge.wait_async()
        return asker.value(bridge)

    @held()
    def map(
        self,
        template: str,
        items: Any,
        *,
        returns: Any = str,
        tools: Tools = (),
        instructions: str = "",
        batch: int = 1,
        estimate: bool = False,
        with_errors: bool = False,
        **settings: object,
    ) -> Any:
        """`ask` about each item of a list or column (`{}`), or each row of a frame (`{column}`).

        `batch` rows share a request. `estimate` gives the requests, tokens and dollars, and sends
        nothing. `with_errors` gives each row's `error` beside its `value`. On Dask and Spark the
        result is lazy.
        """
        from .notebook.maps.dispatch import map_items
        from .notebook.maps.in_process import MapOptions

        asker = _asker(returns, tools, instructions, settings)
        options = MapOptions(returns, batch, with_errors)
        return map_items(asker, _text(template), items, options, estimate)

    def cancel(self) -> None:
        """Stop whatever the agent is doing. Any thread may call this."""
        for bridge in list(notebook_session.running.bridges):
            bridge.cancel()

    def allow(self, tool: str, pattern: str = "", *, when: "Predicate | None" = None) -> None:
        """Let a tool run unasked: always, for a matching command, path or host, or `when(call)`."""
        notebook_session.running.toolbox.add_rule("allow", tool, pattern, when)

    def confirm(self, tool: str, pattern: str = "", *, when: "Predicate | None" = None) -> None:
        """Ask before a tool runs."""
        notebook_session.running.toolbox.add_rule("confirm", tool, pattern, when)

    def deny(self, tool: str, pattern: str = "", *, when: "Predicate | None" = None) -> None:
        """Refuse a tool's calls."""
        notebook_session.running.toolbox.add_rule("deny", tool, pattern, when)

    def add_folder(self, folder: str | os.PathLike[str]) -> "Path":
        """Open another folder to the file tools."""
        path = notebook_session.running.agent.workspace.add(folder)
        notebook_session.running.prepare()
        return path

    def budget(self, **limits: float | None) -> None:
        """Limit dollars, model_calls, tool_calls or input_, output_ or total_tokens from now on."""
        notebook_session.running.agent.budget.set(**limits)

    def on(self, event: str) -> Callable[[F], F]:
        """Decorate a function to run it at a point in each turn, such as "pre_tool"."""
        from .core.hooks import EVENTS

        if not isinstance(event, str) or event not in EVENTS:
            raise unknown("hook", getattr(event, "__name__", str(event)), EVENTS)

        def register(function: F) -> F:
            self.hooks.add(event, function)
            return function

        return register

    def subagent(
        self,
        name: str,
        *,
        instructions: str = "",
        description: str = "",
        tools: Tools | None = None,
        skills: Sequence[Place] | None = None,
        model: str = "",
    ) -> None:
        """Name a subagent to delegate to. By default it has the agent's tools and skills."""
        from .notebook.ask_and_map import as_tool
        from .tools.subagents import Subagent

        running = notebook_session.running
        known = running.toolbox.functions.values()
        chosen = [(given, as_tool(running, given)) for given in tools or ()]
        # The agent's own tools go by name, so that they follow a redefinition.
        kept = tuple(t.name if isinstance(given, str) or t in known else t for given, t in chosen)
        taught = None if skills is None else chosen_skills(skills)
        running.toolbox.subagents[name] = Subagent(
            name, description, instructions, None if tools is None else kept, model, taught
        )

    def every(self, seconds: float, task: "Task", *, limit: int = TRIGGER_TURNS) -> "Trigger":
        """Send a prompt on a timer. A function in its place returns the prompt, or None to skip."""
        return _triggers().every(seconds, task, limit)

    def watch(self, path: Place, task: "Task", *, limit: int = TRIGGER_TURNS) -> "Trigger":
        """Like `every`, when a file, a folder or a glob's files change."""
        return _triggers().watch(path, task, limit)

    def trigger(self, task: "Task", *, limit: int = TRIGGER_TURNS) -> "Trigger":
        """Like `every`, when your code calls `fire` on what this returns."""
        return _triggers().manual(task, limit)

    def summary(self, kind: type) -> Callable[[F], F]:
        """Decorate a function that describes objects of this class to the model."""
        from .values.describe.summaries import register

        def decorate(function: F) -> F:
            register(kind, function)
            return function

        return decorate

    def reset(self) -> None:
        """Start an empty conversation. The old one stays in `%agent sessions`."""
        from .display import show_mark

        show_mark(notebook_session.chat.timeline.reset())

    @property
    def settings(self) -> "Settings":
        """Read or assign any setting: `agent.settings.thinking = "high"`."""
        return notebook_session.running.agent.settings

    @property
    def hooks(self) -> "Hooks":
        """`agent.hooks.remove(function)` removes one."""
        return notebook_session.running.agent.hooks

    @property
    def history(self) -> "list[Turn]":
        """The turns that the conversation keeps, oldest first."""
        return [_restored(entry.turn) for entry in notebook_session.chat.timeline.history()]

    @property
    def last(self) -> "Turn | None":
        """The latest turn."""
        last = notebook_session.chat.last
        return _restored(last) if last else next(reversed(self.history), None)

    @property
    def conversation_id(self) -> str:
        """The id under which `%agent sessions` lists this conversation."""
        return notebook_session.chat.timeline.journal.id

    @property
    def usage(self) -> "Usage":
        """The tokens and dollars that this process has spent."""
        from .models.wire import Usage

        return sum(list(notebook_session.running.agent.usage.values()), Usage())

    def __repr__(self) -> str:
        return "<Antigravity agent: see %agent help>"


def _restored(turn: "Turn") -> "Turn":
    from .core.restoring import restored_turn

    return restored_turn(turn, notebook_session.running.agent.secrets)


def _asker(returns: Any, tools: Tools, instructions: str, settings: dict[str, object]) -> "Asker":
    from .notebook.ask_and_map import Asker

    running, shell = notebook_session.running, notebook_session.shell
    return Asker(running, shell, expected(returns), tools, instructions, settings)


def _triggers() -> "Triggers":
    from .notebook.triggers.schedule import triggers_of

    return triggers_of(notebook_session.chat)


def _text(prompt: object) -> str:
    if not isinstance(prompt, str):
        raise UsageError(
            f"The prompt must be text, not {type(prompt).__name__}. Pass objects after it."
        )
    return prompt


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(
    *,
    name: str | None = ...,
    description: str | None = ...,
    schema: "Json | None" = ...,
    confirm: bool = ...,
) -> Callable[[F], F]: ...
def tool(function: Any = None, /, **options: Any) -> Any:
    """Make a function a tool, and leave it as it is. With `confirm=True` each call asks first."""
    if function is None:
        return lambda function: agent.tools.add(function, **options)
    return agent.tools.add(function, **options)


agent = NotebookAgent()

if shell := running_shell():
    from .magics import load

    load(shell)
