"""Outputs as text: charts of each library, and HTML of any shape."""

import csv
import html

import numpy as np
import pandas as pd
import plotly.express as px
from bokeh.plotting import figure
from hypothesis import given
from hypothesis import strategies as st

from antigravity_kernel.values.attachments import attach
from antigravity_kernel.values.displays import plotly_charts
from antigravity_kernel.values.displays.bundles import read_bundle
from antigravity_kernel.values.displays.charts import CHART_CHARS
from antigravity_kernel.values.displays.html_text import text_of

TIPS = pd.DataFrame({"day": list("aabbb"), "tip": [1.0, 3.0, 2.0, 4.0, 9.0]})


def test_a_long_line_keeps_its_ends_and_its_peak():
    values = np.zeros(50_000)
    values[31_337] = 7.25
    text = attach(px.line(y=values)).text
    assert "y from 0 to 7.25" in text and "\n31337,7.25\n" in text and text.endswith("\n49999,0")
    assert len(text) < CHART_CHARS


def test_what_the_page_works_out_from_raw_values_is_worked_out():
    assert attach(px.histogram(TIPS, x="day")).text.endswith("value,count\na,2\nb,3")
    assert attach(px.histogram(TIPS, y="day", x="tip")).text.endswith("category,sum\na,4\nb,15")
    assert attach(px.box(TIPS, x="day", y="tip")).text.endswith("\nb,3,2,3,4,6.5,9")
    counts = attach(px.histogram(x=np.arange(150))).text.splitlines()[3:]
    assert [line.partition(",")[2] for line in counts] == ["10"] * 15
    heat = px.imshow(pd.DataFrame([[1, 2], [3, 4]], ["r", "s"], ["c", "d"]))
    assert attach(heat).text.endswith("x,y,z\nc,r,1\nd,r,2\nc,s,3\nd,s,4")


def test_a_figure_that_is_written_into_a_script_is_read_too():
    pie = px.pie(names=["x", "y"], values=[1, 3])
    page = {"text/html": pie.to_html(include_plotlyjs=False)}
    assert read_bundle(page).text == attach(pie).text
    assert attach(pie).text.endswith("labels,values\nx,1\ny,3")
    plot = figure(title="Tips", x_axis_label="day")
    plot.line("index", "tip", source=TIPS.head(2), legend_label="all")
    text = attach(plot).text
    assert "title 'Tips'" in text and text.endswith("x=index y=tip, 2 rows:\nindex,tip\n0,1\n1,3")


def test_cells_that_span_are_repeated():
    table = "<table><tr><th rowspan=2>a<td colspan=2>b<tr><td>c<td>d, e</table>after"
    assert text_of(table) == 'a,b,b\na,c,"d, e"\nafter'


WORDS = st.text('ab<>&",1', min_size=1, max_size=5)
TAGS = ["table", "tr", "td rowspan=3", "th colspan=x", "pre", "svg", "script", "p", "!--", "img"]
SOUP = st.lists(st.sampled_from([f"<{end}{tag}>" for tag in TAGS for end in ("", "/")]) | WORDS)
JSON = st.recursive(
    st.none() | st.floats() | WORDS,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["data", "x", "z", "mark", "layout"]), inner, max_size=3)
    ),
    max_leaves=8,
)


@given(st.lists(st.lists(WORDS, min_size=1, max_size=4), min_size=1, max_size=4))
def test_a_table_comes_back_cell_for_cell(rows):
    body = "".join("<tr>" + "".join(f"<td>{html.escape(c)}</td>" for c in row) for row in rows)
    assert list(csv.reader(text_of(f"<table>{body}</table>").splitlines())) == rows


@given(SOUP, JSON)
def test_no_output_is_so_malformed_that_it_gives_nothing(soup, spec):
    assert text_of("first " + "".join(soup)).startswith("first")
    for kind in (plotly_charts.MIME_TYPE, "application/vnd.vegalite.v5+json"):
        assert read_bundle({kind: spec, "text/plain": "a chart"}).text
