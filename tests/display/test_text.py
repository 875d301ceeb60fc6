"""What becomes of a model's text: Markdown, maths, and whatever is hostile in them."""

import json
import re
from html.parser import HTMLParser
from urllib.parse import unquote

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from antigravity_kernel.core.events import Notice, Sources, Text, Thought, ToolCall
from antigravity_kernel.core.host import Approval, Decision, Question
from antigravity_kernel.core.turn import Turn
from antigravity_kernel.display import keyboard
from antigravity_kernel.display.partial_call import PartialCall
from antigravity_kernel.display.render import markdown, markup, maths, plain
from antigravity_kernel.display.render.characters import reveal
from antigravity_kernel.display.segments import between
from antigravity_kernel.values.content import Media
from display.client import text_of

MARKUP = r"""$ $$ \( \) \[ \] \ { } ` ``` * ** | - > # [ ] ( ) < " ' x 5 ⟨ \\ &#36; &bsol;"""
FRAGMENTS = [
    *MARKUP.split(),
    *[" ", "\n", "\n\n", "\r", "\x1b[2J", "\x1b]0;", "\x9b", "\u202e", "\ud800", "\0", "&#x202e;"],
    "<script>alert(1)</script>",
    '<img src="http://127.0.0.1/x" onerror=alert(1)>',
    '<a data-commandlinker-command="terminal:create-new">',
    "![a](http://127.0.0.1/x)",
    "![a](data:image/png;base64,AAAA)",
    "[a](javascript:alert(1))",
    "[a](/api/shutdown)",
    '[a](http://127.0.0.1/ "\\" onclick=\\"x")',
    "\\href{http://127.0.0.1/}{x}",
    "\\hr\ref{a}{b}",
    "\\begin{align}",
    "\\end{align}",
    "```python\n",
    "https://a.example/",
    "- [x] ",
    "a   1\n",
    "\\bm",
    "\\hspace",
    "|a|b|\n|-|-:|\n",
]
hostile = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=14).map("".join)

TAGS = """a b blockquote br code details div em h1 h2 h3 h4 h5 h6 hr i ins li mark ol p pre s samp
small span strong style sub summary sup table tbody td th thead tr tt ul var"""


class Inspector(HTMLParser):
    """Fails on anything that could run, fetch, or be typeset without having been checked."""

    in_code = in_style = False

    def handle_starttag(self, tag, attrs):
        assert tag in TAGS.split()
        self.in_code |= tag == "code"
        self.in_style |= tag == "style"
        for name, value in attrs:
            assert name in ("class", "href", "rel", "target", "start", "open", "value")
            assert name != "href" or re.match("https?://|mailto:", value, re.IGNORECASE)

    def handle_endtag(self, tag):
        self.in_code &= tag != "code"
        self.in_style &= tag != "style"

    def handle_data(self, data):
        if self.in_style:
            assert "url(" not in data and "@import" not in data
        elif not self.in_code and data not in ("$", "\\") and re.search(r"[$\\]", data):
            assert data[:2] + data[-2:] in ("\\(\\)", "\\[\\]")
            assert maths.is_safe(data[2:-2]) and "\\href" not in data.replace("\\\\", "")


@given(hostile)
@example("$\\hr\ref{a}{b}$ $$\\href{a}{b}$$ \\(x\\) &#36;&bsol;href{a}{b}&#36;")
def test_no_text_runs_fetches_or_sends_escapes(text):
    call = ToolCall("a", text, {}, text, text, text, "done", text, images=(Media(text, b""),))
    items = (Text(text), Thought(text), Notice(text, True), Sources(((text, text),), text), call)
    turn = Turn(text, items, error=text, model=text, replayed=text)
    request = Approval(text, (call,), (text,), text)
    for html in markup.history([turn]), markup.approval(request), markup.table(text, [[text]], []):
        Inspector().feed(html)
        assert html.encode()
    for shown in plain.history([turn]), plain.approval(request), plain.table(text, [[text]], []):
        assert not re.search("[\0-\x08\x0b-\x1f\x7f-\x9f\u202e\ud800-\udfff]", shown)


