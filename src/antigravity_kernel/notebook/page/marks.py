"""What a cell's outputs hold of the conversation: a turn, a reset or an undo."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...core.history.journal import Entry
from ...models.tape import Recording, digest
from .evidence import Evidence
from .kept_code import KeptCode


@dataclass(frozen=True)
class TurnMark:
    entry: Entry  # as far as the page has it; the store may have its attachments and context
    conversation: str  # where in the store
    recording: Recording | None = None  # None for a turn that was stopped or failed
    evidence: Evidence | None = None  # None for a turn of format 1
    fresh: bool = False  # asked outside the conversation
    # The answer whose replay this unfinished turn was. It is kept for the next try.
    interrupted: "TurnMark | None" = None
    code: KeptCode | None = None  # None for a turn of format 1


@dataclass(frozen=True)
class Reset:
    """The conversation starts again here: empty, or from these saved turns."""

    conversation: str = ""
    turns: tuple[str, ...] = ()


@dataclass(frozen=True)
class Undone:
    """Takes back the turn above, if that still has this prompt."""

    prompt: str  # its digest

    @classmethod
    def of(cls, entry: Entry) -> "Undone":
        return cls(digest(entry.turn.prompt))


Mark = TurnMark | Reset | Undone


def undone(marks: Iterable[Mark]) -> set[int]:
    """The identities of those that `%agent undo` took back."""
    turns: list[TurnMark] = []
    taken_back = set()
    for mark in marks:
        match mark:
            case TurnMark(fresh=False):
                turns.append(mark)
            case Reset():
                turns.clear()
            case Undone() if turns and Undone.of(turns[-1].entry) == mark:
                taken_back.add(id(turns.pop()))
    return taken_back


def is_settled(mark: Mark) -> bool:
    """Whether running its cell again is a wish for another answer."""
    return not (isinstance(mark, TurnMark) and mark.interrupted)
