"""Every column of a wide table can be reached."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from antigravity_kernel.errors import UsageError
from antigravity_kernel.values.describe.column_names import names_and_types
from antigravity_kernel.values.describe.selection import Selection, split_selection
from antigravity_kernel.values.describe.summaries import brief, describe

NAMES = [f"{a}{b}x" for a in ("alpha", "beta", "gamma") for b in range(100)]
NAMES += [f"dep_delay_{month}" for month in range(1, 13)]
WIDE = {name: [1.5, 2.5] for name in NAMES}


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_pages_give_figures_for_every_column_once(make):
    frame, described, asked = make(WIDE), [], "df[*]"
    while asked:
        text = describe(frame, 4000, split_selection(asked)[1])
        assert len(text) <= 4000
        described += re.findall(r"(?m)^  (\w+) \(\w+\): min 1.5", text)
        following = re.search(r"describe_variable with (\S+)\.$", text)
        asked = following and following[1]
    assert described == NAMES


def test_columns_are_chosen_by_name_or_pattern():
    frame = pd.DataFrame(WIDE)
    text = describe(frame, 4000, Selection("beta7x, DEP_delay_1*"))
    assert ",beta7x,dep_delay_1,dep_delay_10,dep_delay_11,dep_delay_12\n0,1.5," in text
    with pytest.raises(UsageError, match="Did you mean 'beta7x'"):
        describe(frame, 4000, Selection("beta7"))
    with pytest.raises(UsageError, match="312 columns"):
        describe(frame, 4000, Selection(start=312))
    assert describe(pl.LazyFrame(WIDE), 4000, Selection("beta7x")).endswith(": beta7x (Float64)")


@pytest.mark.parametrize(
    ("text", "only", "start"),
    [("df", "", 0), ("df[40:]", "", 40), ("df['a b']", "a b", 0), ('df[["a", "b"]][1:]', "a,b", 1)],
)
def test_a_selection_follows_the_name(text, only, start):
    assert split_selection(text) == ("df", Selection(only, start, "df"))


def test_dictionaries_lists_and_texts_have_pages_too():
    squares = {f"n{n}": n * n for n in range(5000)}
    assert describe(squares).endswith(" more items are left out.")
    assert describe(squares, 4000, Selection(start=4999)).endswith("items\n  'n4999': 24990001")
    assert describe(squares, 4000, Selection("n30")).endswith("items\n  'n30': 900")
    assert describe(list(range(5000)), 4000, Selection(start=4998)).endswith("[4998, 4999]")
    assert describe("a" * 9000 + "end", 4000, Selection(start=9000)).endswith("'end'")


def test_a_line_gives_up_detail_before_it_gives_up_names():
    columns = [("id", "int"), *((f"delay_{word}", "float") for word in ("minimum", "max", "mean"))]
    columns += [(f"pc{n}", "float") for n in range(1, 4)]
    assert names_and_types(columns, 200).startswith("id (int), delay_minimum (float), ")
    assert names_and_types(columns, 80).startswith("int: id; float: delay_minimum, delay_max")
    assert names_and_types(columns, 60) == "int: id; float: delay_{minimum, max, mean}, pc{1..3}"
    assert names_and_types(columns, 50) == "int: id; float: delay_* (3 columns), pc{1..3}"
    assert names_and_types(columns, 30) == "int: id; … 6 more"
    assert brief(pd.DataFrame(np.zeros((5, 3000)))).endswith("float64: {0..2999}")


def spelt_out(text):
    for group in text.split("; "):
        dtype, _, names = group.partition(": ")
        for prefix, endings in re.findall(r"(?:^|, )([^,{]*)(?:\{(.*?)\})?", names):
            for ending in endings.split(", "):
                first, _, last = ending.partition("..")
                for each in range(int(first), int(last) + 1) if last else [ending]:
                    yield f"{prefix}{each}", dtype


COLUMNS = st.dictionaries(
    st.from_regex(r"([ab]{1,2}_){0,2}[ab]?[0-9]{1,2}", fullmatch=True),
    st.sampled_from(["int", "str"]),
    min_size=31,
    max_size=50,
)


@given(COLUMNS, st.integers(30, 300))
def test_families_lose_no_name_and_a_short_line_keeps_its_limit(columns, limit):
    columns = list(columns.items())
    assert sorted(spelt_out(names_and_types(columns, 5000))) == sorted(columns)
    assert len(names_and_types(columns, limit)) <= limit


def test_a_few_values_are_listed_only_if_all_may_be_quoted():
    frame = pd.DataFrame({"region": ["north", "south", "north"] * 2, "password": ["north"] * 6})
    assert brief(frame, lambda _: True).endswith("(str). region is one of 'north', 'south'")
    assert "north" not in brief(frame, "north".__eq__)
