"""The built-in tools behind the gate, and the policy that steers it."""

import http.server
import json
import os
import threading

import pytest

from antigravity_kernel.jupyter.live_page import MARK_MIME
from kernels import result
from scripted import Call, Grounding, Image
from turns import use

PNG = bytes.fromhex(
    "89504e470d0a1a0a0000000d4948445200000001000000010802000000907753de"
    "0000000c49444154789c63f8cfc0000003010100c9fe92ef0000000049454e44ae426082"
)


def command(line, **more):
    return Call("run_command", CommandLine=line, **more)


def view(path):
    return Call("view_file", AbsolutePath=str(path))


def write(path, text, **more):
    return Call("write_to_file", TargetFile=str(path), CodeContent=text, **more)


def edit(path, old, new, **more):
    return Call(
        "replace_file_content",
        TargetFile=str(path),
        TargetContent=old,
        ReplacementContent=new,
        **more,
    )


@pytest.fixture
def site():
    class Page(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.visits.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b"<html><title>Tides</title><p>High water is at noon.</p></html>")

        def log_message(self, *arguments):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Page) as server:
        server.visits, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_reading_in_the_workspace_needs_no_approval(nb, model, folder):
    (folder / "notes.txt").write_text("tea costs three\n")
    (folder / "chart.png").write_bytes(PNG)
    (seen, listed, found, matched, _), _ = use(
        nb,
        model,
        view("notes.txt"),
        Call("list_dir", DirectoryPath=str(folder)),
        Call("find_by_name", SearchDirectory=str(folder), Pattern="*.txt"),
        Call("grep_search", SearchPath=str(folder), Query="tea", MatchPerLine=True),
        view(folder / "chart.png"),
    )
    assert "1: tea costs three" in seen and "Created At" not in seen
    assert "notes.txt" in listed and "notes.txt" in found and "tea costs three" in matched
    assert model.requests[-1].images == [PNG]


def test_a_command_waits_for_approval_and_a_denial_carries_its_reason(nb, model, folder):
    line = "echo made > out.txt; echo ${GEMINI_API_KEY:-no key here}"
    (denied,), execution = use(nb, model, command(line), answers=["n use pandas instead"])
    assert line in execution.text + "".join(execution.asked)
    assert "use pandas instead" in denied and not (folder / "out.txt").exists()
    (output,), _ = use(nb, model, command(line), answers=["y"])
    assert "no key here" in output and (folder / "out.txt").read_text() == "made\n"
    use(nb, model, command(line), answers=["a"])  # Allow meant once
    use(nb, model, command(line))
    use(nb, model, command(line + " "), answers=["n"])  # Always allow covers that command alone


def test_a_write_shows_its_diff_and_does_just_that(nb, model, folder):
    file = folder / "a.txt"
    _, execution = use(
        nb, model, write(file, "one\ntwo"), edit(file, "two", "2"), answers=["y", "y"]
    )
    shown = execution.text + "".join(execution.asked)
    assert "+one" in shown and "-two" in shown and "+2" in shown
    assert file.read_bytes() == b"one\n2\n"
    nb.run("%agent allow create_file edit_file")
    file.write_bytes(b"\xef\xbb\xbfa\r\nb\r\nb\r\nend")
    (many, absent, exists, _), _ = use(
        nb,
        model,
        edit(file, "b", "x"),
        edit(file, "zzz", "x"),
        write(file, "new"),
        edit(file, "a\nb", "c\nd"),
    )
    assert "more than once" in many and "not in the file" in absent and "Overwrite" in exists
    assert file.read_bytes() == b"\xef\xbb\xbfc\r\nd\r\nb\r\nend"
    file.write_bytes(b"\xe9\0\0\0")
    (refused,), _ = use(nb, model, write(file, "x", Overwrite=True))
    assert "not plain text" in refused and file.read_bytes() == b"\xe9\0\0\0"


def test_a_file_that_changes_under_an_open_question_is_asked_about_again(nb, model, folder):
    file = folder / "a.txt"
    file.write_text("old\n")
    meanwhile = lambda: (file.write_text("my new work\n"), "y")[1]  # noqa: E731
    _, execution = use(nb, model, write(file, "x", Overwrite=True), answers=[meanwhile, "n"])
    assert "-my new work" in execution.text + "".join(execution.asked)
    assert file.read_text() == "my new work\n"


