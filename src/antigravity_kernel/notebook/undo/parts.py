"""How each kind of object is read, copied and written back, one level deep."""

import functools
import operator
import types
from collections import OrderedDict, deque
from typing import Any

from ...values.describe import kinds
from ...values.describe.kinds import Kind

# What one object consists of: text that describes it, a list of the objects that it holds, or a
# NumPy array.
Part = Any

SCALARS = frozenset({type(None), bool, int, float, complex, str, bytes})
_SHOWN_BY_REPR = (Kind.PRINTABLE, Kind.NUMPY_SCALAR)
_CONTAINERS = (OrderedDict, dict, list, set, deque)
_CHUNK_BYTES = 2**22


class Unreadable(Exception):
    """There is no way, or no cheap way, to see all that an object holds."""


class Handler:
    """By default, for an object that holds others and never changes which."""

    is_mutable = False

    def parts(self, value: Any) -> list[Part]:
        raise NotImplementedError

    def length(self, value: Any) -> int:
        """How many objects it holds, where reading them all could be slow."""
        return 0

    def bytes_to_copy(self, value: Any) -> int:
        return 0

    def copy(self, value: Any) -> Any:
        return self.parts(value)

    def parts_of_copy(self, copy: Any) -> list[Part]:
        return list(copy)

    def matches(self, value: Any, copy: Any) -> bool:
        now, before = self.parts(value), self.parts_of_copy(copy)
        return len(now) == len(before) and all(map(_same, now, before))

    def restore(self, value: Any, copy: Any) -> None:
        raise Unreadable


class Frozen(Handler):
    def __init__(self, base: Any) -> None:
        self._base = base

    def length(self, value: Any) -> int:
        return int(self._base.__len__(value))

    def parts(self, value: Any) -> list[Part]:
        return [list(self._base.__iter__(value))]


class Container(Frozen):
    """Through the built-in class's own methods, so that no code of a subclass runs."""

    is_mutable = True

    def parts(self, value: Any) -> list[Part]:
        base, attributes = self._base, []
        if type(value) is not base and kinds.is_users_class(type(value)):
            attributes = _attributes(value)
        if issubclass(base, dict):
            return [attributes, list(base.keys(value)), list(base.values(value))]
        items = list(base.__iter__(value))
        return [attributes, sorted(items, key=id) if base is set else items]

    def restore(self, value: Any, copy: Any) -> None:
        base = self._base
        base.clear(value)
        if issubclass(base, dict):
            for key, item in zip(copy[1], copy[2], strict=True):
                base.__setitem__(value, key, item)
        elif base is set:
            base.update(value, copy[1])
        else:
            base.extend(value, copy[1])


class Bytes(Handler):
    is_mutable = True

    def bytes_to_copy(self, value: Any) -> int:
        return len(value)

    def parts(self, value: Any) -> list[Part]:
        return [value.decode("latin-1")]

    def restore(self, value: Any, copy: Any) -> None:
        value[:] = copy[0].encode("latin-1")


class Instance(Handler):
    def parts(self, value: Any) -> list[Part]:
        return [_attributes(value)]


class Members(Handler):
    """A class of the user's, or an instance that has slots."""

    is_mutable = True

    def parts(self, value: Any) -> list[Part]:
        members = self._members(value)
        above = value.__bases__ if isinstance(value, type) else [type(value)]
        return [list(members), list(members.values()), list(above)]

    def restore(self, value: Any, copy: Any) -> None:
        plain: Any = type if isinstance(value, type) else object
        before, now = dict(zip(copy[0], copy[1], strict=True)), self._members(value)
        for name in now.keys() - before.keys():
            plain.__delattr__(value, name)
        for name, member in before.items():
            if now.get(name, kinds.MISSING) is not member:
                plain.__setattr__(value, name, member)

    def _members(self, value: Any) -> dict[str, Any]:
        if not isinstance(value, type):
            return dict(sorted(kinds.attributes(value).items()))
        return {
            name: member
            for name, member in sorted(vars(value).items())
            if not name.startswith(("__", "_abc_")) or type(member) is types.FunctionType
        }


class Function(Handler):
    """What a call may reach, apart from globals."""

    def parts(self, value: Any) -> list[Part]:
        if type(value) is functools.partial:
            return [[value.func, value.args, value.keywords]]
        if type(value) is types.FunctionType and value.__module__ == "__main__":
            return [[value.__closure__, value.__defaults__, value.__kwdefaults__]]
        names = ("__self__", "__func__", "__wrapped__", "fget", "fset")
        return [[getattr(value, name, None) for name in names]]


