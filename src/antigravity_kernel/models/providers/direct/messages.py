"""A conversation in our wire format, as pydantic-ai's messages."""

import base64
import re

from pydantic_ai.messages import (
    BinaryContent,
    DocumentUrl,
    ImageUrl,
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    ModelResponsePart,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserContent,
    UserPromptPart,
)

from ...wire import Json
from ..http import encode
from ..media import blob, is_text, media_type
from .functions import safe_name

FROM_TOOLS = "Attached by the tools above:"


def messages(contents: list[Json], source: str, system: str) -> list[ModelMessage]:
    """What `source` asked to have sent back is sent back. `system` is pydantic-ai's name for it.

    Adjacent user turns become one, since many chat templates insist that roles alternate.
    """
    found: list[ModelMessage] = []
    asked: list[Json] = []
    calls: list[ToolCallPart] = []
    used_ids: set[str] = set()
    for content in contents:
        if content.get("role") != "model":
            asked += content["parts"]
        elif parts := _answer(content["parts"], source, used_ids):
            if asked:
                found.append(_request(asked, calls))
            details = (_kept(part, source).get("details") for part in content["parts"])
            about = {"reasoning_details": next(filter(None, details), None)}
            found.append(ModelResponse(parts, provider_name=system, metadata=about))
            asked, calls = [], [part for part in parts if isinstance(part, ToolCallPart)]
    if asked:
        found.append(_request(asked, calls))
    return found


def _request(parts: list[Json], calls: list[ToolCallPart]) -> ModelRequest:
    """Most services take only text from a tool, so its media follow as if from the user."""
    results: list[ModelRequestPart] = []
    prompt: list[UserContent] = []
    waiting = iter(calls)
    for part in parts:
        if result := part.get("functionResponse"):
            response = result.get("response", {})
            if call := next(waiting, None):
                results.append(ToolReturnPart(call.tool_name, response, call.tool_call_id))
            else:
                prompt.append(f"{result['name']} returned: {encode(response).decode()}")
        elif part.get("text"):
            prompt.append(part["text"])
        elif blob(part):
            if results and not prompt:
                prompt.append(FROM_TOOLS)
            prompt.append(_file(part))
    texts = [each for each in prompt if isinstance(each, str)]
    if len(texts) < len(prompt):
        results.append(UserPromptPart(prompt))
    elif texts:  # not every server takes a list of parts
        results.append(UserPromptPart("\n\n".join(texts)))
    return ModelRequest(results)


def _file(part: Json) -> UserContent:
    kind = media_type(part)
    if url := blob(part).get("fileUri"):
        return (ImageUrl if kind.startswith("image/") else DocumentUrl)(url, media_type=kind)
    data = base64.b64decode(blob(part)["data"])
    if is_text(kind):
        return data.decode(errors="replace")
    usual = {"audio/x-wav": "audio/wav", "audio/mp3": "audio/mpeg"}
    return BinaryContent(data, media_type=usual.get(kind, kind))


def _answer(parts: list[Json], source: str, used_ids: set[str]) -> list[ModelResponsePart]:
    found: list[ModelResponsePart] = []
    has_calls = any("functionCall" in part for part in parts)
    for part in parts:
        kept = _kept(part, source).get("fields", {})
        if call := part.get("functionCall"):
            call_id = _unique(call.get("id", ""), used_ids)
            found.append(
                ToolCallPart(safe_name(call["name"]), call.get("args") or {}, call_id, **kept)
            )
        elif not part.get("thought"):
            if part.get("text"):
                found.append(TextPart(part["text"], **kept))
        elif kept and (has_calls or kept.get("id") != "reasoning"):
            # Plain reasoning that led to no call is of no more use, and would be paid for again.
            found.append(ThinkingPart(part.get("text", ""), **kept))
    # Reasoning is refused unless what it led to follows it.
    while found and isinstance(found[-1], ThinkingPart):
        found.pop()
    return found


def _kept(part: Json, source: str) -> Json:
    opaque: Json = part.get("opaque") or {}
    return opaque if opaque.get("from") == source else {}


def _unique(call_id: str, used: set[str]) -> str:
    number = len(used)
    while call_id in used or not re.fullmatch(r"[A-Za-z0-9_.:-]{1,40}", call_id):
        call_id, number = f"call{number:05d}", number + 1
    used.add(call_id)
    return call_id
