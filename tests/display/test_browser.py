"""The whole product in real front ends, in Chromium. Only the model is scripted."""

import json
import subprocess
import sys
import threading

import pytest

from browser import Server, expect, private_environment, require
from display.client import PYTHON, VIEW
from scripted import Call, Chunks, Stall, Think
from turns import touch

ANSWER = r"""The **West** grew from $1,200 to $1,560, so $r = \frac{b - a}{a}$ is 30%.

| region | growth |
|---|--:|
| West | 30% |

```python
import pandas
```
"""


@pytest.fixture(scope="module")
def serve(tmp_path_factory, shared_model):
    def serve(kind, **options):
        home = tmp_path_factory.mktemp(kind)
        return Server(kind, home, shared_model.env(), python=PYTHON, **options)

    return serve


@pytest.fixture(scope="module")
def lab(serve):
    with serve("lab") as running:
        yield running


def test_run_all_allow_save_and_reopen(open_notebook, lab, model, tmp_path):
    plot = "import matplotlib.pyplot as plt\nplt.plot([1, 3, 2])\nplt.show()\ntotal = 41"
    model.script([Think("A plot helps."), Call("run_python", code=plot)], ANSWER)
    notebook = open_notebook("main", ["Which region grew fastest?", "total + 1"])
    notebook.run_all()
    notebook.button("Edit").click()
    notebook.page.locator(".ag-editor textarea").fill(plot.replace("41", "99"))
    notebook.button("Allow").click()
    expect(notebook.output(1)).to_contain_text("100")
    picture, table = notebook.output(0).locator("img"), notebook.output(0).locator("table")
    assert picture.bounding_box()["y"] < table.bounding_box()["y"]
    saved = notebook.save()
    assert VIEW not in json.dumps(saved)

    # Any change makes a notebook untrusted, as it is for whoever it is sent to.
    saved["metadata"]["title"] = "A copy"
    (lab.folder / "copy.ipynb").write_text(json.dumps(saved))
    for name, trusted in [("main", True), ("copy", False)]:
        notebook.reopen(name)
        output = notebook.output(0)
        expect(output).to_contain_text("from $1,200 to $1,560")
        expect(output.locator("mjx-container")).to_have_count(1)
        expect(output.locator("td")).to_have_text(["West", "30%"])
        expect(output.locator("details pre").first).to_be_hidden()
        output.locator("summary", has_text="run_python").click()
        expect(output.locator("details pre").first).to_be_visible()
        assert bool(output.locator("style").count()) == trusted
        assert "font-size" not in output.inner_text()

    convert = [sys.executable, "-m", "nbconvert", "--to=html", "--stdout", notebook.path]
    html = subprocess.run(convert, env=private_environment(tmp_path), capture_output=True).stdout
    assert b"<strong>West</strong>" in html and b"<details>" in html


def test_a_long_answer_streams_under_an_open_fold_until_stop(open_notebook, model):
    paragraphs = [f"Paragraph {n}. " + "The west grew again. " * 15 + "\n\n" for n in range(300)]
    opened = threading.Event()
    model.script(
        [
            Think("Plan\n\nSay a lot."),
            "Here goes.\n\n",
            Stall(opened),
            Chunks(paragraphs, 0.01),
            Stall(),
        ],
        "Still here.",
    )
    notebook = open_notebook("long", ["Please tell me everything.", "Are you still there?"])
    notebook.run(0)
    live = notebook.output(0).locator(".ag-live")
    live.get_by_text("Plan").click()
    expect(live.get_by_text("Say a lot.")).to_be_visible()
    opened.set()
    expect(live).to_contain_text("Paragraph 299.")
    expect(live.get_by_text("Say a lot.")).to_be_visible()
    notebook.button("Stop").click()
    expect(notebook.output(0)).to_contain_text("stopped")
    expect(notebook.output(0)).to_contain_text("Paragraph 299.")
    expect(notebook.output(0).get_by_text("Say a lot.")).to_be_visible()
    notebook.run(1)
    expect(notebook.output(1)).to_contain_text("Still here.")


