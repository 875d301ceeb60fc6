"""The imperfect tool calls of small models, in the stream that LiteRT-LM sends."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ..wire import Json

_OPENING = "<tool_call>"


def unclosed_call(text: str) -> Json | None:
    """The call that `text` is, if it lacks nothing but the closing tag."""
    if text.startswith(_OPENING):
        with suppress(ValueError, RecursionError):
            match json.loads(text.removeprefix(_OPENING)):
                case {"name": str(name), "arguments": dict(arguments)}:
                    return {"name": name, "arguments": arguments}
    return None


@dataclass(frozen=True)
class CallFormatter:
    """LiteRT-LM's stream formatter, which sends an unclosed call as text and a bad one as a 500."""

    formatter: Any

    def format_delta(self, text: str) -> Any:
        # The runtime holds back everything after the opening tag, so a call comes as one piece.
        if call := unclosed_call(text):
            return self.formatter.format_tool_call_delta([{"function": call}])
        return self.formatter.format_delta(text)

    def format_error(self, error: Exception) -> Any:
        if "Failed to parse tool calls" in str(error):
            # Arguments that are no object make a malformed call, which the model is told about.
            call = {"function": {"name": "unreadable", "arguments": str(error)}}
            return self.formatter.format_tool_call_delta([call]) + self.formatter.format_complete()
        # The same request would fail in the same way, so it must not look worth a retry.
        event = {"error": {"code": 400, "message": str(error)}}
        return f"data: {json.dumps(event)}\n\n".encode()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.formatter, name)
