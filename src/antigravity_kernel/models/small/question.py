"""What a short question asks of a table.

Names and numbers are found in any language, and the words for operations in English.
"""

import re
from functools import cached_property

from .listing import Listing

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+")
_NUMBER = re.compile(
    r"(?<![\w.])\d+(?:,\d{3})*(?:\.\d+)?(?![\w%]|[.,]\d| ?(?:dec|dig|pla|per|mil))"
)
_METHODS = {
    "mean": r"average|mean|avg",
    "median": r"median",
    "sum": r"total|sum|summed|altogether|combined|(?:most|fewest) \w+ overall",
    "std": r"standard deviation",
}
_COUNTS = re.compile(r"\bhow many\b|^\W*(?:count|number of)\b")
_SHARE = re.compile(r"\b(?:percent|share|fraction|proportion)")
_MISSING = re.compile(
    r"\b(?:missing|unknown|lacks?|lacking|nulls?|nans?|blank"
    r"|(?:not|no(?: \w+){1,3}) (?:known|recorded|given|listed|available|filled))\b"
)
_WHICH = re.compile(
    r"\b(?:which|who|whose|when|where|what (?:year|month|day|date))\b|^\W*(?:name|tell me|show)\b"
)
_ASKED_FOR = re.compile(r"\b(?:which|what) (?:(?:kind|type|sort) of )?(\w+)")
_EXTREME = re.compile(r"(?<!\bat )\b(?:\w{3,}est|most|least|best|worst|peak(?:ed)?|top(?! \d))\b")
_NO_EXTREME = re.compile(
    r"interest|forest|request|harvest|suggest|contest|arrest|invest|.*(?:th|mid)west"
)
# Others depend on the column: the youngest has the least age, but the greatest year of birth.
_DIRECTIONS = {
    **dict.fromkeys(("lowest", "smallest", "fewest", "shortest", "lightest", "cheapest"), "min"),
    **dict.fromkeys(("highest", "largest", "biggest", "greatest", "longest", "heaviest"), "max"),
}
_ROWS = re.compile(r"\b(?:per|number of) \w+")  # such a word says what a row is
_TIME = re.compile(r"years?|months?|days?|dates?|time")


def asks_which(question: str) -> bool:
    """Whether the answer is a name or a time, and not an amount."""
    return bool(_WHICH.search(question.casefold()))


class Question:
    def __init__(self, text: str, table: str, listing: Listing) -> None:
        self.table = table
        self.columns = listing.columns(table)
        self.cells = listing.named_cells(table)
        self.counted_column = listing.repeated_column(table)
        self._column_stems = {column: _stems(column) for column in self.columns}
        self._text = text.casefold()
        self._headings = " ".join(self.columns).casefold()
        in_cells = set(_NUMBER.findall(" ".join(self.cells)))  # such as the parts of a date
        self.numbers: list[str] = [n for n in _NUMBER.findall(self._text) if n not in in_cells]
        self.counts = bool(_COUNTS.search(self._text))
        self.asks_which = asks_which(text)
        self.named_columns = self._columns_in(_ROWS.sub("", text))

    @cached_property
    def methods(self) -> list[str]:
        """One that is in a column's name, as in `total_bill`, may have been applied already."""
        found = {name: re.findall(rf"\b(?:{it})\b", self._text) for name, it in _METHODS.items()}
        return [name for name in found if any(word not in self._headings for word in found[name])]

    @property
    def sums_up(self) -> bool:
        """Whether one figure is wanted of many rows."""
        return bool(self.counts or self.methods or _SHARE.search(self._text))

    @property
    def counts_missing(self) -> bool:
        is_a_value = any(_MISSING.search(cell.casefold()) for cell in self.cells)
        return self.counts and bool(_MISSING.search(self._text)) and not is_a_value

    @property
    def is_about_an_extreme(self) -> bool:
        return self._extreme is not None

    @property
    def direction(self) -> str:
        """`min` or `max`, if the word for the extreme settles that."""
        return _DIRECTIONS.get(self._extreme[0], "") if self._extreme else ""

    @cached_property
    def group_column(self) -> str:
        """That of "which city" or "what kind of weather"."""
        found = _ASKED_FOR.search(self._text)
        asked = _stems(found[1]) if found else set()
        columns = self._column_stems.items()
        return next((name for name, its in columns if asked and asked <= its), "")

    @cached_property
    def value_column(self) -> str:
        """The one whose extreme or sum is wanted, if the question names it."""
        near = self._text
        if extreme := self._extreme:
            after = re.split(r"[?.,]", self._text[extreme.end() :])[0].split()
            follows_its_subject = not after or after[0] in ("in", "on", "among", "overall")
            near = self._text[: extreme.start()] if follows_its_subject else " ".join(after[:4])
        found = [
            column
            for column in self._columns_in(_ROWS.sub("", near))
            if not self.columns[column] and column != self.group_column
            if not is_time(column)
        ]
        return found[0] if len(found) == 1 else ""

    @cached_property
    def _extreme(self) -> re.Match[str] | None:
        found = [
            each
            for each in _EXTREME.finditer(self._text)
            if each[0] not in self._headings and not _NO_EXTREME.fullmatch(each[0])
        ]
        return found[0] if len(found) == 1 and not self.counts else None

    def _columns_in(self, text: str) -> list[str]:
        said, columns = _stems(text), self._column_stems.items()
        return [name for name, its in columns if len(name) > 2 and its and its <= said]


def words_in(text: str) -> list[str]:
    return [word.casefold() for word in _WORD.findall(text)]


def is_time(column: str) -> bool:
    return bool(_TIME.fullmatch(column.casefold()))


def _stems(text: str) -> set[str]:
    return set(map(_stem, words_in(text)))


def _stem(word: str) -> str:
    return re.sub(r"(?<=\w{4})ed$|s$", "", re.sub(r"ies$", "y", word))
