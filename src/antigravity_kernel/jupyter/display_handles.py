"""Displays that code updates, each heard in its first place and its last form."""

from collections.abc import Callable
from typing import Any

from ..system.output_text import steady

# Each holds its place in the text with one character of a plane for private use.
_PLACES = range(0x100000, 0x10FFFE)


class DisplayHandles:
    """A form is read only at the end, because a bar or an animation has thousands."""

    def __init__(self) -> None:
        self._places: dict[str, int] = {}  # by display id
        self._unread: dict[int, Any] = {}
        self._texts: dict[int, str] = {}

    def note(self, display_id: str, bundle: Any) -> str:
        """Gives what holds its place, if it has none yet."""
        is_new = display_id not in self._places
        if is_new:
            self._places[display_id] = _PLACES[len(self._places)]
        place = self._places[display_id]
        self._unread[place], self._texts[place] = bundle, ""
        return chr(place) if is_new else ""

    def settle(self, read: Callable[[Any], str]) -> None:
        unread, self._unread = self._unread, {}
        for place, bundle in unread.items():
            self._texts[place] = steady(read(bundle))

    def filled_in(self, text: str) -> str:
        return text.translate(self._texts).strip("\n") if self._texts else text
