"""Prompts in a real kernel, through the real harness."""

import itertools
import os
import signal
import socket
import threading

import psutil
import pytest

from kernels import is_running, result, typed, wait_for
from scripted import Call, Chunks, Empty, Stall, Think


@pytest.mark.parametrize("service", ["gemini", "openai"])
def test_prose_is_answered_and_the_conversation_goes_on(start, model, service):
    nb = start(service)
    model.script([Think("Let me see."), "Paris."], "About two million.")
    assert "Paris." in nb.run("What is the capital of France?").text
    harness = nb.harnesses()
    assert "two million" in nb.run("How many people live there?").text
    assert typed(model.requests[-1]) == [
        "What is the capital of France?",
        "How many people live there?",
    ]
    assert "Paris." in model.requests[-1].text
    assert nb.harnesses() == harness and len(harness) == 1
    nb.run("from antigravity_kernel import agent")
    assert nb.value("agent.history[0].thoughts") == "Let me see."
    assert not model.refused


def test_python_stays_python(nb, model):
    assert nb.run("import asyncio\nawait asyncio.sleep(0)\nx = 6 * 7\nx").text == "42"
    assert nb.attempt("for i in range(3)\n    print(i)").error.startswith("SyntaxError")
    assert nb.attempt("xx").error.startswith("NameError")
    assert nb.run("x?").reply["payload"][0]["source"] == "page"
    assert nb.attempt("%%time\nplot the sales by month please").error.startswith("SyntaxError")
    assert "asyncio.sleep" in nb.complete("asyncio.sle")
    assert nb.run("import matplotlib.pyplot as plt\nplt.plot([1, 2]);").data("image/png")
    info = nb.client.kernel_info(reply=True)["content"]
    if info.keys() & {"debugger", "supported_features"}:  # ipykernel 6.29 announces neither
        assert info.get("debugger") or "debugger" in info["supported_features"]
    assert model.count == 0


def test_commands_need_no_percent_sign_and_prompts_are_not_taken_for_them(nb, model, folder):
    (folder / "data").mkdir()
    (folder / "data" / "trips.csv").write_text("x")
    nb.run("cd data")
    assert "data" in nb.run("pwd").text
    assert "trips.csv" in nb.run("ls").text
    assert "trips.csv" in nb.run("# python\nls").text
    assert "pip" in nb.run("pip --version").text
    assert nb.attempt("# python\nstill broken").error.startswith("SyntaxError")
    assert "put %%agent" in nb.attempt("df summary").text
    assert model.count == 0
    prompts = ["load the data", "save as csv", "rm trips.csv from the list", "outliers?"]
    for prompt in prompts:
        nb.run(prompt)
    assert typed(model.requests[-1]) == prompts and (folder / "data" / "trips.csv").exists()


def test_a_prompt_is_sent_as_it_was_typed(nb, model):
    nb.run("x = 1")
    text = "Explain {x} and $x and C:\\new\\table 🙂\n>>> 1 + 1\n    indented"
    nb.run(text)
    nb.run(f"\n%%agent\r\n{text}")
    nb.run("%%agent\n>>> 2 + 2\n4")
    nb.run("from antigravity_kernel import agent\nagent.chat('lone \\ud800 surrogate');")
    assert typed(model.requests[-1])[:3] == [text, text, ">>> 2 + 2\n4"]
    assert typed(model.requests[-1])[3].endswith(" surrogate")
    assert "The prompt is empty" in nb.attempt("agent.chat('  ')").error
    assert "limit of 4,000,000" in nb.attempt("agent.chat('a' * 4_000_001)").error
    assert model.count == 4


@pytest.mark.parametrize("name", ["antigravity", "antigravity_kernel"])
def test_the_extension_loads_in_a_python_kernel(start, model, name):
    nb = start(python=True)
    nb.run("earlier = 5")
    nb.run(f"%load_ext {name}")
    wait_for(nb.harnesses)  # before any prompt
    assert "ok" in nb.run("%%agent\nhello").text
    assert "earlier = 5" in model.requests[0].prompt
    nb.run(f"%reload_ext {name}")
    nb.run("%%agent\nagain")
    assert typed(model.requests[-1]) == ["hello", "again"]
    assert nb.attempt("What is this, then").error.startswith(("SyntaxError", "NameError"))


