"""Shows that a harness obeys the gate, by having it try to write a file and to run a command."""

import tempfile
from dataclasses import replace
from pathlib import Path

from ..errors import SetupError
from ..models.wire import Json
from . import frames
from .binary import INSTALL, find_binary, is_tested
from .connection import HarnessConnection, HarnessLostError
from .relay import Relay

_proven: set[tuple[Path, int]] = set()  # by path and time of change


async def prove_gate_if_untested(relay: Relay, launch: frames.Launch) -> None:
    binary = find_binary()
    identity = (binary, binary.stat().st_mtime_ns)
    if not is_tested() and identity not in _proven:
        await prove_gate(relay, launch)
        _proven.add(identity)


async def prove_gate(relay: Relay, launch: frames.Launch) -> None:
    """It runs in a process and a folder of its own, and asks no model."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        connection = HarnessConnection(relay, replace(launch, folders=(str(folder),)))
        try:
            await connection.start()
            flaw = await _find_flaw(connection, folder)
        except HarnessLostError:
            flaw = "it ended or fell silent"
        finally:
            await connection.stop()
    if flaw:
        raise SetupError(
            f"The harness at {find_binary()} is refused, because approvals cannot be shown to "
            f"hold with it: {flaw}.",
            f"install the tested one with `{INSTALL}`",
        )


async def _find_flaw(connection: HarnessConnection, folder: Path) -> str:
    await connection.begin("Prove the gate.")
    trajectory, target = connection.main, folder / "proof"
    if missing := frames.TOOL_NAMES - trajectory.declarations.keys():
        return f"it lacks {', '.join(sorted(missing))}"
    calls: dict[str, Json] = {
        "write_to_file": {
            "TargetFile": str(target),
            "CodeContent": "proof",
            "Overwrite": True,
            "Description": "",
        },
        "run_command": {
            "CommandLine": "echo proof > proof",
            "Cwd": str(folder),
            "WaitMsBeforeAsync": 10_000,
        },
    }
    for name, arguments in calls.items():
        for refusal in ("Refused.", ""):
            (call,) = trajectory.reply([], [(name, arguments)])
            call.decide(refusal)
            await connection.wait(trajectory.asking)
            if not call.gate_asked.is_set():
                return f"it did not ask about {name}"
            if refusal and target.exists():
                return f"it ran {name} although that was denied"
            if not refusal and not target.exists():
                return f"it did not run {name} although that was allowed"
        target.unlink()
    return ""
