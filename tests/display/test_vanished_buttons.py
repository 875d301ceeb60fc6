"""No question waits on buttons that are gone. JupyterLab, in Chromium."""

from browser import expect
from kernels import wait_for
from scripted import Call
from turns import touch

QUESTION = Call("ask_question", questions=[{"question": "Which one?", "options": ["a", "b"]}])
# So that a page that has fallen silent is given up sooner.
IMPATIENT = """from antigravity_kernel.display.widgets import visibility
visibility._SILENCE_SECONDS = visibility._LOADING_SECONDS = 4
visibility._PROBE_SECONDS = 0.5"""


def test_running_again_clearing_and_deleting_end_the_turn_that_asked(open_notebook, lab, model):
    cells = ["Please make the file.", "print('queued')", "import time; time.sleep(1)", "6 * 7"]
    notebook = open_notebook("again", cells)
    card = notebook.page.locator(".ag-card")
    model.script(touch("old"), touch("new"), "All done.")
    notebook.run(0)
    notebook.run(1)
    expect(card).to_contain_text("'old'")
    notebook.run(0)
    expect(card).to_contain_text("'new'")
    notebook.button("Allow").click()
    expect(notebook.output(0)).to_contain_text("All done.")
    notebook.wait_until("idle")
    assert "queued" not in notebook.output(1).inner_text()  # it counted on the old turn

    # Both runs are waiting before the first begins.
    model.respond = lambda request: "Run twice." if request.results else touch("twice")
    for index in (2, 0, 0):
        notebook.run(index)
    notebook.button("Allow").click()
    expect(notebook.output(0)).to_contain_text("Run twice.")

    model.reset()
    model.script(QUESTION, touch("deleted"))
    notebook.run(0)
    expect(card).to_contain_text("Which one?")
    notebook.command("notebook:clear-all-cell-outputs")
    expect(notebook.output(0)).to_contain_text("no longer on the page")
    notebook.wait_until("idle")

    notebook.run(0)
    expect(card).to_contain_text("'deleted'")
    notebook.command("notebook:delete-cell")
    notebook.run(2)
    expect(notebook.output(2)).to_contain_text("42")
    assert {path.name for path in lab.folder.iterdir()} & {"old", "new", "deleted"} == {"new"}


def test_reloading_at_the_set_up_card_and_closing_the_tab(open_notebook, lab, model):
    guarded = "try:\n    agent.chat('Make it.')\nfinally:\n    open('ended', 'w').close()"
    cells = ["%agent setup", "6 * 7", f"from antigravity_kernel import agent\n{IMPATIENT}", guarded]
    notebook = open_notebook("reload", cells, extension=False)
    notebook.run(0)
    notebook.button("Continue").wait_for()
    notebook.page.reload()
    notebook.wait_until_connected()
    notebook.run(1)
    expect(notebook.output(1)).to_contain_text("42")

    model.reset()
    model.script(touch("closed"))
    notebook.run(2)
    notebook.run(3)
    reason = notebook.page.get_by_placeholder("Reason to deny")
    reason.press_sequentially("Let me think about it.", delay=250)  # longer than any patience
    expect(reason).to_have_value("Let me think about it.")
    assert not (lab.folder / "ended").exists()
    notebook.close()
    wait_for((lab.folder / "ended").exists)
    assert not (lab.folder / "closed").exists()
