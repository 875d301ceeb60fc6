"""What Plotly's histograms and boxes draw. The figure holds raw values, and the page sums them."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from .charts import Columns, numbers_among

AGGREGATES: dict[str, Callable[[list[Any]], Any]] = {
    "sum": sum,
    "mean": statistics.fmean,
    "average": statistics.fmean,
    "avg": statistics.fmean,
    "median": statistics.median,
    "min": min,
    "max": max,
}
_BINS = 15


def drawn(trace: dict[str, Any], columns: Columns) -> Columns | None:
    """None for any other trace."""
    along, across = columns.get("x", ()), columns.get("y", ())
    if trace.get("orientation") == "h":
        along, across = across, along
    if trace.get("type") == "histogram":
        function = trace.get("histfunc", "count")
        if function == "count" or not (along and across):
            return _counts(along or across)
        if not numbers_among(along):
            groups = _groups(along, across)
            totals = [AGGREGATES[function](each) for each in groups.values()]
            return {"category": list(groups), function: totals}
    if trace.get("type") in ("box", "violin") and "q1" not in trace:
        values = across or along
        return _quartiles(_groups(along if along and across else [""] * len(values), values))
    return None


def _counts(values: Sequence[Any]) -> Columns:
    numbers = numbers_among(values)
    counts = Counter(numbers or values)
    if not numbers or len(counts) <= _BINS:
        keys = sorted(counts) if numbers else list(counts)
        return {"value": keys, "count": [counts[key] for key in keys]}
    least = min(counts)
    width = (max(counts) - least) / _BINS
    bins = [0] * _BINS
    for number, count in counts.items():
        bins[min(int((number - least) / width), _BINS - 1)] += count
    starts = [least + width * place for place in range(_BINS)]
    return {"start of bin (the page has other bins)": starts, "count": bins}


def _groups(keys: Sequence[Any], values: Sequence[Any]) -> dict[Any, list[Any]]:
    groups = defaultdict(list)
    for key, value in zip(keys, values, strict=False):
        groups[key].append(value)
    return {key: numbers for key, each in groups.items() if (numbers := numbers_among(each))}


def _quartiles(groups: dict[Any, list[Any]]) -> Columns:
    rows = []
    for key, numbers in groups.items():
        middle = statistics.quantiles(numbers, method="inclusive") if numbers[1:] else numbers * 3
        rows.append([key, len(numbers), min(numbers), *middle, max(numbers)])
    names = ("group", "count", "min", "q1", "median", "q3", "max")
    return dict(zip(names, zip(*rows, strict=True), strict=False))
