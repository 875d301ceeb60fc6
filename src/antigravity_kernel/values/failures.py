"""An exception as a model reads it."""

import re
import traceback

from .content import shorten

_PLUMBING = re.compile(r"[/\\](antigravity_kernel|IPython|asyncio)[/\\]|nest_asyncio")
_CELL_FILE = re.compile(r'^  File ".*", line', re.MULTILINE)


def explain(error: BaseException) -> str:
    """The lines that ran and the message, without file names, which vary from run to run."""
    frames = [
        f for f in traceback.extract_tb(error.__traceback__) if not _PLUMBING.search(f.filename)
    ]
    shown = frames if len(frames) <= 6 else frames[:3] + frames[-3:]
    lines = "".join(f"  in {frame.name}: {frame.line}\n" for frame in shown if frame.line)
    message = _CELL_FILE.sub("  line", "".join(traceback.format_exception_only(error)))
    if lines:
        message = f"Traceback:\n{lines}{message}"
    return shorten(message.strip("\n"), 20_000)
