"""Triggers, in a real kernel and in JupyterLab."""

import queue
import threading
from contextlib import suppress

from browser import Notebook, Server, chromium
from kernels import result, wait_for
from scripted import Call, Stall, Status

IMPORT = "from antigravity_kernel import agent, tool\nimport asyncio, time\n"


def shows(nb, execution, text):
    """Wait until the trigger's output, in the cell that set it up, has this text."""
    output = next(each for each in execution.outputs if "Trigger" in str(each))

    def updated():
        with suppress(queue.Empty):
            content = nb.client.get_iopub_msg(timeout=0.05)["content"]
            if content.get("transient") == output["transient"]:
                output.update(content)
        return text in output["data"]["text/plain"]

    wait_for(updated)
    return output["data"]["text/plain"]


def test_a_timer_reports_in_its_cell_up_to_its_limit(nb, model):
    model.respond = lambda request: f"Report {model.count}."
    nb.run(IMPORT + "loss = 0.125")
    setup = nb.run("timer = agent.every(0.01, 'Has @loss fallen?', limit=7)")
    text = shows(nb, setup, "reached its limit of 7 turns")
    assert len(model.requests) == 7 and text.count("Report") == 5 and len(setup.outputs) == 1
    first, second = model.requests[:2]
    assert "0.125" in first.prompt and "Your last report was:\nReport" in second.prompt
    assert not {"ask_question", "propose_cell"} & first.tools.keys()
    assert nb.value("timer.last.answer") in text and nb.value("agent.history") == []
    for bad in ("every(0, 'x')", "every(1, '')", "every(1, 'x', limit=0)", "watch('no/such', 'x')"):
        assert nb.attempt(f"agent.{bad}").error.startswith("UsageError")


def test_running_a_cell_again_or_deleting_it_ends_its_triggers(nb):
    nb.run(IMPORT)
    nb.run("old = agent.every(900, 'First wording')", "cell")
    nb.run("new = agent.every(900, 'Second wording')", "cell")
    for _ in range(2):
        nb.run("other = agent.trigger('Another')")
    assert nb.value("(old.state, new.state)") == ("stopped", "waiting")
    listing = nb.run("%agent triggers").text
    assert "First" not in listing and listing.count("Second") == listing.count("Another") == 1
    nb.run("%agent triggers stop 4", deletedCells=["cell"])
    assert nb.value("(new.state, other.state)") == ("stopped", "stopped")
    assert "has stopped" in nb.attempt("other.fire()").error


def test_firings_wait_for_the_running_cell_and_do_not_pile_up(nb, model):
    nb.run(IMPORT + "busy, seen = False, []\n@tool\ndef look(): seen.append(busy); print('peek')")
    setup = nb.run("""
        async def check(messages):
            await asyncio.sleep(0)
            seen.append((busy, messages))
            return "Look at it"
        alarm = agent.trigger(check)
    """)
    asked = threading.Event()
    model.script([Stall(asked), Call("look")], "All well.")
    nb.run(
        "busy = True\nfor n in range(3):\n alarm.fire(n); await asyncio.sleep(0.2)\nbusy = False"
    )
    wait_for(lambda: model.requests)
    # A cell that starts in the middle of a firing runs at once, and the tool waits for it.
    cell = nb.start("busy = True\nprint('in', flush=True)\nawait asyncio.sleep(0.7)\nbusy = False")
    nb.finish(cell, until=lambda: cell.text)
    asked.set()
    assert nb.finish(cell).text.strip() == "in"
    assert "peek" in shows(nb, setup, "All well.")
    assert nb.value("seen") == [(False, [0, 1, 2]), False] and len(model.requests) == 2


