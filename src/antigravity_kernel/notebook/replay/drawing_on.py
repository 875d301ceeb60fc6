"""Works out what a finished turn drew on, from what its prompt, code and answer name or quote."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from ...core.history.journal import Entry
from ...core.results import SET_RESULT
from ...models.tape import words_of
from ...models.wire import Json
from ...values.quotations import Words, names_in, numbers_in
from ..page.evidence import Evidence, ShownOutput
from .outputs import CodeOutput
from .present import Present, Source, answer_of
from .statements import Statement, short_digest, statements_of

_REFERS_BACK = re.compile(
    r"\b(it|its|that|those|these|them|they|same|again|above|previous|instead|too"
    r"|now|also|yes|go on)\b",
    re.IGNORECASE,
)
_STRING = re.compile(r"""["']([^"'\n]{3,60})["']""")
_NOT_CALLED = re.compile(r"\b(?!(?:and|for|not|from|import|with|else)\b)[^\W\d]\w{2,}+(?!\s*[(=])")
_QUOTABLE_CHARS = 200  # of a variable's text
_SEARCHED_CHARS = 4000  # of an output or an answer: about what a prompt shows of it


@dataclass(frozen=True)
class FinishedTurn:
    prompt: str
    steps: list[Json]
    contents: list[Json]

    @cached_property
    def words(self) -> Words:
        return words_of(self.prompt, self.steps)

    @cached_property
    def computed(self) -> bool:
        """Whether a tool gave it a result. Running that again then checks what it found."""
        return any(
            answer["name"] != SET_RESULT
            for answer in self._answers
            if "output" in answer["response"]
        )

    @cached_property
    def binds(self) -> frozenset[str]:
        return names_assigned(self.contents)

    def takes_from(self, text: str) -> bool:
        """Whether it has a figure of this text that neither its prompt nor its own results gave."""
        numbers = set(numbers_in(text[:_SEARCHED_CHARS])) - self._own_numbers
        return any(map(self.words.quotes_number, numbers))

    @cached_property
    def _answers(self) -> list[Json]:
        parts = (part for content in self.contents for part in content["parts"])
        return [part["functionResponse"] for part in parts if "functionResponse" in part]

    @cached_property
    def _own_numbers(self) -> frozenset[str]:
        results = (text for answer in self._answers for text in answer["response"].values())
        return frozenset(number for text in (self.prompt, *results) for number in numbers_in(text))


def names_assigned(contents: list[Json]) -> frozenset[str]:
    """Those that a turn's code binds."""
    calls = (part.get("functionCall", {}) for content in contents for part in content["parts"])
    arguments = (call.get("args") or {} for call in calls if call.get("name") == "run_python")
    codes = (each["code"] for each in arguments if isinstance(each.get("code"), str))
    return frozenset(name for code in codes for each in statements_of(code) for name in each.binds)


def gather_evidence(
    turn: FinishedTurn, present: Present, shown: Collection[str], lightweight: bool
) -> Evidence:
    """`shown` has the code of each output that this prompt, or one above it, told the model of."""
    nearest = [] if turn.computed else _straight_above(present)
    variables = set(_variables(turn, present, nearest))

    def digest_of(name: str) -> str:
        # Code that ran may have changed a variable since, and its results vouch for the rest.
        return present.variable_digest(name, whole=not turn.computed and turn.words.names(name))

    return Evidence(
        present.request,
        present.attachments,
        {name: digest_of(name) for name in sorted(variables)},
        tuple(
            dict.fromkeys(each.digest for each in _statements(turn, present, nearest, variables))
        ),
        tuple(dict.fromkeys(short_digest(answer_of(e)) for e in _earlier_turns(turn, present))),
        tuple(_outputs(turn, present, nearest, shown)),
        lightweight,
    )


def _straight_above(present: Present) -> list[Source]:
    """The nearest code, and any Markdown between it and the prompt."""
    nearest = []
    for source in reversed(present.above):
        if source.statements:
            nearest.append(source)
            if source.kind == "code":
                break
    return nearest


def _variables(turn: FinishedTurn, present: Present, nearest: list[Source]) -> Iterator[str]:
    statements = [each for source in nearest for each in source.statements]
    nearby = {name for each in statements for name in each.binds | each.reads}
    if nearby:
        above = (each for source in present.above for each in source.statements)
        nearby -= {name for each in above if each.is_unrepeatable for name in each.binds}
    for name, variable in present.variables.items():
        if name in turn.binds:
            continue  # it may be left from an earlier try, and the turn's results check it
        if name in nearby or turn.words.names(name) or _quotes_value(turn, variable.value):
            yield name


def _quotes_value(turn: FinishedTurn, value: object) -> bool:
    if type(value) is str:
        return 2 < len(value) <= _QUOTABLE_CHARS and value in turn.words.text
    is_numpy_number = type(value).__module__ == "numpy" and getattr(value, "shape", None) == ()
    if is_numpy_number or type(value) is float or (type(value) is int and abs(value) < 10**30):
        text = str(value).lstrip("-")
        stands_alone = not turn.computed and text not in ("0", "1") and turn.words.has_number(text)
        return stands_alone or turn.takes_from(text)
    return False


def _statements(
    turn: FinishedTurn, present: Present, nearest: list[Source], variables: set[str]
) -> Iterator[Statement]:
    for source in nearest:
        yield from (each for each in source.statements if not each.is_unrepeatable)
    if not turn.computed:
        for source in present.above:
            for each in source.statements:
                quoted = len(each.text) > 8 and each.text in turn.words.text
                if quoted or not variables.isdisjoint(each.binds):
                    yield each


def _earlier_turns(turn: FinishedTurn, present: Present) -> Iterator[Entry]:
    for entry in present.history:
        follows_on = entry is present.history[-1] and (
            not turn.computed or _follows_on(turn, entry)
        )
        if follows_on or turn.takes_from(answer_of(entry)):
            yield entry


def _follows_on(turn: FinishedTurn, above: Entry) -> bool:
    """Whether it points back, or its code has a name or text that only the turn above supplies."""
    if _REFERS_BACK.search(turn.prompt):
        return True
    its_own = names_in(turn.prompt.lower())
    said_above = names_in(f"{above.turn.prompt} {answer_of(above)}".lower())
    texts_above = _STRING.findall("\n".join(call.detail for call in above.turn.tool_calls).lower())
    code = turn.words.code.lower()
    subjects = {*_STRING.findall(code), *_NOT_CALLED.findall(code)} - its_own - turn.binds
    return not subjects.isdisjoint([*said_above, *texts_above])


def _outputs(
    turn: FinishedTurn, present: Present, nearest: list[Source], shown: Collection[str]
) -> Iterator[ShownOutput]:
    nearby = {source.text for source in nearest}
    for output in present.outputs:
        if output.lines and output.code in shown:
            quotes_the_clock = any(map(turn.words.quotes, output.masked[1]))
            drawn_on = output.source in nearby or _quotes_output(turn, output)
            yield output.as_evidence(quotes_the_clock, drawn_on)


def _quotes_output(turn: FinishedTurn, output: CodeOutput) -> bool:
    if turn.takes_from(output.text):
        return True
    lines = (line.strip(" '\"") for line in output.lines[:50])
    return not turn.computed and any(len(line) > 3 and line in turn.words.text for line in lines)