@pytest.mark.parametrize(
    "text",
    [
        "From $5 to $10.",
        "$5-$10, or $1.5M/$2M",
        "**$5** against **$.50**",
        "US$5 and CA$ 6",
        "5$ and 10$",
        "It is $5 a unit (in $).",
        "Set $HOME and $PATH, or ${A}/${B}",
        "It costs $5, see `$x`",
        "\\[1\\] is a note",
        "\\$a\\$",
    ],
)
def test_amounts_are_not_maths(text):
    assert not re.search(r"<span>\\[(\[]", markdown.render(text))


@pytest.mark.parametrize(
    ("text", "typeset"),
    [
        ("So $a_1 * b_1 * c$ holds", "\\(a_1 * b_1 * c\\)"),
        ("Pay $5 per unit ($x$)", "\\(x\\)"),
        ("$2x + 1$", "\\(2x + 1\\)"),
        ("$p < 0.05$", "\\(p &lt; 0.05\\)"),
        ("the $n$th row", "\\(n\\)"),
        ("$\\bm{x} \\coloneqq 1$", "\\(\\boldsymbol{x} \\mathrel{:=} 1\\)"),
        ("$a\\hspace{0.5em}b\\hspace*{1cm}c$", "\\(a\\hspace{0.5em}b\\hspace{1cm}c\\)"),
        ("均值$x$为", "\\(x\\)"),
        ("\\( \\alpha \\)", "\\(\\alpha\\)"),
        ("a $$\\frac{1}{2}$$ b", "\\[\\frac{1}{2}\\]"),
        ("So\n$$\na\n=\n- b\n$$", "\\[a\n=\n- b\\]"),
        ("- item\n  \\[\n  x^2\n  \\]", "\\[x^2\\]"),
        (
            "\\begin{align*}a \\\\[2pt] b\\end{align*}",
            "\\[\\begin{align*}a \\\\[2pt] b\\end{align*}\\]",
        ),
    ],
)
def test_latex_is_maths(text, typeset):
    assert f"<span>{typeset}</span>" in markdown.render(text)


@pytest.mark.parametrize(
    "tex", ["\\href{a}{b}", "\\require{html}", "\\def\\a{b}", "\\style{a}{b}", "\\begin{CD}x"]
)
def test_latex_that_is_not_just_maths_is_shown_as_code(tex):
    assert markdown.render(f"${tex}$") == f"<p><code>{tex}</code></p>\n"


@pytest.mark.parametrize("space", ["{-2em}", "{9999em}", "-2em"])
def test_a_space_cannot_move_a_formula_over_other_text(space):
    assert "<code>" in markdown.render(f"$a\\hspace{space}b$")


@pytest.mark.parametrize("address", ["https://a.example/x_y_(z)?q=$1*2", "http://127.0.0.1:80/é"])
@pytest.mark.parametrize("text", ["{}", "See {}.", "({})", "**{}**,", "见{}。", "[a]({})", "<{}>"])
def test_a_bare_address_is_one_link(text, address):
    (found,) = re.findall('<a href="([^"]*)"', markdown.render(text.format(address)))
    assert unquote(found) == address


@pytest.mark.parametrize("text", ["`https://a.example`", "ftp://a.example", "https://", "a.py"])
def test_what_is_no_address_is_no_link(text):
    assert "<a" not in markdown.render(text)


def test_a_task_list_has_boxes():
    shown = text_of(markdown.render("- [x] one\n- [ ] two\n- [y] three\n\n[x] four"))
    assert shown.split("\n")[1:4] == ["☑ one", "☐ two", "[y] three"] and "[x] four" in shown


@pytest.mark.parametrize(
    "aligned",
    [
        "         mass  length\nspecies\nAdelie   3700   189.9\nGentoo   5076   217.1",
        "         mass\nspecies\nAdelie   3700\nGentoo   5076",
        "a_b   *1*\nc_d   *2*",
        "┌───┐\n│ a │\n└───┘",
    ],
)
def test_aligned_text_is_kept_as_it_stands(aligned):
    html = markdown.render(f"The means:\n\n{aligned}\nThat is all.")
    assert html == f"<p>The means:</p>\n<pre><code>{aligned}</code></pre><p>That is all.</p>\n"


@pytest.mark.parametrize(
    "prose",
    [
        "One.  Two.\nThree.  Four.",
        "- a   1\n- b   2",
        "**a**   1\n**b**   2",
        "a  | b\n-|-\n1  | 2",
    ],
)
def test_prose_with_spare_spaces_is_still_prose(prose):
    assert "<pre>" not in markdown.render(prose)


