"""The value that the agent's code ends with. A figure is shown, and the rest stays in its fold."""

from typing import Any

from ...jupyter.capture import Capture
from ...values.describe import kinds

_TEXT_TYPES = ("text/", "application/json", "application/vnd.dataresource+json")


def show_last_value(shell: Any, capture: Capture, value: object) -> None:
    """Not through the display hook, which would change `Out` and the execution count."""
    if value is None:
        return
    bundle, metadata = shell.display_formatter.format(value)
    if not bundle:  # it has displayed itself
        return
    if not capture.withholds_prints or _is_made_for_showing(value) or _is_figure(value, bundle):
        shell.display_pub.publish(bundle, metadata=metadata)
    else:
        capture.add_display(bundle, metadata)


def _is_made_for_showing(value: object) -> bool:
    kind = type(value)
    return kinds.library(kind) == "IPython" or kinds.class_name(kind) == "Styler"


def _is_figure(value: object, bundle: dict[str, Any]) -> bool:
    if kinds.kind_of(value) in (*kinds.TABLES, kinds.Kind.ESTIMATOR):
        return False
    # Altair and folium draw with HTML alone.
    html = str(bundle.get("text/html", ""))
    is_drawn_by_the_page = "<script" in html or "<iframe" in html
    return is_drawn_by_the_page or any(not kind.startswith(_TEXT_TYPES) for kind in bundle)
