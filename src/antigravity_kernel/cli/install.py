"""`antigravity-kernel install`: a kernelspec and an extension for any Jupyter server."""

import json
import re
import shutil
import sys
import tempfile
from importlib import metadata
from pathlib import Path

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_core.paths import jupyter_data_dir

from ..errors import SetupError, UsageError

MODULE = "antigravity_kernel.ipykernel_launcher"
FIRST_MODULE = "antigravity_kernel.kernel"  # in the kernelspecs that 0.1 installed
EXTENSION = "antigravity-kernel"


def install(name: str, prefix: str | None) -> str:
    """Register both for this user, or under `prefix`. Returns the kernel's folder."""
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
        data = Path(prefix, "share", "jupyter") if prefix else Path(jupyter_data_dir())
        _copy_extension(data / "labextensions" / EXTENSION)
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


def _copy_extension(target: Path) -> None:
    """A server in another environment does not see the one that the wheel brings."""
    source = _extension_folder()
    if source is None or source.resolve() == target.resolve():
        return
    shutil.copytree(source / "static", target / "static", dirs_exist_ok=True)
    shutil.copy(source / "package.json", target)


def _extension_folder() -> Path | None:
    # An editable install's copy is only as new as that install.
    checkout = Path(__file__).parents[3]
    manifests = [checkout / "labextension" / "package.json"] if (checkout / "src").is_dir() else []
    for file in metadata.files("antigravity-kernel") or ():
        if file.match(f"labextensions/{EXTENSION}/package.json"):
            manifests.append(Path(file.locate()))
    return next((each.parent for each in manifests if each.exists()), None)