def test_a_watch_names_what_changed_and_ignores_its_own_writing(nb, model, folder):
    (folder / "old.csv").write_text("a")
    nb.run(IMPORT + "agent.allow('write_to_file'); secret_plan = 'CLASSIFIED'")
    model.script(Call("write_to_file", TargetFile="report.md", CodeContent="fine"), "One.", "Two.")
    setup = nb.run("agent.watch('.', 'Check the files')")
    (folder / "@secret_plan").write_text("b")
    shows(nb, setup, "One.")
    assert model.requests[0].prompt.endswith("These changed:\n- @secret_plan")
    assert "CLASSIFIED" not in model.requests[0].text and (folder / "report.md").exists()
    nb.save()
    (folder / "old.csv").unlink()
    shows(nb, setup, "Two.")
    assert model.requests[-1].prompt.endswith("These changed:\n- old.csv")


def test_a_trigger_never_waits_for_anyone_and_gives_up_on_failures(nb, model):
    nb.run(IMPORT)
    model.script(
        Call("run_python", code="ran = 1"), Status(400), Call("run_python", code="ran = 1")
    )
    text = shows(nb, nb.run("agent.every(0.01, 'Do it')"), "stopped after 3 failures")
    assert "%agent allow run_python" in text and not nb.value("'ran' in globals()")

    model.respond = lambda request: Call("run_python", code="ran = 1")
    setup = nb.run("""
        import sys
        steps = iter([input, lambda: agent.ask("Do it", tools=["run_python"]), sys.exit])
        agent.every(0.01, lambda: next(steps)())
    """)
    text = shows(nb, setup, "stopped after 3 failures")
    assert all(
        cause in text for cause in ("StdinNotImplemented", "nobody can answer", "SystemExit")
    )

    nb.run("stuck = agent.every(0.01, lambda: open('stuck', 'w') and time.sleep(600))")
    wait_for((nb.folder / "stuck").exists)
    nb.interrupt()
    assert nb.value("stuck.state") == "stopped"


def test_a_trigger_leaves_undo_and_replay_alone(nb, model):
    nb.run(IMPORT + "agent.allow('run_python')\nalarm = agent.trigger('Report')")
    model.script(
        Call("run_python", code="x = 1"), "Made.", Call("run_python", code="x + 1"), "Two."
    )
    nb.run("Please make x")
    nb.value("alarm.fire()")
    wait_for(lambda: nb.value("alarm.last is not None"))
    assert result(model.requests[-1]) == "2" and "Please make x" not in model.requests[-1].text
    assert nb.value("len(agent.history)") == 1

    nb.value("get_ipython().run_line_magic('agent', 'undo')")
    assert not nb.value("'x' in globals()")

    nb.restart()
    model.reset()
    assert "Made." in nb.run_all()[-1].text and not model.requests
    nb.value("alarm.fire()")
    wait_for(lambda: nb.value("alarm.last is not None"))
    assert nb.value("alarm.last.answer") == "ok"  # asked anew, and not replayed


def test_in_jupyterlab_a_trigger_writes_to_its_own_cell(tmp_path, model):
    plot = "import matplotlib.pyplot as plt\nplt.figure(figsize=(3, 1)); plt.plot([3, 2, 2]);"
    model.script("Loss is **falling**.", Call("run_python", code=plot), "It has levelled off.")
    cells = [
        IMPORT + "agent.allow('run_python')\nalarm = agent.trigger('How is the training going?')",
        "alarm.fire('epoch 1')",
        "alarm.fire('epoch 2'); print('another cell')",
    ]
    with chromium() as browser, Server("lab", tmp_path, model.env()) as server:
        from playwright.sync_api import expect

        notebook = Notebook(browser, server, "triggers", cells, kernel="antigravity")
        notebook.run(0)
        notebook.run(1)
        expect(notebook.output(0)).to_contain_text("Loss is falling.")
        notebook.run(2)
        expect(notebook.output(0)).to_contain_text("It has levelled off.")
        expect(notebook.output(0).locator("img")).to_have_count(1)
        expect(notebook.output(2)).to_have_text("another cell")
        notebook.page.screenshot(path=tmp_path / "triggers.png")
        assert "levelled off" in str(notebook.save()["cells"][0]["outputs"])
