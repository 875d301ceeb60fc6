"""A cell's output as evidence, and whether the notebook still gives it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ...values.volatile import steadied
from ..page.evidence import ShownOutput
from .statements import Statement, short_digest, statements_of

_INSTALL_LOG = re.compile(
    r"\s*(?:Requirement already|Collecting|Downloading|Using cached|Installing|Successfully|Attempt"
    r"|Found existing|Uninstalling|Building|Preparing|Created wheel|Stored in|Looking in|Obtaining"
    r"|Defaulting to|Note: you may need|\[notice\]|WARNING|DEPRECATION|Resolved|Audited|Prepared"
    r"|Installed|Using Python|\+ \S+==|━|$)"
)
_MOST_PIECES = 8  # that a cell may have been split into
_MOST_PLACES = 2000  # at which its old output is looked for among theirs


@dataclass(frozen=True)
class CodeOutput:
    """One execution of a cell, without its secrets."""

    source: str
    text: str
    started: float
    ended: float
    fact: str  # the digest by which format 1 knew it

    @cached_property
    def statements(self) -> tuple[Statement, ...]:
        return tuple(each for each in statements_of(self.source) if not each.is_setup)

    @cached_property
    def code(self) -> str:
        digests = [each.digest for each in self.statements]
        return digests[0] if len(digests) == 1 else short_digest(digests)

    @cached_property
    def lines(self) -> list[str]:
        lines = self.text.splitlines() if self.statements else []
        if any(each.installs for each in statements_of(self.source)):
            return [line for line in lines if not _INSTALL_LOG.match(line)]
        return lines

    @cached_property
    def masked(self) -> tuple[list[str], tuple[str, ...]]:
        """Its lines without clock times and durations, and those."""
        result = steadied("\n".join(self.lines), self.started, self.ended)
        return result.text.splitlines(), result.masked

    @cached_property
    def digests(self) -> tuple[str, str]:
        return _digest(self.lines), _digest(self.masked[0])

    def as_evidence(self, exactly: bool, drawn_on: bool) -> ShownOutput:
        exact, steady = self.digests
        last = self.statements[-1].digest
        return ShownOutput(
            self.code, last, len(self.lines), exact, exact if exactly else steady, drawn_on
        )


class PresentOutputs:
    """What the code above a prompt gives now."""

    def __init__(self, outputs: Sequence[CodeOutput]) -> None:
        self._outputs = outputs
        self._by_code: dict[str, list[CodeOutput]] = {}
        for each in outputs:
            self._by_code.setdefault(each.code, []).append(each)

    def change(self, shown: ShownOutput) -> str:
        """What is different, if anything that counts is."""
        if same_code := self._by_code.get(shown.code):
            if any(shown.exact == e.digests[0] or shown.steady == e.digests[1] for e in same_code):
                return ""
            return _changed(same_code[0])
        places = self._places.get(shown.last_statement, [])
        if any(self._is_within(shown, place) for place in places):
            return ""
        if places:
            return _changed(self._outputs[places[0]])
        if shown.drawn_on and not any(shown.exact == each.digests[0] for each in self._outputs):
            return "an output that it drew on is gone"
        return ""

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, output in enumerate(self._outputs):
            for statement in output.statements:
                places.setdefault(statement.digest, []).append(place)
        return places

    def _is_within(self, shown: ShownOutput, place: int) -> bool:
        """Whether the cell at this place, with the pieces above it, holds the old output."""
        pieces = self._outputs[max(place - _MOST_PIECES, 0) : place + 1]
        exact = [line for each in pieces for line in each.lines]
        steady = [line for each in pieces for line in each.masked[0]]
        own = len(pieces[-1].lines)
        return shown.exact in _windows(exact, shown.lines, own) or shown.steady in _windows(
            steady, shown.lines, own
        )


def _windows(lines: list[str], size: int, own: int) -> Iterator[str]:
    """Each run of so many lines that ends in the last `own`, or just before if there are none."""
    ends = range(len(lines), max(len(lines) - max(own, 1), size - 1), -1)
    return (_digest(lines[end - size : end]) for end in ends[:_MOST_PLACES])


def _digest(lines: list[str]) -> str:
    return short_digest([" ".join(line.split()) for line in lines])


def _changed(output: CodeOutput) -> str:
    last = output.statements[-1].text.partition("\n")[0] if output.statements else ""
    return f"the output of `{last if len(last) <= 60 else last[:59] + '…'}` changed"
