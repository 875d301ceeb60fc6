"""Whether a turn's own words name or quote something."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

_NUMBER = re.compile(r"(?<![\w.])\d{1,3}(?:,\d{3})+(?:\.\d+)?|(?<![\w.])\d+(?:\.\d+)?")
_NAME = re.compile(r"[^\W\d]\w*")
# In prose, a name of one letter is mostly a word such as "a" or "I".
_MARKED_NAME = re.compile(r"(?<=[@`])[^\W\d]\w*")
_STRING = re.compile(r"""["']([^"'\n]{3,60})["']""")
# A number with a unit of time, or alone on its line as a typed result is.
_DURATION = re.compile(
    r"(?<![\w.])(\d++(?:\.\d++)?)[ *-]{0,3}(?:[nµμum]?s|\w{0,5}sec\w*|min\w*)\b"
    r"|^(\d++(?:\.\d++)?)\.?$",
    re.MULTILINE,
)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d|(?<![\d:])\d\d?:\d\d")
_LONGEST_NUMBER = 40
_TELLING_NUMBER = 5  # characters, from which a match is no coincidence


def numbers_in(text: str) -> Iterator[str]:
    found = (number.replace(",", "") for number in _NUMBER.findall(text))
    return (number for number in found if len(number) <= _LONGEST_NUMBER)


@lru_cache(maxsize=1024)
def names_in(text: str) -> frozenset[str]:
    return frozenset(_NAME.findall(text))


def strings_in(text: str) -> list[str]:
    """What stands in quotation marks."""
    return _STRING.findall(text)


@lru_cache(maxsize=8192)
def _numbers_by_whole_part(text: str) -> dict[int, list[str]]:
    found: dict[int, list[str]] = {}
    for number in set(numbers_in(text)):
        found.setdefault(int(float(number)), []).append(number)
    return found


@lru_cache(maxsize=65_536)
def _spellings(number: str) -> frozenset[str]:
    value = float(number)
    scales = (1, 100) if "." in number else (1,)
    rounded = (f"{value * scale:.{digits}f}" for scale in scales for digits in range(4))
    return frozenset(form for form in (number, *rounded) if len(form) > 1 and float(form) != 0)


class Words:
    """A turn's prompt and answers are its prose, and its calls' arguments are its code."""

    def __init__(self, prose: Iterable[str], code: Iterable[str]) -> None:
        self.prose, self.code = "\n".join(prose), "\n".join(code)
        self.text = f"{self.prose}\n{self.code}"

    def names(self, name: str) -> bool:
        return self.names_exactly(name) or (len(name) > 1 and name.lower() in self._prose_names)

    def names_exactly(self, name: str) -> bool:
        return name in self._exact_names

    def has_number(self, number: str) -> bool:
        return number in self._numbers

    def quoted_numbers(self, text: str) -> set[str]:
        """As they are, rounded, or as a percentage. A lone digit may as well number a list."""
        numbers = _numbers_by_whole_part(text)
        near = (number for whole in numbers.keys() & self._wholes for number in numbers[whole])
        return {number for number in near if not self._numbers.isdisjoint(_spellings(number))}

    def quotes(self, text: str) -> bool:
        """For a clock time, a date or a duration."""
        if not _NUMBER.fullmatch(text):
            return text in self.text or any(part in self.text for part in _MOMENT.findall(text))
        number = text.replace(",", "")[:_LONGEST_NUMBER]
        spellings = _spellings(number)
        if any(len(each) >= _TELLING_NUMBER for each in spellings & self._numbers):
            return True
        value = float(number)
        return any(
            abs(scaled - float(said)) <= 10 ** -len(said.partition(".")[2]) / 2
            for said in self._durations
            for scaled in (value, value * 1000, value / 1000, value / 60)
            if float(said) or scaled == value
        )

    @cached_property
    def _durations(self) -> list[str]:
        return [with_unit or alone for with_unit, alone in _DURATION.findall(self.text)]

    @cached_property
    def _numbers(self) -> frozenset[str]:
        return frozenset(numbers_in(self.text))

    @cached_property
    def _wholes(self) -> set[int]:
        """The whole parts of the numbers that its own may be a rounding or a percentage of."""
        wholes = (int(float(number) / scale) for number in self._numbers for scale in (1, 100))
        return {whole - less for whole in wholes for less in (0, 1)}

    @cached_property
    def _exact_names(self) -> frozenset[str]:
        return names_in(self.code) | frozenset(_MARKED_NAME.findall(self.prose))

    @cached_property
    def _prose_names(self) -> frozenset[str]:
        return names_in(self.prose.lower())
