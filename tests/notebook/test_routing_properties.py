"""What holds for every cell, whatever is in it."""

import ast
import keyword
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from antigravity_kernel.routing.decision import is_prompt, might_be_prose
from antigravity_kernel.routing.line_shape import read_line

PIECES = [
    *keyword.kwlist,
    *["the", "this", "plot", "Why", "df", "数据", "é", "1", "f", "select", "pip", "print"],
    *["only", "bigger", "outliers", "@df", "f(x)", "a.b", "try", "rm", "my", "make"],
    *" \n\r\t\x00\ud800\ufeff\x85\u2028'\"`\\()[]{}#?？。“）@=:;,.-/$%!",
]
anything = st.one_of(
    st.text(st.characters()),
    st.lists(st.sampled_from(PIECES)).map("".join),
    st.lists(st.sampled_from(PIECES)).map(" ".join),
)
sentences = st.sampled_from(
    ["What is the mean of this?", "plot the sales by month", "请画出每个月的销售额。"]
)
# Names and strings that look as much like prose as they can.
names = st.sampled_from(
    ["the", "this", "plot", "what", "yes", "a", "only", "Show", "请画出每个月的销售额"]
)
strings = st.tuples(anything, sentences, anything).map(" ".join).map(repr)
FORMS = [
    *("{} is {}", "{} is not {}", "{} in {}", "{} and {}", "{}, {}", "{} @{}", "{} -{}", "{} /{}"),
    *("{}|{}", "({})({})", "({})[{}]", "[{}, {}]", "({}) if ({}) else a", "[({}) for a in ({})]"),
]
expressions = st.recursive(
    names | strings | st.sampled_from(["1", "2.5", "None"]),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=6,
)
STATEMENTS = [
    *("{1}", "{0} = {1}", "{0}: int = {1}", "assert ({1})", "for {0} in {1}: pass", "del {0}"),
    *("if ({1}): {0}", "with ({1}) as {0}: pass", "raise {0} from ({1})", "{0}; {1}", "import {0}"),
]
statements = st.builds(str.format, st.sampled_from(STATEMENTS), names, expressions)


def nothing_defined(name):
    return False


@settings(max_examples=500)
@given(anything, st.booleans())
def test_any_text_gets_an_answer_without_a_warning(cell, defined):
    with warnings.catch_warnings(action="error"):
        assert is_prompt(cell, lambda _: defined) in (True, False)
        assert might_be_prose(cell) in (True, False)


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map(" ".join))
def test_a_few_words_are_sent_only_if_python_could_not_run_them(cell):
    assert might_be_prose(cell) in (True, False)
    if is_prompt(cell, nothing_defined) and is_prompt(cell, lambda _: True):
        with warnings.catch_warnings(action="ignore"), pytest.raises((SyntaxError, ValueError)):
            compile(cell.strip(), "cell", "exec")


@given(anything)
def test_every_token_has_one_kind(text):
    line = read_line(text)
    assert len(line.shape) == len(line.tokens)
    assert all(line.tokens)


@settings(max_examples=300)
@given(st.lists(statements, min_size=1, max_size=2).map("\n".join), sentences)
def test_python_that_would_run_is_never_sent(code, comment):
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(code)
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    for cell in (code, f"{code}  # {comment}", f"# {comment}\n{code}"):
        assert not is_prompt(cell, used.__contains__)


@given(st.sampled_from(["%", "%%", "!", "?", ">>> "]), anything, sentences)
def test_ipython_syntax_is_never_sent(escape, text, sentence):
    assert not is_prompt(f"{escape}{sentence}{text}", nothing_defined)


@given(st.text(" \t\n", max_size=4), sentences, st.sampled_from(["\n", "\r\n"]), anything)
def test_a_sentence_is_sent_whatever_is_pasted_under_it(margin, sentence, newline, pasted):
    assert is_prompt(f"{margin}{sentence}\n\n".replace("\n", newline) + pasted, nothing_defined)


@given(anything.map(lambda text: text.replace("\r", "")))
def test_line_endings_make_no_difference(cell):
    windows = cell.replace("\n", "\r\n")
    assert is_prompt(windows, nothing_defined) == is_prompt(cell, nothing_defined)
