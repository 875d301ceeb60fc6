"""Works out what a finished turn drew on, from what its prompt, code and answer name or quote."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from types import BuiltinFunctionType, FunctionType

from ...values.describe.summaries import has_columns
from ...values.quotations import numbers_in, strings_in
from ..page.evidence import Evidence, ShownOutput
from .earlier_turns import is_about, turns_drawn_on
from .finished_turn import FinishedTurn
from .outputs import CodeOutput
from .present import Present, Source
from .statements import Statement

_QUOTABLE_CHARS = 200  # of a variable's text
_MOST_QUOTED = 100  # variables
_COLUMN = re.compile(r"(\w{3,}) \(")
# Usual names for a reading of the clock, which a prompt mostly means as plain words.
_PLAIN_WORDS = frozenset({"now", "today", "time", "start", "started", "begin", "end"})


@dataclass(frozen=True)
class Told:
    """What the model has been told of the notebook, with this prompt or one above it."""

    outputs: frozenset[str] = frozenset()  # by their code
    variables: Mapping[str, str] = field(default_factory=dict)  # the line on each


def gather_evidence(
    turn: FinishedTurn, present: Present, told: Told, lightweight: bool
) -> Evidence:
    nearest = [] if turn.computed else _straight_above(present)
    variables = set(_variables(turn, present, nearest))
    variables |= _quoted_variables(turn, present, told)
    if not turn.computed:
        variables |= _quoted_summaries(turn, present, told, variables)

    def digest_of(name: str) -> str:
        # Code that ran may have changed a variable since, and its results vouch for the rest.
        return present.variable_digest(name, whole=not turn.computed and turn.words.names(name))

    history = present.history
    statements = _statements(turn, present, nearest, variables)
    turns = turns_drawn_on(turn, history, "\n".join(told.variables.values()))
    return Evidence(
        present.request,
        {label: each.for_turn(turn.words) for label, each in present.attachments.items()},
        {name: digest_of(name) for name in sorted(variables)},
        tuple(dict.fromkeys(each.digest for each in statements)),
        tuple(dict.fromkeys(map(present.turn_digest, turns))),
        present.turn_digest(history[-1]) if history and is_about(turn, history[-1]) else "",
        tuple(_outputs(turn, present, nearest, told)),
        lightweight,
    )


def asks_about(turn: FinishedTurn, name: str, present: Present) -> bool:
    """Whether the prompt names this variable. "Now plot it" does not name `now`."""
    if name.lower() in _PLAIN_WORDS and _is_clock(name, present):
        return turn.asked.names_exactly(name)
    return turn.asked.names(name)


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
    words = turn.words
    for name, variable in present.variables.items():
        if name in turn.binds:
            continue  # it may be left from an earlier try, and the turn's results check it
        value = variable.value
        if _is_clock(name, present):
            drawn_on = asks_about(turn, name, present) or words.quotes(str(value))
        elif _is_imported_code(value):
            drawn_on = not turn.computed and asks_about(turn, name, present)
        else:
            drawn_on = name in nearby or words.names(name)
        if drawn_on:
            yield name


def _quoted_variables(turn: FinishedTurn, present: Present, told: Told) -> set[str]:
    """Where thousands hold a value that it quotes, it had that from one that it was told of."""
    quoted = {
        name
        for name, variable in present.variables.items()
        if name not in turn.binds
        and _quotes_value(turn, variable.value)
        and not _is_clock(name, present)
    }
    return quoted if len(quoted) <= _MOST_QUOTED else quoted & told.variables.keys()


def _is_clock(name: str, present: Present) -> bool:
    """Whether it is new in every run, as `t0 = time.time()` is. A table cut at today is data."""
    if name not in present.unrepeatable:
        return False
    value = present.variables[name].value
    return not (has_columns(value) or issubclass(type(value), list | dict | set | tuple))


def _is_imported_code(value: object) -> bool:
    is_code = issubclass(type(value), type | FunctionType | BuiltinFunctionType)
    return is_code and getattr(value, "__module__", None) != "__main__"


def _quotes_value(turn: FinishedTurn, value: object) -> bool:
    if type(value) is str:
        return 2 < len(value) <= _QUOTABLE_CHARS and value in turn.words.text
    is_numpy_number = type(value).__module__ == "numpy" and getattr(value, "shape", None) == ()
    if is_numpy_number or type(value) is float or (type(value) is int and abs(value) < 10**30):
        text = str(value).lstrip("-")
        stands_alone = not turn.computed and text not in ("0", "1") and turn.words.has_number(text)
        return stands_alone or turn.takes_from(text)
    return False


def _quoted_summaries(
    turn: FinishedTurn, present: Present, told: Told, drawn_on: set[str]
) -> set[str]:
    """Those that it quotes an item, a size or a column of. Of several that agree, the oldest."""

    def quotations(name: str) -> set[str]:
        line = told.variables.get(name, "").partition(": ")[2]
        texts = {*strings_in(line), *_COLUMN.findall(line)}
        digits = set(filter(turn.words.has_number, numbers_in(line))) - {"0", "1"}
        return turn.figures_from(line) | digits | {t for t in texts if t in turn.words.text}

    explained = {each for name in drawn_on for each in quotations(name)}
    found = set()
    for name in reversed(list(present.variables)):
        unexplained = quotations(name) - explained
        if unexplained and not _is_clock(name, present):
            explained |= unexplained
            found.add(name)
    return found


def _statements(
    turn: FinishedTurn, present: Present, nearest: list[Source], variables: set[str]
) -> Iterator[Statement]:
    for source in nearest:
        yield from (each for each in source.statements if not each.is_unrepeatable)
    for source in present.markdown():
        yield from (each for each in source.statements if turn.takes_from(each.text))
    if not turn.computed:
        for source in present.above:
            for each in source.statements:
                quoted = len(each.text) > 8 and each.text in turn.words.text
                if quoted or not variables.isdisjoint(each.binds):
                    yield each


def _outputs(
    turn: FinishedTurn, present: Present, nearest: list[Source], told: Told
) -> Iterator[ShownOutput]:
    nearby = {source.text for source in nearest}
    for output in present.outputs:
        if output.code not in told.outputs:
            continue
        if output.lines:
            quotes_the_clock = any(map(turn.words.quotes, output.masked[1]))
            drawn_on = output.source in nearby or _quotes_output(turn, output)
            yield output.as_evidence(quotes_the_clock, drawn_on)
        elif output.ended and any(each.prints for each in output.statements):
            # A check that found nothing. A cell from before `%load_ext` has no end, and no output.
            yield output.as_evidence(exactly=False, drawn_on=False)


def _quotes_output(turn: FinishedTurn, output: CodeOutput) -> bool:
    if turn.takes_from(output.text):
        return True
    lines = (line.strip(" '\"") for line in output.lines[:50])
    return not turn.computed and any(len(line) > 3 and line in turn.words.text for line in lines)
