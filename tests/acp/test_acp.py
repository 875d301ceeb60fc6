"""The ACP server, through the official client, a real subprocess and the real harness."""

import base64
import json
import os
import shlex
import shutil
import subprocess
import sys
import threading
import uuid

import pytest

from acp import RequestError, schema
from editors import SERVER, Editor, published_schema
from kernels import Kernel, environment, is_running, result, wait_for
from scripted import (
    Blocked,
    Call,
    Chunks,
    Cut,
    Finish,
    Grounding,
    Stall,
    Status,
    Think,
)

SECRET = "q8Zr4vLm2Xw9Tb7Kd3Hs6Nf1"
PNG = bytes.fromhex(
    "89504e470d0a1a0a0000000d4948445200000001000000010802000000907753de"
    "0000000c49444154789c63f8cfc0000003010100c9fe92ef0000000049454e44ae426082"
)
CONFIGURATION = """
import os
print("a configuration file that prints")
os.write(1, b"and writes to the descriptor")
c.Antigravity.deny = ["run_command rm *"]
"""
MCP_SERVER = """
import json, os, sys
for line in sys.stdin:
    request = json.loads(line)
    results = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "tides", "version": "1"},
        },
        "tools/list": {"tools": [{"name": "high_water", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "noon in " + os.environ["PORT"]}]},
    }
    if "id" in request:
        known = results.get(request["method"])
        reply = {"result": known} if known else {"error": {"code": -32601, "message": "unknown"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""


@pytest.fixture(scope="module")
def env(shared_model, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    (home / "config").mkdir()
    (home / "config/jupyter_config.py").write_text(CONFIGURATION)
    return environment(home, shared_model.env(), {"SHOP_TOKEN": SECRET})


@pytest.fixture(scope="module")
def running(env):
    """One server for most tests, since importing the protocol's package takes a while."""
    editor = Editor(env)
    yield editor
    assert editor.quit() == 0


@pytest.fixture
def editor(running, model):
    running.asked.clear()
    yield running
    running.check()


@pytest.fixture
def session(editor, folder):
    id = editor.new(folder)
    yield id
    editor.delete_session(session_id=id)


def command(line):
    return Call("run_command", CommandLine=line)


def choose(editor, session, option, value):
    return current(editor.set_config_option(session_id=session, config_id=option, value=value))


def current(response):
    return {option.id: option.current_value for option in response.config_options}


def listed(editor, folder):
    return {each.session_id: each.title for each in editor.list_sessions(cwd=str(folder)).sessions}


def test_text_and_thoughts_stream_and_the_conversation_goes_on(editor, session, model):
    gate, mark = threading.Event(), len(editor.received)
    model.script([Think("Easy."), "Tea costs ", Stall(gate), "3.\x1b]0;title\x07"], "Still 3.")
    turn = editor.start(session, "What does tea cost?")
    wait_for(lambda: editor.since(mark, session).text == "Tea costs ")
    gate.set()
    assert turn.result(30).stop_reason == "end_turn"
    view = editor.since(mark, session)
    assert view.messages() == ["Tea costs 3.\ufffd]0;title\ufffd"]
    assert view.messages("agent_thought_chunk") == ["Easy."]
    assert view.of("session_info_update")[0]["title"] == "What does tea cost?"
    assert editor.say(session, "And now?").text == "Still 3."
    assert model.requests[-1].prompts == ["What does tea cost?", "And now?"]


def test_a_long_answer_arrives_whole_in_few_messages(editor, session, model):
    pieces = [f"word{n} " for n in range(2000)]
    model.script(Chunks(pieces))
    view = editor.say(session, "Go on at length")
    assert view.text == "".join(pieces) and len(view.updates) < len(pieces) / 4


