"""Summaries of arrays, tensors, models and lazy frames, made with their libraries' own calls."""

import math
import sys
from typing import Any

from . import kinds
from .kinds import Kind
from .previews import counted, listed, preview
from .table_texts import figure
from .tables import spread, spread_array

EXACT_ELEMENTS = 1_000_000
SAMPLE_ELEMENTS = 10_000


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
    if not value.is_complex() if is_tensor else value.dtype.kind in "iufb":
        exact = size <= EXACT_ELEMENTS
        flat = elements(value, size if exact else SAMPLE_ELEMENTS)
        source = "" if exact else f" (from a sample of {len(flat):,} elements, so not exact)"
        facts = _tensor_facts(flat) if is_tensor else _array_facts(flat)
        lines.append(", ".join(facts) + source)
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


def _tensor_facts(flat: Any) -> list[str]:
    numbers = flat[flat == flat]
    return _facts(len(flat), numbers, numbers.double().mean())


def _array_facts(flat: Any) -> list[str]:
    numbers = flat.compressed() if hasattr(flat, "compressed") else flat
    numbers = numbers[numbers == numbers]
    with sys.modules["numpy"].errstate(all="ignore"):
        return _facts(len(flat), numbers, numbers.sum(dtype="float64") / len(numbers))


def _facts(size: int, numbers: Any, mean: Any) -> list[str]:
    facts = [f"{size - len(numbers):,} missing"] if len(numbers) < size else []
    if len(numbers):
        for word, number in (("min", numbers.min()), ("max", numbers.max()), ("mean", mean)):
            facts.append(f"{word} {figure(number.item())}")
    return facts


def sparse_summary(matrix: Any, limit: int) -> str:
    if not 0 < matrix.nnz <= EXACT_ELEMENTS:
        return array_title(matrix)
    stored = matrix.tocoo()
    entries = (
        f"({row}, {column}) {number}"
        for row, column, number in zip(stored.row, stored.col, stored.data, strict=True)
    )
    return f"{array_title(matrix)}\n{listed(entries, stored.nnz, limit - 100)}"


def network_title(network: Any) -> str:
    count = sum(
        parameter.numel() for parameter in sys.modules["torch"].nn.Module.parameters(network)
    )
    mode = "training" if network.training else "evaluation"
    return f"{kinds.type_name(network)}, {counted(count, 'parameter')}, {mode} mode"


def network_summary(network: Any, limit: int) -> str:
    layers = list(sys.modules["torch"].nn.Module.named_modules(network))
    lines = (
        f"  {name or 'self'}: {kinds.class_name(type(layer))}"
        + "".join(
            f", {key} {tuple(p.shape)}" for key, p in layer._parameters.items() if p is not None
        )
        for name, layer in layers
    )
    return network_title(network) + "\n" + listed(lines, len(layers), limit - 120, "\n")


def estimator_state(estimator: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """Parameters, and what fitting added, without the timings that a search records."""
    held = kinds.public_attributes(estimator)
    fitted = {k: v for k, v in held.items() if k.endswith("_") and not k.endswith("time_")}
    if type(results := fitted.get("cv_results_")) is dict:
        fitted["cv_results_"] = {k: v for k, v in results.items() if not k.endswith("_time")}
    return {k: v for k, v in held.items() if not k.endswith("_")}, fitted


def _is_fitted(estimator: Any) -> bool:
    settings, fitted = estimator_state(estimator)
    return bool(fitted) or any(_is_fitted(step[1]) for step in settings.get("steps", ()))


def estimator_title(estimator: Any) -> str:
    settings, fitted = estimator_state(estimator)
    title = f"{kinds.type_name(estimator)}, {'fitted' if _is_fitted(estimator) else 'not fitted'}"
    if "n_features_in_" in fitted:
        title += f" on {counted(fitted['n_features_in_'], 'feature')}"
    if steps := settings.get("steps"):
        title += ": " + " → ".join(kinds.class_name(type(step[1])) for step in steps)
    return title


def estimator_summary(estimator: Any, limit: int) -> str:
    settings, fitted = estimator_state(estimator)
    steps = settings.pop("steps", ())
    share = limit // (len(steps) + 1)
    parts = (f"{name}={preview(item, 120)}" for name, item in settings.items())
    lines = [estimator_title(estimator), f"Parameters: {listed(parts, len(settings), share // 2)}"]
    lines += [f"  {name} = {preview(item, 300)}" for name, item in fitted.items()]
    lines += [f"Step {step[0]}: {estimator_summary(step[1], share)}" for step in steps]
    return "\n".join(lines)


def lazy_summary(value: Any, limit: int, *, resolve: bool) -> str:
    """Names and types only. With `resolve`, a library may read a file's header to learn them."""
    title = f"{kinds.type_name(value)}, lazy (not computed)"
    columns: list[tuple[Any, Any]] = []
    match kinds.library(type(value)), kinds.class_name(type(value)):
        case "dask", "Array":
            return f"{title}, shape {value.shape}, {value.dtype}"
        case "dask" | "dask_expr", "DataFrame":
            columns = list(value.dtypes.items())
        case "dask" | "dask_expr", "Series":
            columns = [(value.name, value.dtype)]
        case "duckdb", _:
            columns = list(zip(value.columns, value.types, strict=True))
        case "pyarrow", _:
            columns = [(field.name, field.type) for field in value.schema]
        case "polars", _ if resolve:
            columns = list(value.collect_schema().items())
        case "pyspark", "DataFrame" if resolve:
            columns = list(dict(value.dtypes).items())
    parts = (f"{name} ({dtype})" for name, dtype in columns)
    return f"{title}: {listed(parts, len(columns), limit - len(title) - 2)}" if columns else title


def figure_title(value: Any) -> str:
    held = kinds.attributes(value)
    if "_size" in held:
        return f"{kinds.type_name(value)}, {value.width} × {value.height} pixels, {value.mode}"
    if not hasattr(value, "get_title") and not hasattr(value, "get_axes"):
        return kinds.type_name(value)
    all_axes = value.axes if isinstance(value.axes, list) else [value]
    titles = [repr(title) for axes in all_axes if (title := axes.get_title())]
    return ", ".join([kinds.type_name(value), f"{len(all_axes)} axes", *titles])
