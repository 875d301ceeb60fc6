"""All that a turn is built from, as one frozen value."""

from dataclasses import dataclass

from ..models.tape import Recording
from ..models.wire import Json
from .events import Notice, ToolCall
from .history.journal import Entry
from .prompt import Prompt
from .tools import Context, Equipment


@dataclass(frozen=True)
class PastCall:
    event: ToolCall
    result: Json  # as the model was told it


@dataclass(frozen=True)
class SavedAnswer:
    """Its replies are served for as long as the tools give the same results."""

    recording: Recording
    model: str = ""  # that gave it, if that may be another than today's
    below: tuple[Recording, ...] = ()  # those that are likely to follow, to be approved with it
    past_calls: tuple[PastCall, ...] = ()  # with these, it is only shown again and nothing runs


@dataclass(frozen=True)
class TurnSpec:
    equipment: Equipment
    prompt: Prompt
    context: Context
    history: tuple[Entry, ...] | None = None  # the earlier turns; None outside a conversation
    saved: SavedAnswer | None = None
    notices: tuple[Notice, ...] = ()  # shown before anything else
