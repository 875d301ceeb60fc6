"""Finds the figures in an answer, each with the values that it may stand for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_COUNTABLE = 12  # a model may count the items of an output itself, up to so many

_UNITS = {
    0.01: r"\\?%|per ?cent(?:age points?)?\b|pp\b",
    1e3: r"[kK][gm]?\b|thousand\b",
    1e4: r"万",
    1e6: r"M\b|mn\b|[mM]illi?on\w*|Mio\b",
    1e8: r"[亿億]",
    1e9: r"B\b|bn\b|[bB]illion\b|Mrd\b",
}
_UNIT = "|".join(_UNITS.values())
_DIGITS = r"\d++(?:(?:[.,]|\{,\})\d++|[\u00a0\u202f]\d{3}(?!\d))*+|\.\d++(?![a-z])"
_POWER = (
    r"[eE](?P<e>[-+]?\d{1,3})(?!\d)"
    r"| ?(?:[×x·]|\\times|\\cdot) ?10"
    r"(?:\^\{?(?P<caret>[-−]?\d{1,3})\}?|(?P<raised>⁻?[⁰¹²³⁴-⁹]{1,3}))"
)
_FIGURE = re.compile(
    r"(?<![A-Za-z_\d.])(?:(?P<date>\d{4}-\d\d-\d\d)(?!\d)"
    rf"|(?P<number>(?P<digits>{_DIGITS})(?:{_POWER})?)(?: ?(?P<unit>{_UNIT}))?)"
)
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−", "0123456789--")
_ENGLISH = re.compile(r"(\d*|\d{1,3}(?:,\d{2,3})*,\d{3})(?:\.(\d+))?")
_CONTINENTAL = re.compile(r"(\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,(\d+))?")
_END_OF_RANGE = re.compile(rf"(?: ?[-–—] ?| to | and )\$?(?:{_DIGITS}) ?({_UNIT})")
_HEDGE = re.compile(
    r"(?:\b(?:about|around|roughly|approx\w*\.?|nearly|almost|over|under|above|below|than|least"
    r"|to|some)|[~≈<>≤≥])[ *$€£\\]*$",
    re.IGNORECASE,
)
_NOT_PROSE = re.compile(
    r"^ *(```+|~~~+).*?(?:^ *\1|\Z)|`(?![-\d.,% ]++`)[^`\n]++`|\bhttps?://[^\s)]++"
    r"|^[ \t#*]*+\d{1,3}(?:\.\d{1,2})?[.)](?=\** \S)|^#++ \d\.\d(?= )",
    re.MULTILINE | re.DOTALL,
)
# By convention, and not from data.
_LEVELS = ("0.05", ".05", "0.01", ".01", "0.001", ".001", "0.0001", "5", "90", "95", "99")
_BEFORE_LEVEL = re.compile(r"(?:\bp(?:-values?)?\W{0,3}[<>≤≥]|(?:alpha|α)\W{0,3}=)[ *$]*$", re.I)
_AFTER_LEVEL = re.compile(r"[ *$]*(?:CI|confidence|credible|significance|level|threshold)\b")
_RATIO = re.compile(r"[ *$]*(?:[x×]|\\times|times|-?fold)(?![a-z])")


@dataclass(frozen=True)
class Reading:
    value: float
    step: float  # of its last digit
    round_step: float  # of its last digit that is not a trailing zero


@dataclass(frozen=True)
class Figure:
    text: str  # as it is written, with its unit
    number: str  # without
    start: int
    readings: tuple[Reading, ...]  # a comma may group thousands or mark decimals. A date has none
    scale: float  # of its unit: 0.01 for per cent
    is_hedged: bool
    is_ratio: bool
    is_trivial: bool  # a small count, or a convention such as the 95% of an interval


def figures_in(text: str) -> Iterator[Figure]:
    """Code, addresses and the numbers of lists and headings are no figures."""
    prose = _NOT_PROSE.sub(lambda found: " " * len(found[0]), text)
    for found in _FIGURE.finditer(prose):
        readings = () if found["date"] else tuple(_readings(found))
        is_list = not found["date"] and "," in found["digits"]
        if readings or found["date"] or is_list:  # the rest are versions and addresses
            yield _figure(found, readings)


def scale_of(unit: str) -> float:
    return next((scale for scale, forms in _UNITS.items() if re.fullmatch(forms, unit)), 1.0)


def scales_named_in(text: str) -> list[float]:
    """Such as that of a column whose heading says "(%)" or "in millions"."""
    forms = {scale: rf"(?<![A-Za-z])(?:{each})" for scale, each in _UNITS.items()}
    forms[0.01] += r"|percent|pct"
    forms[1e3] += r"|thousands|000s"
    return [scale for scale, each in forms.items() if re.search(each, text)]


def _figure(found: re.Match[str], readings: tuple[Reading, ...]) -> Figure:
    text, number = found.string, found["number"] or found["date"]
    before, end = text[max(found.start() - 24, 0) : found.start()], found.end()
    shared = _END_OF_RANGE.match(text, end)
    unit = found["unit"] or (shared[1] if shared else "")
    is_percentile = bool(re.match(r"(?:th|st|nd|rd) (?:percentile|pct)", text[end : end + 14]))
    is_level = number in _LEVELS and (_BEFORE_LEVEL.search(before) or _AFTER_LEVEL.match(text, end))
    is_count = number.isdecimal() and len(number) < 3 and int(number) <= _COUNTABLE and not unit
    is_all_or_none = number in ("0", "100") and scale_of(unit) == 0.01
    return Figure(
        found[0],
        number,
        found.start(),
        readings,
        0.01 if is_percentile else scale_of(unit),
        is_hedged=bool(_HEDGE.search(before) or shared or text[end : end + 1] in ("+", "s")),
        is_ratio=bool(_RATIO.match(text, end)),
        is_trivial=bool(is_level or is_count or is_all_or_none),
    )


def _readings(found: re.Match[str]) -> Iterator[Reading]:
    digits = re.sub(r"[{}\u00a0\u202f]", "", found["digits"])
    power = int((found["e"] or found["caret"] or found["raised"] or "0").translate(_RAISED))
    for form in (_ENGLISH, _CONTINENTAL):
        if parts := form.fullmatch(digits):
            whole, decimals = re.sub(r"\D", "", parts[1]), parts[2] or ""
            is_year = digits == whole and len(whole) == 4 and whole[:2] in ("19", "20")
            is_decade = found.string[found.end() : found.end() + 1] == "s"
            zeros = len(whole) - len(whole.rstrip("0"))
            if decimals or (is_year and not is_decade):
                zeros = 0
            last = power - len(decimals)
            yield Reading(
                float(f"{whole or 0}.{decimals}e{power}"),
                float(f"1e{last}"),
                float(f"1e{last + zeros}"),
            )
