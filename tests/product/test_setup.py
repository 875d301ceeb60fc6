"""The first prompt without a model, typed through `input()` in a real kernel."""

import json
import stat

import pytest

from antigravity_kernel.models.providers.known_services import SERVICES
from kernels import typed
from real_model import real_model, require_runtime
from scripted import ScriptedModel
from stand_in_hub import StandInHub

HELLO = "Say hello to me please"


@pytest.fixture
def saved(tmp_path):
    return tmp_path / "home/data/antigravity/setup.json"


def test_a_wrong_key_is_retyped_and_then_kept_for_this_kernel_only(start, model, saved):
    nb = start(GEMINI_API_KEY=None)
    model.script("Hello there.")
    answers = ["9", "1", "a-wrong-key-123456", "n", "1", "“key”", "n", "1", f" {model.key}\n", "n"]
    first = nb.run(HELLO, answers=answers)
    assert "Google trains on them" in first.asked[0]
    assert "did not accept the key" in first.asked[4] and "GEMINI_API_KEY" not in first.asked[4]
    assert "no key has" in first.asked[7]
    assert "Hello there." in first.text and model.count == 1
    assert model.key not in repr([first.outputs, first.asked])
    assert model.key not in nb.value("dict(__import__('os').environ)").values()
    nb.run("And once more, please")
    files = [path for path in saved.parents[2].rglob("*") if path.is_file()]
    assert files and not any(model.key.encode() in path.read_bytes() for path in files)

    nb.restart()
    assert "Hello there." in nb.run_all()[0].text  # a replay needs no key, and so asks for none
    cancelled = nb.attempt("Now for something new", answers=[""])
    assert "GEMINI_API_KEY" in cancelled.error and model.count == 2
    nb.run("%agent replay only")
    assert nb.attempt("Now for something else").error.startswith("ReplayError")


def test_a_saved_key_goes_only_to_its_own_server_and_can_be_forgotten(start, model, saved):
    nb = start(GEMINI_API_KEY=None)
    nb.run("%agent setup", answers=["1", model.key, "y"])
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    assert json.loads(saved.read_text())["version"] == 1
    nb.restart()
    nb.run(HELLO)
    with ScriptedModel() as other:
        nb.run(f"%agent set gemini_base_url {other.url}")
        assert "GEMINI_API_KEY" in nb.attempt("Who is there now?", answers=[""]).error
        nb.run(f"%agent set openai_base_url {other.url}/v1\n%agent model openai:scripted")
        assert "did not accept the key" in nb.attempt("Who is there now?").error
        assert other.count == 0
    nb.run("%agent unset gemini_base_url\n%agent unset model")
    nb.run("import os\nos.environ['GEMINI_API_KEY'] = 'the-variable-wins-1234'")
    assert "%agent setup" in nb.attempt("Which key is used?").error
    nb.run("del os.environ['GEMINI_API_KEY']\n%agent setup forget")
    assert not saved.exists()
    assert "GEMINI_API_KEY" in nb.attempt("Is it gone by now?", answers=[""]).error


def test_a_server_is_remembered_and_never_gets_the_environments_key(start, model):
    nb = start(GEMINI_API_KEY=None, OPENAI_API_KEY="sk-meant-for-openai-0123456789")
    model.key, url = None, f"{model.url}/v1"
    answers = [
        *["2", "localhost:1", "x", "", "n"],
        *["2", model.url, "", "", "n", ""],
        *["2", f"{model.url}/elsewhere", "", "", "n"],
        *["2", f"{url}/chat/completions", "nope", "", "y", "2"],
    ]
    first = nb.run(HELLO, answers=answers)
    assert "The address is not a URL" in first.asked[5]
    assert "2. scripted\n  3. scripted-2" in first.asked[10]
    assert "No list of models was found" in first.asked[16]
    assert "has no model nope" in first.asked[21]
    assert typed(model.requests[-1]) == [HELLO]
    nb.restart()
    nb.run("Are you still there?")
    assert model.requests[-1].model == "scripted"
    assert not any("Authorization" in request.headers for request in model.requests)
    nb.run("%agent setup forget")
    assert "gemini-3.8-flash" in nb.run("%agent model").text


