"""The provider for a model on this machine: a server on demand, spoken to as OpenAI's."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from ...errors import ContextWindowError, ModelError, TransientError
from ...remedies import UseCommand
from ..providers import Http
from ..providers.direct.provider import DirectModel
from ..providers.direct.route import Route
from ..providers.http import Service
from ..providers.media import Media
from ..wire import Json, ModelFacts, OnText, Options, Reply
from . import files, process

_TOO_LONG = re.compile(r"maximum number of tokens allowed: (\d+)")


class LocalModel:
    """`local` or `local:PATH_OR_HUB_ID`. Downloads and caches are under `folder`."""

    address = "this machine"
    hosted = False

    def __init__(self, name: str, folder: Path, backend: Literal["cpu", "gpu"], http: Http) -> None:
        self.name = name
        # Fixed now, so that a relative path survives a change of the working folder.
        self._source = files.source_of(name, folder)
        self._folder = folder
        self._backend = backend
        self._http = http
        self._server: process.Server | None = None
        self._chat = self._client(1, "")  # only for `load`, until there is a server
        # The engine answers one request at a time, and waiting must not count as a timeout.
        self._turn = asyncio.Lock()
        self._starting = asyncio.Lock()

    def load(self) -> None:
        """Import what a request needs."""
        self._chat.load()

    async def generate(self, request: Json, options: Options, on_text: OnText) -> Reply:
        async with self._turn:
            server = await self._running()
            # The runtime drops media in silence, and the model then makes up what they showed.
            media = Media(self.name, server.reads)
            readable = {**request, "contents": media.readable(request["contents"])}
            try:
                reply = await self._chat.generate(readable, options, on_text)
            except BaseException as error:
                await self._recover(server, error)
                raise
        # The server says "stop" for a reply that it cut short, too.
        full = reply.usage.total >= server.window - 1
        if full or 0 < options.max_output_tokens <= reply.usage.output:
            reply = replace(reply, finish="MAX_TOKENS")
        if full and not reply.parts:
            raise self._too_long(reply.usage.input, server.window)
        return reply

    async def models(self) -> AsyncIterator[str]:
        yield self.name

    async def facts(self) -> ModelFacts:
        """Loads the model, which is where the window is decided."""
        return ModelFacts((self._server or await self._running()).window, self_hosted=True)

    async def close(self) -> None:
        """Stop the server. The next request starts another."""
        async with self._starting:
            if self._server:
                await process.stop(self._server.process)

    async def _running(self) -> process.Server:
        async with self._starting:
            if self._server is None or self._server.process.returncode is not None:
                model = files.usable_file(self._source, self._folder)
                self._server = await process.start(model, self._backend, self._folder)
                self._chat = self._client(self._server.port, self._server.key)
            return self._server

    def _client(self, port: int, key: str) -> DirectModel:
        service = Service(
            self._http, f"http://127.0.0.1:{port}/v1", self.name, "the model", "the model"
        )
        headers = {"Authorization": f"Bearer {key}"}
        return DirectModel(Route(self.name, "local", service, headers, api="chat"))

    async def _recover(self, server: process.Server, error: BaseException) -> None:
        """Leave the engine free for the next request, and raise a clearer error if there is one."""
        if not isinstance(error, ModelError):
            # Nothing else stops the engine in the middle of a prompt, which can take minutes.
            await process.stop(server.process)
            return
        if match := _TOO_LONG.search(str(error)):
            raise self._too_long(int(match[1]), server.window) from error
        with suppress(TimeoutError):  # the connection breaks a moment before the exit is seen
            code = await asyncio.wait_for(server.process.wait(), 0.3)
            raise TransientError(
                f"The process running {self.name} ended (exit code {code}), perhaps for lack of "
                "memory. The next request starts it again."
            ) from error
        if isinstance(error, TransientError):  # after a timeout it is still at work
            await process.stop(server.process)

    def _too_long(self, tokens: int, window: int) -> ContextWindowError:
        return ContextWindowError(
            f"The request has {tokens:,} tokens, and {self.name} holds {window:,}, its reply "
            "included.",
            "shorten the prompt",
            UseCommand("start afresh", "reset"),
        )
