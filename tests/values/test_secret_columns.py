"""A table's passwords and keys stay hidden, however it is looked at."""

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from antigravity_kernel.values.attachments import attach
from antigravity_kernel.values.describe.summaries import describe
from antigravity_kernel.values.results import to_content
from antigravity_kernel.values.secrets.redaction import Secrets

USERS = {
    "user": ["ada", "admin", "grace hopper"],
    "password": ["dragon", "hunter2", 'two, "words"'],
    "API Key": ["abc-123-def", None, "k" + "0123456789" * 8],
    "city": ["Oslo", "Lima", "Pune"],
}
HIDDEN = ["dragon", "hunter2", "words", "abc-123", "0123456789"]


def leaks(text):
    return [each for each in HIDDEN if each in text]


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_our_own_views_hide_the_cells_and_can_give_them_back(make):
    frame = make(USERS)
    views = [describe(frame), attach(frame).text, to_content({"users": frame}, 2000).text]
    for text in views:
        assert not leaks(text)
        assert "Lima" in text
    assert "admin,hunter2,,Lima" in Secrets().restore(views[1])


def test_a_lone_column_an_index_and_numbers_are_hidden_too():
    frame = pd.DataFrame(USERS)
    for value in (frame.password, frame.set_index("password"), frame.password.value_counts()):
        assert not leaks(describe(value))
    assert "4711" not in describe(pd.DataFrame({"password": [4711, 9999]}))


PRINTED = [
    "frame",
    "frame.to_string(index=False)",
    "frame.set_index('user')",
    "frame[['password', 'city']]",
    "frame.to_string(line_width=40)",
    "pd.concat([frame] * 40)",
    "frame.password",
    "pd.concat([frame] * 40).password",
    "frame.iloc[0]",
    "frame.password.value_counts()",
    "frame[['password', 'city']].set_index('password')",
    "repr(frame[['password', 'city']].to_csv(index=False))",
    "pa.table(USERS).select(['user', 'password']).slice(0, 2)",
    "frame.to_csv()",
    "frame.to_csv(sep='\\t', index=False, lineterminator='\\r\\n')",
    "frame.to_csv(sep=';', quoting=1)",
    "frame[['user', 'password']].to_dict()",
    "frame[['user', 'password']].to_dict('list')",
    "frame.to_dict('records')",
    "frame[['user', 'password']].to_json()",
    "list(frame[['user', 'password']].itertuples())",
    "pl.DataFrame(USERS)",
    "pl.DataFrame(USERS)['password']",
    "duckdb.from_df(frame)",
    "'| user | password |\\n|---|---|\\n| ada | dragon |'",
    "'user  password  city\\n----  --------  ----\\nada   dragon    Oslo'",
]
SCOPE = {
    "frame": pd.DataFrame(USERS),
    "pd": pd,
    "pl": pl,
    "pa": pa,
    "duckdb": duckdb,
    "USERS": USERS,
}


@pytest.mark.parametrize("code", PRINTED)
def test_a_printed_table_is_redacted_though_no_variable_holds_it(code):
    secrets, text = Secrets(), str(eval(code, SCOPE))
    redacted = secrets.redact(text)
    assert not leaks(redacted), redacted
    assert [each for each in ("ada", "Oslo", "Lima") if each in text and each not in redacted] == []
    assert secrets.restore(redacted) == text


@pytest.mark.parametrize(
    "code", ["frame.values", "frame.T", "frame.password.tolist()", "frame.password.value_counts()"]
)
def test_the_cells_of_a_variable_are_hidden_without_their_heading(code):
    secrets = Secrets()
    secrets.learn({"frame": SCOPE["frame"]})
    assert not leaks(secrets.redact(str(eval(code, SCOPE)), code))
    assert secrets.redact("Here is a dragon.") == "Here is a dragon."


def test_rows_that_are_written_out_beside_their_headings():
    code = "pd.DataFrame([('ada', 'dragon')], columns=['user', 'password'])"
    secrets = Secrets()
    secrets.learn({"frame": eval(code)})
    assert not leaks(secrets.redact(code))


CELLS = st.text("abcXYZ12 ,;\"'|!é", min_size=1, max_size=12).map(lambda text: f"q{text}q")


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_any_csv_loses_its_passwords_and_nothing_else(rows, separator):
    rows = [(f"n{name}", f"#{password}#") for name, password in rows]
    text = pd.DataFrame(rows, columns=["name", "password"]).to_csv(sep=separator, index=False)
    redacted = Secrets().redact(text)
    assert "#" not in redacted
    assert all(name.replace('"', '""') in redacted for name, _ in rows)
