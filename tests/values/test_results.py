import collections
import dataclasses
import datetime
import decimal
import io
import itertools
import json
import sqlite3
import types

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pydantic
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from IPython import display
from matplotlib.figure import Figure
from PIL import Image

from antigravity_kernel.values.attachments import attach
from antigravity_kernel.values.content import Content
from antigravity_kernel.values.results import to_content


@dataclasses.dataclass
class Point:
    x: int


class Order(pydantic.BaseModel, extra="allow"):
    item: str


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (None, None),
        ({"a": [1, 2.5, True, "é"]}, {"a": [1, 2.5, True, "é"]}),
        ([float("nan"), -np.inf, np.float32("nan")], ["NaN", "-Infinity", "NaN"]),
        ({"b", "a"}, ["a", "b"]),
        ({(1, 2): 3, 4: 5}, {"(1, 2)": 3, "4": 5}),
        ([decimal.Decimal("1.10"), datetime.date(2024, 1, 2)], ["1.10", "2024-01-02"]),
        (
            [np.int8(1), np.float32(0.1), np.True_, np.eye(1), np.str_("a")],
            [1, 0.1, True, [[1]], "a"],
        ),
        ([Point(1), Order(item="tea", n=2)], [{"x": 1}, {"item": "tea", "n": 2}]),
        (collections.namedtuple("Pair", "a b")(1, 2), {"a": 1, "b": 2}),
        (types.MappingProxyType({"a": 1}), {"a": 1}),
        ((n * n for n in range(3)), [0, 1, 4]),
        (range(2), [0, 1]),
        ([int, b"\0a"], ["class int", "2 bytes: b'\\x00a'"]),
    ],
)
def test_data_becomes_json(value, expected):
    assert json.loads(to_content(value, 1000).text) == expected


def test_text_and_content_stay_as_they_are():
    content = Content("x" * 100)
    assert to_content(content, 10) is content
    assert to_content('a "b"\n', 100) == Content('a "b"\n')
    assert to_content("\ud800", 100).text == "\\ud800"


def test_a_cycle_is_named_but_a_repeat_is_written():
    shared = [1]
    cycle = [shared, shared]
    cycle.append(cycle)
    assert json.loads(to_content(cycle, 1000).text) == [[1], [1], "<cycle>"]


def test_database_rows_keep_their_column_names():
    connection = sqlite3.connect(":memory:")
    connection.row_factory = sqlite3.Row
    assert to_content(connection.execute("select 1 as n"), 100).text == '[{"n": 1}]'
    connection.close()


def test_endless_and_failing_generators():
    assert json.loads(to_content(itertools.count(), 200).text)[-1] == "… more left out"
    assert "ZeroDivisionError" in json.loads(to_content((1 / n for n in (1, 0)), 200).text)[1]


def test_a_large_value_keeps_whole_records_and_the_fields_after_them():
    value = {"rows": [{"id": n, "name": "x" * 20} for n in range(100_000)], "total": 7}
    result = json.loads(to_content(value, 1000).text)
    *rows, note = result["rows"]
    assert rows == value["rows"][: len(rows)]
    assert note == f"… {100_000 - len(rows):,} more left out"
    assert result["total"] == 7


@pytest.mark.parametrize("make", [lambda text: text, str.encode, lambda text: {"a": [text]}])
def test_fifty_megabytes(make):
    text = to_content(make("start" + "\n" * 50_000_000), 1000).text
    assert "start" in text
    assert len(text) <= 1000


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | st.text(max_size=200),
    lambda inner: st.lists(inner, max_size=6) | st.dictionaries(st.text(), inner, max_size=4),
    max_leaves=20,
)


@given(JSON, st.integers(100, 600))
def test_json_is_exact_when_it_fits_and_valid_when_it_does_not(value, limit):
    text = to_content([value], limit).text
    assert len(text) <= limit
    parsed = json.loads(text)
    if len(json.dumps([value], ensure_ascii=False)) <= limit:
        assert parsed == [value]


