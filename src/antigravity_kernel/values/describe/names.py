"""Resolves a dotted name in a namespace without evaluating anything."""

import difflib
import types
import unicodedata
from collections.abc import Mapping
from typing import Any

from ...errors import UsageError
from . import kinds
from .kinds import MISSING, Kind
from .previews import clip, preview

_ARRAY = "shape dtype ndim size T"
_SAFE_PROPERTIES = {
    Kind.PANDAS: "shape dtype dtypes columns index name names ndim size categories",
    Kind.POLARS: "shape dtype dtypes columns schema name height width",
    Kind.ARROW: "shape schema type column_names num_rows num_columns",
    Kind.ARRAY: _ARRAY,
    Kind.SPARSE: "shape dtype nnz",
    Kind.TENSOR: "shape dtype ndim device grad data requires_grad",
    Kind.ESTIMATOR: "feature_importances_ coef_ intercept_ classes_ n_features_in_ "
    "feature_names_in_ named_steps named_transformers_",
    Kind.PRINTABLE: "year month day hour minute second days name stem suffix parent",
    Kind.IMAGE: "size width height mode",
}
_MAX_LISTED = 5_000


def lookup(namespace: Mapping[str, Any], dotted_name: str) -> Any:
    """The value of `sales` or `model.coef_`. Raises UsageError, with near names."""
    parts = dotted_name.strip().removeprefix("@").split(".")
    if not all(part.isidentifier() for part in parts):
        raise UsageError(
            f"{clip(dotted_name, 80)!r} is not a name. Give a variable's name, such as `sales` or "
            "`model.coef_`; an expression has to be run as code."
        )
    value, reached = resolve(namespace, parts)
    if reached == len(parts):
        return value
    name = parts[reached]
    if reached == 0:
        raise UsageError(f"There is no variable `{name}`.{_near(name, variable_names(namespace))}")
    owner = ".".join(parts[:reached])
    try:
        _member(value, name)
    except Exception as error:
        raise UsageError(f"Reading `{owner}.{name}` raised {preview(error, 300)}.") from None
    if kinds.class_attribute(type(value), name) is not MISSING:
        raise UsageError(
            f"`{owner}.{name}` is a property, and reading it would run code. "
            "Assign it to a variable first."
        )
    raise UsageError(f"`{owner}` holds no `{name}`.{_near(name, member_names(value))}")


def resolve(namespace: Mapping[str, Any], parts: list[str]) -> tuple[Any, int]:
    """The last value that the parts lead to, and how many of them were found."""
    # Python stores `µ` in an identifier as `μ`.
    value = namespace.get(parts[0], namespace.get(unicodedata.normalize("NFKC", parts[0]), MISSING))
    if value is MISSING:
        return None, 0
    for reached, name in enumerate(parts[1:], 1):
        try:
            inner = _member(value, name)
        except Exception:  # Such as `coef_` of a model that is not fitted.
            inner = MISSING
        if inner is MISSING:
            return value, reached
        value = inner
    return value, len(parts)


def variable_names(namespace: Mapping[str, Any]) -> list[str]:
    return sorted(name for name in list(namespace) if type(name) is str and name[:1] != "_")


def member_names(value: Any) -> list[str]:
    """The public names that may follow a value and a dot."""
    safe = _SAFE_PROPERTIES.get(kinds.kind_of(value), "").split()
    names = [*_keys(value), *kinds.attributes(value)]
    names += [name for name in safe if kinds.class_attribute(type(value), name) is not MISSING]
    return sorted({n for n in names if type(n) is str and n.isidentifier() and n[0] != "_"})


def _keys(value: Any) -> list[Any]:
    """Columns, keys, fields and layers."""
    match kinds.kind_of(value):
        case Kind.PANDAS | Kind.POLARS if len(value.shape) == 2:
            return list(value.columns[:_MAX_LISTED])
        case Kind.ARROW if hasattr(value, "column_names"):
            return list(value.column_names)
        case Kind.MAPPING:
            return [key for key, _ in zip(dict.keys(value), range(_MAX_LISTED), strict=False)]
        case Kind.SEQUENCE if (
            type(fields := kinds.class_attribute(type(value), "_fields")) is tuple
        ):
            return list(fields)
        case Kind.NETWORK:
            return list(_layers(value))
    return []


def _layers(network: Any) -> dict[str, Any]:
    held = kinds.attributes(network)
    return {**held["_modules"], **held["_parameters"], **held["_buffers"]}


def _member(value: Any, name: str) -> Any:
    kind = kinds.kind_of(value)
    if kind is Kind.CLASS:
        return kinds.class_attribute(value, name)
    if kind is Kind.MAPPING and dict.__contains__(value, name):
        return dict.__getitem__(value, name)
    if name in (keys := [key for key in _keys(value) if type(key) is str]):
        if kind is Kind.SEQUENCE:
            return tuple.__getitem__(value, keys.index(name))
        return _layers(value)[name] if kind is Kind.NETWORK else value[name]
    if name in (held := kinds.attributes(value)):
        return held[name]
    member = kinds.class_attribute(type(value), name)
    if type(member) is types.FunctionType:
        return types.MethodType(member, value)
    if kinds.class_attribute(type(member), "__get__") is MISSING:
        return member
    owner = next(cls for cls in kinds.ancestors(type(value)) if name in vars(cls))
    if name in _SAFE_PROPERTIES.get(kind, "").split() and not kinds.is_users_class(owner):
        return getattr(value, name)
    return MISSING


def _near(name: str, names: list[str]) -> str:
    if near := difflib.get_close_matches(name, names, n=3):
        return f" Did you mean {' or '.join(f'`{each}`' for each in near)}?"
    return f" Some that exist: {', '.join(names[:15])}." if names else ""
