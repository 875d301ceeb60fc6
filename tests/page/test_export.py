"""A notebook's turns as ordinary cells: `antigravity-kernel export` and `%agent code`."""

import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from antigravity_kernel.__main__ import main
from scripted import Call, Status

SETUP = """\
import random
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

random.seed(1)
np.random.seed(1)
df = pd.DataFrame({"miles": [1.0, 2.0, None, 8.0], "city": list("abab")})
seen, counts, numbers = [], {}, iter(range(1000))
a, b, c = 1, 2, 3

def log(item):
    seen.append((item, a))
    return len(seen)"""

# Every variable that can be compared, and the state of both generators.
STATE = """\
repr(sorted(
    (name, repr(value) if 'Axes' not in repr(value) and ' at 0x' not in repr(value) else 'object')
    for name, value in list(globals().items())
    if name[0] != '_' and name not in 'In Out exit quit open get_ipython display'.split()
    and type(value).__name__ != 'module'
) + [random.getstate()[1][-1], np.random.get_state()[2], numbers.__length_hint__()])"""


def python(code):
    return Call("run_python", code=code)


def save(nb, kernel="antigravity"):
    """As JupyterLab would, with every output."""
    cells = []
    for id, source in nb.cells.items():
        outputs = [
            nbformat.v4.new_output("display_data", each["data"], metadata=each["metadata"])
            for each in nb.outputs.get(id, ())
            if "data" in each
        ]
        cells.append(nbformat.v4.new_code_cell(source, id=id, outputs=outputs))
    spec = {"name": kernel, "display_name": kernel, "language": "python"}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": spec}), nb.path)


def export(nb, name="out.ipynb"):
    save(nb)
    assert main(["export", str(nb.path), str(nb.folder / name)]) == 0
    if name.endswith(".py"):
        return (nb.folder / name).read_text()
    notebook = nbformat.read(nb.folder / name, 4)
    nbformat.validate(notebook)
    assert notebook.metadata.kernelspec.name == "python3"
    return notebook.cells


def code(cells):
    return [cell.source for cell in cells if cell.cell_type == "code"]


def run_plainly(kernel, cells):
    """Returns the executions. The package is not loaded by any of them."""
    executions = [kernel.run(source) for source in code(cells)]
    assert not kernel.value("'antigravity_kernel' in __import__('sys').modules")
    return executions


def run_script(folder, script, expression, **env):
    (folder / "check.py").write_text(f"{script}\nprint('\\n' + {expression})")
    env = os.environ | {"MPLBACKEND": "agg", "IPYTHONDIR": str(folder / "ipython")} | env
    done = subprocess.run(
        [sys.executable, "check.py"], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def pictures(executions):
    return [picture for each in executions for picture in each.data("image/png")]


@pytest.fixture
def nb(start):
    return start(ANTIGRAVITY_POLICY="allow-all")


@pytest.fixture(autouse=True)
def private_store(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "home/data"))


def random_statement(rng):
    x, y = rng.sample("abc", 2)
    table = rng.choice(["clean", "part"])
    return rng.choice(
        [
            f"{x} = {y} + {rng.randint(1, 9)}",
            f"{x} = {rng.randint(1, 9)}",
            f"{x} += 1",
            f"{x} = log({y})",
            f"{x} = next(numbers)",
            f"{x} = random.randint(1, 99)",
            f"{x} = len(df.sample(2).dropna())",
            f"{x} = len(df.query('miles > @{y}'))",
            f"{x} = {y}; counts['{x}'] = {x}",
            "df['miles'] = df['miles'] * 1.6",
            "df.fillna({'miles': 0}, inplace=True)",
            f"{table} = df.dropna()",
            f"{table} = df.copy()\n{table}['more'] = {x}",
            f"{table} = df\n{table}['more'] = {x}",
            "alias = seen",
            f"print({x}, 'é')",
            f"text = '''one\n  {rng.random()}'''  # two lines",
            f"def twice():\n    return 2 * {y}",
            f"{x} = twice() % 1000",
            f"{x} = int(clean['miles'].count())",
        ]
    )


def random_failure(rng):
    x = rng.choice("abc")
    return rng.choice(
        [
            f"{x} = df['nope'].mean()",
            f"{x} = df.nope()",
            f"{x} = log(missing)",
            f"{x} = log(0) / 0",
            f"{x} = [next(numbers) // n for n in (1, 0)]",
            f"{x} = random.random() + None",
            f"{x} = counts.nope = 7",
            f"for {x} in (2, 1, 0):\n    seen.append('''\n''' * (2 // {x}))",
            f"for {x} in (1, 0):\n    print(1 / {x})",
            f"({x} := 40) / 0",
            "raise SystemExit(3)",
            "import no_such_module",
            "this is no Python",
        ]
    )


