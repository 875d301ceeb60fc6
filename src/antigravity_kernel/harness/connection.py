"""One harness process joined to the relay: its requests for a model step, and its gate."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TypeVar

from ..errors import HarnessError
from ..models.wire import Json
from . import frames
from .process import Process
from .relay import Relay, RequestHandler

T = TypeVar("T")

_PING_SECONDS = 2
_BOOKKEEPING_SECONDS = 20


@dataclass
class Ticket:
    """Lets one approved call through the harness's gate, once."""

    id: str
    used: bool = False
    dispatched: asyncio.Event = field(default_factory=asyncio.Event)


class Trajectory:
    """One agent's loop in the harness. Between steps it waits for the answer to `request`."""

    def __init__(self, link: "HarnessConnection") -> None:
        self.link = link
        self.request: Json = {}
        self.arrivals: asyncio.Queue[tuple[Json, asyncio.Future[Json | None]]] = asyncio.Queue()
        self._reply: asyncio.Future[Json | None] | None = None

    @property
    def waiting(self) -> bool:
        return self._reply is not None and not self._reply.done()

    @property
    def declarations(self) -> dict[str, Json]:
        groups = self.request.get("tools", ())
        return {tool["name"]: tool for group in groups for tool in group["functionDeclarations"]}

    @property
    def message(self) -> list[Json]:
        """The parts that the harness added last."""
        return list(self.request["contents"][-1]["parts"])

    async def advance(self, limit: float | None = _BOOKKEEPING_SECONDS) -> None:
        self.request, self._reply = await self.link.wait(self.arrivals.get(), limit)

    def reply(self, part: Json) -> None:
        if self._reply and self.waiting:
            self._reply.set_result(response([part]))

    def hand(self, name: str, arguments: Json) -> Ticket:
        """Give the harness a call that has passed our gate."""
        ticket = self.link.issue()
        self.reply({"functionCall": {"id": ticket.id, "name": name, "args": arguments}})
        return ticket


class HarnessConnection:
    def __init__(self, relay: Relay, launch: frames.Launch) -> None:
        self.launch = launch
        self.process = Process()
        self.steps = 0
        # Set while a call runs that makes requests of its own: a search, an image, a workflow.
        self.side_door: RequestHandler | None = None
        self.side_lock = asyncio.Lock()
        self.on_agent: Callable[[Trajectory], None] | None = None
        self._relay = relay
        self._token = ""
        self.main = Trajectory(self)
        self._tracks: dict[str, Trajectory] = {}
        self._tickets: dict[str, Ticket] = {}
        self._numbers = itertools.count(1)
        self._idle = asyncio.Event()
        self._reader: asyncio.Task[None] | None = None

    @property
    def alive(self) -> bool:
        return self._reader is not None and not self._reader.done()

    async def start(self) -> None:
        url, self._token = await self._relay.open(self._door)
        await self.process.start(self.launch, url, self._token)
        self._reader = asyncio.create_task(self._read())
        self._idle.set()

    async def begin(self, prompt: str) -> Trajectory:
        if not self._idle.is_set():
            await self.wait(self._idle.wait(), _BOOKKEEPING_SECONDS)
        self._idle.clear()
        self._tickets.clear()
        self.steps += 1
        await self.process.send(frames.user_input(prompt))
        await self.main.advance()
        return self.main

    def issue(self) -> Ticket:
        self.steps += 1
        ticket = Ticket(f"call-{next(self._numbers)}")
        self._tickets[ticket.id] = ticket
        return ticket

    async def wait(self, event: Awaitable[T], limit: float | None) -> T:
        """Await what the harness should bring about, unless it dies or freezes first."""
        assert self._reader
        task, waited = asyncio.ensure_future(event), 0
        try:
            while True:
                await asyncio.wait(
                    (task, self._reader), timeout=_PING_SECONDS, return_when="FIRST_COMPLETED"
                )
                if task.done():
                    return task.result()
                waited += _PING_SECONDS
                if (
                    not self.alive
                    or (limit and waited > limit)
                    or not await self.process.responds()
                ):
                    cause = "stopped responding" if self.alive else "ended"
                    self._reader.cancel()
                    self.process.kill()
                    raise HarnessError(f"The harness {cause} unexpectedly. Run the prompt again.")
        finally:
            task.cancel()

    async def stop(self) -> None:
        self._relay.shut(self._token)
        if self._reader:
            self._reader.cancel()
        await self.process.stop()

    async def _door(self, model: str, request: Json) -> Json | None:
        session = request.get("sessionId")
        if session is None:
            return await self.side_door(model, request) if self.side_door else None
        if not self._tracks:
            self._tracks[session] = self.main
        if session not in self._tracks:
            if self.on_agent is None:
                return None
            self._tracks[session] = Trajectory(self)
            self.on_agent(self._tracks[session])
        reply: asyncio.Future[Json | None] = asyncio.get_running_loop().create_future()
        self._tracks[session].arrivals.put_nowait((request, reply))
        return await reply

    async def _read(self) -> None:
        async for event in self.process.events():
            match event:
                case frames.GateQuestion(request, call):
                    ticket = self._tickets.get(call)
                    allowed = ticket is not None and not ticket.used
                    if ticket:
                        ticket.used = True
                    await self.process.send(frames.gate_answer(request, allowed))
                case frames.Dispatch(call) if call in self._tickets:
                    self._tickets[call].dispatched.set()
                case frames.Idle(error=""):
                    self._idle.set()
                case frames.Idle():
                    return  # after an error the harness closes its socket


def response(parts: list[Json], **extra: object) -> Json:
    """A whole reply in Gemini's format."""
    content = {"role": "model", "parts": parts}
    return {"candidates": [{"content": content, "finishReason": "STOP", **extra}]}
