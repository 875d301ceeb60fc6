"""Widgets that are made, watched for clicks and closed together."""

from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets

from ...jupyter.clicks import Clicks, widget_id
from ...jupyter.widget_state import with_classes
from ...jupyter.widgets_7 import as_in_version_8
from ..pace import MESSAGE_BYTES

_OPENING_BYTES = 1200
_GROUP = 16


class WidgetGroup:
    def __init__(self, clicks: Clicks) -> None:
        self.sent = 0  # roughly, the bytes that went to the browser
        self._clicks = clicks
        self._widgets: list[Any] = []
        self._shared: dict[type, Any] = {}

    def make(self, kind: Any, *classes: str, **state: Any) -> Any:
        # Left alone, each widget would open two more, which nothing would close.
        for name in ("layout", "style"):
            if trait := getattr(kind, name, None):
                if trait.klass not in self._shared:
                    self._shared[trait.klass] = self._open(trait.klass)
                state[name] = self._shared[trait.klass]
        self.sent += _OPENING_BYTES + len(str(state.get("value", "")))
        return self._open(kind, **with_classes(classes), **state)

    def button(self, label: str, action: Callable[[], None], *classes: str, **state: Any) -> Any:
        button = self.make(ipywidgets.Button, *classes, description=label, **state)
        button.on_click(lambda _: action())
        return button

    def set(self, widget: Any, name: str, value: str | tuple[Any, ...]) -> None:
        if getattr(widget, name) != value:
            self.sent += MESSAGE_BYTES + len(value) * (1 if isinstance(value, str) else 45)
            setattr(widget, name, value)

    def close(self) -> None:
        while self._widgets:
            self._widgets.pop().close()

    def _open(self, kind: Any, **state: Any) -> Any:
        widget = as_in_version_8(kind)(model_id=widget_id(), **state)
        self._widgets.append(widget)
        self._clicks.watch(widget)
        return widget


class Column:
    """A growing list of widgets. A box resends all its children, so they go in groups."""

    def __init__(self, group: WidgetGroup) -> None:
        self._group = group
        self._groups: list[Any] = []
        self.box = group.make(ipywidgets.VBox)

    def show(self, widgets: Sequence[Any]) -> None:
        starts = range(_GROUP, len(widgets), _GROUP)
        while len(self._groups) < len(starts):
            self._groups.append(self._group.make(ipywidgets.VBox))
        for group, start in zip(self._groups, starts, strict=False):
            self._group.set(group, "children", tuple(widgets[start : start + _GROUP]))
        self._group.set(self.box, "children", (*widgets[:_GROUP], *self._groups[: len(starts)]))