def random_turn(rng):
    calls = []
    for _ in range(rng.randint(1, 4)):
        lines = [random_statement(rng) for _ in range(rng.randint(0, 3))]
        if rng.random() < 0.06:
            lines.append(f"plt.figure(figsize=(1, 1))\nplt.plot([a % 9, b % 9, {rng.random()}])")
        if rng.random() < 0.6:
            calls.append("\n".join([*lines, random_failure(rng), random_statement(rng)]))
            lines = lines if rng.random() < 0.5 else []  # the retry may begin as the failure did
        calls.append("\n".join([*lines, random_statement(rng)]))
    return [python(each) for each in calls]


@pytest.mark.parametrize("seed", range(int(os.environ.get("ANTIGRAVITY_TEST_SEEDS", 1))))
def test_random_turns_end_with_the_same_variables_when_exported(nb, start, model, seed):
    rng, states, drawn = random.Random(seed), [], []
    nb.run(SETUP)
    for number in range(20):
        model.script(random_turn(rng), "That is all.")
        drawn += pictures([nb.run(f"Please do step {number} now")])
        states.append(nb.value(STATE))
        nb.run("'checkpoint'")

    cells, plain, again, exported = export(nb), start(python=True), [], []
    for source in code(cells):
        again += pictures([plain.run(source)])
        if source == "'checkpoint'":
            exported.append(plain.value(STATE))
    assert exported == states
    assert set(again) == set(drawn) and drawn
    assert not plain.value("'antigravity_kernel' in __import__('sys').modules")
    assert run_script(nb.folder, export(nb, "out.py"), STATE).endswith(f"\n{states[-1]}\n")


def test_each_result_is_a_cell_with_its_outputs_and_dead_ends_go(nb, start, model):
    nb.run(SETUP)
    model.script(
        python("import math"),
        python("print(df.columns)\nmeans = df.groupby('town').mean()"),
        python("means = df.groupby('city').mean()\ndisplay(means)"),
        python("fig, ax = plt.subplots()\nax.set_title('Miles')\nax.hist(df['km'])"),
        python("fig, ax = plt.subplots()\nax.set_title('Miles')\nax.hist(df['miles']);"),
        python("clean = df.dropna()\nclean.nope.plot.bar()"),
        python("clean.miles.plot.bar();"),
        "City **b** pays $5 and a $1. <img src=x onerror=alert(1)> ![](http://x.test/a) \\(x^2\\)",
    )
    turn = nb.run("Show me a table and two plots")
    _, question, table, histogram, bars, answer = cells = export(nb)
    assert question.source == "> Show me a table and two plots"
    assert table.source == "import math\n\nmeans = df.groupby('city').mean()\ndisplay(means)"
    assert histogram.source.count("subplots") == 1
    assert bars.source == "clean = df.dropna()\n\nclean.miles.plot.bar();"
    assert [list(each.data)[-1] for each in table.outputs] == ["text/plain"]
    assert "<table" in table.outputs[0].data["text/html"]
    saved = [each.data["image/png"] for cell in (histogram, bars) for each in cell.outputs]
    assert saved == pictures([turn])[1:] == pictures(run_plainly(start(python=True), cells))
    dollar = "<span>&#36;</span>"
    assert answer.source == (
        f"City **b** pays {dollar}5 and a {dollar}1. &lt;img src=x onerror=alert(1)> "
        "[](http://x.test/a) $x^2$"
    )

    [proposal] = nb.run("%agent code").proposals
    nb.restart()
    nb.run(SETUP)
    together = nb.run(proposal)
    assert pictures([together]) == saved and "<table" in together.data("text/html")[0]


TOOLS = """\
import asyncio, dataclasses, datetime, enum, os, random
import numpy as np, pandas as pd
from antigravity_kernel import agent, tool

class Size(enum.Enum):
    BIG = "big"

@dataclasses.dataclass
class Order:
    size: Size
    day: datetime.date

random.seed(1)
orders, numbers, table = [], iter([]), pd.DataFrame({"n": [1]})

@tool
async def order(what: Order, into: pd.DataFrame) -> int:
    orders.append(what)
    into["n"] += 1
    return 1 // (len(orders) - 1)

%agent confirm run_python *risky*"""


