"""Our style sheets. Colours come from the theme, or are greys that suit light and dark."""

import re
from pathlib import Path


def _sheet(name: str) -> str:
    """As a `<style>` element, without the comments and spaces that every output would carry."""
    css = (Path(__file__).with_name("css") / f"{name}.css").read_text(encoding="utf-8")
    css = re.sub(r"/\*.*?\*/", "", css, flags=re.DOTALL).strip()
    css = re.sub(r"\s*([{};,])\s*|(:) ", r"\1\2", css).replace(";}", "}")
    return f"<style>{css}</style>"


STATIC = _sheet("static")
APPROVAL = _sheet("approval")
LIVE = _sheet("live")
SETUP = _sheet("setup")
