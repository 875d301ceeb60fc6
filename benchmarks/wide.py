"""Each feature through each way in, at its usual size and at ten times that.

uv run python benchmarks/wide.py [WORD...]    # only the rows with one of these words
"""

import json
import statistics
import subprocess
import sys
import time
from unittest import mock

from bench import figure, kernel, median, print_table
from compare import long_answer
from scripted import Call, ScriptedModel, gemini

ASK = "What is the answer to this"
WAYS = {
    "kernel": ({}, "{}"),
    "magic": ({"python": True}, "%%agent\n{}"),
    "Python": ({"python": True}, "turn = agent.chat({!r})"),
    "headless": ({"headless": True}, "{}"),
}
SETUP = """from antigravity_kernel import agent, tool
%agent policy allow-all
%agent set context_window 100000000"""


def timed(nb, model, prompt, *replies, count=3):
    def once():
        model.script(*replies)
        return nb.time(prompt, "the-same-cell").seconds

    return median(once, count)


def tools(nb, model, form, size):
    nb.time(
        "\n".join(
            f"@tool\ndef tool_{n}(item: str, count: int = 1): return {n}" for n in range(size)
        )
    )
    return timed(nb, model, form.format(ASK), Call("tool_0", item="tea"), "Done.")


def long_prompt(nb, model, form, size):
    return timed(
        nb, model, form.format("Please sum up this report. " * (size * 1000 // 27)), "Done."
    )


def chunks(nb, model, form, size):
    return timed(nb, model, form.format(ASK), long_answer(size))


def calls(nb, model, form, size):
    nb.time("@tool\ndef price(item: str): return 3.5")
    return timed(nb, model, form.format(ASK), *[Call("price", item="tea")] * size, "Done.")


def file_reads(nb, model, form, size):
    (nb.folder / "notes.txt").write_text("tea costs three\n" * 20)
    reads = [Call("view_file", AbsolutePath="notes.txt")] * size
    return timed(nb, model, form.format(ASK), reads, "Done.")


def large_result(nb, model, form, size):
    nb.time(f"@tool\ndef dump(): return 'a line of text\\n' * {size * 10**6 // 15}")
    return timed(nb, model, form.format(ASK), Call("dump"), "Done.")


def plots(nb, model, form, size):
    nb.time("import matplotlib.pyplot as plt\nplt.plot([1]);")
    code = f"for n in range({size}):\n    plt.plot([0, n]); plt.show()"
    return timed(nb, model, form.format(ASK), Call("run_python", code=code), "Done.", count=1)


def crowd(size):
    return (
        f"import numpy, pandas\nglobals().update({{f'name_{{n}}': n for n in range({size})}})\n"
        f"frame = pandas.DataFrame({{'a': numpy.arange({size * 4000}), 'b': 1.5}})"
    )


def names(nb, model, form, size):
    nb.time(crowd(size))
    return timed(nb, model, form.format(ASK), "Done.")


def first_prompts(model):
    """In an empty kernel and in a crowded one."""
    sizes = []
    with mock.patch.object(
        model, "respond", lambda request: sizes.append(len(request.raw)) or "ok"
    ):
        for code in ("pass", crowd(5000)):
            with kernel(model) as nb:
                nb.time(code)
                time.sleep(2)
                seconds = nb.time(ASK).seconds
            yield f"{sizes[-1] / 1000:.1f} kB in {1000 * seconds:.0f} ms"


def stored_beside_variables(model):
    """What one prompt adds to the notebook and the store, when it quotes what many of them hold."""
    with kernel(model) as nb:
        nb.time("globals().update({f'name_{n}': 40 + n % 3 for n in range(50_000)})")
        model.script("It is 42.")
        nb.time(ASK, "prompt")
        files = (nb.folder.parent / "home/data/antigravity").rglob("*")
        in_store = sum(file.stat().st_size for file in files if file.is_file())
        in_page = len(json.dumps(nb.outputs["prompt"][-1]["data"]))
    return f"{in_page / 1000:.1f} kB in the notebook, {in_store / 1000:.1f} kB in the store"


def export(nb, model, form, size):
    """The whole command, on this many copies of a turn that has a dead end and a plot."""
    nb.time("import matplotlib.pyplot as plt")
    codes = ("xs = [1, 2]\nxs[2]", "plt.plot(xs);")
    model.script(*(Call("run_python", code=code) for code in codes), "It rises.")
    nb.run(ASK, "turn")
    cells = [{"cell_type": "code", "source": ASK, "outputs": nb.outputs["turn"]}] * size
    nb.path.write_text(json.dumps({"cells": cells, "nbformat": 4, "nbformat_minor": 5}))
    command = [sys.executable, "-m", "antigravity_kernel", "export", nb.path, "out.ipynb"]
    started = time.perf_counter()
    subprocess.run(command, cwd=nb.folder, env=nb.env, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def rows(nb, model, form, size):
    return nb.time(f"out = agent.map('Label {{}}', range({size}))").seconds


def ask_beside_variables(model):
    """The kernel's own CPU time for one question in a loop. The two kernels take turns."""
    with kernel(model, python=True) as empty, kernel(model, python=True) as crowded:
        crowded.time("globals().update({f'v{n}': [n, str(n), [n]][n % 3] for n in range(20_000)})")
        samples = {empty: [], crowded: []}
        for nb in samples:
            nb.time(f"{SETUP}\nimport time; agent.ask('A first one')")
        for nb in [*samples] * 15:
            nb.time("spent = -time.process_time()\nfor n in range(50): agent.ask(f'Question {n}')")
            samples[nb].append(1000 * nb.value("spent + time.process_time()") / 50)
    usual, beside = map(statistics.median, samples.values())
    return f"{figure(beside)} ms, usually {figure(usual)} ms, {beside / usual:.2f}"


def turns(nb, model, form, size):
    """One more turn, after this many."""
    for _ in range(size):
        nb.time(form.format(ASK))
    seconds = median(lambda: nb.time(form.format(ASK)).seconds, 9)
    print(f"  {nb.megabytes():.0f} MB after {size} turns", file=sys.stderr)
    return seconds


def crowded_page(nb, model, form, size):
    """One more turn, below this many cells, of which every fifth is a prompt."""
    for number in range(size):
        nb.time(f"print({number} * 1.5)" if number % 5 else form.format(ASK))
    nb.save()
    return median(lambda: nb.time(form.format(ASK)).seconds, 9)


def large_attachment(nb, model, form, size):
    """A prompt that attaches a frame, all of which is hashed for replay."""
    nb.time(f"import numpy, pandas; big = pandas.DataFrame(numpy.ones(({size} * 12_500, 10)))")
    return median(lambda: nb.time(form.format("Please describe @big")).seconds, 3)


def last_again(nb, model, form, size):
    for _ in range(size):
        nb.time(form.format(ASK))
    return timed(nb, model, form.format(ASK), "Done.", count=9)


def resume(nb, model, form, size):
    """From the first prompt of a new kernel, sent at once, to its answer."""
    for _ in range(size):
        nb.time(form.format(ASK))
    nb.save()

    def once():
        nb.restart()
        return nb.time(SETUP).seconds + nb.time(form.format(ASK)).seconds

    return median(once, 3)


WORK = [
    ("tools offered", tools, 20, 200),
    ("kB of prompt", long_prompt, 100, 1000),
    ("chunks of answer", chunks, 2000, 20_000),
    ("tool calls, one by one", calls, 10, 100),
    ("file reads in one reply", file_reads, 10, 100),
    ("MB of tool result", large_result, 5, 50),
    ("plots", plots, 5, 50),
    ("names, and 4,000 frame rows for each", names, 500, 5000),
    ("rows of `agent.map`", rows, 1000, 10_000),
    ("earlier turns: a turn", turns, 50, 500),
    ("cells on the page, a fifth of them prompts", crowded_page, 10, 1000),
    ("MB of attached frame", large_attachment, 100, 1000),
    ("earlier turns: the last again", last_again, 5, 200),
    ("earlier turns: the first in a new kernel", resume, 5, 200),
    ("turns with a plot: `antigravity-kernel export`", export, 100, 1000),
]
ONE_WAY = {
    export: "kernel",
    rows: "Python",
    crowded_page: "kernel",
    large_attachment: "kernel",
    last_again: "kernel",
    resume: "kernel",
}


def main():
    table = []
    # Checking each request costs the scripted model more than making it costs us.
    with (
        ScriptedModel(keep=False) as model,
        mock.patch.object(gemini, "check", lambda request: None),
    ):
        print("First prompt, empty and crowded kernel:", ", ".join(first_prompts(model)))
        print("Stored for a prompt beside 50,000 variables:", stored_beside_variables(model))
        print("CPU of `agent.ask` beside 20,000 variables:", ask_beside_variables(model))
        for label, work, *sizes in WORK:
            if sys.argv[1:] and not any(word in label for word in sys.argv[1:]):
                continue
            row = [f"{sizes[0]:,} → {sizes[1]:,} {label}"]
            for way, (options, form) in WAYS.items():
                figures = []
                for size in sizes if ONE_WAY.get(work, way) == way else ():
                    with kernel(model, **options) as nb:
                        nb.time(SETUP)
                        nb.time(form.format(ASK))
                        time.sleep(0.5)
                        figures.append(figure(1000 * work(nb, model, form, size)))
                row.append(" → ".join(figures) or "–")
            print(row, file=sys.stderr)
            table.append(row)
    print_table(["work (ms)", *WAYS], table)


if __name__ == "__main__":
    main()
