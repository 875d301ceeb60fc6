"""Starting and stopping the model's process, from the kernel's side."""

import asyncio
import hashlib
import json
import re
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import SetupError
from ...remedies import ChangeSetting
from ...system.children import DETACHED, kill_tree, tethered
from ..providers.media import is_text

# The runtime logs failures as "ERROR: [place] text" or "E0000 time thread place] text".
_LOGGED_ERROR = re.compile(r"^E(?:RROR:|\d{4}) [^\]\n]*\] (.+)", re.MULTILINE)


@dataclass(frozen=True)
class Server:
    """A process that has loaded the model. `sees` tells whether it takes images."""

    process: asyncio.subprocess.Process
    port: int
    key: str = field(repr=False)
    window: int
    sees: bool

    def reads(self, media_type: str) -> bool:
        return is_text(media_type) or (self.sees and media_type in ("image/png", "image/jpeg"))


async def start(model: Path, backend: str, folder: Path) -> Server:
    cache = folder / "cache" / f"{hashlib.sha256(bytes(model)).hexdigest()[:16]}-{backend}"
    # -P keeps the working folder, which may be anyone's, off the import path.
    argv = [sys.executable, "-P", "-m", f"{__package__}.serve", model, backend, cache.absolute()]
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        process = await asyncio.create_subprocess_exec(
            *tethered([str(argument) for argument in argv]),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=log,
            **DETACHED,
        )
        try:
            assert process.stdout
            if not (line := await process.stdout.readline()):
                code = await process.wait()
                log.seek(0)
                raise _why_not_loaded(model, backend, code, log.read())
            answer = json.loads(line)
            if "error" in answer:
                raise SetupError(answer["error"])
            return Server(process, **answer)
        except BaseException:
            await stop(process)
            raise


async def stop(process: asyncio.subprocess.Process) -> None:
    # It holds nothing worth saving, and hears no signal while it reads a prompt.
    if process.returncode is None:
        kill_tree(process.pid)
    await process.wait()


def _why_not_loaded(model: Path, backend: str, code: int, log: str) -> SetupError:
    if code == -9:
        return SetupError(
            f"The system killed LiteRT-LM while it loaded {model}, most likely for lack of memory. "
            "Free some, or choose a smaller model."
        )
    cause = _LOGGED_ERROR.findall(log)[:1] or log.strip().splitlines()[-1:] or [f"exit code {code}"]
    failed = f"LiteRT-LM could not load {model} ({cause[0].strip()})."
    if backend == "gpu":
        return SetupError(
            f"{failed} There may be no GPU that it can use.",
            ChangeSetting("use the processor", "local_backend", "cpu"),
        )
    return SetupError(
        f"{failed} The file may be damaged or made for another device.",
        "delete it and get it again",
    )
