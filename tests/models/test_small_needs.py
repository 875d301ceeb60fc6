"""What a small model's code lacks for its question, and the slips that are mended for it."""

import ast

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from antigravity_kernel.models.small.blocks import find_block, mend
from antigravity_kernel.models.small.brackets import with_brackets_mended
from antigravity_kernel.models.small.listing import Listing
from antigravity_kernel.models.small.needs import completed, hints_for
from antigravity_kernel.values.describe.named_cells import notes_on_named_cells
from antigravity_kernel.values.describe.outlines import outline

SHOPS = pd.DataFrame(
    {
        "town": ["Many", "Leeds", "New York", *(f"Town {n}" for n in range(97))],
        "day": ["Sun", "Sat"] * 50,
        "kind": ["kiosk", "stall"] * 50,
        "total_sales": range(100),
        "rent": [float(n) for n in range(100, 0, -1)],
        "password": ["Sesame"] * 100,
    }
)


def listing_for(question):
    notes = "\n".join(notes_on_named_cells(question, {"t": SHOPS}))
    found = Listing()
    found.read(
        f"<notebook>\nt: {outline(SHOPS, None, 600, True)}\n</notebook>\n{notes}\n{question}"
    )
    return found


@pytest.mark.parametrize("table", [SHOPS, pl.from_pandas(SHOPS)])
@pytest.mark.parametrize(
    ("question", "cells"),
    [
        ("How many shops open on Sundays in new york?", ["'New York'", "'Sun'"]),
        ("Many shops are saturated. What is the rent in Leeds?", ["'Leeds'"]),
        ("Is it Sesame?", []),
    ],
)
def test_a_value_that_a_prompt_names_is_placed_in_its_column(table, question, cells):
    notes = notes_on_named_cells(question, {"t": table})
    assert [note.partition(" is a")[0] for note in notes] == cells


@pytest.mark.parametrize(
    ("question", "wrong", "hint", "right"),
    [
        ("Rent on Sunday?", "t.rent", "t['day'] == 'Sun'", "t[t.day == 'Sun'].rent"),
        ("Mean rent over 20", "t.rent.mean()", "the 20", "t[t.rent > 20].rent.mean()"),
        ("Median rent", "t.rent.mean()", ".median()", "t.rent.quantile(0.5)"),
        ("How many kinds?", "t.kind.count()", "nunique", "len(set(t.kind))"),
        ("How many lack a rent?", "(t.rent == 0).sum()", "isna", "t.rent.isna().sum()"),
        ("How many pay rent?", "t.rent > 0", "len(", "(t.rent > 0).sum()"),
        (
            "Who has the lowest rent on Sunday?",
            "t.loc[t[t.day == 'Sun'].rent.idxmax()]",
            "print(t.loc[t[t['day'] == 'Sun']['rent'].idxmin()])",
            "t.loc[t[t.day == 'Sun'].rent.idxmin()]",
        ),
        (
            "Which kind paid the most rent?",
            "t.kind.value_counts().idxmax()",
            "t['rent'].idxmax()",
            "t.groupby('kind').rent.sum().idxmax()",
        ),
        (
            "Which day has the lowest mean rent?",
            "t.rent.mean()",
            "groupby('day')",
            "t.groupby('day').rent.mean().idxmin()",
        ),
    ],
)
def test_only_code_that_lacks_something_gets_a_hint(question, wrong, hint, right):
    listing = listing_for(question)
    assert hint in "\n".join(hints_for(f"print({wrong})", question, listing))
    assert hints_for(f"print({right})", question, listing) == []


@pytest.mark.parametrize(
    ("question", "code"),
    [
        ("What are the largest total sales?", "print(t.total_sales.max())"),
        ("The 90th percentile of rent, to 2 decimals", "print(t.rent.quantile(0.9))"),
        ("How many towns pay rent?", "print(t[t.rent > 0].town.count())"),
        ("Which kind has the largest number of rents?", "print(t.kind.value_counts().idxmax())"),
        ("Plot the mean rent by town", "sns.barplot(t)"),
        ("Which interest do we pay on the rent?", "print(t.rent.max())"),
    ],
)
def test_code_that_answers_its_question_is_left_alone(question, code):
    listing = listing_for(question)
    assert completed(code, question, listing) == code and not hints_for(code, question, listing)


@pytest.mark.parametrize(
    ("question", "code", "town"),
    [
        ("Who pays the highest rent?", "print(t['rent'].max())", "Many"),
        ("Which pays most on Saturday?", "print(t[t.day == 'Sat'].rent.idxmax())", "Leeds"),
        ("The rent at the lowest sales", "print(t.total_sales.min())", "Many"),
    ],
)
def test_an_extreme_is_printed_with_its_row_when_that_is_asked_for(question, code, town):
    rows = []
    exec(completed(code, question, listing_for(question)), {"t": SHOPS, "print": rows.append})
    assert rows[0].town == town


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("print(t.rent > 5).sum()", "print((t.rent > 5).sum())"),
        ("t[t.day == 'Sun' & t.rent > 5]", "t[(t.day == 'Sun') & (t.rent > 5)]"),
        ("(t.rent > 5) | (t.rent < 2).sum()", "((t.rent > 5) | (t.rent < 2)).sum()"),
        ("pandas.DataFrame.groupby('day')", "t.groupby('day')"),
    ],
)
def test_a_plain_slip_is_mended(written, meant):
    assert mend(written, listing_for(""), "") == meant


def test_a_named_value_is_spelt_as_in_the_data():
    question = "What is the rent in new york?"
    listing, lowered = listing_for(question), "t[t.town.str.lower() == 'new york'].rent"
    assert "'New York'" in completed("t[t.town == 'new york'].rent", question, listing)
    assert completed(lowered, question, listing) == lowered


def test_a_fence_may_close_at_the_end_of_a_line():
    assert find_block("```python\nprint(1)```\n\nOr else:") == "print(1)"


CONDITION = st.sampled_from(["t.a > 1", "t['b'] == 'x'", "1 < t.a < 3", "t.a & 4 == 4"])


@given(st.lists(CONDITION, min_size=1, max_size=4), st.sampled_from([" & ", " | "]))
def test_brackets_that_are_right_are_never_moved(conditions, joint):
    mask = joint.join(f"({each})" for each in conditions)
    assert with_brackets_mended(ast.parse(f"print(({mask}).sum(), t[{mask}])")) is None


ON_SUNDAY = listing_for("on Sunday")
WORDS = ["which", "how many", "mean", "largest", "rent", "town", "Sun", "1,000", "missing", "é"]
CODE = ["print(", "t", ".rent", "['day']", ".max()", ".idxmin()", ")", "\n", ".loc[", "]"]


@given(
    st.lists(st.sampled_from(WORDS) | st.text(max_size=3)).map(" ".join),
    st.lists(st.sampled_from(CODE)).map("".join),
)
def test_any_question_and_code_are_read_and_what_is_completed_parses(question, code):
    assert all(hints_for(code, question, ON_SUNDAY))
    if (whole := completed(code, question, ON_SUNDAY)) != code:
        assert ".loc[" in ast.unparse(ast.parse(whole))
