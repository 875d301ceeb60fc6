"""One session's updates, sent in order, with text that piles up merged into one chunk."""

import asyncio
import uuid
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from acp import Client, schema

from ..display.render.characters import printable

Chunk = type[schema.AgentMessageChunk | schema.AgentThoughtChunk | schema.UserMessageChunk]

_PAUSE_SECONDS = 0.05


@dataclass(frozen=True)
class _Words:
    kind: Chunk
    message: str
    pieces: list[str]


class Outbox:
    def __init__(self, client: Client, session: str) -> None:
        self._client, self._session = client, session
        self._waiting: deque[Any] = deque()
        self._message: tuple[Chunk, str] | None = None  # the one that is being written
        self._sender: asyncio.Task[None] | None = None
        self._hurry = asyncio.Event()

    def send(self, update: object) -> None:
        self.end_message()
        self._add(update)

    def write(self, kind: Chunk, text: str) -> None:
        """Go on with the open message, or begin one."""
        if self._message is None or self._message[0] is not kind:
            self._message = (kind, str(uuid.uuid4()))
        last = self._waiting[-1] if self._waiting else None
        if isinstance(last, _Words) and last.message == self._message[1]:
            last.pieces.append(text)
        elif text:
            self._add(_Words(*self._message, [text]))

    def say(self, kind: Chunk, text: str) -> None:
        """A whole message."""
        self.end_message()
        self.write(kind, text)
        self.end_message()

    def end_message(self) -> None:
        self._message = None

    async def flush(self) -> None:
        """Wait until all is sent, which a response or a question must not overtake."""
        while self._sender and not self._sender.done():
            self._hurry.set()
            await asyncio.shield(self._sender)

    def _add(self, update: object) -> None:
        self._waiting.append(update)
        if self._sender is None or self._sender.done():
            self._hurry.clear()
            self._sender = asyncio.create_task(self._send_all())

    async def _send_all(self) -> None:
        while self._waiting:
            update = waiting = self._waiting.popleft()
            if isinstance(waiting, _Words):
                text = schema.TextContentBlock(type="text", text=printable("".join(waiting.pieces)))
                update = waiting.kind(content=text, message_id=waiting.message)
            with suppress(ConnectionError):  # the client has gone, and the server is about to
                await self._client.session_update(self._session, update)
            if isinstance(waiting, _Words) and not self._waiting:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_PAUSE_SECONDS):
                        await self._hurry.wait()
