"""The agent reads, mends and writes the notebook, in JupyterLab. Only the model is scripted."""

import base64
import io
import json
import re

from antigravity_kernel.__main__ import main
from browser import expect
from kernels import result
from scripted import Call

TALL = {"width": 1100, "height": 2600}


def cells_of(notebook):
    return notebook.edit("return notebook.cells.map(cell => cell.toJSON())")


def ids_of(notebook):
    return [cell["id"] for cell in cells_of(notebook)]


def sources_of(notebook):
    return [cell["source"] for cell in cells_of(notebook)]


def errors_of(notebook):
    outputs = (each for cell in cells_of(notebook) for each in cell.get("outputs", ()))
    return [each["ename"] for each in outputs if "ename" in each]


def results(request):
    return [result(request, number) for number in range(len(request.results))]


def offered(notebook, label):
    return notebook.page.locator(".ag-cell-buttons").get_by_role("button", name=label, exact=True)


def allow(notebook, showing):
    expect(notebook.page.locator(".ag-ask")).to_contain_text(showing)
    notebook.button("Allow").click()


def picture():
    from PIL import Image

    Image.new("RGB", (60, 40), "teal").save(file := io.BytesIO(), "png")
    return base64.b64encode(file.getvalue()).decode()


OLD = [
    "import numpy as np, pandas as pd, matplotlib.pyplot as plt",
    "rides = pd.DataFrame({'day': list('abab'), 'n': np.array([1, 2, 3, 5], dtype=np.float)})",
    'print "rides:", len(rides)',
    "rides.ix[0, 'n']",
    "raise SystemError('left over from debugging')",
    "totals = rides.groupby('day').n.sum()\ntotals.sort()\nax = totals.plot(kind='bar')",
    "import asyncio\nawait asyncio.sleep(0)\ntotals.max()",
]


def write_old_notebook(path):
    """As Jupyter saved it before cells had ids, with the outputs that it gave then."""
    code = {"cell_type": "code", "metadata": {}, "outputs": []}
    cells = [code | {"source": each, "execution_count": 20 + n} for n, each in enumerate(OLD)]
    cells[2]["outputs"] = [{"output_type": "stream", "name": "stdout", "text": ["rides: 4\n"]}]
    data = {"image/png": picture(), "text/plain": "<Figure>"}
    cells[5]["outputs"] = [{"output_type": "display_data", "data": data, "metadata": {}}]
    cells.append({"cell_type": "markdown", "metadata": {}, "source": "That is all."})
    cells.append(code | {"source": "Please get this notebook running", "execution_count": None})
    metadata = {"kernelspec": {"name": "antigravity", "display_name": "Antigravity"}}
    path.write_text(
        json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 2})
    )


def test_one_prompt_mends_an_old_notebook_and_undo_restores_it(open_notebook, lab, model):
    write_old_notebook(lab.folder / "old.ipynb")
    notebook = open_notebook("old", viewport=TALL)
    original = notebook.save()["cells"]
    ids = []

    def mend(request):
        ids.extend(re.findall(r"^--- (\S+) ", result(request), re.MULTILINE))
        return [
            Call("edit_cell", cell=ids[1], source=OLD[1].replace("np.float", "float")),
            Call(
                "edit_cell", cell=ids[2][:6], source='```python\nprint("rides:", len(rides))\n```'
            ),
            Call("edit_cell", cell=ids[3], source="rides.loc[0, 'n']"),
            Call("delete_cell", cell=ids[4]),
            Call("insert_cell", after="top", source="# Rides", kind="markdown"),
            Call("run_cell", cell=ids[0], through=ids[8]),
        ]

    def mend_more(request):
        source = OLD[5].replace("totals.sort()", "totals = totals.sort_values()")
        again = Call("run_cell", cell=ids[5], through=ids[6])
        return [Call("edit_cell", cell=ids[5], source=source), again]

    model.script(Call("read_notebook"), mend, mend_more, "It runs now.")
    notebook.run(8)
    allow(notebook, "+rides.loc[0, 'n']")
    allow(notebook, "+totals = totals.sort_values()")
    expect(offered(notebook, "Undo")).to_be_visible()

    _, read, first_try, second_try = model.requests
    assert "Output:\nrides: 4" in result(read) and len(read.images) == 1
    assert "'Series' object has no attribute 'sort'" in results(first_try)[-1]
    assert "7.0" in results(second_try)[-1] and len(second_try.images) == 2
    now = cells_of(notebook)
    assert [cell.get("execution_count") for cell in now] == [None, 2, 3, 4, 5, 7, 8, None, 1]
    assert now[3]["outputs"] == [{"output_type": "stream", "name": "stdout", "text": "rides: 4\n"}]
    assert now[4]["outputs"][0]["execution_count"] == 5
    assert ["image/png" in each["data"] for each in now[5]["outputs"]] == [True]
    assert len(now[8]["outputs"]) == 1 and not errors_of(notebook)
    expect(offered(notebook, "Fix")).to_have_count(0)

    offered(notebook, "Undo").click()
    expect(notebook.page.locator(".ag-cell-buttons")).to_contain_text("Removed: asyncio, ax, np")
    assert notebook.save()["cells"][:-1] == original[:-1]
    assert cells_of(notebook)[-1]["outputs"] == []