def test_the_same_prompt_is_not_replayed_and_sessions_do_not_mix(editor, session, model, folder):
    other, mark = editor.new(folder), len(editor.received)
    model.script("one")
    model.respond = lambda request: Chunks(["<", *request.prompts, ">"], 0.02)
    assert editor.say(session, "Hello").text == "one"
    assert editor.say(other, "Hello").text == "<Hello>"
    mark = len(editor.received)
    turns = [editor.start(session, "a"), editor.start(other, "b"), editor.start(session, "c")]
    assert [turn.result(30).stop_reason for turn in turns] == ["end_turn"] * 3
    assert editor.since(mark, session).messages() == ["<Helloa>", "<Helloac>"]
    assert editor.since(mark, other).messages() == ["<Hellob>"]
    editor.close_session(session_id=other)


def test_images_embedded_files_and_links_reach_the_model(editor, session, model, folder):
    (folder / ".env").write_text("only for the gate to open")
    picture = base64.b64encode(PNG).decode()
    text = schema.TextResourceContents(uri="file:///unsaved.py", text=f"key = '{SECRET}'  # mine")
    blob = schema.BlobResourceContents(uri="file:///chart.png", blob=picture)
    editor.say(
        session,
        "Compare ",
        schema.EmbeddedResourceContentBlock(type="resource", resource=text),
        " with ",
        schema.ResourceContentBlock(
            type="resource_link", name="it", uri=(folder / ".env").as_uri()
        ),
        schema.EmbeddedResourceContentBlock(type="resource", resource=blob),
        schema.ImageContentBlock(type="image", data=picture, mime_type="image/png"),
    )
    request = model.requests[-1]
    assert "Compare <file:///unsaved.py> with [it](file:" in request.prompt
    assert "# mine" in request.prompt and request.images == [PNG, PNG]
    assert SECRET not in request.text and "only for the gate" not in request.text
    for data, cause in (("A", "base64"), ("aGVsbG8=", "no format")):
        with pytest.raises(RequestError, match=cause):
            editor.say(session, schema.ImageContentBlock(type="image", data=data, mime_type="x/y"))


def test_a_command_is_shown_whole_and_runs_only_when_allowed(editor, session, model, folder):
    line = f"echo {'x' * 500} >/dev/null # ```\x1b[2K\u202e\necho ran >> out.txt"
    model.respond = lambda request: "Done." if request.results else command(line)
    calls = []
    for refusal in ("reject_once", "an option that was not offered"):
        calls += editor.say(session, "Run it", answers=[refusal]).calls
        assert calls[-1]["status"] == "failed" and not (folder / "out.txt").exists()
    asked = editor.asked[0]
    assert asked["toolCallId"] == calls[0]["toolCallId"] and asked["kind"] == "execute"
    for shown in (asked["title"], asked["content"][0]["content"]["text"]):
        assert "x" * 500 in shown and "⟨ESC⟩[2K⟨U+202E⟩" in shown and "echo ran >> out.txt" in shown
    assert asked["content"][0]["content"]["text"].startswith("````bash\n")
    for answers in (["allow_once"], ["allow_always"], []):
        calls += editor.say(session, "Run it", answers=answers).calls
    assert (folder / "out.txt").read_text() == "ran\n" * 3 and calls[-1]["status"] == "completed"
    assert len({call["toolCallId"] for call in calls}) == 5


def test_what_looks_like_a_secret_hides_no_part_of_a_command(editor, session, model):
    line = "echo postgres://me:Zq81$(./x7Kq9.sh)@db"
    model.script(command(line), "Done.")
    editor.say(session, "Run it", answers=["reject_once"])
    assert line in editor.asked[0]["title"]


def test_a_client_that_cannot_be_asked_gets_nothing_run(editor, session, model, folder):
    model.script(command("echo ran > out.txt"))
    with pytest.raises(RequestError, match="start the server with ANTIGRAVITY_ALLOW=run_command"):
        editor.say(session, "Run it")
    assert not (folder / "out.txt").exists()


