"""Past each limit the refusal comes at once, in a kernel whose memory is capped."""

import itertools
import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from kernels import result
from scripted import Call, Chunks, Raw

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the cap is Linux's")

# The harness is running by then, so the cap is on the kernel alone.
CAP = """
import psutil, resource
from pathlib import Path
from antigravity_kernel import agent, tool
limit = psutil.Process().memory_info().data + 400 * 2**20
resource.setrlimit(resource.RLIMIT_DATA, (limit, resource.RLIM_INFINITY))
"""


@pytest.fixture
def capped(nb, model):
    nb.run("Are you ready for this?")
    nb.run(CAP)
    yield nb
    model.script("Still here.")
    assert "Still here." in nb.run("Are you still there?").text and not model.refused


def huge(path, start, size=20 * 2**30):
    """A file that is far larger than the cap, and takes no room."""
    with open(path, "wb") as file:
        file.write(start)
        file.truncate(size)


def raw_call(arguments):
    call = f'{{"functionCall": {{"name": "read_notebook", "args": {{"a": {arguments}}}}}}}'
    candidate = f'{{"content": {{"role": "model", "parts": [{call}]}}, "finishReason": "STOP"}}'
    return Raw(f'data: {{"candidates": [{candidate}]}}\n\n'.encode())


def test_what_the_user_brings_is_refused_before_any_request(capped, model, folder):
    huge(folder / "huge.pdf", b"%PDF-1.7\n")
    huge(folder / "large.pdf", b"%PDF-1.7\n", 40 * 2**20)
    huge(folder / "huge.json", b"{")
    (folder / "deep.json").write_text("[" * 1_000_000)
    refusals = {
        "agent.chat('a ' * 50_000_000)": "4,000,000",
        "agent.ask('a ' * 50_000_000)": "4,000,000",
        "agent.ask('Read it', 'a' * 100_000_000)": "4,000,000",
        "What is in @huge.pdf please?": "50,000,000",
        "agent.ask('Compare', *[Path('large.pdf')] * 100)": "70 MB",
        "%agent replay from huge.json": "1 GB",
        "%agent replay from deep.json": "not a file of saved recordings",
        "for n in range(501): agent.tools.add(lambda: 1, name=f'f{n}')": "480 tools",
    }
    for cell, limit in refusals.items():
        assert limit in capped.attempt(cell).error, cell
    assert model.count == 1


def test_large_files_pages_and_results_are_cut_or_refused(capped, model, folder):
    class Endless(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            with pytest.raises(OSError):
                while True:
                    self.wfile.write(b"x" * 2**16)

        def log_message(self, *arguments):
            pass

    huge(folder / "huge.csv", b"a,b\n" + b"1,2\n" * 50_000)
    capped.run("agent.allow('*')\n@tool\ndef rows(): return ([n] for n in range(10**12))")
    with ThreadingHTTPServer(("127.0.0.1", 0), Endless) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        calls = [
            Call("read_url_content", Url=f"http://127.0.0.1:{server.server_port}"),
            Call("write_to_file", TargetFile="huge.csv", CodeContent="x", Append=True),
            Call("view_file", AbsolutePath="huge.csv"),
            Call("grep_search", SearchPath=".", Query="a,b", MatchPerLine=True),
            Call("rows"),
        ]
        model.script(calls)
        capped.run("Please look at the big things")
    page, written, viewed, found, rows = (result(model.requests[-1], n) for n in range(5))
    assert "20 MB" in page and "10 MB" in written and "MB" in viewed
    assert json.loads(found)["line_number"] == 1 and len(rows) < 25_000


def test_a_reply_past_a_limit_runs_nothing_and_spoils_nothing(capped, model):
    capped.run("calls = []\n@tool\ndef note(data): calls.append(data)\nagent.settings.retries = 0")
    nested = json.loads("[" * 99 + "1" + "]" * 99)
    model.script([Call("note", data=nested)] + [Call("note", data=n) for n in range(499)])
    capped.run("Please go up to the limits")
    assert capped.value("len(calls)") == 500
    replies = [
        ("limit is 500", [Call("note", data=n) for n in range(5000)]),
        ("100 levels", Call("note", data=[nested])),
        ("100 levels", raw_call("[" * 800 + "]" * 800)),
        ("malformed", raw_call("[" * 100_000 + "]" * 100_000)),
        ("NaN", raw_call("NaN")),
        ("1,000,000 characters", Chunks(itertools.repeat("And so on and on. " * 50 + "\n\n"))),
    ]
    for refusal, reply in replies:
        model.script(reply)
        assert refusal in capped.attempt("Please go past a limit").error
    assert capped.value("len(calls)") == 500
