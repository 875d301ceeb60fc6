"""What a question plainly needs of its code. A small model often answers an easier one."""

import re
from collections.abc import Iterator

from . import wording
from .blocks import parse
from .listing import Listing
from .question import Question, is_time, words_in
from .whole_row import with_whole_row

_MAX_QUESTION_CHARS = 200  # a longer one names much that its code does not need
_DRAWS = re.compile(r"plot|\b(?:plt|sns|px|alt)\.|\.hist\(")
_SHOWN_BY = {
    "mean": r"mean|average|describe|/",
    "median": r"median|quantile|percentile|describe",
    "sum": r"sum|len\(|shape|count|size",
    "std": r"std|stdev|describe",
}
_PICKS = re.compile(
    r"(?:idx|arg)m(?:ax|in)|nlargest|nsmallest|sort|mode\(|value_counts|groupby"
    r"|== ?\w.*\.m(?:ax|in)\("
)
_DIRECTION = re.compile(r"\.(?:idx|arg)?(max|min)\(")
_ROW_NUMBER = re.compile(r"idxm(?:ax|in)\(\)\)*\s*\Z")
_HAS_LABELS = re.compile(r"groupby|value_counts|set_index|pivot|\b(?:mean|sum|std|corr)\(")
_WHOLE_ROWS = re.compile(r"(?:idxm(?:ax|in)\(\)\]|head\(\d*\)|iloc\[-?\d\])\)*\s*\Z")
_BY_GROUP = re.compile(r"groupby|value_counts|pivot|crosstab")
_MISSING = re.compile(r"isna|isnull|notna|notnull|dropna")
_DISTINCT = re.compile(r"unique|set\(|duplicates|groupby|value_counts")
_COUNTING = re.compile(r"sum\(|count|len\(|shape|size|nunique|item\(|values\[|iloc|mean\(|max\(")


def hints_for(code: str, question: str, listing: Listing) -> list[str]:
    """A line on each thing that the question needs and the code lacks."""
    if not (asked := _question_for(code, question, listing)):
        return []
    lacks = [*_conditions(asked, code), *_columns(asked, code)]
    if not asked.is_about_an_extreme:
        return [*lacks, *_operations(asked, code)]
    if lacks or not _finds_the_extreme(asked, code):
        return [*lacks, _way_to_the_extreme(asked)]
    return []


def way_for(code: str, question: str, listing: Listing) -> str:
    """How a question of this kind is answered, for a model whose own way has failed."""
    if not (asked := _question_for(code, question, listing)):
        return ""
    if asked.is_about_an_extreme:
        return _way_to_the_extreme(asked)
    if asked.counts and not (asked.counts_missing or asked.counted_column):
        return wording.NEEDS_COUNT.format(asked.table)
    if len(asked.cells) + len(asked.numbers) > 1:
        return wording.NEEDS_CONDITIONS.format(asked.table)
    return wording.NEEDS_CHOICE.format(_rows(asked)) if asked.cells else ""


def completed(code: str, question: str, listing: Listing) -> str:
    """The code with named values spelt as in the data, and the whole row if that is lacking."""
    if not (asked := _question_for(code, question, listing)):
        return code
    code = _spelt_as_in_the_data(asked, code)
    if not ((tree := parse(code)) and asked.is_about_an_extreme) or asked.methods:
        return code
    if _finds_the_extreme(asked, code) and not any(_columns(asked, code)):
        return code
    numeric = {column for column, is_text in asked.columns.items() if not is_text}
    return with_whole_row(tree, asked.table, numeric) or code


def _question_for(code: str, question: str, listing: Listing) -> Question | None:
    tables = [name for name in listing.tables if re.search(rf"\b{name}\b", code)]
    if len(question) > _MAX_QUESTION_CHARS or len(tables) != 1 or _DRAWS.search(code):
        return None
    is_pandas = listing.lines[tables[0]].startswith("pandas.")
    return Question(question, tables[0], listing) if is_pandas else None


def _spelt_as_in_the_data(asked: Question, code: str) -> str:
    if re.search(r"lower|upper|casefold|title\(", code):  # it has seen to the case itself
        return code
    cells = {cell.casefold(): cell for cell in asked.cells}

    def respelt(found: re.Match[str]) -> str:
        cell = cells.get(found[2].casefold())
        return f"== {cell!r}" if cell and found[2] not in asked.cells else found[0]

    return re.sub(r"== ?(['\"])([^'\"\n]+)\1", respelt, code)


