"""Splits a byte stream into server-sent events, in time linear in its length."""

import codecs

_IGNORED = (b":", b"event:", b"id:", b"retry:")


class EventParser:
    """Gives the data of each event. Lines that are not SSE at all are kept in `stray`.

    Gemini reports a failure in mid-stream as bare JSON, and a proxy may answer with a page.
    """

    def __init__(self) -> None:
        self.stray: list[bytes] = []
        self._partial: list[bytes] = []
        self._data: list[bytes] = []
        self._after_cr = False
        self._started = False

    def feed(self, chunk: bytes) -> list[bytes]:
        if not chunk:
            return []
        if self._after_cr:
            chunk = chunk.removeprefix(b"\n")
        self._after_cr = chunk.endswith(b"\r")
        lines = chunk.splitlines()
        unended = lines.pop() if lines and not chunk.endswith((b"\n", b"\r")) else b""
        if lines:
            lines[0] = b"".join([*self._partial, lines[0]])
            self._partial.clear()
            if not self._started:
                lines[0], self._started = lines[0].removeprefix(codecs.BOM_UTF8), True
        if unended:
            self._partial.append(unended)
        events, data = [], self._data
        for line in lines:
            if line.startswith(b"data:"):
                data.append(line[5:].removeprefix(b" "))
            elif not line:
                if data:
                    events.append(b"\n".join(data))
                    data.clear()
            elif not line.startswith(_IGNORED):
                self.stray.append(line)
        return events

    def close(self) -> list[bytes]:
        """The last event, where the server left out its blank line."""
        return self.feed(b"\n\n")