@given(st.lists(st.sampled_from(["a", "7", " ", "   ", "\n", "http://a", ".", ")", "- [x] "])))
def test_links_boxes_and_columns_lose_no_figure(parts):
    source = "x" + "".join(parts).replace("7.", "7").replace("7)", "7")
    assert text_of(markdown.render(source)).count("7") == source.count("7")


@given(st.text(), st.integers(0, 60))
def test_a_draft_is_the_beginning_of_the_code(code, cut):
    draft = PartialCall("run_python")
    draft.pieces.append(json.dumps({"code": code})[:cut])
    assert code.startswith(draft.as_call().detail)
    draft.pieces.append(json.dumps({"code": code})[cut:])
    assert draft.as_call().detail == code


def test_deeply_nested_text_is_not_lost():
    assert "needle" in markdown.render("> " * 500 + "needle")


@given(st.lists(st.sampled_from(["word ", "\n", "\n\n", "- ", "```\n", "|a|\n|-|\n", "x" * 900])))
def test_a_cut_lies_inside_the_text_and_reopens_only_its_start(parts):
    source = "".join(parts)
    cut, opening = markdown.split(source)
    assert 0 <= cut <= len(source) and source.startswith(opening)


def test_a_long_code_block_goes_on_as_code_after_a_cut():
    source = "```python\n" + "# not a heading\n" * 400 + "x ="
    cut, opening = markdown.split(source)
    assert markdown.render(opening + source[cut:]) == "<pre><code>x =</code></pre>"


@given(st.text(min_size=1), st.integers(0, 30))
def test_segments_share_out_the_text(text, offset):
    items, middle = [Notice("a"), Text(text)], (1, offset)
    parts = between(items, (0, 0), middle) + between(items, middle, None)
    assert "".join(part.text for part in parts) == "a" + text


@given(hostile | st.text(), st.sampled_from(["", "python", "bash", "diff", "json"]))
def test_an_approval_shows_all_of_the_detail(detail, language):
    call = ToolCall("a", "f", detail=f"start{detail}end", language=language)
    shown = text_of(markup.approval(Approval("Run?", (call,))))
    assert reveal(call.detail) in shown
    assert all(character.isprintable() or character in "\n\t" for character in shown)


@pytest.mark.parametrize(
    ("text", "revealed"),
    [
        ("ls\rrm", "ls⟨CR⟩rm"),
        ("a\u202eb\u200b\u3164\xa0", "a⟨U+202E⟩b⟨U+200B⟩⟨U+3164⟩⟨U+00A0⟩"),
        ("ls" + "\n " * 400 + "\nrm", "ls\n⟨400 blank lines⟩\nrm"),
        ("ls" + " " * 5000 + "; rm", "ls ⟨5,000 blanks⟩ ; rm"),
        ("a" + "\u0301" * 4, "a" + "\u0301" * 3 + "⟨U+0301⟩"),
        ("def f():\n\n\n\treturn 'é中'", "def f():\n\n\n\treturn 'é中'"),
    ],
)
def test_what_could_hide_is_spelled_out(text, revealed):
    assert reveal(text) == revealed


def test_suggestions_become_plain_links():
    html = '<style>a{}</style><img src="x"><a class="chip" href="https://g.example/?q=a">west</a>'
    shown = markup.item(Sources((), html))
    assert 'href="https://g.example/?q=a"' in shown and text_of(shown) == "Google Search\u2002west"


def test_images_are_inline_and_outside_the_fold():
    images = (Media("image/png", b"abc"), Media("image/svg+xml", b"<svg/>"))
    after = markup.item(ToolCall("a", "draw", images=images)).partition("</details>")[2]
    assert after.count("<img") == 1 and 'src="data:image/png;base64,YWJj"' in after


def test_a_calls_line_keeps_room_for_its_outcome():
    code = ToolCall("a", "run", summary="a = 1 b = 2", detail="a = 1\nb = 2", state="denied")
    assert plain.headline(code) == "⊘ run  a = 1 …  denied"
    long = ToolCall("a", "f", summary=f"f({'x' * 200})", state="failed", seconds=2)
    assert plain.headline(long) == f"✗ f  ({'x' * 58}…  failed · 2.0 s"


def test_the_footer_tells_of_a_replay():
    turn = Turn("", model="m", seconds=61, replayed="2026-05-01")
    assert plain.footer(turn) == "replayed from 2026-05-01 · m · 1 min 1 s"


