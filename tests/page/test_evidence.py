"""A saved answer is never stale, and a harmless edit costs no request."""

import re

from editing import again, insert, shown
from kernels import result, typed
from scripted import Call


def test_an_answer_that_repeats_an_earlier_one_follows_it(nb, model, folder):
    def respond(request):
        if "set_result" in request.tools:
            return Call("set_result", value=int(re.findall(r"total is (\d+)", request.text)[-1]))
        if request.results:
            return f"The total is {result(request)}."
        return Call("run_python", code="int(open('total.txt').read())")

    model.respond = respond
    (folder / "total.txt").write_text("100")
    nb.run("%agent allow run_python")
    nb.run("What is the total?", "first")
    nb.run("%%agent --to total --schema int\nGive me that as a number", "second")
    (folder / "total.txt").write_text("999")
    nb.run("What is the total?", "first")
    assert again(nb, model) == ["Give me that as a number"] and nb.value("total") == 999
    assert "Asked again: an answer above that it drew on has changed" in shown(nb, "second")
    assert again(nb, model) == []


def test_a_follow_up_in_any_language_goes_with_the_prompt_above(nb, model):
    def respond(request):
        if request.results:
            return f"Es ist {result(request)}."
        column = re.findall("price|weight", " ".join(typed(request)))[-1]
        return Call(
            "run_python", code=f"{'min' if len(request.prompts) > 1 else 'max'}(table.{column})"
        )

    model.respond = respond
    nb.run("%agent allow run_python\nfrom types import SimpleNamespace")
    nb.run("table = SimpleNamespace(price=[3, 4], weight=[7, 8])")
    nb.run("Was ist das Maximum von price?", "first")
    nb.run("Und was ist das Minimum?", "second")
    nb.cells["first"] = "Was ist das Maximum von weight?"
    assert len(again(nb, model)) == 2 and "Es ist 7." in shown(nb, "second")


def test_three_rows_of_a_large_attachment_count(nb, model, folder):
    (folder / "change.txt").write_text("0")
    nb.run("""
        import numpy as np, pandas as pd, pathlib
        sales = pd.DataFrame({"n": np.arange(300_000), "text": [None, "a", "b"] * 100_000})
        change = int(open("change.txt").read())
        sales.loc[[1234, 77_777, 200_001], "n"] += change
        pathlib.Path("log.txt").write_text("x\\n" * 200_000 + str(change) + "x\\n" * 200_000);
    """)
    nb.run("print('and now to the questions')")
    nb.run("Please describe @sales", "frame")
    nb.run("Please describe @log.txt", "file")
    assert again(nb, model) == []
    (folder / "change.txt").write_text("1")
    assert again(nb, model) == ["Please describe @sales", "Please describe @log.txt"]
    assert "Asked again: the attached sales changed." in shown(nb, "frame")


def test_an_answer_goes_with_the_variable_that_it_is_about(start, model):
    nb = start()
    nb.run("threshold = 0.5", "setting")
    nb.run("print('unrelated')")
    model.script("It is 0.5.", "There is none.")
    nb.run("What is the threshold?", "prompt")
    empty = start(notebook="empty.ipynb")
    empty.run("What is the threshold?", "prompt")
    assert model.count == 2
    del nb.cells["setting"]
    model.script("There is none.")
    assert again(nb, model) == ["What is the threshold?"]
    assert "Asked again: `threshold` is gone." in shown(nb, "prompt")
    insert(nb, next(iter(nb.cells)), "setting", "threshold = 0.7")
    assert again(nb, model) == ["What is the threshold?"]
    assert "`threshold` is new" in shown(nb, "prompt")


def test_an_output_that_a_turn_was_shown_counts_after_its_cell_is_split(nb, model, folder):
    (folder / "n.txt").write_text("12")
    nb.run("print('rows')\nprint(open('n.txt').read())", "code")
    nb.run("marker = 1")
    nb.run("Is all well?", "first")
    nb.run("Is that a lot?", "second")
    nb.cells["code"] = "print(open('n.txt').read())"
    insert(nb, "code", "start", "print('rows')")
    assert again(nb, model) == []
    (folder / "n.txt").write_text("13")
    assert again(nb, model) == ["Is all well?", "Is that a lot?"]
    assert "the output of `print(open('n.txt').read())` changed" in shown(nb, "second")


CLOCKS = """\
import datetime, time
t0 = time.time()
print(f"Date: {datetime.datetime.now():%a, %d %b %Y}   Time: {datetime.datetime.now():%H:%M:%S}")
print("R-squared: 0.87", object(), f"Done in {time.time() - t0:.6f} s")"""


def test_harmless_edits_cost_nothing(nb, model):
    def respond(request):
        if request.results:
            return f"The sum is {result(request).split()[0]}."
        if "Add up" in typed(request)[-1]:
            return Call("run_python", code="import time; print(sum(xs), time.strftime('%X'))")
        return "The fit is good, at 0.87."

    model.respond = respond
    nb.run("%agent allow run_python", "allow")
    nb.run("xs = [10, 20, 12]\nprint(len(xs))\nprint(max(xs))", "data")
    nb.run("Add up the numbers, please", "doomed")
    nb.run("Add up the list in xs", "sum")
    nb.run(CLOCKS, "summary")
    nb.run("How good is the fit?", "fit")

    nb.cells["data"] = "import math\n# the data\nxs = [ 10,20,12 ]  # three\nprint(len(xs))"
    insert(nb, "doomed", "split", "print(max(xs))")
    insert(nb, "data", "install", "%pip install --no-index --disable-pip-version-check pip")
    insert(nb, "sum", "clock", "import time\nstarted = time.time()\ntime.sleep(1)")
    insert(nb, "sum", "inserted", "Add up something else")
    del nb.cells["doomed"]
    assert again(nb, model) == ["Add up something else"]
    assert "replayed from" in shown(nb, "sum") and "replayed from" in shown(nb, "fit")


def test_a_report_is_shown_whole_and_its_clock_does_not_count_when_attached(nb, model):
    nb.run("""
        import time
        class Report:
            __module__, __slots__ = "logging", ("text",)
            def __repr__(self): return self.text
        report = Report()
        report.text = f"Time: {time.strftime('%X')} {'.' * 900} slope 49.69 {'.' * 900}"
        time.sleep(1)
        report
    """)
    nb.run("Please explain @report")
    assert "slope 49.69" in model.requests[-1].prompt.partition("<attached")[0]
    assert "Time: " in model.requests[-1].prompt.partition("<attached")[2]
    assert again(nb, model) == []


def test_a_clock_counts_when_the_answer_quotes_it(nb, model):
    model.respond = lambda request: re.findall(r"\d\d:\d\d:\d\d", request.text)[-1]
    nb.run("import time; time.sleep(1); print(time.strftime('%X'))")
    nb.run("What time is it?")
    assert again(nb, model) == ["What time is it?"]


def test_only_a_model_that_the_notebook_names_counts(nb, model):
    nb.run("Is all well?", "prompt")
    nb.env["ANTIGRAVITY_MODEL"] = "gemini-3.8-pro"
    assert again(nb, model) == []
    insert(nb, "prompt", "choice", "%agent model gemini-3.8-pro")
    assert again(nb, model) == ["Is all well?"]
    assert "Asked again: the choice of model changed." in shown(nb, "prompt")
