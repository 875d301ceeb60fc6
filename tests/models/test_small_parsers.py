"""What reads a small model's replies: its blocks, its calls, its figures and its typed values."""

import json

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from antigravity_kernel.models.small.blocks import find_block, mend
from antigravity_kernel.models.small.form import form_asked_for, labels_left_out
from antigravity_kernel.models.small.functions import calls_in, written
from antigravity_kernel.models.small.listing import Listing
from antigravity_kernel.models.small.typed import value_in
from antigravity_kernel.system.markdown_text import fenced
from antigravity_kernel.values.describe.outlines import outline

PRICE = {"price": {"name": "price", "parametersJsonSchema": {"properties": {"item": {}, "n": {}}}}}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text("ab'\"\\\n é"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("xy"), inner, max_size=3),
    max_leaves=6,
)
PIECES = [
    "```",
    "python",
    "\n",
    "\r",
    " ",
    "df",
    " = ",
    "pd.read_csv('a')",
    "price(",
    ")",
    "1",
    ";",
]
SCRAPS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join)


def listing(table):
    found = Listing()
    found.read(f"<notebook>\n{table}: pandas.DataFrame: 'a' int\nAlso: rows, pd\n</notebook>")
    return found


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ("```python\nprint(1)\n```\nIt prints 2.", "print(1)"),
        ("Like so:\n```py\nprint(1)", "print(1)"),
        ("1. Run\n   ```python\n   a = 1\n   print(a)\n   ```", "a = 1\nprint(a)"),
        ("```\ndf.mean()```", "df.mean()"),
        ("```\n42\n```", None),
        ('```json\n{"a": 1}\n```', None),
        ("a = 1\nprint(a)\n\nThat prints it.", "a = 1\nprint(a)"),
        ("Use `df.mean()`.", None),
    ],
)
def test_python_is_told_from_other_fences(reply, code):
    assert find_block(reply) == code


@given(st.text("ab(\n)=1 ", min_size=1).map(str.strip).filter(bool))
def test_a_block_reads_back_as_it_was_written(code):
    assert find_block(fenced(code, "python")).split() == code.split()


@given(SCRAPS)
def test_no_reply_breaks_a_reader(text):
    assert find_block(text) != ""
    assert bool(mend(text, listing("df"), "")) == bool(text)
    assert all(call["name"] == "price" for call in calls_in(text, PRICE) or ())
    json.dumps(value_in(text, {"properties": {"value": {}}}), allow_nan=False)


@pytest.mark.parametrize(
    ("code", "mended"),
    [
        ("df = pd.read_csv('data.csv')\nprint(df)", "print(df)"),
        ("df = pd.DataFrame({\n 'a': [7, 8]})\nprint(df)", "print(df)"),
        ("d = {'a': [7]}\ndf = pd.DataFrame(d)\nprint(df)", "d = {'a': [7]}\nprint(df)"),
        ("print(np.mean(df.a))", "import numpy as np\nprint(np.mean(df.a))"),
        ("df = pd.read_csv('in/sales.csv')\nprint(df)", None),
        ("df = pd.DataFrame(rows)\nprint(df)", None),
        ("other = pd.read_csv('data.csv')\nprint(other)", None),
        ("stats = df.describe()\nprint(stats.a)", None),
    ],
)
def test_made_up_data_never_replaces_a_variable(code, mended):
    assert mend(code, listing("df"), "Load sales.csv") == (mended or code)


def test_df_stands_for_the_only_table():
    assert mend("print(df['df'].df, len(df))", listing("t"), "") == "print(t['df'].df, len(t))"
    assert mend("df = t.copy()\ndf.a", listing("t"), "") == "df = t.copy()\ndf.a"


def test_the_form_is_the_end_of_the_prompt_from_where_it_is_asked_for():
    form = form_asked_for("Sum a. Use the format total=<sum>; rows=<count>\nRound it.")
    assert form == "Use the format total=<sum>; rows=<count>\nRound it."
    assert labels_left_out(form, "total=5 in 2 rows") == ["rows="]
    assert form_asked_for("What information is there?") == ""


@given(JSON, JSON)
def test_a_call_reads_back_as_it_was_written(item, n):
    call = {"name": "price", "args": {"item": item, "n": n}}
    assert calls_in(f"print({written(call)})", PRICE) == [call]


def test_only_calls_with_plain_values_become_real_calls():
    tea = {"name": "price", "args": {"item": "tea", "n": 2}}
    assert calls_in("x = 'tea'\ncost = price(x, n=2)\nprint(cost)", PRICE) == [tea]
    for code in [
        "df.item.map(price)",
        "price(df.item[0])",
        "%time price('tea')",
        "if False:\n  price('tea')",
        "[price('tea') for _ in range(3)]",
        "x = 'tea'\nx += 's'\nprice(x)",
    ]:
        assert calls_in(code, PRICE) is None


@given(JSON, st.sampled_from(["{}", "```json\n{}\n```"]))
def test_a_typed_value_reads_back(value, form):
    text = form.format(json.dumps({"value": value}))
    assert value_in(text, {"properties": {"value": {}}}) == value


def test_a_choice_may_be_given_as_a_bare_word():
    choices = {"properties": {"value": {"enum": ["good", "bad"]}}}
    assert [value_in(text, choices) for text in ("Good.", "not good")] == ["good", "not good"]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_an_outline_has_every_column_and_the_values_of_small_categories(frame):
    columns = {"kind ": ["a", "b"] * 5, "day": [f"2020-01-1{n}" for n in range(10)]}
    table = frame(columns | {f"x{n}": range(10) for n in range(30)})
    never_shown = lambda text: False  # noqa: E731
    line = outline(table, never_shown, 1500, quotes_cells=True)
    assert "'kind '" in line and "('a', 'b')" in line and "(e.g. '2020-01-10')" in line
    assert "(" not in outline(table, never_shown, 1500, quotes_cells=False)
    short = outline(table, never_shown, 300, quotes_cells=True)
    assert "'x29'" in short and len(short) <= 300
