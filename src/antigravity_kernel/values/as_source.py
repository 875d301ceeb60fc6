"""Python source that makes a value again, or makes a call again, without this package."""

import builtins
import dataclasses
import datetime
import decimal
import enum
import keyword
import math
import pathlib
import sys
import uuid
from collections.abc import Iterable, Mapping
from functools import partial
from types import MethodType
from typing import Any

from ..system.python_text import string_literal
from .describe import kinds

_MOST_VALUES = 50_000


class NoSource(Exception):
    """The message says why, as a clause."""


class SourceWriter:
    """Classes and functions go by the notebook's names for them, and so do these `variables`."""

    def __init__(self, namespace: Mapping[str, Any], variables: Iterable[str] = ()) -> None:
        self._namespace = namespace
        self._variables = {id(namespace[name]): name for name in variables if name in namespace}
        self._imports: dict[str, None] = {}
        self._written = 0

    def assignment(self, name: str, value: object) -> str:
        text = string_literal(value) if type(value) is str else self._value(value)
        return self._with_imports(f"{name} = {text}")

    def call(self, call: partial[Any]) -> str:
        text = self._called(self._reference(call.func), call.args, call.keywords)
        return self._with_imports(text)

    def _with_imports(self, statement: str) -> str:
        return "\n".join([*(f"import {module}" for module in self._imports), statement])

    def _value(self, value: Any) -> str:
        kind = type(value)
        if id(value) in self._variables and kind not in (str, int, float, bool, type(None)):
            return self._variables[id(value)]
        self._written += 1
        if self._written > _MOST_VALUES:
            raise NoSource("it is too large to write down")
        if kind is float and not math.isfinite(value):
            return f"float('{value}')"
        if kind in (str, int, float, bool, bytes, complex, type(None)):
            return repr(value)
        if kind is dict:
            pairs = (f"{self._value(key)}: {self._value(item)}" for key, item in value.items())
            return f"{{{', '.join(pairs)}}}"
        if kind is list:
            return f"[{', '.join(map(self._value, value))}]"
        if kind is tuple:
            return f"({''.join(f'{self._value(item)}, ' for item in value).rstrip()})"
        if kind in (set, frozenset):
            return f"{kind.__name__}([{', '.join(sorted(map(self._value, value)))}])"
        return self._library_value(value) or self._record(value)

    def _library_value(self, value: Any) -> str:
        kind = type(value)
        if kind in (datetime.date, datetime.time, datetime.datetime):
            return f"{self._reference(kind)}.fromisoformat({value.isoformat()!r})"
        if kind is datetime.timedelta:
            return self._made(kind, value.days, value.seconds, value.microseconds)
        if kind in (decimal.Decimal, uuid.UUID):
            return self._made(kind, str(value))
        if isinstance(value, pathlib.Path):
            return self._made(pathlib.Path, str(value))
        match kinds.library(kind), kinds.class_name(kind):
            case "pandas", "Timestamp":
                return self._made(kind, value.isoformat())
            case "numpy", "ndarray":
                return self._made(sys.modules["numpy"].array, value.tolist(), str(value.dtype))
            case "pandas", "DataFrame" if value.columns.is_unique:
                is_numbered = value.index.equals(sys.modules["pandas"].RangeIndex(len(value)))
                index = {} if is_numbered else {"index": value.index.tolist()}
                return self._made(kind, value.to_dict("list"), **index)
        return ""

    def _record(self, value: Any) -> str:
        kind = type(value)
        if kinds.library(kind) == "antigravity_kernel":
            raise NoSource(f"a {kind.__name__} exists only in a turn")
        if isinstance(value, enum.Enum):
            return self._made(kind, value.value)
        if isinstance(value, tuple) and hasattr(value, "_asdict"):
            return self._called(self._reference(kind), (), value._asdict())
        if hasattr(kind, "model_construct"):  # its validators have run, and must not run twice
            return self._called(f"{self._reference(kind)}.model_construct", (), dict(value))
        if dataclasses.is_dataclass(value):
            given = {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.init}
            return self._called(self._reference(kind), (), given)
        raise NoSource(f"a {kinds.type_name(value)} cannot be written down")

    def _made(self, maker: object, *arguments: object, **keywords: object) -> str:
        return self._called(self._reference(maker), arguments, keywords)

    def _called(self, function: str, arguments: Iterable[Any], keywords: Mapping[str, Any]) -> str:
        given = [self._value(each) for each in arguments]
        for name, value in keywords.items():
            if name.isidentifier() and not keyword.iskeyword(name):
                given.append(f"{name}={self._value(value)}")
            else:
                given.append(f"**{self._value({name: value})}")
        return f"{function}({', '.join(given)})"

    def _reference(self, value: Any) -> str:
        own_name = getattr(value, "__name__", "")
        if self._namespace.get(own_name) is value:
            return str(own_name)
        if name := self._name_of(value):
            return name
        if type(value) is MethodType and (owner := self._name_of(value.__self__)):
            return f"{owner}.{own_name}"
        home = str(getattr(value, "__module__", ""))
        for module in (home.partition(".")[0], home):
            is_ours = module.startswith(("__main__", "antigravity_kernel"))
            if not is_ours and getattr(sys.modules.get(module), own_name, None) is value:
                return f"{self._module(module)}.{own_name}"
        raise NoSource(f"{own_name or kinds.type_name(value)} has no name in the notebook")

    def _module(self, module: str) -> str:
        if name := self._name_of(sys.modules[module]):
            return name
        if module.partition(".")[0] in self._namespace:  # as after `from datetime import datetime`
            return f"__import__('importlib').import_module({module!r})"
        self._imports[module] = None
        return module

    def _name_of(self, value: object) -> str:
        names = (name for name, each in list(self._namespace.items()) if each is value)
        return next((name for name in names if name.isidentifier() and name[0] != "_"), "")


def built_in_ancestor(error: BaseException) -> str:
    """The nearest class of an error that needs no import."""
    classes = kinds.ancestors(type(error))
    return next(str(c.__name__) for c in classes if getattr(builtins, c.__name__, None) is c)
