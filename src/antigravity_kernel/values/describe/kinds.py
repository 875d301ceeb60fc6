"""Tells what an object is from its class alone, importing nothing and running none of its code.

`isinstance` and `getattr` are avoided on purpose: a proxy answers them with code of its own.
"""

import sys
import sysconfig
from enum import Enum, auto
from functools import lru_cache
from types import GetSetDescriptorType, MemberDescriptorType
from typing import Any


class Kind(Enum):
    SCALAR = auto()
    TEXT = auto()
    BYTES = auto()
    PRINTABLE = auto()  # A small value, such as a date, whose own `str` is safe.
    ENUM = auto()
    SEQUENCE = auto()
    SET = auto()
    MAPPING = auto()
    RECORD = auto()  # A dataclass, a pydantic model or the like.
    FUNCTION = auto()
    CLASS = auto()
    MODULE = auto()
    ERROR = auto()
    ITERATOR = auto()
    LAZY = auto()
    PANDAS = auto()
    POLARS = auto()
    ARROW = auto()
    ARRAY = auto()
    NUMPY_SCALAR = auto()
    SPARSE = auto()
    TENSOR = auto()
    NETWORK = auto()
    ESTIMATOR = auto()
    FIGURE = auto()
    IMAGE = auto()
    OBJECT = auto()


TABLES = (Kind.PANDAS, Kind.POLARS, Kind.ARROW)

_CLASSES = {
    Kind.SCALAR: "builtins: int float complex NoneType ellipsis",
    Kind.TEXT: "builtins: str",
    Kind.BYTES: "builtins: bytes bytearray",
    Kind.PRINTABLE: "builtins: range; datetime: date time timedelta timezone; decimal: Decimal;"
    "fractions: Fraction; uuid: UUID; pathlib: PurePath; re: Pattern; zoneinfo: ZoneInfo;"
    "numpy: dtype; pandas: Period Interval NAType NaTType",
    Kind.SEQUENCE: "builtins: list tuple dict_keys dict_values dict_items; collections: deque",
    Kind.SET: "builtins: set frozenset",
    Kind.MAPPING: "builtins: dict",
    Kind.RECORD: "pydantic: BaseModel; types: SimpleNamespace; argparse: Namespace",
    Kind.FUNCTION: "builtins: function method builtin_function_or_method; functools: partial",
    Kind.CLASS: "builtins: type",
    Kind.MODULE: "builtins: module",
    Kind.ERROR: "builtins: BaseException",
    Kind.LAZY: "polars: LazyFrame; dask: DaskMethodsMixin; dask_expr: FrameBase;"
    "pyspark: DataFrame RDD Series; duckdb: DuckDBPyRelation; _duckdb: DuckDBPyRelation;"
    "ibis: Expr; pyarrow: Dataset RecordBatchReader; snowflake: DataFrame; bigframes: DataFrame",
    Kind.PANDAS: "pandas: DataFrame Series Index Categorical ExtensionArray",
    Kind.POLARS: "polars: DataFrame Series",
    Kind.ARROW: "pyarrow: Table RecordBatch Array ChunkedArray",
    Kind.ARRAY: "numpy: ndarray",
    Kind.NUMPY_SCALAR: "numpy: generic",
    Kind.SPARSE: "scipy: _spbase spmatrix",
    Kind.TENSOR: "torch: Tensor",
    Kind.NETWORK: "torch: Module",
    Kind.ESTIMATOR: "sklearn: BaseEstimator",
    Kind.FIGURE: "matplotlib: Artist; seaborn: _BaseGrid",
    Kind.IMAGE: "PIL: Image; IPython: Image",
}
_KINDS = {
    (group.partition(":")[0].strip(), name): kind
    for kind, groups in _CLASSES.items()
    for group in groups.split(";")
    for name in group.partition(":")[2].split()
}
_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
MISSING: Any = object()


def _of_class(cls: type, name: str) -> Any:
    """A class's own attribute, past any metaclass."""
    return type.__dict__[name].__get__(cls)


def ancestors(cls: type) -> tuple[type, ...]:
    return tuple(_of_class(cls, "__mro__"))


def class_name(cls: type) -> str:
    return str(_of_class(cls, "__name__"))[:80]


