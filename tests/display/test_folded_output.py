"""What the agent's code prints stays in its fold. Figures and displays are shown."""

from scripted import Call
from turns import use

SCRATCH = """import multiprocessing, os, sys, warnings, pandas
def work(n): print("from", "worker", flush=True)
pool = multiprocessing.get_context("fork").Pool(1)
print("from", "stdout"); warnings.warn("from" + " stderr"); os.system("echo from  child")
pool.map(work, [1])
print(pandas.DataFrame({"from " "print": [1]}))
pandas.DataFrame({"from " "value": [1]})"""
SHOWN = [
    "display(pandas.DataFrame({'displayed': [1]}))",
    "import PIL.Image, time; time.sleep(0.3); PIL.Image.new('L', (1, 1))",
    "from IPython.display import Markdown; Markdown('A heading')",
    "class Map:\n  def _repr_html_(self): return '<iframe></iframe>'\nMap()",
]


def test_only_figures_and_displays_stand_outside_the_folds(start, model):
    nb = start(PYTEST_CURRENT_TEST=None)  # with it, ipykernel leaves the descriptors alone
    nb.run("%agent allow run_python")
    calls = [Call("run_python", code=code) for code in (SCRATCH, *SHOWN)]
    (told, *_), execution = use(nb, model, *calls)
    theirs = [each for each in execution.outputs if "antigravity" not in each.get("metadata", {})]
    table, picture, heading, frame = (each["data"] for each in theirs)
    assert "displayed" in table["text/html"] and "image/png" in picture
    assert heading["text/markdown"] == "A heading" and frame["text/html"] == "<iframe></iframe>"
    assert execution.text.count("run_python") == len(calls)
    fold = execution.data("text/html")[0].partition("</details>")[0]
    for source in ("stdout", "stderr", "child", "worker", "print", "value"):
        assert f"from {source}" in told and f"from {source}" in fold

    # The pool has outlived the agent's code, and now prints for the user.
    # ipykernel sends that to the cell that forked it, so the messages are read as they come.
    nb.start("_ = pool.map(work, [1])")
    while "worker" not in nb.client.get_iopub_msg(timeout=20)["content"].get("text", ""):
        pass
