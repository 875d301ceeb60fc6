"""A conversation's harness session: started ahead of need, and replaced when it is lost."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from ..errors import AgentError, HarnessError, UsageError
from ..models.wire import Json
from . import frames
from .connection import HarnessConnection, Trajectory
from .process import START_SECONDS
from .relay import Relay

log = logging.getLogger(__name__)

# A harness gets slower and larger with every step, so a fresh one takes over now and then.
_STEPS_PER_PROCESS = 50
# The relay sends the whole text on. The harness's copy only fills its transcript.
_EXCERPT = 2000


class Loop:
    """The harness's loop for one turn. If the process dies, the turn goes on in another."""

    def __init__(
        self,
        track: Trajectory,
        reopen: Callable[[], Awaitable[Trajectory]] | None = None,
        relieved: Callable[[], bool] = lambda: False,
    ) -> None:
        self.track = track
        self._reopen, self._relieved = reopen, relieved
        self.behind: asyncio.Task[None] | None = None

    def meanwhile(self, bookkeeping: Awaitable[object]) -> None:
        """Let the harness come to its next request while the model is already being asked."""

        async def follow() -> None:
            try:
                await bookkeeping
            except HarnessError as error:  # `ensure` then finds the link dead
                log.warning("%s", error)

        self.behind = asyncio.create_task(follow())

    async def catch_up(self) -> None:
        if self.behind:
            await asyncio.wait([self.behind])  # which goes on if we are cancelled
            self.behind = None

    async def freshen(self) -> None:
        """Between calls, move on to a fresh process if one stands ready."""
        if self._relieved():
            await self.catch_up()
            await self._recover()

    async def call(self, name: str, arguments: Json) -> Json:
        """Have the harness run one of its tools, and return the `functionResponse`."""
        await self.ensure()
        ticket = self.track.hand(name, arguments)
        try:
            await self.track.advance(limit=None)
        except HarnessError:
            await self._recover()
            if not ticket.used:
                return await self.call(name, arguments)
            raise UsageError(
                "The harness ended during this call, which may or may not have taken effect. "
                "Check before you repeat it."
            ) from None
        results = (part["functionResponse"] for part in self.track.message if "text" not in part)
        return next(results, {})

    async def dispatch(self, work: Callable[[], Awaitable[None]]) -> None:
        """Make a step of our own tools: `work` runs, once, when the harness calls for them."""
        await self.ensure()
        ticket, link = self.track.hand(frames.DISPATCHER, {}), self.track.link
        try:
            await link.wait(ticket.dispatched.wait(), limit=20)
        except HarnessError:
            await self._recover()
            return await self.dispatch(work)
        await work()
        await link.process.send(frames.dispatched(ticket.id))
        self.meanwhile(self.track.advance())

    async def ensure(self) -> None:
        """Have the harness waiting for its next step."""
        await self.catch_up()
        if not (self.track.link.alive and self.track.waiting):
            await self._recover()

    async def _recover(self) -> None:
        if self._reopen is None:
            raise HarnessError("The harness ended during a workflow. Run the prompt again.")
        self.track = await self._reopen()


