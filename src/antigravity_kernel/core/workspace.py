"""The folders that file tools may touch, and the files in them that call for care."""

import os
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from ..errors import UsageError
from ..remedies import AddFolder, UseCommand, Wording, for_notebooks
from ..system import windows_paths

SENSITIVE_NAME = re.compile(
    r"\..*|.*\.(env|pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx|gpg|tfstate|tfvars|ovpn)"
    r"|id_(rsa|dsa|ecdsa|ed25519).*|_netrc|pgpass.*|kubeconfig.*|(kaggle|token|auth|keys?)\.json"
    r"|token(\.txt|\.pickle)?"
    r"|(.*[-_. ])?(secrets?|credentials?|passwords?|api[-_]?keys?|service[-_]?account)([-_. ].*)?",
    re.IGNORECASE | re.DOTALL,
)


class Workspace:
    def __init__(
        self, root: Path, closed: Iterable[Path] = (), wording: Wording = for_notebooks
    ) -> None:
        self.wording = wording
        self.root = _real(root)
        self.folders = [self.root]
        self.notebooks: set[Path] = set()  # open in a front end, which would overwrite a change
        self._closed = [_real(folder) for folder in closed]

    def add(self, folder: str | os.PathLike[str]) -> Path:
        path = self.resolve_as_python(folder)
        if not path.is_dir():
            raise UsageError(f"{path} is not a folder. Name one that exists.")
        if path not in self.folders:
            self.folders.append(path)
        return path

    def remove(self, folder: str | os.PathLike[str]) -> None:
        path = self.resolve_as_python(folder)
        if path not in self.folders[1:]:
            raise UsageError(
                f"{path} is not an added folder.", UseCommand("list them", "workspace")
            )
        self.folders.remove(path)

    def resolve(self, text: str) -> Path:
        """The file that is really meant, past `..` and links."""
        return _resolved(self.root, text, self._check_share)

    def resolve_as_python(self, path: str | os.PathLike[str]) -> Path:
        """The same for a path that the user gives, which follows `%cd` as `open` does."""
        return _resolved(Path(), os.fspath(path), lambda _: None)

    def _check_share(self, path: str) -> None:
        """Even a look at a network share signs the user in to its host."""
        share = windows_paths.share_of(path)
        if share and all(share != windows_paths.share_of(str(each)) for each in self.folders):
            remedy = self.wording(AddFolder(str(Path(path).parent)))
            raise UsageError(f"{path} is outside the workspace. The user can {remedy}.")

    def label(self, path: Path) -> str:
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def refusal(self, path: Path, writing: bool = False) -> str:
        """Why no rule can open this path to a file tool, if that is so."""
        if any(_within(path, folder) for folder in self._closed):
            return f"{path} belongs to the agent's store or Jupyter's runtime, which are closed."
        if not any(path.is_relative_to(folder) for folder in self.folders):
            folder = path if os.path.isdir(path) else path.parent
            remedy = self.wording(AddFolder(str(folder)))
            return f"{path} is outside the workspace. The user can {remedy}."
        if writing and any(_within(path, notebook) for notebook in self.notebooks):
            return f"{self.label(path)} is the open notebook. Propose a cell instead."
        return ""

    def is_sensitive(self, path: Path) -> bool:
        """Whether it is hidden or looks like a secret, seen from the nearest workspace folder."""
        inside = (path.relative_to(f).parts for f in self.folders if path.is_relative_to(f))
        parts = min(inside, key=len, default=path.parts)
        return any(SENSITIVE_NAME.fullmatch(part) for part in parts)

    def is_personal(self, path: Path) -> bool:
        """Whether it is only in reach because the workspace is or holds the home folder."""
        home = _real(Path(os.path.expanduser("~")))
        return all(home.is_relative_to(f) for f in self.folders if path.is_relative_to(f))


def _resolved(start: Path, text: str, check_share: Callable[[str], None]) -> Path:
    try:
        path = os.path.expanduser(text)
        if sys.platform == "win32":
            check_share(path := windows_paths.ordinary(str(start), path))
        return _real(start / path)
    except (OSError, ValueError) as error:
        raise UsageError(f"{text[:200]!r} is not a usable path: {error}.") from None


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _within(path: Path, folder: Path) -> bool:
    # macOS and Windows take any letter case for the same file.
    return Path(str(path).casefold()).is_relative_to(str(folder).casefold())
