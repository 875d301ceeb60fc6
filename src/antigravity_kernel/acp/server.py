"""The protocol's methods. The package's router finds them by name."""

import asyncio
import os
import sys
from collections.abc import Awaitable, Callable, Sequence
from contextlib import redirect_stdout, suppress
from functools import wraps
from importlib import metadata
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from acp.connection import StreamDirection, StreamEvent

from acp import PROTOCOL_VERSION, Client, RequestError, schema

from ..configuration import closed_folders, load_settings, store_folder
from ..core.agent import Agent
from ..core.history.journal import Journal
from ..core.runtime import Runtime
from ..display.render.characters import printable
from ..errors import AgentError, UsageError
from ..models.wire import Provider
from ..settings import Settings
from ..tools.mcp.servers import ServerSpec
from ..tools.toolbox import Toolbox
from .blocks import Block
from .options import MODE
from .saved_sessions import SavedSessions
from .session import Session
from .wording import for_editors

P = ParamSpec("P")
T = TypeVar("T")
Folders = Sequence[str] | None
Servers = Sequence[object] | None

_INVALID_PARAMS, _INTERNAL_ERROR = -32602, -32603
_MODEL_LIST_SECONDS = 2

_CAPABILITIES = schema.AgentCapabilities(
    load_session=True,
    prompt_capabilities=schema.PromptCapabilities(image=True, audio=True, embedded_context=True),
    mcp_capabilities=schema.McpCapabilities(http=True, sse=True),
    session_capabilities=schema.SessionCapabilities(
        list=schema.SessionListCapabilities(),
        delete=schema.SessionDeleteCapabilities(),
        additional_directories=schema.SessionAdditionalDirectoriesCapabilities(),
        resume=schema.SessionResumeCapabilities(),
        close=schema.SessionCloseCapabilities(),
    ),
)


def _reported(method: Callable[P, Awaitable[T]]) -> Callable[P, Awaitable[T]]:
    """Our errors become the message of a JSON-RPC error, which is the part that clients show."""

    @wraps(method)
    async def reported(*arguments: P.args, **keywords: P.kwargs) -> T:
        try:
            return await method(*arguments, **keywords)
        except AgentError as error:
            code = _INVALID_PARAMS if isinstance(error, UsageError) else _INTERNAL_ERROR
            raise RequestError(code, printable(error.worded(for_editors))) from None

    return reported


