"""A stretch of a turn that has one output to itself: widgets while it is live, then static HTML.

A turn is one segment, unless something else is printed in the middle of it.
"""

from __future__ import annotations

import itertools
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..core.events import Item, Text
from ..jupyter.live_page import MARK_MIME
from ..jupyter.output_channel import Bundle, OutputChannel
from ..models.wire import Json
from .pace import MESSAGE_BYTES
from .render import markdown, markup, plain, style

if TYPE_CHECKING:
    from .widgets.live_turn import LiveTurn

Position = tuple[int, int]  # an item's index, and an offset into it if it is text
_TIME_TO_DRAW = 0.7  # after this long, a page that has not drawn the widgets is sent HTML
_LONGEST_RESENT = 3_000
# JupyterLab shows a collapsed output's first line, which would be the style sheet.
_HEAD = f"<!-- The agent's answer -->\n{style.STATIC}"


def between(items: Sequence[Item], start: Position, end: Position | None) -> list[Item]:
    last, offset = end or (len(items), 0)
    part = list(items[start[0] : last + 1 if offset else last])
    if part and offset and isinstance(part[-1], Text):
        part[-1] = Text(part[-1].text[:offset])
    if part and start[1] and isinstance(part[0], Text):
        part[0] = Text(part[0].text[start[1] :])
    return [item for item in part if item != Text("")]


def _end(items: Sequence[Item]) -> Position:
    if items and isinstance(last := items[-1], Text):
        return len(items) - 1, len(last.text)
    return len(items), 0


class Segment:
    def __init__(self, channel: OutputChannel, start: Position, rolled_over: bool = False) -> None:
        self.start = start
        self.rolled_over = rolled_over  # it follows straight on from the segment before
        self.live: LiveTurn | None = None
        self.html = ""  # as last sent
        self._channel = channel
        self._display_id: str | None = None
        self._opened: set[markup.Path] = set()
        self._shown: tuple[Sequence[Item], str] | None = ([], "")

    @property
    def displayed(self) -> bool:
        return self._display_id is not None

    @property
    def streams_html(self) -> bool:
        """Whether the reader may be looking at the HTML, for want of widgets."""
        live = self.live
        if live is None:
            return True
        late = live.refused or time.monotonic() - live.created > _TIME_TO_DRAW
        return late and not live.drawn and self._channel.can_update

    def go_live(self, live: LiveTurn, items: Sequence[Item], status: str) -> None:
        self.live = live
        live.draw(items)
        live.say(status)
        self._stream(items, status)

    def draw(self, items: Sequence[Item], status: str) -> int:
        """Show the work in progress. Returns roughly the bytes that it took."""
        if self.live and not self.streams_html:
            before = self.live.group.sent
            self.live.draw(items)
            self.live.say(status)
            return self.live.group.sent - before
        return self._stream(items, status) if self._channel.can_update else 0

    def settle(self, items: Sequence[Item], footer: str = "", mark: Json | None = None) -> int:
        """Put static output in the place of the widgets, and close them."""
        live, self.live = self.live, None
        try:
            if live:
                self._opened = live.opened()
            if self._shown == (items, footer) and not mark:
                return 0
            text = "\n".join(filter(None, [plain.items(items), footer]))
            bundle = {"text/plain": text, MARK_MIME: mark} if mark else {"text/plain": text}
            sent = self._send(items, footer, bundle)
            self._shown = (items, footer)
            return sent + len(text)
        finally:
            if live:
                live.close(self.html if self._channel.can_update else "")

    def _stream(self, items: Sequence[Item], status: str) -> int:
        # A page shows the widgets if it can, and otherwise the HTML beside them.
        self._shown = None
        widgets = self.live.bundle if self.live else {}
        return self._send(items, status, {**widgets, "text/plain": status})

    def _send(self, items: Sequence[Item], last_line: str, bundle: Bundle) -> int:
        html = markup.items(items, self._opened) + markup.muted(last_line)
        sheet = _HEAD if self.start == (0, 0) else ""  # one serves the whole cell
        bundle["text/html"] = self.html = html and f'{sheet}<div class="ag">{html}</div>'
        if self._channel.can_update or html:
            replaced = self._display_id if self._channel.can_update else None
            self._display_id = self._channel.show(bundle, replaced)
        return len(self.html) + MESSAGE_BYTES


class Segments:
    """A turn's segments, in order. Only the last is live."""

    def __init__(self, channel: OutputChannel) -> None:
        self._channel = channel
        self._all = [Segment(channel, (0, 0))]

    @property
    def last(self) -> Segment:
        return self._all[-1]

    def current(self, items: Sequence[Item]) -> list[Item]:
        return between(items, self.last.start, None)

    def draw(self, items: Sequence[Item], status: str) -> int:
        if self.last.streams_html and len(self.last.html) > _LONGEST_RESENT:
            self._roll_over(items)
        return self.settle_earlier(items) + self.last.draw(self.current(items), status)

    def settle_earlier(self, items: Sequence[Item]) -> int:
        """A call may change its state after the turn has moved on."""
        pairs = itertools.pairwise(self._all)
        return sum(one.settle(between(items, one.start, after.start)) for one, after in pairs)

    def go_on_below(self, items: Sequence[Item]) -> None:
        if self._channel.can_update:
            self.last.settle(self.current(items))
            if self.last.displayed:
                self._all.append(Segment(self._channel, _end(items)))

    def pull_back(self, items: Sequence[Item]) -> None:
        """Give up the segments whose start has been retracted."""
        while self.last.rolled_over and not self.current(items):
            self._all.pop().settle([])

    def start_again(self) -> None:
        if self._channel.can_update:
            for segment in self._all:
                segment.settle([])
        self._all = [Segment(self._channel, (0, 0))]

    def _roll_over(self, items: Sequence[Item]) -> None:
        """Without widgets an output can only be resent whole, so keep the outputs short."""
        old, current = self.last, self.current(items)
        if not (current and self._channel.can_update):
            return
        start = max(old.start, (len(items) - 1, 0))
        if isinstance(item := current[-1], Text):
            cut, opening = markdown.split(item.text)
            if not opening and item.text[:cut].endswith("\n\n"):
                start = (start[0], start[1] + cut)
        if start > old.start:
            self._all.append(new := Segment(self._channel, start, rolled_over=True))
            new.live, old.live = old.live, None
