"""The page is the conversation, in JupyterLab and Notebook 7. Only the model is scripted."""

import json
import re
import shutil

import pytest

from browser import Server, expect, require
from kernels import result, typed
from scripted import Call

TOTAL = "What is the total?"
AS_NUMBER = "Give me that as a number"
SALES = "Please describe @sales"
THRESHOLD = "What is the threshold?"
FIT = "How good is the fit?"
DATA = """\
import numpy as np, pandas as pd
sales = pd.DataFrame({"n": np.arange(300_000)})
sales.loc[[1234, 77_777, 200_001], "n"] += int(open("change.txt").read())"""
SUMMARY = """\
import time
print("Time:", time.strftime("%X"))
print("R-squared: 0.87")"""
ONE, TWO, THREE, FOUR = (f"What is question number {n}?" for n in range(1, 5))


def respond(request):
    prompt = typed(request)[-1]
    if "set_result" in request.tools:
        return Call("set_result", value=int(re.findall(r"total is (\d+)", request.text)[-1]))
    if request.results:
        return f"The total is {result(request)}."
    if prompt == TOTAL:
        return Call("run_python", code="int(open('total.txt').read())")
    if prompt == THREE:
        return Call("run_python", code="later = 7654321; 3")
    return "Here is the answer."


@pytest.fixture
def model(model):
    model.respond = respond
    return model


def run_all(notebook, model):
    """Returns the prompts that the model was asked."""
    before = model.count
    notebook.finish("notebook:run-all-cells")
    assert not notebook.edit(
        "return notebook.cells.flatMap(c => c.outputs ?? []).filter(o => o.ename)"
    )
    return list(dict.fromkeys(typed(request)[-1] for request in model.requests[before:]))


def history(notebook, model, index):
    notebook.run_to_end(index)
    return typed(model.requests[-1])


def test_no_answer_is_stale_and_no_harmless_edit_is_paid_for(open_notebook, lab, model):
    (lab.folder / "total.txt").write_text("100")
    (lab.folder / "change.txt").write_text("0")
    as_number = f"%%agent --to total --schema int\n{AS_NUMBER}"
    cells = [
        "%load_ext antigravity_kernel\n%agent allow run_python",
        f"%%agent\n{TOTAL}",
        as_number,
    ]
    cells += ["print(total)", DATA, f"%%agent\n{SALES}", "threshold = 0.5", "print('set')"]
    cells += [f"%%agent\n{THRESHOLD}", SUMMARY, f"%%agent\n{FIT}"]
    notebook = open_notebook(
        "stale", cells, viewport={"width": 1100, "height": 2200}, kernel="python3"
    )
    assert run_all(notebook, model) == [TOTAL, AS_NUMBER, SALES, THRESHOLD, FIT]
    assert run_all(notebook, model) == []
    expect(notebook.page.get_by_role("button", name="Ask again")).to_have_count(5)

    # None of these is saved.
    first, _, rest = SUMMARY.rpartition("\n")
    notebook.set_source(9, first)
    notebook.insert(10, rest)
    notebook.set_source(4, f"import math\n# The sales\n{DATA}\nimport time\nt0 = time.time()")
    notebook.insert(4, f"%%agent\n{ONE}")
    notebook.insert(1, "%pip install --no-index --disable-pip-version-check pip")
    notebook.restart()
    assert run_all(notebook, model) == [ONE]
    notebook.delete(5)
    notebook.delete(1)
    assert run_all(notebook, model) == []

    (lab.folder / "total.txt").write_text("999")
    (lab.folder / "change.txt").write_text("1")
    notebook.run_to_end(1)
    notebook.delete(6)
    notebook.restart()
    assert run_all(notebook, model) == [AS_NUMBER, SALES, THRESHOLD, FIT]
    expect(notebook.output(1)).to_contain_text("The total is 999.")
    expect(notebook.output(3)).to_have_text("999")
    expect(notebook.output(5)).to_contain_text("Asked again: the attached sales changed.")
    expect(notebook.output(7)).to_contain_text("Asked again: `threshold` is gone.")
    expect(notebook.output(10)).to_contain_text("the output of `print(total)` changed")

    # In a new kernel, where running the cell would replay it.
    notebook.restart()
    notebook.run_to_end(0)
    before = model.count
    notebook.output(1).get_by_role("button", name="Ask again").click()
    expect(notebook.output(1)).to_contain_text("tokens")
    expect(notebook.output(1)).not_to_contain_text("replayed")
    assert model.count == before + 2


