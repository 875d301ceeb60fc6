"""A turn that changed the page is a dated record: its cells run by themselves, so it does not."""

from ...core.history.journal import Entry
from ...core.turn_spec import PastCall

PAGE_TOOLS = frozenset({"edit_cell", "insert_cell", "delete_cell", "run_cell"})


def changed_the_page(entry: Entry) -> bool:
    """A cell that ran and raised gives output, although its call shows as failed."""
    return any(
        each.event.name in PAGE_TOOLS and "output" in each.result for each in past_calls(entry)
    )


def past_calls(entry: Entry) -> tuple[PastCall, ...]:
    parts = (part for content in entry.contents for part in content["parts"])
    results = (part["functionResponse"]["response"] for part in parts if "functionResponse" in part)
    return tuple(map(PastCall, entry.turn.tool_calls, results))
