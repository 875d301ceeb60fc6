"""Numbers with few digits, but with enough to tell them apart."""

import math
from collections.abc import Sequence
from typing import Any

from . import kinds
from .previews import preview

DIGITS = 6
_ALL_DIGITS = 17
_SPREAD_DIGITS = 3
_TYPED_DIGITS = 12


def is_float(number: Any) -> bool:
    return type(number) is float or kinds.type_name(number).startswith("numpy.float")


def is_computed(cell: Any) -> bool:
    """Whether a float has more digits than anyone types or measures."""
    if type(cell) is not float or not math.isfinite(cell):
        return False
    return float(f"{cell:.{_TYPED_DIGITS}g}") != cell


def rounded(number: Any, digits: int) -> str:
    """It keeps the whole part and two decimals, and adds no digit that the number lacks."""
    exact = str(number)  # A 32-bit float prints with the digits that it has.
    value = float(exact)
    if not math.isfinite(value):
        return exact
    if 1 <= abs(value) < 1e16:
        digits = max(digits, len(str(int(abs(value)))) + 2)
    return repr(float(f"{value:.{digits}g}"))


def digits_for(numbers: Sequence[Any]) -> int:
    """How many significant digits show the spread of some numbers, however far from zero."""
    finite = [float(number) for number in numbers if math.isfinite(number)]
    spread = max(finite, default=0) - min(finite, default=0)
    if not 0 < spread < math.inf:
        return DIGITS
    size = max(map(abs, finite))
    shared = math.floor(math.log10(size)) - math.floor(math.log10(spread))
    return min(max(DIGITS, shared + _SPREAD_DIGITS), _ALL_DIGITS)


def extent_facts(extent: Sequence[Any]) -> list[str]:
    """The minimum, the maximum and perhaps the mean, in words."""
    numbers = [float(str(number)) for number in extent if is_float(number) or _is_int(number)]
    digits = digits_for(numbers)
    while digits < _ALL_DIGITS and _misleads(numbers, digits):
        digits += 1
    facts = []
    for word, number in zip(("min", "max", "mean"), extent, strict=False):
        if not is_float(number):
            facts.append(f"{word} {preview(number, 50)}")
        elif not math.isnan(number):
            facts.append(f"{word} {rounded(number, digits).removesuffix('.0')}")
    return facts


def _misleads(numbers: list[float], digits: int) -> bool:
    """Whether two would look equal, or an end such as 0.9999999 would pass for a round limit."""
    shown = [float(rounded(number, digits)) for number in numbers]
    ends = zip(numbers[:2], shown, strict=False)
    return len(set(map(str, shown))) < len(set(map(str, numbers))) or any(
        near.is_integer() and not number.is_integer() for number, near in ends
    )


def _is_int(number: Any) -> bool:
    return type(number) is int or kinds.type_name(number).startswith(("numpy.int", "numpy.uint"))
