"""`antigravity-kernel download`: a local model, for where no notebook can ask about it."""

import sys

from ..configuration import load_settings, store_folder
from ..core.runtime import Runtime
from ..errors import UsageError
from ..models.local import fetch, needed
from ..models.service import is_local


def download(model: str | None) -> None:
    if model is None:
        configured = load_settings().model
        model = configured if is_local(configured) else "local"
    if not is_local(model):
        raise UsageError(f"{model!r} is not a local model. Write local, or local:OWNER/NAME.")
    if wanted := needed(model, Runtime(store_folder()).services.folder):
        print(f"Downloading {wanted}", flush=True)
        fetch(wanted, _report)
    print(f"{model} is ready. Use it with `%agent model {model}`, or ANTIGRAVITY_MODEL={model}.")


def _report(done: int, size: int) -> None:
    if sys.stderr.isatty():
        print(f"\r{done / size:.0%}", end="\n" if done == size else "", file=sys.stderr)