class Session:
    def __init__(self, relay: Relay) -> None:
        self._relay = relay
        self._link: HarnessConnection | None = None
        self._successor: tuple[frames.Launch, asyncio.Task[HarnessConnection]] | None = None
        self._stopping: set[asyncio.Task[None]] = set()
        self._ending: asyncio.Task[None] | None = None  # of the last turn
        self._idle_timer: asyncio.TimerHandle | None = None
        self._in_turn = self._closed = False

    @property
    def running(self) -> bool:
        return (self._link is not None and self._link.alive) or self._successor is not None

    def prepare(self, launch: frames.Launch, idle_timeout: float = 0) -> None:
        """Start a process in the background, unless a fit one runs or is on its way."""
        self._give_back_after(idle_timeout)
        if self._successor and self._successor[0] != launch:
            self._drop_successor()
        fit = self._link and self._fits(launch) and self._link.steps < _STEPS_PER_PROCESS
        if not (fit or self._successor or self._closed):
            task = asyncio.create_task(self._start(launch))
            task.add_done_callback(self._on_started)
            self._successor = (launch, task)

    async def begin(self, launch: frames.Launch, prompt: str) -> Loop:
        lives = 4

        async def obtain() -> HarnessConnection:
            nonlocal lives
            deadline = time.monotonic() + 1.5 * START_SECONDS  # one more try after a time-out
            while True:
                lives -= 1
                try:
                    if lives < 0:
                        raise HarnessError(
                            "The harness keeps ending. Run `antigravity-kernel doctor`."
                        )
                    return await self._current(launch)
                except HarnessError as error:
                    log.warning("%s", error)
                    self._retire()
                    if lives <= 0 or time.monotonic() > deadline:
                        raise

        async def replace() -> Trajectory:
            while True:
                self._retire()
                link = await obtain()
                with suppress(HarnessError):
                    return await link.begin(_excerpt(prompt))

        def relieved() -> bool:
            nonlocal lives
            if self._link and self._link.steps >= _STEPS_PER_PROCESS:
                self.prepare(launch)
            lives += self._relieved  # that change is no failure
            return self._relieved

        if self._ending:
            await asyncio.wait([self._ending])
        link = await obtain()
        self._in_turn = True
        loop = Loop(link.main, replace, relieved)
        loop.meanwhile(link.begin(_excerpt(prompt)))
        return loop

    def end(self, loop: Loop, answer: str) -> None:
        async def later() -> None:
            await loop.catch_up()
            self.end(loop, answer)

        if loop.behind:
            self._ending = self._in_background(later())
            return
        self._in_turn = False
        if loop.track.waiting and not self._relieved:
            loop.track.reply({"text": _excerpt(answer)})
        else:
            self._retire()  # which ends a command too, if the turn was stopped in the middle of one

    def release(self) -> None:
        """Give the process back. The next prompt starts another."""
        self._give_back_after(0)
        self._drop_successor()
        self._retire()

    async def close(self) -> None:
        self._closed = True
        self.release()
        await asyncio.gather(*self._stopping, return_exceptions=True)

    @property
    def _relieved(self) -> bool:
        """Whether the next process is ready. The prompt that needs one reports a failed start."""
        task = self._successor and self._successor[1]
        return bool(task and task.done() and not task.cancelled() and not task.exception())

    def _on_started(self, _: object) -> None:
        if self._relieved and not self._in_turn:
            self._retire()

    def _fits(self, launch: frames.Launch) -> bool:
        return self._link is not None and self._link.alive and self._link.launch == launch

    async def _current(self, launch: frames.Launch) -> HarnessConnection:
        self.prepare(launch)
        if self._successor and (self._successor[1].done() or not self._fits(launch)):
            task = self._successor[1]
            await asyncio.wait([task])  # which, if we are cancelled, leaves it to the next prompt
            self._successor = None
            self._retire()
            self._link = task.result()
        if self._link is None:
            raise UsageError("This conversation is closed. Start another.")
        return self._link

    async def _start(self, launch: frames.Launch) -> HarnessConnection:
        link = HarnessConnection(self._relay, launch)
        try:
            await link.start()
            # A process's first turn is slow, so it is spent before anyone waits for it.
            (await link.begin(".")).reply({"text": "."})
        except BaseException:
            await link.stop()
            raise
        return link

    def _retire(self) -> None:
        if link := self._link:
            self._link = None
            link.process.kill()
            self._in_background(link.stop())

    def _drop_successor(self) -> None:
        async def drop(task: asyncio.Task[HarnessConnection]) -> None:
            task.cancel()
            with suppress(asyncio.CancelledError, AgentError):
                await (await task).stop()

        if self._successor:
            self._in_background(drop(self._successor[1]))
            self._successor = None

    def _in_background(self, work: Awaitable[None]) -> asyncio.Task[None]:
        task = asyncio.ensure_future(work)
        self._stopping.add(task)
        task.add_done_callback(self._stopping.discard)
        return task

    def _give_back_after(self, seconds: float) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()
        loop = asyncio.get_running_loop()
        self._idle_timer = loop.call_later(seconds, self.release) if seconds else None


def _excerpt(text: str) -> str:
    # The harness drops a frame that has a lone surrogate, and asks again after an empty reply.
    return text.strip()[:_EXCERPT].encode(errors="replace").decode() or "."
