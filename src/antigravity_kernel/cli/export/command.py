"""Reads the notebook, and writes its export without replacing anything else."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...configuration import store_folder
from ...core.history.store import Store
from ...errors import LimitError, UsageError
from ...models.wire import Json
from ...notebook.page.format_1 import Format1Turns
from ...notebook.page.history import StoredTurns
from ...notebook.page.mark_format import MarkFormat
from ...notebook.page.notebook_file import MAX_BYTES, saved_cell
from ...notebook.page.view import PageCell, PageView
from ...system.private_files import write_atomically
from ...system.words import counted
from .notebook import SourceCell, exported
from .script import as_script

_EXPORTED = "exported_from"  # in the metadata
_HEADING = "# Exported from a notebook."


def export(source: Path, target: Path, force: bool) -> None:
    if target.suffix not in (".ipynb", ".py"):
        raise UsageError(f"{target} is neither a notebook nor a script. End it in .ipynb or .py.")
    notebook, cells = _read(source)
    _check_target(source, target, force)
    result = exported(notebook, cells, source.resolve().parent)
    if target.suffix == ".py":
        text = as_script(result.notebook["cells"], _HEADING)
    else:
        result.notebook["metadata"][_EXPORTED] = source.name
        for cell in result.notebook["cells"]:
            cell["source"] = cell["source"].splitlines(keepends=True)
        text = json.dumps(result.notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n"
    try:
        write_atomically(target, text)
        shutil.copymode(source, target)
    except OSError as error:
        raise UsageError(f"Cannot write {target}: {error.strerror}. Name another file.") from None
    print(f"Wrote {target}, with {counted(result.turns, 'turn')} as cells.")
    for number, gap in result.gaps:
        print(f"Cell {number}: {gap}", file=sys.stderr)


def _read(path: Path) -> tuple[Json, list[SourceCell]]:
    try:
        if not path.is_file():
            raise UsageError(f"{path} is not a file. Name a saved notebook.")
        if path.stat().st_size > MAX_BYTES:
            raise LimitError(f"{path} is over {MAX_BYTES >> 20} MB. Clear its largest outputs.")
        notebook = json.loads(path.read_bytes())
        if notebook.get("nbformat", 4) != 4:
            raise UsageError(f"{path} is of an old format. Open it in Jupyter and save it.")
        if not isinstance(notebook.get("metadata", {}), dict):
            raise TypeError("its metadata is malformed")
        return notebook, list(_cells(notebook["cells"], path.resolve()))
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        cause = f"{type(error).__name__}: {error}"
        raise UsageError(f"{path} is not a notebook ({cause}). Name an .ipynb file.") from None


def _cells(stored: list[Any], path: Path) -> Iterator[SourceCell]:
    """The turns of format 1 are in this user's store."""
    marks, store = MarkFormat(path.parent), Store(store_folder() / "conversations")
    saved = map(saved_cell, stored)
    cells = [PageCell(each.id, each.kind, each.source, marks.read(each.marks)) for each in saved]
    view = PageView(cells, notebook=str(path))
    view = Format1Turns(store, StoredTurns(store), None).completed(view, None)
    for each, cell in zip(stored, view.above, strict=True):
        yield SourceCell({"metadata": {}} | each | {"source": cell.source}, cell.marks)


def _check_target(source: Path, target: Path, force: bool) -> None:
    if not os.path.exists(target):
        return
    if target.samefile(source):
        raise UsageError(f"That would replace {source} and lose its prompts. Name another file.")
    if not (force or _is_an_export(target)):
        raise UsageError(
            f"{target} exists and is not an export. Name another file, or add --force."
        )


def _is_an_export(path: Path) -> bool:
    try:
        data = path.read_bytes() if path.is_file() else b"?"
        if not data or data.startswith(_HEADING.encode()):
            return True
        return _EXPORTED in json.loads(data)["metadata"]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return False
