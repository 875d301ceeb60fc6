"""The extension and its kernel end, in JupyterLab in Chromium: reading the page, and reloads."""

import json
import re
import threading

from antigravity_kernel.jupyter.live_page import MARK_MIME
from browser import expect
from display.client import VIEW
from kernels import typed, wait_for
from scripted import Call, Stall

# `look()` writes what the kernel reads of the page, and `mark(...)` leaves a mark.
TOOLS = f"""import json, pathlib, time
from antigravity_kernel.jupyter import live_page, page_questions
page, readings = live_page.LivePage(get_ipython()), []

def look():
    readings.append(reading := page.read())
    ids = [cell.id for cell in reading.cells] if reading else []
    pathlib.Path('seen.json').write_text(json.dumps(reading and dict(
        path=reading.path,
        sources=[cell.source for cell in reading.cells],
        marks=[[mark['id'] for mark in cell.marks] for cell in reading.cells],
        cleared=[[mark['id'] for mark in reading.cleared.get(id, ())] for id in ids],
        together=sorted(map(ids.index, reading.together)),
        ask_again=reading.ask_again,
    )))

def mark(id, text='', **more):
    display({{{MARK_MIME!r}: dict(id=id, **more), 'text/plain': text}}, raw=True)"""


def seen(lab):
    """What the next `look()` reads."""
    path = lab.folder / "seen.json"
    text = wait_for(lambda: path.exists() and path.read_text(), 40)
    path.unlink()
    return json.loads(text)


def test_the_kernel_reads_the_page_as_it_stands(open_notebook, lab):
    cells = [TOOLS, "mark('a')", "look()", "mark('b', 'An answer.', replayed=True)"]
    notebook = open_notebook("read", cells, kernel="python3")
    notebook.finish("notebook:run-all-cells")
    page = seen(lab)
    assert page["sources"] == cells and page["path"] == "read.ipynb"
    assert page["marks"] == [[], ["a"], [], []] and page["together"] == [2, 3]
    expect(notebook.output(1).locator(".jp-OutputArea-child")).to_be_hidden()
    expect(notebook.output(3)).to_have_text("An answer.Ask again")

    # Unsaved edits, a new name, and a mark that is larger than any one message may be.
    notebook.set_source(1, "mark('big', padding='é' * 6_000_000)")
    notebook.run_to_end(1)
    notebook.insert(4, "# Notes 🙂", "markdown")
    notebook.rename("renamed")
    notebook.run_to_end(2)
    page = seen(lab)
    assert page["sources"][4] == "# Notes 🙂" and page["path"] == "renamed.ipynb"
    assert page["marks"] == [[], ["big"], [], ["b"], []]
    assert not page["together"] and not any(page["cleared"])
    notebook.set_source(1, "mark('a')")
    notebook.run_to_end(1)

    # A Run All that fails keeps what it cleared, over a restart, until the user clears it.
    notebook.set_source(1, "1 / 0")
    notebook.finish("notebook:run-all-cells")
    notebook.restart()
    notebook.run_to_end(0)
    notebook.run_to_end(2)
    page = seen(lab)
    assert page["cleared"] == [[], ["a"], [], ["b"], []] and not any(page["marks"])
    notebook.select(1)
    notebook.finish("notebook:clear-cell-output")
    notebook.set_source(2, "look(); print(readings[-1].cells[0] is readings[-2].cells[0])")
    notebook.run_to_end(2)
    assert seen(lab)["cleared"] == [[], [], [], ["b"], []]
    expect(notebook.output(2)).to_have_text("True")

    # A busy page is waited for.
    notebook.set_source(2, "time.sleep(0.3); look()")
    notebook.run(2)
    notebook.edit("""for (const end = Date.now() + 2500; Date.now() < end; );
        notebook.getCell(4).setSource('Typed meanwhile')""")
    assert seen(lab)["sources"][4] == "Typed meanwhile"

    # The button runs its own cell, in whichever view it is clicked.
    notebook.set_source(3, "look(); mark('c', 'An answer.', replayed=len(readings) < 5)")
    notebook.run_to_end(3)
    assert not seen(lab)["ask_again"]
    notebook.finish("docmanager:clone")
    buttons = notebook.page.get_by_role("button", name="Ask again")
    expect(buttons).to_have_count(2)
    buttons.last.click()
    page = seen(lab)
    assert page["ask_again"] and page["cleared"][3] == ["c"] and not page["together"]
    expect(buttons).to_have_count(0)

    notebook.page.evaluate("""async () => {
        const panel = await jupyterapp.commands.execute('console:create', {path: 'renamed.ipynb'})
        await panel.sessionContext.ready
        await panel.console.inject('look()')
    }""")
    assert seen(lab) is None


