"""Who is on the other end of the request that is running."""

import sys
import traceback
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

# Set while a trigger runs code, when the last request says nothing of who is there.
unattended = ContextVar("unattended", default=False)


@dataclass(frozen=True)
class FrontEnd:
    headless: bool = False  # nobody can answer
    cell_id: str | None = None
    stable_ids: bool = True  # whether a cell keeps its id when the kernel restarts
    deleted_cells: tuple[str, ...] = ()
    terminal: bool = False  # it shows text only
    keyboard: bool = False  # `input()` reaches someone
    callback: bool = False  # a widget's callback is running, not a cell
    client: str = ""  # changes when the page is loaded again


def front_end(shell: Any) -> FrontEnd:
    if unattended.get():
        return FrontEnd(headless=True)
    kernel = getattr(shell, "kernel", None)
    if kernel is None:
        typing = sys.stdin is not None and sys.stdin.isatty()
        return FrontEnd(headless=not typing, terminal=True, keyboard=typing)
    request = kernel.get_parent("shell")
    header, metadata = request.get("header", {}), request.get("metadata") or {}
    client = header.get("session", "")
    if header.get("msg_type", "").startswith("comm_"):
        # There is a live page, even under Voilà, but no cell that could hold an input box.
        return FrontEnd(callback=True, client=client)
    # Colab nests its cell id, and VS Code sends a URI that is made anew for each session.
    cell_id = metadata.get("cellId") or (metadata.get("colab") or {}).get("cell_id")
    keyboard = bool(request.get("content", {}).get("allow_stdin"))
    return FrontEnd(
        headless=not keyboard,
        cell_id=cell_id or None,
        stable_ids=not str(cell_id).startswith("vscode-"),
        deleted_cells=tuple(metadata.get("deletedCells") or ()),
        terminal=keyboard and not cell_id,
        keyboard=keyboard and inside_request(),
        client=client,
    )


def is_whole_cell(shell: Any, source: str) -> bool:
    """Whether a front end sent just this as a cell. Magics such as %%time run their bodies too."""
    kernel = getattr(shell, "kernel", None)
    request = kernel.get_parent("shell").get("content", {}) if kernel else {}
    return request.get("code") == source and not request.get("silent")


def inside_request() -> bool:
    """False in a thread or a task of the user's, whose cell may have ended long ago."""
    frames = traceback.walk_stack(sys._getframe())
    return any(frame.f_code.co_name == "dispatch_shell" for frame, _ in frames)
