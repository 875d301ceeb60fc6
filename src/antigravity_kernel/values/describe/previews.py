"""Short, repeatable stand-ins for `repr`."""

import ctypes
import functools
import heapq
import inspect
import re
import threading
import types
import weakref
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from . import kinds
from .kinds import Kind

MAX_DEPTH = 6
MAX_INT_BITS = 13_000  # Python refuses to print more than 4,300 digits.
MAX_SORTED = 100_000
MAX_QUOTED = 100_000
REPR_SECONDS = 1.0

# Says whether a text may be quoted. One that may not is told by its type and length.
Shown = Callable[[str], bool]

_ADDRESS = re.compile(r" (?:at|@) 0x[0-9a-fA-F]{6,16}|0x[0-9a-fA-F]{9,16}\b")
_TEXT_MAKERS = ("pathlib", "uuid", "re")
_hung: weakref.WeakSet[type] = weakref.WeakSet()


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: max(0, limit - 1)] + "…"


def listed(parts: Iterable[str], total: int, limit: int, separator: str = ", ") -> str:
    """As many whole parts as fit, and how many are missing."""
    kept: list[str] = []
    room = limit
    for part in parts:
        room -= len(part) + len(separator)
        if kept and room < (0 if len(kept) + 1 == total else 20):
            break
        kept.append(part)
    if len(kept) < total:
        kept.append(f"… {total - len(kept):,} more")
    return separator.join(kept)


def length(value: Any) -> int:
    return int(kinds.builtin_class(value).__len__(value))


def members(value: Any, count: int) -> list[Any]:
    """The first items of a built-in container or its subclass: pairs of a dict, a set sorted."""
    cls = kinds.builtin_class(value)
    if cls is dict:
        ordered = type(value) is OrderedDict
        return list(islice(value.items() if ordered else dict.items(value), count))
    if cls not in (set, frozenset):
        return list(islice(cls.__iter__(value), count))
    # A set's order changes with the process, and a large one takes too long to sort.
    if length(value) > MAX_SORTED:
        return []
    items = list(cls.__iter__(value))
    classes = set(map(type, items))
    if classes <= {str} or classes <= {int, bool}:
        return heapq.nsmallest(count, items)
    if len(items) > MAX_SORTED // 20:
        return []
    return heapq.nsmallest(count, items, key=lambda item: preview(item, 80, MAX_DEPTH - 2))


def preview(value: Any, limit: int, depth: int = 0, shown: Shown | None = None) -> str:
    """Like `repr`, but bounded, with no addresses, and without running unknown code."""
    try:
        return clip(_preview(value, limit, depth, shown), limit)
    except Exception:  # A half-built object can fail anywhere in its library.
        return f"<{kinds.type_name(value)}>"


def withheld(value: Any, shown: Shown | None) -> str:
    """The type and length of a text that may not be quoted. Nothing for any other value."""
    if shown is None:
        return ""
    kind, name = kinds.kind_of(value), kinds.type_name(value)
    is_numpy_text = kind is Kind.NUMPY_SCALAR and value.dtype.kind in "SUV"
    if kind in (Kind.TEXT, Kind.BYTES):
        size = length(value)
        text = kinds.builtin_class(value).__getitem__(value, slice(MAX_QUOTED + 1))
        text = text if kind is Kind.TEXT else repr(bytes(text))[2:-1]
    elif is_numpy_text or (kind is Kind.PRINTABLE and kinds.library(type(value)) in _TEXT_MAKERS):
        text = value.pattern if name == "re.Pattern" else printed(value)
        size = len(text)
    else:
        return ""
    may_quote = not size or (size <= MAX_QUOTED and type(text) is str and shown(text))
    return "" if may_quote else f"{name}, length {size:,}"


def _preview(value: Any, limit: int, depth: int, shown: Shown | None) -> str:
    if stand_in := withheld(value, shown):
        return f"<{stand_in}>"
    match kind := kinds.kind_of(value):
        case Kind.SCALAR:
            cls = kinds.builtin_class(value)
            if cls is int and int.bit_length(value) > MAX_INT_BITS:
                return f"<int of {int.bit_length(value):,} bits>"
            return str(cls.__repr__(value))
        case Kind.TEXT | Kind.BYTES:
            return repr(kinds.builtin_class(value).__getitem__(value, slice(limit)))
        case Kind.PRINTABLE | Kind.NUMPY_SCALAR:
            return printed(value)
        case Kind.ENUM:
            return f"{kinds.class_name(type(value))}.{kinds.attributes(value)['_name_']}"
        case Kind.FUNCTION:
            return f"<function {function_name(value)}>"
        case Kind.CLASS:
            return f"<class {kinds.class_name(value)}>"
        case Kind.MODULE:
            return f"<module {kinds.attributes(value)['__name__']}>"
        case _ if depth >= MAX_DEPTH or limit < 4:
            return "…"
        case Kind.ERROR:
            arguments = BaseException.__dict__["args"].__get__(value)
            inside = _inside([("", item) for item in arguments], limit, depth, shown)
            return f"{kinds.type_name(value)}({inside})"
        case Kind.SEQUENCE | Kind.SET | Kind.MAPPING:
            return _container(value, kind, limit, depth, shown)
        case Kind.RECORD:
            fields = [(f"{key}=", item) for key, item in kinds.public_attributes(value).items()]
            return f"{kinds.class_name(type(value))}({_inside(fields, limit, depth, shown)})"
        case Kind.ARRAY if value.size <= 20 and value.ndim:
            return f"array({preview(value.tolist(), limit, depth + 1, shown)})"
        case Kind.PANDAS | Kind.POLARS | Kind.ARRAY | Kind.TENSOR | Kind.SPARSE:
            return f"<{kinds.type_name(value)} {tuple(value.shape)}>"
    return f"<{kinds.type_name(value)}>"


