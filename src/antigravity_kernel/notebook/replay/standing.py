"""Whether a saved turn still stands. Its calls are then checked by running them again."""

from collections.abc import Iterator

from ...values.quotations import Words
from ..page.evidence import Evidence
from .drawing_on import FinishedTurn
from .outputs import PresentOutputs
from .present import Present, answer_of
from .statements import short_digest


def what_changed(turn: FinishedTurn, evidence: Evidence, present: Present) -> str:
    """The first difference, in words for the user. Nothing if there is none."""
    return next(filter(None, _changes(turn, evidence, present)), "")


def _changes(turn: FinishedTurn, evidence: Evidence, present: Present) -> Iterator[str]:
    for what, digest in present.request.items():
        if evidence.request.get(what) != digest:
            yield f"{what} changed"
    for label in {**present.attachments, **evidence.attachments}:
        if evidence.attachments.get(label) != present.attachments.get(label):
            yield f"the attached {label} changed"
    for name, digest in evidence.variables.items():
        if name not in present.variables:
            yield f"`{name}` is gone"
        elif not present.holds(name, digest):
            yield f"`{name}` changed"
    if not turn.computed:
        yield from (f"`{name}` is new" for name in _newly_there(turn, evidence, present))
    yield from map(PresentOutputs(present.outputs).change, evidence.outputs)
    if evidence.statements and not present.statements.issuperset(evidence.statements):
        yield "a cell that it drew on was changed or deleted"
    answers = (short_digest(answer_of(entry)) for entry in reversed(present.history))
    missing = set(evidence.answers)
    while missing and (answer := next(answers, None)):
        missing.discard(answer)
    if missing:
        yield "an answer above that it drew on has changed or is gone"


def _newly_there(turn: FinishedTurn, evidence: Evidence, present: Present) -> Iterator[str]:
    """A variable that the prompt names, and that the answer had to do without."""
    asked = Words([turn.prompt], [])
    for name in present.variables.keys() - evidence.variables.keys():
        if asked.names(name) and any(
            name in each.binds for source in present.above for each in source.statements
        ):
            yield name
