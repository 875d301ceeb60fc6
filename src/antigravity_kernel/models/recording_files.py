"""The file that `%agent save` writes, which takes the answers of `ask` and `map` elsewhere."""

import base64
import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import LimitError, StoreError
from ..system.private_files import write_atomically
from .tape import Recording, checked_steps
from .wire import Json

FORMAT = 1
MAX_FILE_BYTES = 2**30

_KIND = "antigravity-kernel recordings"


def write_recordings(path: Path, recordings: Sequence[Recording]) -> None:
    """They go without their approvals."""
    entries = [
        {name: value for name, value in vars(each).items() if name != "approvals"}
        | {"facts": base64.b64encode(each.facts).decode()}
        for each in recordings
    ]
    if path.exists():
        read_recordings(path)  # refuses to overwrite anything but recordings
    content = {"kind": _KIND, "format": FORMAT, "recordings": entries}
    try:
        write_atomically(path, json.dumps(content, indent=1))
    except OSError as error:
        raise StoreError(f"Cannot write {path}: {error.strerror}. Name another.") from None


def read_recordings(path: Path) -> list[Recording]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise LimitError(f"{path} is over the limit of 1 GB for recordings. Save fewer.")
        content = json.loads(path.read_bytes())
        if content["kind"] != _KIND:
            raise ValueError(content["kind"])
        if content["format"] > FORMAT:
            raise StoreError(f"{path} is from a newer release. Upgrade antigravity-kernel.")
        return [_checked(entry) for entry in content["recordings"]]
    except OSError as error:
        raise StoreError(f"Cannot read {path}: {error.strerror}. Check the name.") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise StoreError(f"{path} is not a file of saved recordings. Name another.") from None


def _checked(entry: Json) -> Recording:
    """A recording from outside, in the right shape, and with no approvals whatever it claims."""
    given = entry | {"facts": base64.b64decode(entry["facts"]), "approvals": []}
    recording: Recording = _adapter().validate_python(given)
    checked_steps(recording.steps)
    return recording


@cache
def _adapter() -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(Recording)
