"""A question that waits for its answer, which may come from any thread but is taken only once."""

import threading
import time
from collections.abc import Callable
from typing import Any

from ..core.host import Approval, Question
from ..jupyter.output_channel import OutputChannel
from . import keyboard
from .render import markup, plain, style


class OpenQuestion:
    def __init__(self, request: Approval | list[Question], respond: Callable[[Any], None]) -> None:
        self.request = request
        self.closed_at: float | None = None
        self._respond = respond
        self._claim = threading.Lock()

    def withdraw(self) -> bool:
        """Take no answer from now on. Only the first caller, on any thread, gets True."""
        if first := self._claim.acquire(blocking=False):
            self.closed_at = time.monotonic()
        return first

    def answer(self, answer: Any) -> None:
        if self.withdraw():
            self._respond(answer)

    def type_in(self, channel: OutputChannel) -> None:
        """Ask through `input()`."""
        request = self.request
        with keyboard.until_the_box_is_gone(channel.kernel):
            if not isinstance(request, Approval):
                self.answer(keyboard.ask(request))
            elif channel.captured:
                self.answer(keyboard.approve(request, plain.approval(request) + "\n"))
            else:
                html = style.STATIC + markup.approval(request)
                channel.show({"text/html": html, "text/plain": plain.approval(request)})
                self.answer(keyboard.approve(request))