def test_a_frame_keeps_shape_index_dtypes_and_precision():
    frame = pd.DataFrame(
        {"share": [1 / 3, None], "id": [2**62 + 1, 2], "note": ['a,"b"', ""]},
        index=pd.MultiIndex.from_tuples([("n", 1), ("s", 2)], names=["region", None]),
    ).astype({"note": object})
    lines = attach(frame).text.splitlines()
    assert lines[0] == "pandas.DataFrame, 2 rows × 3 columns"
    assert lines[1].endswith("level_1 (int64)")
    assert lines[2:] == [
        "Columns: share (float64), id (int64), note (object)",
        "All rows:",
        "region,level_1,share,id,note",
        'n,1,0.3333333333333333,4611686018427387905,"a,""b"""',
        's,2,,2,""',
    ]


def test_a_result_rounds_only_floats_that_were_computed_and_says_so():
    columns = {"share": [1 / 3, 0.5], "price": [1234567.89, 0.123456789], "sum": [1e9 / 3, 1e9 / 7]}
    assert to_content(pd.DataFrame(columns), 1000).text.splitlines()[2:] == [
        "Columns: all float64",
        "All rows, long floats rounded:",
        "index,share,price,sum",
        "0,0.333333,1234567.89,333333333.33",
        "1,0.5,0.123456789,142857142.86",
    ]
    close = to_content(pd.Series([1 + 1e-9 / 3, 1 + 2e-9 / 3]), 1000).text.splitlines()
    assert close[-2:] == ["0,1.000000000333", "1,1.000000000667"]


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_long_frame_gives_as_many_whole_rows_as_fit(make):
    text = to_content(make({"n": np.arange(100_000) + 0.125}), 5000).text
    assert 4800 < len(text) <= 5000
    rows = pd.read_csv(io.StringIO(text.partition("left out):\n")[2]))
    assert rows.n.tolist() == [n + 0.125 for n in range(len(rows))]
    assert f"({100_000 - len(rows):,} left out)" in text


def test_frames_of_other_shapes():
    assert to_content(pl.Series([0.1, None], dtype=pl.Float32), 500).text.endswith("0.1\n<NA>")
    assert to_content(scipy.sparse.eye(2).tocsr(), 500).text.endswith("(0, 0) 1.0, (1, 1) 1.0")
    assert "first" in to_content(pd.DataFrame(np.ones((3, 5000))), 2000).text
    assert "xxx…" in to_content(pd.DataFrame({"a": ["x" * 9000]}), 2000).text
    assert "(0, 1]" in to_content(pd.cut(pd.Series([1]), [0, 1]).value_counts(), 500).text
    assert "[1, 2]" in to_content(pl.DataFrame({"a": [[1, 2]]}), 500).text


def opened(media):
    return Image.open(io.BytesIO(media.data))


def test_figures_arrive_as_images():
    figure = Figure(figsize=(60, 3))
    axes = figure.subplots(1, 2)
    lines = axes[0].plot([1, 2])
    axes[0].set_title("Sales")
    for value in (figure, axes[0], axes, lines, {"plot": figure, "n": 1}):
        (picture,) = to_content(value, 1000).media
        assert picture.mime_type == "image/png"
        assert max(opened(picture).size) <= 2048
    assert "Sales" in to_content(figure, 1000).text


def test_images_are_bounded_and_left_unchanged():
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 255, (1500, 2500, 3), "uint8"))
    (picture,) = to_content(noise, 100).media
    assert (picture.mime_type, opened(picture).width, noise.width) == ("image/jpeg", 2048, 2500)
    assert len(picture.data) <= 3_000_000
    assert to_content(display.Image(picture.data), 100).media == (picture,)
    assert to_content(display.Image(url="https://example.test/a.png"), 100).media == ()


def test_a_sixteen_bit_image_keeps_its_contrast():
    (picture,) = to_content(Image.fromarray(np.array([[1000, 3000]], "uint16")), 100).media
    assert np.array(opened(picture)).tolist() == [[0, 255]]


def test_an_object_is_shown_by_its_repr_or_its_attributes():
    class Money:
        def __repr__(self):
            return "3 EUR"

    class Plain:
        def __init__(self):
            self.price = Money()

    assert to_content(Money(), 100).text == "3 EUR"
    assert to_content(Plain(), 100).text == '{"price": "3 EUR"}'
