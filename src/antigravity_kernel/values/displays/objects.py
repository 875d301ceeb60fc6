"""An object that is made to be shown, read as the page would show it."""

import json
from typing import TYPE_CHECKING, Any

from ..describe import kinds

if TYPE_CHECKING:
    from .bundles import Shown

_MOST_STYLED_CELLS = 5000  # beyond which rendering takes seconds
_FORMS = {
    "text/html": "_repr_html_",
    "text/markdown": "_repr_markdown_",
    "text/latex": "_repr_latex_",
    "application/json": "_repr_json_",
    "image/svg+xml": "_repr_svg_",
}


def read_object(value: Any) -> "Shown | None":
    """None for any other object, and for one that its library cannot write out."""
    classes = {(kinds.library(c), kinds.class_name(c)) for c in kinds.ancestors(type(value))}
    if not any(
        library in ("plotly", "altair", "bokeh", "IPython", "pandas") for library, _ in classes
    ):
        return None
    from . import bokeh_charts, plotly_charts
    from .bundles import Shown, read_bundle

    try:
        if ("plotly", "BaseFigure") in classes:
            return read_bundle({plotly_charts.MIME_TYPE: json.loads(value.to_json())})
        if ("altair", "TopLevelMixin") in classes:
            return read_bundle({"application/vnd.vegalite.v5+json": _vega_lite(value)})
        if ("bokeh", "LayoutDOM") in classes:
            from bokeh.embed import json_item

            return Shown(bokeh_charts.text(dict(json_item(value))))
        is_styled = ("pandas", "Styler") in classes and value.data.size <= _MOST_STYLED_CELLS
        if is_styled or ("IPython", "DisplayObject") in classes:
            return read_bundle(_forms(value))
    except Exception:  # a half-built chart can fail anywhere in its library
        return None
    return None


def _vega_lite(chart: Any) -> Any:
    import altair

    # The user's own transformer may write files, or refuse more than 5,000 rows.
    with altair.data_transformers.enable("default", max_rows=None):
        return chart.to_dict(validate=False)


def _forms(value: Any) -> dict[str, Any]:
    bundle = {}
    for kind, method in _FORMS.items():
        if hasattr(value, method) and (form := getattr(value, method)()):
            bundle[kind] = form[0] if isinstance(form, tuple) else form  # with its metadata
    return bundle
