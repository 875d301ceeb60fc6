"""Whether anybody can see a question's buttons, so that nothing waits on ones that are gone.

A page says nothing when it is closed or reloaded. So the question carries an empty widget, the
probe, which a page reports having drawn, and which is replaced now and then.
"""

import time
from enum import Enum
from functools import partial

import ipywidgets

from ...jupyter import requests
from ...jupyter.clicks import Clicks
from ...jupyter.widget_state import counting_views, on_view_count
from .group import WidgetGroup

GONE = "The question is no longer on the page, so this was stopped. Run the cell again."

_FIRST_SECONDS = 4.0  # to draw the first probe
_HOPELESS_SECONDS = 0.3  # the same, for a page that has failed to before
_PROBE_SECONDS = 5.0  # between probes
_SILENCE_SECONDS = 30.0  # for a page that was there, and may only be busy or reconnecting
_LOADING_SECONDS = 15.0  # for a page that has just connected
_LOADED_SECONDS = 3.0  # for one that is already running cells
_REDRAWING_SECONDS = 1.5  # moving a cell takes its output away, and draws it again

_never_drew: set[str] = set()  # clients


class Seen(Enum):
    YES = "a page shows it, or may yet"
    NEVER = "the page draws no widgets, so ask in another way"
    GONE = "the cell's output is on no page, so no other way of asking would be seen either"


class Visibility:
    """Put `box` next to the buttons, call `expect` as they appear, and keep calling `check`."""

    def __init__(self, clicks: Clicks, group: WidgetGroup) -> None:
        self.box = group.make(ipywidgets.VBox)
        self.drawn = False  # whether any page has ever drawn it
        self._clicks = clicks
        self._probe: WidgetGroup | None = None
        self._answered = False
        self._deadline = self._next_probe = 0.0
        self._visitors = 0
        self._queued: int | None = None  # how many requests were waiting when it vanished
        self._send_probe(_FIRST_SECONDS)

    def expect(self) -> None:
        """A question is being put on the page."""
        if self.drawn:
            self._send_probe(_SILENCE_SECONDS)
        else:
            hopeless = self._clicks.request.client in _never_drew
            self._send_probe(_HOPELESS_SECONDS if hopeless else _FIRST_SECONDS)

    def check(self) -> Seen:
        request, now = self._clicks.request, time.monotonic()
        if requests.is_replaced(request):
            return self._gone()
        if self._clicks.refused:
            return Seen.NEVER
        if self._visitors != (visitors := requests.visitors(request)):
            self._visitors = visitors
            self._send_probe(_SILENCE_SECONDS if self._clicks.stamped else _LOADING_SECONDS)
        elif self._answered and now >= self._next_probe:
            self._send_probe(_SILENCE_SECONDS)
        if self._answered:
            return Seen.YES
        # Our extension gives a reloaded page the output back, which takes a moment longer.
        if not self._clicks.stamped and any(
            each.is_from_another_page(request) for each in requests.since(request)
        ):
            self._deadline = min(self._deadline, now + _LOADED_SECONDS)
        if now < self._deadline:
            return Seen.YES
        if self.drawn or visitors:
            return self._gone()
        _never_drew.add(request.client)
        return Seen.NEVER

    def close(self) -> None:
        # A box that holds a closed widget keeps a reloaded page from getting any widget back.
        self.box.children = []
        if self._probe:
            self._probe.close()

    def _gone(self) -> Seen:
        self._clicks.spare_successors(self._queued)
        return Seen.GONE

    def _send_probe(self, patience: float) -> None:
        # A group of its own, because a page that is still loading knows none of the older widgets.
        old, self._probe = self._probe, WidgetGroup(self._clicks)
        self._deadline, self._answered = time.monotonic() + patience, False
        probe = self._probe.make(ipywidgets.HTML, **counting_views())
        on_view_count(probe, partial(self._counted, self._probe))
        self.box.children = [probe]
        if old:
            old.close()

    def _counted(self, probe: WidgetGroup, views: int) -> None:
        """Called on the thread that delivers clicks."""
        if views:
            self.drawn = True
            _never_drew.discard(self._clicks.request.client)
        if probe is not self._probe:
            return
        now = time.monotonic()
        if views:
            self._next_probe, self._queued = now + _PROBE_SECONDS, None
        else:
            self._deadline = now + _REDRAWING_SECONDS
            self._queued = len(requests.since(self._clicks.request))
        self._answered = views > 0
