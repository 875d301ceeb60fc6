"""A short digest that changes when a value does, and is the same in every process."""

import functools
import hashlib
import marshal
import sys
import types
import zlib
from itertools import islice
from operator import length_hint
from typing import Any

from . import arrays, kinds, library_texts
from .kinds import Kind
from .previews import MAX_DEPTH, length, listed, members, preview
from .sampling import arrow_sample, spread
from .tables import table_of

WHOLE_BYTES = 1 << 20  # Of numbers or text in one variable. Past this, a sample is read.
WHOLE_ITEMS = 10_000  # Of Python objects in one container or table.
SAMPLE = 256
MAX_COLUMNS = 256
MAX_VISITS = 2_000

FLAT = frozenset({int, float, bool, str, bytes, complex, type(None)})
_NUMBERS = FLAT - {str, bytes}
# Arrow types whose buffers are read directly, with the width of a value or of a text's offset.
BUFFERED = {"string": 4, "large_string": 8, "int32": 4, "int64": 8, "float": 4, "double": 8}
# Later versions mark shared and interned objects, which differ between equal values.
_MARSHAL = 2


def fingerprint(value: Any) -> str:
    """Reads all of a small value and a spread sample of a large one. Runs no unknown code."""
    cls = type(value)
    if cls is int or cls is float or (cls is str and len(value) <= WHOLE_BYTES):
        return hashlib.blake2s(marshal.dumps(value, _MARSHAL), digest_size=8).hexdigest()
    reader = Reader()
    reader.read(value, 0)
    return str(reader.digest.hexdigest())


