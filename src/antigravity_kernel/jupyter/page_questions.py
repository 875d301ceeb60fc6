"""Puts a question to the page of the running request, and waits for its answer."""

import json
import os
import queue
import time
from contextlib import suppress
from functools import cache
from typing import Any

from . import reloads
from .clicks import Clicks
from .extension import Json, PageMessage, Stamp

_PATIENCE_SECONDS = 30.0  # enough for a page to be reloaded
_REPEAT_SECONDS = 0.5  # the server drops messages after a burst of output


class PageQuestions:
    """For the cell's thread. A page acts on a question once, however often it is repeated."""

    def __init__(self, kernel: Any, pages: reloads.Reloads) -> None:
        self.pages = pages
        self._kernel = kernel
        self._messages: queue.SimpleQueue[PageMessage] = queue.SimpleQueue()
        self._silent: set[str] = set()  # clients that are not waited for until they speak
        pages.channel.listeners.append(self._heard)

    def is_silent(self, client: str) -> bool:
        return self.pages.page_of(client) in self._silent

    def ask(self, client: str, kind: str, **data: Any) -> Json | None:
        """The answer, with the question's id as `question`. None if none came."""
        question = os.urandom(8).hex()
        with Clicks(self._kernel):  # without which ipykernel 6 reads no message
            deadline = time.monotonic() + _PATIENCE_SECONDS
            pieces: dict[str, list[bytes]] = {}
            while True:
                page = self.pages.page_of(client)
                self.pages.channel.send(page, kind, question=question, **data)
                if page in self._silent:
                    return None
                with suppress(queue.Empty):
                    while message := self._messages.get(timeout=_REPEAT_SECONDS):
                        if message.data["question"] == question:
                            deadline = time.monotonic() + _PATIENCE_SECONDS
                            pieces.setdefault(message.client, []).append(message.payload)
                            if message.data["last"]:
                                answer: Json = json.loads(b"".join(pieces[message.client]))
                                return answer | {"question": question}
                if time.monotonic() > deadline:
                    self._silent.add(page)
                    return None

    def _heard(self, message: PageMessage) -> None:
        self._silent.discard(message.client)
        if message.kind == "page":
            self._messages.put(message)


def running_page(shell: Any) -> tuple[PageQuestions, Stamp] | None:
    """The way to the page that sent the running request. None without the extension."""
    kernel = getattr(shell, "kernel", None)
    stamp = Stamp.running(kernel)
    if stamp and Clicks.possible(kernel) and (pages := reloads.follow(kernel)):
        return _questions(kernel, pages), stamp
    return None


_questions = cache(PageQuestions)
