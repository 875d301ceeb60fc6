"""An agent's MCP servers: those that were added, and those that the project's files offer."""

import asyncio
import os
import re
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path

from ...core.events import Notice, ToolCall
from ...core.host import Approval, Host
from ...core.tools import Tool
from ...core.workspace import Workspace
from ...errors import UsageError, unknown
from ...remedies import UseCommand
from ...values.content import shorten
from ...values.secret_names import is_secret_name
from ...values.secrets.redaction import Secrets
from ..extension import Extension
from .config import Entry, read_entries
from .connection import Connection
from .spec import ServerSpec

__all__ = ["PROJECT_FILES", "McpServers", "ServerSpec"]

PROJECT_FILES = (".agents/mcp_config.json", ".mcp.json")
_INSTRUCTION_CHARS = 2000
# `production`, `Europe/Paris` or `8080`. Hiding these would also hide them in the user's data.
_PLAIN = re.compile(r"[A-Za-z/_ .,-]*|[0-9.]{1,15}|(?i:utf-8)")


class McpServers(Extension):
    """`add` and `remove` may be called from any thread. A server starts with the next turn."""

    def __init__(self, workspace: Workspace, secrets: Secrets) -> None:
        self.connections: dict[str, Connection] = {}  # replaced, never changed, for other threads
        self._workspace, self._secrets = workspace, secrets
        self._leaving: list[Connection] = []
        self._settled: set[object] = set()  # what the project's files said, and was dealt with

    def add(self, spec: ServerSpec) -> None:
        """The same server again changes nothing, except that one which failed gets another try."""
        known = self.connections.get(spec.name)
        if known and known.spec == spec and not known.failure:
            return
        for name, value in (*spec.env.items(), *spec.headers.items()):
            if is_secret_name(name) or not (_PLAIN.fullmatch(value) or os.path.exists(value)):
                self._secrets.add(name, re.sub(r"(?i)^(bearer|basic|token) +", "", value))
        if known:
            self.remove(spec.name)
        connection = Connection(spec, self._workspace.root, self._secrets)
        self.connections = dict(sorted((self.connections | {spec.name: connection}).items()))

    def remove(self, name: str) -> None:
        if name not in self.connections:
            raise unknown("MCP server", name, self.connections)
        self._leaving.append(self.connections[name])
        self.connections = {key: each for key, each in self.connections.items() if key != name}
        self._leaving[-1].stop()

    async def load(self, path: Path, show: Callable[[Notice], None], host: Host) -> None:
        """Add the servers in a file. The project's own files ask first, however they are named."""
        entries = read_entries(path)
        if path in map(self._workspace.resolve, PROJECT_FILES):
            for entry in entries:
                await self._offer(entry, show, host)
        else:
            for spec in [entry.spec(self._workspace.root) for entry in entries]:
                self.add(spec)

    async def start(self, show: Callable[[Notice], None]) -> None:
        """Have every server running, or say why it is not."""
        while self._leaving:  # its successor may need the same port or lock
            await self._leaving.pop().close()
        for notices in await asyncio.gather(*(c.prepare() for c in self.connections.values())):
            for text in notices:
                show(Notice(text, warning=True))

    async def refresh(self, show: Callable[[Notice], None], host: Host | None) -> None:
        for entry in self._project_entries(show):
            if host and entry not in self._settled and entry.name not in self.connections:
                await self._offer(entry, show, host)
        await self.start(show)

    def tools(self) -> list[Tool]:
        return [tool for each in self.connections.values() for tool in each.tools]

    def instructions(self) -> str:
        return "\n\n".join(
            f"The MCP server {name} says of its tools:\n"
            + shorten(each.instructions, _INSTRUCTION_CHARS)
            for name, each in self.connections.items()
            if each.tools and each.instructions
        )

    async def close(self) -> None:
        await asyncio.gather(*(c.close() for c in (*self._leaving, *self.connections.values())))

    def _project_entries(self, show: Callable[[Notice], None]) -> Iterator[Entry]:
        for path in map(self._workspace.resolve, PROJECT_FILES):
            if os.path.isfile(path) and not self._workspace.refusal(path):
                try:
                    yield from read_entries(path)
                except UsageError as error:
                    if str(error) not in self._settled:
                        self._settled.add(str(error))
                        show(Notice(error.worded(self._workspace.wording), warning=True))

    def _from_python(self, entry: Entry) -> str:
        """Its file as the user would name it, wherever `%cd` has taken them."""
        workspace = self._workspace
        label = workspace.label(entry.path)
        is_near = workspace.resolve_as_python(label) == entry.path
        return label if is_near else shlex.quote(str(entry.path))

    async def _offer(self, entry: Entry, show: Callable[[Notice], None], host: Host) -> None:
        """This goes straight to the user, so that no rule or preset can answer."""
        label = self._workspace.label(entry.path)
        try:
            spec = entry.spec(self._workspace.root, trusted=False)
        except UsageError as error:
            self._settled.add(entry)
            return show(Notice(error.worded(self._workspace.wording), warning=True))
        known = self.connections.get(entry.name)
        if known is None or known.spec != spec:
            shown = ToolCall("mcp", "MCP server", {}, entry.name, entry.text, "json")
            what = "It runs with your rights" if spec.command else "It is reached over the network"
            notes = [f"{label} names it. {what}, so allow it only if you trust this folder."]
            if entry.variables:
                notes.append(f"It is given your {', '.join(entry.variables)}.")
            decision = await host.approve(Approval("Start this MCP server?", (shown,), (*notes,)))
            self._settled.add(entry)
            if decision is None or decision.choice == "deny":
                cause = f"The MCP server {entry.name} is not started."
                remedy = UseCommand("be asked again", "mcp", f"load {self._from_python(entry)}")
                if decision is None:
                    cause += " It needs your yes."
                    remedy = UseCommand("run it unattended", "mcp", "add")
                text = UsageError(cause, remedy).worded(self._workspace.wording)
                return show(Notice(text, warning=decision is None))
        self.add(spec)
