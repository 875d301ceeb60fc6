"""The local provider, on the real LiteRT-LM and the real SmolLM2-135M."""

import asyncio
import json
import re
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from unittest import mock

import aiohttp
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from antigravity_kernel.errors import ContextWindowError, ModelError, SetupError, TransientError
from antigravity_kernel.models.local import LocalModel, fetch, needed
from antigravity_kernel.models.local.call_repair import unclosed_call
from antigravity_kernel.models.local.conversation_reuse import ConversationReuse
from antigravity_kernel.models.providers import Http
from antigravity_kernel.models.providers.direct import transport
from antigravity_kernel.models.wire import Options
from real_model import real_model, require_runtime
from stand_in_hub import StandInHub

CAPITAL = "What is the capital of France?"
STORY = "Write a long story about a dragon."


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("store")


@pytest.fixture
def use(folder):
    """Runs `scenario(model)` and closes the model, which must leave no server behind."""

    def use(scenario, name=None, folder=folder, backend="cpu"):
        async def main():
            http = Http()
            model = LocalModel(name or f"local:{real_model()}", folder, backend, http)
            try:
                return await scenario(model)
            finally:
                await model.close()
                await http.close()
                assert not servers()

        return asyncio.run(main())

    return use


def servers(parent=None):
    found = []
    for child in (parent or psutil.Process()).children(recursive=True):
        with suppress(psutil.Error):
            if child.cmdline()[1:4] == ["-P", "-m", "antigravity_kernel.models.local.serve"]:
                found.append(child)
    return found


async def ask(model, text, *parts, on_text=lambda *_: None, **options):
    request = {"contents": [{"role": "user", "parts": [{"text": text}, *parts]}]}
    return await model.generate(request, Options(**{"max_output_tokens": 20, **options}), on_text)


def test_a_model_starts_on_demand_streams_and_knows_its_window(use):
    async def scenario(model):
        assert not servers()
        pieces = []
        reply = await ask(
            model, CAPITAL, on_text=lambda text, _: pieces.append(text), max_output_tokens=300
        )
        assert "Paris" in reply.text and reply.text == "".join(pieces) and len(pieces) > 1
        assert reply.finish == "STOP" and reply.usage.input > 0 and reply.usage.output > 0
        assert (await model.facts()).window == 4096
        assert [name async for name in model.models()] == [model.name]
        cut = await ask(model, STORY, max_output_tokens=3)
        assert cut.finish == "MAX_TOKENS" and cut.text

    use(scenario)


def test_a_stop_sequence_ends_the_reply_and_spares_the_engine_the_rest(use):
    async def scenario(model):
        story = "Write a long story about a fox."
        whole = await ask(model, story, max_output_tokens=60, temperature=0)
        cut = await ask(model, story, max_output_tokens=60, temperature=0, stop=(" fox",))
        assert (cut.text, cut.finish) == (whole.text.partition(" fox")[0], "STOP")
        assert 0 < cut.usage.output < whole.usage.output
        assert "Paris" in (await ask(model, CAPITAL)).text

    use(scenario)


def test_requests_at_once_share_one_server(use):
    async def scenario(model):
        first, second, _ = await asyncio.gather(
            ask(model, CAPITAL), ask(model, "What is the capital of Italy?"), model.facts()
        )
        assert "Paris" in first.text and "Rome" in second.text
        assert len(servers()) == 1

    use(scenario)


def test_a_downloaded_model_answers(use, tmp_path, monkeypatch):
    data = real_model().read_bytes()
    with StandInHub() as hub:
        hub.add("acme/tiny", "tiny.litertlm", data)
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")

        async def scenario(model):
            with pytest.raises(SetupError, match="not downloaded"):
                await ask(model, CAPITAL)
            assert not hub.requests
            fetch(needed(model.name, tmp_path), lambda *_: None)
            assert "Paris" in (await ask(model, CAPITAL)).text

        use(scenario, "local:acme/tiny", tmp_path)