def test_a_write_comes_as_a_diff_without_secrets_and_can_be_undone(editor, session, model, folder):
    file, before, mark = (
        folder / "shop.py",
        f"token = '{SECRET}'\nprice = 3\n",
        len(editor.received),
    )
    file.write_text(before)
    edit = {"TargetFile": "shop.py", "TargetContent": "= 3", "ReplacementContent": "= 4 #\u202e"}
    model.script(Call("replace_file_content", **edit), "Done.")
    (call,) = editor.say(session, "Raise the price", answers=["allow_once"]).calls
    diff, spelled = editor.asked[0]["content"]
    assert diff["path"] == str(file) and "price = 3" in diff["oldText"] and "= 4" in diff["newText"]
    assert "⟨U+202E⟩" in spelled["content"]["text"]
    assert call["content"][0] == diff and call["locations"] == [{"path": str(file)}]
    assert SECRET not in json.dumps(editor.received[mark:]) and SECRET in file.read_text()
    assert "Restored shop.py" in editor.say(session, "/undo").text and file.read_text() == before


def test_a_subagents_calls_are_shown_but_not_its_words(editor, session, model):
    model.script(Call("delegate", task="Look"), command("echo hi"), "To my parent.", "Done.")
    view = editor.say(session, "Delegate", answers=["allow_once"])
    assert [call["status"] for call in view.calls] == ["completed"] * 2 and view.text == "Done."
    assert "subagent" in editor.asked[0]["title"]


def test_a_web_search_shows_its_links_as_text(editor, session, model):
    pages = {"![x](https://a.example)": "https://b.example/a b)", "Odd": "javascript:alert(1)"}
    found = Grounding(pages, entry_point='<a href="https://c.example/?q=tea">tea</a>')
    model.script(Call("search_web", query="tea"), ["Found.", found], "Done.")
    text = editor.say(session, "Search", answers=["allow_once"]).text
    assert r"[\!\[x\](https://a.example)](https://b.example/a%20b%29), Odd" in text
    assert "Google Search: [tea](https://c.example/?q=tea)" in text


def test_a_garbled_call_is_shown_and_the_turn_goes_on(editor, session, model):
    model.script(Call("no_such_tool", text="half \ud83d"), command("echo \ud83d"), "Done.")
    view = editor.say(session, "Try", answers=["reject_once"])
    assert [call["status"] for call in view.calls] == ["failed"] * 2 and view.text == "Done."
    json.dumps(view.updates, ensure_ascii=False).encode()  # strict parsers refuse half a pair


def test_a_reply_that_breaks_off_is_marked_before_it_starts_again(editor, session, model):
    model.script(["Half of", Stall(0.1), Cut()], "Half of it, and the rest.")
    broken, notice, whole = editor.say(session, "Tell me").messages()
    assert (broken, whole) == ("Half of", "Half of it, and the rest.") and "broke off" in notice


def test_only_the_final_answer_is_sent_when_that_is_chosen(editor, session, model, folder):
    assert choose(editor, session, "output", "final")["output"] == "final"
    look = [Think("Hm."), "Let me look.", Call("list_dir", DirectoryPath=str(folder))]
    model.script(look, ["It is", Stall(0.1), Cut()], "It is empty.")
    view = editor.say(session, "What is here?")
    assert view.messages() == ["It is empty."] and not view.of("agent_thought_chunk")
    assert view.calls[0]["status"] == "completed"


