"""What a page is sent while code is written and runs, and after a stop."""

import shlex
import sys

import pytest

from display.client import text_of
from kernels import result
from scripted import Call, Chunks, Stall
from turns import use


def page(execution):
    return text_of("".join(execution.data("text/html")))


def stop_at(nb, prompt, *texts):
    """Interrupt once the page has all of the texts."""
    execution = nb.start(prompt)
    nb.finish(execution, until=lambda: all(text in page(execution) for text in texts))
    assert not execution.reply, execution
    nb.interrupt()
    return nb.finish(execution)


def test_output_streams_and_is_kept_after_a_stop(nb, model):
    nb.run("%agent allow run_command\n%agent allow run_python")
    code = "import time; print('so far'.upper()); time.sleep(600)"
    command = shlex.join([sys.executable, "-I", "-c", code])  # it holds a line back from a pipe
    for call in Call("run_command", CommandLine=command), Call("run_python", code=code):
        model.script(call, "Yes.")
        stopped = stop_at(nb, "%%agent\nRun it", "SO FAR", "Working · ")
        assert stopped.error == "KeyboardInterrupt: Stopped."
        assert "OutputSO FAR" in page(stopped) and page(stopped).lower().count("stopped") == 1
        nb.run("%%agent\nDid it start?")
        assert "Its output until then:\\nSO FAR" in str(model.requests[-1].body)


def test_a_command_meets_no_sign_of_being_copied(nb, model):
    nb.run("%agent allow run_command")
    commands = [
        "pgrep -fc a-name-of-its-own",
        "test -t 1 && yes | head -1; echo \"'$ANTIGRAVITY_COMMAND'\"",
        "(trap '' HUP; while echo; do sleep 0.01; done) & exit 3",
        "seq 100000",
    ]
    results, execution = use(nb, model, *(Call("run_command", CommandLine=c) for c in commands))
    assert results[0].endswith("Output:\n0") and results[1].endswith("Output:\ny\n''")
    assert "code 3" in results[2] and "Exit code 3." in page(execution)
    assert "Output1\n2\n3\n" in page(execution) and "99999\n100000" in page(execution)


def test_no_words_for_the_model_reach_the_page(nb, model):
    nb.run("%agent allow run_command\n%agent set command_timeout 0.5\n%agent deny list_dir")
    calls = [
        Call("run_command", CommandLine="sleep 60"),
        Call("run_command", CommandLine="true"),
        Call("list_dir", DirectoryPath="."),
        Call("view_file", AbsolutePath="/outside.txt"),
        Call("run_python", code="1"),
    ]
    _, execution = use(nb, model, *calls, answers=["n too slow"])
    shown = page(execution)
    assert "do not retry" in result(model.requests[-1]) and "ended after 0.5 s" in shown
    assert "Your reason: too slow" in shown and "Your rule: deny list_dir" in shown
    for words in ("retry", "The user", "Stdout", "exited"):
        assert words not in shown


@pytest.mark.parametrize("lightweight", ["off", "on"])
def test_code_shows_as_it_is_written(start, model, lightweight):
    nb = start("openai", ANTIGRAVITY_LIGHTWEIGHT=lightweight)
    code = "total = 6 * 7\nprint(total)"
    written = (
        Chunks(["```py", "thon\n", code]) if lightweight == "on" else Call("run_python", code=code)
    )
    model.script([written, Stall()])
    stopped = stop_at(nb, "%%agent\nWork it out", "run_python  writing", code)
    assert "writing" not in page(stopped)
