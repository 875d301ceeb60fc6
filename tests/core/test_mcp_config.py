"""MCP servers as files and command lines describe them."""

import json
import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from antigravity_kernel.commands.declaration import split
from antigravity_kernel.commands.extending import parse_server
from antigravity_kernel.errors import UsageError
from antigravity_kernel.tools.mcp.config import Entry, read_entries
from antigravity_kernel.tools.mcp.spec import ServerSpec
from antigravity_kernel.tools.mcp.tools import tool_name

CLEAN = '{"mcpServers": {"café": {"command": "uvx", "args": ["shop", "8080"], "env": {"A": "1"}}}}'


@pytest.fixture
def specs(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "mcp.json").write_bytes(text.encode(encoding))
        return [entry.spec(tmp_path) for entry in read_entries(tmp_path / "mcp.json")]

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace(" ", "\r\n\t") + "\r\n",
        "// mine\n" + CLEAN.replace("]", ", /* more */ ]").replace("}}}", "},},}"),
        CLEAN.replace("mcpServers", "servers").replace('"command"', '"type": "stdio", "command"'),
        CLEAN.replace('"8080"', "8080").replace('"1"}', '1}, "cwd": null, "autoApprove": ["x"]'),
        CLEAN.replace('"café"', '"off": {"command": "x", "disabled": true}, "café"'),
        CLEAN.replace('"env"', '"timeout": "120000", "env"'),
        CLEAN.replace("8080", "${NO_SUCH_PORT:-8080}"),
    ],
)
def test_a_file_reads_the_same_however_an_editor_saves_it(specs, text):
    assert specs(text) == [ServerSpec("café", ("uvx", "shop", "8080"), env={"A": "1"})]


@pytest.mark.parametrize(
    ("fields", "transport"),
    [
        ({"url": "http://h/mcp"}, "http"),
        ({"serverUrl": "http://h/sse?a=b"}, "sse"),
        ({"httpUrl": "http://h/sse"}, "http"),
        ({"url": "http://h/events", "type": "sse"}, "sse"),
        ({"url": "http://h/sse", "type": "streamable-http"}, "http"),
        ({"url": "http://h/sse", "transport": "streamableHttp"}, "http"),
    ],
)
def test_each_editor_s_word_for_a_transport_is_known(specs, fields, transport):
    assert specs(json.dumps({"mcpServers": {"a": fields}}))[0].transport == transport


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN[:-1], "not valid JSON"),
        ("[" * 50_000, "not valid JSON"),
        (" " * 100_001, "limit of 100 kB"),
        ('{"a": {"command": "x"}}', "names no servers"),
        (CLEAN.replace('"env"', '"command": "x", "env"'), "Duplicate key"),
        (CLEAN.replace('["shop", "8080"]', '"shop"'), '"args" must be a list'),
        (CLEAN.replace("shop", "${input:token}"), "input:token} has no value"),
        (CLEAN.replace('"command": "uvx"', '"url": "file:///x"'), "starts with http"),
        (
            CLEAN.replace('"command": "uvx"', '"url": "http://h", "headers": {"A": "b\\nc"}'),
            "one line",
        ),
        # JSON5 would read this as C:Toolsshop.exe.
        (CLEAN.replace("uvx", r"C:\Tools\shop.exe"), "backslash"),
    ],
    ids=lambda text: text[:20],
)
def test_a_file_that_is_wrong_is_refused_with_its_cause(specs, text, cause):
    with pytest.raises(UsageError, match=cause):
        specs(text)


def test_utf_16_gives_the_same_servers(specs):
    assert specs(CLEAN, "utf-16") == specs(CLEAN)


KEYS = st.sampled_from(["command", "args", "url", "env", "headers", "type", "timeout", "cwd"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text() | st.just("http://h"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)


@given(st.dictionaries(KEYS, VALUES) | VALUES)
def test_any_entry_is_a_server_or_a_usage_error(tmp_path, fields):
    with suppress(UsageError):
        spec = Entry(tmp_path, "a", json.dumps(fields)).spec(tmp_path)
        assert bool(spec.command) != bool(spec.url)


@pytest.mark.parametrize(
    ("line", "words", "options"),
    [
        ("a npx -y shop --env X=1", ["a", "npx", "-y", "shop", "--env", "X=1"], {}),
        ("a --env X=1=2 -- shop http://h", ["a", "shop", "http://h"], {"env": {"X": "1=2"}}),
        ("--transport=sse a http://h", ["a", "http://h"], {"transport": "sse"}),
        ("a http://h --header 'K: v: w'", ["a", "http://h"], {"headers": {"K": "v: w"}}),
    ],
)
def test_options_after_a_command_are_the_command_s(line, words, options):
    found, taken = parse_server(split(line))
    assert (found, {name: value for name, value in taken.items() if value}) == (words, options)


@given(st.lists(st.text(st.characters(exclude_characters="$")), min_size=1))
def test_a_command_passes_through_whole(command):
    assert parse_server(["a", "--", *command])[0] == ["a", *command]


NAMES = st.text("a_-.", min_size=1, max_size=4) | st.text(min_size=1, max_size=90)


@given(st.sets(st.tuples(NAMES, NAMES), min_size=2, max_size=30))
def test_tool_names_are_valid_and_never_shared(pairs):
    names = {tool_name(*pair) for pair in pairs}
    assert len(names) == len(pairs)
    assert all(re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", name) for name in names)
