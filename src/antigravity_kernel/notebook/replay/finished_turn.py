"""A turn that has ended, and whether it took something from a text that it was shown."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ...core.on_demand import LOAD_TOOLS
from ...core.results import SET_RESULT
from ...models.tape import words_of
from ...models.wire import Json, parts_of
from ...values.quotations import Words, names_in, numbers_in
from .statements import statements_of

SEARCHED_CHARS = 4000  # of an output or an answer: about what a prompt shows of it


@dataclass(frozen=True)
class FinishedTurn:
    prompt: str
    steps: list[Json]
    contents: list[Json]

    @cached_property
    def words(self) -> Words:
        return words_of(self.prompt, self.steps)

    @cached_property
    def asked(self) -> Words:
        return Words([self.prompt], [])

    @cached_property
    def computed(self) -> bool:
        """Whether a tool gave it a result. Running that again then checks what it found."""
        return any(
            each["name"] not in (SET_RESULT, LOAD_TOOLS) and "output" in each["response"]
            for each in _responses(self.contents)
        )

    @cached_property
    def binds(self) -> frozenset[str]:
        return names_assigned(self.contents)

    @cached_property
    def borrowed_terms(self) -> frozenset[str]:
        """The words that neither its prompt nor its own results gave."""
        return names_in(self.words.text) - names_in(self._own_text)

    def takes_from(self, text: str) -> bool:
        """Whether it has a figure of this text that neither its prompt nor its own results gave."""
        return bool(self.figures_from(text))

    def figures_from(self, text: str) -> set[str]:
        return self.words.quoted_numbers(text[:SEARCHED_CHARS]) - self._own_numbers

    @cached_property
    def _own_text(self) -> str:
        return "\n".join([self.prompt, *results_in(self.contents)])

    @cached_property
    def _own_numbers(self) -> frozenset[str]:
        return frozenset(numbers_in(self._own_text))


def results_in(contents: list[Json]) -> list[str]:
    return [text for each in _responses(contents) for text in each["response"].values()]


def names_assigned(contents: list[Json]) -> frozenset[str]:
    """Those that a turn's code binds."""
    calls = (part.get("functionCall", {}) for part in parts_of(contents))
    arguments = (call.get("args") or {} for call in calls if call.get("name") == "run_python")
    codes = (each["code"] for each in arguments if isinstance(each.get("code"), str))
    return frozenset(name for code in codes for each in statements_of(code) for name in each.binds)


def _responses(contents: list[Json]) -> Iterator[Json]:
    parts = parts_of(contents)
    return (part["functionResponse"] for part in parts if "functionResponse" in part)