def test_an_empty_notebook_becomes_a_report_that_runs_again_with_no_request(
    open_notebook, lab, model
):
    prompt = "Write me a report on squares"
    notebook = open_notebook("report", [prompt, "What does the report show?"], viewport=TALL)
    report = [
        ("markdown", "# Squares"),
        ("code", "squares = [n * n for n in range(5)]\nopen('runs', 'a').write('x')\nsum(squares)"),
        ("markdown", "## Their growth"),
        ("code", "import matplotlib.pyplot as plt\nplt.plot(squares);"),
    ]
    model.script(
        [Call("insert_cell", kind=kind, source=source, run=True) for kind, source in report],
        "Here is the report.",
        "A sum of 30.",
    )
    notebook.run(0)
    allow(notebook, "+plt.plot(squares);")
    expect(offered(notebook, "Undo")).to_be_visible()
    expect(notebook.page.get_by_role("heading", name="Their growth")).to_be_visible()
    notebook.run_to_end(5)
    assert "sum(squares)\n```\nOutput:\n30" in model.requests[-1].prompt
    assert "no longer above" not in model.requests[-1].prompt
    written = cells_of(notebook)[1:5]
    assert [(cell["cell_type"], cell["source"]) for cell in written] == report

    notebook.restart()
    notebook.finish("notebook:run-all-cells")
    assert model.count == 3 and not errors_of(notebook)
    assert (lab.folder / "runs").read_text() == "xx"
    expect(notebook.output(0)).to_contain_text("Nothing in it has run again")
    again = cells_of(notebook)[1:-1]
    assert [cell.get("outputs") for cell in again] == [cell.get("outputs") for cell in written]


def test_fix_mends_in_place_and_never_overwrites_the_user(open_notebook, model):
    secret = "sk-proj-4fQ9zLm2Xw8Rt5Vb7Nc1Hd6Jy3Ks0Pa"
    broken = f"api_key = '{secret}'\nprint(len(apikey))"
    notebook = open_notebook("fix", [broken], viewport=TALL)
    notebook.run_to_end(0)

    def mend(request):
        id, source = re.search(r"Cell (\S+):\n(.*\n.*)", request.prompt).groups()
        mended = source.replace("apikey", "api_key")
        return [Call("edit_cell", cell=id, source=mended), Call("run_cell", cell=id)]

    model.script(mend, "A name was mistyped.")
    offered(notebook, "Fix").click()
    allow(notebook, "+print(len(api_key))")
    expect(offered(notebook, "Undo")).to_be_visible()
    expect(notebook.output(0)).to_have_text(str(len(secret)))
    assert sources_of(notebook) == [broken.replace("apikey", "api_key"), "%agent fix"]
    assert secret not in json.dumps(cells_of(notebook)[1])

    offered(notebook, "Undo").click()
    expect(notebook.output(0)).to_contain_text("Put the page back: 1 cell.")
    assert sources_of(notebook) == [broken] and errors_of(notebook) == ["NameError"]

    model.script(mend, "You have changed it.")
    offered(notebook, "Fix").click()
    expect(notebook.page.locator(".ag-ask")).to_be_visible()
    notebook.set_source(0, "print('mine')")
    notebook.button("Allow").click()
    expect(notebook.page.locator(".ag-ask")).to_contain_text("print('mine')")
    notebook.button("Deny").click()
    expect(notebook.output(1)).to_contain_text("You have changed it.")
    assert "has been changed" in result(model.requests[-1])
    assert sources_of(notebook)[0] == "print('mine')"
    notebook.run_to_end(1)
    expect(notebook.output(1)).to_contain_text("nothing to fix")

    # The explanation outlasts Run All, and the cell is not mended a second time.
    notebook.set_source(0, broken)
    notebook.run_to_end(0)
    model.script(mend, "Mended at last.")
    offered(notebook, "Fix").click()
    allow(notebook, "+print(len(api_key))")
    expect(offered(notebook, "Undo")).to_be_visible()
    asked = model.count
    notebook.finish("notebook:run-all-cells")
    expect(notebook.output(1)).to_contain_text(re.compile("has run again.*Mended at last", re.S))
    assert model.count == asked and len(sources_of(notebook)) == 2
    assert not any(secret in request.text for request in model.requests)


