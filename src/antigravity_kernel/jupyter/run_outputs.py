"""The outputs of one cell's run, kept as a page would keep them, in case that page is reloaded."""

from collections import deque
from dataclasses import dataclass

from .extension import Json

OUTPUT_TYPES = frozenset(
    {"stream", "display_data", "update_display_data", "execute_result", "error", "clear_output"}
)
MOST_BYTES = 32_000_000  # past this, the oldest are let go
_OVERHEAD_BYTES = 500


@dataclass
class _Output:
    type: str
    content: Json
    size: int

    @property
    def display_id(self) -> str | None:
        return _display_id(self.content)


def _display_id(content: Json) -> str | None:
    return (content.get("transient") or {}).get("display_id")


class RunOutputs:
    def __init__(self) -> None:
        self.size = 0
        self._outputs: deque[_Output] = deque()
        self._displays: dict[str, list[_Output]] = {}
        self._clear_next = False
        self._capturing: set[str] = set()  # Output widgets, which take the cell's outputs

    def messages(self) -> list[Json]:
        """What gives an empty cell these outputs."""
        return [{"type": each.type, "content": each.content} for each in self._outputs]

    def note_widget_update(self, content: Json) -> None:
        match content:
            case {"comm_id": str(widget), "data": {"state": {"msg_id": ""}}}:
                self._capturing.discard(widget)
            case {"comm_id": str(widget), "data": {"state": {"msg_id": str()}}}:
                self._capturing.add(widget)

    def add(self, type: str, content: Json, size: int) -> list[Json]:
        """Take a message of one of `OUTPUT_TYPES`. Returns what keeps a cell up with it."""
        message = {"type": type, "content": content}
        size += _OVERHEAD_BYTES
        if type == "update_display_data":
            for output in self._displays.get(_display_id(content) or "", ()):
                self.size += size - output.size
                output.content, output.size = content, size
            return [message]
        if self._capturing:
            return []
        if type == "clear_output":
            self._clear_next = bool(content.get("wait"))
            return [] if self._clear_next else self._clear()
        before = self._clear() if self._clear_next else []
        self._append(_Output(type, content, size))
        return [*before, message]

    def _append(self, output: _Output) -> None:
        self._outputs.append(output)
        self.size += output.size
        if output.display_id:
            self._displays.setdefault(output.display_id, []).append(output)
        while self.size > MOST_BYTES and len(self._outputs) > 1:
            oldest = self._outputs.popleft()
            self.size -= oldest.size
            if oldest.display_id:
                del self._displays[oldest.display_id][0]

    def _clear(self) -> list[Json]:
        self.size, self._clear_next = 0, False
        self._outputs.clear()
        self._displays.clear()
        return [{"type": "clear_output", "content": {}}]
