"""What child processes print, which ipykernel passes to the page late or by a way of its own."""

import json
import mmap
import os
import select
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO

# It resets the colours, so it shows nowhere, and it is too roundabout for a program to write it.
_END_MARK = "\x1b[0;00;0m"
_PATIENCE_SECONDS = 1.0
_HANDOVER_SECONDS = 0.001


class ForkedOutput:
    """A forked child sends its output straight to the page, so it leaves us a copy in a file.

    There is one file for good, because a pool's workers outlive the code that started them.
    """

    def __init__(self) -> None:
        self.in_child = False
        self.file: IO[bytes] | None = None
        self._read = 0
        self._withheld: mmap.mmap | None = None  # one byte, which every child shares

    @property
    def is_withheld(self) -> bool:
        """Whether a child is to keep its output off the page, and only leave the copy."""
        return self._withheld is not None and self._withheld[0] == 1

    def withhold(self, withheld: bool) -> None:
        if self._withheld is not None and not self.in_child:
            self._withheld[0] = withheld

    def prepare(self) -> None:
        """Before a fork."""
        if self.file is None:
            import fcntl  # not on Windows, and neither is a fork

            with suppress(OSError):
                self.file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                fcntl.fcntl(self.file, fcntl.F_SETFL, os.O_APPEND)
                self._withheld = mmap.mmap(-1, 1)

    def leave(self, stream: str, text: object) -> None:
        if self.file and isinstance(text, str):
            with suppress(OSError, ValueError):
                self.file.write(json.dumps([f"{stream} {os.getpid()}", text]).encode() + b"\n")

    def take(self) -> list[list[str]]:
        """Each piece of text that is new, after the name of its source."""
        if self.file is None or not (size := os.fstat(self.file.fileno()).st_size - self._read):
            return []
        whole = os.pread(self.file.fileno(), size, self._read).rpartition(b"\n")[0]
        self._read += len(whole) + 1 if whole else 0
        try:
            return [json.loads(line) for line in whole.splitlines()]
        except ValueError:  # a full disk cut a line short
            return []

    def discard(self) -> None:
        if self.file and not self.in_child:
            self.file.truncate(0)
            self._read = 0


class DescriptorOutput:
    """A thread of ipykernel's copies descriptors 1 and 2 to the streams, in its own time."""

    def __init__(self, name: str) -> None:
        self._descriptor = {"stdout": 1, "stderr": 2}[name]
        stream = getattr(sys, name)
        self._copier = getattr(stream, "watch_fd_thread", None)
        self._pipe: int | None = getattr(stream, "_fid", None)
        self._arrived = threading.Event()
        self._last = ""

    def pass_on(self, text: str, keep: Callable[[str], None]) -> str:
        """To be given all that is written to the stream. Keeps and returns it, less our mark."""
        if threading.current_thread() is not self._copier:
            keep(text)
            return text
        both = self._last + text  # the copier may cut the mark in two
        self._last = both[1 - len(_END_MARK) :]
        keep(text := text.replace(_END_MARK, ""))
        if _END_MARK in both:
            self._arrived.set()
        return text

    def catch_up(self) -> None:
        """Wait until all that was written to the descriptor so far has reached the stream."""
        if self._pipe is None or not (self._copier and self._copier.is_alive()):
            return
        with suppress(OSError, ValueError):
            # The mark also reaches the server's terminal, so it only ever follows other output.
            if not select.select([self._pipe], [], [], 0)[0]:
                time.sleep(_HANDOVER_SECONDS)  # the copier may have read, and be waiting to run
                if not self._last:
                    return
            self._arrived.clear()
            os.write(self._descriptor, _END_MARK.encode())
            self._arrived.wait(_PATIENCE_SECONDS)
