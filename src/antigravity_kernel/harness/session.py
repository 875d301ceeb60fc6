"""A conversation's harness process: started ahead of need, and kept for as long as it serves."""

import asyncio
import logging
import time
from contextlib import suppress

from ..errors import AgentError, HarnessError, UsageError
from .connection import HarnessConnection
from .frames import Launch
from .gate_proof import prove_gate_if_untested
from .process import START_SECONDS
from .relay import Relay

log = logging.getLogger(__name__)

_TRIES = 3


class HarnessSession:
    def __init__(self, relay: Relay) -> None:
        self._relay = relay
        self._launch: Launch | None = None
        self._starting: asyncio.Task[HarnessConnection] | None = None
        self._stopping: set[asyncio.Task[None]] = set()
        self._idle_timer: asyncio.TimerHandle | None = None
        self._closed = False

    @property
    def running(self) -> bool:
        """Whether a process is starting, or did start and has not been given back."""
        task = self._starting
        return task is not None and not (task.done() and (task.cancelled() or task.exception()))

    def prepare(self, launch: Launch, idle_timeout: float = 0) -> None:
        """Between turns, start a process unless a fit one runs or is on its way."""
        self._release_after(idle_timeout)
        if self._closed or (launch == self._launch and self._is_fit()):
            return
        self._stop_process()
        self._launch = launch
        self._starting = asyncio.create_task(self._start(launch))

    def announce(self, prompt: str) -> None:
        """Let a process that is ready take the prompt in, while its turn is being prepared."""
        if (connection := self._started) and self._is_fit():
            connection.announce(prompt)

    def withdraw(self) -> None:
        """End a turn that was announced, unless it has begun."""
        if connection := self._started:
            connection.withdraw()

    async def begin(self, launch: Launch, prompt: str) -> HarnessConnection:
        """A process that has taken the prompt, and asks for the first reply."""
        deadline = time.monotonic() + 1.5 * START_SECONDS  # one more try after a time-out
        tries = 0
        while True:
            self.prepare(launch)
            if self._starting is None:
                raise UsageError("This conversation is closed.", "start another")
            try:
                connection = await asyncio.shield(self._starting)
                await connection.begin(prompt)
                return connection
            except HarnessError as error:
                log.warning("%s", error)
                tries += 1
                if tries == _TRIES or time.monotonic() > deadline:
                    raise

    def release(self) -> None:
        """Give the process back. The next prompt starts another."""
        self._release_after(0)
        self._stop_process()

    async def close(self) -> None:
        self._closed = True
        self.release()
        await asyncio.gather(*self._stopping, return_exceptions=True)

    @property
    def _started(self) -> HarnessConnection | None:
        task = self._starting
        return task.result() if task and self.running and task.done() else None

    def _is_fit(self) -> bool:
        if connection := self._started:
            return connection.alive and not connection.has_slowed
        return self.running

    async def _start(self, launch: Launch) -> HarnessConnection:
        await prove_gate_if_untested(self._relay, launch)
        connection = HarnessConnection(self._relay, launch)
        try:
            await connection.start()
        except BaseException:
            await connection.stop()
            raise
        return connection

    def _stop_process(self) -> None:
        async def stop(starting: asyncio.Task[HarnessConnection]) -> None:
            starting.cancel()
            with suppress(asyncio.CancelledError, AgentError):
                await (await starting).stop()

        if self._starting:
            task = asyncio.create_task(stop(self._starting))
            self._stopping.add(task)
            task.add_done_callback(self._stopping.discard)
            self._starting = None

    def _release_after(self, seconds: float) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()
        loop = asyncio.get_running_loop()
        self._idle_timer = loop.call_later(seconds, self.release) if seconds else None