class Reader:
    most_bytes, most_items, most_columns = WHOLE_BYTES, WHOLE_ITEMS, MAX_COLUMNS
    most_visits, sample = MAX_VISITS, SAMPLE

    def __init__(self) -> None:
        self.digest: Any = hashlib.blake2s(digest_size=8)
        self.visits, self.bytes, self.items = self.most_visits, self.most_bytes, self.most_items
        self.cut_short = False

    def note(self, plain: Any) -> None:
        self.raw(marshal.dumps(plain, _MARSHAL))

    def raw(self, data: Any) -> None:
        self.bytes -= len(data)
        # A checksum is several times faster than the hash, and nobody is forging these.
        self.digest.update(data if len(data) < 512 else zlib.crc32(data).to_bytes(4))

    def read(self, value: Any, depth: int) -> None:
        self.visits -= 1
        cls = type(value)
        try:
            if cls in _NUMBERS or (cls is str and len(value) < 512):
                self.note(value)
            elif depth > 2 * MAX_DEPTH or self.visits < 0:
                self.cut_short = True
            elif cls is list or cls is tuple:
                self.digest.update(b"list" if cls is list else b"tuple")
                self.sequence(value, depth)
            elif cls is dict:
                self.mapping(value, depth)
            elif cls is types.FunctionType:
                self.function(value, depth)
            else:
                self.note(kinds.type_name(value))
                self.other(value, depth + 1)
        except Exception:  # What was read so far still tells values apart.
            self.cut_short = True

    def sequence(self, items: Any, depth: int) -> None:
        total = len(items)
        if total > self.sample and total > self.items:
            self.note(total)
            items = [items[position] for position in spread(total, self.sample)]
        self.items -= len(items)
        classes = set(map(type, items))
        size: Any = len if classes == {str} else length_hint
        if classes <= _NUMBERS or (classes <= FLAT and sum(map(size, items)) <= self.most_bytes):
            self.note(items)
            return
        self.note(total)
        if len(items) > (count := max(self.visits // 4, 16)):
            items = [items[position] for position in spread(len(items), min(count, self.sample))]
        # Each item gets its own share, so that a large first one hides no change in the others.
        left = self.visits
        share = left // len(items)
        for item in items:
            self.visits = share = max(share, 1)
            self.read(item, depth + 1)
            left -= share - max(self.visits, 0)
        self.visits = left

    def mapping(self, value: Any, depth: int) -> None:
        self.note(total := dict.__len__(value))
        for view in (dict.keys(value), dict.values(value)):
            if total <= self.most_items:
                self.sequence(list(view), depth)
            else:  # A dictionary has no positions to jump to, but it has two ends.
                self.sequence(
                    [*islice(view, self.sample), *islice(reversed(view), self.sample)], depth
                )

    def function(self, function: types.FunctionType, depth: int) -> None:
        self.code(function.__code__)
        if function.__defaults__ or function.__kwdefaults__:
            self.read((function.__defaults__, function.__kwdefaults__), depth + 1)
        for cell in function.__closure__ or ():
            self.read(cell.cell_contents, depth + 4)

    def code(self, code: types.CodeType) -> None:
        # Not the file or the line: IPython names a cell's file after the process.
        constants = [_constant(c) for c in code.co_consts if type(c) is not types.CodeType]
        self.note((code.co_name, code.co_code, code.co_names, code.co_varnames, constants))
        for constant in code.co_consts:
            if type(constant) is types.CodeType:
                self.code(constant)

    def other(self, value: Any, depth: int) -> None:
        match kind := kinds.kind_of(value):
            case Kind.TEXT | Kind.BYTES:
                total, cut = length(value), kinds.builtin_class(value).__getitem__
                if total <= max(self.bytes, 4096):
                    self.note(cut(value, slice(None)))
                else:
                    starts = spread(total - 63, self.sample)
                    self.note((total, [cut(value, slice(start, start + 64)) for start in starts]))
            case Kind.SEQUENCE:
                self.note(length(value))
                self.sequence(members(value, 10 * self.most_items), depth)
            case Kind.SET:
                self.note(total := length(value))
                self.sequence(members(value, total) if total <= self.most_items else [], depth)
            case Kind.MAPPING:
                self.mapping(value, depth)
            case Kind.FUNCTION if isinstance(value, functools.partial):
                self.read((value.func, value.args, value.keywords), depth)
            case Kind.FUNCTION if type(value) is types.MethodType:
                self.read((value.__func__, value.__self__), depth)
            case Kind.CLASS if kinds.is_users_class(value):
                self.note(kinds.class_name(value))
                held = kinds.class_members(value)
                self.note(preview(list(held.get("__annotations__", ())), 2000))
                own = {
                    k: v for k, v in held.items() if k[:1] != "_" or type(v) is types.FunctionType
                }
                self.read({k: v for k, v in own.items() if _is_users_member(v)}, depth)
            case Kind.ARRAY:
                self.array(value, max(self.bytes, 0), self.items, depth)
            case Kind.TENSOR:
                self.note(arrays.array_title(value))
                if arrays.has_elements(value):
                    whole = value.numel() <= self.items
                    self.sequence(
                        arrays.elements(value, value.numel() if whole else self.sample).tolist(),
                        depth,
                    )
            case Kind.SPARSE:
                held = kinds.attributes(value)
                parts = [
                    held.get(name) for name in ("data", "indices", "indptr", "coords", "_dict")
                ]
                self.read([tuple(value.shape), *parts], depth)
            case Kind.NETWORK:
                self.note(library_texts.network_title(value))
                self.read(list(sys.modules["torch"].nn.Module.parameters(value)), depth)
            case Kind.ESTIMATOR:
                self.read(library_texts.estimator_state(value), depth)
            case Kind.PANDAS:
                self.pandas(value, depth)
            case Kind.POLARS:
                self.polars(value, depth)
            case Kind.ARROW:
                self.arrow(value, depth)
            case Kind.LAZY:
                self.note(_lazy_schema(value))
            case Kind.FIGURE | Kind.IMAGE:
                self.note(library_texts.figure_title(value))
            case Kind.RECORD | Kind.OBJECT:
                held = kinds.attributes(value)
                # A library's objects hold ports, process ids and clocks, which never repeat.
                if kind is Kind.RECORD or kinds.is_users_class(type(value)):
                    self.mapping(held, depth)
                elif kinds.type_name(value) == "sklearn.Tree":
                    self.read((value.feature, value.threshold, value.value), depth)
                elif "__wrapped__" in held:
                    self.read(held["__wrapped__"], depth)
                elif type(value) in (property, staticmethod, classmethod):
                    self.read(value.fget if type(value) is property else value.__func__, depth)
            case _:
                self.note(preview(value, 400))

    def array(self, array: Any, room: int, items: int, depth: int) -> None:
        dtype = array.dtype
        self.note((array.shape, dtype.str, dtype.names))
        # Records and long doubles have padding, whose bytes are arbitrary.
        is_raw = dtype.kind in "biufcmMSU" and dtype.char not in "gG"
        whole = array.nbytes <= room if is_raw else array.size <= items
        flat = arrays.elements(array, max(array.size if whole else 0, self.sample))
        if is_raw:
            self.raw(flat.tobytes())
        else:
            self.sequence(flat.tolist(), depth)

    def pandas(self, value: Any, depth: int) -> None:
        self.note(value.shape)
        if value.ndim == 2:
            # A Series for each column would cost ten times as much as reading it.
            columns = [
                value._get_column_array(i) for i in spread(value.shape[1], self.most_columns)
            ]
            columns += [value.index, value.columns]
        else:
            self.read(getattr(value, "name", None), depth)
            columns = [value.array, value.index] if hasattr(value, "iloc") else [value]
        count = max(len(columns) - 2, 1)
        room, items = max(self.bytes, 0) // count, max(self.items, 0)
        for column in columns:
            self.items = items
            self.pandas_column(column, room, items, depth)

    def pandas_column(self, column: Any, room: int, items: int, depth: int) -> None:
        pandas = sys.modules["pandas"]
        if isinstance(column, pandas.Index):
            self.read(list(column.names), depth)
            if isinstance(column, pandas.RangeIndex):
                self.note((column.start, column.stop, column.step))
                return
            if isinstance(column, pandas.MultiIndex):
                for part in (*column.levels, *column.codes):
                    self.pandas_column(part, room, items, depth)
                return
            column = column.array
        if kinds.kind_of(column) is Kind.ARRAY:
            self.array(column, room, items, depth)
            return
        self.note(str(column.dtype))
        held = kinds.attributes(column)
        if isinstance(column, pandas.Categorical):
            self.pandas_column(column.categories, room, items, depth)
        if "_pa_array" in held:
            self.arrow_column(held["_pa_array"], room, items, depth)
        elif "_left" in held:
            self.pandas_column(held["_left"], room, items, depth)
            self.pandas_column(held["_right"], room, items, depth)
        elif hasattr(column, "_ndarray"):
            self.array(column._ndarray, room, items, depth)
        elif "_mask" in held:
            self.array(held["_mask"], room, items, depth)
            self.array(held["_data"], room, items, depth)
        else:
            self.sequence(list(column.take(list(spread(len(column), self.sample)))), depth)

    def arrow(self, value: Any, depth: int) -> None:
        table = table_of(value)
        self.note((table.rows, table.width))
        room, items = max(self.bytes, 0) // max(table.width, 1), self.items
        for position in spread(table.width, self.most_columns):
            column = table.column(position)
            self.note((table.name(position), table.dtype(column)))
            self.items = items
            self.arrow_column(column, room, items, depth)

    def arrow_column(self, column: Any, room: int, items: int, depth: int) -> None:
        kind = str(column.type)
        whole = len(column) <= items or (kind in BUFFERED and column.nbytes <= room)
        column = arrow_sample(column, max(len(column) if whole else 0, self.sample))
        for chunk in getattr(column, "chunks", [column]):
            # The bytes under a missing value are arbitrary.
            if kind not in BUFFERED or chunk.null_count or not len(chunk):
                self.items = len(chunk)
                self.sequence(chunk.to_pylist(), depth)
                continue
            _, first, *text = chunk.buffers()
            width = BUFFERED[kind]
            end = (chunk.offset + len(chunk) + len(text)) * width
            self.raw(values := memoryview(first)[chunk.offset * width : end])
            if text:
                offsets = values.cast("i" if width == 4 else "q")
                self.raw(memoryview(text[0] or b"")[offsets[0] : offsets[-1]][: self.most_bytes])

    def polars(self, value: Any, depth: int) -> None:
        polars = sys.modules["polars"]
        frame = value.to_frame() if len(value.shape) == 1 else value
        self.note((frame.shape, str(frame.schema)))
        if frame.height > self.items and frame.estimated_size() > self.bytes:
            frame = frame[list(spread(frame.height, self.sample))]
        self.bytes -= frame.estimated_size()
        self.items -= frame.height
        for name, dtype in frame.schema.items():
            if dtype.is_nested() or dtype == polars.Object:  # Not every version can hash these.
                self.sequence(
                    frame[name].gather(list(spread(frame.height, self.sample))).to_list(), depth
                )
                frame = frame.drop(name)
            elif dtype == polars.Categorical:  # Codes depend on what else the process has loaded.
                frame = frame.cast({name: polars.String})
        self.note(frame.with_row_index("\0row").hash_rows(seed=0).sum())


def _lazy_schema(value: Any) -> str:
    """Recordings hold digests of this very text, so it does not follow the summary's wording."""
    title = library_texts.lazy_title(value)
    parts = [
        f"{name} ({dtype})" for name, dtype in library_texts.lazy_columns(value, resolve=False)
    ]
    return f"{title}: {listed(parts, len(parts), 3998 - len(title))}" if parts else title


def _constant(value: Any) -> Any:
    """From Python 3.14 a slice can be a constant, which our version of marshal refuses."""
    if type(value) is tuple:
        return tuple(map(_constant, value))
    return repr(value) if type(value) is slice else value


def _is_users_member(member: Any) -> bool:
    """False for the methods that a class inherits from a library such as pydantic."""
    if type(member) is not types.FunctionType:
        return True
    return "-packages" not in member.__code__.co_filename
