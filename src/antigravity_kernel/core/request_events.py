"""What the pipeline tells of a request, as a turn's events."""

from typing import TYPE_CHECKING

from ..models.wire import Json, Provider, Usage
from .events import Retracted, Spent, Text, Thought, Waiting

if TYPE_CHECKING:
    from .run import Run


class RequestEvents:
    """`shown` collects the answer so far. Without it, the text is kept quiet."""

    def __init__(self, run: "Run", shown: list[str] | None) -> None:
        self._run, self._shown = run, shown

    def text(self, text: str, thought: bool) -> None:
        if self._shown is not None and text:
            if not thought:
                self._shown.append(text)
            self._run.show(Thought(text) if thought else Text(text))

    def retract(self, length: int) -> None:
        if self._shown is not None and length:
            self._shown.clear()
            self._run.show(Retracted(length))

    def wait(self, reason: str, seconds: float) -> None:
        self._run.show(Waiting(reason, seconds))

    def warn(self, message: str) -> None:
        self._run.warn(message)

    def spent(self, model: str, usage: Usage) -> None:
        agent, key = self._run.agent, (model, self._run.brief.name)
        agent.usage[key] = agent.usage.get(key, Usage()) + usage
        agent.calls[key] += 1
        self._run.show(Spent(model, usage, self._run.brief.name))

    def sending(self, provider: Provider, request: Json) -> None:
        self._run.agent.last_request = (f"{provider.name} at {provider.address}", request)
        if disclosure := self._run.agent.runtime.disclosure(provider):
            self._run.root.warn(disclosure)
