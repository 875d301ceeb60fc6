"""The kernel edits the page and offers buttons on it, in JupyterLab in Chromium."""

from browser import expect

TOOLS = """\
from antigravity_kernel.jupyter import cell_buttons
from antigravity_kernel.jupyter.page_editor import *

def rearrange():
    editor = PageEditor.of(get_ipython())
    ids = [cell["id"] for cell in editor.cells()]
    try:
        editor.apply(Replace(ids[4], "1 / 0"), SetSource(ids[3], "not this", "lost"))
    except CellChanged:
        print("refused")
    editor.apply(
        SetSource(ids[3], "print('old')", "print('new')"),
        Replace(ids[4], "1 / 0"),
        Insert(None, [new_cell("markdown", "# Title")]),
    )

def split(editor, cell):
    cells = [new_cell("code", "6 * 7"), new_cell("markdown", "Done")]
    editor.apply(Replace(cell, OFFER, cells))
    editor.start(cells[0]["id"])

OFFER = "cell_buttons.offer(get_ipython(), 'Split', '', split)\""""
OFFER = "cell_buttons.offer(get_ipython(), 'Split', '', split)"


def test_queued_cells_run_as_edited_and_a_button_works_when_no_cell_runs(open_notebook):
    cells = ["pass", TOOLS, "rearrange()", "print('old')", "1 / 0", OFFER]
    notebook = open_notebook(
        "edited", cells, viewport={"width": 1100, "height": 1600}, kernel="python3"
    )
    notebook.finish("notebook:run-all-cells")
    expect(notebook.output(3)).to_have_text("refused")
    expect(notebook.output(4)).to_have_text("new")

    notebook.set_source(5, f"{OFFER} ")
    notebook.page.get_by_role("button", name="Split", exact=True).click()
    expect(notebook.output(5)).to_contain_text("has been changed, so nothing was done")
    notebook.set_source(5, OFFER)
    notebook.save()
    notebook.page.reload()
    notebook.page.get_by_role("button", name="Split", exact=True).click()
    expect(notebook.output(5)).to_contain_text("42")
    sources = notebook.edit("return notebook.cells.map(cell => cell.source)")
    assert sources == ["# Title", *cells[:3], "print('new')", "6 * 7", "Done"]