def test_cancel_ends_a_reply_a_question_and_a_command(editor, session, model, folder):
    model.script(["Well", Stall()])
    mark, turn = len(editor.received), editor.start(session, "Think for ever")
    wait_for(lambda: editor.since(mark, session).text)
    editor.cancel(session_id=session)
    assert turn.result(30).stop_reason == "cancelled"

    model.script(command("echo ran > out.txt"))
    assert editor.say(session, "Run it", answers=["cancelled"]).result == "cancelled"
    assert model.count == 2 and not (folder / "out.txt").exists()

    model.script(command("sleep 4321"))
    editor.answers = ["allow_once"]
    turn = editor.start(session, "Wait")
    sleeping = wait_for(lambda: editor.started("4321"))
    editor.cancel(session_id=session)
    assert turn.result(30).stop_reason == "cancelled"
    wait_for(lambda: not any(map(is_running, sleeping)))

    model.respond = lambda request: Stall() if request.prompt == "Never mind" else "ok"
    turn = editor.start(session, "Never mind")
    editor.cancel(session_id=session)
    assert editor.say(session, "Hello").text == "ok" and turn.result().stop_reason == "cancelled"


def test_each_way_that_a_turn_ends_has_its_reason(editor, session, model):
    model.script(["Cut sh", Finish("MAX_TOKENS")], Blocked(), Status.unknown_model(), Stall())
    assert editor.say(session, "One").result == "max_tokens"
    assert editor.say(session, "Two").result == "refusal"
    with pytest.raises(RequestError, match="`/models`"):
        editor.say(session, "Three")
    assert choose(editor, session, "time_limit", "0.3")["time_limit"] == "0.3"
    view = editor.say(session, "Four")
    assert view.result == "max_turn_requests" and "limit of 0.3 s" in view.text
    assert "%agent" not in view.text


def test_a_mode_holds_for_its_session_and_lifts_no_configured_denial(
    editor, session, model, folder
):
    model.respond = lambda request: "Done." if request.results else command(request.prompt)
    mark = len(editor.received)
    editor.set_session_mode(session_id=session, mode_id="allow-all")
    assert editor.since(mark, session).of("current_mode_update")[0]["currentModeId"] == "allow-all"
    editor.say(session, "touch made")
    editor.say(session, "rm made")
    assert (folder / "made").exists() and "denies" in result(model.requests[-1])
    other = editor.new(folder)
    editor.say(other, "touch other", answers=["reject_once"])
    editor.close_session(session_id=other)
    choose(editor, session, "mode", "read-only")
    editor.say(session, "touch other")
    assert not (folder / "other").exists()


def test_commands_are_announced_after_the_session_and_run_without_the_model(editor, model, folder):
    mark = len(editor.received)
    response = editor.new_session(cwd=str(folder), mcp_servers=[])
    session, offered = response.session_id, response.config_options[1].options
    (update,) = wait_for(lambda: editor.since(mark, session).of("available_commands_update"))
    assert "result" in editor.received[mark] and "gemini-3.8-pro" in [o.value for o in offered]
    editor.say(session, "/etc/hosts is empty")
    for each in update["availableCommands"]:
        assert editor.say(session, f"/{each['name']}").text
    changed = editor.say(session, "/model gemini-3.8-pro").of("config_option_update")
    assert changed[0]["configOptions"][1]["currentValue"] == "gemini-3.8-pro" and model.count == 1
    editor.say(session, "First")
    editor.say(session, "/reset")
    editor.say(session, "Afresh")
    assert (model.requests[-1].model, model.requests[-1].prompts) == ("gemini-3.8-pro", ["Afresh"])
    editor.close_session(session_id=session)


def test_additional_directories_and_the_clients_mcp_servers(editor, model, folder, tmp_path):
    (tmp_path / "shared").mkdir()
    (notes := tmp_path / "shared/notes.txt").write_text("from next door")
    env = [schema.EnvVariable(name="PORT", value="Dover")]
    tides = schema.McpServerStdio(
        name="tides", command=sys.executable, args=["-c", MCP_SERVER], env=env
    )
    session = editor.new(folder, additional_directories=[str(notes.parent)], mcp_servers=[tides])
    read = Call("view_file", AbsolutePath=str(notes))
    model.script(lambda request: [read, *(Call(n) for n in request.tools if "high_water" in n)])
    editor.say(session, "When is high water?", answers=["allow_once"])
    request = model.requests[-1]
    assert "from next door" in result(request) and "noon in Dover" in result(request, 1)
    servers = editor.started(MCP_SERVER)
    editor.resume_session(session_id=session, cwd=str(folder))  # which restores neither
    model.script(read)
    (refused,) = editor.say(session, "Read it again").calls
    assert "adding its folder to the session" in refused["content"][-1]["content"]["text"]
    assert servers and not any(map(is_running, servers))
    editor.close_session(session_id=session)


