"""The widgets of a turn while it is live: its items, an open question, a status line and Stop."""

import time
from collections.abc import Callable, Sequence

import ipywidgets

from ...core.events import Item
from ...core.host import Approval
from ...jupyter import requests
from ...jupyter.clicks import Clicks
from ...jupyter.output_channel import Bundle, widget_bundle
from ..open_question import OpenQuestion
from ..render import markup, style
from ..render.characters import escape
from . import cards
from .group import Column, WidgetGroup
from .rows import Rows
from .visibility import Visibility

_MOST_LEFT_OPEN = 3
_left_open: list[WidgetGroup] = []


class LiveTurn:
    def __init__(self, clicks: Clicks, stop: Callable[[], None]) -> None:
        self.group = group = WidgetGroup(clicks)
        self.created = time.monotonic()
        self.visibility = Visibility(clicks, group)
        self.question: OpenQuestion | None = None  # the one whose card is shown
        self._clicks = clicks
        self._card: WidgetGroup | None = None
        self._rows, self._column = Rows(group), Column(group)
        self._slot = group.make(ipywidgets.VBox, "ag-slot")
        self._status = group.make(ipywidgets.HTML)
        self._seen: tuple[bool, bool, set[markup.Path]] = (False, False, set())
        bar = [self._status, group.button("Stop", stop, "ag-stop")]
        children = [
            group.make(ipywidgets.HTML, value=style.STATIC + style.LIVE),
            self.visibility.box,
            self._column.box,
            self._slot,
            group.make(ipywidgets.HBox, "ag-bar", children=bar),
        ]
        self._root = group.make(ipywidgets.VBox, "ag-live", children=children)

    @property
    def drawn(self) -> bool:
        return self.visibility.drawn

    @property
    def refused(self) -> bool:
        return self._clicks.refused

    @property
    def bundle(self) -> Bundle:
        return widget_bundle(self._root)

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

    def ask(self, question: OpenQuestion) -> None:
        self.withdraw()
        self.visibility.expect()
        self.question, self._card = question, WidgetGroup(self._clicks)
        if isinstance(question.request, Approval):
            card = cards.ApprovalCard(self._card, question.request, question.answer).box
        else:
            card = cards.questions(self._card, question.request, question.answer)
        self._slot.children = [card]

    def withdraw(self) -> None:
        self._slot.children = []
        if self._card:
            self._card.close()
        self.question = self._card = None

    def close(self, static: str = "") -> None:
        """Without our extension a reloaded page gets no more outputs, so widgets stay for it."""
        self.withdraw()
        self.visibility.close()
        reloaded = requests.visitors(self._clicks.request) and not self._clicks.stamped
        if static and reloaded and self.drawn:
            self._root.children = [self.group.make(ipywidgets.HTMLMath, value=static)]
            _left_open.append(self.group)
            if len(_left_open) > _MOST_LEFT_OPEN:
                _left_open.pop(0).close()
        elif self.group not in _left_open:
            self.group.close()