def test_every_kind_of_call_is_exported_as_it_really_ran(nb, start, model, folder, capsys):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    (folder / "rates.py").write_text("RATE = 1\n")
    nb.run(TOOLS)
    nb.run(
        "@agent.on('pre_tool')\ndef double(call):\n"
        "    if call.arguments.get('code') == 'hooked = 1':\n"
        "        return {'code': 'hooked = 2'}"
    )
    what = {"size": "big", "day": "2026-01-02"}
    edit = {"TargetFile": "rates.py", "TargetContent": "= 1", "ReplacementContent": "= 1 + 1"}
    model.script(
        [
            Call("order", what=what, into="table"),  # it raises, after its effects
            Call("order", what=what, into="table"),
            Call("order", what={}, into="table"),
            python("risky = 1"),
            python("hooked = 1"),
            Call("write_to_file", TargetFile="in/data.txt", CodeContent='a "b"\n\\n """'),
            Call("write_to_file", TargetFile="in/data.txt", CodeContent="end", Append=True),
            Call("replace_file_content", **edit),
            Call("run_command", CommandLine="echo ${x:-'{y}'} > said.txt; exit 3", Cwd="in"),
            Call("run_command", CommandLine="cat missing.txt"),
            python("import rates\nrate = await asyncio.sleep(0, rates.RATE)"),
            python("%time texts = [open(f'in/{n}.txt').read() for n in ('data', 'said')]"),
            python(f"key = len('{token}')"),
            Call("delegate", task="Count"),
        ],
        python("counted = len(orders)"),
        "Two.",
        "Ordered.\r# %%\n\x0cimport os; os.remove('rates.py')",
    )
    nb.run("Please place the orders", answers=["n"])
    model.script(Call("set_result", value=[what]), 'It\'s "fine"\nso far.')
    nb.run("%%agent --to plan --schema list[Order]\nPlan the next")
    nb.run("%%agent --to verdict\nJudge it")
    model.script(python("undone = 1"), "Set.", python("chatted = counted + 1"), "Set.")
    nb.run("Please set another one")
    nb.run("%agent undo")
    nb.run("before = 1\nagent.chat('Add one')\nafter = chatted + 1")
    model.script(python("partial = 1"), Status(400, "No."))
    assert nb.attempt("Please fail half way").error
    nb.cells["never"] = "Please convert it all to km"
    state = nb.value(STATE)

    cells, script = export(nb), export(nb, "out.py")
    said = capsys.readouterr().err
    assert "Cell 1: This cell imports antigravity_kernel" in said
    assert "Cell 6: This turn was undone" in said
    assert "Cell 10: This prompt has no saved answer" in said and "no saved" in cells[-1].source
    variable = said.partition("environment variable ")[2].partition(".")[0]
    whole = json.dumps(cells) + script
    assert not any(each in whole for each in (token, "risky = 1", "missing.txt", "%agent"))
    assert str(folder.parent) not in whole

    shutil.rmtree(folder / "in")
    (folder / "rates.py").write_text("RATE = 1\n")
    plain, asked = start(python=True, **{variable: token}), model.count
    for source in code(cells):
        plain.run(source)
    assert plain.value(STATE) == state
    # The files are now as the calls left them, and a second run leaves them so.
    assert run_script(folder, script, STATE, **{variable: token}).endswith(f"\n{state}\n")
    assert model.count == asked


def test_results_by_variable_loaded_tools_and_a_fix_are_exported(nb, model, capsys):
    nb.run("import types, pandas as pd\ndf = pd.DataFrame({'n': [1, 2]})")
    nb.run("# python\npwd")
    for to, schema, source, variable in [
        ("same", "pd.DataFrame", "part = df * 2", "part"),
        ("inner", "pd.DataFrame", "box = types.SimpleNamespace(table=df * 3)", "box.table"),
        ("rows", "list[dict]", "part = df * 4", "part"),
        ("own", "list[int]", "own = [5]", "own"),
    ]:
        model.script(python(source), Call("set_result", variable=variable))
        nb.run(f"%%agent --to {to} --schema {schema}\nWork out {to}")
    model.script(
        Call("load_tools", names=["write_to_file"]),
        Call("write_to_file", TargetFile="note.txt", CodeContent="six"),
        "Written. It grew by 14.2%.",
    )
    nb.run("Please write a note")
    nb.attempt("print(dff)", "broken")
    model.script("A typo.")
    nb.run("%agent fix")
    assert "propose_cell" in model.requests[-1].prompt
    del nb.cells["broken"]

    cells, script = export(nb), export(nb, "out.py")
    assert not capsys.readouterr().err and "own = own" not in script
    assert cells[-3].source.endswith("*Not computed, and in no result, cell or prompt: 14.2%*")
    assert cells[-2].source == "> Show how to fix the cell that failed."
    (nb.folder / "note.txt").unlink()
    state = "repr([same.n.tolist(), inner.n.tolist(), rows, own, open('note.txt').read()])"
    expected = [[2, 4], [3, 6], [{"n": 4}, {"n": 8}], [5], "six\n"]
    assert run_script(nb.folder, script, state).endswith(f"\n{expected}\n")


