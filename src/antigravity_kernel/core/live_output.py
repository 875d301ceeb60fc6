"""Passes on what a running call prints, a few times a second."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_INTERVAL_SECONDS = 0.2
_SHOWN_CHARS = 2_000
_REDACTED_CHARS = 8_000  # more than is shown, so that a secret is not cut before it is known


@contextmanager
def following(
    read: Callable[[], str], redact: Callable[[str], str], show: Callable[[str], None]
) -> Iterator[None]:
    """`show` is given the end of the output, whenever that has changed."""
    loop, last = asyncio.get_running_loop(), ""
    timer: asyncio.TimerHandle

    def look() -> None:
        nonlocal timer, last
        timer = loop.call_later(_INTERVAL_SECONDS, look)
        if (end := read()[-_REDACTED_CHARS:]) != last:
            last = end
            show(_last_lines(redact(end)))

    timer = loop.call_later(_INTERVAL_SECONDS, look)
    try:
        yield
    finally:
        timer.cancel()


def _last_lines(text: str) -> str:
    if len(text) <= _SHOWN_CHARS:
        return text
    end = text[-_SHOWN_CHARS:]
    return "…\n" + (end.partition("\n")[2] or end)
