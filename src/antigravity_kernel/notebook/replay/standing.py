"""Whether a saved turn still stands. Its calls are then checked by running them again."""

from collections.abc import Iterator

from ..page.evidence import Evidence
from .drawing_on import asks_about
from .finished_turn import FinishedTurn
from .outputs import PresentOutputs
from .present import Present


def what_changed(turn: FinishedTurn, evidence: Evidence, present: Present) -> str:
    """The first difference, in words for the user. Nothing if there is none."""
    return next(_changes(turn, evidence, present), "")


def what_else_is_asked(evidence: Evidence, present: Present) -> str:
    """For the record of an edit. A change of data or model is no reason to edit a second time."""
    for what in ("the prompt", "the type of its result"):
        if evidence.request.get(what) != present.request[what]:
            return f"{what} changed"
    return ""


def _changes(turn: FinishedTurn, evidence: Evidence, present: Present) -> Iterator[str]:
    for what, digest in present.request.items():
        if evidence.request.get(what) != digest:
            yield f"{what} changed"
    for label in {**present.attachments, **evidence.attachments}:
        now = present.attachments.get(label)
        if now is None or evidence.attachments.get(label) not in (now.exact, now.steady):
            yield f"the attached {label} changed"
    for name, digest in evidence.variables.items():
        if name not in present.variables:
            yield f"`{name}` is gone"
        elif not present.holds(name, digest):
            yield f"`{name}` changed"
    if not turn.computed:
        yield from (f"`{name}` is new" for name in _newly_there(turn, evidence, present))
    yield from PresentOutputs(present.outputs).changes(evidence.outputs)
    if evidence.statements and not present.statements.issuperset(evidence.statements):
        yield "a cell that it drew on was changed or deleted"
    answers = map(present.turn_digest, reversed(present.history))
    missing = set(evidence.answers)
    while missing and (answer := next(answers, None)):
        missing.discard(answer)
    if missing:
        yield "an answer above that it drew on has changed or is gone"
    if evidence.follows and evidence.follows not in map(present.turn_digest, present.history[-1:]):
        yield "it follows on from the prompt above, which is now another"


def _newly_there(turn: FinishedTurn, evidence: Evidence, present: Present) -> Iterator[str]:
    """A variable that the prompt names, and that the answer had to do without."""
    for name in present.variables.keys() - evidence.variables.keys():
        if asks_about(turn, name, present) and any(
            name in each.binds for source in present.above for each in source.statements
        ):
            yield name
