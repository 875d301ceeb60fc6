"""Which figures of an answer are marked as not computed."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from antigravity_kernel.values.figures.support import unsupported

RESULTS = """\
species,count,mass,share
Adelie,152,3700.662252,0.441860
Gentoo,124,5076.016260,0.360465
total 22607406 in 1982, on 2024-03-15
p 3.2117e-05, r -0.871202, df.quantile(0.9)"""


def marked(answer, sources=RESULTS):
    return [each.text for each in unsupported(answer, [sources]) if not each.is_trivial]


@pytest.mark.parametrize(
    "answer",
    [
        "Gentoo weigh 5,076 g, or 5.1 kg, and Adelie **3700.7**.",
        "They are 44.2% and 36 percent, so 36–44% each.",
        "About 5,000 g, nearly 4,000 g, over 120 birds, 3,700 g.",
        "$22.6M, 22.6 million, 23M, 22,607k, 22\u202f607\u202f406, 2261万",
        "Sie wiegen 3700,66 g von 22.607.406.",
        "| species | share (%) |\n|---|--:|\n| Adelie | 44.2 |",
        "$r = -0.87$, $p = 3.2 \\times 10^{-5}$, 3.2×10⁻⁵, 3.2e-5, $44\\%$, $5{,}076$",
        "On 2024-03-15, or March 15, 2024, and in the 1980s.",
        "### 14. Two findings\n15. The top 3 in Q17, with pandas 2.2.3 (p < 0.001, 95% CI).",
        "The 90th percentile: see `head(77)` or https://example.org/88\n```python\nx = 99\n```",
        "Gentoo (5,076 g) outweigh Adelie (3,701 g) by 1,375 g, or 37%: 1.37 times as much.",
        "152 Adelie and 124 Gentoo make 276. At 44.2% against 36.0%, that is 8.1 points more.",
        "It ran print(f'{mean:.2f}') for that.",
        "44.2% are Adelie, and the other 55.8% are not.",
    ],
)
def test_a_figure_may_be_written_as_people_write(answer):
    assert marked(answer) == []


@pytest.mark.parametrize(
    "answer, figures",
    [
        ("They weigh 3710.5 g, or 45%.", ["3710.5", "45%"]),
        ("3700.9 g, and 4,000 g, and about 7,000 g", ["3700.9", "4,000", "7,000"]),
        ("There are 44 of them, worth 22.6, or 22.6 billion.", ["44", "22.6", "22.6 billion"]),
        ("From 41–44%, and 7% more", ["41", "7%"]),
        ("In 1980, on 2024-03-03", ["1980", "2024-03-03"]),
        ("Gentoo (5,076 g) outweigh Adelie (3,701 g) by 1,475 g.", ["1,475"]),
        ("Gentoo are heavier by 1,375 g.", ["1,375"]),
        ("The mean is `41.5`, with p = 0.05.", ["41.5", "0.05"]),
    ],
)
def test_a_figure_from_nowhere_is_found(answer, figures):
    assert marked(answer) == figures


@given(st.floats(-1e9, 1e9), st.integers(0, 5), st.sampled_from(["", ","]))
def test_a_figure_may_be_rounded_grouped_or_made_a_percentage(number, places, comma):
    answer = f"It is {number:{comma}.{places}f}, or {number:{comma}.{places}%}."
    assert marked(answer, f"mean {number}") == []


PIECES = ["0", "1", "75", "000", ",", ".", "-", " ", "\n", "%", "M", "e", "e999", "`", "x", "{,}"]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_is_read_and_each_figure_stands_where_it_is_said_to(text):
    for exact in (True, False):
        for figure in unsupported(text, ["75 1", text[::-1]], exact):
            assert text.startswith(figure.text, figure.start)
