"""Running the user's code on the kernel's thread while no cell is, and keeping what it shows."""

import asyncio
import inspect
import signal
import types
from collections.abc import Callable, Coroutine, Generator, Iterator
from contextlib import contextmanager
from typing import Any

from ...jupyter.capture import Capture
from ...jupyter.frontend import unattended
from ..cell_log import CellLog

_KEPT_CHARS = 2000
_KEPT_IMAGES = 2
_POLL_SECONDS = 0.05


class BetweenCells:
    """Its coroutines belong on the kernel's loop. `on_interrupt` hears the user's interrupt."""

    def __init__(self, shell: Any, cell_log: CellLog, on_interrupt: Callable[[], None]) -> None:
        self.printed = Capture(
            shell, everything=True, kept_chars=_KEPT_CHARS, kept_images=_KEPT_IMAGES
        )
        self._shell, self._cell_log, self._on_interrupt = shell, cell_log, on_interrupt

    async def lull(self) -> None:
        """Wait until no cell has run for a moment, so as not to cut into a Run All."""
        while True:
            count = self._shell.execution_count
            await asyncio.sleep(4 * _POLL_SECONDS)
            if not self._cell_log.current and count == self._shell.execution_count:
                return

    async def run(self, function: Callable[[], Any]) -> Any:
        async def whole() -> Any:
            try:
                value = function()
                return await value if inspect.isawaitable(value) else value
            finally:
                self._shell.events.trigger("post_execute")  # or the next cell draws its figures

        while self._cell_log.current:  # one that awaits lets the loop turn
            await asyncio.sleep(_POLL_SECONDS)
        return await self._stepped(whole())

    @types.coroutine
    def _stepped(self, work: Coroutine[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """A cell may start wherever the code awaits, so the streams are ours only step by step."""
        resume: Callable[[Any], Any] = work.send
        value = None
        while True:
            try:
                with self._diverted():
                    waiting_for = resume(value)
            except StopIteration as end:
                return end.value
            except KeyboardInterrupt:  # this and the next would end the kernel's loop
                self._on_interrupt()
                raise RuntimeError("The user interrupted it.") from None
            except SystemExit as error:
                raise RuntimeError(f"The code raised {error!r}.") from None
            try:
                resume, value = work.send, (yield waiting_for)
            except BaseException as error:
                resume, value = work.throw, error

    @contextmanager
    def _diverted(self) -> Iterator[None]:
        # Between cells the kernel ignores interrupts.
        handler = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            with unattended(self._shell.kernel), self.printed.hidden():
                yield
        finally:
            signal.signal(signal.SIGINT, handler)