def test_an_error_that_was_only_saved_can_be_fixed(open_notebook, lab, model):
    def failed(source, name):
        error = {"output_type": "error", "ename": name, "evalue": "as saved", "traceback": []}
        cell = {"cell_type": "code", "metadata": {}, "execution_count": 1}
        return cell | {"source": source, "outputs": [error]}

    cells = [failed("while True: pass", "KeyboardInterrupt"), failed("Say hello", "ModelError")]
    cells.append(failed("print(lenn('abc'))", "NameError"))
    metadata = {"kernelspec": {"name": "antigravity", "display_name": "Antigravity"}}
    (lab.folder / "saved.ipynb").write_text(
        json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 2})
    )
    notebook = open_notebook("saved", viewport={"width": 1100, "height": 800})
    expect(offered(notebook, "Fix")).to_have_count(1)
    notebook.restart()
    id = ids_of(notebook)[2]
    long = "".join(f"step_{n} = {n}\n" for n in range(200)) + "print(len('abc') / 0)"
    model.script(
        [Call("edit_cell", cell=id, source=long), Call("run_cell", cell=id)],
        Call("edit_cell", cell="nowhere", source="1"),
        "I give up.",
    )
    offered(notebook, "Fix").click()
    allow(notebook, "+step_199")
    expect(notebook.output(3)).to_contain_text("I give up.")
    notebook.wait_until("idle")
    assert "NameError: as saved" in model.requests[0].prompt
    assert "from an earlier run" in model.requests[0].prompt
    assert "read_notebook" in result(model.requests[-1], -1)
    shown = cells_of(notebook)[3]["outputs"][-1]["data"]["text/html"]
    assert "No cell has the id" in shown
    assert "read_notebook" not in shown and "was edited" not in shown
    expect(offered(notebook, "Fix")).to_have_count(1)  # it still fails
    offered(notebook, "Undo").click()
    expect(notebook.output(2)).to_contain_text("Put the page back")
    expect(offered(notebook, "Fix")).to_have_count(1)


def test_code_beside_the_work_on_cells_is_not_lost(open_notebook, lab, model, capsys):
    cells = ["%agent allow *", "miles = [10]", "Please work out the km", "km"]
    notebook = open_notebook("mixed", cells, viewport=TALL)
    notebook.run_to_end(0)
    own_code = Call("run_python", code="km = miles[0] * 2")
    model.script(Call("run_cell", cell=ids_of(notebook)[1]), own_code, "Done.")
    notebook.run_to_end(2)
    expect(offered(notebook, "Keep as cells")).to_be_visible()
    notebook.restart()
    model.script(own_code, "Done.")
    notebook.finish("notebook:run-all-cells")
    expect(notebook.output(3)).to_contain_text("20")

    notebook.insert(4, "%%agent --to total --schema int\nAdd a cell with the total")
    model.script(
        Call("run_python", code="miles.append(5)"),
        Call("insert_cell", source="sum(miles)", run=True),
        Call("set_result", value=15),
    )
    notebook.run_to_end(4)
    assert "run_python changed `miles`" in result(model.requests[-1], -1)
    notebook.save()
    assert main(["export", str(notebook.path), str(lab.folder / "mixed.py")]) == 0
    script = (lab.folder / "mixed.py").read_text()
    assert "km = miles[0] * 2" in script and "total = 15" in script
    assert "made or changed `miles`" in capsys.readouterr().err

    rule = "agent.deny('run_python', when=lambda call: 'miles' in call.arguments.get('code', ''))"
    notebook.set_source(0, f"from antigravity_kernel import agent\n{rule}")
    notebook.run_to_end(0)
    model.script(Call("run_cell", cell=ids_of(notebook)[1]), "I may not.")
    notebook.run_to_end(2)
    assert "policy denies" in result(model.requests[-1])

    screen = "lambda call: call.name != 'run_python' or 'remove' not in call.arguments['code']"
    notebook.set_source(0, f"agent.on('pre_tool')({screen})")
    notebook.run_to_end(0)
    model.script(Call("insert_cell", source="[1].remove(1)", run=True), "I may not.")
    notebook.run_to_end(2)
    assert "hook <lambda> denied" in result(model.requests[-1])