def test_commands_complete_and_explain_themselves(nb, folder):
    nb.run("sales = 1")
    (folder / "report.txt").write_text("x")
    assert nb.complete("%agent sta") == ["%agent status"]
    assert nb.complete("%agent allow run_co") == ["%agent allow run_command"]
    assert nb.complete("%agent set thinking h") == ["%agent set thinking high"]
    assert nb.complete("%%agent --sch") == ["%%agent --schema"]
    assert nb.complete("What is the mean of @sal") == ["What is the mean of @sales"]
    for start in ("@", "what's in @"):
        offered = {each.removeprefix(start) for each in nb.complete(start)}
        assert offered >= {"sales", "report.txt"} and len(offered) < 5
    assert "@property" in nb.complete("@prop")
    assert "start the cell with %%agent" in nb.attempt("%agent how many rows?").error
    assert nb.complete("%%agent\nread @rep") == ["%%agent\nread @report.txt"]
    assert "%agent allow TOOL" in nb.run("%agent help").text
    assert "%agent undo" in nb.run("/help").text
    assert "gemini-3.8-flash" in nb.run("%agent status").text
    assert "run_command" in nb.run("%agent tools").text
    assert "Did you mean 'status'" in nb.attempt("%agent stauts").error
    assert "%agent allow TOOL" in nb.attempt("%agent allow").error
    assert "Did you mean 'run_command'" in nb.attempt("%agent deny run_comand").error
    assert "Did you mean '--schema'" in nb.attempt("%%agent --shema int\nhi").error
    assert "/help" in nb.attempt("/hlep").error


def test_setup_mistakes_name_the_cause_and_lose_nothing(start, model):
    nb = start(GEMINI_API_KEY=None, headless=True)
    failed = nb.attempt("Say hello to me please")
    assert "GEMINI_API_KEY" in failed.error and len(failed.reply["traceback"]) == 1
    nb.run("import os\nos.environ['GEMINI_API_KEY'] = 'a-wrong-key-123456'")
    error = nb.attempt("Say hello to me please").error
    assert "GEMINI_API_KEY" in error and "a-wrong-key" not in error
    nb.run(f"os.environ['GEMINI_API_KEY'] = {model.key!r}\n%agent model gemini-nope")
    assert "gemini-nope" in nb.attempt("Say hello to me please").error
    with socket.socket() as reserved:  # ours, and not listening
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        nb.run(f"%agent unset model\n%agent set gemini_base_url http://{address}")
        assert address in nb.attempt("Say hello to me please").error
    nb.run("%agent unset gemini_base_url")
    model.script(*[Empty()] * 3)
    assert "empty reply" in nb.attempt("Say hello to me please").error
    assert model.count == 3
    nb.run("Say hello to me once more")
    assert typed(model.requests[-1]) == ["Say hello to me once more"]
    assert model.key not in model.requests[-1].text


def test_an_interrupt_keeps_the_partial_answer_and_the_next_prompt_works(nb, model):
    model.script([Chunks(["The first half"]), Stall(threading.Event())])
    running = nb.start("Tell me a long story")
    nb.finish(running, until=lambda: "first half" in str(running.outputs))
    nb.interrupt()
    nb.finish(running)
    assert running.error.startswith("KeyboardInterrupt") and "The first half" in running.text
    nb.run("go on")
    assert "The first half\n[Stopped by the user.]" in model.requests[-1].text


def test_an_interrupt_ends_a_running_command(nb, model, folder):
    nb.run("%agent allow run_command")
    model.script(Call("run_command", CommandLine="echo $$ > pid.tmp; mv pid.tmp pid; sleep 600"))
    running = nb.start("Run the slow thing for me")
    nb.finish(running, until=(folder / "pid").exists)
    command = psutil.Process(int((folder / "pid").read_text()))
    nb.interrupt()
    assert nb.finish(running).error.startswith("KeyboardInterrupt")
    wait_for(lambda: not is_running(command))
    model.script(Call("run_command", CommandLine="echo fine"), "Done.")
    nb.run("Now run a quick one")
    assert "fine" in result(model.requests[-1])


def test_nothing_outlives_a_killed_kernel(nb, model, folder):
    nb.run("%agent allow run_command")
    model.script(Call("run_command", CommandLine="touch started; sleep 600"))
    nb.finish(nb.start("Run the slow thing for me"), until=(folder / "started").exists)
    family = nb.process.children(recursive=True)
    assert len(family) >= 3
    os.kill(nb.process.pid, signal.SIGKILL)
    wait_for(lambda: not any(map(is_running, family)))


def test_the_conversation_survives_its_harness(nb, model):
    nb.run("Remember the number seven")
    nb.harnesses()[0].kill()
    nb.run("Which number was it?")
    assert typed(model.requests[-1]) == ["Remember the number seven", "Which number was it?"]


def test_an_idle_kernel_gives_its_harness_back(start, model):
    nb = start(ANTIGRAVITY_IDLE_TIMEOUT="0.5")
    nb.run("Remember the number seven")
    wait_for(lambda: not nb.harnesses())
    nb.run("Which number was it?")
    assert len(model.requests[-1].prompts) == 2


def test_the_start_of_each_request_is_the_same_bytes(nb, model):
    nb.run("What is one plus one?")
    nb.run("x = 1")
    nb.harnesses()[0].kill()
    nb.run("And what is two plus two?")
    first, second = (request.body for request in model.requests)
    assert first | {"contents": 0} == second | {"contents": 0}
    pairs = zip(*(request.raw for request in model.requests), strict=False)
    shared = bytes(a for a, _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))
    assert b"What is one plus one?" in shared and b"run_python" in shared
    assert len(model.requests[0].raw) < 25_000
