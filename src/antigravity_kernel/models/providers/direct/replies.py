"""pydantic-ai's response, as a reply in our wire format."""

import json
from itertools import pairwise

from pydantic_ai.messages import ModelResponse, TextPart, ThinkingPart, ToolCallPart
from pydantic_core import to_jsonable_python

from ...wire import Json, Reply, Usage

_FINISHES = {"length": "MAX_TOKENS", "content_filter": "SAFETY", "error": "OTHER"}
_SENT_BACK = ("id", "signature", "provider_name", "provider_details")
_BETWEEN_TAGS = "content"  # the id of a thought found in <think> tags, which is never sent back
_MADE_UP_ID = "pyd_ai_"


def reply_from(response: ModelResponse, source: str, names: dict[str, str]) -> Reply:
    """`names` gives a tool's own name by the one that the service was told."""
    finish = _FINISHES.get(response.finish_reason or "", "STOP")
    parts: list[Json] = []
    ids: set[str] = set()
    for before, part in pairwise([None, *response.parts]):
        after_tags = isinstance(before, ThinkingPart) and before.id == _BETWEEN_TAGS
        if isinstance(part, TextPart) and part.content:
            text = part.content.lstrip() if after_tags else part.content
            parts.append({"text": text, **_kept(part, source)})
        elif isinstance(part, ThinkingPart):
            kept = {} if part.id == _BETWEEN_TAGS else _kept(part, source)
            parts.append({"text": part.content, "thought": True, **kept})
        elif isinstance(part, ToolCallPart):
            # A call cut off before its arguments would otherwise pass as one that takes none.
            arguments = _arguments(part) if part.args or finish == "STOP" else None
            if arguments is None or not part.tool_name:
                finish = "MALFORMED_FUNCTION_CALL" if finish == "STOP" else finish
                continue
            call: Json = {"name": names.get(part.tool_name, part.tool_name), "args": arguments}
            if part.tool_call_id not in ids and not part.tool_call_id.startswith(_MADE_UP_ID):
                call["id"] = part.tool_call_id
            ids.add(part.tool_call_id)
            parts.append({"functionCall": call, **_kept(part, source)})
    used = response.usage
    thoughts = used.details.get("reasoning_tokens") or used.details.get("thinking_tokens", 0)
    usage = Usage(used.input_tokens, used.output_tokens, used.cache_read_tokens, thoughts)
    return Reply(tuple(parts), finish, usage)


def _kept(part: object, source: str) -> Json:
    fields = {name: value for name in _SENT_BACK if (value := getattr(part, name, None))}
    if not fields.keys() - {"provider_name"}:
        return {}
    return {"opaque": {"from": source, "fields": to_jsonable_python(fields)}}


def _arguments(call: ToolCallPart) -> Json | None:
    """None if they are not a JSON object."""
    if not isinstance(call.args, str):
        return call.args or {}
    try:
        found = json.loads(call.args.strip() or "{}", strict=False, parse_constant=_not_json)
    except (ValueError, RecursionError):
        return None
    return (found or {}) if isinstance(found, dict | None) else None


def _not_json(constant: str) -> None:
    raise ValueError(constant)
