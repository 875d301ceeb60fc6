"""Whether this machine has the runtime, the memory and the disk for a model."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path, PurePosixPath

from ...errors import SetupError


def gigabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB"


def memory() -> int:
    """The bytes of memory that this process may use, inside a container too."""
    import psutil

    return min([int(psutil.virtual_memory().total), *cgroup_limits(Path("/"))])


def cgroup_limits(root: Path) -> Iterator[int]:
    """The memory limits of our control group and of those above it. Only Linux has any."""
    groups = root / "proc/self/cgroup"
    for line in groups.read_text("utf-8").splitlines() if groups.exists() else ():
        _, controllers, path = line.split(":", 2)
        if not controllers:
            mount, name = "sys/fs/cgroup", "memory.max"
        elif "memory" in controllers.split(","):
            mount, name = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
        else:
            continue
        group = PurePosixPath(path.lstrip("/"))
        for folder in (group, *group.parents):
            # A container sees only part of the tree, and "max" means no limit.
            with suppress(OSError, ValueError):
                yield int((root / mount / folder / name).read_bytes())


def check_runtime() -> None:
    if not all(map(find_spec, ("litert_lm_cli", "filelock", "requests"))):
        raise SetupError(
            "Running a model on this machine needs LiteRT-LM, which is not installed. In the "
            'antigravity-kernel folder, run: pip install ".[local]". It exists for Linux, '
            "Windows on x86-64 and macOS on Arm; elsewhere, use Gemini or an OpenAI-compatible "
            "server."
        )


def check_memory(model: str, size: int) -> None:
    """Refuse a model of `size` bytes that could not run even on an idle machine."""
    need, have = 1.5 * size + 0.5e9, memory()
    if have < need:
        raise SetupError(
            f"{model} needs about {gigabytes(need)} of memory, and this machine allows "
            f"{gigabytes(have)}. Name a smaller model with local:PATH_OR_HUB_ID, or use a hosted "
            "one."
        )


def check_disk(model: str, folder: Path, need: int) -> None:
    free = shutil.disk_usage(next(p for p in (folder, *folder.parents) if p.exists())).free
    if free < need:
        raise SetupError(
            f"{model} needs {gigabytes(need)} more of disk in {folder}, and {gigabytes(free)} is "
            "free. Make room there, or choose a smaller model."
        )
