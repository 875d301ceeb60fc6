"""Whether a turn's own words name or quote something."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

_NUMBER = re.compile(r"(?<![\w.])\d{1,3}(?:,\d{3})+(?:\.\d+)?|(?<![\w.])\d+(?:\.\d+)?")
_NAME = re.compile(r"[^\W\d]\w*")
# In prose, a name of one letter is mostly a word such as "a" or "I".
_MARKED_NAME = re.compile(r"(?<=[@`])[^\W\d]\w*")
_LONGEST_NUMBER = 40


def numbers_in(text: str) -> Iterator[str]:
    found = (number.replace(",", "") for number in _NUMBER.findall(text))
    return (number for number in found if len(number) <= _LONGEST_NUMBER)


def names_in(text: str) -> frozenset[str]:
    return frozenset(_NAME.findall(text))


@lru_cache(maxsize=65_536)
def _spellings(number: str) -> frozenset[str]:
    value = float(number)
    rounded = (f"{scaled:.{digits}f}" for scaled in (value, value * 100) for digits in range(4))
    return frozenset(form for form in (number, *rounded) if len(form) > 1 and float(form) != 0)


class Words:
    """A turn's prompt and answers are its prose, and its calls' arguments are its code."""

    def __init__(self, prose: Iterable[str], code: Iterable[str]) -> None:
        self.prose, self.code = "\n".join(prose), "\n".join(code)
        self.text = f"{self.prose}\n{self.code}"

    def names(self, name: str) -> bool:
        return name in self._exact_names or (len(name) > 1 and name.lower() in self._prose_names)

    def has_number(self, number: str) -> bool:
        return number in self._numbers

    def quotes_number(self, number: str) -> bool:
        """As it is, rounded, or as a percentage. A lone digit may as well number a list."""
        return not self._numbers.isdisjoint(_spellings(number))

    def quotes(self, text: str) -> bool:
        """For a clock time, a date or a duration."""
        if _NUMBER.fullmatch(text):
            return self.quotes_number(text.replace(",", ""))
        return text in self.text or (":" in text and text[:5] in self.text)

    @cached_property
    def _numbers(self) -> frozenset[str]:
        return frozenset(numbers_in(self.text))

    @cached_property
    def _exact_names(self) -> frozenset[str]:
        return names_in(self.code) | frozenset(_MARKED_NAME.findall(self.prose))

    @cached_property
    def _prose_names(self) -> frozenset[str]:
        return names_in(self.prose.lower())
