"""What stays of a call that failed and was tried again."""

from pathlib import Path

import pytest

from antigravity_kernel.core.events import Text, ToolCall
from antigravity_kernel.core.performed import Performed
from antigravity_kernel.core.turn import Turn
from antigravity_kernel.notebook.code.failed_code import cut_of, random_state
from antigravity_kernel.notebook.keeping.from_calls import Work, kept_code

SETUP = """\
import collections, matplotlib, pandas as pd
matplotlib.use("agg")
import matplotlib.pyplot as plt
from sklearn.ensemble import RandomForestRegressor
df = pd.DataFrame({"x": [1.0, 2.0], "name": ["a", "b"]})
rows, tally, old = iter([1, 2]), collections.defaultdict(int), RandomForestRegressor(2)
def scaled():
    return factor * 2
"""


def kept(*codes, printed="", answer="Done."):
    namespace, performed = {"__name__": "__main__"}, []
    exec(SETUP, namespace)
    for code in codes:
        call, before = Performed(ToolCall("", "run_python"), python=code), random_state()
        try:
            exec(compile(code, "<call>", "exec"), namespace)
        except Exception as error:
            call.cut = cut_of(code, "<call>", error, namespace, before)
            call.event = ToolCall("", "run_python", result=printed)
        performed.append(call)
    namespace["plt"].close("all")
    [cell] = kept_code(Work(Turn("", (Text(answer),)), performed, Path(), namespace)).cells
    return cell.source


@pytest.mark.parametrize(
    "code",
    [
        "# by name\nout = (df.groupby('name')\n  .agg(m=('{}', 'mean'))\n  .round(1))",
        "d = df.dropna().copy()\nd['y'] = d.x * 2\nprint(d)\nout = d['{}']",
        "fig, axes = plt.subplots(1, 2)\nfor ax, c in zip(axes, ['name', '{}']):\n  ax.plot(df[c])",
        "m = RandomForestRegressor(2, random_state=0)\nm.fit(df[['{}']], df.x)",
    ],
)
def test_an_attempt_that_the_retry_overwrites_leaves_nothing(code):
    assert kept(code.format("nope"), code.format("x")) == code.format("x")


@pytest.mark.parametrize(
    ("ran", "retry"),
    [
        ("out = list(rows)", "out = 1"),
        ("out = tally['new']", "out = 1"),
        ("out = df.sample(1)", "out = 1"),
        ("out = df\nout['y'] = 1", "out = 1"),
        ("d = df.copy()\nout = d\nd['y'] = 1", "d = 1"),
        ("out = RandomForestRegressor(2).fit(df[['x']], df.x)", "out = 1"),
        ("old.set_params(random_state=0)", "old = 1"),
        ("factor = 2", "out = scaled()\nfactor = 3"),
        ("limit = 1", "out = df.query('x > @limit')\nlimit = 2"),
        ("out = 1", "if False:\n    out = 2"),
        ("c = 1", "for c in []:\n    pass"),
        ("import xml.dom", "import xml"),
        ("plt.plot(df.x)", "out = 1"),
        ("df.x += 1\nplt.plot(df.x)", "df.x += 1\nplt.plot(df.x)"),
        ("plt.figure()\nplt.plot(next(rows))", "plt.figure()"),
    ],
)
def test_what_a_value_may_depend_on_stays(ran, retry):
    assert kept(f"{ran}\ndf['nope']", retry) == f"{ran}\n\n{retry}"


def test_a_print_stays_if_the_answer_quotes_it():
    codes = ["print(df.x.mean())\ndf['nope']", "out = 1"]
    assert kept(*codes, printed="1.5") == "out = 1"
    assert kept(*codes, printed="1.5", answer="It is 1.5.") == "print(df.x.mean())\n\nout = 1"
