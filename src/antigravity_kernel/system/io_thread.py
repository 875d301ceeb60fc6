"""The one thread on which all I/O happens, with an event loop of its own."""

import asyncio
import concurrent.futures
import math
import sys
import threading
import time
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")

THREAD_NAME = "antigravity-io"
_SLICE_SECONDS = 0.1


class Background:
    def __init__(self) -> None:
        self.loop = _new_loop()
        self.thread = threading.Thread(target=self.loop.run_forever, name=THREAD_NAME, daemon=True)
        # The debugger would stop this thread at a breakpoint in a tool, and trace all it does.
        vars(self.thread).update(pydev_do_not_trace=True, is_pydev_daemon_thread=True)
        self.thread.start()

    def wait(self, work: Coroutine[Any, Any, T], timeout: float | None = None) -> T:
        """Run a coroutine there, and block for its result."""
        future = asyncio.run_coroutine_threadsafe(work, self.loop)
        try:
            deadline = math.inf if timeout is None else time.monotonic() + timeout
            # In slices, because on Windows no interrupt ends a wait on a lock.
            while not future.done() and time.monotonic() < deadline:
                concurrent.futures.wait([future], _SLICE_SECONDS)
            return future.result(0)
        finally:
            future.cancel()


def _new_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":
        # ipykernel makes the selector loop the default there, and that cannot start a process.
        return asyncio.ProactorEventLoop()
    return asyncio.new_event_loop()
