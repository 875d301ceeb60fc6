"""A turn's buttons, editor and blocks in JupyterLab, for the eye and for the keyboard."""

from browser import expect
from scripted import Call, Stall

LONG_CODE = "\n".join(f"v{n} = {n}" for n in range(120))
LONG_ANSWER = "The west grew again.\n\n" * 80
WIDE = "wide = " + " + ".join(["1"] * 100)
BLOCKS = f"```python\n{WIDE}\n```\n\n" + r"$\bm{b} \coloneqq \argmin_x \hspace{1em} x$"
GO_TO_QUESTION = "Control+Shift+Y"
SMALL = {"width": 900, "height": 700}
# On a busy machine, Lab's own scrolling to a cell's end can come after ours.
LATE_SCROLL = """() => {
    const scroll = Element.prototype.scrollIntoView
    Element.prototype.scrollIntoView = function (where) {
        scroll.call(this, where)
        if (this.matches('.ag-card')) {
            Element.prototype.scrollIntoView = scroll
            queueMicrotask(() => this.scrollIntoView({block: 'end'}))
        }
    }
}"""


def test_a_question_finds_the_user_and_takes_only_a_deliberate_key(open_notebook, model):
    model.script(
        Call("run_python", code=LONG_CODE),
        Call("run_python", code="total = 41"),
        [BLOCKS, Stall()],
    )
    padding = ["pass" + "\n" * 12] * 4
    cells = ["total = sales = 1", *padding, "%%agent\nGo", *padding, "ran = True"]
    notebook = open_notebook(
        "keys", cells, viewport=SMALL, permissions=["clipboard-read", "clipboard-write"]
    )
    page, turn = notebook.page, notebook.output(5)
    card, dock = page.locator(".ag-card"), page.locator(".ag-dock")
    page.evaluate(LATE_SCROLL)
    notebook.run_all()
    expect(card.get_by_text("Run this code?")).to_be_in_viewport()
    expect(notebook.button("Allow")).to_be_in_viewport()
    page.wait_for_function("document.title.includes('Waiting for you')")

    page.locator(".jp-Cell .cm-content").first.click()
    page.keyboard.type(" # y")
    expect(dock).to_contain_text("Waiting for you: Run this code?")
    page.keyboard.press(GO_TO_QUESTION)
    expect(notebook.button("Allow")).to_be_focused()
    page.keyboard.type("ddy")  # which would delete the cell, were the notebook listening
    page.keyboard.down("Shift")
    page.keyboard.down("Enter")
    page.keyboard.up("Shift")
    page.keyboard.down("Enter")  # it is still held, so this one repeats
    page.keyboard.up("Enter")
    card.get_by_placeholder("Reason to deny").press_sequentially("too long")
    page.keyboard.press("Enter")

    expect(card).to_contain_text("Overwrites: total")
    assert "Their reason: too long" in str(model.requests[-1].results)
    notebook.button("Edit").click()
    editor = card.locator(".ag-editor")
    expect(editor.locator("textarea")).to_be_focused()
    height = editor.bounding_box()["height"]
    editor.locator("textarea").fill("if True:\n    sales = 2\n\n\nprint(sales * 111)")
    expect(card).to_contain_text("Overwrites: sales")
    expect(card).not_to_contain_text("Overwrites: total")
    expect(editor.locator("pre span[class]").first).to_have_text("if")
    assert editor.bounding_box()["height"] > height
    page.keyboard.press("Shift+Enter")
    expect(notebook.button("Allow")).to_be_focused()
    page.keyboard.press("Enter")

    expect(turn.locator("mjx-container")).to_have_count(1)
    page.wait_for_function("!document.title.includes('Waiting')")
    page.mouse.move(450, 300)
    page.mouse.wheel(0, 5000)
    dock.get_by_text("Stop").click()
    notebook.wait_until("idle")
    saved = notebook.save()["cells"]
    assert saved[-1]["execution_count"] is None
    assert [each["output_type"] for each in saved[5]["outputs"]] == ["display_data"]
    expect(turn.locator("summary").last).to_contain_text("edited")
    expect(turn.locator("details").last).to_contain_text("Output222")

    block = turn.locator("pre").last
    block.hover()
    assert block.evaluate("pre => pre.scrollWidth > pre.clientWidth && pre.clientHeight < 60")
    turn.get_by_text("Copy", exact=True).click()
    expect(turn).to_contain_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == WIDE
    expect(turn.locator("mjx-container")).to_have_count(1)
    assert not turn.locator("mjx-merror, mjx-container [style*=red]").count()


def test_the_buttons_stay_in_sight_without_the_extension(open_notebook, model):
    model.script(
        Call("run_python", code=LONG_CODE),
        [LONG_ANSWER, Call("run_python", code="total = 41")],
        [LONG_ANSWER + "The end.", Stall()],
    )
    notebook = open_notebook("plain", ["%%agent\nGo"], viewport=SMALL, extension=False)
    notebook.run(0)
    for code in ("v119", "total = 41"):
        expect(notebook.page.locator(".ag-card")).to_contain_text(code)
        expect(notebook.button("Allow")).to_be_in_viewport()
        notebook.button("Allow").click()
    expect(notebook.output(0)).to_contain_text("The end.")
    expect(notebook.button("Stop")).to_be_in_viewport()
    notebook.button("Stop").click()
    expect(notebook.output(0)).to_contain_text("stopped")
