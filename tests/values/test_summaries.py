import collections
import dataclasses
import datetime
import decimal
import enum
import os
import subprocess
import sys
import threading
from pathlib import Path

import dask.dataframe
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pydantic
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from antigravity_kernel.errors import UsageError
from antigravity_kernel.values.attachments import attach
from antigravity_kernel.values.describe import column_facts, previews
from antigravity_kernel.values.describe.summaries import (
    brief,
    describe,
    fingerprint,
    lookup,
    register,
)
from antigravity_kernel.values.results import to_content
from antigravity_kernel.values.secrets.redaction import Secrets

SALES = {"region": ["north", "south", "north", None], "units": [1, 2, 3, 10]}
FRAMES = [pd.DataFrame, pl.DataFrame, pa.table]
X, Y = [[0.0], [1.0], [2.0]], [1, 3, 5]


def mixed_frame(rows=3):
    numbers = np.arange(rows)
    return pd.DataFrame(
        {
            "float": numbers / 3,
            "text": numbers.astype(str),
            "object": pd.Series(numbers.astype(str), dtype=object),
            "nullable": pd.array(numbers, dtype="Int64"),
            "category": pd.Categorical(numbers % 3),
            "time": pd.date_range("2024-01-01", periods=rows, freq="s", tz="UTC"),
            "arrow": pd.array(numbers, dtype="int64[pyarrow]"),
            "interval": pd.arrays.IntervalArray.from_breaks(np.arange(rows + 1)),
        }
    )


@pytest.mark.parametrize("make", FRAMES)
def test_a_frame_is_profiled_exactly(make):
    text = describe(make(SALES))
    assert "4 rows × 2 columns" in text
    assert "1 missing, 2 distinct, top 'north' (2), 'south' (1)" in text
    assert "min 1, max 10, mean 4" in text
    assert "south,2" in text
    assert "sample" not in text
    assert "units (" in brief(make(SALES))


@pytest.mark.parametrize("make", FRAMES)
def test_a_large_frame_has_exact_figures(make):
    numbers, days = np.ones(200_000), ["mon", "tue"] * 100_000
    numbers[77_777], numbers[1:101], days[55_555] = -9e6, np.nan, "sun"
    text = describe(make({"n": numbers, "day": days}))
    assert "100 missing, min -9000000, max 1," in text
    assert "3 distinct, top 'mon' (100,000), 'tue' (99,999), 'sun' (1)" in text
    assert "sample" not in text


@pytest.mark.parametrize("make", FRAMES)
def test_figures_from_a_sample_say_so_where_they_stand(make, monkeypatch):
    monkeypatch.setattr(column_facts, "_SCANNING_UNITS", 25_000)
    monkeypatch.setattr(column_facts, "_COUNTING_UNITS", 0)
    ids = [None, *map(str, range(9_999))]
    text = describe(make({"id": ids, "a": np.arange(10_000), "b": np.arange(10_000)}))
    id, exact, sampled = (line for line in text.splitlines() if line.startswith("  "))
    assert "): 1 missing, in a sample of 2,000 rows, so not exact: 1,999 distinct" in id
    assert exact.endswith("): min 0, max 9999, mean 4999.5")
    assert "): in a sample of 2,000 rows, so not exact: min" in sampled


NAN = float("nan")
DAYS = [datetime.date(2024, 1, 2), None, datetime.date(2023, 5, 6)]


