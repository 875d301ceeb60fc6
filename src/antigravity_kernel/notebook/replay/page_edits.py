"""A turn that changed the page is a dated record: its cells run by themselves, so it does not."""

from dataclasses import replace

from ...core.events import ToolCall
from ...core.history.journal import Entry
from ...core.results import SET_RESULT
from ...core.turn_spec import PastCall
from ...models.wire import parts_of

_EDITS = frozenset({"edit_cell", "insert_cell", "delete_cell"})
PAGE_TOOLS = _EDITS | {"run_cell"}


def is_a_record(entry: Entry) -> bool:
    """Not if it only ran cells on the way to work of its own, which later cells may need."""
    used = _tools_that_worked(entry)
    has_own_work = not used.isdisjoint(("run_python", SET_RESULT))
    return not used.isdisjoint(_EDITS) or ("run_cell" in used and not has_own_work)


def ran_cells(entry: Entry) -> bool:
    return "run_cell" in _tools_that_worked(entry)


def _tools_that_worked(entry: Entry) -> set[str]:
    """A cell that ran and raised gives output, although its call shows as failed."""
    return {each.event.name for each in past_calls(entry) if "output" in each.result}


def past_calls(entry: Entry) -> tuple[PastCall, ...]:
    parts = parts_of(entry.contents)
    results = (part["functionResponse"]["response"] for part in parts if "functionResponse" in part)
    return tuple(map(PastCall, map(_for_the_user, entry.turn.tool_calls), results))


def _for_the_user(call: ToolCall) -> ToolCall:
    """A notebook that comes without our store has only what the model was told."""
    is_about_cells = call.name in PAGE_TOOLS or call.name == "read_notebook"
    return replace(call, for_user="") if is_about_cells and call.for_user is None else call
