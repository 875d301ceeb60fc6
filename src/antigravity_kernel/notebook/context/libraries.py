"""The libraries that a notebook's variables come from, with their versions."""

import re
import sys
from collections.abc import Iterable
from types import FunctionType, ModuleType

from ...values.describe import kinds

_MOST = 15
_VERSION = re.compile(r"\d+(?:\.\d+){0,3}")
_OURS = ("IPython", "ipykernel", "antigravity_kernel")


def libraries_of(values: Iterable[object]) -> dict[str, str]:
    """Only what is imported already is looked at, and none of its code runs."""
    found = {}
    for name in sorted(set(map(_library, values)) - sys.stdlib_module_names):
        module = sys.modules.get(name)
        version = kinds.instance_dict(module).get("__version__") if name not in _OURS else None
        if type(version) is str and (number := _VERSION.match(version)):
            found[name] = number[0]
    return dict(list(found.items())[:_MOST])


def _library(value: object) -> str:
    kind = type(value)
    if issubclass(kind, ModuleType):
        name = kinds.instance_dict(value).get("__name__")
    elif kind is FunctionType:
        name = value.__module__
    else:
        return kinds.library(value if issubclass(kind, type) else kind)  # type: ignore[arg-type]
    return name.partition(".")[0] if type(name) is str else ""
