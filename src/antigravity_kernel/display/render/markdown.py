"""A model's Markdown as HTML that runs nothing and fetches nothing."""

import html
import re
from collections.abc import Collection, Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

from ...values.figures.reading import figures_in
from . import extras, figures, highlight, maths, table_cells
from .characters import escape, printable

_DEEPEST = 30  # each level of a list counts twice
_LINKABLE = re.compile(r"https?://|mailto:", re.IGNORECASE)
# Models write <br> in table cells, where Markdown has no line break.
_BREAK = re.compile(r"&lt;br ?/?&gt;")
_RAISED_OR_LOWERED = re.compile(r"&lt;(su[bp])&gt;([^<>&]{1,40})&lt;/\1&gt;")


def link(url: str, label: str) -> str:
    """A link around HTML. Relative addresses would reach the Jupyter server, so they get none."""
    return f"{_anchor(url)}{label}</a>"


def _anchor(url: str) -> str:
    if not _LINKABLE.match(url):
        return "<a>"
    address = html.escape(printable(url))
    return f'<a href="{address}" target="_blank" rel="noopener noreferrer">'


def _marked(text: str, not_computed: Collection[str]) -> str:
    """As HTML. A browser draws a dotted line under `abbr`, with or without our style sheet."""
    pieces, done = [], 0
    for figure in figures_in(text) if not_computed else ():
        if figure.text in not_computed:
            pieces.append(escape(text[done : figure.start]))
            pieces.append(f'<abbr title="Not computed">{escape(figure.text)}</abbr>')
            done = figure.start + len(figure.text)
    return "".join([*pieces, escape(text[done:])])


class _Renderer(RendererHTML):
    def text(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        text = _BREAK.sub("<br>", _marked(tokens[idx].content, env.get("not_computed", ())))
        return _RAISED_OR_LOWERED.sub(r"<\1>\2</\1>", text)

    def link_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return _anchor(str(tokens[idx].attrs["href"]))

    def image(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        # A browser fetches an image unasked, which would leak whatever is in its address.
        token = tokens[idx]
        label = f"[image: {token.content}]" if token.content else "[image]"
        return link(str(token.attrs["src"]), escape(label))

    def fence(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return highlight.block(tokens[idx].content, next(iter(tokens[idx].info.split()), ""))

    def code_block(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return highlight.block(tokens[idx].content)

    def td_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        # A style in every cell would be several times the size of the table's text.
        right = tokens[idx].attrs.get("style") == "text-align:right"
        return f"<{tokens[idx].tag}{' class=r' if right else ''}>"

    def td_close(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return ""  # optional in HTML

    th_open, th_close = td_open, td_close

    def maths(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return maths.render(tokens[idx].content, tokens[idx].meta["display"])


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return figures.could_be_address(url) and super().validateLink(url)


def _parser() -> MarkdownIt:
    parser = _Parser(
        "js-default",
        {"html": False, "breaks": True, "maxNesting": _DEEPEST},
        renderer_cls=_Renderer,
    )
    parser.inline.ruler.before("escape", "maths", maths.inline_rule)
    parser.block.ruler.before("fence", "maths", maths.block_rule, {"alt": ["paragraph"]})
    parser.inline.ruler.before("emphasis", "operator", figures.operator_rule)
    ends = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.at("blockquote", figures.quote_rule, {"alt": ends})
    parser.core.ruler.before("block", "hide_pipes", table_cells.hide_pipes)
    parser.core.ruler.after("block", "show_pipes", table_cells.show_pipes)
    parser.core.ruler.after("block", "list_numbers", figures.keep_list_numbers)
    parser.inline.ruler.before("maths", "address", extras.address_rule)
    parser.block.ruler.before("code", "columns", extras.columns_rule, {"alt": ["paragraph"]})
    parser.core.ruler.before("inline", "boxes", extras.draw_boxes)
    return parser


_FULL = _parser()
_BLOCKS = _parser().disable("inline")


def render(source: str, not_computed: Collection[str] = ()) -> str:
    tokens = _FULL.parse(printable(source))
    if any(token.level >= _DEEPEST - 1 for token in tokens):
        return highlight.block(source)  # the parser has dropped what lies deeper
    return str(_FULL.renderer.render(tokens, _FULL.options, {"not_computed": set(not_computed)}))


def split(source: str) -> tuple[int, str]:
    """Where to cut a growing text so that the part before the cut need not be drawn again.

    Also returns the lines that reopen a code block or a table, if the cut is inside one.
    """
    lines = source.split("\n")
    tokens = [token for token in _BLOCKS.parse(source) if token.map]

    def offset(line: int) -> int:
        return sum(map(len, lines[:line])) + line

    # The last line is incomplete, so what it starts is not known yet.
    last = len(lines) - 1
    starts = [
        token.map[0]
        for token in tokens
        if token.map and (token.level == 0 or (token.level, token.type) == (1, "list_item_open"))
    ]
    if line := max((start for start in starts if start < last), default=0):
        return offset(line), ""
    if len(source) < 3000:  # an ordinary block is worth keeping whole
        return 0, ""
    heading = {"fence": 1, "table_open": 2}.get(tokens[0].type, 0) if tokens else 0
    ended = bool(tokens and tokens[0].map and tokens[0].map[1] < last)
    closed = heading == 1 and lines[last - 1].strip().startswith(tokens[0].markup) and last > 1
    opening = "" if ended or closed else source[: offset(heading)]
    if last > heading and len(lines[last]) < 1000:
        return offset(last), opening
    return max(source.rfind(" ", len(source) - 200) + 1, len(source) - 200), opening[:1000]
