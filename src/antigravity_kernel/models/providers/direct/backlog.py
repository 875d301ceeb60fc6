"""Joins the text of events that arrived together, since the libraries are slow to read each."""

from typing import NamedTuple

from ...wire import Json

# More events than this at once mean that we have fallen behind the server.
_BACKLOG = 16


class _Piece(NamedTuple):
    holder: Json
    field: str
    continues: object  # what it is a piece of


def joined(events: list[Json]) -> list[Json]:
    if len(events) <= _BACKLOG:
        return events
    kept: list[Json] = []
    first: _Piece | None = None
    for event in events:
        piece = _text_only(event)
        if first and piece and piece.continues == first.continues:
            first.holder[first.field] += piece.holder[piece.field]
        else:
            kept.append(event)
            first = piece
    return kept


def _text_only(event: Json) -> _Piece | None:
    """In turn, the forms of chat completions, the Responses API and Anthropic."""
    match event:
        case {"choices": [{"delta": {"content": str(), **others} as delta} as choice]}:
            others.pop("role", None)
            if not (any(others.values()) or choice.get("finish_reason") or event.get("usage")):
                return _Piece(delta, "content", None)
        case {"type": "response.output_text.delta", "delta": str()}:
            return _Piece(event, "delta", (event.get("item_id"), event.get("content_index")))
        case {"type": "content_block_delta", "delta": {"type": "text_delta", "text": str()}}:
            return _Piece(event["delta"], "text", event.get("index"))
    return None
