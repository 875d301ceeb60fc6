import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from antigravity_kernel.system.children import DETACHED, kill_tree, tethered

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux hands orphans over")

# Prints its own id and that of a child in another session.
FAMILY = """
import os, subprocess, sys, time
sleep = [sys.executable, "-c", "import time; time.sleep(100)"]
print(os.getpid(), subprocess.Popen(sleep, start_new_session=True).pid, flush=True)
time.sleep(100)
"""
KERNEL = f"""
import os, signal, subprocess, sys, threading, time
from antigravity_kernel.system.children import DETACHED, tethered
signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))
argv = tethered([sys.executable, "-c", {FAMILY!r}])
options = dict(DETACHED, stdout=sys.stdout)
starter = threading.Thread(target=subprocess.Popen, args=(argv,), kwargs=options)
starter.start()
starter.join()
if input() == "fork":
    print(os.fork() or time.sleep(100), flush=True)
time.sleep(100)
"""


def apart(argv):
    return tethered(argv, apart=True)


@pytest.fixture
def start():
    started = []

    def start(code, wrap=tethered):
        argv = wrap([sys.executable, "-c", code])
        pipe = subprocess.PIPE
        started.append(subprocess.Popen(argv, stdin=pipe, stdout=pipe, bufsize=0, **DETACHED))
        return started[-1]

    yield start
    for process in started:
        if process.poll() is None:
            kill_tree(process.pid)
        with process:
            pass


def announced(process):
    return [psutil.Process(int(pid)) for pid in process.stdout.readline().split()]


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def all_end(processes):
    assert processes
    for _ in range(1000):
        if not any(map(alive, processes)):
            return True
        time.sleep(0.02)
    return False


@pytest.mark.parametrize("wrap", [tethered, apart])
def test_streams_arguments_and_exit_code_pass_through(wrap):
    code = "import sys; print(input(), sys.argv[1]); print('no', file=sys.stderr); sys.exit(7)"
    argv = wrap([sys.executable, "-c", code, "-a b"])
    done = subprocess.run(argv, input="hi\n", capture_output=True, text=True, **DETACHED)
    assert (done.stdout, done.stderr, done.returncode) == ("hi -a b\n", "no\n", 7)


def test_a_missing_program_is_named():
    done = subprocess.run(tethered(["no-such-program"]), capture_output=True, text=True)
    assert done.returncode == 127
    assert "no-such-program" in done.stderr


def test_the_tree_dies_with_a_killed_kernel(start):
    kernel = start(KERNEL, wrap=list)
    family = announced(kernel)
    supervisor = family[0].parent()
    kernel.kill()
    assert all_end([*family, supervisor])


@posix
def test_a_fork_of_the_kernel_does_not_keep_the_tree_alive(start):
    kernel = start(KERNEL, wrap=list)
    family = announced(kernel)
    kernel.stdin.write(b"fork\n")
    [fork] = announced(kernel)
    kernel.kill()
    try:
        assert all_end(family)
    finally:
        fork.kill()


@posix
def test_the_kernels_interrupt_does_not_reach_the_tree(start):
    kernel = start(KERNEL, wrap=list)
    family = announced(kernel)
    os.killpg(kernel.pid, signal.SIGINT)
    assert kernel.stdout.readline() == b"interrupted\n"
    assert all(alive(p) and os.getpgid(p.pid) != kernel.pid for p in family)


def test_the_tree_dies_with_a_go_between_that_ran_the_command_line(start):
    argv = tethered([sys.executable, "-c", FAMILY])
    go_between = start(f"import subprocess; subprocess.run({argv!r})", wrap=list)
    family = announced(go_between)
    go_between.kill()
    assert all_end(family)


@linux
@pytest.mark.parametrize("wrap", [tethered, apart])
def test_what_a_killed_program_leaves_behind_dies_too(start, wrap):
    process = start(FAMILY, wrap)
    program, orphan = announced(process)
    program.kill()
    assert process.wait() == -signal.SIGKILL
    assert all_end([orphan])


@posix
@pytest.mark.parametrize("wrap", [tethered, apart])
def test_terminate_reaches_the_program(start, wrap):
    process = start(
        "import signal, sys, time; signal.signal(signal.SIGTERM, lambda *_: sys.exit(5));"
        "print(flush=True); time.sleep(100)",
        wrap,
    )
    process.stdout.readline()
    process.terminate()
    assert process.wait() == 5


@pytest.mark.parametrize("wrap", [tethered, apart, list])
def test_kill_tree_ends_every_descendant_and_can_be_repeated(start, wrap):
    process = start(FAMILY, wrap)
    family = announced(process)
    kill_tree(process.pid)
    assert process.wait() != 0
    assert all_end(family)
    kill_tree(process.pid)
