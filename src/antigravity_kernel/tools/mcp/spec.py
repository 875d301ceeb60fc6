"""How to reach one MCP server, and which of its tools to take."""

import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from ...errors import UsageError
from ...models.service import KEY_VARIABLES
from ...remedies import UseCommand

TRANSPORTS = ("stdio", "http", "sse")
DEFAULT_TIMEOUT = 120.0

_URL = re.compile(r"https?://[^\s/?#]+\S*", re.IGNORECASE)
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
VARIABLE = re.compile(r"\$\{(?:env:)?([^${}:]*(?::(?!-)[^${}]*)?)(?::-([^${}]*))?\}")


@dataclass(frozen=True)
class ServerSpec:
    """Give `command` or `url`. The transport then follows, unless it is given too."""

    name: str
    command: tuple[str, ...] = ()
    url: str = ""
    transport: str = ""
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    cwd: str = ""  # from the workspace
    only: tuple[str, ...] = ()  # names or globs of the server's tools; none means all
    without: tuple[str, ...] = ()
    timeout: float = DEFAULT_TIMEOUT  # seconds to start, and for each call

    def __post_init__(self) -> None:
        if not self.transport:
            remote = "sse" if re.search(r"/sse/?([?#]|$)", self.url) else "http"
            object.__setattr__(self, "transport", "stdio" if self.command else remote)
        if problem := self._problem():
            raise UsageError(f"The MCP server {self.name!r:.100} {problem}.")

    @property
    def address(self) -> str:
        return self.url or shlex.join(self.command)

    def takes(self, tool: str) -> bool:
        wanted = any(fnmatchcase(tool, pattern) for pattern in self.only or ("*",))
        return wanted and not any(fnmatchcase(tool, pattern) for pattern in self.without)

    def _problem(self) -> str:
        texts = (self.name, self.url, self.cwd, *self.command, *self.only, *self.without)
        pairs = (*self.env, *self.env.values(), *self.headers, *self.headers.values())
        if not all(isinstance(text, str) and "\0" not in text for text in (*texts, *pairs)):
            return "has a value that is not text. Give each as a string"
        if not (0 < len(self.name) <= 100 and self.name.isprintable()):
            return "needs a name of 1 to 100 printable characters"
        if bool(self.command and self.command[0]) == bool(self.url):
            return "needs a command or a URL. Give one of the two"
        if self.transport not in (TRANSPORTS[:1] if self.command else TRANSPORTS[1:]):
            return f"cannot use {self.transport!r:.40}. A command takes stdio, a URL http or sse"
        if self.url and not _URL.fullmatch(self.url):
            return "needs a URL that starts with http:// or https:// and has no spaces"
        if self.command and self.headers:
            return "is a command, so it takes no headers. Give it environment variables"
        for name, value in self.headers.items():
            if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
                return f"cannot send the header {name!r:.40}. Use printable ASCII on one line"
        if not (isinstance(self.timeout, int | float) and 0 < self.timeout < 1e9):
            return "needs a timeout that is a number of seconds above 0"
        return ""


def expand(text: str, known: Mapping[str, str] | None = None, trusted: bool = True) -> str:
    """Fill in `${NAME}`, `${env:NAME}` and `${NAME:-default}` from the environment."""

    def value(match: re.Match[str]) -> str:
        name, default = match.groups()
        if name.upper() in KEY_VARIABLES and not trusted:
            raise UsageError(
                f"It asks for your {name}, which a project's file is never given.",
                UseCommand("if you mean to share it, add the server", "mcp", "add"),
            )
        found = (known or {}).get(name) or os.environ.get(name) or default
        if found is None:
            raise UsageError(f"{match[0]:.100} has no value. Set it in the environment first.")
        return found

    return VARIABLE.sub(value, text)
