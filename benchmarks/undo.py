"""What watching for undo adds to a call of run_python, and what memory it holds afterwards.

uv run python benchmarks/undo.py
"""

from bench import figure, kernel, median, print_table
from scripted import Call, ScriptedModel

SETUP = """import numpy as np, pandas as pd
from antigravity_kernel.notebook.session import notebook_session
conversation = notebook_session.chat.running.conversation
watch = conversation.watch_variables
%agent allow run_python
%agent set replay off"""
FRAME = "df = pd.DataFrame({'a': np.arange(2e7), 'b': np.arange(2e7)})"
VARIABLES = "globals().update({f'v{n}': [n] for n in range(5000)})"
CALLS = ("1 + 1", "df.a.mean()", "v7.append(1)", "len(globals())", "df['b'] += 1", "df = df * 2")


def seconds(nb, model, code, watching):
    """Of the call alone."""
    nb.time(f"conversation.watch_variables = {'watch' if watching else None}")

    def once():
        model.script(Call("run_python", code=code), "Done.")
        nb.time("Please do the work", "the-same-cell")
        return nb.value("notebook_session.chat.last.tool_calls[0].seconds")

    return median(once, 3)


def memory(model):
    rows = []
    with kernel(model) as nb:
        nb.time(SETUP)
        model.script("Hello.")
        nb.time("Please say hello")
        start = nb.process.memory_info().rss
        for deletion in ("del df, tmp", "df = tmp = None", "%reset -f"):
            nb.time(FRAME)
            model.script(Call("run_python", code="df = df * 2; tmp = df + 1"), "Done.")
            nb.time("Please do the work")
            held = nb.process.memory_info().rss - start
            nb.time(deletion)
            left = nb.process.memory_info().rss - start
            rows.append([f"`{deletion}`", figure(held / 2**20), figure(left / 2**20)])
    print_table(["after `df = df * 2; tmp = df + 1`", "MiB before", "MiB after"], rows)


def time_added(model):
    rows = []
    with kernel(model) as nb:
        nb.time("\n".join([SETUP, FRAME, VARIABLES]))
        for code in CALLS:
            plain, watched = (seconds(nb, model, code, watching) for watching in (False, True))
            rows.append(
                [f"`{code}`", *map(figure, (1000 * plain, 1000 * watched, watched / plain))]
            )
    print_table(["20 million rows, 5,000 variables", "ms unwatched", "ms watched", "ratio"], rows)


if __name__ == "__main__":
    with ScriptedModel() as scripted:
        memory(scripted)
        time_added(scripted)
