"""Carries a client library's requests over our own connection to the service.

So there is one way with proxies, certificates, redirects, time limits and errors. And whatever a
library reads from the environment, a request goes only to our address, with only our key.
"""

import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from ....errors import AgentError
from ...wire import Json
from ..http import DONE
from .backlog import joined
from .chat_chunks import ChatChunks
from .quirks import Quirk, allow_for, fit_any_server
from .route import Route

_PASSED_ON = ("accept", "user-agent", "anthropic-beta", "anthropic-version")


@dataclass
class Attempt:
    """One request: how it is to be sent, and then what became of it."""

    route: Route
    quirks: frozenset[Quirk]
    timeout: float
    reasoning_details: list[object] = field(default_factory=list)  # for each answer, or None
    sent: Json = field(default_factory=dict)
    chunks: ChatChunks = field(default_factory=ChatChunks)
    error: AgentError | None = None  # kept here, because the libraries wrap what is raised
    reply: AsyncGenerator[bytes, None] | None = None

    async def close(self) -> None:
        if self.reply:
            await self.reply.aclose()


# The libraries have no way to pass something of ours down to the transport.
current_attempt: ContextVar[Attempt] = ContextVar("current_attempt")


def http_client(httpx: ModuleType) -> Any:
    """A client of `httpx` or `httpx2`, whichever the library is built on."""

    def respond(request: Any) -> Any:
        attempt = current_attempt.get()
        attempt.reply = _reply(attempt, request)
        headers = {"Content-Type": "text/event-stream"}
        return httpx.Response(200, headers=headers, content=attempt.reply)

    return httpx.AsyncClient(transport=httpx.MockTransport(respond), trust_env=False)


async def _reply(attempt: Attempt, request: Any) -> AsyncGenerator[bytes, None]:
    route, chunks, done = attempt.route, attempt.chunks, False
    chat = request.url.path.endswith("/chat/completions")
    body = attempt.sent = json.loads(request.content)
    if chat and not route.adapter:
        fit_any_server(body)
        answers = (message for message in body["messages"] if message["role"] == "assistant")
        for answer, details in zip(answers, attempt.reasoning_details, strict=False):
            if details:
                answer["reasoning_details"] = details
    allow_for(attempt.quirks, body)
    passed_on = {name: request.headers[name] for name in _PASSED_ON if name in request.headers}
    path, headers = request.url.raw_path.decode(), {**route.headers, **passed_on}
    try:
        async with aclosing(route.service.events(path, headers, body, attempt.timeout)) as reply:
            async for arrived in reply:
                events = [event for event in arrived if event is not DONE]
                done = done or len(events) < len(arrived)
                yield b"".join(map(_framed, joined(chunks.mend(events) if chat else events)))
        if chat and (chunks.aborted or not (chunks.finished or done)):
            raise route.service.unfinished()
    except AgentError as error:
        attempt.error = error
        raise


def _framed(event: Json) -> bytes:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()
