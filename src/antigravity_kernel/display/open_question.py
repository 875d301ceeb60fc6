"""An open question: on a card if a page draws it, and otherwise through `input()`."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..core.host import Approval, Question
from ..jupyter.output_channel import OutputChannel
from . import keyboard
from .render import markup, plain, style

if TYPE_CHECKING:
    from ..jupyter.clicks import Clicks
    from .widgets.live_turn import LiveTurn

# Seconds for a page to draw the card: usually, if it has never drawn ours, and after a reload.
_PATIENCE, _SHORT_PATIENCE, _RELOAD_PATIENCE = 4.0, 0.3, 15.0

_never_drew: set[str] = set()


class Asking:
    def __init__(
        self,
        channel: OutputChannel,
        request: Approval | list[Question],
        respond: Callable[[Any], None],
    ) -> None:
        self.closed_at: float | None = None
        self._channel, self._request, self._respond = channel, request, respond
        self._claim = threading.Lock()
        self._page: LiveTurn | None = None
        self._deadline = 0.0
        self._visitors = 0

    def withdraw(self) -> bool:
        """Take no answer from now on. Only the first caller, on any thread, gets True."""
        if first := self._claim.acquire(blocking=False):
            self.closed_at = time.monotonic()
        return first

    def answer(self, answer: Any) -> None:
        if self.withdraw():
            self._respond(answer)

    def offer(self, page: LiveTurn, clicks: Clicks) -> bool:
        """Keep the card on the page. False once it is plain that nobody can see it."""
        now, client = time.monotonic(), self._channel.front.client
        if page is not self._page:
            self._page = page
            page.ask(self._request, self.answer)
            hopeless = client in _never_drew and not page.drawn
            self._deadline = now + (_SHORT_PATIENCE if hopeless else _PATIENCE)
        if self._visitors != clicks.visitors:
            self._visitors, self._deadline = clicks.visitors, now + _RELOAD_PATIENCE
            page.probe()
        if page.drawn:
            _never_drew.discard(client)
        if page.answered or (now < self._deadline and not page.refused):
            return True
        if not page.drawn:
            _never_drew.add(client)
        return False

    def type_in(self) -> None:
        channel, request = self._channel, self._request
        if not isinstance(request, Approval):
            self.answer(keyboard.ask(request))
        elif channel.captured:
            self.answer(keyboard.approve(request, plain.approval(request) + "\n"))
        else:
            html = style.STATIC + markup.approval(request)
            channel.show({"text/html": html, "text/plain": plain.approval(request)})
            self.answer(keyboard.approve(request))