def printed(value: Any) -> str:
    """`str` of a date, a path or the like, as its library and not a subclass would print it."""
    cls: Any = next(c for c in kinds.ancestors(type(value)) if not kinds.is_users_class(c))
    return str(cls.__repr__(value) if cls.__str__ is object.__str__ else cls.__str__(value))


def _container(value: Any, kind: Kind, limit: int, depth: int, shown: Shown | None) -> str:
    total = length(value)
    items = members(value, limit // 3 + 1)
    labelled: Iterable[tuple[str, Any]]
    if kind is Kind.MAPPING:
        labelled = (
            (f"{preview(key, min(limit, 60), depth + 1, shown)}: ", item) for key, item in items
        )
    elif type(fields := kinds.class_attribute(type(value), "_fields")) is tuple:
        labelled = ((f"{field}=", item) for field, item in zip(fields, items, strict=False))
    else:
        labelled = (("", item) for item in items)
    inside = _inside(labelled, limit - 2, depth, shown, total)
    if kinds.builtin_class(value) is tuple:
        return f"({inside},)" if total == 1 else f"({inside})"
    if kind is Kind.SEQUENCE:
        return f"[{inside}]"
    return f"{{{inside}}}" if total or kind is Kind.MAPPING else "set()"


def _inside(
    items: Any, limit: int, depth: int, shown: Shown | None, total: int | None = None
) -> str:
    count = len(items) if total is None else total

    def parts() -> Iterator[str]:
        room = limit
        for label, item in items:
            share = room if count == 1 else min(room, max(limit // 2, 40))
            part = label + preview(item, max(share - len(label), 3), depth + 1, shown)
            room -= len(part) + 2
            yield part

    return listed(parts(), count, limit)


def function_name(function: Any) -> str:
    if isinstance(function, functools.partial):
        return "partial"
    inner = function.__func__ if type(function) is types.MethodType else function
    return str(inner.__name__) if kinds.kind_of(inner) is Kind.FUNCTION else "method"


def parameters(function: Any, shown: Shown | None = None) -> str:
    """A function's parameters, with defaults previewed and without annotations."""
    inner = function.__func__ if type(function) is types.MethodType else function
    if type(inner) is not types.FunctionType:
        return "(…)"
    marks = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    parts = [
        next((mark for kind, mark in marks.items() if kind is each.kind), "")
        + each.name
        + ("" if each.default is each.empty else f"={preview(each.default, 30, shown=shown)}")
        for each in inspect.signature(function).parameters.values()
    ]
    return f"({', '.join(parts)})"


def own_text(value: Any, show: Callable[[Any], object], limit: int) -> str | None:
    """What unknown code says of a value, or None if it fails. May raise TimeoutError."""
    texts: list[str] = []

    def run() -> None:
        try:
            text = show(value)
        except BaseException:
            return
        if isinstance(text, str):
            texts.append(text[: limit + 100])

    thread = threading.Thread(target=run, name="antigravity-repr", daemon=True)
    thread.start()
    thread.join(REPR_SECONDS)
    if thread.is_alive() and thread.ident:
        # This ends a busy loop at once, and a blocked call when it returns.
        stop = ctypes.py_object(SystemExit)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident), stop)
        raise TimeoutError
    return clip(_ADDRESS.sub("", texts[0]), limit) if texts else None


def own_repr(value: Any, limit: int) -> str | None:
    """The text that an object's class gives it, if the class gives it any."""
    if type(value) in _hung:  # A list of a hundred such objects should wait only once.
        return None
    for method, show in (("__repr__", repr), ("__str__", str)):
        if kinds.class_attribute(type(value), method) is not object.__dict__[method]:
            try:
                return own_text(value, show, limit)
            except TimeoutError:
                _hung.add(type(value))
                break
    return None
