"""The loopback server that the harness takes for its model."""

import asyncio
import json
import secrets
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from ..models.wire import Json
from .frames import encode

if TYPE_CHECKING:
    from aiohttp import web  # slow to import, so that is done while the first harness starts

# Returning None refuses the request, which fails that step of the harness.
RequestHandler = Callable[[Json], Awaitable[Json | None]]


class Relay:
    """Each harness process has a handler of its own, found by a random token."""

    def __init__(self) -> None:
        self._handlers: dict[str, RequestHandler] = {}
        self._runner: web.ServerRunner | None = None
        self._starting = asyncio.Lock()

    async def open(self, handler: RequestHandler) -> tuple[str, str]:
        """The URL and the token that lead to `handler`."""
        from aiohttp import web

        async with self._starting:
            if self._runner is None:
                server = web.Server(self._serve, access_log=None, handler_cancellation=True)
                runner = web.ServerRunner(server, shutdown_timeout=0.1)
                await runner.setup()
                await web.TCPSite(runner, "127.0.0.1", 0).start()
                self._runner = runner
        token = secrets.token_urlsafe(32)
        self._handlers[token] = handler
        return f"http://127.0.0.1:{self._runner.addresses[0][1]}", token

    def shut(self, token: str) -> None:
        self._handlers.pop(token, None)

    async def close(self) -> None:
        if self._runner:
            await self._runner.cleanup()
            self._runner = None

    async def _serve(self, request: "web.BaseRequest") -> "web.Response":
        from aiohttp import web

        def refusal(status: int) -> web.Response:
            error = {"code": status, "message": "refused"}
            return web.json_response({"error": error}, status=status)

        handler = self._handlers.get(request.headers.get("x-goog-api-key", ""))
        if handler is None:
            return refusal(401)
        # Read from the stream, because `request.read` stops at a megabyte.
        reply = await handler(json.loads(await request.content.read()))
        if reply is None:
            return refusal(400)
        body = encode(reply)
        if request.path.endswith(":generateContent"):
            return web.Response(body=body, content_type="application/json")
        # One event for the whole reply: the harness's cost is quadratic in the number of chunks.
        return web.Response(body=b"data: %b\r\n\r\n" % body, content_type="text/event-stream")


def whole_reply(parts: list[Json]) -> Json:
    return {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}
