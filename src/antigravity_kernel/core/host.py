"""What a conversation needs from the place that it runs in."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from .events import Event, ToolCall


@dataclass(frozen=True)
class Approval:
    """A request to run one call, or all those of a replay."""

    title: str  # "Run this command?"
    calls: tuple[ToolCall, ...]
    notes: tuple[str, ...] = ()  # why it asks, and what the call would overwrite
    always: str = ""  # what "Always allow" would cover; empty if it is not on offer
    editable: bool = False  # whether the user may change the call's `detail` first
    # The notes for the detail as the user has changed it. It may be called from any thread.
    review: Callable[[str], tuple[str, ...]] | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Decision:
    choice: Literal["allow", "always", "deny"]
    reason: str = ""  # for the model, after a denial
    edited: str | None = None  # the detail as the user changed it


@dataclass(frozen=True)
class Question:
    """A question of the agent's. The user may always type an answer of their own."""

    text: str
    options: tuple[str, ...] = ()
    multiple: bool = False


# For each question, the options chosen and then any typed text. Empty if it was skipped.
Answers = list[list[str]]


class Host(Protocol):
    """Every method is called on the conversation's event loop, and must not block it."""

    def show(self, event: Event) -> None: ...

    async def approve(self, approval: Approval) -> Decision | None:
        """Ask the user. None means that nobody can answer."""

    async def ask(self, questions: list[Question]) -> Answers | None:
        """Ask the user. None means that nobody can answer."""

    async def call(self, function: Callable[[], Any]) -> Any:
        """Run the user's code where it belongs, and await its result if that is awaitable."""


class Forwarding:
    """A host that passes everything on to another. Subclasses change a part."""

    def __init__(self, host: Host) -> None:
        self._host = host

    def show(self, event: Event) -> None:
        self._host.show(event)

    async def approve(self, approval: Approval) -> Decision | None:
        return await self._host.approve(approval)

    async def ask(self, questions: list[Question]) -> Answers | None:
        return await self._host.ask(questions)

    async def call(self, function: Callable[[], Any]) -> Any:
        return await self._host.call(function)
