"""The pieces of a scripted reply. A reply is a string, one piece, or a list of them."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass, field


class Call:
    """A call to a tool."""

    def __init__(self, name, /, **args):
        self.name, self.args = name, args

    def __repr__(self):
        return f"Call({self.name!r}, **{self.args!r})"


@dataclass(frozen=True)
class Think:
    """A thought. Gemini and the Responses API send it only when the request asks for thoughts."""

    text: str


@dataclass(frozen=True)
class Chunks:
    """Text in these pieces, `delay` seconds apart."""

    pieces: Iterable[str]
    delay: float = 0


@dataclass(frozen=True)
class Image:
    """A generated image (Gemini only)."""

    data: bytes
    mime_type: str = "image/png"


@dataclass(frozen=True)
class Grounding:
    """What a Google search found: `sources` maps a title to its URL (Gemini only)."""

    sources: dict = field(default_factory=lambda: {"Example": "https://example.com/"})
    queries: tuple = ("example",)
    entry_point: str = '<div class="chip">example</div>'


@dataclass(frozen=True)
class Tokens:
    """The usage to report, in place of an estimate. `output` leaves out `thoughts`."""

    input: int = 0
    output: int = 0
    cached: int = 0
    thoughts: int = 0


@dataclass(frozen=True)
class Finish:
    """End with this Gemini finish reason. With None the stream closes cleanly without one."""

    reason: str | None


@dataclass(frozen=True)
class Empty:
    """A successful reply with nothing in it."""


@dataclass(frozen=True)
class Blocked:
    """The prompt is blocked, so there is no candidate."""

    reason: str = "PROHIBITED_CONTENT"


@dataclass(frozen=True)
class Cut:
    """Cut the connection here."""


@dataclass(frozen=True)
class Stall:
    """Send nothing for some seconds, or until an event is set."""

    until: float | threading.Event = 3600


@dataclass(frozen=True)
class Raw:
    """These bytes as they are. Several in a list arrive as separate chunks of one response."""

    data: bytes
    status: int = 200
    content_type: str = "text/event-stream"
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Status:
    """An HTTP error in the service's own shape. After other pieces it comes inside the stream.

    `Status(429, delay=2)` is a per-minute limit. The class methods give the other known errors.
    """

    code: int
    message: str = ""
    delay: float | None = None
    kind: str = ""

    @classmethod
    def bad_key(cls):
        return cls(401, kind="key")

    @classmethod
    def unknown_model(cls):
        return cls(404, kind="model")

    @classmethod
    def daily_quota(cls):
        return cls(429, delay=30, kind="daily")

    @classmethod
    def search_on_a_free_key(cls):
        return cls(429, kind="search")

    @classmethod
    def botched_call(cls):
        return cls(400, kind="botched")

    @classmethod
    def context_too_long(cls):
        return cls(400, kind="context")


class Refusal(Exception):
    """The real service would refuse this request."""

    def __init__(self, status):
        self.status = Status(400, status) if isinstance(status, str) else status


def require(condition, status):
    if not condition:
        raise Refusal(status)
