"""A cell's output as evidence, and whether the notebook still gives it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ...values.volatile import steadied, without_install_logs
from ..page.evidence import ShownOutput
from .statements import Statement, short_digest, statements_of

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
        return _code(self.statements)

    @cached_property
    def lines(self) -> list[str]:
        text = without_install_logs(self.text) if self.statements else ""
        return [line for line in text.splitlines() if line.strip()]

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

    def changes(self, shown: Sequence[ShownOutput]) -> Iterator[str]:
        """Each difference that counts. Code such as `df.shape` may stand in several cells."""
        unclaimed = {code: list(outputs) for code, outputs in self._by_code.items()}
        missing = []
        for each in shown:
            alike = unclaimed.get(each.code, [])
            if same := next((output for output in alike if _gives(output.digests, each)), None):
                alike.remove(same)
            else:
                missing.append(each)
        for each in missing:
            if others := unclaimed.get(each.code):
                yield _changed(others[0])
            elif change := self._change_after_an_edit(each):
                yield change

    def _change_after_an_edit(self, shown: ShownOutput) -> str:
        places = self._places.get(shown.last_statement, [])
        if shown.code in self._by_code:
            places = []  # one of several such cells is gone
        if any(self._holds(shown, place) for place in places):
            return ""
        for output in (self._outputs[place] for place in places):
            silenced = (each.digest for each in output.statements[:-1] if each.shows_only_if_last)
            if shown.last_statement not in silenced:
                return _changed(output)
        if shown.drawn_on and not any(_gives(each.digests, shown) for each in self._outputs):
            return "an output that it drew on is gone"
        return ""

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, output in enumerate(self._outputs):
            for statement in output.statements:
                places.setdefault(statement.digest, []).append(place)
        return places

    def _holds(self, shown: ShownOutput, place: int) -> bool:
        """Whether the cell at this place, with the pieces above it, holds the old output."""
        pieces = self._outputs[max(place - _MOST_PIECES, 0) : place + 1]
        split = _split_of(shown.code, pieces)
        exact = [line for each in split or pieces for line in each.lines]
        steady = [line for each in split or pieces for line in each.masked[0]]
        if split:  # then a line more is a change too
            return _gives((_digest(exact), _digest(steady)), shown)
        own = len(pieces[-1].lines)
        windows = (_windows(lines, shown.lines, own) for lines in (exact, steady))
        return any(_gives(digests, shown) for digests in zip(*windows, strict=False))


def _code(statements: Sequence[Statement]) -> str:
    digests = [each.digest for each in statements]
    return digests[0] if len(digests) == 1 else short_digest(digests)


def _gives(digests: tuple[str, ...], shown: ShownOutput) -> bool:
    return digests[0] == shown.exact or digests[1] == shown.steady


def _split_of(code: str, pieces: Sequence[CodeOutput]) -> Sequence[CodeOutput]:
    """The last pieces, if they are just this code and the split shows no value of its own."""
    for start in range(len(pieces) - 2, -1, -1):
        piece = pieces[start]
        if piece.lines and piece.statements[-1].shows_only_if_last:
            break
        if _code([each for output in pieces[start:] for each in output.statements]) == code:
            return pieces[start:]
    return ()


def _windows(lines: list[str], size: int, own: int) -> Iterator[str]:
    """Each run of so many lines that ends in the last `own`, or just before if there are none."""
    ends = range(len(lines), max(len(lines) - max(own, 1), size - 1), -1)
    return (_digest(lines[end - size : end]) for end in ends[:_MOST_PLACES])


def _digest(lines: list[str]) -> str:
    return short_digest([" ".join(line.split()) for line in lines])


def _changed(output: CodeOutput) -> str:
    last = output.statements[-1].text.partition("\n")[0] if output.statements else ""
    return f"the output of `{last if len(last) <= 60 else last[:59] + '…'}` changed"
