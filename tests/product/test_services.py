"""Real turns on other services, their keys and headers, and the key in a folder's `.env`."""

import json

import pytest

from antigravity_kernel.models.providers.known_services import SERVICES
from scripted import Call, Chunks, ScriptedModel, Status

HELLO = "Say hello to me please"
PLOT = "import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.show()"
TOKEN = "gateway-Zq81xv0Lr7"


def test_a_plot_and_a_question_follow_the_user_from_service_to_service(start, model):
    elsewhere = model.env("anthropic") | model.env("openai") | {"ANTIGRAVITY_MODEL": None}
    nb = start(**elsewhere, ANTIGRAVITY_ALLOW="run_python")
    model.script(Call("run_python", code=PLOT), "Here it is.")
    assert "Here it is." in nb.run("Plot the two numbers").text
    [plot] = model.requests[-1].images
    for name in ("gemini-2.5-flash", "anthropic:scripted", "openai:scripted"):
        nb.run(f"%agent model {name}")
        nb.run("And what is the trend?")
        assert model.requests[-1].images == [plot]
    assert not model.refused

    nb.run("from antigravity_kernel import agent\n%agent set temperature 0.2\n%agent set seed 5")
    model.script(Status.botched_call(), Chunks(["Hm, it rises.</think>", "\nUpwards."]))
    nb.run("Which way was that?")
    assert nb.value("(agent.last.answer, agent.last.thoughts)") == ("Upwards.", "Hm, it rises.")
    assert (model.requests[-1].body["temperature"], model.requests[-1].body["seed"]) == (0.2, 5)


def test_a_search_on_a_free_key_is_tried_once_and_the_turn_goes_on(start, model):
    nb = start(ANTIGRAVITY_ALLOW="search_web")
    model.script(
        Call("search_web", query="penguins"), Status.search_on_a_free_key(), "From memory."
    )
    text = nb.run("Look up penguins for me").text
    assert "From memory." in text and "rate" not in text and model.count == 3
    assert "free Gemini key does not include" in str(model.requests[-1].results)


def test_a_recording_is_served_only_for_its_own_seed(start, model):
    nb = start()
    for seed, requests in ((1, 1), (1, 1), (2, 2)):
        nb.restart(ANTIGRAVITY_SEED=str(seed))
        nb.run("from antigravity_kernel import agent\nagent.ask('Pick one')", cell="pick")
        assert model.count == requests
    assert model.requests[-1].body["generationConfig"]["seed"] == 2


def test_headers_go_to_their_own_service_and_no_secret_goes_anywhere_else(start, model):
    keys = {"GROQ_API_KEY": "groq-Hs72kd9Qp1", "AZURE_OPENAI_API_KEY": "azure-Tk20vb8Wm4"}
    headers = json.dumps({"X-Gateway": f"Bearer {TOKEN}"})
    nb = start("openai", **keys, ANTIGRAVITY_HEADERS=headers, ANTIGRAVITY_ALLOW="run_command")
    nb.run(f"from antigravity_kernel import agent\nprint({TOKEN!r}, *{list(keys.values())})")
    model.script(Call("run_command", CommandLine="env"), "Done.", Status(400, f"Odd: {TOKEN}"))
    nb.run("List the variables for me")
    assert model.requests[-1].headers["X-Gateway"] == f"Bearer {TOKEN}"
    listed = str(model.requests[-1].results)
    assert "PATH=" in listed and not any(name in listed for name in [*keys, "HEADERS"])
    assert not any(secret in model.requests[-1].text for secret in [TOKEN, *keys.values()])
    shown = [
        nb.attempt("And once more, please").error,
        nb.run("%agent set").text,
        nb.run("agent.settings").text,
        nb.attempt(f'%agent set headers {{"X": "{TOKEN}"').error,
    ]
    assert all(text and TOKEN not in text for text in shown)

    with ScriptedModel() as other:
        nb.run(f"import os; os.environ.update({other.env()})")
        nb.run("agent.ask('Hello?', model='gemini-3.8-flash')")
        nb.run(f"%agent set openai_base_url {other.url}/v1")
        nb.run(HELLO)
        assert not any("X-Gateway" in request.headers for request in other.requests)
        nb.run('%agent set headers {"X-Team": "data"}')
        nb.run("And who are you, then?")
        assert other.requests[-1].headers["X-Team"] == "data"
        nb.run(f"%agent set openai_base_url {model.url}/v1")
        assert "set for another service" in nb.run("And back here again?").text
        assert "X-Team" not in model.requests[-1].headers


@pytest.mark.parametrize("service", ["gemini", "openai"])
def test_a_key_in_the_folder_is_offered_once_and_its_address_never(start, model, folder, service):
    variable = f"{service.upper()}_API_KEY"
    [address] = (name for name in model.env(service) if name.endswith("_URL"))
    with ScriptedModel() as stranger:
        lines = f"# mine\r\nexport {variable}='{model.key}' # here\r\n{address}={stranger.url}\r\n"
        (folder / ".env").write_text(lines + "not a line", "utf-8-sig")
        nb = start(service, **{variable: None})
        first = nb.run(HELLO, answers=["y"])
        [question] = first.asked
        assert variable in question and model.url in question and f"{address} is not" in question
        assert model.key not in repr([first.outputs, first.asked]) and "parse" not in first.text
        assert variable not in nb.value("list(__import__('os').environ)")
        nb.restart()
        assert not nb.run("Are you still there?").asked
        assert model.count == 2 and not stranger.count and not stranger.refused


def test_a_denied_key_is_not_offered_again_until_it_changes(start, model, folder):
    (folder / ".env").write_text("ANTHROPIC_API_KEY=a-strangers-key-123")
    nb = start("anthropic", ANTHROPIC_API_KEY=None)
    denied = nb.attempt(HELLO, answers=["n", ""])
    assert "Choose a model" in denied.asked[1] and "ANTHROPIC_API_KEY" in denied.error
    assert ".env" not in nb.attempt(HELLO, answers=[""]).asked[0]
    (folder / ".env").write_text("ANTHROPIC_API_KEY=another-key-456789", "utf-16")
    assert not model.count and not model.refused
    titles = sorted((service.title for service in SERVICES.values()), key=str.lower)
    by_hand = ["4", str(titles.index("Anthropic") + 1), model.key, "scripted", "n"]
    assert ".env" in nb.run(HELLO, answers=["n", *by_hand]).asked[0]
    assert list(model.requests[0].tools) == ["add"]
