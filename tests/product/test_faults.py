"""What goes wrong on our side, and what a user does to a kernel, one fault at a time."""

import shutil
import socket
import subprocess
import sys
import textwrap

import pytest

from kernels import result, typed, wait_for
from scripted import Call, Status

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="they use POSIX programs")

IMPORTS = "import asyncio, os, signal, sys, threading, time\nfrom antigravity_kernel import *\n"


def define(nb, code):
    nb.run(IMPORTS + textwrap.dedent(code))


def goes_on(nb, model):
    """The next prompt is answered, also by the harness's tools."""
    model.script(Call("list_dir", DirectoryPath="."), "Still here.")
    assert "Still here." in nb.run("Are you still there?").text
    assert "output" in model.requests[-1].results[0][1] and not model.refused


def interrupted(nb, model, name):
    """Interrupt a tool once it has made a file of its own name."""
    model.script(Call(name))
    running = nb.start("Please use the tool")
    nb.finish(running, until=(nb.folder / name).exists)
    nb.interrupt()
    return nb.finish(running)


def test_a_missing_or_strange_harness_is_named_and_can_be_mended(start, model, tmp_path):
    program = tmp_path / "localharness"
    nb = start(ANTIGRAVITY_HARNESS_PATH=program)
    assert "ANTIGRAVITY_HARNESS_PATH" in nb.attempt("What is in this folder?").error
    for text in ("#!/bin/sh\nexec cat", "#!/bin/sh\nexec yes", "not a program"):
        program.write_text(text)
        program.chmod(0o755)
        failed = nb.attempt("What is in this folder?")
        assert failed.error.startswith("HarnessError") and "doctor" in failed.error
    assert model.count == 0 and not nb.process.children()
    nb.run("import os; del os.environ['ANTIGRAVITY_HARNESS_PATH']")
    goes_on(nb, model)


def test_a_home_that_cannot_be_written_costs_only_the_saving(start, model, tmp_path):
    blocked = tmp_path / "a file"
    blocked.touch()
    nb = start(HOME=blocked / "home", JUPYTER_DATA_DIR=blocked / "data")
    assert "cannot be saved" in nb.run("What is the first question?").text
    goes_on(nb, model)
    blocked.unlink()
    assert "cannot be saved" not in nb.run("Is there room now?").text
    nb.save()
    nb.restart()
    nb.run("What did I ask?")
    assert len(typed(model.requests[-1])) == 4


def test_a_full_disk_loses_no_turn(start, model, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    # The mount exists for the kernel alone, and goes with it.
    mount = 'mount -t tmpfs -o size=8m tmpfs "$0" && exec "$@"'
    unshare = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, str(disk)]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("it needs a mount namespace")
    nb = start(JUPYTER_DATA_DIR=disk / "data")
    nb._argv[:0] = unshare
    nb.restart(TMPDIR=str(disk))
    nb.run("What is the first question?")
    nb.run(f"!cat /dev/zero > '{disk}/filler'")
    model.script(Call("run_command", CommandLine="echo hello"), "long " * 5000)
    assert "No space left" in nb.run("Is the disk full?", answers=["y"]).text
    assert "hello" in result(model.requests[-1])
    for harness in nb.harnesses():
        harness.kill()
    goes_on(nb, model)
    nb.run(f"!rm '{disk}/filler'")
    assert "No space left" not in nb.run("Is there room now?").text
    nb.run("""
        from antigravity_kernel.notebook.session import notebook_session
        store = notebook_session.running.runtime.store
        saved = store.open(store.listings()[0])
    """)
    assert nb.value("len(saved.path())") == 4


def test_a_proxy_sees_nothing_of_our_loopback_traffic(start, model):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        names = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")
        nb = start(**dict.fromkeys(names, url), NO_PROXY=None)
        lower = {name.lower(): url for name in names}
        nb.run(f"import os; os.environ.update({lower}); os.environ.pop('no_proxy', 0);")
        goes_on(nb, model)
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()


