"""Whether a harness has slowed. It sends its whole record with each request, and that grows."""

import time
from collections import deque

_SLOW_SECONDS = 0.01


class Slowdown:
    """Times one kind of wait. Only the quickest of the recent ones counts: others may be chance."""

    def __init__(self, recent: int) -> None:
        self._recent: deque[float] = deque(maxlen=recent)
        self._best = float("inf")
        self._since: float | None = None

    @property
    def is_evident(self) -> bool:
        return min(self._recent, default=0) > self._best + _SLOW_SECONDS

    def start(self) -> None:
        self._since = time.monotonic()

    def stop(self) -> None:
        if self._since is not None:
            self._recent.append(time.monotonic() - self._since)
            self._best = min(self._best, self._recent[-1])
            self._since = None
