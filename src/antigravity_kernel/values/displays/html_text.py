"""HTML or SVG as its reader is left with it: the words, with tables as CSV."""

import re
from html.parser import HTMLParser

from .charts import as_csv

MAX_HTML_CHARS = 300_000
_MOST_SPAN = 100
_MOST_STYLED_CELLS = 30

_UNSEEN = {"script", "style", "head", "template", "audio", "video", "iframe", "metadata"}
_BLOCKS = {"p", "div", "br", "li", "pre", "caption", "summary", "dt", "dd", "hr", "text", "title"}
_BLOCKS |= {"h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "section", "figcaption"}
_EMBEDDED = {"img": "image", "iframe": "embedded page", "audio": "sound", "video": "video"}
_EMBEDDED |= {"canvas": "drawing"}
_SCRIPT = re.compile(r"<script\b.*?(?:</script>|\Z)", re.DOTALL)
_INLINE_DATA = re.compile(r"(?<=;base64,)[\w+/=]++")
# How pandas styles single cells.
_CELL_STYLE = re.compile(r"^(#T_[^{}\n]++)\{([^{}]*+)\}", re.MULTILINE)


def text_of(html: str) -> str:
    html = _INLINE_DATA.sub("", _SCRIPT.sub("", html))  # these are most of a long page
    styles = {
        selector.strip(" #"): " ".join(rule.split()).rstrip(";")
        for selectors, rule in _CELL_STYLE.findall(html)
        for selector in selectors.split(",")
        if "_row" in selector
    }
    are_many = len(styles) > _MOST_STYLED_CELLS
    reader = _Reader({} if are_many else styles)
    reader.feed(html[:MAX_HTML_CHARS])
    lines = [reader.finish()]
    if len(html) > MAX_HTML_CHARS:
        lines.append("[The rest is left out.]")
    if are_many:
        lines.append(f"[{len(styles):,} cells have colours or styles of their own.]")
    return "\n".join(lines)


class _Table:
    """A cell that spans rows or columns is repeated in each."""

    def __init__(self) -> None:
        self.cells: dict[tuple[int, int], list[str]] = {}
        self._row, self._column = -1, 0

    def next_row(self) -> None:
        self._row, self._column = self._row + 1, 0

    def next_cell(self, rows: int, columns: int) -> list[str]:
        while (self._row, self._column) in self.cells:
            self._column += 1
        pieces: list[str] = []
        for down in range(rows):
            for across in range(columns if down == 0 else 1):
                self.cells[self._row + down, self._column + across] = pieces
        return pieces

    def __str__(self) -> str:
        rows: dict[int, list[str]] = {}
        for (row, _), pieces in sorted(self.cells.items()):
            if row <= self._row:
                rows.setdefault(row, []).append(" ".join("".join(pieces).split()))
        return as_csv(rows.values())


class _Reader(HTMLParser):
    def __init__(self, styles: dict[str, str]) -> None:
        super().__init__()
        self._styles = styles
        self._page = self._pieces = list[str]()
        self._tables: list[tuple[_Table, list[str]]] = []  # each with the pieces that hold it
        self._unseen = ""  # the tag whose content is being passed over
        self._keeps_lines = self._in_svg = False

    def finish(self) -> str:
        self.close()
        while self._tables:
            self.handle_endtag("table")
        lines = (line.rstrip() for line in "".join(self._page).splitlines())
        return "\n".join(line for line in lines if line)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self._unseen:
            return
        given = {name: value or "" for name, value in attrs}
        if tag in _EMBEDDED:
            self._pieces.append(f"[{': '.join(filter(None, (_EMBEDDED[tag], given.get('alt'))))}]")
        if tag in _UNSEEN:
            self._unseen = tag
        elif tag in _BLOCKS:
            self._pieces.append("\n- " if tag == "li" else "\n")
        elif tag == "table":
            self._tables.append((_Table(), self._pieces))
        elif tag == "tr" and self._tables:
            self._tables[-1][0].next_row()
        elif tag in ("td", "th") and self._tables:
            spans = (_span(given.get(name, "")) for name in ("rowspan", "colspan"))
            self._pieces = self._tables[-1][0].next_cell(*spans)
            if style := self._styles.get(given.get("id", "")):
                self._pieces.append(f"({style}) ")
        self._keeps_lines |= tag == "pre"
        self._in_svg |= tag == "svg"

    def handle_endtag(self, tag: str) -> None:
        if self._unseen:
            self._unseen = "" if tag == self._unseen else self._unseen
        elif tag == "table" and self._tables:
            table, self._pieces = self._tables.pop()
            self._pieces.append(f"\n{table}\n")
        elif tag in _BLOCKS:
            self._pieces.append("\n")
        self._keeps_lines &= tag != "pre"
        self._in_svg &= tag != "svg"

    def handle_data(self, data: str) -> None:
        if self._unseen:
            return
        if not self._keeps_lines:
            data = re.sub(r"\s+", " ", data)
            if not self._pieces or self._pieces[-1][-1:].isspace():
                data = data.lstrip()
        if data:
            self._pieces.append(data)

    def handle_comment(self, data: str) -> None:
        """Matplotlib draws its labels as outlines, and gives their words in comments."""
        if self._in_svg:
            self._pieces.append(f"{data.strip()} ")


def _span(given: str) -> int:
    return min(max(int(given[:4]), 1), _MOST_SPAN) if given.isdecimal() else 1
