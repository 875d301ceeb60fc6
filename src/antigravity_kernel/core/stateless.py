"""A turn outside any conversation, and what the user's code receives from a turn."""

from typing import Any

from ..errors import StoppedError
from .agent import Agent
from .prompt import Prompt
from .tools import Context, Equipment
from .turn import Turn
from .turn_spec import TurnSpec


def stateless_spec(agent: Agent, equipment: Equipment, prompt: Prompt) -> TurnSpec:
    return TurnSpec(equipment, prompt, Context("", agent.workspace.root, {}))


def value_of(turn: Turn, typed: bool) -> Any:
    if turn.exception:
        raise turn.exception
    if turn.status == "stopped":
        raise StoppedError("The turn was cancelled before it had an answer. Ask again.")
    return turn.value if typed else turn.answer.strip()
