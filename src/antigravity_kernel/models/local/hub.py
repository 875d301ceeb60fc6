"""Downloads from the Hugging Face Hub that resume and are verified.

huggingface_hub does neither: it discards a partial file when a download fails, and checks only the
size.
"""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import SetupError
from . import machine

if TYPE_CHECKING:
    from requests import PreparedRequest, Response

# No part of either can be "..", so both are safe as paths and in URLs.
_PART = r"[A-Za-z0-9_][A-Za-z0-9_.+-]*"
REPO = re.compile(rf"{_PART}/{_PART}")
FILE = re.compile(rf"(?:{_PART}/)*{_PART}\.litertlm")
_TIMEOUT_SECONDS = 30
_CHUNK_BYTES = 1 << 18


@dataclass(frozen=True)
class Download:
    """One file on the Hub, at one commit, and where it will be kept. `size` is in bytes."""

    repo: str
    file: str
    size: int
    sha256: str
    url: str
    path: Path

    def __str__(self) -> str:
        size = machine.gigabytes(self.size) if self.size >= 1e9 else f"{self.size / 1e6:.0f} MB"
        return f"{self.file} ({size}) from {self.repo} on the Hugging Face Hub"

    @property
    def partial(self) -> Path:
        # Named by content, so that a newer version is never appended to an older one.
        return self.path.with_name(f"{self.path.name}.{self.sha256[:16]}.part")

    @property
    def received(self) -> int:
        """The bytes that earlier attempts left."""
        return self.partial.stat().st_size if self.partial.exists() else 0


class _ConnectionLostError(SetupError):
    pass


def general_file(files: list[str]) -> str | None:
    """The only file, or the one whose name the others extend, as builds for one device do."""
    stems = {file: file.removesuffix(".litertlm") for file in files}
    return next((f for f, s in stems.items() if all(o.startswith(s) for o in stems.values())), None)


def look_up(repo: str, file: str | None, folder: Path) -> Download:
    """Ask the Hub about a file that is to be kept under `folder`."""
    endpoint = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    with _request("GET", f"{endpoint}/api/models/{repo}", repo) as response:
        try:
            model = response.json()
            # The id differs from `repo` after a rename.
            commit = f"{endpoint}/{model['id']}/resolve/{model['sha']}"
            names = (sibling["rfilename"] for sibling in model["siblings"])
            files = sorted(filter(FILE.fullmatch, names))
        except (ValueError, KeyError, TypeError):
            raise SetupError(
                f"The answer about {repo} did not come from a Hugging Face Hub. Check HF_ENDPOINT "
                "and your proxy."
            ) from None
    if not files:
        raise SetupError(
            f"{repo} has no .litertlm file, the only format that LiteRT-LM runs. Choose a "
            "converted model, such as one of litert-community's."
        )
    file = file or general_file(files)
    if file is None or file not in files:
        choices = ", ".join(f"local:{repo}:{name}" for name in files)
        raise SetupError(f"Name one of the model files that {repo} has: {choices}")
    url = f"{commit}/{file}"
    with _request("HEAD", url, repo) as response:
        # The Hub describes the file in its redirect. A mirror may serve the file itself.
        headers = response.headers
        size = headers.get("X-Linked-Size") or headers.get("Content-Length", "")
        sha256 = re.search("[0-9a-f]{64}", headers.get("X-Linked-ETag") or headers.get("ETag", ""))
    if not sha256 or not size.isdecimal():
        raise SetupError(
            f"The Hub gives no size and checksum for {file}, so a download could not be verified. "
            "Download it yourself and use local:PATH."
        )
    download = Download(repo, file, int(size), sha256[0], url, folder / file)
    machine.check_memory(file, download.size)
    # The runtime's cache is as large as the model.
    machine.check_disk(file, folder, 2 * download.size - download.received)
    return download


def fetch(download: Download, progress: Callable[[int, int], None]) -> None:
    """Download the file, calling `progress(bytes so far, bytes in all)` on the way."""
    from filelock import FileLock, Timeout

    try:
        download.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{download.path}.lock", timeout=0):
            if not download.path.exists():
                _receive(download, progress)
                _keep(download)
    except Timeout:
        raise SetupError(
            f"Another notebook is downloading {download.file}. Run this again when it is done."
        ) from None
    except OSError as error:
        raise SetupError(
            f"Cannot save {download.path}: {error.strerror}. Mend that and run this again; the "
            "download will resume."
        ) from error


def _receive(download: Download, progress: Callable[[int, int], None]) -> None:
    progress(download.received, download.size)
    while (before := download.received) < download.size:
        cause = "The Hub sent only part of the file."
        try:
            _append(download, progress)
        except _ConnectionLostError as error:
            cause = str(error)
        if download.received <= before:  # connect again for as long as that helps
            share = download.received / download.size
            raise SetupError(
                f"The download of {download.file} stopped at {share:.0%}. {cause} Run this again "
                "to resume."
            )


def _append(download: Download, progress: Callable[[int, int], None]) -> None:
    with (
        _request("GET", download.url, download.repo, download.received) as response,
        # A server that ignores the range starts from the first byte.
        download.partial.open("ab" if response.status_code == 206 else "wb") as file,
    ):
        for chunk in response.iter_content(_CHUNK_BYTES):
            file.write(chunk[: download.size - file.tell()])
            progress(file.tell(), download.size)
            if file.tell() == download.size:
                break


def _keep(download: Download) -> None:
    with download.partial.open("r+b") as file:
        os.fsync(file.fileno())
        intact = hashlib.file_digest(file, "sha256").hexdigest() == download.sha256
    if intact:
        download.partial.replace(download.path)
    for partial in download.path.parent.glob(f"{download.path.name}.*.part"):
        partial.unlink()
    if not intact:
        raise SetupError(
            f"{download.file} arrived damaged (its checksum differs from the Hub's) and was "
            "deleted. Run this again to download it afresh."
        )


def _authorize(request: "PreparedRequest") -> "PreparedRequest":
    # requests drops this header when the Hub redirects to another host.
    if token := os.environ.get("HF_TOKEN", "").strip():
        if not (token.isascii() and token.isprintable()):
            raise SetupError("HF_TOKEN holds characters that no token has. Copy it again.")
        request.headers["Authorization"] = f"Bearer {token}"
    return request


@contextmanager
def _request(method: str, url: str, repo: str, start: int = 0) -> Iterator["Response"]:
    import requests

    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    try:
        with requests.request(
            method,
            url,
            headers=headers,
            auth=_authorize,
            stream=True,
            allow_redirects=method == "GET",
            timeout=_TIMEOUT_SECONDS,
        ) as response:
            _check(response, repo)
            yield response
    except requests.RequestException as error:
        # The error's own text can hold a signed URL or a proxy's password.
        raise _ConnectionLostError(
            f"The connection to the Hugging Face Hub failed ({type(error).__name__}). Check the "
            "network, your proxy and HF_ENDPOINT."
        ) from None


def _check(response: "Response", repo: str) -> None:
    if response.headers.get("X-Error-Code") == "GatedRepo":
        raise SetupError(
            f"{repo} is gated. Accept its terms on its page on the Hugging Face Hub, and set "
            "HF_TOKEN to a token of that account."
        )
    # Without a token, the Hub answers 401 for a model that does not exist.
    if response.status_code in (401, 403, 404):
        raise SetupError(
            f"The Hugging Face Hub has no model {repo} that you may read (HTTP "
            f"{response.status_code}). Check the name; a private model needs a valid HF_TOKEN."
        )
    if not response.ok:
        raise SetupError(
            f"The Hub answered HTTP {response.status_code} about {repo}. Try again later."
        )
