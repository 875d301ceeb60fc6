"""Which columns, tables or keys of a large value a summary is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase

from ...errors import UsageError


@dataclass(frozen=True)
class Selection:
    only: str = ""  # names and patterns such as `dep_*`, with commas between them
    start: int = 0  # how many of those to skip

    def positions(self, names: Sequence[str], noun: str) -> Sequence[int]:
        matching = self._matching(names, noun) if self.only.strip() else range(len(names))
        self.check(len(matching), noun)
        return matching[self.start :]

    def check(self, total: int, noun: str) -> None:
        if self.start and not 0 < self.start < total:
            raise UsageError(f"There are {total:,} {noun}s, so start must be from 0 to below that.")

    def next_page(self, shown: int, left: int, noun: str) -> str:
        return f"For the next of {left:,} more {noun}s, pass start={self.start + shown}."

    def _matching(self, names: Sequence[str], noun: str) -> list[int]:
        wanted = [self.only] if self.only in names else self.only.split(",")
        found: dict[int, None] = {}
        for pattern in filter(None, map(str.strip, wanted)):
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