class ClosureCell(Handler):
    is_mutable = True

    def parts(self, value: Any) -> list[Part]:
        return [[value.cell_contents]]

    def restore(self, value: Any, copy: Any) -> None:
        value.cell_contents = copy[0][0]


class Array(Handler):
    is_mutable = True

    def bytes_to_copy(self, value: Any) -> int:
        return int(value.nbytes)

    def parts(self, value: Any) -> list[Part]:
        if value.dtype.hasobject and value.dtype.kind != "O":
            raise Unreadable
        return [value]

    def copy(self, value: Any) -> Any:
        return [part.copy(order="K") for part in self.parts(value)]

    def restore(self, value: Any, copy: Any) -> None:
        if value.shape != copy[0].shape:
            value.resize(copy[0].shape)  # which NumPy refuses if the memory would have to move
        if value.dtype == copy[0].dtype:
            value[...] = copy[0]


_FUNCTIONS = (
    types.FunctionType,
    types.MethodType,
    types.BuiltinFunctionType,
    functools.partial,
    type(functools.cache(len)),
    staticmethod,
    classmethod,
    property,
)
_COMPILED_FUNCTIONS = ("ufunc", "_ArrayFunctionDispatcher", "cython_function_or_method")
_UNCHANGING = ("antigravity_kernel", "IPython", "ipykernel", "typing")


def plain_handler(value: object) -> Handler | None:
    """The handler for all objects of this one's class, tables aside. None if they never change."""
    cls, kind = type(value), kinds.kind_of(value)
    ancestors, library = kinds.ancestors(cls), kinds.library(cls)
    for base in _CONTAINERS:
        if base in ancestors:
            return Container(base)
    for frozen in (tuple, frozenset):
        if frozen in ancestors:
            return Frozen(frozen)
    if cls is bytearray:
        return Bytes()
    if cls is types.CellType:
        return ClosureCell()
    if cls in _FUNCTIONS:
        return Function()
    if kind is Kind.CLASS:
        return Members()
    if kind is Kind.ARRAY and kinds.class_name(cls) == "ndarray":  # a memmap would write its file
        return Array()
    if is_shown_by_repr(value) or kind in (Kind.MODULE, Kind.ENUM, Kind.ARROW):
        return None
    if cls in (object, types.MemberDescriptorType) or library in _UNCHANGING:
        return None
    if kinds.class_name(cls) in _COMPILED_FUNCTIONS:
        return None
    if kind in (Kind.RECORD, Kind.ESTIMATOR, Kind.SPARSE) or all(map(_is_plain_class, ancestors)):
        has_dict = kinds.class_attribute(cls, "__dict__") is not kinds.MISSING
        has_slots = any(vars(each).get("__slots__") for each in ancestors)
        return Instance() if has_dict and not has_slots else Members()
    raise Unreadable


def is_shown_by_repr(value: object) -> bool:
    return kinds.kind_of(value) in _SHOWN_BY_REPR and not kinds.is_users_class(type(value))


def _is_plain_class(cls: type) -> bool:
    return cls is object or kinds.library(cls) in ("abc", "typing") or kinds.is_users_class(cls)


def _attributes(value: object) -> list[object]:
    has_dict = kinds.class_attribute(type(value), "__dict__") is not kinds.MISSING
    return [kinds.instance_dict(value) if has_dict else None, type(value)]


def chunks(array: Any) -> Any:
    """An array's bytes in order, without a whole copy of one that is not contiguous."""
    flat = array.reshape(-1) if array.flags.c_contiguous else array
    step = max(1, _CHUNK_BYTES * len(flat) // max(1, flat.nbytes))
    for start in range(0, len(flat), step):
        yield flat[start : start + step].ravel().view("u1")


def _same(now: Part, before: Part) -> bool:
    if type(now) is not type(before):
        return False
    if type(now) is str:
        return bool(now == before)
    if type(now) is list:
        return len(now) == len(before) and all(map(operator.is_, now, before))
    if (now.dtype, now.shape) != (before.dtype, before.shape):
        return False
    if (now.ctypes.data, now.strides) == (before.ctypes.data, before.strides):
        return True  # memory that a table shares with its copy, and would have copied to write
    # The bytes of an array of objects are their identities.
    if now.dtype.kind == "O" or now.flags.c_contiguous != before.flags.c_contiguous:
        return bool(now.tobytes() == before.tobytes())
    return all((a == b).all() for a, b in zip(chunks(now), chunks(before), strict=True))
