"""The user's functions that run at points in a turn, and may steer it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from ..errors import UsageError, unknown
from .host import Host
from .tools import Context

T = TypeVar("T")

# For each event: the arguments that a hook may take, and what its return value does.
EVENTS = {
    "session_start": ((), "nothing"),
    "session_end": ((), "nothing"),
    "pre_turn": (("prompt",), "text replaces the prompt; `Deny` or False refuses it"),
    "post_turn": (("turn",), "nothing"),
    "pre_tool": (("call",), "a dictionary replaces the arguments; `Deny` or False refuses"),
    "post_tool": (("call",), "a value replaces the result; `Deny` or False withholds it"),
    "tool_error": (("call", "error"), "a value is the result in place of the error"),
    "question": (("questions",), "a list with an answer for each is given in place of the user's"),
    "compaction": (("summary",), "nothing"),
    "stop": (("answer",), "text tells the agent to go on, and why"),
}


@dataclass(frozen=True)
class Deny:
    """What a hook returns to refuse, with a reason for the model and the user."""

    reason: str = ""


class Hook:
    def __init__(self, event: str, function: Callable[..., Any]) -> None:
        if event not in EVENTS:
            raise unknown("hook", event, EVENTS)
        offered = EVENTS[event][0]
        self.event, self.function = event, function
        self.name: str = getattr(function, "__qualname__", type(function).__name__)
        try:
            given = list(inspect.signature(function).parameters.values())
        except (TypeError, ValueError):
            raise UsageError(f"A hook must be a function, and {function!r} is not.") from None
        self._contexts = [p.name for p in given if p.annotation in (Context, "Context")]
        rest = [p for p in given if p.name not in self._contexts and p.kind is not p.VAR_KEYWORD]
        if any(
            p.default is p.empty and p.kind is not p.VAR_POSITIONAL for p in rest[len(offered) :]
        ):
            raise UsageError(
                f"{self.name} takes too many arguments. A {event} hook may take "
                f"({', '.join(offered)}), and one annotated with Context."
            )
        self._parameters = rest[: len(offered)]

    def bind(self, values: tuple[object, ...], context: Context) -> Callable[[], Any]:
        keywords: dict[str, object] = dict.fromkeys(self._contexts, context)
        if any(p.kind is not p.POSITIONAL_OR_KEYWORD for p in self._parameters):
            return partial(self.function, *values[: len(self._parameters)], **keywords)
        keywords |= {p.name: value for p, value in zip(self._parameters, values, strict=False)}
        return partial(self.function, **keywords)


class Hooks:
    def __init__(self) -> None:
        self._hooks: dict[tuple[str, object], Hook] = {}

    def add(self, event: str, function: Callable[..., Any]) -> None:
        """A function of the same name replaces the earlier one, as when its cell runs again."""
        hook = Hook(event, function)
        # Lambdas all have one name, so they are told apart by their code.
        self._hooks[event, function.__code__ if "<lambda>" in hook.name else hook.name] = hook

    def remove(self, target: object) -> None:
        """Remove hooks by function, function name or event."""
        gone = [k for k, h in self._hooks.items() if target in (h.function, h.name, h.event)]
        if not gone:
            name = getattr(target, "__qualname__", str(target))
            raise unknown("hook", name, (hook.name for hook in self._hooks.values()))
        for key in gone:
            del self._hooks[key]

    def of(self, event: str | None = None) -> list[Hook]:
        return [hook for hook in list(self._hooks.values()) if event in (None, hook.event)]


class HookRefusal(Exception):
    """A hook said no, or raised `error`."""

    def __init__(self, hook: str, reason: str = "", error: Exception | None = None) -> None:
        self.hook, self.reason, self.error = hook, reason, error


@dataclass(frozen=True)
class HookRunner:
    """Runs a turn's hooks on its host."""

    hooks: Hooks
    context: Context
    host: Host
    warn: Callable[[str], None]

    async def notify(self, event: str, *values: object) -> None:
        for hook in self.hooks.of(event):
            await self._run_or_warn(hook, values)

    async def first_answer(self, event: str, *values: object) -> Any:
        """What the first hook that has something to say returns."""
        for hook in self.hooks.of(event):
            if (answer := await self._run_or_warn(hook, values)) is not None:
                return answer
        return None

    async def review(
        self, event: str, value: T, shown: Callable[[T], object], revised: Callable[[T, object], T]
    ) -> T:
        """Pass a value through each hook in turn. It fails closed, with a `HookRefusal`."""
        for hook in self.hooks.of(event):
            try:
                answer = await self._run(hook, (shown(value),))
                if answer is not False and not isinstance(answer, Deny):
                    value = revised(value, answer)
                    continue
            except Exception as error:
                raise HookRefusal(hook.name, error=error) from None
            raise HookRefusal(hook.name, getattr(answer, "reason", ""))
        return value

    async def _run_or_warn(self, hook: Hook, values: tuple[object, ...]) -> Any:
        try:
            return await self._run(hook, values)
        except Exception as error:
            self.warn(f"The hook {hook.name} raised {error!r}.")
            return None

    async def _run(self, hook: Hook, values: tuple[object, ...]) -> Any:
        return await self.host.call(hook.bind(values, self.context))
