"""Summaries of models, figures and lazy frames, made with their libraries' own calls."""

import sys
from typing import Any

from ...system.words import counted
from . import kinds
from .column_names import Column, names_and_types
from .previews import Shown, listed, preview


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


def lazy_title(value: Any) -> str:
    title = f"{kinds.type_name(value)}, lazy (not computed)"
    is_array = kinds.type_name(value) == "dask.Array"
    return f"{title}, shape {value.shape}, {value.dtype}" if is_array else title


def lazy_columns(value: Any, *, resolve: bool) -> list[Column]:
    """With `resolve`, a library may read a file's header to learn the names and types."""
    columns: list[tuple[Any, Any]] = []
    match kinds.library(type(value)), kinds.class_name(type(value)):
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
    return [(f"{name}", f"{dtype}") for name, dtype in columns]


def lazy_line(value: Any, limit: int) -> str:
    title, columns = lazy_title(value), lazy_columns(value, resolve=False)
    return f"{title}: {names_and_types(columns, limit - len(title) - 2)}" if columns else title


def figure_title(value: Any, shown: Shown | None = None) -> str:
    held = kinds.attributes(value)
    if "_size" in held:
        return f"{kinds.type_name(value)}, {value.width} × {value.height} pixels, {value.mode}"
    if not hasattr(value, "get_title") and not hasattr(value, "get_axes"):
        return kinds.type_name(value)
    all_axes = value.axes if isinstance(value.axes, list) else [value]
    titles = [
        repr(title)
        for axes in all_axes
        if (title := axes.get_title()) and (shown is None or shown(title))
    ]
    return ", ".join([kinds.type_name(value), f"{len(all_axes)} axes", *titles])
