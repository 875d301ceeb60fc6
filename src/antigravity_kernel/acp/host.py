"""The client as the host of one turn."""

import inspect
import re
import uuid
from collections.abc import Awaitable, Callable, Iterable
from typing import Any
from urllib.parse import quote

from acp import RequestError, schema

from ..core.events import (
    Event,
    Item,
    Nested,
    Notice,
    Retracted,
    Sources,
    Text,
    Thought,
    ToolCall,
    Waiting,
)
from ..core.host import Approval, Decision, Question
from ..core.turn import Turn
from ..display.render.characters import one_line, printable
from ..display.render.markup import link_rows
from ..values.secrets.redaction import Secrets
from . import tool_updates
from .outbox import Outbox

# Puts a question to the client, and returns the id of the option that was chosen.
Permission = Callable[[schema.ToolCallUpdate, list[schema.PermissionOption]], Awaitable[str]]

RETRACTED = "The reply above broke off. Disregard it: the model is asked again."
_MARKUP = re.compile(r"[\\`*_<>\[\]!]")


class Editor:
    """With `final_only`, the one message of a turn is its answer, sent by `conclude`."""

    def __init__(
        self, outbox: Outbox, permission: Permission, secrets: Secrets, final_only: bool
    ) -> None:
        self._outbox, self._permission = outbox, permission
        self._secrets, self._final_only = secrets, final_only
        self._turn = uuid.uuid4().hex[:8]  # the core numbers calls within a turn
        self._calls: dict[str, ToolCall] = {}
        self._sent: dict[str, dict[str, Any]] = {}
        self._thought = 0  # characters of thought since the last of the answer

    def show(self, event: Event) -> None:
        match event:
            case ToolCall():
                self._show_call(event)
            case Nested(_, ToolCall() | Notice() | Sources() | Nested() as inner):
                self.show(inner)
            case Notice(text):
                self._remark(_plain(printable(text)))
            case Sources():
                for label, links in link_rows(event):
                    if links:
                        self._remark(f"{label}: " + ", ".join(_link(*link) for link in links))
            case _ if self._final_only:
                pass
            case Text(text):
                self._thought = 0
                self._outbox.write(schema.AgentMessageChunk, text)
            case Thought(text):
                self._thought += len(text)
                self._outbox.write(schema.AgentThoughtChunk, text)
            case Retracted(length):
                # The protocol cannot take text back.
                if length > self._thought:
                    self._remark(RETRACTED)
                else:
                    self._outbox.say(schema.AgentThoughtChunk, f"\n\n{RETRACTED}\n\n")
                self._thought = 0
            case Waiting(reason, seconds):
                wait = f"{_plain(printable(reason))} Trying again in {seconds:.0f} s.\n\n"
                self._outbox.say(schema.AgentThoughtChunk, wait)

    def conclude(self, turn: Turn) -> None:
        if self._final_only:
            self._outbox.say(schema.AgentMessageChunk, _after_last_call(turn.items))
        self._outbox.end_message()

    def recount(self, turn: Turn) -> None:
        """Show a turn that was saved."""
        self._outbox.say(schema.UserMessageChunk, turn.prompt or "(an attachment)")
        self._show_all(turn.items)
        self.conclude(turn)
        if turn.status != "done":
            self.show(Notice(turn.error or "Stopped."))

    async def approve(self, approval: Approval) -> Decision | None:
        first, *others = approval.calls
        # A question about a replay or an MCP server has no call of this turn behind it.
        running = (
            not others and first.id in self._calls and self._calls[first.id].name == first.name
        )
        id = f"{self._turn}-{first.id if running else uuid.uuid4().hex[:8]}"
        asked = tool_updates.question(id, approval, self._secrets)
        self._sent.pop(id, None)  # the question changes the title and content that the client has
        if not running:
            self._outbox.send(schema.ToolCallStart(**asked.model_dump(exclude_none=True)))
        await self._outbox.flush()
        try:
            choice = await self._permission(asked, tool_updates.choices(approval))
        except (RequestError, ConnectionError, ValueError):
            choice = ""
        allowed = choice == "allow" or (choice == "always" and bool(approval.always))
        if not running:
            status: schema.ToolCallStatus = "completed" if allowed else "failed"
            self._outbox.send(schema.ToolCallProgress(tool_call_id=id, status=status))
        if allowed:
            return Decision("allow" if choice == "allow" else "always")
        return Decision("deny") if choice else None

    async def ask(self, questions: list[Question]) -> None:
        """In a chat the agent asks in its answer, so it is not given the tool that comes here."""

    async def call(self, function: Callable[[], Any]) -> Any:
        result = function()
        return await result if inspect.isawaitable(result) else result

    def _remark(self, markdown: str) -> None:
        """A line of ours, set apart from the model's words."""
        kind = schema.AgentThoughtChunk if self._final_only else schema.AgentMessageChunk
        self._outbox.say(kind, f"\n\n> {markdown}\n\n")

    def _show_all(self, items: Iterable[Item]) -> None:
        for item in items:
            self.show(item)
            if isinstance(item, ToolCall):
                self._show_all(step for step in item.steps if isinstance(step, ToolCall))

    def _show_call(self, call: ToolCall) -> None:
        id = f"{self._turn}-{call.id}"
        fields, sent = tool_updates.described(id, call, self._secrets), self._sent.get(id, {})
        if call.id not in self._calls:
            self._outbox.send(schema.ToolCallStart(**fields))
        elif changed := {name: value for name, value in fields.items() if sent.get(name) != value}:
            changed["tool_call_id"] = id
            self._outbox.send(schema.ToolCallProgress(**changed))
        self._calls[call.id], self._sent[id] = call, fields


def _after_last_call(items: Iterable[Item]) -> str:
    texts: list[str] = []
    for item in items:
        if isinstance(item, ToolCall):
            texts.clear()
        elif isinstance(item, Text):
            texts.append(item.text)
    return "".join(texts)


def _plain(text: str) -> str:
    """One line in which a server's or a tool's words make no link, image or HTML."""
    return re.sub(r"[\\<\[]", r"\\\g<0>", " ".join(text.split()))


def _link(title: str, url: str) -> str:
    name = _MARKUP.sub(r"\\\g<0>", one_line(title or url))
    if not url.startswith(("https://", "http://")):
        return name
    return f"[{name}]({quote(url, safe=':/?#&=%+@,;', errors='replace')})"
