"""Mends a server's replies before the `mcp` package checks them, since it refuses one whole."""

import json
from collections.abc import Awaitable, Callable
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from ...core.tools import as_json
from ...models.wire import Json


async def mend_reply(message: Any, send: Callable[[Any], Awaitable[Json]]) -> Json:
    reply = await send(message)
    if message.method == "tools/list" and isinstance(reply.get("tools"), list):
        named = (t for t in reply["tools"] if isinstance(t, dict) and type(t.get("name")) is str)
        return reply | {"tools": [_tool(each) for each in named]}
    if message.method == "tools/call" and reply.get("resultType", "complete") == "complete":
        return _result(reply)
    return reply


def _tool(listed: Json) -> Json:
    """Only what we use of it, so that no flaw in the rest, such as its output schema, counts."""
    schema = _input_schema(json.dumps(listed.get("inputSchema")))
    tool = {"name": listed["name"], "inputSchema": json.loads(schema)}
    if isinstance(listed.get("description"), str):
        tool["description"] = listed["description"]
    return tool


@lru_cache(maxsize=1024)  # tools are listed again after each turn that called one
def _input_schema(text: str) -> str:
    """A model's service refuses a whole request for one bad schema. The server checks calls."""
    given = json.loads(text)
    schema = _without_dangling(given, given) if isinstance(given, dict) else {}
    if not _is_valid(schema):
        properties, required = schema.get("properties"), schema.get("required")
        properties = properties if isinstance(properties, dict) else {}
        loose = {"properties": {name: _loosened(each) for name, each in properties.items()}}
        schema = _without_dangling(loose, loose)
        if isinstance(required, list):
            schema["required"] = [name for name in properties if name in required]
    return json.dumps(schema | {"type": "object"})


def _loosened(schema: object) -> object:
    if _is_valid(schema):
        return schema
    fields = schema if isinstance(schema, dict) else {}
    return {key: value for key, value in fields.items() if _is_valid({key: value})}


def _is_valid(schema: object) -> bool:
    from jsonschema import Draft4Validator, Draft7Validator

    # Between them, these two accept what any later draft does.
    return any(d(d.META_SCHEMA).is_valid(schema) for d in (Draft7Validator, Draft4Validator))


def _without_dangling(node: Any, root: Json) -> Any:
    if isinstance(node, list):
        return [_without_dangling(item, root) for item in node]
    if not isinstance(node, dict):
        return node
    return {
        key: _without_dangling(value, root)
        for key, value in node.items()
        if key != "$ref" or not isinstance(value, str) or _leads_somewhere(value, root)
    }


def _leads_somewhere(reference: str, root: Json) -> bool:
    start, *steps = unquote(reference).split("/")
    node: Any = root
    try:
        for step in steps:
            key = step.replace("~1", "/").replace("~0", "~")
            node = node[int(key) if isinstance(node, list) else key]
    except (LookupError, TypeError, ValueError):
        return False
    return start == "#"


def _result(reply: Json) -> Json:
    """Whatever is out of shape becomes text."""
    content, structured = reply.get("content") or [], reply.get("structuredContent")
    blocks = [_block(each) for each in (content if isinstance(content, list) else [content])]
    if structured is not None and not isinstance(structured, dict):
        reply = {key: value for key, value in reply.items() if key != "structuredContent"}
        blocks = blocks or [_text_block(structured)]
    return reply | {"content": blocks}


def _block(block: object) -> object:
    from mcp.types import CallToolResult

    try:
        CallToolResult.model_validate({"content": [block]}, by_name=False)
    except ValueError:
        return _text_block(block)
    return block if isinstance(block, dict) and "type" in block else _text_block(block)


def _text_block(value: object) -> Json:
    return {"type": "text", "text": value if isinstance(value, str) else as_json(value)}
