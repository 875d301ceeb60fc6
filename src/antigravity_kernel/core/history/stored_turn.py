"""A turn as the journal keeps it, and as Markdown for people."""

import base64
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ...models.wire import Json, Usage
from ...system.markdown_text import fenced, inert
from ...values.content import Media
from ...values.secrets.redaction import Secrets
from ..events import Item, Notice, Sources, Spent, Text, Thought, ToolCall
from ..turn import Turn

_KINDS: dict[str, Any] = {"text": Text, "thought": Thought, "notice": Notice, "call": ToolCall}
_NAMES = {kind: name for name, kind in _KINDS.items()}
_PLAIN = ("prompt", "status", "error", "model", "seconds", "replayed")


def for_keeping(turn: Turn, secrets: Secrets) -> Turn:
    """The turn without its secrets, and without what holds on to the user's objects."""

    def clean(items: Iterable[Item]) -> tuple[Item, ...]:
        return tuple(
            replace(
                item,
                arguments=secrets.redact_json(dict(item.arguments)),
                change=None,
                steps=clean(item.steps),
            )
            if isinstance(item, ToolCall)
            else replace(item, text=secrets.redact(item.text))
            for item in items
            if not isinstance(item, Sources)
        )

    prompt = secrets.redact(turn.prompt)
    return replace(turn, prompt=prompt, items=clean(turn.items), value=None, exception=None)


def encode_turn(turn: Turn) -> Json:
    spent = [vars(each) | {"usage": vars(each.usage)} for each in turn.spent]
    plain = {name: getattr(turn, name) for name in _PLAIN}
    return plain | {"items": [_encode_item(item) for item in turn.items], "spent": spent}


def decode_turn(stored: Json) -> Turn:
    spent = tuple(Spent(**each | {"usage": Usage(**each["usage"])}) for each in stored["spent"])
    items = tuple(_decode_item(item) for item in stored["items"])
    return replace(Turn(**stored), items=items, spent=spent)


def _encode_item(item: Item) -> Json:
    stored = {"kind": _NAMES[type(item)], **vars(item)}
    if isinstance(item, ToolCall):
        del stored["change"]
        stored["images"] = [[m.mime_type, base64.b64encode(m.data).decode()] for m in item.images]
        stored["steps"] = [_encode_item(step) for step in item.steps]
    return stored


def _decode_item(stored: Json) -> Item:
    kind = _KINDS[stored.pop("kind")]
    if kind is ToolCall:
        stored["images"] = tuple(
            Media(mime, base64.b64decode(data)) for mime, data in stored["images"]
        )
        stored["steps"] = tuple(_decode_item(step) for step in stored["steps"])
    elif kind is Notice:
        stored["figures"] = tuple(stored.get("figures", ()))
    item: Item = kind(**stored)
    return item


def as_markdown(turns: Iterable[Turn]) -> str:
    blocks = []
    for turn in turns:
        blocks += ["## You", inert(turn.prompt), "## Antigravity"]
        for item in turn.items:
            if isinstance(item, Text):
                blocks.append(inert(item.text))
            elif isinstance(item, ToolCall):
                blocks.append(f"*{inert(item.name)}: {item.state}*")
                if item.detail:
                    blocks.append(fenced(item.detail, item.language))
                if item.result:
                    blocks.append(fenced(item.result, "text"))
        if turn.status != "done":
            blocks.append(f"*{turn.status.capitalize()}.* {inert(turn.error)}".strip())
    return "\n\n".join(blocks) + "\n"
