"""All that a turn is built from, as one frozen value."""

from dataclasses import dataclass

from .events import Notice
from .history.journal import START, Entry
from .prompt import Prompt
from .tools import Context, Equipment


@dataclass(frozen=True)
class TurnSpec:
    equipment: Equipment
    prompt: Prompt
    context: Context
    history: tuple[Entry, ...] | None = None  # the earlier turns; None outside a conversation
    recorded: bool = True  # whether it is kept for replay
    may_replay: bool = True
    notices: tuple[Notice, ...] = ()  # shown before anything else

    @property
    def follows(self) -> str:
        """The digest of the earlier prompts. Outside a conversation there is none."""
        if self.history is None:
            return ""
        return self.history[-1].chain if self.history else START
