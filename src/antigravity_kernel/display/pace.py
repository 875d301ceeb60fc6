"""When to draw next, so that the bytes and the time spent stay in step with the answer."""

import time

MESSAGE_BYTES = 800  # the headers around any update, as they reach the browser
_GRACE = 0.1  # a turn that ends sooner is drawn only once
_FRAME = 0.08  # seconds; up to `_SLOWING` longer as the credit runs out
_SLOWING = 0.25
_HEAD_START = 50_000  # bytes, which let a short answer flow freely
_BYTES_PER_CHARACTER = 3.5
_MOST_DEBT = 10_000
_SLOWEST = 1_000  # bytes a second: below this, saving traffic is not worth a still page


class Pace:
    def __init__(self) -> None:
        self._credit: float = _HEAD_START
        self._changed = self._urgent = True
        self._earliest = self._latest = time.monotonic() + _GRACE

    def wrote(self, characters: int) -> None:
        self._credit += characters * _BYTES_PER_CHARACTER
        self._changed = True

    def ticked(self) -> None:
        """A clock or a program's output has moved on, which is worth one small update."""
        self._credit += 1.5 * MESSAGE_BYTES
        self._changed = True

    def changed(self) -> None:
        """Something other than text changed, which is rare and should be seen at once."""
        self._credit += 2 * MESSAGE_BYTES
        self._changed = self._urgent = True

    def wait(self) -> None:
        self._earliest = time.monotonic() + _GRACE

    def due(self, now: float) -> bool:
        affordable = self._urgent or self._credit >= 0 or now >= self._latest
        return self._changed and now >= self._earliest and affordable

    def drew(self, started: float, sent: int) -> None:
        now = time.monotonic()
        # Debt is capped, or a slow stretch would hold back all the text after it.
        self._credit = max(self._credit - sent, -max(sent, _MOST_DEBT))
        self._changed = self._urgent = False
        used = min(1, max(0, 1 - self._credit / _HEAD_START))
        self._earliest = now + max(_FRAME + _SLOWING * used, min(4 * (now - started), 1))
        self._latest = now + sent / _SLOWEST
