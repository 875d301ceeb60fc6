"""How a model is worked with, as data: the tools that it gets, its limits and our wording."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..settings import Settings
from .service import Services, is_local
from .wire import Json


@dataclass(frozen=True)
class Profile:
    """The defaults suit a large model. A limit of 0 leaves the matter to the settings."""

    name: str = ""  # as the user is told of it

    built_in_tools: frozenset[str] | None = None  # None means all. The user's are always offered
    declarations: Mapping[str, Json] = field(default_factory=dict)  # in place of a tool's own

    context_chars: int = 7000  # for what a prompt tells of the notebook
    attachment_chars: int = 0  # where an attached table is cut; 0 summarises a long one
    result_chars: int = 0
    reply_tokens: int = 0
    max_steps: int = 0
    sure_window: int = 12_000  # so many tokens fit, without asking the service for its window

    instructions: str = ""  # in place of ours, the workspace's name and those of MCP servers
    code_result: str = ""  # a template around the output of code that succeeded
    shows_last_assignment: bool = False


FULL = Profile()

SMALL = Profile(
    name="lightweight mode",
    built_in_tools=frozenset({"run_python"}),
    declarations={
        "run_python": {
            "name": "run_python",
            "description": "Run Python code and get its result.",
            "parametersJsonSchema": {
                "type": "object",
                "properties": {"code": {"type": "string"}},
                "required": ["code"],
            },
        }
    },
    context_chars=900,
    attachment_chars=600,
    result_chars=600,
    # A small model that starts to repeat itself would go on for minutes, until its window is full.
    reply_tokens=400,
    max_steps=8,
    sure_window=0,
    # It answers from thin air unless it is told that it cannot see the data.
    instructions=(
        "You answer questions about the variables in the user's Python notebook. You cannot see "
        "their data, so call run_python to compute the answer. The variables already exist."
    ),
    # Given a bare value, it repeats its call instead of answering.
    code_result="The result is {}. Tell the user.",
    shows_last_assignment=True,
)


async def choose_profile(settings: Settings, services: Services) -> Profile:
    if settings.lightweight == "auto":
        return SMALL if is_local(settings.model) else FULL
    return SMALL if settings.lightweight == "on" else FULL