def test_a_kernel_that_is_not_ours_is_sent_nothing_but_the_cells(open_notebook):
    notebook = open_notebook("plain", ["6 * 7"], kernel="python3")
    notebook.page.evaluate("""() => {
        window.sent = []
        jupyterapp.shell.currentWidget.sessionContext.session.kernel.anyMessage.connect(
            (_, {msg, direction}) => direction == 'send' && sent.push(msg.header.msg_type))
    }""")
    notebook.finish("notebook:run-all-cells")
    expect(notebook.output(0)).to_contain_text("42")
    assert notebook.page.evaluate("sent.filter(type => !/comm_info/.test(type))") == [
        "execute_request"
    ]
    assert "antigravity" not in json.dumps(notebook.save())


def test_a_turn_and_the_cells_behind_it_survive_reloads(open_notebook, lab, model):
    plot = "import matplotlib.pyplot as plt\nplt.plot([1, 3, 2])\nplt.show()"
    back = threading.Event()
    model.script(
        Call("run_python", code=plot),
        Call("run_python", code="total = 41"),
        "It is drawn.",
        ["Half of ", Stall(back), "the last answer."],
    )
    cells = [TOOLS, "An older prompt, please.", "look(); total + 1"]
    notebook = open_notebook("reload", cells)
    notebook.set_source(1, "Please draw it.")
    notebook.run_all()
    notebook.button("Allow").wait_for()
    notebook.page.reload()  # with nothing saved
    notebook.button("Allow").click()
    expect(notebook.page.locator(".ag-card")).to_contain_text("total = 41")
    notebook.save()
    notebook.page.reload()
    expect(notebook.output(1).locator("img")).to_have_count(1)
    notebook.button("Allow").click()
    expect(notebook.output(2)).to_contain_text("42")
    page = seen(lab)
    assert page["sources"][1] == "Please draw it." and page["together"] == [2]
    expect(notebook.page.locator(".jp-InputPrompt").nth(2)).to_have_text("[3]:")
    notebook.save()

    # A cell that the file lacks, whose turn ends while there is no page at all.
    notebook.insert(3, "And what else is there?")
    notebook.run(3)
    expect(notebook.output(3)).to_contain_text("Half of")
    address = notebook.page.url
    notebook.page.goto("about:blank")
    back.set()
    notebook.page.goto(address)
    expect(notebook.output(3)).to_contain_text("Half of the last answer.")
    expect(notebook.page.locator(".jp-InputPrompt").nth(3)).to_have_text("[4]:")

    saved = notebook.save()["cells"]
    assert [cell["execution_count"] for cell in saved[1:]] == [2, 3, 4]
    assert "".join(saved[3]["source"]) == "And what else is there?"
    drawn = json.dumps(saved[1]["outputs"])
    assert drawn.count('"image/png"') == 1 and "It is drawn." in drawn
    assert [json.dumps(cell).count(MARK_MIME) for cell in saved[1:]] == [1, 0, 1]
    assert typed(model.requests[-1]) == ["Please draw it.", "And what else is there?"]
    assert VIEW not in json.dumps(saved)


def test_run_all_goes_on_in_a_closed_tab_and_a_second_tab_takes_nothing_over(open_notebook, lab):
    wait = "while not pathlib.Path('closed').exists():\n    time.sleep(0.05)"
    cells = [TOOLS, "look(); mark('a')", f"{wait}\npage_questions._PATIENCE_SECONDS = 1"]
    cells += ["look(); mark('b', 'Unseen.')", "look(); pathlib.Path('ended').touch()"]
    first = open_notebook("closed", cells, kernel="python3")
    first.run_all()
    seen(lab)
    second = open_notebook("closed", interface="notebook", status=None)
    second.page.wait_for_timeout(5000)  # past the time at which it would inherit the run
    assert second.edit("return notebook.getCell(2).executionState") != "running"
    second.close()
    first.close()

    (lab.folder / "closed").touch()
    wait_for((lab.folder / "ended").exists)
    page = seen(lab)
    assert page["marks"] == [[], ["a"], [], ["b"], []] and page["together"] == [4]
    again = open_notebook("closed")
    expect(again.output(3)).to_have_text(re.compile("page does not answer.*Unseen.", re.DOTALL))
