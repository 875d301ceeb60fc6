"""Show the configured model at work in a real kernel: calling a notebook's function, or the tour.

    export ANTIGRAVITY_MODEL=local:PATH  # such as the one that convert_model.py prints
    python scripts/try_model.py tool
    python scripts/try_model.py tour

The model's Python runs unasked, as you. The exit status says whether it succeeded.
"""

import argparse
import os
import random
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

TOUR = Path(__file__).parents[1] / "notebooks" / "tour.ipynb"
TOOL = '''from antigravity_kernel import tool

@tool
def stock(item: str) -> int:
    """How many of an item are in stock."""
    return int(open("stock.txt").read())
'''


def text_of(cell):
    """All that a cell showed."""
    return "\n".join(
        f"{each.ename}: {each.evalue}"
        if each.output_type == "error"
        else each.get("text") or each.get("data", {}).get("text/plain", "")
        for each in cell.outputs
    )


def execute(notebook, folder):
    """Run every cell and print it. Returns how many failed that were not meant to."""

    def show(cell, **_):
        print(f">>> {cell.source}\n{text_of(cell)}\n", flush=True)

    client = NotebookClient(
        notebook, kernel_name="antigravity", allow_errors=True, on_cell_executed=show
    )
    settings = {"ALLOW": "run_python", "REPLAY": "off", "MAX_STEPS": "5"}
    client.execute(
        cwd=folder, env=os.environ | {f"ANTIGRAVITY_{k}": v for k, v in settings.items()}
    )
    sound = (c for c in notebook.cells if "raises-exception" not in c.metadata.get("tags", ()))
    outputs = (each for cell in sound for each in cell.get("outputs", ()))
    return sum(each.output_type == "error" for each in outputs)


def try_tool(folder):
    """The count is drawn now and is in no cell, so only the call can bring it into the answer."""
    count = str(random.randrange(100, 1000))
    Path(folder, "stock.txt").write_text(count)
    check = (
        "from antigravity_kernel import agent\n"
        "assert 'stock' in [call.name for call in agent.last.tool_calls], 'It made no call.'\n"
        f"assert '{count}' in agent.last.answer, 'The answer lacks the result, {count}.'"
    )
    cells = map(nbformat.v4.new_code_cell, [TOOL, "How many teapots are in stock?", check])
    return execute(nbformat.v4.new_notebook(cells=list(cells)), folder)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["tool", "tour"])
    what = parser.parse_args().what
    with tempfile.TemporaryDirectory() as folder:
        failed = try_tool(folder) if what == "tool" else execute(nbformat.read(TOUR, 4), folder)
    print(f"{failed} cells failed.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