class Server:
    _client: Client

    def __init__(self) -> None:
        self._runtime = Runtime(store_folder(), closed_folders())
        self._saved_sessions = SavedSessions(self._runtime.store)
        self._sessions: dict[str, Session] = {}
        self._models: dict[Provider, list[str]] = {}

    def on_connect(self, client: Client) -> None:
        self._client = client

    def observe(self, event: StreamEvent) -> None:
        """A client drops updates for a new session until it has been told the session's id."""
        match event.direction, event.message:
            case StreamDirection.OUTGOING, {"result": {"sessionId": id}} if id in self._sessions:
                self._sessions[id].announce()

    async def close(self) -> None:
        await asyncio.gather(*(session.close() for session in self._sessions.values()))
        await self._runtime.close()

    async def initialize(self, **_: Any) -> schema.InitializeResponse:
        name = "antigravity-kernel"
        return schema.InitializeResponse(
            protocol_version=PROTOCOL_VERSION,
            agent_capabilities=_CAPABILITIES,
            auth_methods=[],
            agent_info=schema.Implementation(
                name=name, title="Antigravity (unofficial)", version=metadata.version(name)
            ),
        )

    @_reported
    async def new_session(
        self, cwd: str, additional_directories: Folders, mcp_servers: Servers, **_: Any
    ) -> schema.NewSessionResponse:
        agent, toolbox = self._agent(cwd, additional_directories, mcp_servers)
        journal = self._saved_sessions.new(agent.workspace.root)
        options = (await self._begin(journal.id, agent, toolbox, journal)).options
        return schema.NewSessionResponse(
            session_id=journal.id, modes=options.modes(), config_options=options.listed()
        )

    @_reported
    async def load_session(self, **request: Any) -> schema.LoadSessionResponse:
        session = await self._reopen(**request)
        await session.recount()
        options = session.options
        return schema.LoadSessionResponse(modes=options.modes(), config_options=options.listed())

    @_reported
    async def resume_session(self, **request: Any) -> schema.ResumeSessionResponse:
        options = (await self._reopen(**request)).options
        return schema.ResumeSessionResponse(modes=options.modes(), config_options=options.listed())

    @_reported
    async def list_sessions(
        self, cwd: str | None, cursor: str | None, **_: Any
    ) -> schema.ListSessionsResponse:
        return self._saved_sessions.page(None if cwd is None else _absolute(cwd), cursor)

    @_reported
    async def close_session(self, session_id: str, **_: Any) -> None:
        self._session(session_id)
        await self._end(session_id)

    @_reported
    async def delete_session(self, session_id: str, **_: Any) -> None:
        await self._end(session_id)
        self._saved_sessions.delete(session_id)

    @_reported
    async def set_session_mode(self, session_id: str, mode_id: str, **_: Any) -> None:
        await self._session(session_id).choose(MODE, mode_id)

    @_reported
    async def set_config_option(
        self, session_id: str, config_id: str, value: str | bool, **_: Any
    ) -> schema.SetSessionConfigOptionResponse:
        session = self._session(session_id)
        await session.choose(config_id, value)
        return schema.SetSessionConfigOptionResponse(config_options=session.options.listed())

    @_reported
    async def prompt(self, session_id: str, prompt: list[Block], **_: Any) -> schema.PromptResponse:
        return schema.PromptResponse(stop_reason=await self._session(session_id).prompt(prompt))

    async def cancel(self, session_id: str, **_: Any) -> None:
        if session := self._sessions.get(session_id):
            session.cancel()

    def _session(self, id: str) -> Session:
        if id not in self._sessions:
            raise _not_found(id, "is not open. Load or resume it first")
        return self._sessions[id]

    def _agent(self, cwd: str, folders: Folders, servers: Servers) -> tuple[Agent, Toolbox]:
        root = _absolute(cwd)
        if not os.path.isdir(root):
            raise UsageError(f"{root} is not a folder. Open one that exists.")
        with redirect_stdout(sys.stderr):  # a configuration file is code, and may print
            configured = load_settings()
        agent = Agent(self._runtime, root, Settings(configured), for_editors)
        toolbox = Toolbox(agent)
        for folder in folders or ():
            agent.workspace.add(_absolute(folder))
        for server in servers or ():
            toolbox.mcp.add(_server_spec(server))
        return agent, toolbox

    async def _reopen(
        self,
        session_id: str,
        cwd: str,
        additional_directories: Folders,
        mcp_servers: Servers,
        **_: Any,
    ) -> Session:
        agent, toolbox = self._agent(cwd, additional_directories, mcp_servers)
        await self._end(session_id)
        journal = self._saved_sessions.open(session_id, agent.workspace.root)
        if journal is None:
            raise _not_found(session_id, "does not exist. Start a new one")
        session = await self._begin(session_id, agent, toolbox, journal)
        session.announce()
        return session

    async def _begin(self, id: str, agent: Agent, toolbox: Toolbox, journal: Journal) -> Session:
        session = Session(id, self._client, agent, toolbox, journal)
        displaced, self._sessions[id] = self._sessions.get(id), session
        if displaced:  # by two loads at once
            await displaced.close()
        session.options.models = await self._offered_models(agent.settings)
        return session

    async def _end(self, id: str) -> None:
        if session := self._sessions.pop(id, None):
            await session.close()

    async def _offered_models(self, settings: Settings) -> list[str]:
        """A service that is slow or not set up offers none. The first prompt reports why."""
        with suppress(AgentError, TimeoutError):
            provider = self._runtime.services.provider(settings.model, settings)
            if provider not in self._models:
                self._models[provider] = []  # so that only one session waits for a dead server
                async with asyncio.timeout(_MODEL_LIST_SECONDS):
                    self._models[provider] += [name async for name in provider.models()]
            return self._models[provider]
        return []


def _absolute(path: str) -> Path:
    if not os.path.isabs(path) or "\0" in path:
        raise UsageError(f"{path[:200]!r} is not an absolute path. Give the whole path.")
    return Path(os.path.realpath(path))


def _not_found(id: str, problem: str) -> RequestError:
    error = RequestError.session_not_found(id)
    return RequestError(error.code, f"Session not found: {id[:100]!r} {problem}.", error.data)


def _server_spec(server: object) -> ServerSpec:
    match server:
        case schema.McpServerStdio():
            env = {each.name: each.value for each in server.env}
            return ServerSpec(server.name, (server.command, *server.args), env=env)
        case schema.HttpMcpServer() | schema.SseMcpServer():
            headers = {each.name: each.value for each in server.headers}
            return ServerSpec(server.name, url=server.url, transport=server.type, headers=headers)
    raise UsageError("An MCP server uses an unknown transport. Use stdio, http or sse.")
