"""`antigravity-kernel install`: a kernelspec that any Jupyter server can start."""

import json
import re
import shutil
import sys
import tempfile
from importlib import metadata
from pathlib import Path

from jupyter_client.kernelspec import KernelSpecManager

from ..errors import SetupError, UsageError

MODULE = "antigravity_kernel.kernel"


def install(name: str, prefix: str | None) -> str:
    """Register the kernel for this user, or under `prefix`. Returns its folder."""
    # Jupyter also takes "..", and would replace its whole data folder.
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]*", name):
        raise UsageError(
            f"{name!r} cannot name a kernel. Start with a letter or digit, and go on with those, "
            "dots, hyphens and underscores."
        )
    spec = {
        # The wheel's own kernelspec says `python`, which Jupyter takes to be the server's.
        "argv": [
            sys.executable,
            *["-P", "-Xfrozen_modules=off", "-m", MODULE, "-f", "{connection_file}"],
        ],
        "display_name": "Antigravity" if name == "antigravity" else f"Antigravity ({name})",
        "language": "python",
        "metadata": {"debugger": True},
    }
    try:
        with tempfile.TemporaryDirectory() as scratch:
            # Not the temporary folder itself, whose mode would shut other users out of the copy.
            (draft := Path(scratch, "kernel")).mkdir()
            (draft / "kernel.json").write_text(json.dumps(spec, indent=2), "utf-8")
            for file in metadata.files("antigravity-kernel") or ():
                if file.match("kernels/antigravity/logo-*") and Path(file.locate()).exists():
                    shutil.copy(file.locate(), draft)
            return KernelSpecManager().install_kernel_spec(
                str(draft), name, user=not prefix, prefix=prefix or None
            )
    except OSError as error:
        raise SetupError(
            f"Cannot write {error.filename}: {error.strerror}. Choose a place that you may write "
            "to, with --user or --prefix."
        ) from None
