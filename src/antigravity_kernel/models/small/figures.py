"""Which figures in an answer came from nowhere."""

import re
from bisect import bisect_left

_FIGURE = re.compile(r"(?<![A-Za-z_\d.])(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,3}(?!\d))?")
_GROUPED = re.compile(r"(?<![\d.])\d{1,3}(?:,\d{3})+(?!\d)")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
_LIST_NUMBER = re.compile(r"^[ \t]*\d{1,2}[.)](?= \S)", re.MULTILINE)
_SCALES = (1, 100, 1e-3, 1e-6, 1e-9)  # as it is, in per cent, in thousands, millions or billions


def unsupported(answer: str, sources: str, exact: bool = False) -> list[str]:
    """The answer's figures that the sources do not have, rounded, scaled or as they stand.

    With `exact` they must stand there as they are. Signs are ignored: "fell by 3" is true of -3.
    """
    given = {float(figure) for reading in _readings(sources) for figure in _FIGURE.findall(reading)}
    scales = (1,) if exact else _SCALES
    known = sorted(number * scale for number in given for scale in scales)

    def is_known(figure: str) -> bool:
        digits, _, exponent = figure.lower().partition("e")
        places = len(digits.partition(".")[2]) - int(exponent or 0)
        unit = 0.0 if exact else 10.0 ** -max(min(places, 300), -300)
        # The figure may have been rounded either way, or cut short.
        least, most = float(figure) - unit * 0.501, float(figure) + unit * 0.999
        nearest = bisect_left(known, least)
        return nearest < len(known) and known[nearest] <= most

    missing = [
        [figure for figure in _FIGURE.findall(reading) if not is_known(figure)]
        for reading in _readings(_LIST_NUMBER.sub("", answer))
    ]
    fewest = min(missing, key=len)
    return list(dict.fromkeys(fewest))


def _readings(text: str) -> tuple[str, ...]:
    """A comma may group thousands, part two figures or mark decimals."""
    ungrouped = _GROUPED.sub(lambda grouped: grouped[0].replace(",", ""), text)
    return ungrouped, text, _DECIMAL_COMMA.sub(".", text)
