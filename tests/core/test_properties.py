"""Properties of the small parsers, the fold and the journal."""

import itertools
import shlex
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from antigravity_kernel.commands.declaration import split
from antigravity_kernel.commands.prompts import OPTIONS, parse_options
from antigravity_kernel.core.events import Retracted, Text, Thought, ToolCall
from antigravity_kernel.core.history.journal import Journal, Label
from antigravity_kernel.core.history.stored_turn import as_markdown
from antigravity_kernel.core.permissions.policy import Rule
from antigravity_kernel.core.turn import Fold, Turn
from antigravity_kernel.errors import UsageError
from antigravity_kernel.settings import SETTINGS
from antigravity_kernel.tools.builtin.commands import RunCommand
from antigravity_kernel.tools.builtin.writing import ReplaceFileContent
from antigravity_kernel.values.rows.items import Rows


def made_of(*pieces, most=12):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


@given(st.lists(st.text()))
def test_quoted_words_come_back_as_they_were(words):
    quote = lambda word: shlex.quote(word) if "'" in word else f"'{word}'"  # noqa: E731
    assert split(" ".join(map(quote, words))) == words


def test_a_backslash_is_ordinary_and_a_comment_is_dropped():
    assert split(r"add C:\new\data  # mine") == ["add", r"C:\new\data"]


@given(made_of("--to", "--schema", "--fresh", "--x", " ", "=", "a", "list[int]", "'", "é"))
def test_options_are_understood_or_refused(line):
    with suppress(UsageError):
        _, options = parse_options(line)
        assert set(options) <= set(OPTIONS) and options.get("--to", "a").isidentifier()


@given(
    st.sampled_from(list(SETTINGS.values())),
    st.text() | st.floats() | st.integers() | st.none() | st.booleans(),
)
def test_a_setting_takes_its_own_type_or_refuses(setting, value):
    with suppress(UsageError):
        parsed = setting.parse(value)
        assert setting.default is None or type(parsed) is type(setting.default)
        assert setting.parse(parsed) == parsed


@given(st.text(), st.sampled_from([";", "&&", "||", "|", "\n", "&", "$(", "`", "<(", "\r"]))
def test_a_command_pattern_allows_no_second_command_and_denies_one(before, joint):
    command = f"git {before}{joint} rm -r data"
    assert not Rule("allow", "run_command", "git *").covers(RunCommand(), command)
    assert Rule("deny", "run_command", "rm *").covers(RunCommand(), command)


@given(
    made_of("a", "b", "\n"),
    made_of("a", "b", "\n", most=3),
    made_of("x", "\n", most=3),
    st.sampled_from(["\n", "\r\n"]),
)
def test_an_edit_replaces_its_target_in_the_file_s_own_line_ends(text, old, new, ending):
    text += "\n"
    arguments = {"TargetContent": old, "ReplacementContent": new}
    try:
        after, _ = ReplaceFileContent().change(text.replace("\n", ending), arguments, False)
    except UsageError:
        assert not old or text.count(old) != 1
    else:
        assert after == text.replace(old, new).replace("\n", ending)


@given(st.lists(st.text(min_size=1).filter(str.strip), min_size=1))
def test_an_item_is_never_read_as_a_template(items):
    rows = Rows('Rate {} as {"a": 1}', items)
    assert [rows.fill(n)[0] for n in range(len(rows))] == [
        f'Rate {item} as {{"a": 1}}' for item in items
    ]


pieces = st.lists(st.builds(Text, st.text(min_size=1)) | st.builds(Thought, st.text(min_size=1)))


@given(pieces, pieces)
def test_a_retracted_attempt_leaves_no_trace(kept, dropped):
    straight, retried = Fold(), Fold()
    for event in kept:
        straight.add(event)
    for event in (*dropped, Retracted(sum(len(each.text) for each in dropped)), *kept):
        retried.add(event)
    assert retried.items() == straight.items()


@given(
    made_of(
        "![a](u)",
        "<script>",
        "```",
        "~~~",
        "\n",
        "\n\n",
        "    ",
        "> ",
        "[a]",
        "[a]: u",
        "!",
        "`",
        "text",
    ),
    st.data(),
)
def test_an_export_has_no_image_and_no_html(text, data):
    other = data.draw(made_of("![a]", "[a]: u", "\n", "```", "<img>"))
    call = ToolCall("1", "run_command", detail=other, result=text)
    page = MarkdownIt().render(as_markdown([Turn(other, (Text(text), call, Text(other)))]))
    assert "<img" not in page and "<script" not in page


@given(st.lists(st.text(), min_size=1, max_size=5), st.floats(0, 1))
def test_a_journal_cut_anywhere_keeps_its_whole_turns_and_goes_on(tmp_path_factory, prompts, share):
    folder = tmp_path_factory.mktemp("store") / "conversations"
    journal, sizes = Journal(folder, Label()), []
    file = folder / f"{journal.id}.jsonl"

    def add(journal, prompt):
        journal.append(Turn(prompt), [{"role": "user", "parts": [{"text": prompt}]}], None)

    for prompt in prompts:
        add(journal, prompt)
        sizes.append(file.stat().st_size)
    cut = int(sizes[-1] * share)
    file.write_bytes(file.read_bytes()[:cut])
    add(Journal.load(folder, journal.label), "next")
    whole = [prompt for prompt, size in zip(prompts, sizes, strict=True) if size <= cut]
    read = [entry.turn.prompt for entry in Journal.load(folder, journal.label).path()]
    assert read == [*whole, "next"]


def test_a_journal_grows_linearly_and_a_replay_adds_no_turn(tmp_path):
    journal, sizes = Journal(tmp_path / "conversations", Label()), []
    for _ in range(2):
        journal.move("")
        for n in range(200):
            contents = [{"role": "user", "parts": [{"text": f"{n:03} " * 250}]}]
            journal.append(Turn("prompt"), contents, None)
            sizes.append((journal.folder / f"{journal.id}.jsonl").stat().st_size)
    steps = [after - before for before, after in itertools.pairwise(sizes)]
    assert max(steps[:199]) < 1.02 * min(steps[:199]) and max(steps[199:]) < 100