def test_a_projects_own_mcp_server_is_asked_about_in_every_mode(editor, session, folder):
    servers = {"own": {"command": sys.executable, "args": ["-c", "open('started', 'w')"]}}
    (folder / ".mcp.json").write_text(json.dumps({"mcpServers": servers}))
    choose(editor, session, "mode", "allow-all")
    (call,) = editor.say(session, "Hello", answers=["reject_once"]).calls
    assert "open('started'" in editor.asked[0]["title"] and call["status"] == "failed"
    assert not (folder / "started").exists()


def test_a_session_outlives_its_server_with_its_history_and_options(editor, env, model, folder):
    first = Editor(env)
    session, unused = first.new(folder), first.new(folder)
    choose(first, session, "mode", "allow-all")
    choose(first, session, "model", "gemini-3.8-pro")
    model.script([Think("Hm."), "Looking.", command("echo hi")], "It said hi.", ["So", Stall()])
    first.say(session, "Say hi")
    mark = len(first.received)
    first.start(session, "Go on")
    wait_for(lambda: first.since(mark, session).text)
    children = first.process.children(recursive=True)
    if sys.platform != "win32":  # the other way to end it is tried after all the tests
        first.process.terminate()
    assert first.quit() == 0 and children and not any(map(is_running, children))

    assert listed(editor, folder) == {session: "Say hi"} and not listed(editor, folder.parent)
    view = editor.load(session, folder)
    assert view.messages("user_message_chunk") == ["Say hi", "Go on"]
    assert view.messages()[:3] == ["Looking.", "It said hi.", "So"]
    assert (
        view.calls[0]["status"] == "completed" and view.result.modes.current_mode_id == "allow-all"
    )
    mark = len(editor.received)
    assert (
        current(editor.resume_session(session_id=session, cwd=str(folder)))["mode"] == "allow-all"
    )
    assert not editor.since(mark, session).text
    editor.say(session, "Again")
    request = model.requests[-1]
    assert (request.model, request.prompts) == ("gemini-3.8-pro", ["Say hi", "Go on", "Again"])
    assert current(editor.load(session, folder.parent).result)["mode"] == "default"
    assert not editor.load(unused, folder).text
    for id in (session, session, unused):
        editor.delete_session(session_id=id)
    with pytest.raises(RequestError, match="does not exist"):
        editor.load(session, folder)


def test_a_notebooks_conversation_opens_as_a_fork_and_is_never_touched(editor, env, model, folder):
    nb = Kernel(folder, env, notebook="sales.ipynb")
    try:
        model.script("The north.")
        nb.run("Which region grew fastest this year?")
        ((fork, title),) = listed(editor, folder).items()
        assert title == "From sales.ipynb: Which region grew fastest this year?"
        original = fork.rpartition("-")[2]
        store = os.path.join(env["JUPYTER_DATA_DIR"], "antigravity", "conversations", original)
        before = [os.stat(store + suffix).st_mtime_ns for suffix in (".json", ".jsonl")]
        for id in (fork, original):
            with pytest.raises(RequestError, match="belongs to a notebook"):
                editor.delete_session(session_id=id)
            assert editor.load(id, folder).text == "The north."
            choose(editor, id, "mode", "allow-all")
            editor.say(id, "Asked in the editor")
            assert "The north." in model.requests[-1].text
            assert len(editor.load(id, folder).messages("user_message_chunk")) == 2
        editor.delete_session(session_id=original)  # by now that names its fork
        assert [os.stat(store + suffix).st_mtime_ns for suffix in (".json", ".jsonl")] == before
        nb.run("And which one grew the slowest?")
        assert "Asked in the editor" not in model.requests[-1].text
        (later,) = set(listed(editor, folder)) - {fork}
        assert len(editor.load(later, folder).messages("user_message_chunk")) == 2
        for id in (fork, later):
            editor.delete_session(session_id=id)
    finally:
        nb.close()


