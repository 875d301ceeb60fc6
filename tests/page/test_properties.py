"""What counts as the same code, the same output and the same value."""

import json
import time

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from antigravity_kernel.notebook.page.mark_format import FORMAT, MarkFormat
from antigravity_kernel.notebook.replay.outputs import CodeOutput, PresentOutputs
from antigravity_kernel.notebook.replay.statements import statements_of
from antigravity_kernel.values.describe.whole_fingerprints import whole_fingerprint
from antigravity_kernel.values.quotations import Words
from antigravity_kernel.values.volatile import steadied

NOW = time.mktime((2026, 3, 4, 10, 20, 30, 0, 0, -1))
STATEMENTS = ["x = {}", "print({})", "def f(a):\n    return a + {}", "%time y = {}", "!echo {}"]
statements = st.builds(str.format, st.sampled_from(STATEMENTS), st.integers(0, 99))
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3)
    ),
    max_leaves=6,
)


@given(st.lists(statements, min_size=1, max_size=5), st.integers(0, 5))
def test_comments_blank_lines_and_splits_leave_the_statements(lines, split):
    def digests(*cells):
        return [each.digest for cell in cells for each in statements_of(cell)]

    above, below = "\n\n# why\n".join(lines[:split]), "\n".join(lines[split:])
    assert digests("\n".join(lines)) == digests(above, below)
    assert len(digests(above, below)) == len(lines)


@given(st.text(), st.sampled_from(["code", "markdown"]))
def test_any_text_has_statements(text, kind):
    assert all(each.digest for each in statements_of(text, kind))


@given(st.lists(st.integers(0, 10**6), min_size=2, max_size=6), st.data())
def test_an_output_is_followed_through_a_split_and_a_change_is_seen(values, data):
    def cell(positions, printed):
        source = "\n".join(f"print(xs[{n}])" for n in positions)
        return CodeOutput(source, "\n".join(str(printed[n]) for n in positions), NOW, NOW, "")

    split, changed = (data.draw(st.integers(1, len(values) - 1)) for _ in range(2))
    shown = cell(range(len(values)), values).as_evidence(exactly=False, drawn_on=False)
    other = [value + (n == changed) for n, value in enumerate(values)]
    for printed in (values, other):
        pieces = [cell(range(split), printed), cell(range(split, len(values)), printed)]
        assert any(PresentOutputs(pieces).changes([shown])) == (printed is other)


@pytest.mark.parametrize(
    "line",
    [
        "Date:  %a, %d %b %Y   AIC: 12.5\nTime:   %H:%M:%S   BIC: 13.5",
        "%Y-%m-%d %H:%M:%S,123 INFO loaded",
        "Finished at %I:%M",
        "Loaded 500 rows in 0.%S s",
        "took %S.5",
        "Wall time: %S ms",
        "32/32 - %Ss %Sms/step - loss: 0.25",
        "%s.25",
    ],
)
def test_the_clock_and_the_run_s_own_durations_do_not_count(line):
    runs = [(time.strftime(line, time.localtime(at)), at - 1, at) for at in (NOW, NOW + 100_007)]
    assert runs[0][0] != runs[1][0] and steadied(*runs[0]).text == steadied(*runs[1]).text


@pytest.mark.parametrize(
    "line",
    [
        "departs 08:15:00",
        "2026-03-04  sales 5",
        "Mean response time: 12.5 ms",
        "trip duration 31 min",
        "Delivery took 35 days",
        "The mean trip took 12.5 minutes",
    ],
)
def test_times_and_durations_in_data_count(line):
    assert steadied(line, NOW - 1, NOW).text == line


@given(st.text())
def test_masking_keeps_the_lines(text):
    assert steadied(text, NOW, NOW).text.count("\n") == text.count("\n")


