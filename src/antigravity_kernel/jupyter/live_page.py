"""The notebook as it stands in the browser, which our JupyterLab extension reports."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

# An output may hold a mark under this type: a JSON object for a finished turn, a reset or an undo.
# Its text `id` changes whenever its content does, and a replayed turn has `"replayed": true`.
MARK_MIME = "application/vnd.antigravity.turn+json"


@dataclass(frozen=True)
class LiveCell:
    id: str
    kind: str  # code, markdown or raw
    source: str
    marks: tuple[Json, ...]  # those that its outputs hold now, in order


@dataclass(frozen=True)
class LiveReading:
    cells: tuple[LiveCell, ...]  # the whole notebook, in order
    path: str  # as the server names it now
    cleared: Mapping[str, tuple[Json, ...]]  # by cell id, the marks that a run took off the page
    together: frozenset[str]  # the cells whose pending run was scheduled together with others
    ask_again: bool  # the running cell was started by that button


class LivePage:
    def __init__(self, shell: Any) -> None:
        self._shell = shell

    def read(self) -> LiveReading | None:
        """The page of the running cell, or None without the extension. For the cell's thread."""
        return None
