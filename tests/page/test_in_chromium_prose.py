"""How a cell looks before it runs, the key that switches it, and Ask the agent."""

import os

from browser import expect
from kernels import typed, wait_for

LONG = "Compare the regions for me, and say which of them grew fastest in the last year. " * 3
WAIT = "import pathlib, time\nwhile not pathlib.Path('go').exists():\n    time.sleep(0.02)"


def cell(notebook, index):
    return notebook.page.locator(".jp-Notebook .jp-Cell").nth(index)


def expect_route(notebook, index, route):
    expect(cell(notebook, index)).to_have_attribute("data-ag-route", route)


def switch(notebook, index, source, route):
    cell(notebook, index).locator(".cm-content").click()
    notebook.page.keyboard.press("ControlOrMeta+k")
    expect_route(notebook, index, route)
    assert notebook.edit("return notebook.getCell($[0]).getSource()", index) == source


def test_a_cell_shows_where_it_will_go(open_notebook, browser, lab, model):
    cells = [LONG, "ok", "ok = 1", "df summary", WAIT, "", "%%agent --to x\nList them"]
    notebook = open_notebook("prose", cells)
    for index, route in enumerate(["prompt", "prompt", "python", "python", "python"]):
        expect_route(notebook, index, route)
    editor = cell(notebook, 0).locator(".cm-scroller")
    assert editor.evaluate("node => node.scrollWidth <= node.clientWidth")
    colours = "nodes => new Set(nodes.map(node => getComputedStyle(node).color)).size"
    assert editor.locator(".cm-line, .cm-line span").evaluate_all(colours) == 1

    notebook.run_to_end(2)
    expect_route(notebook, 1, "python")

    # The kernel answers while it is busy.
    notebook.run(4)
    notebook.wait_until("busy")
    cell(notebook, 5).locator(".cm-content").click()
    notebook.page.keyboard.type("try log scale")
    expect_route(notebook, 5, "prompt")
    (lab.folder / "go").touch()
    notebook.wait_until("idle")

    # One that cannot answer is not spoken for. This call keeps Python's lock until it returns.
    os.mkfifo(gate := lab.folder / "gate")
    notebook.set_source(4, "import ctypes\nctypes.PyDLL(None).system(b'touch held; cat gate')")
    notebook.run(4)
    wait_for((lab.folder / "held").exists)
    notebook.set_source(5, "x = 1")
    expect_route(notebook, 5, "undecided")
    gate.write_text("")
    expect_route(notebook, 5, "python")
    notebook.set_source(5, "try log scale")
    expect_route(notebook, 5, "prompt")

    switch(notebook, 5, "# python\ntry log scale", "python")
    switch(notebook, 5, "try log scale", "prompt")
    switch(notebook, 2, "%%agent\nok = 1", "prompt")
    switch(notebook, 2, "ok = 1", "python")
    switch(notebook, 6, "# python\n# %%agent --to x\nList them", "python")
    switch(notebook, 6, cells[6], "prompt")

    notebook.run_to_end(3)
    cell(notebook, 3).get_by_role("button", name="Ask the agent").click()
    expect(notebook.output(3).locator(".ag")).to_contain_text("ok")
    notebook.wait_until("idle")
    assert typed(model.requests[-1]) == ["df summary"]

    notebook.run_to_end(0)
    switch(notebook, 5, "# python\ntry log scale", "python")
    notebook.save()
    notebook.close()

    # With no word from a kernel, a saved answer or a first line still tells.
    page = browser.new_page()
    page.route(
        "**/api/sessions*",
        lambda route: route.abort() if route.request.method == "POST" else route.fulfill(json=[]),
    )
    page.goto(lab.address("lab/workspaces/again/tree/prose.ipynb"))
    notebook.page = page
    for index, route in enumerate(["prompt", "python", "python", "prompt"]):
        expect_route(notebook, index, route)


def test_in_another_kernel_only_an_agent_cell_is_prose(open_notebook):
    notebook = open_notebook(
        "plain", ["%%agent\nHello there", "plot the sales by month"], kernel="python3"
    )
    expect_route(notebook, 0, "prompt")
    expect_route(notebook, 1, "python")
    switch(notebook, 1, "%%agent\nplot the sales by month", "prompt")
    switch(notebook, 0, "Hello there", "python")