def test_the_users_folders_are_neither_written_nor_run(use, tmp_path, monkeypatch):
    home, work = tmp_path / "home", tmp_path / "work"
    (home / ".litert-lm").mkdir(parents=True)
    (home / ".litert-lm" / "config.json").write_text("not JSON")
    work.mkdir()
    shutil.copy(real_model(), work / "my, model é.litertlm")
    (work / "litert_lm.py").write_text("raise SystemExit('ran the code in the folder')")
    before = set(tmp_path.rglob("*"))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(work)
    reply = use(lambda model: ask(model, CAPITAL), "local:my, model é.litertlm")
    assert "Paris" in reply.text
    assert set(tmp_path.rglob("*")) == before


def test_the_server_answers_nobody_without_its_key(use):
    async def scenario(model):
        await model.facts()
        [(host, port)] = [c.laddr for c in servers()[0].net_connections()]
        assert host == "127.0.0.1"
        body = json.dumps({"model": "local", "messages": [{"role": "user", "content": "Hi"}]})
        async with aiohttp.ClientSession(f"http://{host}:{port}") as session:
            for method, path, headers in [
                ("POST", "/v1/chat/completions", {}),
                ("POST", "/v1/chat/completions", {"Authorization": "Bearer wröng"}),
                ("OPTIONS", "/v1/chat/completions", {"Origin": "https://example.com"}),
                ("GET", "/v1/models", {}),
            ]:
                async with session.request(method, path, headers=headers, data=body) as response:
                    assert response.status == 401
        with socket.create_connection((host, port)):  # an idle visitor holds nobody up
            assert "Paris" in (await ask(model, CAPITAL, timeout=30)).text

    use(scenario)


def test_a_prompt_past_the_window_is_refused_and_the_server_stays(use):
    async def scenario(model):
        with pytest.raises(ContextWindowError, match=r"has 6,\d{3} tokens.*holds 4,096"):
            await ask(model, "word " * 6000)
        server = servers()
        assert "Paris" in (await ask(model, CAPITAL)).text
        assert servers() == server

    use(scenario)


def test_an_interrupt_or_a_timeout_stops_the_engines_work(use):
    async def scenario(model):
        started = asyncio.Event()
        story = asyncio.create_task(
            ask(model, STORY, on_text=lambda *_: started.set(), max_output_tokens=0)
        )
        await started.wait()
        waiting = asyncio.create_task(ask(model, CAPITAL))
        [busy] = servers()
        story.cancel()
        assert "Paris" in (await waiting).text
        assert story.cancelled() and busy not in servers()

        [busy] = servers()
        with pytest.raises(TransientError):
            await ask(model, "word " * 3900, timeout=0.05)
        assert busy not in servers()

    use(scenario)


def test_an_interrupted_load_leaves_nothing_in_the_way(use, tmp_path):
    async def scenario(model):
        loading = asyncio.create_task(model.facts())
        while not loading.done() and not list(tmp_path.glob("cache/*/*")):
            await asyncio.sleep(0.005)
        loading.cancel()
        await asyncio.wait([loading])
        assert "Paris" in (await ask(model, CAPITAL)).text

    use(scenario, folder=tmp_path)


def test_a_server_that_dies_is_reported_and_started_again(use):
    async def scenario(model):
        def kill(*_):
            for server in servers():
                server.kill()

        with pytest.raises(TransientError, match="ended"):
            await ask(model, STORY, on_text=kill, max_output_tokens=0)
        assert "Paris" in (await ask(model, CAPITAL)).text

    use(scenario)


def test_the_server_dies_with_a_killed_kernel(folder):
    code = """
import asyncio, pathlib, sys
from antigravity_kernel.models.local import LocalModel
async def main():
    model = LocalModel("local:" + sys.argv[1], pathlib.Path(sys.argv[2]), "cpu", None)
    print((await model.facts()).window, flush=True)
    await asyncio.sleep(100)
asyncio.run(main())
"""
    argv = [sys.executable, "-c", code, real_model(), folder]
    with subprocess.Popen(argv, stdout=subprocess.PIPE) as kernel:
        kernel.stdout.readline()
        started = servers(psutil.Process(kernel.pid))
        kernel.kill()
    assert started and not psutil.wait_procs(started, timeout=30)[1]


