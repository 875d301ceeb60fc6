"""Where a secret stands in a text."""

from typing import NamedTuple


class Found(NamedTuple):
    start: int
    end: int
    label: str
