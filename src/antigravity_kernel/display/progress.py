"""A progress bar for long jobs, such as `agent.map` and downloads."""

import contextvars
import threading
import time
from typing import Any, Self

from ..jupyter.output_channel import Bundle, OutputChannel
from .render.characters import escape, one_line

_INTERVAL = 0.25


class Progress:
    """`update` may be called from any thread. A job that ends at once shows nothing.

    Without a shell it is silent. A `total` of 0 means that the total is not known.
    """

    def __init__(self, shell: Any, label: str, total: int) -> None:
        self._channel = None if shell is None else OutputChannel(shell, "progress")
        self._label, self._total = one_line(label), total
        self._done, self._note = 0, ""
        self._due = time.monotonic() + _INTERVAL
        self._display_id: str | None = None
        self._width = 0
        self._lock = threading.Lock()
        self._context = contextvars.copy_context()  # tells the kernel which cell this is

    def __enter__(self) -> Self:
        return self

    def update(self, done: int, note: str = "", *, now: bool = False) -> None:
        """With `now` it is shown however short the job has been."""
        self._done, self._note = done, note
        if now:
            self._due = 0
        channel = self._channel
        if channel and time.monotonic() >= self._due and self._lock.acquire(blocking=False):
            try:
                self._due = time.monotonic() + _INTERVAL
                if self._channel and channel.can_update and not channel.front.headless:
                    self._context.run(self._draw, channel, "")
                self._width = self._width or 1
            finally:
                self._lock.release()

    def __exit__(self, *_: object) -> None:
        with self._lock:
            channel, self._channel = self._channel, None
            if channel and (self._width or time.monotonic() >= self._due):
                self._draw(channel, "\n")

    def _draw(self, channel: OutputChannel, end: str) -> None:
        count = f"{self._done:,} of {self._total:,}" if self._total else f"{self._done:,}"
        line = " · ".join(filter(None, [self._label, count, one_line(self._note)]))
        if channel.front.terminal:
            start = "" if channel.front.headless else "\r"
            channel.write(start + line.ljust(self._width) + end)
            self._width = len(line)
            return
        html = f"<small>{escape(line)}</small>"
        if self._total and not end:
            html = f'<progress max="{self._total}" value="{self._done}"></progress>&ensp;{html}'
        bundle: Bundle = {"text/html": html, "text/plain": line}
        self._display_id = channel.show(bundle, self._display_id)