def test_no_rule_opens_what_is_outside_the_workspace(start, model, folder, tmp_path):
    nb = start()
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "x.txt").write_text("far away")
    (folder / "link").symlink_to(outside)
    (folder / "AGENTS.md").symlink_to(outside / "x.txt")
    os.mkfifo(folder / "pipe")
    nb.save()
    nb.run("%agent policy allow-all")
    search = Call("grep_search", SearchPath=str(folder), Query="far", MatchPerLine=True)
    calls = [
        view(outside / "x.txt"),
        view("link/x.txt"),
        view("../outside/x.txt"),
        write("link/y", "y"),
    ]
    (*refused, notebook, pipe, _), _ = use(
        nb, model, *calls, write(nb.path, "{}", Overwrite=True), view("pipe"), search
    )
    assert all(f"%agent workspace add {outside}" in each for each in refused)
    assert "open notebook" in notebook and "not an ordinary file" in pipe
    assert "far away" not in model.requests[-1].text and not (outside / "y").exists()
    nb.run(f"%agent workspace add {tmp_path}")
    store = tmp_path / "home/data/antigravity"
    (seen, closed), _ = use(
        nb, model, view(outside / "x.txt"), Call("list_dir", DirectoryPath=str(store))
    )
    assert "far away" in seen and "closed" in closed


def test_secret_files_ask_and_no_search_returns_them(nb, model, folder):
    for name in (".env", "server.pem", "credentials.json", "private.csv", "open.txt"):
        (folder / name).write_text(f"needle in {name}\n")
    nb.run("%agent deny view_file private.*")
    search = Call("grep_search", SearchPath=str(folder), Query="needle", MatchPerLine=True)
    (found,), _ = use(nb, model, search)
    assert [json.loads(line)["line_content"] for line in found.splitlines()] == [
        "needle in open.txt"
    ]
    # A failed edit would tell whether the guess is in the file.
    results, _ = use(nb, model, view(".env"), edit(".env", "guess", "x"), answers=["n", "n"])
    assert all("denied" in each for each in results)
    (seen,), _ = use(nb, model, view(".env"), answers=["y"])
    assert "needle in .env" in seen


def test_every_read_asks_when_the_workspace_holds_the_home_folder(start, model, folder):
    (folder / "diary.txt").write_text("dear diary")
    nb = start(HOME=folder)
    (denied,), _ = use(nb, model, view("diary.txt"), answers=["n"])
    assert "denied" in denied


def test_where_nobody_can_answer_the_cell_fails_and_names_the_rule(start, model, folder):
    nb = start(headless=True)
    model.script(command("touch made"))
    assert "%agent allow run_command" in nb.attempt("Make the file for me").error
    assert not (folder / "made").exists()
    nb.run("%agent allow run_command")
    use(nb, model, command("touch made"))
    assert (folder / "made").exists() and not model.refused


def test_the_newest_matching_rule_wins(nb, model):
    nb.run("%agent allow run_command 'echo *'\n%agent deny run_command echo no*")
    (yes, no, hidden), _ = use(
        nb, model, command("echo yes"), command("echo no"), command("true;  echo  no")
    )
    assert "code 0" in yes and "deny run_command echo no*" in no and "policy denies" in hidden
    use(nb, model, command("echo yes; touch x"), command("echo $(touch x)"), answers=["n", "n"])
    nb.run("""
        from antigravity_kernel import agent
        agent.allow("run_command", when=lambda call: call.arguments["CommandLine"] == "pwd")
        agent.allow("view_file", when=lambda call: 1 / 0)
    """)
    (allowed, raised), _ = use(nb, model, command("pwd"), view("x"))
    assert "code 0" in allowed and "ZeroDivisionError" in raised
    assert "deny run_command echo no*" in nb.run("%agent policy").text
    nb.run("%agent policy read-only")
    (denied, listed), _ = use(nb, model, command("echo yes"), Call("read_notebook"))
    assert "policy read-only" in denied and "%agent policy" in listed
    nb.run("%agent policy default")
    use(nb, model, command("echo yes"), answers=["n"])


