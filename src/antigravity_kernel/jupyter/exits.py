"""Keeps code that runs for the agent from ending the kernel, and every variable with it."""

import os
import sys
import threading
import traceback
from collections.abc import Callable
from functools import wraps
from types import FrameType
from typing import Any

from ..values.failures import AGENT_CODE

# Tools, hooks and triggers are all called from these, and a user's cell never is.
_PACKAGE = __name__.partition(".")[0]
_CALLERS = (f"{_PACKAGE}.core.", f"{_PACKAGE}.notebook.triggers.", f"{_PACKAGE}.system.tasks")


def guard(shell: Any) -> None:
    """For the agent, each way out acts as `sys.exit` does. For the user, nothing changes.

    IPython's `exit` and `quit` only call `ask_exit`, which returns and ends the kernel later.
    """
    _divert(shell, "ask_exit", _in_agent_s_call_or_its_threads)
    # Other threads call these two when Jupyter shuts the kernel down or dies, even in a turn.
    _divert(getattr(shell, "kernel", None), "do_shutdown", _in_agent_s_call)
    _divert(os, "_exit", _in_agent_s_call)


def _divert(owner: object, name: str, applies: Callable[[], bool]) -> None:
    original, process = getattr(owner, name, None), os.getpid()
    if original is None:
        return

    @wraps(original)
    def diverted(*arguments: object, **keywords: object) -> object:
        if os.getpid() == process and applies():  # a forked child may end itself
            raise SystemExit("The code stopped here. It may not end the kernel.")
        return original(*arguments, **keywords)

    setattr(owner, name, diverted)


def _in_agent_s_call() -> bool:
    return _works_for_agent(sys._getframe())


def _in_agent_s_call_or_its_threads() -> bool:
    main = sys._current_frames().get(threading.main_thread().ident or 0)
    return _in_agent_s_call() or _works_for_agent(main)


def _works_for_agent(innermost: FrameType | None) -> bool:
    return any(
        frame.f_code.co_filename.startswith(AGENT_CODE)
        or str(frame.f_globals.get("__name__")).startswith(_CALLERS)
        for frame, _ in traceback.walk_stack(innermost)
    )
