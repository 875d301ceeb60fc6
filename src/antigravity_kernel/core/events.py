"""What happens in a turn, as typed events."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ..models.wire import Usage
from ..values.content import Media

# Only a view makes a call that is "writing", from the `Drafted` events.
CallState = Literal["writing", "waiting", "running", "done", "failed", "denied", "stopped"]


@dataclass(frozen=True)
class Text:
    """A piece of the answer, in Markdown."""

    text: str


@dataclass(frozen=True)
class Thought:
    """A piece of the model's reasoning, in Markdown."""

    text: str


@dataclass(frozen=True)
class Retracted:
    """A reply broke off and is asked for again: its last `length` characters no longer count.

    The length is that of its text and thoughts together.
    """

    length: int


@dataclass(frozen=True)
class Change:
    """A file's text before and after a write. `before` is None for a new file."""

    path: str
    before: str | None
    after: str

    @property
    def diff(self) -> str:
        import difflib

        old = (self.before or "").splitlines(keepends=True)
        source = "/dev/null" if self.before is None else self.path
        lines = difflib.unified_diff(old, self.after.splitlines(keepends=True), source, self.path)
        return "".join(line if line.endswith("\n") else line + "\n" for line in lines)


@dataclass(frozen=True)
class ToolCall:
    """The state of one call. A later event with the same `id` replaces an earlier one."""

    id: str
    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    summary: str = ""  # one line
    detail: str = ""  # all that runs: the command, the code, the diff or the arguments
    language: str = ""  # of the detail: "python", "bash", "diff", "json" or none
    state: CallState = "waiting"
    result: str = ""
    seconds: float = 0.0
    images: tuple[Media, ...] = ()  # made for the user, so shown outside the fold
    steps: tuple["Item", ...] = ()  # a subagent's work; filled in by `Fold`
    change: Change | None = None  # for editors that draw their own diff; never stored
    for_user: str | None = None  # what its fold shows, if that is not the model's `result`
    edited: bool = False  # by the user, before it ran


@dataclass(frozen=True)
class Drafted:
    """A piece of the JSON of a call that the model is still writing. A name begins a new call."""

    piece: str
    name: str = ""


@dataclass(frozen=True)
class Printed:
    """The end of what a running call has printed so far. It replaces the one before."""

    call: str
    text: str


@dataclass(frozen=True)
class Notice:
    """One line from us to the user, such as what a rewind set aside."""

    text: str
    warning: bool = False
    figures: tuple[str, ...] = ()  # of the answer before it, which it says were not computed


@dataclass(frozen=True)
class Sources:
    """Where a web search looked. Google's terms want both shown, and neither in our store."""

    links: tuple[tuple[str, str], ...]  # title and URL
    suggestions: str = ""  # Google's `searchEntryPoint`: HTML, and not to be trusted


@dataclass(frozen=True)
class Waiting:
    """A pause before another attempt, to be counted down. The next event ends it."""

    reason: str
    seconds: float


@dataclass(frozen=True)
class Spent:
    """The tokens of one model call. `agent` names a subagent, and is empty for the main one."""

    model: str
    usage: Usage
    agent: str = ""


@dataclass(frozen=True)
class Nested:
    """An event of the subagent that the call `parent` started."""

    parent: str
    event: "Event"


Item = Text | Thought | ToolCall | Notice | Sources
Event = Item | Drafted | Printed | Retracted | Waiting | Spent | Nested