def test_histories_do_not_mix(open_notebook, lab, model):
    cells = ["%agent allow run_python", ONE, TWO, THREE]
    notebook = open_notebook("Untitled", cells)
    assert run_all(notebook, model) == [ONE, TWO, THREE]
    notebook.save()
    shutil.copy(notebook.path, lab.folder / "copy.ipynb")
    notebook.rename("analysis")

    notebook.delete(2)
    notebook.insert(3, FOUR)
    assert history(notebook, model, 3) == [ONE, THREE, FOUR]
    notebook.insert(4, "%agent export")
    notebook.run_to_end(4)
    exported = (lab.folder / "conversation.md").read_text()
    assert THREE in exported and TWO not in exported

    edited = "What is the edited question?"
    notebook.set_source(1, edited)
    assert history(notebook, model, 1) == [edited]
    assert "later" in model.requests[-1].text and "7654321" not in model.requests[-1].text
    notebook.save()

    lab.write("Untitled", [FOUR], "antigravity")
    notebook.reopen("Untitled")
    notebook.wait_until("idle")
    assert history(notebook, model, 0) == [FOUR]
    notebook.save()

    notebook.reopen("copy")
    notebook.wait_until("idle")
    notebook.insert(4, "Is this the copy?")
    assert history(notebook, model, 4) == [ONE, TWO, THREE, "Is this the copy?"]


def test_a_colleague_in_notebook_7_needs_the_file_and_the_data(open_notebook, lab, model, tmp_path):
    require("notebook")
    (lab.folder / "total.txt").write_text("100")
    cells = [TOTAL, THREE, f"%%agent --to total --schema int\n{AS_NUMBER}", "print(total, later)"]
    author = open_notebook("shared", cells)
    author.run_all()
    author.button("Always allow").click()
    expect(author.output(3)).to_contain_text("7654321")
    printed = author.output(3).inner_text()
    assert run_all(author, model) == []
    saved, asked = author.save(), model.count
    author.close()

    no_key = {name: value for name, value in model.env().items() if "KEY" not in name}
    with Server("notebook", tmp_path, no_key) as server:
        (server.folder / "shared.ipynb").write_text(json.dumps(saved))
        shutil.copy(lab.folder / "total.txt", server.folder)
        colleague = open_notebook("shared", server=server)
        assert colleague.page.evaluate("!jupyterapp.shell.currentWidget.model.cells.get(0).trusted")
        expect(colleague.page.get_by_role("button", name="Ask again")).to_have_count(3)
        colleague.run_all()
        expect(colleague.page.locator(".ag-card")).to_contain_text("later = 7654321")
        colleague.save()  # with every answer cleared
        colleague.page.reload()
        colleague.button("Allow").wait_for()
        colleague.button("Allow").click()
        expect(colleague.page.locator(".jp-InputPrompt").nth(3)).to_have_text("[4]:")
        expect(colleague.output(3)).to_have_text(printed)
        colleague.wait_until("idle")
        expect(colleague.page.get_by_role("button", name="Ask again")).to_have_count(3)
        assert [cell["execution_count"] for cell in colleague.save()["cells"]] == [1, 2, 3, 4]
        assert model.count == asked


def test_run_all_reuses_ask_and_map_and_one_cell_asks_anew(open_notebook, model):
    model.respond = lambda request: f"Answer {model.count}"
    cells = [
        "from antigravity_kernel import agent\nprint(agent.ask('Vote'), agent.map('{}', [1, 2]))",
        "print(agent.ask('Vote'))",
    ]
    notebook, before = open_notebook("asking", cells, kernel="python3"), model.count
    assert sorted(run_all(notebook, model)) == ["1", "2", "Vote"] and model.count == before + 4
    assert run_all(notebook, model) == []
    notebook.run_to_end(0)
    expect(notebook.output(0)).to_contain_text(f"Answer {before + 5} [")
    notebook.rename("asking again")
    notebook.restart()
    assert run_all(notebook, model) == []
    expect(notebook.output(0)).to_contain_text(f"Answer {before + 5} [")
    expect(notebook.output(1)).to_contain_text(f"Answer {before + 4}")
