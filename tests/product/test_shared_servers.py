"""Many people on one server: what keeps them apart, and what an administrator sets for all."""

import http.client
import json
import os
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from antigravity_kernel.configuration import store_folder
from gateways import Gateway
from kernels import environment, is_running, result, typed, wait_for
from scripted import Call

PROMPT = "What is my grade for this course?"
SESSION = (
    "__import__('antigravity_kernel.notebook.session', fromlist=['_']).notebook_session.running"
)
posix = pytest.mark.skipif(sys.platform == "win32", reason="reads POSIX modes and runs `env`")


def test_users_of_one_gateway_get_nothing_of_each_others(tmp_path, folder, model):
    home = tmp_path / "home"
    model.respond = lambda request: f"Answer number {model.count}."
    with Gateway(folder, environment(home, model.env())) as gateway, ThreadPoolExecutor() as pool:
        alice, bob, nameless, stranger = pool.map(gateway.start, ["alice", "Alice", None, None])
        # The same notebook for all, cell ids too, as when a class is handed one file.
        assert "Answer number 1." in alice.run(PROMPT, "handed-out-cell")
        (saved,) = home.glob("data/antigravity/*/conversations/*.jsonl")
        for number, other in enumerate([bob, nameless, stranger], 2):
            assert saved.stem not in other.run("%agent sessions")
            assert "No conversation" in other.run(f"%agent sessions open {saved.stem}")
            assert f"Answer number {number}." in other.run(PROMPT, "handed-out-cell")
            assert "Answer number" not in model.requests[-1].text

        bob.run(f"%agent workspace add {tmp_path}")
        bob.run("%agent policy allow-all")
        search = Call("grep_search", SearchPath=str(tmp_path), Query="number 1", MatchPerLine=True)
        model.script([Call("view_file", AbsolutePath=str(saved)), search], "I cannot.")
        bob.run("Please look for the other answers")
        assert "closed" in result(model.requests[-1])
        assert "Answer number 1." not in model.requests[-1].text

        # Each still has their own: by name in a new kernel, and without one after a restart.
        again, asked = pool.submit(gateway.start, "alice"), model.count
        nameless.restart()
        assert "Answer number 3." in nameless.run(PROMPT, "handed-out-cell")
        assert "Answer number 1." in again.result().run(PROMPT, "handed-out-cell")
        assert model.count == asked


def test_no_user_name_leads_to_another_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path))
    folders = []
    for name in ("ann", "ANN", "../ann", "ann/.", "conversations", "é" * 300):
        monkeypatch.setenv("KERNEL_USERNAME", name)
        folders.append(store_folder())
    assert len({str(each).lower() for each in folders}) == len(folders)
    assert {each.parent for each in folders} == {tmp_path / "antigravity"}


@posix
def test_the_relay_and_the_harness_need_tokens_that_others_cannot_see(nb, model, tmp_path):
    model.script(Call("run_command", CommandLine="env"), "Done.")
    nb.run("Please show the environment", answers=["y"])
    (harness,) = nb.harnesses()
    relay = f"{SESSION}.runtime.relay"
    socket = f"{SESSION}.conversation.session._starting.result().process._socket"
    (token,), key = (
        nb.value(f"list({relay}._handlers)"),
        nb.value(f"{socket}.request.headers['x-goog-api-key']"),
    )
    host, port = nb.value(f"{relay}._runner.addresses[0]")
    assert host == "127.0.0.1"
    (listening,) = (c.laddr for c in harness.net_connections() if c.status == "LISTEN")
    assert listening.ip == "127.0.0.1"
    for headers in ({}, {"x-goog-api-key": ""}, {"x-goog-api-key": "wrong"}):
        web = http.client.HTTPConnection(host, port)
        web.request("POST", "/v1beta/models/gemini:generateContent", "{}", headers)
        assert web.getresponse().status == 401
        web.close()
        url, refused = (
            f"ws://127.0.0.1:{listening.port}/",
            pytest.raises(InvalidStatus, match=r"40[13]"),
        )
        with refused, connect(url, additional_headers=headers, proxy=None):
            pass

    children = [each for each in nb.process.children(recursive=True) if is_running(each)]
    seen = [result(model.requests[-1]), *(str([p.cmdline(), p.environ()]) for p in children)]
    assert "PATH=" in seen[0] and len(token) >= 32 and len(key) >= 16
    assert not any(secret in text for secret in (token, key, model.key) for text in seen)

    store = tmp_path / "home/data/antigravity"
    for path in (Path(harness.cwd()), store, *store.rglob("*")):
        assert not stat.S_IMODE(os.stat(path).st_mode) & 0o077, path
    assert any(store.glob("conversations/*")) and any(store.glob("unsaved/*"))


def test_an_administrator_sets_the_endpoint_and_the_default_policy(start, model, folder, tmp_path):
    system = tmp_path / "etc"
    system.mkdir()
    endpoint = {"model": "openai:scripted", "openai_base_url": f"{model.url}/v1"}
    (system / "jupyter_config.json").write_text(json.dumps({"Antigravity": endpoint}))
    (system / "jupyter_config.py").write_text(
        "c.Antigravity.allow = ['write_to_file']\nc.Antigravity.deny = ['run_command']\n"
        "c.Antigravity.idle_timeout = 0.5"
    )
    (folder / "jupyter_config.json").write_text('{"Antigravity": {"model": "openai:scripted-2"}}')
    nb = start(
        JUPYTER_CONFIG_PATH=system,
        OPENAI_API_KEY=model.key,
        GEMINI_API_KEY=None,
        GOOGLE_GEMINI_BASE_URL=None,
    )
    write = Call("write_to_file", TargetFile="a.txt", CodeContent="a")
    model.script([Call("run_command", CommandLine="echo ran > b.txt"), write], "Done.")
    nb.run("Please make both of the files")
    assert (model.requests[-1].wire, model.requests[-1].model) == ("chat", "scripted")
    assert (folder / "a.txt").exists() and not (folder / "b.txt").exists()

    wait_for(lambda: not nb.harnesses())  # idle, so it is given back
    nb.run("%agent model openai:scripted-2")  # a default is the user's to change
    nb.run("Please go on from there")
    assert typed(model.requests[-1]) == ["Please make both of the files", "Please go on from there"]
    assert model.requests[-1].model == "scripted-2"
