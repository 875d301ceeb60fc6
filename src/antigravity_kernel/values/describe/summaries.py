"""What a model is told about a live object: one line, or a bounded summary."""

import inspect
from collections.abc import Callable
from typing import Any

from ...errors import UsageError
from . import arrays, kinds, library_texts, table_texts
from .fingerprints import fingerprint
from .kinds import Kind
from .names import lookup
from .previews import (
    Shown,
    clip,
    counted,
    function_name,
    length,
    listed,
    members,
    own_repr,
    own_text,
    parameters,
    preview,
    withheld,
)
from .tables import table_of

__all__ = ["brief", "describe", "fingerprint", "lookup", "register", "registered"]

BRIEF_CHARACTERS = 200

_registered: dict[type, Callable[[Any], str]] = {}


def register(cls: type, function: Callable[[Any], str]) -> None:
    """Have `function(value)` write the summary of a class and its subclasses."""
    if not isinstance(cls, type) or not callable(function):
        raise UsageError("A summary needs a class, then a function from its instances to text.")
    _registered[cls] = function


def registered(value: Any, limit: int) -> str | None:
    """The user's own summary of a value, if there is one."""
    for ancestor in kinds.ancestors(type(value)):
        for cls, function in list(_registered.items()):
            if cls is ancestor:
                try:
                    return clip(str(function(value)), limit)
                except Exception as error:
                    return clip(f"{brief(value)}\nIts summary raised {preview(error, 200)}", limit)
    return None


def brief(value: Any, shown: Shown | None = None) -> str:
    """One line: the type, and the shape, the columns or a short value. Runs no unknown code."""
    try:
        line = _brief(value, shown)
    except Exception:  # A half-built object can fail anywhere in its library.
        line = kinds.type_name(value)
    return clip(" ".join(line.splitlines()), BRIEF_CHARACTERS)


def describe(value: Any, limit: int = 4000) -> str:
    """A summary of at most `limit` characters. Iterators and lazy frames are left as they are."""
    try:
        text = registered(value, limit) or _describe(value, limit)
    except Exception:
        text = brief(value)
    return clip(text, limit)


def _brief(value: Any, shown: Shown | None) -> str:
    if stand_in := withheld(value, shown):
        return stand_in
    name = kinds.type_name(value)
    match kinds.kind_of(value):
        case Kind.SCALAR if value is None:
            return "None"
        case Kind.TEXT | Kind.BYTES if length(value) > 100:
            return f"{name}, length {length(value):,}: {preview(value, 100)}"
        case Kind.SEQUENCE | Kind.SET | Kind.MAPPING:
            return f"{name}, {counted(length(value), 'item')}: {preview(value, 140, shown=shown)}"
        case Kind.SCALAR | Kind.TEXT | Kind.BYTES | Kind.PRINTABLE | Kind.NUMPY_SCALAR:
            return f"{name}: {preview(value, 150)}"
        case Kind.RECORD | Kind.ENUM | Kind.ERROR:
            return preview(value, BRIEF_CHARACTERS, shown=shown)
        case Kind.CLASS | Kind.MODULE:
            return preview(value, BRIEF_CHARACTERS)[1:-1]
        case Kind.FUNCTION:
            return f"function {function_name(value)}{parameters(value, shown)}"
        case Kind.ITERATOR:
            return f"{name}, an iterator (not read)"
        case Kind.LAZY:
            return library_texts.lazy_summary(value, BRIEF_CHARACTERS, resolve=False)
        case Kind.PANDAS | Kind.POLARS | Kind.ARROW:
            table = table_of(value)
            title = table.title()
            return f"{title}: {table.schema(BRIEF_CHARACTERS - len(title) - 2)}".rstrip(": ")
        case Kind.ARRAY | Kind.TENSOR | Kind.SPARSE:
            return arrays.array_title(value)
        case Kind.NETWORK:
            return library_texts.network_title(value)
        case Kind.ESTIMATOR:
            return library_texts.estimator_title(value)
        case Kind.FIGURE | Kind.IMAGE:
            return library_texts.figure_title(value, shown)
    held = kinds.public_attributes(value) if kinds.is_users_class(type(value)) else {}
    return f"{name} with {listed(held, len(held), 120)}" if held else name


def _describe(value: Any, limit: int) -> str:
    name = kinds.type_name(value)
    match kind := kinds.kind_of(value):
        case Kind.PANDAS | Kind.POLARS | Kind.ARROW:
            return table_texts.profile(table_of(value), limit)
        case Kind.ARRAY | Kind.TENSOR:
            return arrays.array_summary(value, limit)
        case Kind.SPARSE:
            return arrays.sparse_summary(value, limit)
        case Kind.NETWORK:
            return library_texts.network_summary(value, limit)
        case Kind.ESTIMATOR:
            return library_texts.estimator_summary(value, limit)
        case Kind.LAZY:
            schema = own_text(
                value, lambda v: library_texts.lazy_summary(v, limit, resolve=True), limit
            )
            return schema or brief(value)
        case Kind.TEXT | Kind.BYTES:
            return f"{name}, length {length(value):,}: {preview(value, limit - 50)}"
        case Kind.SCALAR | Kind.PRINTABLE if value is not None:
            return f"{name}: {preview(value, limit - 50)}"
        case Kind.MAPPING:
            total = length(value)
            lines = (
                f"  {preview(key, 80)}: {_member(item, max(limit // total, 120))}"
                for key, item in members(value, limit // 6)
            )
            return f"{name}, {counted(total, 'item')}\n" + listed(lines, total, limit - 60, "\n")
        case Kind.SEQUENCE | Kind.SET:
            return f"{name}, {counted(length(value), 'item')}: {preview(value, limit - 60)}"
        case Kind.FUNCTION:
            return f"{brief(value)}\n{_documentation(value.__doc__)}".rstrip()
        case Kind.CLASS:
            documentation = _documentation(kinds.class_attribute(value, "__doc__"))
            parts = [brief(value), _names(value), documentation]
            return "\n".join(filter(None, parts))
        case Kind.RECORD | Kind.OBJECT:
            shown = own_repr(value, limit // 2) if kind is Kind.OBJECT else None
            # What a library keeps inside its objects is noise, and differs from run to run.
            is_open = kind is Kind.RECORD or kinds.is_users_class(type(value))
            held = kinds.public_attributes(value) if is_open else {}
            lines = (f"  {key} = {_member(item, 200)}" for key, item in held.items())
            fields = listed(lines, len(held), limit // 2, "\n")
            return "\n".join(filter(None, [name, shown, fields, _names(type(value))]))
    return brief(value)


def _member(value: Any, limit: int) -> str:
    is_large = kinds.kind_of(value) in (*kinds.TABLES, Kind.ESTIMATOR, Kind.LAZY, Kind.NETWORK)
    return brief(value) if is_large else preview(value, limit)


def _documentation(text: object) -> str:
    return inspect.cleandoc(text[:2000]) if type(text) is str else ""


def _names(cls: type) -> str:
    if kinds.class_attribute(cls, "__pydantic_fields__") is not kinds.MISSING:
        names = list(kinds.class_attribute(cls, "__pydantic_fields__"))
    else:
        names = sorted(name for name in kinds.class_members(cls) if not name.startswith("_"))
    return f"Members: {listed(names, len(names), 600)}" if names else ""
