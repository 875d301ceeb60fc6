"""An MCP server's tools, as the model and the gate see them."""

import base64
import hashlib
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from ...core.tools import Action, Tool, ToolAccess, as_json
from ...errors import UsageError
from ...models.wire import Json
from ...system.text_files import decode
from ...values.content import Content, Media, shorten

_DESCRIPTION_CHARS = 4000
_PLAIN_SERVER = re.compile(r"[A-Za-z](_?[A-Za-z0-9-])*")


def tool_name(server: str, tool: str) -> str:
    """`SERVER__TOOL`. A name that models refuse, or that could be another's, gets a digest."""
    name = f"{server}__{tool}"
    if _PLAIN_SERVER.fullmatch(server) and re.fullmatch(r"[\w-]{1,64}", name, re.ASCII):
        return name
    mark = hashlib.sha256(ascii((server, tool)).encode()).hexdigest()[:8]
    readable = re.sub(r"[^A-Za-z0-9-]+", "_", f"mcp_{server[:18]}_{tool}")
    return f"{readable[:55].rstrip('_')}_{mark}"


class McpTool(Tool):
    kind = "mcp"
    asks = True  # a server's hint that a tool only reads is its own claim, and is not believed

    def __init__(
        self, server: str, listed: Any, call: Callable[[str, Json], Awaitable[Any]]
    ) -> None:
        self._call, self._name = call, listed.name
        self.server = server
        self.name = tool_name(self.server, listed.name)
        self.description = shorten(listed.description or listed.name, _DESCRIPTION_CHARS)
        schema = {key: value for key, value in listed.input_schema.items() if key != "$schema"}
        self.schema = {"type": "object", "properties": {}} | schema

    def check(self, arguments: Json, schema: Json) -> Json:
        return arguments  # the server checks them

    def plan(self, arguments: Json, access: ToolAccess) -> Action:
        title = f"Call {self._name} on the MCP server {self.server}?"
        return replace(super().plan(arguments, access), title=title)

    async def run(self, action: Action, access: ToolAccess) -> Content:
        access.undo.add_irreversible(f"the call of {self.name}")
        result = await self._call(self._name, action.arguments)
        parts = [_part(block) for block in result.content]
        text = "\n".join(part for part in parts if isinstance(part, str))
        if not text and result.structured_content is not None:
            text = as_json(result.structured_content)
        if result.is_error:
            raise UsageError(text or "The server reported an error, and gave no reason.")
        media = tuple(part for part in parts if isinstance(part, Media))
        access.show_images(tuple(each for each in media if each.mime_type.startswith("image/")))
        return Content(text or ("See what is attached." if media else "Done."), media)


def _part(block: Any) -> str | Media:
    from ...values.media import media_of, media_type

    if block.type == "resource_link":
        return f"{block.name}: {block.uri}"
    source = block.resource if block.type == "resource" else block
    if hasattr(source, "text"):
        return str(source.text)
    try:
        data = base64.b64decode(source.blob if block.type == "resource" else source.data)
        if kind := media_type(data):
            return media_of(data, kind)
    except (ValueError, UsageError) as error:
        return f"[{source.mime_type} data that cannot be read: {error}]"
    if block.type == "resource" and (decoded := decode(data)):
        return decoded.text
    return f"[{len(data):,} bytes of {source.mime_type} data, which cannot be shown]"
