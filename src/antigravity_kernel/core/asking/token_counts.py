"""Rough counts of tokens, for an estimate. No service is asked, and no tokenizer is loaded."""

import math
from collections.abc import Sequence

from ...models.wire import Json

BYTES_PER_TOKEN = 4
_PICTURE = 1_100
_MEDIA_BYTES_PER_TOKEN = 100  # of a PDF, a sound or a video
_FREE_ANSWER = 100
_FREE_FIELD = 25
_LIST_ITEMS = 4


def tokens_in(parts: Sequence[Json]) -> int:
    total = 0
    for part in parts:
        if media := part.get("inlineData"):
            by_size = len(media["data"]) * 3 // 4 // _MEDIA_BYTES_PER_TOKEN
            total += _PICTURE if media["mimeType"].startswith("image/") else max(_PICTURE, by_size)
        else:
            total += math.ceil(len(part["text"].encode(errors="replace")) / BYTES_PER_TOKEN)
    return total


def answer_tokens(parameters: Json | None) -> int:
    """What an answer of this type is likely to take, without any thinking."""
    if parameters is None:
        return _FREE_ANSWER
    return _tokens_for(parameters["properties"]["value"])


def _tokens_for(schema: Json) -> int:
    match schema:
        case {"enum": list(choices)}:
            return 1 + max((len(str(choice)) for choice in choices), default=0) // BYTES_PER_TOKEN
        case {"type": "boolean" | "null"}:
            return 1
        case {"type": "integer" | "number"}:
            return 2
        case {"anyOf": list(choices)}:
            return max(map(_tokens_for, choices))
        case {"items": dict(item)}:
            return _LIST_ITEMS * (_tokens_for(item) + 1)
        case {"properties": dict(fields)}:
            names = tokens_in([{"text": f'"{name}": , '} for name in fields])
            return 1 + names + sum(map(_tokens_for, fields.values()))
    return _FREE_FIELD
