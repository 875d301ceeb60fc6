"""Child processes that never outlive this process and never receive its interrupt.

    process = subprocess.Popen(tethered(["program", "argument"]), **DETACHED)

`tethered` runs this file as a small supervisor in front of the program. The supervisor watches our
process id and not a pipe, because a `fork` in the notebook would keep a pipe open.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

# Keyword arguments for Popen and asyncio.create_subprocess_exec.
DETACHED: dict[str, Any]
if sys.platform == "win32":
    DETACHED = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
else:
    DETACHED = {"start_new_session": True}

_POLL_SECONDS = 0.1
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36


def tethered(argv: Sequence[str | os.PathLike[str]]) -> list[str]:
    """A command line that runs `argv` and ends its whole process tree when this process ends.

    The tree also ends with the program itself, and with whichever process ran the command line.
    Standard streams, SIGTERM and the exit code pass through. A program that cannot be started
    gives exit code 127 and the reason on stderr.
    """
    from importlib.util import find_spec

    # The supervisor skips site-packages and Python's variables, so that it starts quickly and
    # under any environment. It is told where psutil is.
    spec = find_spec("psutil")
    assert spec and spec.origin
    packages = os.path.dirname(os.path.dirname(spec.origin))
    supervisor = [sys.executable, "-I", "-S", __file__, str(os.getpid()), packages]
    return [*supervisor, *(os.fspath(argument) for argument in argv)]


def kill_tree(pid: int) -> None:
    """Kill a process and all its descendants, if it still runs. The caller reaps it."""
    import psutil

    with suppress(psutil.Error):
        root = psutil.Process(pid)
        root.suspend()  # or it could start more
        _kill_descendants(pid)
        root.kill()


def _kill_descendants(pid: int) -> None:
    import psutil

    killed: set[psutil.Process] = set()
    with suppress(psutil.Error):
        while found := set(psutil.Process(pid).children(recursive=True)) - killed:
            killed |= found
            for process in found:
                with suppress(psutil.Error):
                    process.kill()


def _watch(pids: set[int]) -> None:
    """Kill our descendants as soon as one of these processes is gone."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        owners = [psutil.Process(pid) for pid in pids]
        while all(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in owners):
            time.sleep(_POLL_SECONDS)
    _kill_descendants(os.getpid())


def _start(argv: list[str]) -> "subprocess.Popen[bytes]":
    if sys.platform != "linux":
        return subprocess.Popen(argv, close_fds=False)
    import ctypes

    prctl = ctypes.CDLL(None).prctl
    # Orphans become our children, so a daemon stays in the tree.
    prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    return subprocess.Popen(
        argv, close_fds=False, preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    )


def _wait(child: "subprocess.Popen[bytes]") -> int:
    if sys.platform == "win32":
        return child.wait()
    while True:  # reaps adopted orphans on the way
        pid, status = os.wait()
        if pid == child.pid:
            return os.waitstatus_to_exitcode(status)


def _supervise(owner: int, argv: list[str]) -> int:
    owners = {owner, os.getppid()}
    try:
        child = _start(argv)
    except OSError as error:
        print(f"Cannot start {argv[0]}: {error.strerror}", file=sys.stderr, flush=True)
        return 127
    if sys.platform != "win32":
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda number, _: os.kill(child.pid, number))
    threading.Thread(target=_watch, args=(owners,), daemon=True).start()
    code = _wait(child)
    _kill_descendants(os.getpid())
    if code < 0:  # die of the same signal
        with suppress(OSError):  # SIGKILL has no handler to reset
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    return code


if __name__ == "__main__":
    sys.path.append(sys.argv[2])
    os._exit(_supervise(int(sys.argv[1]), sys.argv[3:]))