SIZE = 150_000
KINDS = {
    "array": np.array,
    "strided array": lambda values: np.array([values, values]).T[:, 0],
    "list": list,
    "tuples": lambda values: [(value, "a") for value in values],
    "dictionary": lambda values: dict(enumerate(values)),
    "set": set,
    "text": lambda values: " ".join(map(str, values)) * 3,
    "pandas": lambda values: pd.DataFrame({"n": values}),
    "pandas text": lambda values: pd.Series([None, *map(str, values)]),
    "pandas objects": lambda values: pd.Series(values, dtype=object),
    "pandas categories": lambda values: pd.Series(values, dtype="category"),
    "wide pandas": lambda values: pd.DataFrame(np.array(values).reshape(-1, 600)),
    "polars": lambda values: pl.DataFrame({"n": values}),
    "arrow": lambda values: pa.table({"n": [None, *values]}),
}


@pytest.mark.parametrize("make", KINDS.values(), ids=KINDS)
def test_one_changed_value_changes_the_whole_digest(make):
    values = list(range(SIZE))
    changed = [*values[:77_777], 77_777 + SIZE, *values[77_778:]]
    assert whole_fingerprint(make(values)) == whole_fingerprint(make(values))
    assert whole_fingerprint(make(values)) != whole_fingerprint(make(changed))


FIELDS = ["turn", "conversation", "prompt", "created", "status", "replies", "messages", "evidence"]
MARK = {
    "format": FORMAT,
    "id": "a",
    "kind": "turn",
    "turn": "ab",
    "conversation": "cd",
    "prompt": "Why?",
    "model": "m",
    "created": 0,
    "status": "done",
    "replayed": False,
    "fresh": False,
    "rewritten": "",
    "replies": json.dumps([{"after": "", "finish": "STOP", "parts": [{"text": "Because."}]}]),
    "messages": [0],
    "evidence": None,
}


@given(st.sampled_from(FIELDS), anything)
def test_a_damaged_mark_is_read_whole_or_passed_over(tmp_path, field, value):
    (whole,) = MarkFormat(tmp_path).read([MARK])
    assert whole.entry.turn.answer == "Because."
    for mark in MarkFormat(tmp_path).read([MARK | {field: value}]):
        assert [content["role"] for content in mark.entry.contents] == ["user", "model"]


def output(source, text):
    return CodeOutput(source, text, NOW, NOW, "")


LOOP = "for row in rows:\n    print(row)"


@pytest.mark.parametrize(
    ("before", "after", "counts"),
    [
        ([("df.shape", "5"), ("df.shape", "5")], [("df.shape", "5"), ("df.shape", "4")], True),
        ([("df.shape", "5"), ("df.shape", "4")], [("df.shape", "5")], False),
        ([("if bad: print(bad)", "")], [("if bad: print(bad)", "3")], True),
        ([(f"print(1)\n{LOOP}", "1\na")], [("print(1)", "1"), (LOOP, "a\nb")], True),
        ([("df.head()\ndf.shape", "5")], [("df.head()", "a"), ("df.shape", "5")], False),
        ([("df.head()", "a"), ("df.shape", "5")], [("df.head()\ndf.shape", "5")], False),
        ([("!pip install a\nx", "Building  A")], [("!pip install a\nx", "Building  B")], True),
        (
            [("%conda install a\nx", "Channels:\n - c\n\n  a 1.0\nExecuting transaction: done\n5")],
            [("%conda install a\nx", "Channels:\n# All requested packages already installed.\n5")],
            False,
        ),
    ],
)
def test_which_changes_of_output_count(before, after, counts):
    shown = [output(*cell).as_evidence(exactly=False, drawn_on=False) for cell in before]
    assert any(PresentOutputs([output(*cell) for cell in after]).changes(shown)) == counts


@pytest.mark.parametrize(
    ("answer", "quotes"),
    [("It took 344 ms.", True), ("About 0.3 seconds.", True), ("344", True), ("344 rows", False)],
)
def test_a_duration_is_quoted_only_as_one(answer, quotes):
    assert Words([answer], []).quotes("344") == quotes


@given(st.floats(10, 1e6), st.sampled_from([1, 100]), st.integers(0, 3))
def test_a_figure_is_found_rounded_or_as_a_percentage(shown, scale, digits):
    number = f"{shown / scale:.6f}"
    words = Words([f"It is {float(number) * scale:,.{digits}f} in all."], [])
    assert words.quoted_numbers(f"mean {number} of 3") == {number}
