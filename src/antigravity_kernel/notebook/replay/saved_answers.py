"""Decides whether a cell's saved turn may serve, and makes the mark for a turn that has ended."""

from dataclasses import dataclass, replace

from ...core.conversation import KeptTurn
from ...core.turn_spec import SavedAnswer
from ..page.history import StoredTurns
from ..page.marks import TurnMark
from ..page.view import PageView
from .drawing_on import Told, gather_evidence
from .finished_turn import FinishedTurn
from .format_1 import what_changed_since_format_1
from .page_edits import is_a_record, past_calls, ran_cells
from .present import Present
from .standing import what_changed, what_else_is_asked


@dataclass(frozen=True)
class Verdict:
    stands: TurnMark | None = None
    change: str = ""  # why a saved turn does not


def judge(
    saved: TurnMark | None, present: Present, prompt: str, typed: bool, stored: StoredTurns
) -> Verdict:
    if saved is None or saved.recording is None:
        return Verdict()
    if saved.evidence and is_a_record(saved.entry):
        change = what_else_is_asked(saved.evidence, present)
    elif ran_cells(saved.entry):
        change = "a replay would run cells of the notebook a second time"
    elif saved.evidence:
        turn = FinishedTurn(prompt, saved.recording.steps, saved.entry.contents)
        change = what_changed(turn, saved.evidence, present)
    elif journal := stored.journal(saved.conversation):
        path = journal.path(saved.entry.id)
        change = what_changed_since_format_1(path, saved.recording, present, prompt, typed)
    else:
        return Verdict()
    return Verdict(None if change else saved, change)


def saved_answer(mark: TurnMark, view: PageView, stored: StoredTurns) -> SavedAnswer:
    assert mark.recording
    if is_a_record(mark.entry):
        entry = stored.entry(mark.conversation, mark.entry.id) or mark.entry  # which has the diffs
        return SavedAnswer(mark.recording, mark.entry.turn.model, past_calls=past_calls(entry))
    later = (each for cell in view.below for each in cell.marks)
    others = [
        each for each in (*view.saved, *later) if isinstance(each, TurnMark) and each is not mark
    ]
    replaying = (each for each in others if not (is_a_record(each.entry) or ran_cells(each.entry)))
    below = tuple(each.recording for each in replaying if each.recording)
    return SavedAnswer(mark.recording, mark.entry.turn.model, below)


def with_evidence(
    mark: TurnMark, kept: KeptTurn, present: Present, told: Told, replayed: TurnMark | None
) -> TurnMark:
    """A turn that was replayed to its end keeps the evidence that it was made with."""
    entry, recording = kept.entry, kept.recording
    if recording is None:
        return replace(mark, interrupted=replayed)
    evidence = replayed.evidence if replayed and entry.turn.replayed else None
    if evidence is None:
        turn = FinishedTurn(entry.turn.prompt, recording.steps, entry.contents)
        evidence = gather_evidence(turn, present, told, kept.lightweight)
    return replace(mark, recording=recording, evidence=evidence)
