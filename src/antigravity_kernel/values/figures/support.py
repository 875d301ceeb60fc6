"""Which figures in an answer came from nowhere."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations

from .reading import Figure, Reading, figures_in, scale_of, scales_named_in

_NUMBER = re.compile(r"(?<![A-Za-z\d.])(?:\d++(?:\.\d++)?|\.\d++)(?:[eE][-+]?\d{1,3}(?!\d))?")
_GROUPED = re.compile(r"(?<![\d.])\d{1,3}(?:,\d{3})++(?:\.\d++)?(?!\d)")
_DECIMAL_COMMA = re.compile(r"(?<= )(\d++),(\d++)(?!,\d)")
_WITH_UNIT = re.compile(r"(?<![\w.])(\d++(?:\.\d++)?) ?(%|[kKMB]\b|million|billion)")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
# How far off a round figure may be, as "4,200" is, and one such as "about 4,000".
_ROUND, _HEDGED = 0.02, 0.15
_FLOAT_ERROR = 1e-14
_NEIGHBOURS = 2  # on each side of a figure, for each of its digits, that it may be worked out from
_MOST_NEIGHBOURS = 6


def unsupported(answer: str, sources: Iterable[str], exact: bool = False) -> list[Figure]:
    """The figures that no source has, as they stand, rounded or in another unit.

    One that follows rightly from two others beside it passes, since the reader can check it.
    With `exact` none of that is allowed. Signs are ignored: "fell by 3" is true of -3.
    The sources are read only as far as is needed.
    """
    figures = list(figures_in(answer))
    scales = scales_named_in(answer) if figures else []
    found: dict[int, float] = {}  # by a figure's place among them, the value that supports it
    remaining = iter(sources)
    while len(found) < len(figures) and (text := next(remaining, None)) is not None:
        source = _Source(text)
        for place, figure in enumerate(figures):
            if place not in found and (value := source.support(figure, scales, exact)) is not None:
                found[place] = value
    operands = sorted(p for p in found if figures[p].readings and not figures[p].is_trivial)
    missing: dict[str, Figure] = {}
    for place, figure in enumerate(figures):
        if place not in found:
            middle, reach = bisect_left(operands, place), _reach(figure)
            near = [
                (figures[p], found[p]) for p in operands[max(middle - reach, 0) : middle + reach]
            ]
            if exact or not _follows(figure, near):
                missing.setdefault(figure.text, figure)
    return list(missing.values())


class _Source:
    def __init__(self, text: str) -> None:
        numbers = _NUMBER.findall(text)
        numbers += [each.replace(",", "") for each in _GROUPED.findall(text)]
        numbers += [".".join(parts) for parts in _DECIMAL_COMMA.findall(text)]
        in_units = (float(n) * scale_of(unit) for n, unit in set(_WITH_UNIT.findall(text)))
        self._values = sorted({*map(float, set(numbers)), *in_units})
        self._dates = set(_ISO_DATE.findall(text))

    def support(self, figure: Figure, named_scales: list[float], exact: bool) -> float | None:
        """The value that the figure was taken from, in the figure's own unit."""
        if _ISO_DATE.fullmatch(figure.text) and self._dates:
            return 0.0 if figure.text in self._dates else None
        for reading in figure.readings:
            least, most = (reading.value, reading.value) if exact else _bounds(figure, reading)
            scales = [figure.scale]
            # A unit that is named elsewhere counts only where a match is unlikely to be chance.
            if figure.scale == 1 and reading.value / (reading.round_step or 1) >= 100:
                scales += named_scales
            for scale in [1.0] if exact else [*scales, 1.0]:
                if (value := self._between(least * scale, most * scale)) is not None:
                    return value / scale
        # It may be a list without spaces, or a date that the source writes in another way.
        parts = re.split(r"[,-]", figure.number) if re.fullmatch(r"[\d.,-]+", figure.number) else []
        if len(parts) > 1 and all(map(self._has, parts)):
            return figure.readings[0].value if figure.readings else 0.0
        return None

    def _has(self, number: str) -> bool:
        values = map(float, _NUMBER.findall(number))
        return all(self._between(value, value) is not None for value in values)

    def _between(self, least: float, most: float) -> float | None:
        place = bisect_left(self._values, least)
        is_there = place < len(self._values) and self._values[place] <= most
        return self._values[place] if is_there else None


def _bounds(figure: Figure, reading: Reading) -> tuple[float, float]:
    """It may have been rounded either way, or cut short."""
    value = reading.value
    if not value < float("inf") > reading.round_step:
        return value, value
    if figure.is_hedged and reading.round_step > reading.step:
        leeway = min(reading.round_step, value * _HEDGED)
    else:
        leeway = min(reading.round_step / 2, value * _ROUND)
    leeway = max(leeway, value * _FLOAT_ERROR)
    return value - max(reading.step * 0.501, leeway), value + max(reading.step * 0.999, leeway)


def _reach(figure: Figure) -> int:
    digits = len(re.sub(r"\D", "", figure.number).strip("0"))
    return min(_NEIGHBOURS * max(digits - 1, 1), _MOST_NEIGHBOURS)


def _follows(figure: Figure, near: Sequence[tuple[Figure, float]]) -> bool:
    """Whether it is a difference, sum, ratio or share of these, as they are written or in full."""
    as_written = [(each, each.readings[0].value) for each, _ in near]
    results = [*_results(figure, near), *_results(figure, as_written)]
    return any(
        abs(result - reading.value) <= max(reading.step * 0.501, _leeway(figure, reading))
        for reading in figure.readings
        for result in results
    )


def _leeway(figure: Figure, reading: Reading) -> float:
    return min(reading.round_step / 2, reading.value * _HEDGED) if figure.is_hedged else 0.0


def _results(figure: Figure, operands: Sequence[tuple[Figure, float]]) -> Iterator[float]:
    is_share = figure.scale < 1
    amounts = [(each.scale < 1, value * each.scale) for each, value in operands]
    if is_share:
        yield from (100 - value * 100 for is_one, value in amounts if is_one)
    for (shares, one), (also, other) in permutations(amounts, 2):
        if shares != also or not other:
            continue
        if figure.is_ratio:
            yield one / other
        elif is_share and not shares:
            yield from (100 * one / other, 100 * abs(one - other) / other)
        else:
            unit = 0.01 if shares else figure.scale  # "3.5 points" has no per cent sign
            yield from (abs(one - other) / unit, (one + other) / unit)
