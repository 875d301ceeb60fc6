"""How a model is worked with, as data: the tools that it gets, its limits and our wording."""

from dataclasses import dataclass, replace

from ..settings import Settings
from .service import Services
from .small import wording
from .small.sizing import size_up


@dataclass(frozen=True)
class Profile:
    """The defaults suit a large model. A limit of 0 leaves the matter to the settings."""

    name: str = ""  # as the user is told of it

    built_in_tools: frozenset[str] | None = None  # None means all. The user's are always offered
    fenced_code: bool = False  # it writes blocks of Python, which `small/` turns into calls

    context_chars: int = 7000  # for what a prompt tells of the notebook
    outlines: bool = False  # that is an outline of each variable, and only the newest cell
    quotes_cells: bool = False  # an outline may quote values that have not stood on the page
    attachment_chars: int = 0  # where an attached table is cut; 0 summarises a long one
    result_chars: int = 0
    reply_tokens: int = 0
    max_steps: int = 0
    sure_window: int = 12_000  # so many tokens fit, without asking the service for its window

    instructions: str = ""  # in place of ours, the workspace's name and those of MCP servers
    shows_last_assignment: bool = False
    compact_tables: bool = True  # else as their library prints them, which a small model knows
    shows_prints: bool = False  # it never calls `display`, so what it prints is for the user too


FULL = Profile()

SMALL = Profile(
    name="lightweight mode",
    built_in_tools=frozenset({"run_python"}),
    fenced_code=True,
    context_chars=2400,
    outlines=True,
    attachment_chars=600,
    result_chars=1200,
    # A small model that starts to repeat itself would go on for minutes, until its window is full.
    reply_tokens=400,
    max_steps=8,
    sure_window=0,
    instructions=wording.INSTRUCTIONS,
    shows_last_assignment=True,
    compact_tables=False,
    shows_prints=True,
)
SMALL_ON_THIS_MACHINE = replace(SMALL, quotes_cells=True)


async def choose_profile(settings: Settings, services: Services) -> Profile:
    if settings.lightweight == "off":
        return FULL
    sizing = await size_up(settings, services)
    if settings.lightweight == "auto" and not sizing.is_small:
        return FULL
    return SMALL_ON_THIS_MACHINE if sizing.on_this_machine else SMALL
