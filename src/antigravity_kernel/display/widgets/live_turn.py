"""The widgets of a turn while it is live: its items, an open question, a status line and Stop."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets

from ...core.events import Item
from ...core.host import Approval, Question
from ...jupyter.clicks import Clicks
from ...jupyter.output_channel import Bundle
from ..render import markup, style
from ..render.characters import escape
from . import cards
from .group import Column, WidgetGroup
from .rows import Rows

_MOST_LEFT_OPEN = 3
_left_open: list[WidgetGroup] = []


class LiveTurn:
    def __init__(self, clicks: Clicks, stop: Callable[[], None]) -> None:
        self.group = group = WidgetGroup(clicks)
        self.created = time.monotonic()
        self.drawn = False  # whether any browser has drawn it
        self.answered = False  # whether a browser has drawn the last probe
        self._clicks = clicks
        self._cards: list[WidgetGroup] = []
        self._rows, self._column = Rows(group), Column(group)
        self._slot = group.make(ipywidgets.VBox)
        self._status = group.make(ipywidgets.HTML)
        self._seen: tuple[bool, bool, set[markup.Path]] = (False, False, set())
        bar = [self._status, group.button("Stop", stop, "ag-stop")]
        children = [
            group.make(ipywidgets.HTML, value=style.STATIC + style.LIVE),
            group.probe(lambda: setattr(self, "drawn", True)),
            self._column.box,
            self._slot,
            group.make(ipywidgets.HBox, children=bar),
        ]
        self._root = group.make(ipywidgets.VBox, "ag-live", children=children)

    @property
    def refused(self) -> bool:
        return self._clicks.refused

    @property
    def bundle(self) -> Bundle:
        view = {"version_major": 2, "version_minor": 0, "model_id": self._root.model_id}
        return {"application/vnd.jupyter.widget-view+json": view}

    def draw(self, items: Sequence[Item]) -> None:
        self._column.show(self._rows.draw(items))

    def say(self, status: str) -> None:
        dot = '<span class="ag-pulse">●</span>'
        html = f'<div class="ag"><small>{dot} <span class="ag-dim">{escape(status)}</span></small>'
        self.group.set(self._status, "value", html + "</div>")

    def opened(self) -> set[markup.Path]:
        return set(self._rows.opened())

    def needs_drawing(self) -> bool:
        """Whether the browser did something since the last call that changes what it is sent."""
        before, self._seen = self._seen, (self.drawn, self.refused, self.opened())
        return before != self._seen

    def ask(self, request: Approval | list[Question], respond: Callable[[Any], None]) -> None:
        self.withdraw()
        self._cards.append(group := WidgetGroup(self._clicks))
        if isinstance(request, Approval):
            children = cards.approval(group, request, respond)
        else:
            children = cards.questions(group, request, respond)
        self._slot.children = [group.make(ipywidgets.VBox, "ag-card", children=children)]
        self.probe()

    def probe(self) -> None:
        """Find out afresh whether anybody can see the question."""
        self.answered = False
        # A group of its own, because a page that is still loading knows none of the older widgets.
        self._cards.append(group := WidgetGroup(self._clicks))
        probe = group.probe(lambda: setattr(self, "answered", True))
        self._slot.children = [*self._slot.children, probe]

    def withdraw(self) -> None:
        self._slot.children = []
        while self._cards:
            self._cards.pop().close()

    def close(self, static: str = "") -> None:
        """A reloaded page gets no more of a cell's outputs, so widgets stay to show it there."""
        self.withdraw()
        if static and self._clicks.visitors and self.drawn:
            self._root.children = [self.group.make(ipywidgets.HTMLMath, value=static)]
            _left_open.append(self.group)
            if len(_left_open) > _MOST_LEFT_OPEN:
                _left_open.pop(0).close()
        elif self.group not in _left_open:
            self.group.close()
