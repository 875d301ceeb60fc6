"""What a turn rested on, as digests. It stands for as long as all of them hold."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from ...models.wire import Json


@dataclass(frozen=True)
class ShownOutput:
    code: str  # all of the cell's statements
    last_statement: str  # by which the code is found after a split or an addition
    lines: int
    exact: str
    steady: str  # without clock times and durations; the exact one if the turn quotes any
    drawn_on: bool  # then it has to be there, even if its code is not

    def write(self) -> str:
        steady = "" if self.steady == self.exact else self.steady
        last = "" if self.last_statement == self.code else self.last_statement
        return f"{self.code} {last} {self.lines} {self.exact} {steady} {int(self.drawn_on)}"

    @classmethod
    def read(cls, stored: str) -> "ShownOutput":
        code, last, lines, exact, steady, drawn_on = stored.split(" ")
        return cls(code, last or code, int(lines), exact, steady or exact, drawn_on == "1")


@dataclass(frozen=True)
class Evidence:
    request: Mapping[str, str]  # the prompt, its result type, the instructions and so on
    attachments: Mapping[str, str]
    variables: Mapping[str, str]
    statements: tuple[str, ...]
    answers: tuple[str, ...]
    follows: str  # the turn that must stand straight above, if the prompt points at it
    outputs: tuple[ShownOutput, ...]
    lightweight: bool  # the profile, whose wording and limits its tools' results have

    @cached_property
    def shown(self) -> frozenset[str]:
        return frozenset(each.code for each in self.outputs)

    def write(self) -> Json:
        plain = {each.name: getattr(self, each.name) for each in fields(self)}
        return plain | {"outputs": [each.write() for each in self.outputs]}

    @classmethod
    def read(cls, stored: Any) -> "Evidence":
        """Raises ValueError, TypeError or KeyError for anything else."""
        return cls(
            _by_name(stored["request"]),
            _by_name(stored["attachments"]),
            _by_name(stored["variables"]),
            _texts(stored["statements"]),
            _texts(stored["answers"]),
            str(stored["follows"]),
            tuple(map(ShownOutput.read, _texts(stored["outputs"]))),
            bool(stored["lightweight"]),
        )


def _texts(values: Any) -> tuple[str, ...]:
    if not all(isinstance(value, str) for value in values):
        raise TypeError("a digest is no text")
    return tuple(values)


def _by_name(stored: Any) -> dict[str, str]:
    named = dict(stored)
    return dict(zip(_texts(named), _texts(named.values()), strict=True))
