"""The cells under a secret column's heading, in a table that is already text."""

import re
from collections.abc import Iterator

from ..secret_names import KEYWORD, Claim, claim_of_column, is_secret_cell, is_secret_name
from .found import Found

MAX_HEADER_CHARACTERS = 20_000

_KEYWORD = re.compile(KEYWORD)
_LINE = re.compile(r"([^\r\n]*)(?:\r?\n|\r|\Z)")
_NAME = re.compile(r"[\w .%#/:-]{0,60}(?:\([\w %/]{1,20}\))?")
_RULE = re.compile(r"[\s|:+=\u2500-\u257f-]*")
_FIELDS = {
    separator: re.compile(
        rf"""(?:"((?:[^"]|""){{0,5000}}+)"|([^{separator}\r\n]*))([{separator}])?"""
    )
    for separator in ("\t", ",", ";", "|", "│┆┃")
}
_WORDS = re.compile(r"(?i)(?:api|access|auth|client|secret|private) (?:key|token|secret)\b|\S+")
_SERIES_END = re.compile(r"Name: ([^,\n]{1,60}), (?:Length: \d+, )?dtype: ")
_POLARS_SERIES = re.compile(r"Series: '([^'\n]{1,60})' \[")
_LABELLED = re.compile(r"(\S+(?: \S+)*) {3,}(\S+(?: \S+)*) *")
_INDEXED = re.compile(r"(\S++(?: \S++)*+) {2,}\S")

Cell = tuple[int, int]


def search(text: str, lowered: str) -> Iterator[Found]:
    yield from _search(text, lowered)
    if "\\n" in text:  # the repr of a file's text, with line breaks of the same length put in
        yield from _search(_unescaped(text), _unescaped(lowered))


def _unescaped(text: str) -> str:
    return text.replace("\\r\\n", "  \r\n").replace("\\n", "\r\n")


def _search(text: str, lowered: str) -> Iterator[Found]:
    """Each line is tried once as a heading, and not at all if it was a row."""
    position = read = 0
    while keyword := _KEYWORD.search(lowered, position):
        start = max(text.rfind("\n", position, keyword.start()) + 1, position)
        line = _line_at(text, start)
        position = max(line.end(), keyword.end())
        if len(line[1]) > MAX_HEADER_CHARACTERS or start < read:
            continue
        for name, (first, last) in _cells(text, line, read):
            claim = claim_of_column(name)
            read = max(read, last)
            if claim and is_secret_cell(claim, text[first:last]):
                yield Found(first, last, name)


def _line_at(text: str, start: int) -> re.Match[str]:
    line = _LINE.match(text, start)
    assert line
    return line


def _lines_after(line: re.Match[str]) -> Iterator[re.Match[str]]:
    while line.end() < len(line.string):
        line = _line_at(line.string, line.end())
        yield line


def _cells(text: str, line: re.Match[str], read: int) -> Iterator[tuple[str, Cell]]:
    if series := _SERIES_END.match(line[1]):
        if claim_of_column(series[1]):
            yield from ((series[1], cell) for cell in _pandas_series(text, read, line.start()))
    elif series := _POLARS_SERIES.match(line[1]):
        yield from ((series[1], cell) for cell in _polars_series(line))
    elif separator := next((s for s in _FIELDS if any(mark in line[1] for mark in s)), None):
        yield from _separated(text, line, separator)
    elif cells := list(_index(line)) or list(_aligned(line)):
        yield from cells
    elif (row := _LABELLED.fullmatch(text, *line.span(1))) and _is_row_of_series(row):
        yield row[1], row.span(2)


def _is_row_of_series(row: re.Match[str]) -> bool:
    """One row of a frame is printed with a line for each column. So are counts and types."""
    is_named = claim_of_column(row[1]) in (Claim.PASSWORD, Claim.CREDENTIAL)
    ending = row.string.find("dtype: ", row.end(), row.end() + 5000)
    return is_named and not row[2].isdigit() and ending >= 0


def _pandas_series(text: str, earliest: int, end: int) -> Iterator[Cell]:
    while end > earliest:
        start = max(text.rfind("\n", earliest, end - 1) + 1, earliest)
        if row := _LABELLED.fullmatch(text, start, end - 1):
            yield row.span(2)
        elif text[start:end].strip(" .\n"):
            return
        end = start


