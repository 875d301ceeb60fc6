"""Running the user's code on the kernel's thread while no cell is, and keeping what it shows."""

import asyncio
import base64
import inspect
import io
import signal
import sys
import types
from collections.abc import Callable, Coroutine, Generator, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

from IPython.core.displaypub import DisplayPublisher

from ...jupyter.frontend import unattended
from ...values.content import Media
from ..cell_log import CellLog

_KEPT_CHARS = 2000
_KEPT_IMAGES = 2
_POLL_SECONDS = 0.05


class Printed:
    """The end of what code printed and displayed."""

    def __init__(self) -> None:
        self.text = ""
        self.images: tuple[Media, ...] = ()

    def write(self, text: str) -> int:
        whole = self.text + text[-_KEPT_CHARS - 1 :]
        self.text = whole if len(whole) <= _KEPT_CHARS else "…" + whole[-_KEPT_CHARS:]
        return len(text)


class _Stream(io.TextIOBase):
    def __init__(self, printed: Printed) -> None:
        self._printed = printed

    def write(self, text: str) -> int:
        return self._printed.write(text)


class _Publisher(DisplayPublisher):
    def __init__(self, printed: Printed) -> None:
        super().__init__()
        self._printed = printed

    def publish(self, data: Any, *_: Any, **__: Any) -> None:
        if image := data.get("image/png"):
            media = Media("image/png", base64.b64decode(image) if isinstance(image, str) else image)
            self._printed.images = (*self._printed.images, media)[-_KEPT_IMAGES:]
        else:
            self._printed.write(f"{data.get('text/plain', '')}\n")

    def clear_output(self, wait: bool = False) -> None:
        self._printed.text, self._printed.images = "", ()


class BetweenCells:
    """Its coroutines belong on the kernel's loop. `on_interrupt` hears the user's interrupt."""

    def __init__(self, shell: Any, page: CellLog, on_interrupt: Callable[[], None]) -> None:
        self.printed = Printed()
        self._publisher = _Publisher(self.printed)
        # Two, since `run_python` listens to each and would hear everything twice.
        self._out, self._err = _Stream(self.printed), _Stream(self.printed)
        self._shell, self._page, self._on_interrupt = shell, page, on_interrupt

    async def lull(self) -> None:
        """Wait until no cell has run for a moment, so as not to cut into a Run All."""
        while True:
            count = self._shell.execution_count
            await asyncio.sleep(4 * _POLL_SECONDS)
            if not self._page.current and count == self._shell.execution_count:
                return

    async def run(self, function: Callable[[], Any]) -> Any:
        async def whole() -> Any:
            try:
                value = function()
                return await value if inspect.isawaitable(value) else value
            finally:
                self._shell.events.trigger("post_execute")  # or the next cell draws its figures

        while self._page.current:  # one that awaits lets the loop turn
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
        shell, token = self._shell, unattended.set(True)
        publisher, shell.display_pub = shell.display_pub, self._publisher
        # So that `input()` fails and never waits, also where a cell has kept the kernel's own.
        keyboard, sys.stdin = sys.stdin, io.StringIO()
        allowed, shell.kernel._allow_stdin = shell.kernel._allow_stdin, False
        # Between cells the kernel ignores interrupts.
        handler = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            with redirect_stdout(self._out), redirect_stderr(self._err):
                yield
        finally:
            signal.signal(signal.SIGINT, handler)
            shell.display_pub, sys.stdin, shell.kernel._allow_stdin = publisher, keyboard, allowed
            unattended.reset(token)
