"""What the calls of a turn really did, from which the turn can become cells."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal

from .events import ToolCall


class Effect(Enum):
    """The most that a statement can do besides binding names. Each includes those before it."""

    NONE = auto()
    PRINTS = auto()
    DISPLAYS = auto()
    DRAWS = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class RanStatement:
    source: str  # with the comments above it
    effect: Effect = Effect.UNKNOWN
    binds: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Cut:
    """How far code got that did not reach its end."""

    finished: tuple[RanStatement, ...] = ()
    unfinished: RanStatement | None = None
    error: str = "Exception"  # the built-in class that catches what it raised
    identities: Mapping[str, int] = field(default_factory=dict)  # of the values that it bound

    @property
    def statements(self) -> tuple[RanStatement, ...]:
        return (*self.finished, self.unfinished) if self.unfinished else self.finished


@dataclass
class Performed:
    """A call that began to run. A hook may change what its `event` says, but not the rest."""

    event: ToolCall
    read_only: bool = False
    outcome: Literal["done", "failed", "stopped"] = "stopped"
    # A tool that runs Python fills these in. Empty code means that nothing ran.
    python: str | None = None
    cut: Cut | None = None
    displays: list[str] = field(default_factory=list)  # the text of each that reached the page