def test_any_known_service_can_be_chosen(start, model):
    nb = start(CEREBRAS_BASE_URL=f"{model.url}/v1")
    titles = sorted((service.title for service in SERVICES.values()), key=str.lower)
    azure, cerebras = (str(titles.index(title) + 1) for title in ("Azure OpenAI", "Cerebras"))
    answers = [*["4", cerebras, "", "", "n"], *["4", cerebras, model.key, "", "n", "3"]]
    chosen = nb.run("%agent setup", answers=answers)
    assert all(title in chosen.asked[1] for title in titles)
    assert model.url.removeprefix("http://") in chosen.asked[2]
    assert "Paste a key first" in chosen.asked[5]
    assert "Using cerebras:scripted-2" in chosen.text

    # Its key is kept, as is the one in Gemini's variable.
    kept = nb.run("%agent setup", answers=["4", cerebras, "", "scripted", "n"])
    assert "Using cerebras:scripted " in kept.text
    assert "Using gemini-3.8-flash" in nb.run("%agent setup", answers=["1", ""]).text

    nb.run("%agent setup", answers=["4", azure, model.url, model.key, "scripted", "y"])
    nb.restart()
    assert f"{model.url}/openai/v1" in nb.run(HELLO).text + nb.run("%agent status").text
    assert typed(model.requests[-1]) == [HELLO]


def test_ask_and_map_show_the_card_too_unless_they_replay(start, model):
    nb = start(GEMINI_API_KEY=None)
    nb.run("from antigravity_kernel import agent")
    assert "'ok'" in nb.run("agent.ask('One?')", answers=["1", model.key, "n"]).text
    nb.run("agent.map('{}?', ['a', 'b'])")
    nb.restart()
    nb.run_all()
    assert model.count == 3
    nb.run("agent.map('{}?', ['c'])", answers=["1", model.key, "n"])
    assert model.count == 4


@pytest.mark.parametrize(
    ("text", "cause"), [("{", "is damaged"), ('{"version": 2}', "from a newer")]
)
def test_an_unreadable_file_is_named_and_left_alone(start, saved, text, cause):
    saved.parent.mkdir(parents=True)
    saved.write_text(text)
    error = start(headless=True).attempt(HELLO).error
    assert str(saved) in error and cause in error and saved.read_text() == text


def test_a_model_is_downloaded_only_with_consent_and_then_answers(start):
    data = real_model().read_bytes()
    with StandInHub() as hub:
        hub.add("owner/tiny", "tiny.litertlm", data)
        nb = start(
            HF_ENDPOINT=hub.url,
            ANTIGRAVITY_MODEL="local:owner/tiny",
            ANTIGRAVITY_MAX_OUTPUT_TOKENS=8,
        )
        declined = nb.attempt(HELLO, answers=["n"])
        assert f"({len(data) / 1e6:.0f} MB)" in declined.asked[0]
        assert "antigravity-kernel download local:owner/tiny" in declined.error
        nb.run("from antigravity_kernel import agent")
        assert "not downloaded" in nb.attempt("agent.map('{}', ['a'])", answers=[""]).error
        assert not hub.downloads
        nb.run(HELLO, answers=["y"])
        assert len(hub.downloads) == 1 and nb.value("agent.last.usage.output") > 0


def test_headless_nothing_is_asked_or_downloaded(start):
    require_runtime()
    with StandInHub() as hub:
        nb = start(HF_ENDPOINT=hub.url, ANTIGRAVITY_MODEL="local", headless=True)
        assert "antigravity-kernel download" in nb.attempt(HELLO).error
        assert "GEMINI_API_KEY" in nb.attempt("%agent setup").error
        assert not hub.requests
