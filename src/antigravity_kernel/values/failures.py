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


def let_go(error: BaseException) -> BaseException:
    """Free the objects that an error's finished frames hold. Its traceback still reads the same."""
    seen, pending = set(), [error]
    while pending:
        if id(each := pending.pop()) not in seen:
            seen.add(id(each))
            if each.__traceback__:  # the first frame caught it, and may be a generator that goes on
                traceback.clear_frames(each.__traceback__.tb_next)
            if isinstance(each, AttributeError):
                each.obj = None
            pending += [cause for cause in (each.__cause__, each.__context__) if cause is not None]
    return error
