"""What only Windows can show. `scripts/wine.sh` runs these on Linux."""

import ctypes
import os
import subprocess
import sys
from unittest import mock

import psutil
import pytest

from antigravity_kernel.core.workspace import Workspace
from antigravity_kernel.errors import UsageError
from antigravity_kernel.system.children import DETACHED, tethered
from antigravity_kernel.system.private_files import write_atomically
from antigravity_kernel.system.shells import find_program
from kernels import is_running, wait_for
from scripted import Call, Stall
from turns import seen, use

pytestmark = pytest.mark.skipif(os.name != "nt", reason="needs Windows or Wine")


def short_name(path):
    buffer = ctypes.create_unicode_buffer(1024)
    assert ctypes.windll.kernel32.GetShortPathNameW(str(path), buffer, len(buffer))
    return buffer.value


def spellings(path):
    text = str(path)
    return [text.upper(), text.replace("\\", "/"), f"\\\\?\\{text}", short_name(path), f"{text}."]


def test_the_gate_knows_a_file_under_each_of_its_names(nb, model, folder):
    files = {"März.txt": "open ✓", "credentials.json": "sealed", "../outside.txt": "sealed"}
    (folder / "private data").mkdir()
    for name, text in (files | {"private data/pay.txt": "sealed"}).items():
        (folder / name).write_text(text, "utf-8")
    nb.run(r"%agent deny view_file 'Private Data\*'")

    def read(path, answers=()):
        calls = [Call("view_file", AbsolutePath=name) for name in spellings(path)]
        return use(nb, model, *calls, answers=answers)[0]

    assert all("open ✓" in each for each in read(folder / "März.txt"))
    assert all("user denied" in each for each in read(folder / "credentials.json", "n" * 5))
    assert all("outside the workspace" in each for each in read(folder.parent / "outside.txt"))
    assert all("policy denies" in each for each in read(folder / "private data/pay.txt"))
    odd = [Call("view_file", AbsolutePath=name) for name in ("credentials.json::$DATA", "NUL")]
    stream, device = use(nb, model, *odd)[0]
    assert "stream" in stream and "device" in device and "sealed" not in model.requests[-1].text


def test_a_share_outside_the_workspace_is_not_even_looked_at(folder):
    workspace = Workspace(folder)
    looking = mock.patch("os.path.realpath", side_effect=AssertionError)
    with looking, pytest.raises(UsageError, match="outside the workspace"):
        workspace.resolve(r"\\host.invalid\share\a.csv")


def test_a_job_from_writing_to_undo(nb, model, folder):
    nb.run("%agent policy allow-all")
    (folder / "Städte.csv").write_bytes("name\r\nKöln\r\n".encode("cp1252"))
    results, _ = use(
        nb,
        model,
        Call("write_to_file", TargetFile=r"out\東京.txt", CodeContent="東京\n", Overwrite=False),
        Call(
            "replace_file_content",
            TargetFile="Städte.csv",
            TargetContent="Köln",
            ReplacementContent="Zürich",
            StartLine=1,
            EndLine=2,
        ),
        Call("grep_search", SearchPath=".", Query="Zürich"),
        Call("find_by_name", SearchDirectory=".", Pattern="*.txt"),
        Call("list_dir", DirectoryPath="out"),
        Call("run_python", code="print('東京' * 2)"),
    )
    assert (folder / "out/東京.txt").read_text("utf-8") == "東京\n", results
    assert (folder / "Städte.csv").read_bytes() == "name\r\nZürich\r\n".encode("cp1252")
    expected = ["Städte.csv", "東京.txt", "東京.txt", "東京東京"]
    assert all(word in text for word, text in zip(expected, results[2:], strict=True)), results
    nb.run("%agent undo")
    assert (folder / "Städte.csv").read_bytes() == "name\r\nKöln\r\n".encode("cp1252")


def test_interrupts_stop_a_turn_and_the_harness_ends_with_the_kernel(nb, model, folder):
    model.script(["So far", Stall()])
    execution = nb.start("Tell me a very long story")
    nb.finish(execution, until=lambda: "So far" in str(execution.data("text/html")))
    nb.interrupt()
    assert nb.finish(execution).error.startswith("KeyboardInterrupt")

    code = "import time\nopen('begun', 'w').close()\nwhile True: time.sleep(0.05)"
    model.script(Call("run_python", code=code))
    execution = nb.start("Please do something slow")
    nb.finish(execution, ["y"], until=(folder / "begun").exists)
    nb.interrupt()
    assert nb.finish(execution).error.startswith("KeyboardInterrupt")

    job = Call("run_command", CommandLine="echo hi", Background=True)
    (_, state), execution = use(nb, model, job, Call("read_job", job=1, wait=30), answers=["y"])
    assert state.startswith("Job 1: ended with code 0") and "echo hi" in seen(execution)
    (harness,) = nb.harnesses()
    nb.process.kill()
    wait_for(lambda: not is_running(harness))


def test_stop_ends_a_sleep():
    code = """
import threading, time
from antigravity_kernel.system.interrupts import interrupt_main_thread
threading.Timer(0.2, interrupt_main_thread).start()
time.sleep(600)"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=60)
    assert b"KeyboardInterrupt" in done.stderr


def test_an_orphan_ends_with_its_program_and_a_crash_keeps_its_code():
    code = """
import os, subprocess, sys
print(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"]).pid, flush=True)
input()
os._exit(0xC0000005 - 2**32)"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(tethered([sys.executable, "-c", code]), **pipes, **DETACHED) as process:
        orphan = psutil.Process(int(process.stdout.readline()))
        process.communicate(b"\n", timeout=60)
    assert process.returncode == 0xC0000005
    wait_for(lambda: not is_running(orphan))


def test_a_program_is_not_taken_from_the_working_folder(tmp_path, folder, monkeypatch):
    for place in (tmp_path, folder):
        (place / "npx.cmd").touch()
    monkeypatch.chdir(folder)
    assert find_program("npx", str(tmp_path)) == str(tmp_path / "npx.cmd")


def test_a_stored_file_is_replaced_once_its_reader_lets_go(tmp_path):
    path = tmp_path / "setup.json"
    path.write_text("old")
    with path.open() as reader, mock.patch("time.sleep", lambda _: reader.close()):
        write_atomically(path, "new\n")
    assert path.read_bytes() == b"new\n"
