"""Bokeh's plots, from the document that the page draws."""

import base64
import gzip
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from .charts import Marks, chart_text, unpacked

Model = dict[str, Any]

_IN_SCRIPT = re.compile(r"\bdocs_json = (?=\{)")
_GZIP = b"\x1f\x8b\x08"
_SIDES = ("below", "above", "left", "right")


def document_in(script: str) -> Model | None:
    found = _IN_SCRIPT.search(script)
    return dict(json.JSONDecoder().raw_decode(script, found.end())[0]) if found else None


def text(document: Model) -> str:
    """A model is written out where it first occurs, and is only an id after that."""
    models = {each["id"]: each for each in _models(document)}

    def held(reference: Any) -> Model:
        is_model = isinstance(reference, dict) and reference.get("id") in models
        return dict(models[reference["id"]].get("attributes", {})) if is_model else {}

    facts, marks = [], []
    names: dict[str, str] = {}  # in the legend, by renderer
    for model in models.values():
        attributes = held(model)
        if model["name"] == "Title" and attributes.get("text"):
            facts.append(f"title {attributes['text']!r}")
        elif model["name"] == "LegendItem":
            label = attributes.get("label", {}).get("value")
            names |= {each["id"]: label for each in attributes.get("renderers", ())}
        for side in _SIDES if "renderers" in attributes else ():
            for axis in attributes.get(side, ()):
                if (kind := models[axis["id"]]["name"]).endswith("Axis"):
                    facts.append(f"{kind} {side} {held(axis).get('axis_label', '')!r}")
    for id, model in models.items():
        if model["name"] == "GlyphRenderer":
            glyph, source = held(model)["glyph"], held(held(model)["data_source"])
            data = dict(source.get("data", {}).get("entries", ()))
            specs = held(glyph).items()
            fields = {key: s["field"] for key, s in specs if isinstance(s, dict) and "field" in s}
            words = [models[glyph["id"]]["name"], *([repr(names[id])] if names.get(id) else [])]
            words += [f"{key}={name}" for key, name in fields.items()]
            columns = {name: _values(data[name]) for name in fields.values() if name in data}
            marks.append(Marks(" ".join(words), columns))
    return chart_text("Bokeh", facts, marks)


def _models(node: Any) -> Iterator[Model]:
    if isinstance(node, dict):
        if node.get("type") == "object" and "id" in node:
            yield node
        for key, each in node.items():
            if key != "data":
                yield from _models(each)
    elif isinstance(node, list):
        for each in node:
            yield from _models(each)


def _values(column: Any) -> Sequence[Any]:
    match column:
        case {"array": {"data": str(packed)}, "dtype": str(dtype)}:
            data = base64.b64decode(packed)
            bits = re.sub(r"\D", "", dtype)
            short_name = f"{dtype[0]}{int(bits) // 8}" if bits else "u1"
            return unpacked(gzip.decompress(data) if data.startswith(_GZIP) else data, short_name)
        case {"array": list(values)} | list(values):
            return [each.get("value") if isinstance(each, dict) else each for each in values]
    return []