def _index(heading: re.Match[str]) -> Iterator[tuple[str, Cell]]:
    """pandas gives the name of an index a line of its own, as it does above `value_counts`."""
    name = heading[1].rstrip()
    if not (name.isidentifier() and is_secret_name(name)):
        return
    for line in _lines_after(heading):
        if not (row := _INDEXED.match(line.string, *line.span(1))):
            return
        yield name, row.span(1)


def _polars_series(heading: re.Match[str]) -> Iterator[Cell]:
    for line in _lines_after(heading):
        if line[1].startswith('\t"'):
            yield line.start() + 2, line.start() + len(line[1].removesuffix('"'))
        elif line[1] != "[" and not line[1].startswith("\t"):
            return


def _record(text: str, position: int, separator: str) -> tuple[list[Cell], int]:
    """The fields that start at a position, without quotes or padding, and where the next do."""
    cells = []
    while field := _FIELDS[separator].match(text, position):
        group = 2 if field[1] is None else 1
        start = field.end(group) - len(field[group].lstrip())
        cells.append((start, start + len(field[group].strip())))
        position = field.end()
        if not field[3]:
            break
    return cells, _line_at(text, position).end()


def _separated(text: str, heading: re.Match[str], separator: str) -> Iterator[tuple[str, Cell]]:
    """CSV and its relatives, Markdown, and the boxes that Polars and DuckDB draw."""
    if separator in ",;" and re.search(r"[,;] ", heading[1]):
        return  # a sentence, or a function's arguments
    cells, position = _record(text, heading.start(), separator)
    # A search or a file viewer may put a line's number before it.
    names = [text[start:end].lstrip("\ufeff'").rpartition(": ")[2] for start, end in cells]
    secret = [n for n, name in enumerate(names) if _NAME.fullmatch(name) and claim_of_column(name)]
    if not secret or sum(bool(_NAME.fullmatch(name)) for name in names) < 0.8 * len(names):
        return
    while position < len(text):
        line = _line_at(text, position)
        cells, position = _record(text, position, separator)
        if line[1] and (_RULE.fullmatch(line[1]) or line[1].startswith("[…")):
            continue
        if len(cells) != len(names):
            return
        for number in secret:
            yield names[number], cells[number]


def _aligned(heading: re.Match[str]) -> Iterator[tuple[str, Cell]]:
    """Columns that are padded with spaces: to the right as pandas does it, or to the left."""
    header = heading[1].removesuffix("\\").rstrip()
    words = list(_WORDS.finditer(header))
    secret = [n for n, word in enumerate(words) if claim_of_column(word[0])]
    if not secret or not all(_NAME.fullmatch(word[0]) for word in words):
        return
    is_ruled = False
    for number, line in enumerate(_lines_after(heading)):
        row = line[1].removesuffix("\\").rstrip()
        if row and _RULE.fullmatch(row):
            is_ruled = True
            continue
        if row.startswith("[…") or (number == 0 and len(row) < len(header) <= len(line[1])):
            continue  # a cut, or the name of the index
        ends = sum(_is_edge(row, word.end() - 1, word.end()) for word in words)
        starts = sum(_is_edge(row, word.start(), word.start() - 1) for word in words)
        is_padded = "  " in header.strip() or "  " in row.strip() or header[0] == " " != row[:1]
        if is_ruled and len(words) > 1 and "  " in header and 2 * starts > len(words):
            cells = [_left_aligned(row, words, n) for n in secret]
        elif len(row) == len(header) and is_padded and 3 * ends > 2 * len(words):
            cells = [_right_aligned(row, words, n) for n in secret]
        else:
            return
        for n, (start, end) in zip(secret, cells, strict=True):
            yield words[n][0], (line.start() + start, line.start() + end)


def _is_edge(row: str, inside: int, outside: int) -> bool:
    is_open = outside < 0 or not row[outside : outside + 1].strip()
    return is_open and bool(row[inside : inside + 1].strip())


def _right_aligned(row: str, words: list[re.Match[str]], number: int) -> Cell:
    end = words[number].end()
    if number:
        start = words[number - 1].end()
        # A name of two words, such as "Wifi password", has no column's end between them.
        if _is_edge(row, start - 1, start):
            return end - len(row[start:end].lstrip()), end
    return end - len(row[:end].rpartition("  ")[2].lstrip()), end


def _left_aligned(row: str, words: list[re.Match[str]], number: int) -> Cell:
    start = min(words[number].start(), len(row))
    return start, start + len(row[start:].partition("  ")[0])
