"""Child processes that never outlive this process and never receive its interrupt.

    process = subprocess.Popen(tethered(["program", "argument"]), **DETACHED)

`tethered` runs this file as a small supervisor in front of the program. The supervisor watches our
process id and not a pipe, because a `fork` in the notebook would keep a pipe open.

Jupyter interrupts a kernel's process group, which `DETACHED` leaves. VS Code interrupts each of
its descendants, so a program either ignores that signal or is no descendant.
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
_JOB_EXTENDED_LIMITS = 9
_JOB_KILL_ON_CLOSE = 0x2000
_JOB_BREAKAWAY_OK = 0x800


def tethered(argv: Sequence[str | os.PathLike[str]], apart: bool = False) -> list[str]:
    """A command line that runs `argv` and ends its whole process tree when this process ends.

    The tree also ends with the program itself, and with whichever process ran the command line.
    Standard streams, SIGTERM and the exit code pass through. A program that cannot be started
    gives exit code 127 and the reason on stderr.

    The program starts with SIGINT ignored. One of the user's may set a handler of its own, as Node
    and most servers do, so it runs `apart`: its tree is not under the process that is started, and
    ends a moment after that one.
    """
    from importlib.util import find_spec

    # The supervisor skips site-packages and Python's variables, so that it starts quickly and
    # under any environment. It is told where psutil is.
    spec = find_spec("psutil")
    assert spec and spec.origin
    packages = os.path.dirname(os.path.dirname(spec.origin))
    supervisor = [sys.executable, "-I", "-S", __file__, str(os.getpid()), packages]
    place = "apart" if apart else "below"
    return [*supervisor, place, *(os.fspath(argument) for argument in argv)]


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
        while all(map(_is_alive, owners)):
            time.sleep(_POLL_SECONDS)
    _kill_descendants(os.getpid())


def _is_alive(process: Any) -> bool:
    # Windows has no zombies, and lists every thread of the system to tell a status.
    return bool(process.is_running()) and (sys.platform == "win32" or process.status() != "zombie")


def _join_a_windows_job() -> None:
    """Windows then ends all that we start when we end, orphans included."""
    if sys.platform != "win32":
        return
    import ctypes
    from ctypes.wintypes import DWORD, HANDLE

    windows = ctypes.WinDLL("kernel32")
    windows.CreateJobObjectW.restype = windows.GetCurrentProcess.restype = HANDLE
    job = HANDLE(windows.CreateJobObjectW(None, None))
    limits = (DWORD * 36)()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, whose flags follow two times
    limits[4] = _JOB_KILL_ON_CLOSE | _JOB_BREAKAWAY_OK
    windows.SetInformationJobObject(job, _JOB_EXTENDED_LIMITS, limits, ctypes.sizeof(limits))
    windows.AssignProcessToJobObject(job, HANDLE(windows.GetCurrentProcess()))


def _start(argv: list[str]) -> "subprocess.Popen[bytes]":
    _join_a_windows_job()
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


def _pass_signals_to(pid: int) -> None:
    def pass_on(number: int, _: object) -> None:
        with suppress(ProcessLookupError):
            os.kill(pid, number)

    if sys.platform != "win32":
        signal.signal(signal.SIGTERM, pass_on)
        signal.signal(signal.SIGHUP, pass_on)


def _supervise(owners: set[int], argv: list[str]) -> int:
    """Returns the program's exit code, which is negative for a signal."""
    try:
        child = _start(argv)
    except OSError as error:
        print(f"Cannot start {argv[0]}: {error.strerror}", file=sys.stderr, flush=True)
        return 127
    _pass_signals_to(child.pid)
    threading.Thread(target=_watch, args=(owners,), daemon=True).start()
    code = _wait(child)
    _kill_descendants(os.getpid())
    return code


def _supervise_apart(owners: set[int], argv: list[str]) -> int:
    """The same from an orphan, for which this process stands in."""
    owners = owners | {os.getpid()}
    source, sink = os.pipe()
    if (go_between := os.fork()) == 0:
        if os.fork() == 0:
            signal.signal(signal.SIGINT, lambda *_: None)  # a handler is not inherited
            os.write(sink, b"%d\n" % os.getpid())
            os.write(sink, b"%d\n" % _supervise(owners, argv))
        os._exit(0)
    os.close(sink)
    os.waitpid(go_between, 0)
    with open(source, "rb") as reports:
        _pass_signals_to(int(reports.readline()))
        return int(reports.readline() or -signal.SIGKILL)


def _main(owner: str, packages: str, place: str, *argv: str) -> int:
    sys.path.append(packages)
    owners = {int(owner), os.getppid()}
    if sys.platform == "win32":  # where an interrupt is an event that only the kernel hears
        # Windows gives codes such as 0xC0000005 unsigned, and `_exit` takes them signed.
        return (_supervise(owners, list(argv)) + 2**31) % 2**32 - 2**31
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    code = (_supervise_apart if place == "apart" else _supervise)(owners, list(argv))
    if code < 0:  # die of the same signal
        with suppress(OSError):  # SIGKILL has no handler to reset
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    return code


if __name__ == "__main__":
    os._exit(_main(*sys.argv[1:]))
