"""What a short question plainly needs of its code. A small model often answers an easier one.

Names and numbers are found in any language, and the words for operations in English.
"""

import ast
import re
from collections.abc import Iterator

from . import wording
from .blocks import parse
from .listing import Listing
from .whole_row import with_whole_row

_MAX_QUESTION_CHARS = 200  # a longer one names much that its code does not need
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+")
_NUMBER = re.compile(
    r"(?<![\w.])\d+(?:,\d{3})*(?:\.\d+)?(?![\w%]|[.,]\d| ?(?:dec|dig|pla|per|mil))"
)
_DRAWS = re.compile(r"plot|\b(?:plt|sns|px|alt)\.|\.hist\(")

# The words for an operation, what shows it in code, and how it is written.
_OPERATIONS = (
    (r"average|mean|avg", r"mean|average|describe|/", "mean"),
    (r"median", r"median|quantile|percentile|describe", "median"),
    (
        r"total|sum|summed|altogether|(?:most|fewest) \w+ overall",
        r"sum|len\(|shape|count|size",
        "sum",
    ),
    (r"standard deviation", r"std|stdev|describe", "std"),
)
_COUNTS = re.compile(r"\bhow many\b|^\W*(?:count|number of)\b")
_MISSING = re.compile(
    r"\b(?:missing|unknown|lacks?|lacking|nulls?|nans?|blank"
    r"|(?:not|no(?: \w+){1,3}) (?:known|recorded|given|listed|available|filled))\b"
)
_EXTREME = re.compile(r"\b(?:\w{3,}est|most|least|best|worst|peak(?:ed)?)\b")
_NO_EXTREME = re.compile(
    r"interest|forest|request|harvest|suggest|contest|arrest|invest|.*(?:th|mid)west"
)
_WHICH = re.compile(
    r"\b(?:which|who|whose|when|where|what (?:year|month|day|date))\b|^\W*(?:name|tell me|show)\b"
)
_PICKS = re.compile(
    r"(?:idx|arg)m(?:ax|in)|nlargest|nsmallest|sort|mode\(|value_counts|groupby"
    r"|== ?\w.*\.m(?:ax|in)\("
)
_ROW_NUMBER = re.compile(r"idxm(?:ax|in)\(\)\)*\s*\Z")
_HAS_LABELS = re.compile(r"groupby|value_counts|set_index|pivot|\b(?:mean|sum|std|corr)\(")
_WHOLE_ROWS = re.compile(r"(?:idxm(?:ax|in)\(\)\]|head\(\d*\)|iloc\[-?\d\])\)*\s*\Z")
_DISTINCT = re.compile(r"unique|set\(|duplicates|groupby|value_counts")
_COUNTING = re.compile(r"sum\(|count|len\(|shape|size|nunique|item\(|values\[|iloc|mean\(|max\(")


def hints_for(code: str, question: str, listing: Listing) -> list[str]:
    """A line on each thing that the question needs and the code lacks."""
    asked = _question_for(code, question, listing)
    return list(asked.hints(code)) if asked else []


def way_for(code: str, question: str, listing: Listing) -> str:
    """How a question of this kind is answered, for a model whose own way has failed."""
    asked = _question_for(code, question, listing)
    return asked.way() if asked else ""


def completed(code: str, question: str, listing: Listing) -> str:
    """The code, printing the whole row where that gives the question what it lacks."""
    asked, tree = _question_for(code, question, listing), parse(code)
    return (asked.with_whole_row(code, tree) if asked and tree else None) or code


def asks_which(question: str) -> bool:
    """Whether the answer is a name or a time, and not an amount."""
    return bool(_WHICH.search(question.casefold()))


def _question_for(code: str, question: str, listing: Listing) -> "_Question | None":
    tables = [name for name in listing.tables if re.search(rf"\b{name}\b", code)]
    if len(question) > _MAX_QUESTION_CHARS or len(tables) != 1 or _DRAWS.search(code):
        return None
    is_pandas = listing.lines[tables[0]].startswith("pandas.")
    return _Question(question, tables[0], listing) if is_pandas else None


