"""One output of a cell, which is a bundle of forms by MIME type, as a model can read it."""

import base64
import json
import logging
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any

from ..content import Media, shorten
from ..media import media_of, media_type
from . import bokeh_charts, plotly_charts, vega_charts
from .html_text import text_of

log = logging.getLogger(__name__)

Bundle = Mapping[str, Any]

WIDGET = "application/vnd.jupyter.widget-view+json"
_RASTERS = ("image/png", "image/jpeg", "image/gif", "image/webp")
_RICH_CHARS = 6000
_ONLY_A_NAME = re.compile(r"<[\w.<>]+(?: object)?(?: at 0x\w+)?>|alt\.\w+\(\.\.\.\)|")
_INLINE_IMAGE = re.compile(r"""<img\s[^<>]*?src=["']data:image/(?:png|jpeg|gif);base64,([^"']+)""")
_PROGRESS = re.compile(r"Progress\(|\d+%\||\[\d\d:\d\d")
_DRAWN_BY_SCRIPT = "[A script draws it in the browser, so it cannot be read here.]"


@dataclass(frozen=True)
class Shown:
    text: str
    draw: Callable[[], bytes | None] | None = None  # which may take seconds

    def picture(self) -> Media | None:
        try:
            data = self.draw() if self.draw else None
            return media_of(data, media_type(data) or "image/png") if data else None
        except Exception as error:  # a library that cannot draw here still leaves the text
            log.debug("No picture could be made: %r", error)
            return None


def read_bundle(bundle: Bundle) -> Shown:
    """An output that is malformed, or that is of no known kind, gives its plain text."""
    plain = _text(bundle, "text/plain")
    try:
        return _chart(bundle, plain) or Shown(_words(bundle, plain), _drawing(bundle))
    except Exception as error:
        log.debug("An output could not be read: %r", error)
        return Shown(plain or "[An output that cannot be read here.]")


def _text(bundle: Bundle, kind: str) -> str:
    """A notebook's file keeps text as a list of lines."""
    value = bundle.get(kind) or ""
    return "".join(map(str, value)) if isinstance(value, list) else str(value)


def _chart(bundle: Bundle, plain: str) -> Shown | None:
    html = _text(bundle, "text/html") if _ONLY_A_NAME.fullmatch(plain) else ""
    drawn = _drawing(bundle) if any(kind in bundle for kind in _RASTERS) else None
    if figure := bundle.get(plotly_charts.MIME_TYPE) or plotly_charts.figure_in(html):
        return Shown(plotly_charts.text(figure), drawn or partial(plotly_charts.picture, figure))
    specs = (value for kind, value in bundle.items() if vega_charts.MIME_TYPE.fullmatch(kind))
    if spec := next(specs, None) or vega_charts.spec_in(html):
        return Shown(vega_charts.text(spec), drawn or partial(vega_charts.picture, spec))
    if document := bokeh_charts.document_in(_text(bundle, "application/javascript") or html):
        return Shown(bokeh_charts.text(document))
    return None


def _words(bundle: Bundle, plain: str) -> str:
    if WIDGET in bundle:  # where a bar stands is down to timing
        return "" if _PROGRESS.search(plain) else f"[A widget: {shorten(plain, 1000)}]"
    if markdown := _text(bundle, "text/markdown"):
        return markdown
    svg = _text(bundle, "image/svg+xml")
    if svg and not any(kind in bundle for kind in _RASTERS):
        return f"{plain}\nIts labels: {shorten(' '.join(text_of(svg).split()), 1000)}"
    if not _ONLY_A_NAME.fullmatch(plain):
        return plain
    if latex := _text(bundle, "text/latex"):
        return latex
    for kind, value in bundle.items():
        if kind in ("application/json", "application/geo+json"):
            return shorten(json.dumps(value, ensure_ascii=False, default=str), _RICH_CHARS)
    html = _text(bundle, "text/html")
    if words := text_of(html):
        return shorten(words, _RICH_CHARS)
    return f"{plain} {_DRAWN_BY_SCRIPT}" if plain and "<script" in html else plain


def _drawing(bundle: Bundle) -> Callable[[], bytes | None] | None:
    for kind in _RASTERS:
        if image := bundle.get(kind):
            return partial(_decoded, image if isinstance(image, bytes) else _text(bundle, kind))
    if svg := _text(bundle, "image/svg+xml"):
        return partial(_from_svg, svg)
    if inline := _INLINE_IMAGE.search(_text(bundle, "text/html")):
        return partial(_decoded, inline[1])
    return None


def _decoded(image: bytes | str) -> bytes:
    return image if isinstance(image, bytes) else base64.b64decode(image)


def _from_svg(svg: str) -> bytes | None:
    # A drawing that links to an image would have the converter fetch or read it.
    if not find_spec("vl_convert") or re.search(r"""href\s*=\s*["'](?!#|data:)""", svg):
        return None
    import vl_convert

    return bytes(vl_convert.svg_to_png(svg, scale=1.5))