def test_the_conversation_outlasts_what_a_notebook_does_to_its_kernel(start, model, folder):
    (folder / "notes.txt").write_text("tea\n")
    nb = start()
    nb.run("What is the first question?")
    upsets = [
        "import os; os.mkdir('gone'); os.chdir('gone'); os.rmdir('../gone')",
        "os.chdir('/')",
        "%reset -f",
        "%load_ext autoreload\n%autoreload 2",
        "%reload_ext antigravity\n%reload_ext antigravity_kernel",
        "import sys, io; sys.stdout = sys.stderr = io.StringIO()",
    ]
    for upset in upsets:
        nb.run(upset)
        model.script(Call("view_file", AbsolutePath="notes.txt"), "Once only.")
        assert nb.run("What do the notes say?").text.count("Once only.") == 1, upset
        assert "1: tea" in result(model.requests[-1])
    assert len(typed(model.requests[-1])) == 1 + len(upsets) and len(nb.harnesses()) == 1


def test_forks_can_ask_and_leave_the_parent_alone(nb, model):
    model.respond = lambda request: request.prompt.upper()
    # The first cell forks while the kernel is still importing in the background.
    nb.run("""
        import multiprocessing, os, time
        time.sleep(0.3)
        def shout(word):
            from antigravity_kernel import agent
            return agent.ask(word)
        def pooled():
            with multiprocessing.get_context("fork").Pool(2) as pool:
                return pool.map(shout, ["a", "b"])
        first = pooled()
    """)
    assert nb.value("first") == ["A", "B"]
    nb.run("%agent allow run_python")
    model.script(Call("run_python", code="pooled()"))
    nb.run("Please do it in parallel")
    assert result(model.requests[-1]) == "['A', 'B']"
    harnesses = nb.harnesses()
    nb.run("if not (pid := os.fork()): os._exit(0)\nos.waitpid(pid, 0);")
    goes_on(nb, model)
    assert nb.harnesses() == harnesses


def test_capture_takes_the_answer_but_not_the_question(nb, model):
    define(nb, "")
    model.script(Call("run_python", code="print(6 * 7)"), "It is 42.")
    execution = nb.run("%%capture caught\nturn = agent.chat('What is it?')", answers=["y"])
    assert "print(6 * 7)" in execution.asked[0] and not execution.text
    assert result(model.requests[-1]) == "42" and nb.value("turn.answer") == "It is 42."
    goes_on(nb, model)


def test_an_interrupt_stops_the_turn_whatever_the_tool_does(nb, model):
    define(
        nb,
        """
        notes = []
        @tool
        def endless():
            open("endless", "w").close()
            while True: pass
        @tool
        def deaf():
            try:
                open("deaf", "w").close()
                time.sleep(600)
            except KeyboardInterrupt:
                return "nothing happened"
        @tool
        async def awaiting():
            try:
                open("awaiting", "w").close()
                await asyncio.sleep(600)
            finally:
                await asyncio.sleep(0.05)
                print("cleaned up")
        """,
    )
    for name in ("endless", "deaf", "awaiting"):
        before = model.count
        execution = interrupted(nb, model, name)
        assert execution.error == "KeyboardInterrupt: Stopped." and model.count == before + 1
    assert "cleaned up" in execution.text
    nb.run("%agent set turn_timeout 1")  # our own interrupt is swallowed too
    model.script(Call("deaf"))
    assert "limit of 1 s" in nb.attempt("Please use the tool").error
    nb.run("%agent set turn_timeout 0")
    (nb.folder / "endless").unlink()
    assert interrupted(nb, model, "endless").error.startswith("KeyboardInterrupt")
    goes_on(nb, model)


