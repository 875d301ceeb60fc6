"""Notices changed files by looking, which also works on network drives and in containers."""

import asyncio
import glob
import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ...core.workspace import Workspace
from ...errors import LimitError, UsageError

MAX_WATCHED = 10_000
_LOOK_SECONDS = 0.25
_SETTLE_LOOKS = 20  # a log that never stops growing still has to fire


class FileWatch:
    def __init__(self, path: str, workspace: Workspace) -> None:
        self._root, place = workspace.resolve_as_python("."), workspace.resolve_as_python(path)
        if not place.exists() and set(path) & set("*?["):
            self._pattern = os.path.expanduser(path)
        elif place.parent.is_dir():  # a file or a folder, which may come later
            self._pattern = os.path.join(glob.escape(str(place)), "**")
        else:
            raise UsageError(f"{place.parent} is not a folder. Watch a path in one that exists.")
        self._place = place
        self._seen = self._look()

    async def changes(self) -> list[Path]:
        """The files made, changed or deleted since the last call, once they have settled."""
        before, looks = self._seen, 0
        while True:
            await asyncio.sleep(_LOOK_SECONDS + len(before) / 2000)
            now = await asyncio.to_thread(self._look)
            looks = looks + 1 if now != self._seen else 0
            if looks and (now == before or looks > _SETTLE_LOOKS):
                seen, self._seen = self._seen, now
                return sorted(file for file in seen | now if seen.get(file) != now.get(file))
            before = now

    def overlook(self, files: Iterable[Path]) -> None:
        """Take these files as they now stand."""
        if wanted := set(files):
            self._seen |= {file: mark for file, mark in self._look().items() if file in wanted}

    def _look(self) -> dict[Path, tuple[int, int]]:
        root, marks = self._root, {}
        names = [*islice(glob.iglob(self._pattern, root_dir=root, recursive=True), MAX_WATCHED + 1)]
        if len(names) > MAX_WATCHED:
            raise LimitError(f"That is over {MAX_WATCHED:,} files. Watch a narrower pattern.")
        for file in (self._place, *(root / name for name in names)):
            # Our own output changes the notebook, and each autosave would then fire again.
            if file.suffix != ".ipynb" and "__pycache__" not in file.parts:
                with suppress(OSError):
                    if file.is_file():
                        status = file.stat()
                        marks[file] = (status.st_mtime_ns, status.st_size)
        return marks
