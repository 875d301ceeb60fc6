"""One harness process joined to the relay. What it asks is passed to a trajectory or a call."""

import asyncio
import itertools
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from ..errors import HarnessError, UsageError
from ..models.wire import Json
from . import frames
from .process import Process
from .relay import Relay, RequestHandler
from .slowdown import Slowdown
from .trajectory import HandedCall, Trajectory

_PING_SECONDS = 2
_STEP_SECONDS = 20  # for what the harness does by itself, between a reply and its next request

_RECENT_TURNS = 6
_RECENT_STEPS = 20
# What the others take is the time of a program or a network, and no measure of the harness.
_QUICK_TOOLS = ("view_file", "list_dir", "write_to_file", "replace_file_content")

OnAgent = Callable[[Trajectory], None]


class HarnessLostError(HarnessError):
    """The process ended or froze. Another can take its place."""


@dataclass(frozen=True)
class HarnessResult:
    """What one of the harness's own tools gave."""

    response: Json  # a `functionResponse`
    data_folder: Path  # where the harness saves what it finds too long for that


class HarnessConnection:
    def __init__(self, relay: Relay, launch: frames.Launch) -> None:
        self.process = Process()
        self.main = Trajectory(self._issue)
        self._relay, self._launch = relay, launch
        self._token = ""
        self._reader: asyncio.Task[None] | None = None
        self._idle = asyncio.Event()
        self._trajectories: dict[str, Trajectory] = {}
        self._calls: dict[str, HandedCall] = {}
        self._call_numbers = itertools.count(1)
        self._on_tool_request: RequestHandler | None = None
        self._one_tool_request = asyncio.Lock()
        self._on_agent: OnAgent | None = None
        self._announced: str | None = None
        self._starts = Slowdown(_RECENT_TURNS)  # from a prompt to its first request
        self._steps = Slowdown(_RECENT_STEPS)  # from our last word on a call to the next request
        self._slow_calls = 0  # that are under way

    @property
    def alive(self) -> bool:
        return self._reader is not None and not (self._reader.done() or self._reader.cancelling())

    @property
    def has_slowed(self) -> bool:
        return self._starts.is_evident or self._steps.is_evident

    async def start(self) -> None:
        await self.process.spawn(self._launch)
        url, self._token = await self._relay.open(self._on_request)
        await self.process.configure(self._launch, url, self._token)
        self._reader = asyncio.create_task(self._read())
        self._idle.set()

    def announce(self, prompt: str) -> None:
        """Start a turn whose `begin` is soon to come, if the harness is free."""
        if self._idle.is_set():
            self._send_prompt(prompt)
            self._announced = prompt

    def withdraw(self) -> None:
        """End a turn that was announced and has not begun."""
        if self._announced is not None:
            self._announced = None
            self.main.end([{"text": "It was withdrawn."}])

    async def begin(self, prompt: str) -> None:
        """Start a turn, and wait until the harness asks for its first reply."""
        if prompt != self._announced:
            self.withdraw()
            await self.wait(self._idle)
            self._send_prompt(prompt)
        self._announced = None
        try:
            await self.wait(self.main.asking)
        except asyncio.CancelledError:
            self.main.end([{"text": "Stopped."}])
            raise

    async def run_tool(
        self,
        trajectory: Trajectory,
        parts: list[Json],
        name: str,
        arguments: Json,
        on_request: RequestHandler | None = None,
        on_agent: OnAgent | None = None,
    ) -> HarnessResult:
        """Reply with an approved call of one of the harness's tools, and wait for its result.

        A search or an image makes a request of its own, and a workflow starts agents.
        """
        async with self._listening(on_request, on_agent):
            (call,) = trajectory.reply(parts, [(name, arguments)])
            call.decide()
            is_slow = name not in _QUICK_TOOLS
            self._slow_calls += is_slow
            try:
                await self.wait(trajectory.asking, limit=None)
            except asyncio.CancelledError:
                self.kill()  # a halt takes seconds, and spares what a command has detached
                raise
            except HarnessLostError:
                if not call.gate_asked.is_set():
                    raise
                raise UsageError(
                    "The harness ended during this call, which may or may not have taken effect.",
                    "check before you repeat it",
                ) from None
            finally:
                self._slow_calls -= is_slow
        results = (part["functionResponse"] for part in trajectory.message if "text" not in part)
        return HarnessResult(next(results, {}), self.process.data_folder)

    async def wait(self, event: asyncio.Event, limit: float | None = _STEP_SECONDS) -> None:
        """Wait for what the harness should bring about, unless it dies or freezes first."""
        assert self._reader
        if event.is_set() and self.alive:
            return
        task, started = asyncio.create_task(event.wait()), time.monotonic()
        try:
            while self.alive:
                await asyncio.wait(
                    (task, self._reader), timeout=_PING_SECONDS, return_when="FIRST_COMPLETED"
                )
                if event.is_set():
                    return
                overdue = limit is not None and time.monotonic() - started > limit
                if overdue or not await self.process.responds():
                    break
        finally:
            task.cancel()
        cause = "stopped responding" if self.alive else "ended"
        self.kill()
        raise HarnessLostError(f"The harness {cause} unexpectedly.", "run the prompt again")

    def kill(self) -> None:
        if self._reader:
            self._reader.cancel()
        self.process.kill()

    async def stop(self) -> None:
        self._relay.shut(self._token)
        self.kill()
        await self.process.stop()

    @asynccontextmanager
    async def _listening(
        self, on_request: RequestHandler | None, on_agent: OnAgent | None
    ) -> AsyncIterator[None]:
        if on_request:
            # A tool's request does not say whose it is, and a workflow's agents run at once.
            async with self._one_tool_request:
                self._on_tool_request = on_request
                try:
                    yield
                finally:
                    self._on_tool_request = None
        elif on_agent:
            self._on_agent = on_agent
            try:
                yield
            finally:
                self._on_agent = None
        else:
            yield

    def _send_prompt(self, prompt: str) -> None:
        self._idle.clear()
        self._calls.clear()
        self.main.begin()
        self._starts.start()
        self.process.send(frames.user_input(prompt))

    def _send_about_call(self, frame: frames.Frame) -> None:
        if not self._slow_calls:
            self._steps.start()
        self.process.send(frame)

    def _issue(self) -> HandedCall:
        call = HandedCall(f"call-{next(self._call_numbers)}", self._send_about_call)
        self._calls[call.id] = call
        return call

    async def _on_request(self, request: Json) -> Json | None:
        session = request.get("sessionId")
        if session is None:
            return await self._on_tool_request(request) if self._on_tool_request else None
        self._starts.stop()
        self._steps.stop()
        if not self._trajectories:
            self._trajectories[session] = self.main
        if session not in self._trajectories:
            if self._on_agent is None:
                return None
            self._trajectories[session] = Trajectory(self._issue)
            self._on_agent(self._trajectories[session])
        return await self._trajectories[session].on_request(request)

    async def _read(self) -> None:
        async for event in self.process.events():
            match event:
                case frames.GateQuestion(question, call) if call in self._calls:
                    self._calls[call].on_question(question)
                case frames.GateQuestion(question):
                    self.process.send(frames.gate_answer(question, "No such call was made."))
                case frames.ToolCalled(call) if call in self._calls:
                    self._calls[call].on_tool_call()
                case frames.Idle(error=""):
                    self._idle.set()
                case frames.Idle():
                    return  # after an error the harness closes its socket
