"""Files that only their owner can read, and that a crash never leaves half written."""

import os
import tempfile
import time
from pathlib import Path


def make_folder(folder: Path) -> None:
    """Create a folder of the store, and the store above it."""
    folder.parent.mkdir(0o700, parents=True, exist_ok=True)
    folder.mkdir(0o700, exist_ok=True)


def write_atomically(path: Path, text: str) -> None:
    descriptor, draft = tempfile.mkstemp(prefix=f".{path.name}.", dir=path.parent)
    try:
        with open(descriptor, "w", encoding="utf-8", errors="replace") as file:
            file.write(text)
        os.replace(draft, path)
    except BaseException:
        os.unlink(draft)
        raise


def set_aside(path: Path) -> Path:
    """Move a damaged file out of the way. It is never deleted."""
    return path.rename(path.with_name(f"{path.name}.damaged-{time.time_ns()}"))
