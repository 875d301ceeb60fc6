"""Altair's charts, from the Vega-Lite specification that the page draws."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

from ..describe.previews import clip
from .charts import Columns, Marks, chart_text
from .distributions import AGGREGATES

Spec = dict[str, Any]

MIME_TYPE = re.compile(r"application/vnd\.vegalite\.v\d+[.+]json")

_IN_HTML = re.compile(r"^ *\}\)\((?=\{)", re.MULTILINE)


def spec_in(html: str) -> Spec | None:
    call = _IN_HTML.search(html) if "vegaEmbed" in html else None
    return dict(json.JSONDecoder().raw_decode(html, call.end())[0]) if call else None


def text(spec: Spec) -> str:
    marks = list(_marks(spec, {}, spec.get("datasets", {})))
    return chart_text("Altair", [f"title {_title(spec)!r}" if _title(spec) else ""], marks)


def picture(spec: Spec) -> bytes | None:
    """It takes vl-convert, which is not let fetch data from anywhere."""
    if not find_spec("vl_convert"):
        return None
    import vl_convert

    return bytes(vl_convert.vegalite_to_png(spec, scale=1.5, allowed_base_urls=[]))


def _title(spec: Spec) -> str:
    title = spec.get("title") or ""
    return str(title.get("text", "") if isinstance(title, dict) else title)


def _marks(view: Spec, above: Spec, datasets: Spec) -> Iterator[Marks]:
    """A view has the data, encodings, facets and transforms of those that hold it."""
    facet = view.get("facet", {})
    facets = {"facet": facet} if "field" in facet else facet
    whole = {
        "data": view.get("data", above.get("data", {})),
        "encoding": above.get("encoding", {}) | facets | view.get("encoding", {}),
        "transform": above.get("transform", []) + view.get("transform", []),
    }
    if mark := view.get("mark"):
        kind = mark["type"] if isinstance(mark, dict) else mark
        yield _one_view(
            f"{kind} {_title(view)!r}" if above and _title(view) else kind, whole, datasets
        )
    inner = [
        each for key in ("layer", "hconcat", "vconcat", "concat") for each in view.get(key, ())
    ]
    for each in [view["spec"]] if "spec" in view else inner:
        yield from _marks(each, whole, datasets)


def _one_view(kind: str, view: Spec, datasets: Spec) -> Marks:
    channels = {
        name: channel
        for name, channel in view["encoding"].items()
        if isinstance(channel, dict) and name != "tooltip"
    }
    title = " ".join([kind, *(f"{name}={_channel(each)}" for name, each in channels.items())])
    rows = view["data"].get("values") or datasets.get(view["data"].get("name"))
    if not (isinstance(rows, list) and rows and all(isinstance(row, dict) for row in rows)):
        return Marks(f"{title}; its data is not in the chart")
    if view["transform"]:
        title += f"; transform {clip(json.dumps(view['transform']), 300)}"
    used = [each for each in channels.values() if "field" in each or "aggregate" in each]
    is_derived = view["transform"] or any(c.get("bin") or c.get("timeUnit") for c in used)
    if any("aggregate" in each for each in used):
        if not is_derived and (columns := _aggregated(used, rows)):
            return Marks(title, columns)
        is_derived = True
    # The chart holds the whole frame, and the user sees only the fields that it encodes.
    fields = [name for name in rows[0] if any(each.get("field") == name for each in used)]
    columns = {name: [row.get(name) for row in rows] for name in fields}
    return Marks(f"{title}; its input, not what is drawn" if is_derived else title, columns)


def _channel(channel: Spec) -> str:
    text = _field(channel)
    if isinstance(title := channel.get("title") or (channel.get("axis") or {}).get("title"), str):
        text += f" {title!r}"
    if scale := channel.get("scale"):
        text += f" {clip(json.dumps(scale), 100)}"
    return text


def _field(channel: Spec) -> str:
    text = str(channel.get("field", channel.get("datum", channel.get("value", ""))))
    for step in (
        channel.get("timeUnit"),
        "bin" if channel.get("bin") else "",
        channel.get("aggregate"),
    ):
        if step:
            text = f"{step}({text})"
    return text


def _aggregated(channels: list[Spec], rows: list[Spec]) -> Columns | None:
    """What the chart draws, if all its aggregates are plain ones."""
    keys = list(dict.fromkeys(str(each["field"]) for each in channels if "aggregate" not in each))
    measures = [each for each in channels if "aggregate" in each]
    fields = [*keys, *(str(each["field"]) for each in measures if "field" in each)]
    if any(name not in rows[0] for name in fields):
        return None
    if any(str(each["aggregate"]) not in ("count", *AGGREGATES) for each in measures):
        return None
    groups: dict[tuple[Any, ...], list[Spec]] = defaultdict(list)
    for row in rows:
        groups[tuple(row.get(key) for key in keys)].append(row)
    columns = {key: [group[place] for group in groups] for place, key in enumerate(keys)}
    for each in measures:
        columns[_field(each)] = [_measure(each, members) for members in groups.values()]
    return columns


def _measure(channel: Spec, rows: list[Spec]) -> Any:
    if channel["aggregate"] == "count":
        return len(rows)
    values = [value for row in rows if (value := row.get(channel["field"])) is not None]
    return AGGREGATES[channel["aggregate"]](values) if values else None
