"""A turn as one value, and the fold that makes it from events."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ..errors import AgentError
from ..models.wire import Usage
from .events import (
    Drafted,
    Event,
    Item,
    Nested,
    Notice,
    Printed,
    Retracted,
    Spent,
    Text,
    Thought,
    ToolCall,
    Waiting,
)

Status = Literal["done", "stopped", "failed"]


@dataclass(frozen=True, repr=False)
class Turn:
    """A prompt and all that came of it."""

    prompt: str
    items: tuple[Item, ...] = ()
    spent: tuple[Spent, ...] = ()
    status: Status = "done"
    error: str = ""
    model: str = ""
    seconds: float = 0.0
    replayed: str = ""  # the recording's date, if every reply came from one
    value: Any = field(default=None, compare=False)  # the typed result, if one was asked for
    exception: AgentError | None = field(default=None, compare=False)  # behind `error`
    # Set where Python is given the real values, so that showing the turn shows no secret.
    redacted_answer: str = field(default="", compare=False)

    @property
    def text(self) -> str:
        """All that the agent said."""
        return "\n\n".join(item.text for item in self.items if isinstance(item, Text))

    @property
    def answer(self) -> str:
        """What the agent said last, without the narration between tool calls."""
        return next((item.text for item in reversed(self.items) if isinstance(item, Text)), "")

    @property
    def not_computed(self) -> list[str]:
        """The answer's figures that no result, cell or prompt supports."""
        return [each for item in self.items if isinstance(item, Notice) for each in item.figures]

    @property
    def thoughts(self) -> str:
        return "\n\n".join(item.text for item in self.items if isinstance(item, Thought))

    @property
    def tool_calls(self) -> list[ToolCall]:
        return [item for item in self.items if isinstance(item, ToolCall)]

    @property
    def usage(self) -> Usage:
        return sum((each.usage for each in self.spent), Usage())

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Turn {self.status}: {(self.redacted_answer or self.answer)[:60]!r}>"


class Fold:
    """Events in, items out. Adding an event takes constant time."""

    def __init__(self) -> None:
        self.spent: list[Spent] = []
        self._items: list[Item] = []
        self._pieces: list[str] = []  # text that still has to be joined onto the last item
        self._places: dict[str, int] = {}
        self._nested: dict[str, Fold] = {}

    def add(self, event: Event) -> None:
        match event:
            case Text() | Thought() if self._items and type(self._items[-1]) is type(event):
                self._pieces.append(event.text)
            case ToolCall() if event.id in self._places:
                self._items[self._places[event.id]] = event
            case Retracted(length):
                self._retract(length)
            case Spent():
                self.spent.append(event)
            case Nested(parent, inner):
                self._nested.setdefault(parent, Fold()).add(inner)
            case Printed(id, text) if id in self._places:
                if isinstance(call := self._items[self._places[id]], ToolCall):
                    self._items[self._places[id]] = replace(call, for_user=text)
            case Waiting() | Drafted() | Printed():
                pass
            case _:
                self._join()
                if isinstance(event, ToolCall):
                    self._places[event.id] = len(self._items)
                self._items.append(event)

    def items(self) -> tuple[Item, ...]:
        self._join()
        items = list(self._items)
        for parent, fold in self._nested.items():
            place = self._places[parent]
            if isinstance(call := items[place], ToolCall):
                items[place] = replace(call, steps=fold.items())
        return tuple(items)

    def _join(self) -> None:
        if self._pieces and isinstance(last := self._items[-1], Text | Thought):
            self._items[-1] = type(last)(last.text + "".join(self._pieces))
            self._pieces.clear()

    def _retract(self, length: int) -> None:
        self._join()
        while length > 0 and self._items and isinstance(last := self._items[-1], Text | Thought):
            self._items.pop()
            if len(last.text) > length:
                self._items.append(type(last)(last.text[:-length]))
            length -= len(last.text)