def test_a_model_can_decide_what_needs_asking(nb, model):
    nb.run("%agent policy auto")
    model.script(command("echo harmless"), "SAFE", command("rm -r data"), "ASK", "Done.")
    nb.run("Tidy up the folder for me", answers=["n"])
    assert "harmless" in result(model.requests[2]) and "denied" in result(model.requests[4])
    assert "rm -r data" in model.requests[3].prompt and not model.requests[3].tools


def test_commands_have_a_time_limit_an_environment_and_a_sandbox(nb, model, tmp_path):
    nb.run(
        "%agent allow run_command\n%agent set command_timeout 1\n"
        '%agent set command_env {"TONE": "warm"}'
    )
    (slow, tone), _ = use(nb, model, command("sleep 60"), command("echo $TONE"))
    assert "timed out" in slow and "warm" in tone
    nb.run("%agent set command_timeout 60\n%agent set sandbox on")
    target = tmp_path / "home" / "escaped"
    use(nb, model, command(f"touch {target}"))
    assert not target.exists()
    use(nb, model, command(f"touch {target}", BypassSandbox=True), answers=["y"])
    assert target.exists()


def test_a_url_asks_and_its_page_comes_back(nb, model, site):
    read = Call("read_url_content", Url=f"{site.url}/tides")
    use(nb, model, read, answers=["n"])
    assert not site.visits
    (page,), _ = use(nb, model, read, answers=["a"])
    assert "High water is at noon." in page
    other = Call("read_url_content", Url=f"{site.url}/other")
    (page, local), _ = use(nb, model, other, Call("read_url_content", Url="file:///etc/hostname"))
    assert "High water" in page and "http or https" in local


def test_a_search_shows_its_sources_and_is_never_recorded(nb, model):
    found = ["Tides turn at noon.", Grounding({"Almanac": "https://example.com/tides"})]
    model.script(Call("search_web", query="tide times"), found, "Midday.")
    execution = nb.run("When do the tides turn?", answers=["y"])
    assert model.requests[1].body["tools"] == [{"googleSearch": {}}]
    assert "Tides turn at noon." in result(model.requests[2])
    assert "https://example.com/tides" in "".join(execution.data("text/html"))
    (mark,) = execution.data(MARK_MIME)
    assert "tide times" in str(mark) and "Tides turn" not in str(mark)
    nb.run("%agent tools disable search_web")
    nb.run("And what about tomorrow?")
    assert "search_web" not in model.requests[-1].offered


def test_a_generated_image_is_shown_inline_and_replays(nb, model):
    model.script(Call("generate_image", Prompt="a lighthouse"), Image(PNG), "There.")
    first = nb.run("Draw me a lighthouse please", answers=["y"])
    assert "image" in model.requests[1].model
    nb.restart()
    (again,) = nb.run_all(answers=["y"])
    assert model.count == 3
    assert all(
        "data:image/png" in str(each.outputs) or each.data("image/png") for each in (first, again)
    )


def test_a_workflow_s_agents_pass_the_same_gate(nb, model, folder):
    script = 'log(await agent("count the rows", {"type": "integer"}) + 1)'
    model.script(
        Call("run_workflow", Script=script),
        command("touch made"),
        Call("set_result", value=41),
        "Done.",
    )
    nb.run("Run a workflow to count them", answers=["y", "n"])
    assert model.requests[1].prompt == "count the rows" and "denied" in result(model.requests[2])
    assert "42" in result(model.requests[3]) and not (folder / "made").exists()


def test_bad_calls_go_back_to_the_model(nb, model):
    bad = [
        Call("view_fil", AbsolutePath="x"),
        Call("view_file"),
        view("a\0b"),
        view("absent"),
        Call("read_notebook", cell=1),
    ]
    results, _ = use(nb, model, *bad, *bad)
    for each, cause in zip(
        results,
        ["Did you mean 'view_file'", "missing", "path", "does not exist", "string"],
        strict=False,
    ):
        assert cause in each
