"""The widgets of a turn while it is live: its items, an open question, a status line and Stop."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets

from ...core.events import Item
from ...core.host import Approval, Question
from . import cards, markup, style
from .characters import escape
from .clicks import Clicks
from .kit import Column, Kit
from .outlet import Bundle
from .rows import Rows

_MOST_LEFT_OPEN = 3
_left_open: list[Kit] = []


class Page:
    def __init__(self, clicks: Clicks, stop: Callable[[], None]) -> None:
        self.kit = kit = Kit(clicks)
        self.created = time.monotonic()
        self.drawn = False  # whether any browser has drawn it
        self.answered = False  # whether a browser has drawn the last probe
        self._clicks = clicks
        self._cards: list[Kit] = []
        self._rows, self._column = Rows(kit), Column(kit)
        self._slot = kit.make(ipywidgets.VBox)
        self._status = kit.make(ipywidgets.HTML)
        self._seen: tuple[bool, bool, set[markup.Path]] = (False, False, set())
        bar = [self._status, kit.button("Stop", stop, "ag-stop")]
        children = [
            kit.make(ipywidgets.HTML, value=style.STATIC + style.LIVE),
            kit.probe(lambda: setattr(self, "drawn", True)),
            self._column.box,
            self._slot,
            kit.make(ipywidgets.HBox, children=bar),
        ]
        self._root = kit.make(ipywidgets.VBox, "ag-live", children=children)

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
        self.kit.set(self._status, "value", html + "</div>")

    def opened(self) -> set[markup.Path]:
        return set(self._rows.opened())

    def needs_drawing(self) -> bool:
        """Whether the browser did something since the last call that changes what it is sent."""
        before, self._seen = self._seen, (self.drawn, self.refused, self.opened())
        return before != self._seen

    def ask(self, request: Approval | list[Question], respond: Callable[[Any], None]) -> None:
        self.withdraw()
        self._cards.append(kit := Kit(self._clicks))
        if isinstance(request, Approval):
            children = cards.approval(kit, request, respond)
        else:
            children = cards.questions(kit, request, respond)
        self._slot.children = [kit.make(ipywidgets.VBox, "ag-card", children=children)]
        self.probe()

    def probe(self) -> None:
        """Find out afresh whether anybody can see the question."""
        self.answered = False
        # A kit of its own, because a page that is still loading knows none of the older widgets.
        self._cards.append(kit := Kit(self._clicks))
        probe = kit.probe(lambda: setattr(self, "answered", True))
        self._slot.children = [*self._slot.children, probe]

    def withdraw(self) -> None:
        self._slot.children = []
        while self._cards:
            self._cards.pop().close()

    def close(self, static: str = "") -> None:
        """A reloaded page gets no more of a cell's outputs, so widgets stay to show it there."""
        self.withdraw()
        if static and self._clicks.visitors and self.drawn:
            self._root.children = [self.kit.make(ipywidgets.HTMLMath, value=static)]
            _left_open.append(self.kit)
            if len(_left_open) > _MOST_LEFT_OPEN:
                _left_open.pop(0).close()
        elif self.kit not in _left_open:
            self.kit.close()
