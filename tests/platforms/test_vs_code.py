"""A kernel as VS Code starts, interrupts and addresses it."""

import base64
import json
import os
import re
import signal
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import kernels
from kernels import KERNELSPEC, is_running, result, wait_for
from scripted import Call
from turns import use

# As Node and most servers do, it ends at an interrupt whatever it inherited.
SERVER = """
import os, signal, sys, time
signal.signal(signal.SIGINT, lambda *_: sys.exit())
signal.pthread_sigmask(signal.SIG_SETMASK, [])
print(os.getpid(), file=open("pid", "w"), flush=True)
time.sleep(600)
"""


def uri(handle):
    """A cell's handle counts up as cells are made, from the top of the file when it is opened."""
    scheme = base64.b64encode(b"file").decode().replace("=", "%3D")
    return f"vscode-notebook-cell:/work/notebook.ipynb#W{handle}s{scheme}"


def save(nb, *sources):
    """The file has ids of its own, which no request carries."""
    cells = [
        {"id": f"saved{n}", "cell_type": "code", "source": source, "outputs": []}
        for n, source in enumerate(sources)
    ]
    nb.path.write_text(json.dumps({"cells": cells, "nbformat": 4, "nbformat_minor": 5}))


def test_it_takes_our_kernelspec_for_ipykernel_s_and_the_released_one_still_starts(
    start, model, monkeypatch
):
    argv = KERNELSPEC["argv"]
    assert "ipykernel" in argv[argv.index("-m") + 1] and "interrupt_mode" not in KERNELSPEC
    # It also rewrites the last option.
    released = ["python", "-P", "-m", "antigravity_kernel.kernel", "--f={connection_file}"]
    for each in (released, [*argv[:-2], released[-1]]):
        monkeypatch.setitem(kernels.KERNELSPEC, "argv", each)
        model.script("Still here.")
        assert "Still here." in start().run("Are you there, after all this time?").text


@pytest.mark.skipif(os.name == "nt", reason="there it sets an event, as Jupyter does")
def test_an_interrupt_of_every_descendant_stops_the_cell_alone(nb, model, folder):
    (folder / "server.py").write_text(SERVER)
    shop = Path(__file__).parents[1] / "mcp_server.py"
    nb.run(f"%agent mcp add shop {sys.executable} {shop}")
    nb.run("%agent policy allow-all")
    job = Call("run_command", CommandLine=f"{sys.executable} server.py", Background=True)
    (_, shop_pid), _ = use(nb, model, job, Call("shop__pid"))
    job_pid = wait_for(lambda: (folder / "pid").exists() and (folder / "pid").read_text())
    spared = [psutil.Process(int(job_pid)), psutil.Process(int(shop_pid)), *nb.harnesses()]

    execution = nb.start("import time; print('asleep', flush=True); time.sleep(600)")
    nb.finish(execution, until=lambda: "asleep" in execution.text)
    for process in [*nb.process.children(recursive=True), nb.process]:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(signal.SIGINT)
    assert nb.finish(execution).error.startswith("KeyboardInterrupt")

    (state, again), _ = use(nb, model, Call("read_job", job=1, wait=1), Call("shop__pid"))
    assert state.startswith("Job 1: running") and again == shop_pid
    own = f"{sys.executable} -c 'import signal; signal.raise_signal(signal.SIGINT)'"
    assert "KeyboardInterrupt" in use(nb, model, Call("run_command", CommandLine=own))[0][0]
    assert len(spared) == 3 and all(map(is_running, spared))
    nb.process.kill()
    wait_for(lambda: not any(map(is_running, spared)))


def listed(nb, model, prompt, handle):
    model.script(Call("read_notebook"), "Listed.")
    nb.run(prompt, uri(handle))
    cells = re.findall(r"--- (\S+) (\(.*\))\n(.*)", result(model.requests[-1]))
    assert len({name for name, _, _ in cells}) == len(cells)
    return [f"{state.replace(' in this kernel', '')}: {line.strip()}" for _, state, line in cells]


def run_unseen(nb, code):
    nb.client.execute(code, store_history=False, stop_on_error=False, reply=True, timeout=60)


def test_cells_are_listed_once_and_in_place_through_edits_and_saves(start, model):
    nb = start(notebook=None)
    nb.path = nb.folder / "notebook.ipynb"
    ask = "Which cells do you see here?"
    save(nb, "a = 1\r\nb = 2", "a += 1", "print(a)", "a += 1", ask, "later = 0")
    run_unseen(nb, f"__vsc_ipynb_file__ = {str(nb.path)!r}")
    nb.run("a = 1\nb = 2", uri(0))
    nb.run("import math", uri(2))  # rewritten, and not saved
    nb.run("a += 1", uri(3))  # the second of two
    run_unseen(nb, "_VSCODE_variables()")
    assert "_VSCODE" not in nb.attempt("%agent fix", "fix").text and not model.requests
    nb.run("a += 1", uri(3), deletedCells=["fix"])
    above = ["(code): a = 1", "(code, not run): a += 1", "(code): import math", "(code): a += 1"]
    below = "(code, not run): later = 0"
    assert listed(nb, model, ask, 4) == [*above, f"(the running cell): {ask}", below]

    # Before this kernel, a cell was put in and saved, so the numbers no longer tell the places.
    save(nb, "new = 1", "a = 1", ask)
    nb.restart()
    run_unseen(nb, f"__vsc_ipynb_file__ = {str(nb.path)!r}")
    nb.run("a = 1", uri(0))
    nb.run("new = 1", uri(2))
    assert listed(nb, model, ask, 1) == [
        "(code): new = 1",
        "(code): a = 1",
        f"(the running cell): {ask}",
    ]

    save(nb, "a = 1", ask, "later = 0")
    nb.restart()
    run_unseen(nb, f"__vsc_ipynb_file__ = {str(nb.path)!r}")
    edited = "Which cells do you see here, and why?"
    assert listed(nb, model, edited, 1) == [
        "(code, not run): a = 1",
        f"(the running cell): {edited}",
        below,
    ]
