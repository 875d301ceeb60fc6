"""Runs a command on a terminal of its own, and writes what it prints to two places.

    ANTIGRAVITY_COMMAND=COMMAND python -I -S output_copier.py NAMED_PIPE SHELL

Through `tee`, the command would see a pipe, and hold its output back until a buffer is full. The
command is not among the arguments, where its own `pgrep -f` or `pkill -f` would find us.
"""

import os
import select
import signal
import sys
import termios

_POLL_SECONDS = 0.05
_CHUNK_BYTES = 2**16
_LAST_PIECES = 64  # a terminal holds less than this many reads give


def _start(argv: list[str]) -> tuple[int, int]:
    """The program's process id, and the descriptor from which its output is read."""
    ours, theirs = os.openpty()
    modes = termios.tcgetattr(theirs)
    modes[1] &= ~termios.OPOST  # our own terminal turns each "\n" into "\r\n" already
    termios.tcsetattr(theirs, termios.TCSANOW, modes)
    if os.isatty(1):
        termios.tcsetwinsize(theirs, termios.tcgetwinsize(1))
    redirections = [(os.POSIX_SPAWN_DUP2, theirs, 1), (os.POSIX_SPAWN_DUP2, theirs, 2)]
    ignored = (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT)  # by Python, and by the harness
    pid = os.posix_spawnp(argv[0], argv, os.environ, file_actions=redirections, setsigdef=ignored)
    os.close(theirs)
    return pid, ours


def _copy(source: int, targets: list[int], patience: float) -> bool:
    """Copy one piece, if one comes in time. False once nothing holds the terminal open."""
    if not select.select([source], [], [], patience)[0]:
        return True
    try:
        piece = os.read(source, _CHUNK_BYTES)
    except OSError:  # Linux's way to say that it has ended
        return False
    for target in targets:
        rest = piece
        while rest:
            rest = rest[os.write(target, rest) :]
    return bool(piece)


def _run(pipe: str, argv: list[str]) -> int:
    targets = [os.open(pipe, os.O_WRONLY), 1]
    pid, output = _start(argv)
    while _copy(output, targets, _POLL_SECONDS):
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:  # what it left in the background may print for ever, so take only what is there
            for _ in range(_LAST_PIECES):
                _copy(output, targets, 0)
            break
    else:
        _, status = os.waitpid(pid, 0)
    code = os.waitstatus_to_exitcode(status)
    return 128 - code if code < 0 else code  # as a shell reports a signal


if __name__ == "__main__":
    os._exit(_run(sys.argv[1], [sys.argv[2], "-c", os.environ.pop("ANTIGRAVITY_COMMAND")]))