def test_hostile_text_runs_nothing_and_fetches_nothing(open_notebook, lab, model):
    url = f"{lab.url}/leak"
    link = f"\\href{{{url}}}{{x}}"
    text = f"""<script>window.hacked = 1</script> <img src="{url}" onerror="window.hacked = 1">
<button data-commandlinker-command="terminal:create-new">Go</button> ![a]({url})
${link}$ \\$ {link} \\$ \\\\({link}\\\\) $\\style{{background:url({url})}}{{x}}$ and $x^2$"""
    questions = [
        {"question": text, "options": [f"${link}$", "b"], "is_multi_select": multiple}
        for multiple in (True, False)
    ]
    model.script(
        [text, Call("ask_question", questions=questions)],
        Call("run_python", code=f"#{text!r}"),
        "Done.",
    )
    notebook = open_notebook("hostile", ["Please read that file."])
    output = notebook.output(0)

    def is_harmless():
        expect(output.locator("mjx-container")).to_have_count(1)
        assert not output.locator(
            "img, script, [data-commandlinker-command], mjx-container a"
        ).count()
        assert not notebook.page.evaluate("window.hacked") and url not in notebook.requests

    notebook.run_all()
    output.get_by_role("checkbox").last.check()
    output.get_by_role("radio").last.check()
    output.get_by_placeholder("your own answer").last.fill("my own words")
    is_harmless()
    notebook.button("Answer").click()
    output.get_by_placeholder("Reason to deny").press_sequentially("not that one")
    is_harmless()
    notebook.button("Deny").click()
    expect(output).to_contain_text("Done.")
    is_harmless()
    assert "my own words" in str(model.requests[1].results)
    assert "not that one" in str(model.requests[2].results)


def test_an_approval_survives_a_reload_without_the_extension(open_notebook, lab, model):
    model.script(touch("reloaded"), "All done.")
    notebook = open_notebook("reload", ["Please make the file."], extension=False)
    notebook.run_all()
    notebook.button("Allow").wait_for()
    notebook.save()
    notebook.page.reload()
    notebook.button("Allow").click()
    expect(notebook.output(0)).to_contain_text("All done.")
    assert (lab.folder / "reloaded").exists()


def test_notebook_7(open_notebook, lab, model):
    require("notebook")
    model.script(touch("one"), touch("two"), ["Half an answer", Stall()])
    notebook = open_notebook("seven", ["Please make both files."], interface="notebook")
    notebook.run_all()
    notebook.button("Allow").dblclick()
    expect(notebook.page.locator(".ag-card")).to_contain_text("'two'")
    notebook.button("Deny").click()
    expect(notebook.output(0)).to_contain_text("Half an answer")
    notebook.command("kernelmenu:interrupt")
    expect(notebook.output(0)).to_contain_text("stopped")
    assert (lab.folder / "one").exists() and not (lab.folder / "two").exists()


def test_a_server_without_the_widget_extension(open_notebook, serve, model):
    model.script(touch("typed"), [Chunks(["Half ", "an answer"], 0.3), Stall()])
    with serve("lab", widgets=False) as server:
        notebook = open_notebook("bare", ["Please make the file."], server)
        notebook.run_all()
        expect(notebook.output(0).locator(".ag-ask")).to_contain_text("open('typed'")
        notebook.type_in("y")
        expect(notebook.output(0)).to_contain_text("Half an answer")
        notebook.command("kernelmenu:interrupt")
        expect(notebook.output(0)).to_contain_text("stopped")
        assert (server.folder / "typed").exists()


def test_voila(open_notebook, serve, model):
    app = """import ipywidgets
from antigravity_kernel import agent
output, button = ipywidgets.Output(), ipywidgets.Button(description="Go")
button.on_click(output.capture()(lambda _: agent.chat("Make the file.")))
ipywidgets.VBox([button, output])"""
    model.script("Made ahead.", touch("clicked"), ["Half an answer", Stall()])
    with serve("voila") as server:
        notebook = open_notebook("app", ["Please say something.", app], server)
        page = notebook.page.locator("body")
        expect(page).to_contain_text("Made ahead.")
        notebook.button("Go").click()
        notebook.button("Allow").click()
        expect(page).to_contain_text("Half an answer")
        notebook.button("Stop").click()
        expect(page).to_contain_text("stopped")
        expect(page.get_by_text("Half an answer")).to_have_count(1)
        assert (server.folder / "clicked").exists()
