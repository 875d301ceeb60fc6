"""A copy of all that a value holds, and a digest of all of it. Neither rests on a sample."""

import hashlib
import marshal
import types
import weakref
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ...values.describe import kinds
from .parts import SCALARS, Handler, Part, Unreadable, chunks, is_shown_by_repr, plain_handler
from .tables import memory_key, table_handler, writable_memory

_OBJECT_COST = 50  # in items: how much slower it is to look into an object than to pass a number
_CELLS_PER_ITEM = 4  # an array of objects is copied and compared faster than a list


@dataclass
class Allowance:
    """How much may still be read or copied."""

    items: int
    bytes: int

    def spend(self, items: int = 0, bytes: int = 0) -> None:
        if items > self.items or bytes > self.bytes:
            raise Unreadable
        self.items -= items
        self.bytes -= bytes


class Reader:
    """Reads objects at one moment, so that one which several variables share is read once."""

    def __init__(self, namespace: dict[str, Any], allowance: Allowance) -> None:
        self.namespace, self.allowance = namespace, allowance
        self._handlers: dict[int, Handler | None] = {}
        self._copies: dict[int, tuple[Copy | None, list[object] | None]] = {}
        self._digests: dict[int, tuple[bytes, list[object]]] = {}

    def copy(self, value: object) -> tuple["Copy | None", list[object] | None]:
        """One object's copy if it can change, and the objects in it if they are not too many."""
        if id(value) not in self._copies:
            if (handler := self._handler(value)) is None:
                return None, []
            cost = _OBJECT_COST + handler.length(value)
            self.allowance.spend(cost, handler.bytes_to_copy(value))
            state, inside = handler.copy(value), None
            parts = handler.parts_of_copy(state)
            with suppress(Unreadable):
                inside = self._to_visit([o for part in parts for o in _objects(self._items(part))])
            copy = None
            if handler.is_mutable:
                copy = Copy(reference(value), memory_key(value), handler, state)
            self._copies[id(value)] = copy, inside
        return self._copies[id(value)]

    def digest(self, value: object) -> bytes | None:
        """Of the value and all that it holds. None if any of that cannot be read."""
        whole, seen, pending = hashlib.sha256(), set(), [value]
        while pending:
            if id(each := pending.pop()) not in seen:
                seen.add(id(each))
                if (own := self.own_digest(each)) is None:
                    return None
                whole.update(own)
                pending += self._digests[id(each)][1]
        return whole.digest()

    def own_digest(self, value: object) -> bytes | None:
        """Of one object, which counts those in it by their identity."""
        if id(value) not in self._digests:
            try:
                self._digests[id(value)] = self._read(value)
            except Exception:  # a half-built object can fail anywhere in its library
                return None
        return self._digests[id(value)][0]

    def _read(self, value: object) -> tuple[bytes, list[object]]:
        handler = self._handler(value)
        if handler:
            self.allowance.spend(_OBJECT_COST + handler.length(value))
        parts: list[Part] = handler.parts(value) if handler else [[value]]
        self.allowance.spend(bytes=sum(getattr(part, "nbytes", 0) for part in parts))
        digest, inside = hashlib.sha256(), []
        for part in parts:
            if type(part) is str:
                digest.update(marshal.dumps(part, 2))
            elif _holds_objects(part):
                items = self._items(part)
                if objects := _objects(items):
                    self.allowance.spend(3 * len(items))
                    inside += self._to_visit(objects)
                    items = list(map(_token, items))
                digest.update(marshal.dumps(items, 2))  # later versions depend on reference counts
            else:
                digest.update(repr((part.dtype, part.shape)).encode())
                for chunk in chunks(part):  # a checksum is several times as fast as the hash
                    digest.update(zlib.crc32(chunk).to_bytes(4))
        return digest.digest(), inside

    def _items(self, part: Part) -> list[object]:
        if not _holds_objects(part):
            return []
        if type(part) is list:
            return part
        self.allowance.spend(part.size // _CELLS_PER_ITEM)
        return list(part.ravel().tolist())

    def _to_visit(self, objects: list[object]) -> list[object]:
        """Refuses at once if they are too many, and not after reading most of them."""
        examples = dict(zip(map(type, objects), objects, strict=True))
        unchanging = {cls for cls, example in examples.items() if is_shown_by_repr(example)}
        found = [each for each in objects if type(each) not in unchanging]
        if len(found) * _OBJECT_COST > self.allowance.items:
            raise Unreadable
        return found

    def _handler(self, value: object) -> Handler | None:
        cls = type(value)
        if cls in SCALARS or value is self.namespace:
            return None
        if issubclass(cls, type) and not kinds.is_users_class(value):  # type: ignore[arg-type]
            return None
        if id(cls) not in self._handlers:
            self._handlers[id(cls)] = table_handler(value) or plain_handler(value)
        return self._handlers[id(cls)]


@dataclass(eq=False)
class Copy:
    """One object as it was, one level deep."""

    target: Callable[[], Any]
    memory: int
    handler: Handler
    state: Any

    def matches(self) -> bool:
        try:
            return self.handler.matches(self.target(), self.state)
        except Exception:  # what cannot be compared is not claimed to be the same
            return False

    def restore(self) -> None:
        with suppress(Exception):  # as for a read-only array. `matches` tells the outcome.
            self.handler.restore(self.target(), self.state)


class Snapshot:
    """A value and all that it holds, to be written back into the same objects."""

    def __init__(self, value: object, reader: Reader) -> None:
        self.copies: list[Copy] = []
        self.is_whole = True
        self.reached: set[int] = set()  # the objects that can change or hold others, by identity
        self.globals: set[str] = set()  # that its functions name
        seen, pending = set(), [value]
        while pending:
            if id(each := pending.pop()) in seen:
                continue
            seen.add(id(each))
            if type(each) is types.FunctionType and each.__globals__ is reader.namespace:
                self.globals.update(_names(each.__code__))
            try:
                copy, inside = reader.copy(each)
            except Exception:  # unreadable, or half built
                self.is_whole = False
                self.reached.add(id(each))
                if reader.allowance.items < _OBJECT_COST:
                    break
                continue
            if copy:
                self.copies.append(copy)
                self.reached |= writable_memory(each)
            if copy or inside:
                self.reached.add(id(each))
            if inside is None:
                self.is_whole = False
            pending += inside or ()

    def altered(self) -> list[Copy]:
        return [copy for copy in self.copies if not copy.matches()]


def reference(value: object, on_death: Callable[[Any], None] | None = None) -> Callable[[], Any]:
    """A weak reference where the type has them."""
    try:
        return weakref.ref(value, on_death)
    except TypeError:
        return lambda: value


def _holds_objects(part: Part) -> bool:
    return type(part) is list or (type(part) is not str and part.dtype.kind == "O")


def _objects(items: list[object]) -> list[object]:
    if SCALARS.issuperset(map(type, items)):
        return []
    return [each for each in items if type(each) not in SCALARS]


def _token(item: object) -> object:
    if type(item) in SCALARS:
        return item
    return [repr(item) if is_shown_by_repr(item) else id(item)]


def _names(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names(constant)
