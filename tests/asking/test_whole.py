"""`ask` and `map` send all of an object, or refuse it with its size."""

import dataclasses
import json

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from IPython.display import HTML

from antigravity_kernel.errors import LimitError, UsageError
from antigravity_kernel.values.whole.objects import whole_content

WORDS = [f"word{n}x" + "." * 100 for n in range(400)]
FRAME = pd.DataFrame({"text": WORDS})


@dataclasses.dataclass
class Record:
    words: object


class Holder:
    def __init__(self):
        self.words = WORDS


def workbook(path):
    book = openpyxl.Workbook()
    for word in WORDS[:200]:
        book.active.append([word])
    second = book.create_sheet("more")
    for word in WORDS[200:]:
        second.append([None, word, "=1+1"])
    book.save(path)
    return path


@pytest.mark.parametrize(
    "make",
    [
        lambda _: FRAME,
        lambda _: FRAME.T,
        lambda _: FRAME.set_index("text"),
        lambda _: FRAME.style,
        lambda _: pd.DataFrame({"nested": [WORDS[:200], {"deep": WORDS[200:]}]}),
        lambda _: pl.from_pandas(FRAME).lazy(),
        lambda _: pa.table(FRAME),
        lambda _: duckdb.from_df(FRAME),
        lambda _: pytest.importorskip("dask.dataframe").from_pandas(FRAME, npartitions=3),
        lambda _: np.array(WORDS).reshape(20, 20),
        lambda _: set(WORDS),
        lambda _: dict.fromkeys(WORDS),
        lambda _: {"frames": [Record(FRAME)]},
        lambda _: Holder(),
        lambda _: HTML(" ".join(WORDS)),
        lambda _: " ".join(WORDS * 6).encode("utf-16"),
        lambda path: (path.write_text("\n".join(w * 6 for w in WORDS)), path)[1],
        lambda path: (FRAME.to_parquet(path), path)[1],
        workbook,
    ],
)
def test_nothing_is_left_out(make, tmp_path):
    text = whole_content(make(tmp_path / "data")).text
    assert [word for word in WORDS if word not in text] == []


@pytest.mark.parametrize(
    ("value", "size"),
    [
        (pd.DataFrame(np.zeros((2_000_000, 3), "int8")), "2,000,000 rows × 3 columns"),
        (pd.Series(["x" * 10_000] * 500), "500 rows"),
        (np.broadcast_to(0, (10**6, 10**6)), r"shape \(1000000, 1000000\)"),
        ([["x" * 10**6] * 10**3] * 10**3, "1,000 items"),
        (range(10**12), "range"),
    ],
    ids=range(5),
)
def test_what_is_too_large_is_refused_with_its_size_and_the_next_step(value, size):
    with pytest.raises(LimitError, match=f"{size}.*4,000,000.*agent.map"):
        whole_content(value)


def test_what_could_only_be_described_is_refused(tmp_path):
    import sqlite3

    connection = sqlite3.connect(tmp_path / "shop.db")
    connection.execute("create table sales (n)")
    rows = iter([1, 2])
    for value in (connection, tmp_path / "shop.db", tmp_path, rows, [FRAME.groupby("text")]):
        with pytest.raises(UsageError, match=r"[Pp]ass"):
            whole_content(value)
    assert list(rows) == [1, 2]


def test_secret_columns_are_hidden_in_every_form(tmp_path):
    table = pd.DataFrame({"user": ["ada"] * 300, "password": [f"tulip {n}" for n in range(300)]})
    table.to_excel(tmp_path / "a.xlsx", startrow=2)
    table.to_parquet(tmp_path / "a.parquet")
    nested = pd.DataFrame({"rows": table.to_dict("records")})
    for value in (table, nested, table.to_dict("records"), *tmp_path.iterdir()):
        text = whole_content(value).text
        assert "tulip" not in text and text.count("ada") == 300


scalars = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
)
keys = st.text('abc"\n ,é')


@given(
    st.lists(
        st.recursive(
            scalars | st.text(), lambda v: st.lists(v) | st.dictionaries(keys, v), max_leaves=6
        ),
        max_size=3,
    )
)
def test_plain_data_can_be_read_back(value):
    assert json.loads(whole_content(value).text) == value
