"""Gathers the parts of a streamed reply."""

from ..wire import Json, OnText


class Parts:
    """Merges adjacent text. A signature closes its part, since two cannot share one."""

    def __init__(self, on_text: OnText) -> None:
        self._on_text = on_text
        self._parts: list[Json] = []
        self._pieces: list[str] = []
        self._passed_on = 0  # of the pieces
        self._thought = False

    def __bool__(self) -> bool:
        return bool(self._parts or self._pieces)

    def text(self, text: str, thought: bool = False) -> None:
        if not isinstance(text, str):
            raise TypeError
        if text:
            if thought != self._thought:
                self._close()
                self._thought = thought
            self._pieces.append(text)

    def pass_on(self) -> None:
        """Give the listener the new text in one piece, since each piece takes time to show."""
        new, self._passed_on = self._pieces[self._passed_on :], len(self._pieces)
        if new:
            self._on_text("".join(new), self._thought)

    def mark(self, fields: Json, thought: bool = False) -> None:
        """End the open text with `fields`, or give them an empty part of their own."""
        if thought != self._thought:
            self._close()
            self._thought = thought
        self._close(fields)

    def add(self, part: Json) -> None:
        self._close()
        self._parts.append(part)

    def whole(self) -> tuple[Json, ...]:
        self._close()
        return tuple(self._parts)

    def _close(self, fields: Json | None = None) -> None:
        self.pass_on()
        if self._pieces or fields:
            kind = {"thought": True} if self._thought else {}
            self._parts.append({"text": "".join(self._pieces), **kind, **(fields or {})})
            self._pieces, self._passed_on = [], 0
