"""Checks an object of the notebook against the type that a result is to have."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ...errors import UsageError
from ..describe import kinds
from ..describe.kinds import Kind
from ..describe.previews import clip
from . import conversion

if TYPE_CHECKING:
    from pydantic import TypeAdapter

_ARRAYS = (*kinds.TABLES, Kind.ARRAY, Kind.TENSOR, Kind.NUMPY_SCALAR)


def adapter_with_any_class(annotation: Any) -> "TypeAdapter[Any]":
    """A class that pydantic does not know is checked with `isinstance`."""
    from pydantic import ConfigDict, TypeAdapter

    # It takes no configuration for a bare model or dataclass, but does for a union with one.
    portable = conversion.substituted(annotation, lambda each: each)
    adapter: TypeAdapter[Any] = TypeAdapter(
        portable | _Nothing, config=ConfigDict(arbitrary_types_allowed=True)
    )
    adapter.rebuild()  # which raises if it names a class that is not defined
    return adapter


class _Nothing:
    """No object is one."""


def checked_object(adapter: "TypeAdapter[Any]", value: Any, name: str, schema: Any) -> Any:
    """The object itself if it has the type, and otherwise its data in that type."""
    from pydantic import ValidationError

    if kinds.kind_of(value) in (Kind.ITERATOR, Kind.LAZY):
        raise UsageError(f"{name} is a {kinds.type_name(value)}.", "compute it into a variable")
    problems: list[Any] = []
    for form, strict in _forms(value):
        try:
            valid = adapter.validate_python(form, strict=strict)
            return value if _is_same(valid, value) else valid
        except ValidationError as error:
            problems = error.errors(include_url=False)
        except Exception as error:  # pydantic passes on what a validator raises, but for two types.
            raise UsageError(f"Checking {name} raised {type(error).__name__}.") from error
    fields = json.dumps(schema)
    told = [
        _problem(name, each, fields) for each in problems if _Nothing.__name__ not in each["msg"]
    ]
    raise UsageError(
        f"{name} is a {kinds.type_name(value)}. {conversion.complaint(told[:20], len(told))}",
        "mend it, and call set_result again",
    )


def _forms(value: Any) -> Iterator[tuple[Any, bool | None]]:
    """pydantic would take a frame for the list of its columns' names, so it is given the rows."""
    if kinds.kind_of(value) not in _ARRAYS:
        yield value, None
        return
    if kinds.kind_of(value) is not Kind.NUMPY_SCALAR:
        yield value, True
    match kinds.library(type(value)), kinds.class_name(type(value)):
        case "pandas", _ if value.ndim == 2:
            has_labels = any(name is not None for name in value.index.names)
            table = value.reset_index(allow_duplicates=True) if has_labels else value
            if table.columns.is_unique:
                yield table.astype(object).where(table.notna(), None).to_dict("records"), None
        case "pandas", "Series":
            if value.index.is_unique:
                yield value.to_dict(), None
            yield value.tolist(), None
        case "polars", "DataFrame":
            yield value.to_dicts(), None
        case "polars", _:
            yield value.to_list(), None
        case "pyarrow", _:
            yield value.to_pylist(), None
        case _:
            yield value.tolist(), None


def _is_same(valid: Any, given: Any) -> bool:
    """pydantic copies a container even if it changes nothing in it."""
    if valid is given or type(valid) is not type(given):
        return valid is given
    if type(given) in (list, tuple):
        return len(valid) == len(given) and all(map(_is_same, valid, given))
    if type(given) is dict:
        return _is_same(list(valid.items()), list(given.items()))
    return type(given) in (str, int, float) and bool(valid == given)


def _problem(name: str, problem: Any, fields: str) -> str:
    """No rule governs set_result, so it tells nothing of the data: neither a value nor a key."""
    steps = (
        step if isinstance(step, int) or f'"{step}"' in fields else "*"
        for step in problem["loc"]
        if "[" not in str(step)
    )
    where = conversion.place(name, steps)
    return f"{where}: {clip(problem['msg'].rstrip('.'), 300)}"
