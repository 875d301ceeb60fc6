"""From a model's name to its file on this machine, or to the download that would bring it."""

import os
from dataclasses import dataclass
from pathlib import Path

from ...errors import SetupError
from . import hub, machine


@dataclass(frozen=True)
class Remote:
    """A model on the Hub. Without `file`, the repository's general one is meant."""

    repo: str
    file: str | None = None

    def __str__(self) -> str:
        return ":".join(filter(None, ["local", self.repo, self.file]))

    def kept_in(self, folder: Path) -> Path:
        return folder / "downloads" / self.repo


GEMMA_SMALL = Remote("litert-community/gemma-4-E2B-it-litert-lm", "gemma-4-E2B-it.litertlm")
GEMMA_LARGE = Remote("litert-community/gemma-4-E4B-it-litert-lm", "gemma-4-E4B-it.litertlm")
_LARGE_MEMORY = 12e9  # what Google's AI Edge Gallery asks of a device for E4B


def needed(name: str, folder: Path) -> hub.Download | None:
    """What must be downloaded before `name` can run. Asks the Hub only if it is not here."""
    if remote := absent(name, folder):
        machine.check_runtime()
        return hub.look_up(remote.repo, remote.file, remote.kept_in(folder))
    usable_file(source_of(name, folder), folder)
    return None


def absent(name: str, folder: Path) -> Remote | None:
    """The model on the Hub that `name` stands for, unless it is here."""
    source = source_of(name, folder)
    return source if isinstance(source, Remote) and not _downloaded(source, folder) else None


def source_of(name: str, folder: Path) -> Path | Remote:
    """What `local` or `local:PATH_OR_HUB_ID` stands for. A path that exists wins over a Hub id."""
    text = name.partition(":")[2].strip()
    if not text:
        fit = [GEMMA_LARGE, GEMMA_SMALL] if machine.memory() >= _LARGE_MEMORY else [GEMMA_SMALL]
        return next((gemma for gemma in fit if _downloaded(gemma, folder)), fit[0])
    path = os.path.abspath(os.path.expanduser(text))
    repo, _, file = text.partition(":")
    on_hub = hub.REPO.fullmatch(repo) and (
        hub.FILE.fullmatch(file) if file else not repo.endswith(".litertlm")
    )
    return Remote(repo, file or None) if on_hub and not os.path.exists(path) else Path(path)


def usable_file(source: Path | Remote, folder: Path) -> Path:
    """The model's file, once it is known to be here, of the right kind and not too large."""
    machine.check_runtime()
    if isinstance(source, Path):
        path = source
    elif found := _downloaded(source, folder):
        path = found
    else:
        raise SetupError(
            f"{source.repo} is not downloaded yet. Run a prompt in a notebook and agree to the "
            f"download, run `antigravity-kernel download {source}`, or name a file with local:PATH."
        )
    try:
        if path.is_dir() and (general := _general_file(path, "*.litertlm")):
            path = general
        with path.open("rb") as file:
            magic = file.read(8)
    except OSError as error:
        raise SetupError(
            f"Cannot read the model {path}: {error.strerror}. After local: give the path of a "
            ".litertlm file, or a Hub id such as owner/name."
        ) from error
    if magic != b"LITERTLM":
        raise SetupError(
            f"{path} is not a .litertlm model, the only format that LiteRT-LM runs. For GGUF or "
            "safetensors, start an OpenAI-compatible server and use openai:NAME."
        )
    machine.check_memory(path.name, path.stat().st_size)
    return path


def _downloaded(remote: Remote, folder: Path) -> Path | None:
    kept = remote.kept_in(folder)
    if remote.file is None:
        return _general_file(kept, "**/*.litertlm")
    return kept / remote.file if (kept / remote.file).exists() else None


def _general_file(folder: Path, pattern: str) -> Path | None:
    general = hub.general_file([str(path) for path in folder.glob(pattern)])
    return Path(general) if general else None