@pytest.mark.parametrize(
    ("column", "figures"),
    [
        (pd.Series([1.7e9 + 1, 1.7e9 + 4]), "min 1700000001, max 1700000004, mean 1700000002.5"),
        (pd.Series([52.5200011, 52.5200019]), "min 52.5200011, max 52.5200019, mean 52.5200015"),
        (pd.Series([2**62 + 1, 2**62 + 3]), "min 4611686018427387905, max 4611686018427387907"),
        (pd.Series([0.1, 0.3], dtype="float32"), "min 0.1, max 0.3, mean 0.2"),
        (pd.Series([1234567.89, 1e-9]), "min 1e-09, max 1234567.89"),
        (pd.Series([0, 0.99999995]), "max 0.9999999"),
        (pd.Series([1, np.inf, -np.inf]), "min -inf, max inf\n"),
        (pd.Series([1, None, 3], dtype="Int64"), "1 missing, min 1, max 3, mean 2"),
        (pd.Series(pd.arrays.ArrowExtensionArray(pa.array([1, NAN, None]))), "2 missing, min 1"),
        (pd.Series([1, NAN, 3], dtype="Sparse[float]"), "1 missing, min 1, max 3, mean 2"),
        (pd.Series(DAYS), "min 2023-05-06, max 2024-01-02"),
        (pd.Series([decimal.Decimal("1.10"), decimal.Decimal(3)]), "min 1.10, max 3"),
        (pd.Series(pd.period_range("2024-01", periods=3, freq="M")), "min 2024-01, max 2024-03"),
        (pd.Series(pd.Categorical(["a", "a"], ["a", "b"])), "1 distinct, top 'a' (2)\n"),
        (pd.Series([True, None, True], dtype="boolean"), "1 missing, 1 distinct, top True (2)"),
        (pl.Series([1.0, NAN, None, 3.0]), "2 missing, min 1, max 3, mean 2"),
        (pl.Series([NAN, NAN]), "2 missing\n"),
        (pl.Series([0.1, 0.3], dtype=pl.Float32), "min 0.1, max 0.3, mean 0.2"),
        (pl.Series(DAYS), "1 missing, min 2023-05-06, max 2024-01-02"),
        (pl.Series([decimal.Decimal("1.10"), decimal.Decimal(3)]), "min 1.10, max 3.00"),
        (pl.Series(["b", "a", "b"], dtype=pl.Categorical), "top 'b' (2), 'a' (1)"),
        (pl.Series([True, True, False]), "top True (2), False (1)"),
        (pa.array([1.0, NAN, None, 3.0]), "2 missing, min 1, max 3, mean 2"),
        (pa.array([2**62, 2**62, 2**62]), "mean 4.61169e+18"),
        (pa.array([datetime.timedelta(1), None]), "1 missing, min 1 day"),
        (pa.array(["b", None, "b"]).dictionary_encode(), "1 missing, 1 distinct, top 'b' (2)"),
        (np.array([1.7e9 + 1, 1.7e9 + 3]), "min 1700000001, max 1700000003, mean 1700000002"),
        (np.array(DAYS, "datetime64[D]"), "1 missing, min 2023-05-06, max 2024-01-02"),
        (np.full(9, 60_000, "float16"), "mean 60000"),
        (np.r_[np.ones(1_234_567), -9e6, np.ones(99_999)].reshape(1, -1), "min -9000000"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_figures_are_right_and_can_be_told_apart(column, figures):
    assert figures in describe(column)


def test_a_summary_withholds_a_lone_key_but_an_attachment_was_asked_for():
    key = "3f786850e387550fdab836ed7e6dc881\n"
    assert describe(key) == "str, length 33: not shown, as it looks like a key"
    assert attach(key).text == key
    assert "sales_2024Q1_v2_final_draft" in describe("sales_2024Q1_v2_final_draft")


def test_a_line_quotes_only_the_text_that_it_may():
    def greet(name="off-page"): ...

    text = "off-page"
    values = [text, text.encode(), Path(text), np.str_(text), [np.array([text])], KeyError(text)]
    for value in (*values, {text}, {text: 1}, Point(text), Order(item=text), greet):
        for each in (value, ["north", value], {"north": (value,)}):
            assert text in brief(each) or callable(value)
            assert text not in brief(each, {"north"}.__contains__)
    assert brief(text, lambda _: False) == "str, length 8"
    assert brief(("north", text, 1), "north".__eq__).endswith("('north', <str, length 8>, 1)")


@pytest.mark.parametrize("rows", [3, 80_000])
def test_every_pandas_type_gets_figures(rows):
    text = describe(mixed_frame(rows).set_index(["category", "text"], drop=False))
    assert "Index: category (int64), text (" in text
    columns = [line for line in text.splitlines() if line.startswith("  ")]
    assert len(columns) == 8
    assert all("): " in line for line in columns)


def test_odd_frames():
    assert "0 rows × 0 columns" in describe(pd.DataFrame())
    assert "All rows" in describe(pd.DataFrame([[1, [2]]], columns=["a", "a"]))
    assert "mixed types: int/str" in describe(pd.Series([1, "1"]))
    for column in (pd.Index([1, 5]), pl.Series([1, 5]), pa.array([1, 5])):
        assert "max 5" in describe(column)


def test_arrays():
    assert "1 missing, min 1, max 3, mean 2" in describe(np.array([1, np.nan, 3]))
    assert "1 missing, min 1, max 1" in describe(np.ma.array([1, 9], mask=[0, 1]))
    assert "2024-01-02" in describe(np.array(["2024-01-02"], dtype="datetime64[ns]"))
    assert "sample" in describe(np.broadcast_to(1.0, (10**6, 10**6)))


def test_estimators():
    assert "not fitted" in brief(LinearRegression())
    text = describe(make_pipeline(StandardScaler(), LinearRegression()).fit(X, Y))
    assert "fitted: StandardScaler → LinearRegression" in text
    assert "coef_ = array([1.63" in text


def test_torch():
    torch = pytest.importorskip("torch")
    network = torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.ReLU())
    assert "8 parameters" in brief(network)
    assert "0: Linear, weight (2, 3), bias (2,)" in describe(network)
    assert "min 0, max 2, mean 1" in describe(torch.arange(3, dtype=torch.bfloat16))
    assert "\nmin 1, max 1" in describe(torch.ones(2000, 1000, requires_grad=True).T)
    assert "sample" in describe(torch.ones(1).expand(10**5, 10**5))
    assert "on meta" in describe(torch.empty(3, device="meta"))
    assert to_content(torch.eye(2), 200).text.endswith("[[1.0, 0.0], [0.0, 1.0]]")
    assert lookup({"layer": network[0]}, "layer.weight.shape") == (2, 3)
    before = fingerprint(network)
    network[0].bias.data += 1
    assert fingerprint(network) != before


def look_at(value):
    texts = [brief(value), describe(value), attach(value).text]
    assert len(texts[0]) <= 200
    assert "\n" not in texts[0]
    assert len(texts[1]) <= 4000
    assert fingerprint(value) == fingerprint(value)
    return texts


def test_lazy_frames_are_never_computed():
    calls = []

    def spy(value):
        calls.append(value)
        return value

    frame = pd.DataFrame(SALES)
    connection = duckdb.connect()
    connection.create_function("spy", spy, ["BIGINT"], "BIGINT", side_effects=True)
    for lazy in (
        pl.LazyFrame(SALES).map_batches(spy),
        dask.dataframe.from_pandas(frame, 2).map_partitions(spy, meta=frame),
        connection.sql("select spy(range) as units from range(3)"),
    ):
        for text in (look_at(lazy)[1], to_content(lazy, 1000).text):
            assert "not computed" in text
            assert "units (" in text
    assert calls == []


def test_an_iterator_is_not_read():
    numbers = (n for n in range(3))
    look_at(numbers)
    look_at({"inside": numbers})
    assert list(numbers) == [0, 1, 2]


def test_no_code_of_an_object_runs_for_a_line_or_a_fingerprint():
    calls = []

    def spy(*arguments):
        calls.append(arguments)
        raise RuntimeError

    names = "__repr__ __str__ __getattribute__ __getattr__ __len__ __iter__ __eq__ __bool__"
    members = dict.fromkeys(names.split(), spy) | {"shape": property(spy)}
    for parent in (object, dict, list, str, int):
        value = type("Proxy", (parent,), members)()
        for each in (value, [value], {"a": value}, Point(value)):
            brief(each)
            fingerprint(each)
            Secrets().learn({"each": each})
        with pytest.raises(UsageError):
            lookup({"value": value}, "value.shape")
    assert calls == []


def test_a_bad_repr_breaks_nothing(monkeypatch):
    monkeypatch.setattr(previews, "REPR_SECONDS", 0.2)
    release = threading.Event()

    def spin(self):
        while not release.is_set():
            pass

    shows = (lambda _: 1 / 0, lambda _: sys.exit(), lambda _: "x" * 10**8, lambda _: release.wait())
    for show in (*shows, spin):
        value = type("Odd", (), {"__repr__": show})()
        value.size = 3
        assert "size = 3" in look_at(value)[1]
        assert 0 < len(to_content(value, 1000).text) <= 1000
    release.set()


def test_cycles_depth_and_size_break_nothing():
    cycle = {}
    cycle["self"] = cycle
    deep, doubled = [], []
    for _ in range(100_000):
        deep = [deep]
    for _ in range(100):
        doubled = [doubled, doubled]
    for value in (cycle, deep, doubled, 10**10_000, range(10**30), set(range(200_000)), "\ud800"):
        assert all(look_at(value))
        assert len(to_content(value, 1000).text) <= 1000
    assert brief(pd.DataFrame.__new__(pd.DataFrame)) == "pandas.DataFrame"


@dataclasses.dataclass(slots=True)
class Point:
    x: int
    hidden: str = dataclasses.field(default="private", repr=False)


class Order(pydantic.BaseModel):
    item: str


@pytest.mark.parametrize(
    ("value", "line"),
    [
        (3, "int: 3"),
        (True, "bool: True"),
        (None, "None"),
        ("a\nb", "str: 'a\\nb'"),
        ({"b", "a"}, "set, 2 items: {'a', 'b'}"),
        ({"a": (1,)}, "dict, 1 item: {'a': (1,)}"),
        (collections.deque([1]), "collections.deque, 1 item: [1]"),
        (datetime.date(2024, 1, 2), "datetime.date: 2024-01-02"),
        (decimal.Decimal("1.10"), "decimal.Decimal: 1.10"),
        (np.float64(1.5), "numpy.float64: 1.5"),
        (Point(1), "Point(x=1)"),
        (Order(item="tea"), "Order(item='tea')"),
        (enum.Enum("Colour", "RED").RED, "Colour.RED"),
        (KeyError("a"), "KeyError('a')"),
        (Point, "class Point"),
        (np, "module numpy"),
        (lambda a, *b, c=2: 0, "function <lambda>(a, *b, c=2)"),
        (np.zeros((2, 3)), "numpy.ndarray, shape (2, 3), float64"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_one_line(value, line):
    assert brief(value) == line


def test_users_register_their_own_summaries():
    class Genome:
        pass

    class Plasmid(Genome):
        pass

    register(Genome, lambda genome: "3 genes")
    assert describe(Plasmid()) == attach(Plasmid()).text == "3 genes"
    register(Plasmid, lambda plasmid: 1 / 0)
    assert "ZeroDivisionError" in describe(Plasmid())
    with pytest.raises(UsageError, match="needs a class"):
        register(Genome(), str)


@pytest.mark.parametrize(
    ("make", "change"),
    [
        ("list(range(5000))", "v[2501] = 0"),
        ("{'a': {'b': [1]}}", "v['a']['b'].append(2)"),
        ("[{'n': n} for n in range(300)]", "v[151]['n'] = 0"),
        ("{1, 2}", "v.add(3)"),
        ("1", "v = True"),
        ("[]", "v = ()"),
        ("'a' * 500_000", "v = v[:1234] + 'b' + v[1235:]"),
        ("bytearray(9)", "v[3] = 1"),
        ("Point(1)", "v.x = 2"),
        ("Order(item='a')", "v.item = 'b'"),
        ("np.zeros(100_000)", "v[54_321] = 1"),
        ("np.zeros(5_000_000)", "v[1_000_000:1_100_000] = 1"),
        ("np.ma.array([1, 2])", "v[0] = np.ma.masked"),
        ("mixed_frame(1000)", "v.columns = v.columns.str.upper()"),
        ("mixed_frame(1000)", "v.index += 1"),
        *[("mixed_frame(1000)", f"v.iloc[501, {n}] = v.iloc[1, {n}]") for n in range(8)],
        ("mixed_frame(50_000)", "v['text'] += 'x'"),
        ("pd.Series([1, 2])", "v[0] = 5"),
        ("pl.DataFrame(SALES)", "v[1, 'units'] = 7"),
        ("pl.Series(range(200_000))", "v = v.reverse()"),
        ("pl.Series(['a', 'b'], dtype=pl.Categorical)", "v = v.reverse()"),
        ("pl.Series([[1], [2]])", "v = v.reverse()"),
        ("pa.array(['a', 'bc', 'd'])[1:]", "v = pa.array(['a', 'bc', 'e'])[1:]"),
        ("pa.table(SALES)", "v = v.take([1, 0, 2, 3])"),
        ("LinearRegression().fit(X, Y)", "v.fit(X, [1, 2, 3])"),
        ("RandomForestClassifier(2, random_state=0).fit(X, Y)", "v.fit([[9], [5], [7]], Y)"),
        ("lambda x: x + 1", "v = lambda x: x + 2"),
        ("lambda x: x[:1, 0]", "v = lambda x: x[:2, 0]"),
        ("lambda x=1: x", "v = lambda x=2: x"),
        ("lambda: [n + 1 for n in ()]", "v = lambda: [n - 1 for n in ()]"),
        ("type('A', (), {'f': lambda s: 1})", "v.f = lambda s: 2"),
    ],
)
def test_a_fingerprint_follows_the_value(make, change):
    scope = dict(globals())
    exec(f"v = {make}", scope)
    before = fingerprint(scope["v"])
    assert fingerprint(eval(make, scope)) == before
    exec(change, scope)
    assert fingerprint(scope["v"]) != before


def run_python(code, seed="0"):
    environment = {**os.environ, "PYTHONHASHSEED": seed, "PYTHONUTF8": "1"}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def test_texts_are_the_same_in_every_process():
    code = """
import logging, sqlite3, threading, pandas as pd, polars as pl
from antigravity_kernel.values import results
from antigravity_kernel.values.describe import summaries
class Plain:
    def __init__(self): self.tags, self.lock = set("abcdef"), threading.Lock()
def member(x): return x in {"a", "b", "c", "d"}
words = {"ant", "bee", "cat", 1, None, ("x", frozenset("pqr"))}
frame = pd.DataFrame({"a": [words, Plain()] * 15_000, "b": list("xyz") * 10_000})
for value in (words, Plain(), Plain, member, frame, object(), sqlite3.connect(":memory:"),
              threading.Lock(), iter([]), Plain().__init__, logging.getLogger(),
              pl.DataFrame({"a": ["x", None], "b": [[1.5], []]})):
    print(summaries.brief(value), summaries.describe(value), summaries.fingerprint(value))
    print(results.to_content([value], 1000))
"""
    assert run_python(code, "1") == run_python(code, "2")


def test_no_data_library_is_imported():
    modules = [path.stem for path in Path(previews.__file__).parent.glob("[a-z]*.py")]
    code = f"""
import sys
from antigravity_kernel.values import attachments
from antigravity_kernel.values.describe import {", ".join(modules)}
from antigravity_kernel.values.secrets import redaction
for value in ([1], object()):
    summaries.describe(value), summaries.fingerprint(value), attachments.attach(value)
print(sorted({{"numpy", "pandas", "PIL", "pydantic", "IPython", "jsonschema"}} & set(sys.modules)))
"""
    assert run_python(code).strip() == "[]"


def test_lookup_follows_attributes_columns_and_safe_properties():
    namespace = {
        "sales": pd.DataFrame(SALES),
        "model": LinearRegression().fit(X, Y),
        "forest": RandomForestClassifier(5, random_state=0).fit(X, Y),
        "settings": {"point": Point(4)},
        "np": np,
    }
    assert lookup(namespace, "model.coef_") is namespace["model"].coef_
    assert lookup(namespace, "sales.units.shape") == (4,)
    assert lookup(namespace, "forest.feature_importances_").tolist() == [1]
    assert lookup(namespace, "settings.point.x") == 4
    assert lookup(namespace, "np.pi") == np.pi


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("sale", "Did you mean `sales`"),
        ("sales.unit", "Did you mean `units`"),
        ("sales.head()", "not a name"),
        ("sales['units']", "not a name"),
        ("", "not a name"),
        ("sales.style", "would run code"),
        ("forest.feature_importances_", "NotFittedError"),
    ],
)
def test_lookup_says_what_is_wrong(name, message):
    with pytest.raises(UsageError, match=message):
        lookup({"sales": pd.DataFrame(SALES), "forest": RandomForestClassifier()}, name)
