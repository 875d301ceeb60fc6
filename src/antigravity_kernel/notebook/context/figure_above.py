"""The user's own figure, which goes with a prompt that speaks of it."""

import re
from collections.abc import Sequence

from ...models.wire import parts_of
from ...values.content import Content
from ..page.marks import TurnMark
from ..page.view import PageCell

_LABEL = "the figure above"

_NOUNS = (
    r"(?:sub|box|scatter|bar|line|pair)?plots?|charts?|figures?|graphs?|histograms?|heat ?maps?"
    r"|diagram\w*|pictures?|images?|curves?|maps?|visuali[sz]ations?"
    r"|gr[aá]fic[oa]s?|graphiques?|grafik\w*|figuras?|abbildung|wykres\w*|график\w*|диаграмм\w*"
)
_NOUNS_WITHOUT_SPACES = r"图|圖|図|グラフ|プロット|그래프|차트|그림"
_POINTING = r"this|that|these|those|above"
# "Plot the sales" and "draw a chart" ask for a new one.
_NEW_ONE = (
    r"(?:^|[.!?\n]|\b(?:now|then|and|please|you|to|also))\s*(?:plot|chart|graph|map|figure)\b"
    r"|\b(?:an?|another|new|one)(?: [\w-]+)? (?:NOUN)\b|\bfigure out\b"
)
_NEW = re.compile(_NEW_ONE.replace("NOUN", _NOUNS), re.IGNORECASE)
_NAMES_ONE = re.compile(rf"\b(?:{_NOUNS})\b|{_NOUNS_WITHOUT_SPACES}", re.IGNORECASE)
_POINTS = re.compile(
    rf"\b(?:{_POINTING}|axis|axes|legend|peaks?|spikes?|dips?|bars?|dots?|colou?rs?|see)\b",
    re.IGNORECASE,
)


def figure_above(prompt: str, above: Sequence[PageCell]) -> list[tuple[str, Content]]:
    """The nearest cell's pictures. "This" or "the spike" will do if it is the code just above."""
    words = _NEW.sub(" ", prompt[:2000])
    is_named = bool(_NAMES_ONE.search(words))
    if not (is_named or _POINTS.search(words)):
        return []
    for cell in reversed(above):
        if any(isinstance(mark, TurnMark) and _drew(mark) for mark in cell.marks):
            break  # the conversation has that one
        figures = cell.ran.capture.figures if cell.ran and cell.ran.capture else ()
        if figures:
            pictures = tuple(filter(None, (each.picture() for each in figures)))
            return [(_LABEL, Content("As the user sees it.", pictures))] if pictures else []
        if cell.kind == "code" and not is_named:
            break
    return []


def _drew(mark: TurnMark) -> bool:
    later = mark.entry.contents[1:]
    return any("inlineData" in part for part in parts_of(later))
