"""Files that only their owner can read, and that a crash never leaves half written."""

import json
import os
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

_RETRY_SECONDS = (0.01, 0.05, 0.2, 0.5)


def make_folder(folder: Path) -> None:
    """Create a folder of the store, and the store above it."""
    folder.parent.mkdir(0o700, parents=True, exist_ok=True)
    folder.mkdir(0o700, exist_ok=True)


def write_atomically(path: Path, text: str) -> None:
    descriptor, draft = tempfile.mkstemp(prefix=f".{path.name}.", dir=path.parent)
    try:
        with open(descriptor, "w", encoding="utf-8", errors="replace", newline="") as file:
            file.write(text)
        _replace(draft, path)
    except BaseException:
        os.unlink(draft)
        raise


def _replace(draft: str, path: Path) -> None:
    """Windows refuses while another kernel or a virus scanner has either file open."""
    if sys.platform == "win32":
        for seconds in _RETRY_SECONDS:
            try:
                return os.replace(draft, path)
            except PermissionError:
                time.sleep(seconds)
    os.replace(draft, path)


def set_aside(path: Path) -> Path:
    """Move a damaged file out of the way. It is never deleted."""
    return path.rename(path.with_name(f"{path.name}.damaged-{time.time_ns()}"))


def append_lines(path: Path, values: Iterable[object]) -> None:
    """Add a line of JSON for each. Two processes can append to one file without harm."""
    lines = "".join(json.dumps(value, default=repr) + "\n" for value in values)
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
    with open(os.open(path, flags, 0o600), "ab") as file:
        # The first newline ends any line that a killed process left unfinished.
        file.write(b"\n" + lines.encode())
