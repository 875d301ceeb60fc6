"""Where a turn's events go: into its fold, and to its host."""

from dataclasses import replace

from ..models.wire import Json, Provider, Usage
from .agent import Agent
from .events import Drafted, Event, Notice, Retracted, Spent, Text, Thought, ToolCall, Waiting
from .host import Host
from .turn import Fold


class Reporter:
    def __init__(self, agent: Agent, host: Host, subagent: str = "") -> None:
        self.fold = Fold()
        self._agent, self._host, self._subagent = agent, host, subagent
        self._warned: set[str] = set()

    def show(self, event: Event) -> None:
        if isinstance(event, ToolCall):
            redact = self._agent.secrets.redact
            event = replace(event, summary=redact(event.summary), detail=redact(event.detail))
        self.fold.add(event)
        self._host.show(event)

    def warn(self, message: str) -> None:
        """Each warning is given once in a turn."""
        if message not in self._warned:
            self._warned.add(message)
            self.show(Notice(message, warning=True))

    def spent(self, model: str, usage: Usage) -> None:
        agent, spender = self._agent, (model, self._subagent)
        agent.usage[spender] = agent.usage.get(spender, Usage()) + usage
        agent.calls[spender] += 1
        self.show(Spent(model, usage, self._subagent))

    def sending(self, provider: Provider, request: Json) -> None:
        self._agent.last_request = (f"{provider.name} at {provider.address}", request)
        if disclosure := self._agent.runtime.disclosure(provider):
            self.warn(disclosure)


class SideListener:
    """Hears a request on the side, whose text is no part of the answer."""

    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter

    def text(self, text: str, thought: bool) -> None:
        pass

    def draft(self, piece: str, name: str) -> None:
        pass

    def retract(self, length: int) -> None:
        pass

    def wait(self, reason: str, seconds: float) -> None:
        self._reporter.show(Waiting(reason, seconds))

    def warn(self, message: str) -> None:
        self._reporter.warn(message)

    def spent(self, model: str, usage: Usage) -> None:
        self._reporter.spent(model, usage)

    def sending(self, provider: Provider, request: Json) -> None:
        self._reporter.sending(provider, request)


class AnswerListener(SideListener):
    """Shows a reply as it comes. `pieces` is its text so far, which a stopped turn keeps."""

    def __init__(self, reporter: Reporter) -> None:
        super().__init__(reporter)
        self.pieces: list[str] = []

    def text(self, text: str, thought: bool) -> None:
        if text and thought:
            self._reporter.show(Thought(text))
        elif text:
            self.pieces.append(text)
            self._reporter.show(Text(text))

    def draft(self, piece: str, name: str) -> None:
        self._reporter.show(Drafted(piece, name))

    def retract(self, length: int) -> None:
        if length:
            self.pieces.clear()
            self._reporter.show(Retracted(length))