def test_an_interrupt_waits_until_our_own_state_is_in_order(nb, model):
    define(
        nb,
        """
        from antigravity_kernel.notebook import page_turns
        from antigravity_kernel.notebook.context import tracker
        from antigravity_kernel.display import cell_view
        def interrupt_in(owner, name, then=lambda: None):
            original = getattr(owner, name)
            def twice(*arguments):
                setattr(owner, name, original)
                signal.raise_signal(signal.SIGINT), signal.raise_signal(signal.SIGINT), then()
                return original(*arguments)
            setattr(owner, name, twice)
        """,
    )
    for place in (
        "tracker.ContextTracker, 'snapshot'",
        "tracker.ContextTracker, 'snapshot', threading.Event().wait",
    ):
        nb.run(f"interrupt_in({place})")  # the second would wait for ever
        assert nb.attempt("Is this one sent?").error == "KeyboardInterrupt: Stopped."
    assert model.count == 0
    for place in ("cell_view.CellView, 'close'", "page_turns.PageTurns, 'end'"):
        nb.run(f"interrupt_in({place})")
        model.script("The whole answer.")
        execution = nb.attempt("Is this one kept?")
        assert execution.error.startswith("KeyboardInterrupt") and "whole answer" in execution.text
    goes_on(nb, model)
    assert len(typed(model.requests[-1])) == 3


def test_a_turn_is_kept_when_an_interrupt_hides_its_cell_s_start_or_end(nb, model):
    define(
        nb,
        """
        def miss(event, after):
            callbacks = get_ipython().events.callbacks[event]
            place = next(n for n, each in enumerate(callbacks) if "CellLog" in repr(each))
            ours, calls = callbacks[place], iter(range(99))
            callbacks[place] = lambda info: next(calls) == after or ours(info)
        """,
    )
    nb.run("miss('pre_run_cell', after=0)")
    nb.run("Is this one kept?")
    nb.run("miss('post_run_cell', after=1)")
    nb.run("And is this one?")
    nb.run("What did I ask?")
    assert len(typed(model.requests[-1])) == 3


def test_a_cancel_or_an_interrupt_withdraws_a_typed_approval(nb, model, folder):
    define(
        nb,
        """
        def cancel_when_told():
            while not os.path.exists("cancel"): time.sleep(0.01)
            agent.cancel()
        threading.Thread(target=cancel_when_told).start()
        """,
    )
    for withdraw in ((folder / "cancel").touch, nb.interrupt):
        model.script([Call("run_command", CommandLine=f"touch {name}") for name in "ab"])
        execution = nb.attempt("Please make two files", answers=["y", withdraw])
        assert "stopped" in execution.text and not (folder / "b").exists()
    nb.client.input("y")  # too late, and no answer to the next question
    model.script(Call("run_command", CommandLine="touch b"))
    nb.run("Please try it again", answers=["n"])
    assert (folder / "a").exists() and not (folder / "b").exists()
    goes_on(nb, model)


def test_a_flood_of_output_is_cut_for_the_model(nb, model):
    nb.run("%agent allow run_python run_command")
    flood = "for _ in range(100): print('x' * 1_000_000)\nprint('the end')"
    command = "head -c 1000000 /dev/zero | tr '\\0' x | fold -w 100000"
    model.script([Call("run_python", code=flood), Call("run_command", CommandLine=command)])
    nb.run("Please print a great deal")
    assert result(model.requests[-1]).endswith("the end") and "xxx" in result(model.requests[-1], 1)
    assert len(model.requests[-1].raw) < 100_000
    goes_on(nb, model)


def test_a_frozen_harness_is_replaced_and_a_rate_limit_counts_down(nb, model):
    nb.run("What is the first question?")
    (frozen,) = nb.harnesses()
    frozen.suspend()
    goes_on(nb, model)
    wait_for(lambda: frozen not in nb.harnesses())
    model.script(Status(429, delay=2), "Through.")
    waiting = nb.start("Is there a queue?")
    nb.finish(waiting, until=lambda: "Trying again in" in str(waiting.outputs))
    assert not waiting.reply and "Through." in nb.finish(waiting).text


def test_an_interrupt_after_the_turn_costs_neither_the_reply_nor_the_next_interrupt(nb, model):
    define(
        nb,
        """
        kernel = get_ipython().kernel
        def late(*arguments):
            del kernel.finish_metadata
            signal.raise_signal(signal.SIGINT)
            return kernel.finish_metadata(*arguments)
        agent.on("post_turn")(lambda turn: setattr(kernel, "finish_metadata", late));
        """,
    )
    assert nb.run("Is this one answered?").reply["status"] == "ok"
    assert nb.attempt("signal.raise_signal(signal.SIGINT)").error.startswith("KeyboardInterrupt")
