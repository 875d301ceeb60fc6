"""A key in the folder's `.env`. The folder may be a stranger's, so only a key is ever read from it,
and it is used only once the user has allowed that key for that address.
"""

import io
import logging
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..system.private_files import make_folder, write_atomically
from ..system.text_files import read_text
from .providers.known_services import KnownService
from .tape import digest

FILE = ".env"
MAX_BYTES = 1_000_000
_ANSWERS = "folder-keys-1"
_ALLOWED, _DENIED = "allowed", "denied"
_QUIET = logging.NullHandler()


@dataclass(frozen=True)
class FolderKey:
    path: Path
    variable: str
    key: str = field(repr=False)
    address: str  # where it would be sent
    ignored: str  # the variable by which the file names an address, if it does

    def allowed(self, store: Path) -> bool | None:
        """None if the user has not been asked."""
        try:
            return self._answer(store).read_text() == _ALLOWED
        except (OSError, ValueError):
            return None

    def record(self, store: Path, allowed: bool) -> None:
        with suppress(OSError):  # then the next kernel asks again
            make_folder(store / _ANSWERS)
            write_atomically(self._answer(store), _ALLOWED if allowed else _DENIED)

    def _answer(self, store: Path) -> Path:
        return store / _ANSWERS / digest([str(self.path), self.key, self.address])


def find(folder: Path, service: KnownService, address: str) -> FolderKey | None:
    from dotenv import dotenv_values

    # It would print a line of its own for each line that it cannot parse.
    logging.getLogger("dotenv.main").addHandler(_QUIET)
    path = folder / FILE
    # Without interpolation, or the file could have any variable of ours sent as the key.
    values = dotenv_values(stream=io.StringIO(read_text(path, MAX_BYTES)), interpolate=False)
    for variable in service.key_variables:
        key = (values.get(variable) or "").strip()
        if key and "${" not in key:
            ignored = service.url_variable if values.get(service.url_variable) else ""
            return FolderKey(path, variable, key, address, ignored)
    return None


def forget_answers(store: Path) -> None:
    shutil.rmtree(store / _ANSWERS, ignore_errors=True)