def _uses(code: str, column: str) -> bool:
    before = r"\b" if ".query(" in code else r"['\".]"
    return bool(re.search(rf"{before}{re.escape(column)}(?!\w)", code))


def _conditions(asked: Question, code: str) -> Iterator[str]:
    for cell, column in asked.cells.items():
        is_by_group = _uses(code, column) and _BY_GROUP.search(code)
        if cell.casefold() not in code.casefold() and not is_by_group:
            yield wording.NEEDS_ROWS.format(_all_conditions(asked, cell))
    in_code = {float(each) for each in re.findall(r"\d+(?:\.\d+)?", code.replace("_", ""))}
    for written in asked.numbers:
        number = float(written.replace(",", ""))
        if in_code.isdisjoint((number, number / 100, number - 1, number + 1)):
            yield wording.NEEDS_NUMBER.format(written)


def _all_conditions(asked: Question, cell: str) -> str:
    """Told of one alone, a model drops another to make room for it."""
    is_one_each = len(set(asked.cells.values())) == len(asked.cells)
    cells = asked.cells if is_one_each else [cell]
    conditions = [f"{asked.table}[{asked.cells[each]!r}] == {each!r}" for each in cells]
    return conditions[0] if len(conditions) == 1 else " & ".join(f"({it})" for it in conditions)


def _columns(asked: Question, code: str) -> Iterator[str]:
    if _WHOLE_ROWS.search(code):
        return
    used = {word for column in asked.columns if _uses(code, column) for word in words_in(column)}
    for column in asked.named_columns:
        # "How many items" and "the mean of the counties" only say what a row is.
        names_the_rows = asked.columns[column] or column.casefold() in asked.table.casefold()
        is_in_passing = is_time(column) or (names_the_rows and asked.sums_up)
        if not (is_in_passing or used.issuperset(words_in(column))):
            yield wording.NEEDS_COLUMN.format(column)


def _operations(asked: Question, code: str) -> Iterator[str]:
    for method in asked.methods:
        if not re.search(_SHOWN_BY[method], code):
            yield wording.NEEDS_METHOD.format(method)
    if asked.counts_missing:
        if not _MISSING.search(code):
            yield wording.NEEDS_MISSING.format(asked.table)
    elif asked.counted_column and not _DISTINCT.search(code):
        yield wording.NEEDS_DISTINCT.format(asked.counted_column)
    elif asked.counts and not _COUNTING.search(code):
        yield wording.NEEDS_COUNT.format(asked.table)


def _finds_the_extreme(asked: Question, code: str) -> bool:
    directions = set(_DIRECTION.findall(code))
    if asked.direction and directions and asked.direction not in directions:
        return False
    if asked.value_column and not _uses(code, asked.value_column):
        return False
    if _ROW_NUMBER.search(code) and not _HAS_LABELS.search(code):
        return False
    has_methods = all(re.search(_SHOWN_BY[method], code) for method in asked.methods)
    return not asked.asks_which or (bool(_PICKS.search(code)) and has_methods)


def _way_to_the_extreme(asked: Question) -> str:
    """With all that is known filled in, since a small model copies better than it adapts."""
    value = repr(asked.value_column) if asked.value_column else "value_column"
    pick, rows = f"idx{asked.direction or 'max'}()", _rows(asked)
    if asked.methods and asked.asks_which:
        group = repr(asked.group_column) if asked.group_column else "group_column"
        code = f"print({rows}.groupby({group})[{value}].{asked.methods[0]}().{pick})"
    else:
        code = f"print({asked.table}.loc[{rows}[{value}].{pick}])"
    return (wording.FOLLOW if asked.direction else wording.FOLLOW_EITHER_WAY).format(code)


def _rows(asked: Question) -> str:
    table = asked.table
    if len(asked.cells) == 1 and not asked.numbers:
        ((cell, column),) = asked.cells.items()
        return f"{table}[{table}[{column!r}] == {cell!r}]"
    return f"{table}[condition]" if asked.cells or asked.numbers else table
