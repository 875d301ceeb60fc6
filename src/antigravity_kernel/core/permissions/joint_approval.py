"""One question for several calls of a reply, such as its edits and runs of cells."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..events import ToolCall
from ..host import Approval, Decision
from ..tools import Action


@dataclass(frozen=True)
class EarlyAnswer:
    """What the user said of a call when they were asked about one before it."""

    shown: Action
    decision: Decision

    def settles(self, action: Action) -> bool:
        """An approval holds only for what was shown. A denial holds whatever has changed."""
        return self.decision.choice == "deny" or action == self.shown


def grants_of(action: Action) -> list[str]:
    """What "Always allow" would cover."""
    grants = [action.always, *(grants_of(action.also[1]) if action.also else ())]
    return [grant for grant in grants if grant]


def joint_approval(title: str, listed: Sequence[tuple[ToolCall, Action]]) -> Approval:
    calls = tuple(
        replace(call, summary=action.summary, detail=action.detail, language=action.language)
        for call, action in listed
    )
    notes = dict.fromkeys(note for _, action in listed for note in action.notes)
    grants = dict.fromkeys(grant for _, action in listed for grant in grants_of(action))
    return Approval(title, calls, tuple(notes), ", and ".join(grants))
