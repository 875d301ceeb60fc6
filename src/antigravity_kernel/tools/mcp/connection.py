"""One MCP server, kept connected across turns by a task of its own."""

import asyncio
import logging
import os
import re
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ...errors import LimitError, UsageError, unknown
from ...models.wire import Json
from ...system.children import tethered
from ...system.shells import find_program
from ...values.secrets.redaction import Secrets
from .replies import mend_reply
from .spec import ServerSpec
from .tools import McpTool

MAX_SERVER_TOOLS = 200
_STDERR_BYTES = 1500
# Beside the few that the `mcp` package passes on: what `uvx` and `npx` need to fetch a server.
_INHERITED = re.compile(
    r"(https?|all|no)_proxy|ssl_cert_(file|dir)|requests_ca_bundle|node_extra_ca_certs"
    r"|lang|lc_all|tmpdir|tz",
    re.IGNORECASE,
)
# Without a handler, the package's tracebacks would land in whichever cell is running.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class Connection:
    def __init__(self, spec: ServerSpec, workspace: Path, secrets: Secrets) -> None:
        self.spec = spec
        self.tools: list[McpTool] = []
        self.instructions = ""
        self.failure = ""
        self._workspace, self._secrets = workspace, secrets
        self._task: asyncio.Task[None] | None = None
        self._client: Any = None
        self._settled, self._ending = asyncio.Event(), asyncio.Event()
        self._worked = False  # since it was last started
        self._stale = False  # its tools may have changed
        self._news: list[str] = []
        self._stderr = b""
        self._status = 0  # of the last HTTP reply

    @property
    def summary(self) -> str:
        """Its tools, or why it has none."""
        names = ", ".join(tool.name for tool in self.tools) or "none"
        return self.failure or (names if self._client else "still starting")

    async def prepare(self) -> list[str]:
        """Start it if it is new or has died since it worked. Returns what the user should hear."""
        if self._client and self._stale:
            try:
                async with asyncio.timeout(self.spec.timeout):
                    await self._list(self._client)
            except Exception as error:
                self._fail(self._explain(error))
        if self.failure and self._worked:
            self._news.append(f"The MCP server {self.spec.name} had stopped. {self.failure}")
            await self.close()
            self._task, self._worked, self.failure = None, False, ""
        if self._task is None:
            self._settled, self._ending = asyncio.Event(), asyncio.Event()
            self._stderr, self._status = b"", 0
            self._task = asyncio.create_task(self._serve())
        await self._settled.wait()
        news, self._news = self._news, []
        return news

    async def call(self, name: str, arguments: Json) -> Any:
        from mcp.shared.exceptions import ConnectionClosedError, MCPError

        server, self._stale = f"The MCP server {self.spec.name}", True
        if self._client is None:
            raise UsageError(f"{server} is not running. {self.failure}")
        try:
            async with asyncio.timeout(self.spec.timeout):
                return await self._client.call_tool(name, arguments)
        except TimeoutError:
            raise UsageError(
                f"{server} gave no answer in {self.spec.timeout:g} s. The call may have run."
            ) from None
        except ConnectionClosedError as error:
            await asyncio.sleep(0.1)  # for its last words on stderr
            self._fail(self._explain(error))
            raise UsageError(f"{server} stopped during the call. {self.failure}") from None
        except (MCPError, ValueError, RuntimeError) as error:
            raise UsageError(f"{server} failed: {error}") from None

    def stop(self) -> None:
        """From any thread."""
        if self._task:
            self._task.get_loop().call_soon_threadsafe(self._end)

    async def close(self) -> None:
        if self._task:
            self._end()
            await asyncio.wait([self._task], timeout=5)

    def _end(self) -> None:
        if self._task and not self._settled.is_set() and not self._ending.is_set():
            self._task.cancel()
        self._client, self.tools = None, []
        self._ending.set()

    def _fail(self, reason: str) -> None:
        if not self._ending.is_set():
            self.failure = self._secrets.redact(reason)
            if not self._worked:
                self._news.append(
                    f"The MCP server {self.spec.name} did not start. {self.failure}\n"
                    "The agent goes on without it. Add it again to retry."
                )
            self._settled.set()
            self._end()

    async def _serve(self) -> None:
        try:
            mcp = await asyncio.to_thread(import_module, "mcp")  # it would stall other turns
            async with asyncio.timeout(self.spec.timeout) as limit:
                transport = self._over_stdio() if self.spec.command else self._over_http()
                async with mcp.Client(
                    transport,
                    cache=None,
                    message_handler=self._hear,
                    middleware=[mend_reply],
                    validate_tool_results=False,  # by then the tool has run
                ) as client:
                    await self._list(client)
                    limit.reschedule(None)
                    self.instructions = (client.instructions or "").strip()
                    self._client, self._worked = client, True
                    self._settled.set()
                    await self._ending.wait()
        except Exception as error:
            self._fail(self._explain(error))
        finally:
            self._settled.set()

    async def _list(self, client: Any) -> None:
        self._stale, cursor = False, None
        listed: dict[str, Any] = {}
        while client.server_capabilities.tools is not None:
            page = await client.list_tools(cursor=cursor)
            listed |= {tool.name: tool for tool in page.tools}
            if not (cursor := page.next_cursor):
                break
        # A mistyped filter would leave in the very tool that it was meant to keep out.
        for name in () if self._worked else (*self.spec.only, *self.spec.without):
            if name not in listed and not set(name) & set("*?["):
                self._news.append(str(unknown(f"{self.spec.name} tool", name, sorted(listed))))
        taken = sorted(filter(self.spec.takes, listed))
        if len(taken) > MAX_SERVER_TOOLS:
            raise LimitError(
                f"It has {len(taken):,} tools and the limit is {MAX_SERVER_TOOLS}. "
                "Choose some with --only."
            )
        self.tools = [McpTool(self.spec.name, listed[name], self.call) for name in taken]

    async def _hear(self, message: object) -> None:
        self._stale |= getattr(message, "method", "") == "notifications/tools/list_changed"

    @asynccontextmanager
    async def _over_stdio(self) -> AsyncIterator[Any]:
        from mcp import StdioServerParameters, stdio_client

        spec, loop, ending = self.spec, asyncio.get_running_loop(), self._ending
        env = {k: v for k, v in dict(os.environ).items() if _INHERITED.fullmatch(k)} | {**spec.env}
        program = os.path.expanduser(spec.command[0])
        if not os.path.dirname(program):  # on Windows, `npx` is `npx.cmd`
            program = find_program(program, env.get("PATH")) or program
        python, *arguments = tethered([program, *spec.command[1:]], apart=True)
        folder = self._workspace / os.path.expanduser(spec.cwd)
        parameters = StdioServerParameters(command=python, args=arguments, env=env, cwd=folder)
        source, sink = os.pipe()

        def died() -> None:
            if self._worked and not ending.is_set():
                self._fail(self._with_stderr("Its process ended."))

        def listen() -> None:
            with open(source, "rb", buffering=0) as pipe:
                while chunk := pipe.read(65536):
                    self._stderr = (self._stderr + chunk)[-_STDERR_BYTES:]
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(died)

        threading.Thread(target=listen, name="antigravity-mcp-stderr", daemon=True).start()
        with open(sink, "w") as errlog:
            async with stdio_client(parameters, errlog) as streams:
                errlog.close()  # so that the pipe ends with the process
                yield streams

    @asynccontextmanager
    async def _over_http(self) -> AsyncIterator[Any]:
        import httpx2
        from mcp.client.sse import sse_client
        from mcp.client.streamable_http import streamable_http_client

        url = self.spec.url

        async def note(response: Any) -> None:
            # Over streamable HTTP, a healthy server may refuse the GET and the DELETE.
            if response.request.method == "POST" or self.spec.transport == "sse":
                self._status = response.status_code

        def client(*_: object, **__: object) -> Any:
            return httpx2.AsyncClient(
                headers=dict(self.spec.headers),
                timeout=httpx2.Timeout(30, read=None),  # a stream may be idle for hours
                event_hooks={"response": [note]},
                trust_env=urlsplit(url).hostname not in ("localhost", "127.0.0.1", "::1"),
            )

        if self.spec.transport == "sse":
            async with sse_client(url, httpx_client_factory=client) as streams:
                yield streams
        else:
            async with client() as http, streamable_http_client(url, http_client=http) as streams:
                yield streams

    def _explain(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if self._status in (401, 403):
            return f"It answered HTTP {self._status}. Check the token in its headers."
        if self._status >= 300:
            return f"It answered HTTP {self._status}. Check the URL and the transport."
        if isinstance(error, TimeoutError):
            return self._with_stderr(f"It gave no answer in {self.spec.timeout:g} s.")
        return self._with_stderr(f"{(str(error) or type(error).__name__).rstrip('.'):.500}.")

    def _with_stderr(self, reason: str) -> str:
        last = self._stderr.decode(errors="replace").strip().splitlines()[-6:]
        return "\n".join([f"{reason} It last wrote:", *last]) if last else reason