def test_an_image_that_the_model_cannot_see_is_reported(use):
    image = {"inlineData": {"mimeType": "image/png", "data": "aGk="}}
    with pytest.raises(ModelError, match="cannot read the image/png"):
        use(lambda model: ask(model, "What is this?", image))


def test_a_truncated_file_is_explained(use, tmp_path):
    path = tmp_path / "cut.litertlm"
    with real_model().open("rb") as file:
        path.write_bytes(file.read(5_000_000))
    with pytest.raises(SetupError, match=r"could not load .*cut\.litertlm.*damaged"):
        use(lambda model: ask(model, CAPITAL), f"local:{path}")


def test_a_header_of_noise_is_explained(use, tmp_path):
    require_runtime()
    path = tmp_path / "noise.litertlm"
    path.write_bytes(b"LITERTLM" + bytes(range(256)) * 9)
    with pytest.raises(SetupError, match=r"could not load .*noise\.litertlm.*damaged"):
        use(lambda model: ask(model, CAPITAL), f"local:{path}")


CODE = {"code": 'x="a"\nprint(x,"\\n")'}
CALL = json.dumps({"name": "run", "arguments": CODE}, separators=(",", ":"))


def test_a_call_arrives_even_unclosed_and_a_garbled_one_is_reported(use, monkeypatch):
    async def reply_to(model, written):
        # So small a model calls no tools, so the server's constrained decoding dictates its words.
        pattern = re.sub(r"[\\.{}()\[\]]", r"\\\g<0>", written)
        fields = {"response_format": {"type": "regex", "regex": pattern}}
        monkeypatch.setattr(transport, "allow_for", lambda _, body: body.update(fields))
        request = {
            "contents": [{"role": "user", "parts": [{"text": "Hi"}]}],
            "tools": [{"functionDeclarations": [{"name": "run"}]}],
        }
        return await model.generate(request, Options(), lambda *_: None)

    async def scenario(model):
        for ending in ("</tool_call>", ""):
            reply = await reply_to(model, f"Sure.<tool_call>{CALL}{ending}")
            assert [(call["name"], call["args"]) for call in reply.calls] == [("run", CODE)]
            assert reply.text == "Sure."
        garbled = await reply_to(model, "<tool_call>{oops(]</tool_call>")
        assert garbled.finish == "MALFORMED_FUNCTION_CALL" and not garbled.calls

    use(scenario)


@given(st.text(), st.dictionaries(st.text(), st.text() | st.integers()), st.data())
def test_a_call_is_taken_without_its_closing_tag_only_if_it_is_whole(name, arguments, data):
    call = {"name": name, "arguments": arguments}
    text = f"<tool_call>\n{json.dumps(call)}"
    assert unclosed_call(text) == call
    assert unclosed_call(text[: data.draw(st.integers(0, len(text) - 1))]) is None
    assert unclosed_call(json.dumps(call)) is None


def test_the_engine_reads_again_only_a_history_that_has_changed(tmp_path):
    path = real_model()
    import litert_lm

    engine = litert_lm.Engine(str(path), cache_dir=str(tmp_path), enable_benchmark=True)
    counted = mock.Mock(wraps=engine)
    continuing = ConversationReuse(counted, 4096)

    def say(history, text, limit=200):
        prompt = {"role": "user", "content": text}
        with continuing.create_conversation(messages=history) as conversation:
            reply = "".join(map(str, conversation.send_message_async(prompt, limit)))
            read = conversation.get_benchmark_info().last_prefill_token_count
        return [*history, prompt, {"role": "assistant", "content": reply}], read

    first, _ = say([], CAPITAL)
    second, read = say(first, "What is the capital of Italy?")
    assert "Rome" in second[-1]["content"] and counted.create_conversation.call_count == 1
    rewound, read_anew = say(first, "What is the capital of Italy?")
    assert "Rome" in rewound[-1]["content"] and counted.create_conversation.call_count == 2
    assert read == read_anew
    cut, _ = say([], STORY, limit=3)
    say(cut, "Go on.", limit=3)
    assert counted.create_conversation.call_count == 4
    continuing._conversation.close()