@pytest.mark.parametrize(
    ("typed", "decision"),
    [
        (["Y"], Decision("allow")),
        (["", "a", "yes but not that", "n"], Decision("deny")),
        (["No, use pandas"], Decision("deny", "use pandas")),
        (["?"] * 5, Decision("deny")),
    ],
)
def test_only_a_plain_yes_allows(monkeypatch, typed, decision):
    monkeypatch.setattr("builtins.input", lambda _: typed.pop(0))
    assert keyboard.approve(Approval("Run?", ())) == decision and not typed


def test_typed_answers_are_options_or_text(monkeypatch):
    typed = ["2", "1, 2", "1 2", "3", ""]
    monkeypatch.setattr("builtins.input", lambda _: typed.pop(0))
    one, many = Question("?", ("a", "b")), Question("?", ("a", "b"), multiple=True)
    assert keyboard.ask([one, many, one, one, one]) == [["b"], ["a", "b"], ["1 2"], ["3"], []]


def cells(source):
    rows = markdown.render(source).split("<tr>")[1:]
    return [[text_of(cell).strip() for cell in re.split("<t[dh][^>]*>", row)[1:]] for row in rows]


SHOWN = {
    "$P(A|B)$": "\\(P(A|B)\\)",
    "$|x| + |y|$": "\\(|x| + |y|\\)",
    "$P(A | B)$": "\\(P(A | B)\\)",
    "$\\|w\\|$": "\\(\\|w\\|\\)",
    "\\(a|b\\)": "\\(a|b\\)",
    "$$a|b$$": "\\[a|b\\]",
    "`int | None`": "int | None",
    "`a \\| b`": "a | b",
    "a \\| b": "a | b",
    "$5": "$5",
    "Cost ($)": "Cost ($)",
    "311.0": "311.0",
}


@given(
    st.lists(
        st.lists(st.sampled_from(list(SHOWN)), min_size=3, max_size=3), min_size=2, max_size=3
    ),
    st.sampled_from(["| {} | {} | {} |", "|{}|{}|{}|", "{} | {} | {}", "> | {} | {} | {} |"]),
)
def test_every_cell_stays_under_its_heading(rows, layout):
    lines = [layout.format(*row) for row in (rows[0], ["---", "--:", ":-:"], *rows[1:])]
    assert cells("\n".join(lines)) == [[SHOWN[cell] for cell in row] for row in rows]


@pytest.mark.parametrize(
    ("row", "shown"),
    [
        ("| P(A|B) | |r| | 3 |", ["P(A|B)", "|r|", "3"]),
        ("| $5 | 6$ | 7 |", ["$5", "6$", "7"]),
        ("| 1 | 2 | 3 | 4 |", ["1", "2", "3 | 4"]),
        ("| $a|b$ | 2 |", ["\\(a|b\\)", "2", ""]),
    ],
)
def test_an_untidy_row_loses_no_figure(row, shown):
    assert cells(f"| a | b | c |\n|-|-|-|\n{row}")[1] == shown


@pytest.mark.parametrize(
    ("source", "html"),
    [
        ("2*3*4 and a*b*(c)", "2*3*4 and a*b*(c)"),
        ("2**10 or 3**2", "2**10 or 3**2"),
        ("**2*3** *n*th **Total**5", "<strong>2*3</strong> <em>n</em>th <strong>Total</strong>5"),
        (">50% of rows", "<p>&gt;50% of rows"),
        ("- > 5 years\n- >= 2", "<li>&gt; 5 years</li>\n<li>&gt;= 2</li>"),
        ("> 3 rows were dropped", "<blockquote>"),
        ("1. a\n2. b\n2. c\n4. d", '<li>b</li>\n<li value="2">c</li>\n<li value="4">d'),
        ("1. a\n1. b", "<li>a</li>\n<li>b</li>"),
        ("[0]: 0.849", "[0]: 0.849"),
        ("[0.1, 0.2](95%)", "[0.1, 0.2](95%)"),
        ("$p = 5% + 3$", "p = 5\\% + 3"),
        ("10<sup>2</sup>", "10<sup>2</sup>"),
        ("10\n200", "10<br>\n200"),
        ("```\n|a|\n|-|\n|`b|c`|\n```", "|`b|c`|"),
    ],
)
def test_markup_does_not_change_a_figure(source, html):
    assert html in markdown.render(source)
