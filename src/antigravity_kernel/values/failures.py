"""An exception as a model reads it."""

import re
import traceback
from pathlib import PurePath
from types import FrameType

from .content import shorten

_PLUMBING = re.compile(r"[/\\](antigravity_kernel|IPython|asyncio)[/\\]|nest_asyncio|[/\\]ast\.py$")
_FILE = re.compile(r'^  File "(.*)", line', re.MULTILINE)
_CELL_FILE = re.compile(r"ipykernel_\d+[/\\]\d+\.py$|^<ipython-input")
_LOCATION = re.compile(r"(?<=^  )[^,\n]{1,200}, line \d+, (?=in )", re.MULTILINE)
_MOST_FRAMES = 6

AGENT_CODE = "<run_python "  # how the file name of the agent's code begins


def explain(error: BaseException) -> str:
    """The lines that ran and the message. No path is told: it is private, and varies."""
    frames = [
        (frame, number)
        for frame, number in traceback.walk_tb(error.__traceback__)
        if not _PLUMBING.search(frame.f_code.co_filename)
    ]
    if len(frames) > _MOST_FRAMES:
        frames = frames[: _MOST_FRAMES // 2] + frames[-_MOST_FRAMES // 2 :]
    summaries = traceback.StackSummary.extract(iter(frames))
    lines = "".join(
        f"  {_file_of(frame)}, line {each.lineno}, in {each.name}: {each.line}\n"
        for (frame, _), each in zip(frames, summaries, strict=False)
        if each.line
    )
    message = _FILE.sub(_place_of_bad_syntax, "".join(traceback.format_exception_only(error)))
    if lines:
        message = f"Traceback:\n{lines}{message}"
    return shorten(message.strip("\n"), 20_000)


def without_locations(text: str) -> str:
    """A traceback without its files and line numbers."""
    return _LOCATION.sub("", text)


def _file_of(frame: FrameType) -> str:
    """As much of its path as its module's name gives away, as in `pandas/core/frame.py`."""
    file = frame.f_code.co_filename
    if file.startswith(AGENT_CODE):
        return "your code"
    if _CELL_FILE.search(file):
        return "a cell"
    path = PurePath(file)
    folders = str(frame.f_globals.get("__package__") or "").split(".")
    is_in_package = list(path.parts[-len(folders) - 1 : -1]) == folders
    return "/".join([*folders, path.name]) if is_in_package else path.name


def _place_of_bad_syntax(found: re.Match[str]) -> str:
    is_a_file = not (found[1].startswith("<") or _CELL_FILE.search(found[1]))
    return f"  {PurePath(found[1]).name}, line" if is_a_file else "  line"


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