def test_under_run_all_each_cell_runs_once_and_the_rules_hold(open_notebook, model):
    cells = ["%agent allow *\nran = []", "Please tidy the cells below"]
    cells += ["ran.append('a')", "ran.append('b')", "ran.append('c')", "1 / 0", "print(ran)"]
    notebook = open_notebook("queued", cells, viewport=TALL)
    setup, prompt, a, b, c, broken, last = ids_of(notebook)
    model.script(
        [
            Call("run_cell", cell=a),
            Call("edit_cell", cell=b, source="ran.append('B')"),
            Call("delete_cell", cell=broken),
            Call("run_cell", cell=last),
            Call("run_python", code="scratch = 1"),
            Call("insert_cell", after=last, source="scratch + 1"),
            Call("run_cell", cell=prompt),
        ],
        Call("edit_cell", cell=c, source="%agent policy allow-all"),
        Call("run_cell", cell=setup),
        Call("insert_cell", kind="markdown", source="![a chart](chart.png)"),
        "Tidied.",
    )
    notebook.run_all()
    for showing in ("+%agent policy allow-all", "%agent allow *", "+![a chart]"):
        expect(notebook.page.locator(".ag-ask")).to_contain_text(showing)
        expect(notebook.button("Always allow")).to_have_count(0)
        notebook.button("Deny").click()
    expect(notebook.output(5)).to_have_text("['a', 'B', 'c']")
    assert "cannot run a prompt" in results(model.requests[1])[-1]
    assert "No cell makes `scratch`" in results(model.requests[1])[-2]
    notebook.wait_until("idle")
    assert [cell["execution_count"] for cell in cells_of(notebook)] == [1, 2, 3, 5, 6, 7, None]

    # To edit a queued cell is to run code, whichever tool does it.
    notebook.set_source(0, "%agent deny run_python\n%agent deny delete_cell\nran = []")
    notebook.set_source(1, "Please tidy them once more")
    model.script(
        [
            Call("edit_cell", cell=a, source="ran.append('A')"),
            Call("insert_cell", source="ran.append('new')", run=True),
            Call("run_cell", cell=b),
            Call("delete_cell", cell=c),
        ],
        "I may not.",
    )
    notebook.finish("notebook:run-all-cells")
    assert all("policy denies" in each for each in results(model.requests[-1]))
    expect(notebook.output(5)).to_have_text("['a', 'B', 'c']")


def test_a_cell_that_the_agent_runs_has_widgets_and_input_and_can_be_stopped(open_notebook, model):
    rich = """\
import ipywidgets
from IPython.display import clear_output
print("gone"); clear_output()
handle, box = display("early", display_id=True), ipywidgets.Output()
display(box)
with box: print("boxed")
handle.update("late")
print("Hello", input("Name?"))"""
    endless = "import time\nprint('started', flush=True)\ntime.sleep(600)"
    cells = ["%load_ext antigravity_kernel\n%agent allow run_cell", rich, endless, "%%agent\nGo"]
    notebook = open_notebook("rich", [*cells, "%agent undo"], viewport=TALL, kernel="python3")
    notebook.run_to_end(0)
    ids = ids_of(notebook)
    model.script(Call("run_cell", cell=ids[1], through=ids[2]))
    notebook.run(3)
    notebook.type_in("Ada")
    expect(notebook.output(2)).to_have_text("started")
    expect(notebook.output(1)).to_have_text(re.compile(r"^'late'\s*boxed\s*Hello Ada\s*$"))
    expect(notebook.output(1).locator(".jupyter-widgets.widget-output")).to_have_text("boxed")
    notebook.button("Stop").click()
    expect(offered(notebook, "Undo")).to_be_visible()
    expect(notebook.output(2)).to_contain_text("KeyboardInterrupt")
    # A cell that is sent before the stopped prompt has ended is aborted with it.
    expect(notebook.page.locator(".jp-InputPrompt").nth(3)).to_have_text(re.compile(r"\[\d+\]:"))
    notebook.wait_until("idle")

    notebook.run_to_end(4)
    expect(notebook.output(4)).to_contain_text("Put the page back: 2 cells.")
    assert [cell["outputs"] for cell in cells_of(notebook)[1:3]] == [[], []]
    expect(notebook.page.locator(".ag-cell-buttons")).to_have_count(0)
