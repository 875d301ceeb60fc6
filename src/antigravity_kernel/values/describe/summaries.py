"""What a model is told about a live object: one line, or a bounded summary."""

import inspect
import re
from collections.abc import Callable
from typing import Any

from ...errors import UsageError
from ...system.words import counted
from ..secret_names import looks_random
from . import arrays, databases, kinds, library_texts, table_texts
from .column_names import Column, names_and_types
from .fingerprints import fingerprint
from .kinds import Kind
from .names import lookup
from .previews import (
    Shown,
    clip,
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
from .selection import EVERYTHING, Selection
from .tables import table_of

__all__ = ["brief", "describe", "fingerprint", "lookup", "register", "registered"]

BRIEF_CHARACTERS = 200

_ONE_LONG_WORD = re.compile(r"[\w+=-]{0,200}?[A-Za-z0-9]{16}[\w+=-]{0,200}+\n?")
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


def brief(value: Any, shown: Shown | None = None, table_limit: int = BRIEF_CHARACTERS) -> str:
    """One line: the type, and the shape, the columns or a short value. Runs no unknown code.

    A table or a database may take `table_limit` characters to name its columns.
    """
    try:
        if has_columns(value):
            return clip(" ".join(_columns(value, shown, table_limit).splitlines()), table_limit)
        line = _brief(value, shown)
    except Exception:  # A half-built object can fail anywhere in its library.
        line = kinds.type_name(value)
    return clip(" ".join(line.splitlines()), BRIEF_CHARACTERS)


def has_columns(value: Any) -> bool:
    kind = kinds.kind_of(value)
    is_database = kind is Kind.OBJECT and bool(databases.library_of(value))
    return is_database or kind is Kind.LAZY or kind in kinds.TABLES


def describe(value: Any, limit: int = 4000, selection: Selection = EVERYTHING) -> str:
    """A summary of at most `limit` characters. Iterators and lazy frames are left as they are."""
    try:
        text = registered(value, limit) or _describe(value, limit, selection)
    except UsageError:
        raise
    except Exception:
        text = brief(value)
    return clip(text, limit)


def _columns(value: Any, shown: Shown | None, limit: int) -> str:
    if kinds.kind_of(value) in kinds.TABLES:
        return table_texts.line(table_of(value), limit, shown)
    if kinds.kind_of(value) is Kind.LAZY:
        return library_texts.lazy_line(value, limit)
    return databases.brief(value, limit)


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


def _describe(value: Any, limit: int, selection: Selection) -> str:
    name = kinds.type_name(value)
    if selection.only and not (has_columns(value) or kinds.kind_of(value) is Kind.MAPPING):
        raise UsageError(
            f"A {name} has no columns, tables or keys to choose from.",
            "give its name alone, or run the expression as code",
        )
    match kind := kinds.kind_of(value):
        case Kind.PANDAS | Kind.POLARS | Kind.ARROW:
            return table_texts.profile(table_of(value), limit, selection)
        case Kind.OBJECT if databases.library_of(value):
            return databases.summary(value, limit, selection)
        case Kind.ARRAY | Kind.TENSOR:
            return arrays.array_summary(value, limit)
        case Kind.SPARSE:
            return arrays.sparse_summary(value, limit)
        case Kind.NETWORK:
            return library_texts.network_summary(value, limit)
        case Kind.ESTIMATOR:
            return library_texts.estimator_summary(value, limit)
        case Kind.LAZY:
            return _lazy(value, limit, selection)
        case Kind.TEXT if _may_be_key(str.__str__(value)):
            return f"{name}, length {length(value):,}: not shown, as it looks like a key"
        case Kind.TEXT | Kind.BYTES | Kind.SEQUENCE if selection.start:
            return _later_part(value, limit, selection)
        case Kind.TEXT | Kind.BYTES:
            return f"{name}, length {length(value):,}: {preview(value, limit - 50)}"
        case Kind.SCALAR | Kind.PRINTABLE if value is not None:
            return f"{name}: {preview(value, limit - 50)}"
        case Kind.MAPPING:
            return _mapping(value, limit, selection)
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


def _may_be_key(text: str) -> bool:
    """A summary needs no approval, and a key can have any name."""
    return bool(_ONE_LONG_WORD.fullmatch(text)) and looks_random(text)


def _lazy(value: Any, limit: int, selection: Selection) -> str:
    found: list[Column] = []
    # Learning them may read a file's header, so it gets only as long as unknown code does.
    own_text(value, lambda v: found.extend(library_texts.lazy_columns(v, resolve=True)), limit)
    if not found:
        return brief(value)
    chosen = [found[n] for n in selection.positions([name for name, _ in found], "column")]
    title = library_texts.lazy_title(value)
    return f"{title}: {names_and_types(chosen, limit - len(title) - 2)}"


def _later_part(value: Any, limit: int, selection: Selection) -> str:
    noun = "item" if kinds.kind_of(value) is Kind.SEQUENCE else "character"
    selection.check(total := length(value), noun)
    start, stop = selection.start, selection.start + limit
    if noun == "item":
        part = members(value, stop)[start:]
    else:
        part = kinds.builtin_class(value).__getitem__(value, slice(start, stop))
    title = f"{kinds.type_name(value)}, {counted(total, noun)}, from number {start:,} on"
    text = preview(part, limit - len(title) - 20)
    # The count in the preview would be that of the slice.
    return f"{title}: " + re.sub(r"… [\d,]+ more\]$", "…]", text)


def _mapping(value: Any, limit: int, selection: Selection) -> str:
    total = length(value)
    if selection.only:
        pairs = members(value, total)
        keys = [key if type(key) is str else preview(key, 80) for key, _ in pairs]
        pairs = [pairs[n] for n in selection.positions(keys, "key")]
        left = len(pairs)
    else:
        selection.check(total, "item")
        pairs = members(value, selection.start + limit // 6)[selection.start :]
        left = total - selection.start
    lines, room = (
        [f"{kinds.type_name(value)}, {counted(total, 'item')}"],
        limit - 250 - len(selection.only),
    )
    for key, item in pairs:
        line = f"  {preview(key, 80)}: {_member(item, max((limit - 300) // left, 120))}"
        if (room := room - len(line) - 1) < 0 and len(lines) > 1:
            break
        lines.append(line)
    if (shown := len(lines) - 1) < left:
        lines.append(selection.next_page(shown, left - shown, "item"))
    return "\n".join(lines)


def _member(value: Any, limit: int) -> str:
    is_large = has_columns(value) or kinds.kind_of(value) in (Kind.ESTIMATOR, Kind.NETWORK)
    return brief(value, None, max(limit, BRIEF_CHARACTERS)) if is_large else preview(value, limit)


def _documentation(text: object) -> str:
    return inspect.cleandoc(text[:2000]) if type(text) is str else ""


def _names(cls: type) -> str:
    if kinds.class_attribute(cls, "__pydantic_fields__") is not kinds.MISSING:
        names = list(kinds.class_attribute(cls, "__pydantic_fields__"))
    else:
        names = sorted(name for name in kinds.class_members(cls) if not name.startswith("_"))
    return f"Members: {listed(names, len(names), 600)}" if names else ""
