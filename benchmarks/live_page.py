"""What the JupyterLab extension costs: reading a large page.

python benchmarks/live_page.py
"""

import json
import statistics
import sys
import tempfile
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_output

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from antigravity_kernel.jupyter.live_page import MARK_MIME
from browser import Notebook, Server, chromium

READ = """import json, time
from antigravity_kernel.jupyter.live_page import LivePage
page, times = LivePage(get_ipython()), []
for _ in range(41):
    start = time.perf_counter()
    assert len(page.read().cells) == 1000
    times.append(1000 * (time.perf_counter() - start))
    time.sleep(0.1)
with open('times.json', 'w') as file:
    json.dump(times, file)"""


def turn(number):
    answer = f"Answer {number}. " + "The west grew again. " * 20
    data = {
        "text/html": f"<p>{answer}</p>",
        "text/plain": answer,
        MARK_MIME: {"id": str(number), "replayed": True, "replies": [answer] * 12},
    }
    return new_code_cell(f"Question {number}?", outputs=[new_output("display_data", data)])


def write(server, name, cells):
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python3"}}
    notebook = nbformat.v4.new_notebook(cells=cells, metadata=metadata)
    nbformat.write(notebook, server.folder / f"{name}.ipynb")


def reading(browser, server):
    rest = [turn(n) if n % 5 == 0 else new_code_cell(f"x{n} = {n}\n" * 8) for n in range(999)]
    write(server, "large", [new_code_cell(READ), *rest])
    notebook = Notebook(browser, server, "large")
    # JupyterLab goes on drawing cells for a while, which is its cost and not ours.
    notebook.page.wait_for_function(
        "() => jupyterapp.shell.currentWidget.content.widgets.every(cell => !cell.isPlaceholder())",
        timeout=600_000,
    )
    notebook.finish("notebook:run-cell")
    first, *later = json.loads((server.folder / "times.json").read_text())
    print(
        f"Reading 1,000 cells with 200 turns: {first:.0f} ms the first time, then a median of "
        f"{statistics.median(later):.1f} ms ({statistics.median(later) / first:.2f} of the first)"
    )
    notebook.close()


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as home,
        Server("lab", Path(home)) as server,
        chromium() as browser,
    ):
        reading(browser, server)