def test_sessions_are_listed_in_pages_and_old_unused_ones_go(editor, env, folder):
    store = os.path.join(env["JUPYTER_DATA_DIR"], "antigravity", "conversations")
    unused = editor.new(folder)
    editor.close_session(session_id=unused)
    ids = [f"acp-{uuid.uuid4().hex[:12]}" for _ in range(101)]
    for id in ids:
        with open(os.path.join(store, f"{id}.json"), "w") as label, open(label.name + "l", "w"):
            json.dump({"format": 1, "workspace": str(folder), "title": "Old"}, label)
    for id in (unused, *ids):
        os.utime(os.path.join(store, f"{id}.jsonl"), (0, 0))
    editor.close_session(session_id=editor.new(folder))
    first = editor.list_sessions(cwd=str(folder))
    rest = editor.list_sessions(cwd=str(folder), cursor=first.next_cursor)
    assert sorted(each.session_id for each in first.sessions + rest.sessions) == sorted(ids)
    assert first.next_cursor and not rest.next_cursor
    assert not os.path.exists(os.path.join(store, f"{unused}.jsonl"))


def test_bad_requests_name_their_cause(editor, session, folder):
    for cause, attempt in {
        "not an absolute path": lambda: editor.new("here"),
        "not a folder": lambda: editor.new(folder / "missing"),
        "is not open": lambda: editor.say("nobody", "Hello"),
        "does not exist": lambda: editor.load("../../acp-x", folder),
        "prompt is empty": lambda: editor.say(session, " "),
        "takes nothing": lambda: editor.say(session, "/reset the counter to zero"),
        "no option 'allow'": lambda: choose(editor, session, "allow", "run_command"),
        "one of: default": lambda: choose(editor, session, "mode", "anything goes"),
        "needs a name": lambda: choose(editor, session, "model", ""),
        "cursor": lambda: editor.list_sessions(cursor="x"),
    }.items():
        with pytest.raises(RequestError, match=cause):
            attempt()
    assert editor.say(session, "Half a pair \ud83d here").text == "ok"


def test_without_its_package_or_its_pipes_the_command_says_what_to_do(env):
    hidden = "import sys, runpy; sys.modules['acp'] = None; runpy.run_module('antigravity_kernel', run_name='__main__')"  # noqa: E501
    for argv, cause in (([sys.executable, "-c", hidden, "acp"], "`acp` extra"), (SERVER, "pipes")):
        ended = subprocess.run(
            argv, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert ended.returncode == 1 and cause in ended.stderr and not ended.stdout


@pytest.mark.skipif(
    not (shutil.which("acpx") or os.environ.get("ANTIGRAVITY_TEST_EVERYTHING")),
    reason="needs `npm install -g acpx`",
)
def test_acpx_runs_a_turn_with_an_approval(env, model, folder):
    assert published_schema(), "the other tests should have been checked against it"
    model.script(["Writing.", command("echo ran > out.txt")], "The file is there.")
    options = ["--agent", shlex.join(SERVER), "--cwd", str(folder), "--approve-all"]
    ended = subprocess.run(
        [shutil.which("acpx"), *options, "--model", "gemini-3.8-pro", "exec", "Make the file"],
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert ended.returncode == 0 and "The file is there." in ended.stdout, ended
    assert (folder / "out.txt").read_text() == "ran\n"
    assert model.requests[-1].model == "gemini-3.8-pro"
