"""Which columns, tables or keys of a large value a summary is asked for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase

from ...errors import UsageError

_START = re.compile(r"\[\s*(\d{1,12})\s*:\s*\d*\s*]\Z")


@dataclass(frozen=True)
class Selection:
    only: str = ""  # names and patterns such as `dep_*`, with commas between them
    start: int = 0  # how many of those to skip
    name: str = ""  # of the variable, for telling how to ask for more

    def positions(self, names: Sequence[str], noun: str) -> Sequence[int]:
        matching = self._matching(names, noun) if self.only.strip() else range(len(names))
        self.check(len(matching), noun)
        return matching[self.start :]

    def check(self, total: int, noun: str) -> None:
        if self.start and not 0 < self.start < total:
            raise UsageError(f"There are {total:,} {noun}s, so start at a lower number.")

    def next_page(self, shown: int, left: int, noun: str) -> str:
        if not self.name:
            return f"{left:,} more {noun}s are left out."
        only = f"[{self.only}]" if self.only else ""
        following = f"{self.name}{only}[{self.start + shown}:]"
        choosing = "" if only else f", or choose by name with {self.name}[a, b_*]"
        return f"{left:,} more {noun}s: call describe_variable with {following}{choosing}."

    def _matching(self, names: Sequence[str], noun: str) -> list[int]:
        found: dict[int, None] = {}
        for pattern in filter(None, map(str.strip, self.only.split(","))):
            matches = [n for n, name in enumerate(names) if name == pattern] or [
                n for n, name in enumerate(names) if fnmatchcase(name.lower(), pattern.lower())
            ]
            if not matches:
                near = " or ".join(map(repr, get_close_matches(pattern, names[:5000], n=3)))
                advice = f"Did you mean {near}?" if near else f"Try '*{pattern.strip('*')}*'."
                raise UsageError(f"No {noun} matches {pattern!r}. {advice}")
            found |= dict.fromkeys(matches)
        return list(found)


EVERYTHING = Selection()


def split_selection(text: str) -> tuple[str, Selection]:
    """`df[dep_*, origin][40:]` as a name and a selection. Python's quotes and lists do too."""
    text = text.strip()
    if start := _START.search(text):
        text = text[: start.start()]
    name, bracket, only = text.partition("[")
    if bracket and not only.endswith("]"):
        return text, EVERYTHING  # which is no name, as looking it up will say
    only = only[:-1]
    if only.startswith("[") and only.endswith("]"):
        only = only[1:-1]
    only = ",".join(part.strip().strip("'\"") for part in only.split(","))
    return name, Selection(only, int(start[1]) if start else 0, name)
