"""Plotly's figures, from the JSON that the page draws."""

import base64
import json
import re
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from typing import Any

from . import distributions
from .charts import Marks, chart_text, unpacked

MIME_TYPE = "application/vnd.plotly.v1+json"

_IN_HTML = re.compile(r'Plotly\.newPlot\(\s*"[^"]*",\s*(?=\[\s*[{\]])')
_LOOKS = {"colorscale", "selectedpoints", "ids", "customdata"}
_OPTIONS = ("mode", "orientation", "histfunc", "histnorm", "stackgroup", "value")


def figure_in(html: str) -> dict[str, Any] | None:
    """The renderers for Colab and the classic notebook write the figure into a script."""
    if not (call := _IN_HTML.search(html)):
        return None
    decoder = json.JSONDecoder()
    traces, end = decoder.raw_decode(html, call.end())
    return {"data": traces, "layout": decoder.raw_decode(html, html.index("{", end))[0]}


def text(figure: dict[str, Any]) -> str:
    layout = figure.get("layout", {})
    marks = [_marks(trace, layout) for trace in figure.get("data", ())]
    return chart_text("Plotly", _facts(figure, layout), marks)


def picture(figure: dict[str, Any]) -> bytes | None:
    """It takes Kaleido, and a Chrome that Kaleido can find."""
    if not find_spec("kaleido"):
        return None
    import plotly.io

    wanted = {key: figure[key] for key in ("data", "layout") if key in figure}
    return bytes(plotly.io.to_image(wanted, format="png", validate=False))


def _facts(figure: dict[str, Any], layout: dict[str, Any]) -> Iterator[str]:
    if title := _title(layout):
        yield f"title {title!r}"
    for name, axis in layout.items():
        if re.fullmatch(r"[xy]axis\d*", name):
            details = [f"{key} {axis[key]}" for key in ("type", "range") if key in axis]
            if _title(axis) or details:
                yield " ".join([name, repr(_title(axis)), *details])
    if title := _title(layout.get("legend", {})):
        yield f"legend {title!r}"
    if "barmode" in layout and any(each.get("type") == "bar" for each in figure["data"]):
        yield f"barmode {layout['barmode']}"
    yield from (
        f"note {each['text']!r}" for each in layout.get("annotations", ()) if "text" in each
    )
    if frames := figure.get("frames"):
        yield f"the first of {len(frames)} frames"


def _title(holder: dict[str, Any]) -> str:
    title = holder.get("title") or ""
    return str(title.get("text", "") if isinstance(title, dict) else title)


def _marks(trace: dict[str, Any], layout: dict[str, Any]) -> Marks:
    words = [trace.get("type", "scatter")]
    if trace.get("name"):
        words.append(repr(trace["name"]))
    words += [f"{key}={trace[key]}" for key in _OPTIONS if trace.get(key) not in (None, "", "v")]
    words += [f"on {trace[key]}" for key in ("xaxis", "yaxis") if len(trace.get(key, "")) > 1]
    columns = dict(_columns(trace))
    if len(columns.get("z", ())) and not isinstance(columns["z"][0], int | float | str | None):
        return Marks(" ".join(words), _grid(columns))
    if drawn := distributions.drawn(trace, columns):
        return Marks(" ".join(words), drawn)
    named: dict[str, Sequence[Any]] = {}
    for key, values in columns.items():
        label = ""
        if key in ("x", "y"):
            label = _title(layout.get(f"{key}axis{trace.get(f'{key}axis', '')[1:]}", {}))
        # The y axis of a histogram is its count, and not the values that it was given.
        is_clear = label and label not in named and trace.get("type") != "histogram"
        named[label if is_clear else key] = values
    return Marks(" ".join(words), named)


def _columns(holder: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Sequence[Any]]]:
    for key, value in holder.items():
        if key in _LOOKS:
            continue
        if key == "dimensions":
            for number, each in enumerate(value):
                yield str(each.get("label", number)), _values(each.get("values")) or []
        elif (values := _values(value)) is not None:
            yield prefix + key, values
        elif isinstance(value, dict) and key != "domain":
            yield from _columns(value, f"{prefix}{key}.")


def _values(value: Any) -> Sequence[Any] | None:
    match value:
        case {"bdata": str(packed), "dtype": str(dtype)}:
            numbers = unpacked(base64.b64decode(packed), dtype.removesuffix("c"))
            if "," not in str(value.get("shape", "")):
                return numbers
            width = len(numbers) // int(value["shape"].partition(",")[0])
            return [numbers[start : start + width] for start in range(0, len(numbers), width)]
        case list() | tuple():
            return value
    # Plotly 5 leaves NumPy's arrays in the figure, for the kernel to write out.
    return value.tolist() if getattr(value, "ndim", 0) else None


def _grid(columns: dict[str, Sequence[Any]]) -> dict[str, Sequence[Any]]:
    """A heat map, with one row for each of its cells."""
    grid = columns["z"]
    xs, ys = columns.get("x", ()), columns.get("y", ())
    cells = [(x, y) for y, row in enumerate(grid) for x in range(len(row))]
    return {
        "x": [xs[x] if x < len(xs) else x for x, _ in cells],
        "y": [ys[y] if y < len(ys) else y for _, y in cells],
        "z": [value for row in grid for value in row],
    }
