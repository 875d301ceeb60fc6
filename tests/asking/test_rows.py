"""Templates, the items that fill them, packs of them, and the column that comes back."""

import collections
import json
from typing import Literal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from antigravity_kernel.core.asking.packs import MAX_ROWS, Packer, row_id, unpacked
from antigravity_kernel.errors import UsageError
from antigravity_kernel.values.rows.columns import shaped, shaped_with_errors
from antigravity_kernel.values.rows.items import Rows

BIG = 9007199254740993
ROW = {
    "price": 3.14159,
    "name": "Ada",
    "Body Mass (g)": 3750,
    "a:b": 1,
    "day": pd.Timestamp(2020, 1, 2),
}


def texts(template, items):
    rows = Rows(template, items)
    return [row and row.text for row in map(rows.fill, range(len(rows)))]


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("{price:.2f} {name!r:>6} {Body Mass (g):,} {day:%Y}", "3.14  'Ada' 3,750 2020"),
        ("{a:b} {a:b:03d}", "1 001"),
        (
            '{name} as {"a": {"b": 1}}, {yes, no} or {x: int}',
            'Ada as {"a": {"b": 1}}, {yes, no} or {x: int}',
        ),
        (r"{name}: \frac{a}{b} x^{n} \d{3}", r"Ada: \frac{a}{b} x^{n} \d{3}"),
        ("{name} as {{name}} or {{label}}", "Ada as {name} or {label}"),
        ("Hello {{ name }}", "Hello Ada"),
    ],
)
def test_fields_are_filled_and_other_braces_are_text(template, text):
    for items in ([ROW], pd.DataFrame([ROW]), pl.DataFrame([ROW]), pa.Table.from_pylist([ROW])):
        assert texts(template, items) == [text]


@pytest.mark.parametrize(
    "field",
    [
        "Body mass (g)",
        "prize:.2f",
        " name ",
        "name.upper()",
        "row['name']",
        "name!x",
        "name:.2f",
        "größe",
    ],
)
def test_a_field_that_cannot_be_filled_is_refused(field):
    with pytest.raises(UsageError):
        texts(f"{{price}} and {{{field}}}", pd.DataFrame([ROW]))


def test_items_of_every_kind_fill_a_template():
    pair = collections.namedtuple("pair", "left right")
    assert texts("{0} or {right}", [pair("a", "b")]) == ["a or b"]
    assert texts("{:.1f}", np.array([0.26], "float32")) == ["0.3"]
    assert texts("{0}!", ["a"]) == texts("{text}!", pd.Series(["a"], name="text")) == ["a!"]
    assert (
        texts("{}", list(pa.array(["a", None])))
        == texts("{}", pa.array(["a", None]))
        == ["a", None]
    )
    assert texts("{id}", pl.LazyFrame({"id": [BIG, None]})) == [str(BIG), None]
    assert texts("{}", pd.Series([0.1, np.nan], dtype="float32")) == ["0.1", None]
    gaps = [np.float32("nan"), np.datetime64("NaT"), pd.NaT, pd.NA, " ", np.ma.masked]
    assert texts("{}", gaps) == [None] * 6
    frame = pd.DataFrame({"a": [1.5, None], "t": [pd.NaT] * 2})
    assert texts("{}", frame) == ['{"a": 1.5, "t": null}', None]
    assert texts("{a} {t:%Y}", frame) == ["1.5 (missing)", None]
    assert "tulip" not in texts("{password}", pd.DataFrame({"password": ["tulip"]}))[0]
    with pytest.raises(UsageError, match="no columns"):
        Rows("Put {} into {language}", ["a"])


@given(st.text('{}!:ra0. \n"', max_size=12))
def test_any_template_is_filled_or_refused_clearly(template):
    try:
        (text,) = texts(template, [{"a": "VALUE"}])
    except UsageError as error:
        assert "brace" in str(error)
    else:
        assert "V" in text or ".0" in template


@given(st.lists(st.text(min_size=1).filter(str.strip), min_size=1, max_size=20))
def test_no_packed_item_can_pass_for_another(items):
    rows = Rows("Rate {}", items)
    packer = Packer(rows.pieces)
    lines = packer.text([rows.fill(n) for n in range(len(rows))]).removeprefix(packer.task)
    pairs = [line.split(": ", 1) for line in lines.split("\n")[:-1]]
    reply = [{"id": id, "answer": json.loads(item)} for id, item in reversed(pairs)]
    assert unpacked(reply, len(items)) == dict(enumerate(items))


def test_only_an_id_that_was_sent_and_comes_back_once_counts():
    assert len({row_id(n) for n in range(MAX_ROWS)}) == MAX_ROWS
    ids = [row_id(0), row_id(1), row_id(1), row_id(0) + 1, row_id(3), None]
    assert unpacked([*({"id": id, "answer": "a"} for id in ids), 5], 3) == {0: "a"}


class Label(BaseModel):
    id: int


def test_results_come_in_the_items_own_kind_of_column_and_can_be_null():
    series = pd.Series(list("abc"), index=[7, 7, 8])
    flags = shaped(series, [True, None, False], {}, bool)
    assert (~flags.fillna(False)).tolist() == [False, True, True]
    assert shaped(series, [None] * 3, {}, Literal["a", "b"] | None).dtype == "string"
    assert shaped(series, [[1], [2], None], {}, list[int]).tolist() == [[1], [2], None]
    assert shaped(series, [2**70, None, 1], {}, int).tolist() == [2**70, None, 1]
    failed = shaped(series, [None, None, BIG], {0: "one", 1: "two"}, int)
    assert failed.attrs["errors"] == {(7, 0): "one", (7, 1): "two"} and failed[8] == BIG

    column = shaped(pl.Series("text", list("ab")), [None, BIG], {0: "one"}, int)
    assert (column.dtype, column.to_list(), column.errors) == (pl.Int64, [None, BIG], {0: "one"})
    for values in ([None, {"a": 1}, {"b": 2}], [1, "a", None]):
        assert shaped(pl.Series(list("abc")), values, {}, object).to_list() == values
    assert shaped(pl.Series([1, 2]), [None, Label(id=BIG)], {}, Label).struct[0][1] == BIG
    assert shaped(pa.array(["a", "b"]), [None, BIG], {}, int) == pa.array([None, BIG])
    assert shaped(pa.table({"a": [1]}), [True], {}, bool) == pa.chunked_array([[True]])
    both = shaped_with_errors(pa.array([1, 2]), [None, Label(id=1)], {0: "one"}, Label)
    assert both.to_pydict() == {"value": [None, {"id": 1}], "error": ["one", None]}
    assert shaped_with_errors(series, [1, None, 2], {1: "x"}, int).error.tolist()[1] == "x"
