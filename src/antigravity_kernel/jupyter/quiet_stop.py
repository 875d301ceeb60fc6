"""Keeps a stop from being drawn as an error. Its cell fails all the same, which ends a Run All."""

from collections.abc import Callable
from typing import Any

from ..system.interrupts import note_of
from . import private_names
from .frontend import front_end


def install(shell: Any, show_note: Callable[[str], None]) -> None:
    if not private_names.SHOWING_ERRORS.exists(getattr(shell, "kernel", None)):
        return
    original = shell._showtraceback

    def show(kind: type, error: BaseException, lines: list[str]) -> None:
        note = note_of(error)
        if note is None or front_end(shell).headless:  # whose reader looks for the error
            original(kind, error, lines)
        elif note:
            show_note(note)

    shell._showtraceback = show
