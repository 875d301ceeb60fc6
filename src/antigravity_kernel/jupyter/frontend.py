"""Who is on the other end of the request that is running."""

import io
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from .requests import Request

# Set while a trigger runs code, when the last request says nothing of who is there.
_unattended = ContextVar("unattended", default=False)


@dataclass(frozen=True)
class FrontEnd:
    headless: bool = False  # nobody can answer
    cell_id: str | None = None
    stable_ids: bool = True  # whether a cell keeps its id when the kernel restarts
    deleted_cells: tuple[str, ...] = ()
    terminal: bool = False  # it shows text only
    keyboard: bool = False  # `input()` reaches someone
    callback: bool = False  # a widget's callback is running, not a cell


def front_end(shell: Any) -> FrontEnd:
    if _unattended.get():
        return FrontEnd(headless=True)
    kernel = getattr(shell, "kernel", None)
    if kernel is None:
        typing = sys.stdin is not None and sys.stdin.isatty()
        return FrontEnd(headless=not typing, terminal=True, keyboard=typing)
    message, request = kernel.get_parent("shell"), Request.running(kernel)
    if message.get("header", {}).get("msg_type", "").startswith("comm_"):
        # There is a live page, even under Voilà, but no cell that could hold an input box.
        return FrontEnd(callback=True)
    keyboard = bool(message.get("content", {}).get("allow_stdin"))
    return FrontEnd(
        headless=not keyboard,
        cell_id=request.cell_id,
        # VS Code sends a URI that is made anew for each session.
        stable_ids=not str(request.cell_id).startswith("vscode-"),
        deleted_cells=request.deleted_cells,
        terminal=keyboard and not request.cell_id,
        keyboard=keyboard and inside_request(kernel),
    )


def is_whole_cell(shell: Any, source: str) -> bool:
    """Whether a front end sent just this as a cell. Magics such as %%time run their bodies too."""
    return _requested_cell(shell) == source


def running_cell(shell: Any) -> str | None:
    """The source of the cell that this code is a part of."""
    source = _requested_cell(shell)
    return source if source and inside_request(shell.kernel) else None


def _requested_cell(shell: Any) -> str | None:
    kernel = getattr(shell, "kernel", None)
    request = kernel.get_parent("shell").get("content", {}) if kernel else {}
    return None if request.get("silent") else request.get("code")


def inside_request(kernel: Any) -> bool:
    """False in a thread or a task of the user's, whose cell may have ended long ago.

    The kernel's code is known by what it holds, whatever its functions are called: ipykernel has
    the request in hand. A cell that awaits is a task of its own, where IPython holds its result.
    """
    from IPython.core.interactiveshell import ExecutionResult  # a plain script never gets here

    request = kernel.get_parent("shell")
    on_main_thread = threading.current_thread() is threading.main_thread()
    for frame, _ in traceback.walk_stack(sys._getframe()):
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if package in ("ipykernel", "IPython"):
            for held in frame.f_locals.values():
                if held is request or (on_main_thread and type(held) is ExecutionResult):
                    return True
    return False


@contextmanager
def unattended(kernel: Any) -> Iterator[None]:
    """For code that no request asked for. Nothing asks the user, and `input()` fails at once."""
    token, keyboard = _unattended.set(True), sys.stdin
    # A cell may have kept the kernel's own `input`, which does not read `sys.stdin`.
    allowed = getattr(kernel, "_allow_stdin", False)
    sys.stdin, kernel._allow_stdin = io.StringIO(), False
    try:
        yield
    finally:
        sys.stdin, kernel._allow_stdin = keyboard, allowed
        _unattended.reset(token)
