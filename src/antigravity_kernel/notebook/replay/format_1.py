"""Whether a turn of format 1 stands. It has no evidence, but the store has what it was told."""

import re
from collections.abc import Iterator

from ...core.history.journal import Entry
from ...core.results import SET_RESULT
from ...models.tape import Recording
from .drawing_on import Told, gather_evidence
from .finished_turn import FinishedTurn
from .present import Present, answer_of
from .statements import short_digest, statements_of

FACT_BYTES = 8
_VARIABLE = re.compile(r"^([^\W\d]\w*): ", re.MULTILINE)
_CELL = re.compile(r"^```python\n(.*?)\n```$", re.MULTILINE | re.DOTALL)
_HEADINGS = {"Also", "Names", "Deleted"}
_UNKNOWN = "it was saved by an earlier release, which kept too little to check {}"


def what_changed_since_format_1(
    path: list[Entry], recording: Recording, present: Present, prompt: str, typed: bool
) -> str:
    """`path` has the turn, after those that came before it then."""
    return next(_changes(path, recording, present, prompt, typed), "")


def _changes(
    path: list[Entry], recording: Recording, present: Present, prompt: str, typed: bool
) -> Iterator[str]:
    entry, facts = path[-1], recording.facts
    then = {facts[start : start + FACT_BYTES].hex() for start in range(0, len(facts), FACT_BYTES)}
    turn = FinishedTurn(entry.turn.prompt, recording.steps, entry.contents)
    if entry.turn.prompt != prompt or typed != any(
        c.name == SET_RESULT for c in entry.turn.tool_calls
    ):
        yield "the prompt changed"
    if present.attachments or "<attached name=" in str(entry.contents[0]):
        yield _UNKNOWN.format("its attachments")
    if present.request["the instructions"] != short_digest([]):
        yield _UNKNOWN.format("your instructions")
    if present.named_model not in ("", entry.turn.model):
        yield "the choice of model changed"

    # The digests are of each variable and of each cell with its output, as they stood.
    contexts = [each.contents[0]["parts"][0].get("text", "") for each in path]
    listed = {name for text in contexts for name in _VARIABLE.findall(text.partition("\n```")[0])}
    sources = [source for text in contexts for source in reversed(_CELL.findall(text))]
    evidence = gather_evidence(turn, present, Told(), lightweight=False)
    for name in {*evidence.variables, *filter(turn.words.names, listed - turn.binds - _HEADINGS)}:
        if name not in present.variables:
            yield f"`{name}` is gone"
        elif present.variables[name].digest not in then:
            yield f"`{name}` changed"
    shown = {each.digest for source in sources for each in statements_of(source)}
    for output in present.outputs:
        was_shown = any(each.digest in shown for each in output.statements)
        if output.lines and was_shown and output.fact not in then:
            yield "the output of a cell above changed"
    if not turn.computed:
        newest = [each for source in sources[-1:] for each in statements_of(source)]
        if any(each.digest not in present.statements for each in newest if not each.is_setup):
            yield "a cell that it drew on was changed or deleted"
    answers = set(map(answer_of, present.history))
    for above in path[:-1]:
        drawn_on = turn.takes_from(answer_of(above)) or (above is path[-2] and not turn.computed)
        if drawn_on and answer_of(above) not in answers:
            yield "an answer above that it drew on has changed or is gone"