def library(cls: type) -> str:
    try:
        module = _of_class(cls, "__module__")
    except AttributeError:
        return ""
    return module.partition(".")[0].lstrip("_") if type(module) is str else ""


def type_name(value: object) -> str:
    """`int`, `pandas.DataFrame`, or the bare name of a class that the notebook defines."""
    cls = type(value)
    origin = library(cls)
    is_bare = origin == "builtins" or is_users_class(cls)
    return class_name(cls) if is_bare else f"{origin}.{class_name(cls)}"


def class_attribute(cls: type, name: str) -> Any:
    for ancestor in ancestors(cls):
        if name in (members := _of_class(ancestor, "__dict__")):
            return members[name]
    return MISSING


def class_members(cls: type) -> dict[str, Any]:
    return {
        name: member
        for ancestor in reversed(ancestors(cls)[:-1])
        for name, member in _of_class(ancestor, "__dict__").items()
    }


def kind_of(value: object) -> Kind:
    cls: Any = type(value)
    try:
        return _kind_of_class(cls)
    except TypeError:  # A metaclass can make a class unhashable.
        return Kind.OBJECT


@lru_cache(maxsize=2048)
def _kind_of_class(cls: type) -> Kind:
    names = [(library(ancestor), class_name(ancestor)) for ancestor in ancestors(cls)]
    if ("enum", "Enum") in names:
        return Kind.ENUM
    if ("numpy", "generic") in names:
        return Kind.NUMPY_SCALAR
    for name in names:
        if name in _KINDS:
            return _KINDS[name]
    for marker, kind in (
        ("__dask_graph__", Kind.LAZY),
        ("__next__", Kind.ITERATOR),
        ("__anext__", Kind.ITERATOR),
        ("__dataclass_fields__", Kind.RECORD),
        ("__attrs_attrs__", Kind.RECORD),
    ):
        if class_attribute(cls, marker) is not MISSING:
            return kind
    return Kind.OBJECT


def builtin_class(value: object) -> Any:
    """The built-in container or scalar class under a value, whose methods are safe to call."""
    if (cls := type(value)) is list or cls is dict or cls is str or cls is int:
        return cls
    return next(c for c in ancestors(cls) if library(c) == "builtins" or _is_deque(c))


def _is_deque(cls: type) -> bool:
    return (library(cls), class_name(cls)) == ("collections", "deque")


def is_users_class(cls: type) -> bool:
    """Whether a class comes from the notebook or a module beside it, and not from a package."""
    origin = library(cls)
    if origin in sys.stdlib_module_names or f"_{origin}" in sys.stdlib_module_names:
        return False
    module = sys.modules.get(origin)
    if module is None:
        return True
    file = object.__getattribute__(module, "__dict__").get("__file__")
    return type(file) is not str or not (file.startswith(_INSTALLED) or "-packages" in file)


def instance_dict(value: object) -> Any:
    descriptor = class_attribute(type(value), "__dict__")
    is_plain = type(descriptor) in (GetSetDescriptorType, MemberDescriptorType)
    return descriptor.__get__(value) if is_plain else {}


def attributes(value: object) -> dict[str, Any]:
    """What an instance holds in its `__dict__` and its slots."""
    cls = type(value)
    found = dict(instance_dict(value))
    if class_attribute(cls, "__slots__") is not MISSING:
        for name, member in class_members(cls).items():
            if type(member) is MemberDescriptorType and not name.startswith("__"):
                try:
                    found[name] = member.__get__(value)
                except AttributeError:
                    continue
    return found


def public_attributes(value: object) -> dict[str, Any]:
    """Without private names, and without the fields that a class keeps out of its repr."""
    cls = type(value)
    hidden = set()
    for table in ("__dataclass_fields__", "__pydantic_fields__"):
        if type(fields := class_attribute(cls, table)) is dict:
            hidden |= {name for name, field in fields.items() if not field.repr}
    if (fields := class_attribute(cls, "__attrs_attrs__")) is not MISSING:
        hidden |= {field.name for field in fields if not field.repr}
    return {
        name: item
        for name, item in attributes(value).items()
        if type(name) is str and not name.startswith("_") and name not in hidden
    }
