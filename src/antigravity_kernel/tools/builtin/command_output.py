"""A command's output while it runs. The harness tells it only at the end, and not after a stop."""

import asyncio
import codecs
import os
import shlex
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ... import system
from ...system.output_text import OutputText

_COPIER = Path(system.__file__).with_name("output_copier.py")
_KEPT_AT_EACH_END = 10_000
_CHUNK_BYTES = 2**20  # more than a pipe holds


class CommandOutput:
    def __init__(self) -> None:
        self._text = OutputText(_KEPT_AT_EACH_END)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    @property
    def text(self) -> str:
        return str(self._text)

    @property
    def text_with_bars(self) -> str:
        return f"{self._text}\n{self._text.bars}".strip("\n")

    @contextmanager
    def copied(self, command: str, sandboxed: bool) -> Iterator[str]:
        """The command line to give to the harness, which runs `command` and sends us a copy.

        Windows has no such terminal, and the sandbox need not let our Python run.
        """
        if sys.platform == "win32" or sandboxed:
            yield command
            return
        loop = asyncio.get_running_loop()
        with ExitStack() as exits:
            folder = exits.enter_context(tempfile.TemporaryDirectory(prefix="antigravity-output-"))
            path = os.path.join(folder, "pipe")
            os.mkfifo(path, 0o600)
            # For writing too, or it would read as ended until the command has opened it.
            pipe = os.open(path, os.O_RDWR | os.O_NONBLOCK)
            exits.callback(os.close, pipe)
            exits.callback(self._read, pipe)
            loop.add_reader(pipe, self._read, pipe)
            exits.callback(loop.remove_reader, pipe)
            copier = shlex.join([sys.executable, "-I", "-S", str(_COPIER), path])
            yield f'ANTIGRAVITY_COMMAND={shlex.quote(command)} exec {copier} "$0"'

    def _read(self, pipe: int) -> None:
        with suppress(BlockingIOError):
            self._text.add("terminal", self._decoder.decode(os.read(pipe, _CHUNK_BYTES)))
