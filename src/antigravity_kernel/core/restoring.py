"""What Python code receives of a turn: the real values in place of placeholders.

The page and the store keep the placeholders.
"""

from collections.abc import Iterator
from dataclasses import replace

from ..values.secrets.placeholders import split_unfinished
from ..values.secrets.redaction import Secrets
from .events import Event, Item, Nested, Printed, Retracted, Text, Thought, ToolCall
from .turn import Turn


def restored_turn(turn: Turn, secrets: Secrets) -> Turn:
    items = tuple(_restored(item, secrets) for item in turn.items)
    prompt = secrets.restore(turn.prompt)
    if items == turn.items and prompt == turn.prompt:
        return turn
    return replace(turn, prompt=prompt, items=items, redacted_answer=turn.answer)


def _restored(item: Item, secrets: Secrets) -> Item:
    match item:
        case Text() | Thought():
            return replace(item, text=secrets.restore(item.text))
        case ToolCall():
            return replace(
                item,
                arguments=secrets.restore_json(dict(item.arguments)),
                summary=secrets.restore(item.summary),
                detail=secrets.restore(item.detail),
                result=secrets.restore(item.result),
                for_user=item.for_user and secrets.restore(item.for_user),
                steps=tuple(_restored(step, secrets) for step in item.steps),
            )
    return item


class RestoredEvents:
    """A placeholder may come in pieces, so text that could be the start of one is held back."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._held: Text | Thought | None = None
        self._given: list[str] = []  # as the model wrote it, which is what `Retracted` counts
        self._subagents: dict[str, RestoredEvents] = {}

    def add(self, event: Event) -> Iterator[Event]:
        if isinstance(event, Nested):
            inner = self._subagents.setdefault(event.parent, RestoredEvents(self._secrets))
            yield from (Nested(event.parent, each) for each in inner.add(event.event))
            return
        if type(event) is not type(self._held):
            yield from self.finish()
        match event:
            case Text() | Thought():
                ready, rest = split_unfinished((self._held.text if self._held else "") + event.text)
                self._held = replace(event, text=rest) if rest else None
                if ready:
                    self._given.append(ready)
                    yield replace(event, text=self._secrets.restore(ready))
            case Retracted(length) if length:
                given = "".join(self._given)
                self._given = [given[:-length]]
                yield Retracted(len(self._secrets.restore(given[-length:])))
            case ToolCall():
                yield _restored(event, self._secrets)
            case Printed():
                yield replace(event, text=self._secrets.restore(event.text))
            case _:
                yield event

    def finish(self) -> Iterator[Event]:
        if held := self._held:
            self._held = None
            self._given.append(held.text)
            yield held
