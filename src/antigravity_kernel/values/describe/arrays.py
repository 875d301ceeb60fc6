"""Summaries of NumPy arrays, PyTorch tensors and sparse matrices."""

import math
import sys
from collections.abc import Iterator
from typing import Any

from . import kinds
from .kinds import Kind
from .numbers import extent_facts
from .previews import listed, preview
from .sampling import spread, spread_array

EXACT_ELEMENTS = 500_000_000
EXACT_MAPPED_BYTES = 200_000_000  # A memory-mapped array may have to come from a disk.
SAMPLE_ELEMENTS = 10_000
MAX_LISTED_ENTRIES = 1_000_000
_BLOCK = 1 << 18


def array_title(value: Any) -> str:
    title = f"{kinds.type_name(value)}, shape {tuple(value.shape)}, {value.dtype}"
    match kinds.kind_of(value):
        case Kind.TENSOR:
            title += f", on {value.device}" + (", requires grad" if value.requires_grad else "")
        case Kind.SPARSE:
            title += f", {value.nnz:,} stored"
    return title


def elements(array: Any, count: int) -> Any:
    """A flat array or tensor of all elements, or of a spread. Views are never copied whole."""
    shape = tuple(array.shape)
    size = math.prod(shape)
    if kinds.kind_of(array) is Kind.ARRAY:
        numpy = sys.modules["numpy"]
        if not hasattr(array, "mask"):
            array = numpy.asarray(array)
        if size <= count:
            return array.reshape(-1)
        return array[numpy.unravel_index(spread_array(size, count), shape)]
    tensor = array.detach()
    if size > count:
        tensor = tensor.take(sys.modules["torch"].tensor(spread(size, count), device=tensor.device))
    return tensor.reshape(-1).cpu()


def has_elements(tensor: Any) -> bool:
    return not (tensor.is_meta or tensor.is_quantized) and str(tensor.layout) == "torch.strided"


def array_summary(value: Any, limit: int) -> str:
    lines = [array_title(value)]
    is_tensor = kinds.kind_of(value) is Kind.TENSOR
    size = math.prod(value.shape)
    if not size or (is_tensor and not has_elements(value)):
        return lines[0]
    is_ordered = not value.is_complex() if is_tensor else value.dtype.kind in "iufbmM"
    if is_ordered:
        lines.append(_figures(value))
    corner = value
    if size > 100:
        edge = 20 if value.ndim == 1 else 5 if value.ndim == 2 else 3 if value.ndim < 5 else 1
        corner = value[(slice(edge),) * value.ndim]
    caption = "Values" if corner is value else f"First corner, {tuple(corner.shape)}"
    lines.append(f"{caption}: {preview(nested_lists(corner), max(limit - 300, 60))}")
    return "\n".join(lines)


def nested_lists(array: Any) -> Any:
    # `tolist` gives nanosecond times as bare integers.
    if getattr(array.dtype, "kind", "") in ("m", "M"):
        array = array.astype(str)
    return array.tolist()


def _figures(value: Any) -> str:
    is_mapped = kinds.class_name(type(value)) == "memmap" and value.nbytes > EXACT_MAPPED_BYTES
    source = ""
    if is_mapped or math.prod(value.shape) > EXACT_ELEMENTS:
        value = elements(value, SAMPLE_ELEMENTS)
        source = f"In a sample of {len(value):,} elements, so not exact: "
    missing, extent = tally(value)
    facts = extent_facts(extent)
    if missing:
        facts.insert(0, f"{missing:,} missing")
    return source + ", ".join(facts)


def tally(array: Any) -> tuple[int, tuple[Any, ...]]:
    """How many elements are missing, and the minimum, maximum and mean of the others."""
    is_time = getattr(array.dtype, "kind", "") in ("m", "M")
    lows, highs, sums, count = [], [], [], 0
    with sys.modules["numpy"].errstate(all="ignore"):
        for block in _blocks(array):
            if not (present := block == block).all():
                block = block[present]
            if len(block):
                count += len(block)
                lows.append(block.min())
                highs.append(block.max())
                sums.append(0.0 if is_time else float(block.sum(dtype="float64")))
    missing = math.prod(array.shape) - count
    if not count:
        return missing, ()
    ends = min(lows), max(highs)
    return missing, ends if is_time else (*ends, sum(sums) / count)


def _blocks(array: Any) -> Iterator[Any]:
    """Flat NumPy arrays without masked elements, each small enough to stay in the cache."""
    size = math.prod(array.shape)
    if size > _BLOCK and len(array) == 1:
        yield from _blocks(array[0] if array.ndim > 2 else array.reshape(-1))
    elif size > _BLOCK:
        if kinds.class_name(type(array)) == "matrix":
            array = array.A
        step = max(len(array) * _BLOCK // size, 1)
        for start in range(0, len(array), step):
            yield from _blocks(array[start : start + step])
    elif kinds.kind_of(array) is Kind.TENSOR:
        flat = elements(array, size)
        is_narrow = flat.is_floating_point() and flat.element_size() < 4  # NumPy lacks these.
        yield (flat.float() if is_narrow else flat).numpy()
    else:
        flat = elements(array, size)
        yield flat.compressed() if hasattr(flat, "compressed") else flat


def sparse_summary(matrix: Any, limit: int) -> str:
    lines = [array_title(matrix)]
    if matrix.nnz and matrix.format in ("csr", "csc", "coo") and matrix.dtype.kind in "iufb":
        lines.append(f"Of the stored values alone: {_figures(matrix.data)}")
    if 0 < matrix.nnz <= MAX_LISTED_ENTRIES:
        stored = matrix.tocoo()
        entries = (
            f"({row}, {column}) {number}"
            for row, column, number in zip(stored.row, stored.col, stored.data, strict=True)
        )
        lines.append(listed(entries, stored.nnz, limit - 250))
    return "\n".join(lines)
