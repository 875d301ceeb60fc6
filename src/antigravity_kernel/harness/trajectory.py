"""One agent's loop in the harness: its requests for a reply, and the calls that it was given."""

import asyncio
from collections.abc import Callable, Sequence

from ..models.wire import Json
from . import frames
from .relay import whole_reply

_TURN_OVER = "The turn is over."


class HandedCall:
    """A call in the harness's hands. It asks the gate, and then runs the tool or calls us."""

    def __init__(self, id: str, send: Callable[[frames.Frame], None]) -> None:
        self.id = id
        self.gate_asked = asyncio.Event()
        self.tool_called = asyncio.Event()
        self._send = send
        self._question = ""
        self._refusal: str | None = None
        self._result: Json | None = None

    def on_question(self, question: str) -> None:
        if self.gate_asked.is_set():
            self._send(frames.gate_answer(question, "This call was asked about before."))
            return
        self._question = question
        self.gate_asked.set()
        if self._refusal is not None:
            self._send(frames.gate_answer(question, self._refusal))

    def decide(self, refusal: str = "") -> None:
        """Answer the gate's question, now or when it comes. The first decision holds."""
        if self._refusal is None:
            self._refusal = refusal
            if self.gate_asked.is_set():
                self._send(frames.gate_answer(self._question, refusal))

    def on_tool_call(self) -> None:
        self.tool_called.set()
        if self._result is not None:
            self._send(frames.tool_result(self.id, self._result))

    def respond(self, result: Json) -> None:
        """Give the tool's result, now or when it is called for. The first result holds."""
        if self._result is None:
            self._result = result
            if self.tool_called.is_set():
                self._send(frames.tool_result(self.id, result))


class Trajectory:
    def __init__(self, issue: Callable[[], HandedCall]) -> None:
        self.request: Json = {}  # the newest
        self.asking = asyncio.Event()  # set while that request waits for its reply
        self._issue = issue
        self._reply: asyncio.Future[Json] | None = None
        self._calls: list[HandedCall] = []
        self._last_reply: list[Json] = []

    @property
    def declarations(self) -> dict[str, Json]:
        groups = self.request.get("tools", ())
        return {tool["name"]: tool for group in groups for tool in group["functionDeclarations"]}

    @property
    def message(self) -> list[Json]:
        """The parts that the harness added last."""
        return list(self.request["contents"][-1]["parts"])

    async def on_request(self, request: Json) -> Json:
        if self._last_reply:
            return whole_reply(self._last_reply)
        self.request = request
        self._reply = asyncio.get_running_loop().create_future()
        self.asking.set()
        return await self._reply

    def reply(
        self, parts: Sequence[Json], calls: Sequence[tuple[str, Json]] = ()
    ) -> list[HandedCall]:
        """Answer the request that waits, with text and then calls, each a name and arguments."""
        self._calls = [self._issue() for _ in calls]
        requested = [
            {"functionCall": {"id": handed.id, "name": name, "args": arguments}}
            for handed, (name, arguments) in zip(self._calls, calls, strict=True)
        ]
        self.asking.clear()
        if self._reply and not self._reply.done():
            self._reply.set_result(whole_reply([*parts, *requested]))
        return self._calls

    def begin(self) -> None:
        self._last_reply = []

    def end(self, parts: list[Json]) -> None:
        """Refuse the calls that are still open, and make this the reply to the next request.

        A halt would do the same, but the harness ignores one that comes too early.
        """
        self._last_reply = parts
        for call in self._calls:
            call.decide(_TURN_OVER)
            call.respond({"error": _TURN_OVER})
        self.reply(parts)