class _Question:
    def __init__(self, text: str, table: str, listing: Listing) -> None:
        self._text, self._table = text.casefold(), table
        self._columns = listing.columns(table)
        self._repeated = listing.repeated_column(table)
        self._cells = listing.named_cells(table)
        self._words = {_singular(word) for word in _words(re.sub(r"\bper \w+", "", text))}
        self._headings = " ".join(self._columns).casefold()

    def hints(self, code: str) -> Iterator[str]:
        lacks = [*self._conditions(code), *self._named_columns(code)]
        if self._is_about_an_extreme():
            if lacks or not self._finds_the_extreme(code):
                yield from lacks
                yield self._way_to_the_extreme()
        else:
            yield from lacks
            yield from self._operations(code)

    def way(self) -> str:
        if self._is_about_an_extreme():
            return self._way_to_the_extreme()
        if _COUNTS.search(self._text) and not (_MISSING.search(self._text) or self._repeated):
            return wording.NEEDS_COUNT.format(self._table)
        if len(self._cells) + len(_NUMBER.findall(self._text)) > 1:
            return wording.NEEDS_CONDITIONS.format(self._table)
        return ""

    def with_whole_row(self, code: str, tree: ast.Module) -> str | None:
        if not self._is_about_an_extreme() or any(self._asked_operations()):
            return None
        if self._finds_the_extreme(code) and not any(self._named_columns(code)):
            return None
        numeric = {column for column, is_text in self._columns.items() if not is_text}
        return with_whole_row(tree, self._table, numeric)

    def _conditions(self, code: str) -> Iterator[str]:
        for cell, column in self._cells.items():
            is_by_group = column in code and re.search(r"groupby|value_counts|pivot|crosstab", code)
            if cell.casefold() not in code.casefold() and not is_by_group:
                yield wording.NEEDS_ROWS.format(f"{self._table}[{column!r}] == {cell!r}")
        in_code = {float(each) for each in re.findall(r"\d+(?:\.\d+)?", code.replace("_", ""))}
        for written in _NUMBER.findall(self._text):
            number = float(written.replace(",", ""))
            if in_code.isdisjoint((number, number / 100, number - 1, number + 1)):
                yield wording.NEEDS_NUMBER.format(written)

    def _named_columns(self, code: str) -> Iterator[str]:
        if _WHOLE_ROWS.search(code):
            return
        used = {word for column in self._columns if column in code for word in _words(column)}
        for column in self._named():
            if column not in code and not used.issuperset(_words(column)):
                yield wording.NEEDS_COLUMN.format(column)

    def _named(self) -> Iterator[str]:
        for column in self._columns:
            words = {_singular(word) for word in _words(column)}
            is_the_table = words == {_singular(self._table)}
            if len(column) > 2 and words and words <= self._words and not is_the_table:
                yield column

    def _operations(self, code: str) -> Iterator[str]:
        for shown_by, method in self._asked_operations():
            if not re.search(shown_by, code):
                yield wording.NEEDS_METHOD.format(method)
        if not _COUNTS.search(self._text):
            return
        is_a_value = any(_MISSING.search(cell.casefold()) for cell in self._cells)
        if _MISSING.search(self._text) and not is_a_value:
            if not re.search(r"isna|isnull|notna|notnull|dropna|null_count", code):
                yield wording.NEEDS_MISSING.format(self._table)
        elif self._repeated and not _DISTINCT.search(code):
            yield wording.NEEDS_DISTINCT.format(self._repeated)
        elif not _COUNTING.search(code):
            yield wording.NEEDS_COUNT.format(self._table)

    def _asked_operations(self) -> Iterator[tuple[str, str]]:
        """One that is in a column's name, as in `total_bill`, may be there already."""
        for words, shown_by, method in _OPERATIONS:
            found = re.findall(rf"\b(?:{words})\b", self._text)
            if any(word not in self._headings for word in found):
                yield shown_by, method

    def _is_about_an_extreme(self) -> bool:
        text = re.sub(r"\bat (?:least|most)\b", "", self._text)
        words = [word for word in _EXTREME.findall(text) if word not in self._headings]
        return sum(not _NO_EXTREME.fullmatch(word) for word in words) == 1 and not _COUNTS.search(
            text
        )

    def _finds_the_extreme(self, code: str) -> bool:
        if _ROW_NUMBER.search(code) and not _HAS_LABELS.search(code):
            return False
        if not asks_which(self._text):
            return True
        operations = (re.search(shown_by, code) for shown_by, _ in self._asked_operations())
        return bool(_PICKS.search(code)) and all(operations)

    def _asked_for(self) -> Iterator[str]:
        """The column of "which city" or "what kind of weather"."""
        found = re.search(r"\b(?:which|what) (?:(?:kind|type|sort) of )?(\w+)", self._text)
        for column in self._columns:
            if found and _singular(found[1]) in map(_singular, _words(column)):
                yield column

    def _way_to_the_extreme(self) -> str:
        methods = [method for _, method in self._asked_operations()]
        if methods:
            group = next(map(repr, self._asked_for()), "group_column")
            return wording.NEEDS_GROUP.format(table=self._table, group=group, method=methods[0])
        if self._cells or _NUMBER.search(self._text):
            return wording.NEEDS_ROW_AMONG.format(table=self._table)
        return wording.NEEDS_ROW.format(table=self._table)


def _words(text: str) -> list[str]:
    return [word.casefold() for word in _WORD.findall(text)]


def _singular(word: str) -> str:
    return re.sub(r"ies$", "y", word).removesuffix("s")