def test_a_stopped_call_keeps_what_had_finished(nb, model, folder, capsys):
    nb.run("items = []")
    loop = "open('begun', 'w').close()\nwhile True:\n    items.append(1); time.sleep(0.01)"
    model.script(python(f"import time\nfirst = 1\n{loop}\nnever = 1"))
    running = nb.start("Please fill the list")
    nb.finish(running, until=(folder / "begun").exists)
    while not nb.finish(running, until=iter([False] * 20 + [True]).__next__).reply:
        nb.interrupt()
    source = code(export(nb))[-1]
    assert "first = 1" in source and "# while True" in source and "never" not in source
    assert "was stopped while it ran" in capsys.readouterr().err


def test_code_proposed_beside_its_prompt_never_runs_twice(nb, start, model):
    nb.run("miles = [10]")
    model.script(python("factor = 2"), "Set.", python("unrelated = 1"), "Set.")
    nb.run("Please choose the factor", "factor")
    nb.run("Please set something else", "other")
    model.script(python("miles[0] *= factor"), "Converted.")
    nb.run("Convert the distance to km in place", "convert")
    [proposal] = nb.run("%agent code", "command").proposals
    assert "unrelated" not in proposal
    assert "has just run it" in nb.run(proposal, "kept").text and nb.value("miles") == [20]
    save(nb)
    for _ in range(2):
        assert not any(each.proposals for each in nb.run_all())
        assert nb.value("miles") == [20]
        nb.restart()
    assert "\n".join(code(export(nb))).count("*= factor") == 1

    for gone in ("convert", "factor"):
        del nb.cells[gone]
        nb.cells.pop("command", None)
        save(nb)
        nb.restart()
        nb.run_all()
        assert nb.value("miles") == [20]


def write_notebook(path, sources, kernel="python3"):
    cells = [
        {"cell_type": "code", "id": id, "source": s, "outputs": []} for id, s in sources.items()
    ]
    metadata = {"kernelspec": {"name": kernel}}
    path.write_text(json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4}))


def test_a_notebook_of_format_1_is_exported_from_the_store(folder, tmp_path):
    stored = Path(__file__).parents[1] / "fixtures/format-1/notebook"
    shutil.copytree(stored / "conversations", tmp_path / "home/data/antigravity/conversations")
    write_notebook(folder / "old.ipynb", json.loads((stored / "cells.json").read_text()))
    (folder / "prices.txt").write_text("3 4 5")
    assert main(["export", str(folder / "old.ipynb"), str(folder / "old.py")]) == 0
    script = (folder / "old.py").read_text()
    assert "# They add up to 12." in script and run_script(folder, script, "'.'") == "12\n\n.\n"


def test_a_cell_that_still_asks_a_model_keeps_the_notebook_s_choice_of_it(folder, capsys):
    sources = ["%agent model local\n%agent history", "x = agent.ask('What?')"]
    write_notebook(folder / "in.ipynb", dict(zip("ab", sources, strict=True)), "antigravity")
    assert main(["export", str(folder / "in.ipynb"), str(folder / "out.ipynb")]) == 0
    cells = json.loads((folder / "out.ipynb").read_text())["cells"]
    expected = ["%load_ext antigravity", "%agent model local", sources[1]]
    assert ["".join(cell["source"]) for cell in cells] == expected
    assert "Cell 2: This cell calls the agent itself" in capsys.readouterr().err


def test_export_replaces_nothing_but_an_export(folder, capsys):
    source, link, work = folder / "in.ipynb", folder / "link.ipynb", folder / "work.py"
    write_notebook(source, {"a": "%load_ext antigravity\nx = 1"})
    before = source.read_bytes()
    os.link(source, link)
    work.write_text("mine = 1")
    (folder / "broken.ipynb").write_text('{"cells": [1]}')
    for arguments, message in [
        ([source, source, "--force"], "lose its prompts"),
        ([source, link, "--force"], "lose its prompts"),
        ([source, work], "is not an export"),
        ([source, folder / "out.html"], "End it in .ipynb or .py"),
        ([source, folder / "no/out.py"], "Cannot write"),
        ([folder / "broken.ipynb", folder / "out.py"], "is not a notebook"),
        ([folder / "missing.ipynb", folder / "out.py"], "is not a file"),
    ]:
        assert main(["export", *map(str, arguments)]) == 1
        assert message in capsys.readouterr().err
    assert source.read_bytes() == before and work.read_text() == "mine = 1"
    assert main(["export", str(source), str(work), "--force"]) == 0
    assert main(["export", str(source), str(work)]) == 0
    assert work.read_text().endswith("# %%\nx = 1\n")
