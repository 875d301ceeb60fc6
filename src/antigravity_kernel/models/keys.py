"""What the set-up card was told to remember: a model, its server, and keys by server."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..errors import StoreError
from ..remedies import UseCommand
from ..system.private_files import write_atomically

FILE = "setup.json"
VERSION = 1
ORIGIN = "%agent setup"  # of the settings that the card makes


@dataclass(frozen=True)
class Remembered:
    model: str = ""
    server: str = ""  # of an `openai:` model
    # By the address that each was given for. An empty one says that this server gets none.
    keys: dict[str, str] = field(default_factory=dict, repr=False)


def recall(store: Path) -> Remembered:
    path = store / FILE
    mend = UseCommand("delete it, and choose a model again", "setup")
    try:
        saved = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return Remembered()
    except OSError as error:
        raise StoreError(f"{path} cannot be read: {error.strerror}.", mend) from None
    except (ValueError, RecursionError):
        saved = None
    match saved:
        case {"version": int(version)} if version > VERSION:
            raise StoreError(f"{path} is from a newer antigravity-kernel. Upgrade, or delete it.")
        case {"version": 1, "model": str(model), "server": str(server), "keys": dict(keys)} if all(
            isinstance(key, str) for key in keys.values()
        ):
            return Remembered(model, server, keys)
    raise StoreError(f"{path} is damaged.", mend)


def remember(store: Path, remembered: Remembered) -> None:
    """Only the user can read the file."""
    try:
        store.mkdir(0o700, parents=True, exist_ok=True)
        write_atomically(store / FILE, json.dumps({"version": VERSION, **asdict(remembered)}))
    except OSError as error:
        raise StoreError(
            f"{store / FILE} cannot be written: {error.strerror}. Mend that, or do not ask to "
            "remember the choice."
        ) from None


def forget(store: Path) -> None:
    try:
        (store / FILE).unlink(missing_ok=True)
    except OSError as error:
        raise StoreError(f"Cannot delete {store / FILE}: {error.strerror}. Mend that.") from None
