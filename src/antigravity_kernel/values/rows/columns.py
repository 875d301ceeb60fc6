"""The results of `agent.map`, as the kind of column that came in, in a type that can be null."""

import enum
import sys
import types
import typing
from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple, Union

from ..describe import kinds
from ..describe.kinds import Kind


class ColumnType(NamedTuple):
    pandas: str
    polars: str
    arrow: str


COLUMN_TYPES: dict[Any, ColumnType] = {
    bool: ColumnType("boolean", "Boolean", "bool"),
    int: ColumnType("Int64", "Int64", "int64"),
    float: ColumnType("Float64", "Float64", "float64"),
    str: ColumnType("string", "String", "string"),
}


class Results(list[Any]):
    """A value for each item, or None. `errors` holds the failures, by position."""

    errors: dict[Any, str]


def column_type(returns: Any) -> ColumnType | None:
    """It follows from the type that was asked for, so it is the same whichever rows fail."""
    found = _plain_types(str if returns is None else returns) - {type(None)}
    return COLUMN_TYPES.get(found.pop()) if len(found) == 1 else None


def shaped(source: Any, values: list[Any], errors: Mapping[int, str], returns: Any) -> Any:
    """`errors` is by position."""
    if _is_pandas(source):
        series = _column(source, values, column_type(returns))
        # Where labels repeat, the position tells their rows apart.
        index, is_unique = source.index, not errors or source.index.is_unique
        labels = index[sorted(errors)].tolist()
        series.attrs["errors"] = {
            label if is_unique else (label, number): errors[number]
            for label, number in zip(labels, sorted(errors), strict=True)
        }
        return series
    column = _column(source, values, column_type(returns))
    if kinds.kind_of(source) is not Kind.ARROW:  # whose arrays can hold nothing but their values
        column.errors = dict(sorted(errors.items()))
    return column


def shaped_with_errors(
    source: Any, values: list[Any], errors: Mapping[int, str], returns: Any
) -> Any:
    """A table of the same library, with the columns `value` and `error`."""
    messages = [errors.get(number) for number in range(len(values))]
    kind = kinds.kind_of(source)
    if not _is_pandas(source) and kind not in (Kind.POLARS, Kind.ARROW):
        return [{"value": v, "error": e} for v, e in zip(values, messages, strict=True)]
    columns = {
        "value": _column(source, values, column_type(returns)),
        "error": _column(source, messages, COLUMN_TYPES[str]),
    }
    if kind is Kind.ARROW:
        return sys.modules["pyarrow"].table(columns)
    return sys.modules["polars" if kind is Kind.POLARS else "pandas"].DataFrame(columns)


def as_data(value: Any) -> Any:
    """A model, a dataclass or an enumeration as the dictionaries and values that Arrow takes."""
    if isinstance(value, enum.Enum):
        return as_data(value.value)
    if isinstance(value, list | tuple | set | frozenset):
        return [as_data(item) for item in value]
    if isinstance(value, dict):
        return {key: as_data(item) for key, item in value.items()}
    if kinds.kind_of(value) is Kind.RECORD:
        return as_data(kinds.public_attributes(value))
    return value


def _is_pandas(source: Any) -> bool:
    return kinds.kind_of(source) is Kind.PANDAS and hasattr(source, "iloc")


def _column(source: Any, values: list[Any], declared: ColumnType | None) -> Any:
    """Values that no column of the library can hold are given as they are: none is lost."""
    if _is_pandas(source):
        series = sys.modules["pandas"].Series
        try:
            if declared:
                return series(values, index=source.index, dtype=declared.pandas)
            if all(value is None or hasattr(value, "timestamp") for value in values):
                return series(values, index=source.index)
        except (OverflowError, TypeError, ValueError):
            pass
        objects = sys.modules["numpy"].fromiter(values, dtype=object, count=len(values))
        return series(objects, index=source.index, dtype=object)
    match kinds.kind_of(source):
        case Kind.POLARS:
            return _polars_column(values, declared, getattr(source, "name", ""))
        case Kind.ARROW:
            return _arrow_column(values, declared, hasattr(source, "combine_chunks"))
    return Results(values)


def _polars_column(values: list[Any], declared: ColumnType | None, name: str) -> Any:
    polars = sys.modules["polars"]
    try:
        if declared:
            return polars.Series(name, values, getattr(polars, declared.polars))
        data = [as_data(value) for value in values]
        # A Series would go by the first rows alone, and drop the fields that only later ones have.
        rows = [{"value": each} for each in data]
        column = polars.from_dicts(rows, infer_schema_length=None)["value"].alias(name)
        if column.to_list() == data:
            return column
    except (OverflowError, TypeError, ValueError, polars.exceptions.PolarsError):
        pass
    return polars.Series(name, values, polars.Object)


def _arrow_column(values: list[Any], declared: ColumnType | None, chunked: bool) -> Any:
    arrow = sys.modules["pyarrow"]
    try:
        kind = arrow.type_for_alias(declared.arrow) if declared else None
        column = arrow.array(values if declared else map(as_data, values), kind)
    except (OverflowError, arrow.ArrowException):
        from pydantic_core import to_json

        texts = [None if v is None else to_json(v, fallback=str).decode() for v in values]
        column = arrow.array(texts, arrow.string())
    return arrow.chunked_array([column]) if chunked else column


def _plain_types(annotation: Any) -> set[Any]:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        return _plain_types(arguments[0])
    if origin is Literal:
        return set(map(type, arguments))
    if origin in (Union, types.UnionType):
        return set().union(*map(_plain_types, arguments))
    return {origin or annotation}
