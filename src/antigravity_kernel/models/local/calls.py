"""Tool calls that a small model left without their closing tag, which the runtime shows as text."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from antigravity_kernel.models.wire import Json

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
    """LiteRT-LM's stream formatter, sending such a text as the call.

    The runtime holds back everything after the opening tag, so the call comes as one piece.
    """

    formatter: Any

    def format_delta(self, text: str) -> Any:
        if call := unclosed_call(text):
            return self.formatter.format_tool_call_delta([{"function": call}])
        return self.formatter.format_delta(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.formatter, name)
