"""Interrupts that wait for a safe place.

Python raises `KeyboardInterrupt` between any two instructions, which can leave a lock taken, a
stream patched or a library half imported for the rest of the kernel's life. So our own code runs
with interrupts `held`, and they are `let_in` where the user's code runs or the user is typing.
"""

import _thread
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import TypeVar

T = TypeVar("T")

# After this long a held interrupt is raised wherever the thread is, so that no wait can trap it.
_PATIENCE_SECONDS = 1.0
_NOTE = "antigravity_note"

# Signals reach the main thread alone, and only that thread changes these.
_holding = False
_arrived: float | None = None


@contextmanager
def held() -> Iterator[None]:
    """An interrupt that nobody has claimed with `take` is raised at the end."""
    global _holding
    previous = signal.getsignal(signal.SIGINT) if _on_main_thread() else None
    # A program's own handler is left alone.
    if previous is not signal.default_int_handler and (_holding or previous is not _handle):
        yield
        return
    try:
        _holding = True
        signal.signal(signal.SIGINT, _handle)
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
        _holding = False
        if take():
            raise interruption() from None


def let_in(function: Callable[[], T]) -> T:
    """Call it with interrupts raised at once. One that it swallows is still there to be taken."""
    global _holding
    if not (_holding and _on_main_thread()):
        return function()
    try:
        _holding = False
        if _arrived is not None:
            raise KeyboardInterrupt
        return function()
    finally:
        _holding = True


def take() -> bool:
    """Whether an interrupt has arrived, which the caller now answers for."""
    global _arrived
    if _arrived is None or not _on_main_thread():
        return False
    _arrived = None
    return True


def interruption(note: str = "Stopped.") -> KeyboardInterrupt:
    """It fails the cell, so that Run All stops too. A page shows only the note, if there is one."""
    error = KeyboardInterrupt("Stopped.")
    vars(error)["_render_traceback_"] = lambda: [note or "Stopped."]
    vars(error)[_NOTE] = note
    return error


def note_of(error: BaseException) -> str | None:
    """None if the error is not an `interruption`."""
    note: str | None = vars(error).get(_NOTE) if type(error) is KeyboardInterrupt else None
    return note


def ignore() -> None:
    """Until someone sets a handler again."""
    if _on_main_thread():
        signal.signal(signal.SIGINT, signal.SIG_IGN)


def interrupt_main_thread() -> None:
    """With a real signal, because that also ends a sleep."""
    if sys.platform != "win32":
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
    elif callable(signal.getsignal(signal.SIGINT)):
        signal.raise_signal(signal.SIGINT)


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def _handle(number: int, frame: FrameType | None) -> None:
    global _arrived
    now = time.monotonic()
    if not _holding:
        _arrived = now
        raise KeyboardInterrupt
    if _arrived is None or _is_importing(frame):
        _arrived = now
        _thread.start_new_thread(_insist, (now,))  # `threading` takes locks that we may hold
    elif now - _arrived >= _PATIENCE_SECONDS:
        raise KeyboardInterrupt


def _insist(arrived: float) -> None:
    while _arrived == arrived:
        if time.monotonic() - arrived >= _PATIENCE_SECONDS:
            return interrupt_main_thread()
        time.sleep(0.05)


def _is_importing(frame: FrameType | None) -> bool:
    return any(f.f_code.co_name == "_find_and_load" for f, _ in traceback.walk_stack(frame))
