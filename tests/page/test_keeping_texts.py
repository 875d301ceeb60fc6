"""Text stays text, and code keeps its meaning, when a turn becomes cells."""

import ast

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from antigravity_kernel.notebook.keeping.prose import as_markdown, as_quotation
from antigravity_kernel.system.python_text import (
    commented,
    indented,
    statement_texts,
    string_literal,
)
from antigravity_kernel.values.as_source import SourceWriter

PIECES = [
    *("\n", "\r", "\n\n", " ", "    ", "\t", "\f", "\0", "\u2028", "\\", '"', '"""', "'", "é", "x"),
    *("`", "```", "~~~", "$", "$$", "\\(", "\\)", "> ", "- ", "%%", "[a]", "[a]: ", "!", "(/b)"),
    *("<img src=/b>", "<script>", "<!--", "![a](http://b.test)", "\\href{b}{c}", "import os"),
]
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
STATEMENTS = [
    "a = 'é; #'",
    "b = '''one\n  two'''",
    "c = (1,\n2)",
    "d = 1 + \\\n2",
    'e = f"""{1}\n{2}"""',
    "\n@property\ndef f():\n    '''A\n    b'''\n",
    "\nif True:\n\tg = 1  # note\n",
]
sources = st.lists(
    st.tuples(st.sampled_from(STATEMENTS), st.sampled_from(["\n", "; ", "  # é\n\n# above\n"]))
).map(lambda pairs: "".join(a + (b if a[-1] != "\n" else "") for a, b in pairs))
values = st.recursive(
    st.none() | st.floats() | st.text() | st.dates() | st.timedeltas() | st.decimals(-9, 9),
    lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(st.text(), inner),
    max_leaves=5,
)


@given(texts)
def test_markdown_runs_and_fetches_nothing(text):
    for markdown in (as_markdown(text), as_quotation(text)):
        for block in MarkdownIt().parse(markdown):
            for token in (block, *(block.children or ())):
                assert token.type != "image"
                assert "html" not in token.type or token.content in ("<span>", "</span>")


@given(texts)
def test_a_comment_holds_no_code_and_a_literal_holds_the_text(text):
    assert ast.parse(commented(text)).body == []
    assert not any(line.startswith("# %%") for line in commented(text).splitlines())
    assert ast.literal_eval(string_literal(text)) == text


@given(sources)
def test_statements_mean_the_same_apart_and_indented(source):
    statements = ast.parse(source).body
    for node, text in zip(statements, statement_texts(source, statements), strict=True):
        [alone] = ast.parse(text).body
        [inside] = ast.parse(f"if True:\n{indented(text)}").body[0].body
        assert ast.dump(node) == ast.dump(alone) == ast.dump(inside)


@given(values, st.booleans())
def test_a_value_is_made_again_and_no_other_name_is_taken(value, is_name_taken):
    namespace = {"datetime": "mine"} if is_name_taken else {}
    exec(SourceWriter(namespace).assignment("result", value), namespace)
    assert repr(namespace["result"]) == repr(value)
    assert not is_name_taken or namespace["datetime"] == "mine"
