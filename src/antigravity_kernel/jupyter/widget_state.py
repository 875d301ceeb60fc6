"""The private state of a widget, which the page and the kernel share."""

from collections.abc import Callable, Sequence
from typing import Any


def with_classes(classes: Sequence[str]) -> dict[str, Any]:
    """Arguments for a new widget. `add_class` would cost a message for each."""
    return {"_dom_classes": classes}


def set_classes(widget: Any, classes: Sequence[str]) -> None:
    widget._dom_classes = classes


def counting_views() -> dict[str, Any]:
    """Arguments for a new widget, whose views the page is to count."""
    return {"_view_count": 0}


def on_view_count(widget: Any, listener: Callable[[int], None]) -> None:
    widget.observe(lambda change: listener(change.new or 0), "_view_count")
