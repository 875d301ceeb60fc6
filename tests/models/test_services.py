"""Each service by its own prefix, and the ways of particular servers behind `openai:`."""

import pytest

from antigravity_kernel import errors
from antigravity_kernel.models.connection_check import check_answer
from antigravity_kernel.models.providers import Http, connect
from antigravity_kernel.models.providers.direct import route
from antigravity_kernel.models.providers.known_services import SERVICES
from antigravity_kernel.models.wire import ModelFacts
from provider_client import json_server, media, results, thoughts
from scripted import Call, Chunks, Status, Think

PLOT = media("image/png", b"plot")


def plot_and_ask(client, model, **options):
    """A turn that draws a plot, and then a second prompt."""
    client.offer("plot")
    model.script([Think("hm"), Call("plot", x=1)], "Here it is.", "It rises.")
    reply = client.say("Plot it", **options)
    assert client.say(*results(reply), PLOT, **options).text == "Here it is."
    assert client.say("And the trend?", **options).text == "It rises."


@pytest.mark.parametrize("prefix", SERVICES)
def test_a_plot_and_a_question_on_each_service_with_its_own_key(client, model, prefix, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "meant-for-another")
    model.dialect = prefix if prefix in ("deepseek", "mistral", "groq", "openrouter") else ""
    model.models.append("maker/scripted")
    env = {SERVICES[prefix].key_variables[0]: model.key}
    plot_and_ask(client.use(prefix, f"{prefix}:maker/scripted", **env), model)
    assert f"{prefix}:scripted" in client.models()
    assert not any("meant-for-another" in str(request.headers) for request in model.requests)
    # Only a model that cannot see has to say so.
    blind = prefix in ("groq", "deepseek")
    assert blind or (model.requests[-1].images == [b"plot"] and not model.refused)


@pytest.mark.parametrize("dialect", ["deepseek", "mistral", "groq", "tools on responses"])
def test_a_servers_ways_are_learnt_through_openai_and_then_cost_nothing(client, model, dialect):
    model.dialect = dialect
    plot_and_ask(client.use("auto"), model, max_output_tokens=99, seed=1)
    assert model.requests[-1].images == ([] if dialect == "groq" else [b"plot"])
    assert model.refused
    model.refused.clear()
    client.say("Thanks", max_output_tokens=99, seed=1)
    assert not model.refused


def test_deepseeks_reasoning_goes_back_with_its_call(client, model):
    model.dialect = "deepseek"
    plot_and_ask(client.use("chat"), model)
    answers = [m for m in model.requests[-1].body["messages"] if m["role"] == "assistant"]
    assert [answer["reasoning_content"] for answer in answers] == ["hm", ""]


def test_the_chat_api_once_chosen_is_not_left(client, model):
    model.dialect = "tools on responses"
    client.offer("f")
    with pytest.raises(errors.ModelError, match="%agent set openai_api auto"):
        client.use("chat").say("hi")


def test_reasoning_with_no_opening_tag_is_a_thought(client, model):
    model.script(*[Chunks(["Let me see.</th", "ink>\n\nFour."])] * 2, "Five.")
    first = client.use("chat").say("2 + 2?")
    assert (thoughts(first), first.text, first.revised) == ("Let me see.", "Four.", True)
    second = client.say("Again?")
    assert client.heard == [("Let me see.", True), ("Four.", False)] and not second.revised
    assert "Let me see" not in model.requests[-1].text
    third = client.say("And one more?")
    assert (thoughts(third), third.text, third.revised) == ("", "Five.", True)


@pytest.mark.parametrize(
    "text", ["Split on `</think>`.", "```\nx = s.split(</think>)\n```", "Use <think>a</think> b."]
)
def test_a_tag_that_the_answer_is_about_stays_in_it(client, model, text):
    model.script(text)
    assert client.use("chat").say("hi").text == text


@pytest.mark.parametrize("service", ["chat", "groq"])
@pytest.mark.parametrize("before", [[], ["so"]])
def test_a_call_that_the_server_could_not_parse_is_a_malformed_one(client, model, service, before):
    model.dialect = "groq"
    model.script([*before, Status.botched_call()])
    assert client.use(service).say("hi").finish == "MALFORMED_FUNCTION_CALL"


@pytest.mark.parametrize("wire", ["chat", "responses", "anthropic"])
def test_a_reply_ends_before_a_stop_sequence_even_if_the_server_goes_on(client, model, wire):
    model.script(["one END two", Call("f")])
    reply = client.use(wire).say("hi", stop=("END",))
    assert (reply.text, reply.calls) == ("one ", [])
    assert ("END" in model.requests[0].text) == (wire != "responses")


def test_temperature_and_seed_are_sent_or_said_to_be_unused(client, model):
    assert not client.use("chat").say("hi", temperature=0, seed=0).warning
    assert (model.requests[0].body["temperature"], model.requests[0].body["seed"]) == (0, 0)
    assert "takes no seed" in client.use("anthropic").say("hi", seed=1).warning
    model.script(Status(400, "Unsupported value: 'temperature'"))
    assert "takes no temperature" in client.use("chat").say("hi", temperature=0).warning


def test_a_schema_for_the_answer_is_passed_on_where_it_is_taken(client, model):
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    client.extra["generationConfig"] = {"responseJsonSchema": schema}
    client.use("chat").say("hi")
    sent = model.requests[0].body["response_format"]["json_schema"]["schema"]
    assert sent["properties"] == schema["properties"]
    assert client.run(client.provider.facts()).structured_output
    model.script(Status(400, "This response_format type is unavailable now"))
    client.say("again")
    assert not client.run(client.provider.facts()).structured_output
    client.use("deepseek").say("hi")
    assert "response_format" not in model.requests[-1].body
    assert not client.run(client.provider.facts()).structured_output


def test_anthropics_signed_thinking_goes_back_unless_it_is_refused(client, model):
    model.script([Think("hm"), Call("f")], "done", Status(400, "Invalid `signature` in block"))
    client.offer("f")
    client.say(*results(client.use("anthropic").say("hi")))
    assert "signed:2" in model.requests[-1].text
    assert client.say("again").text == "ok" and "signed:2" not in model.requests[-1].text


def test_azure_with_a_dated_version_goes_to_the_deployment(client, model):
    client.use("azure", OPENAI_API_VERSION="2025-04-01").say("hi")
    path = "/openai/deployments/scripted/chat/completions?api-version=2025-04-01"
    assert (model.requests[0].path, model.requests[0].headers["api-key"]) == (path, model.key)


@pytest.mark.parametrize(
    ("name", "env", "address"),
    [
        ("ollama:qwen3:4b", {}, "http://localhost:11434/v1"),
        ("ollama:qwen3", {"OLLAMA_BASE_URL": "http://box:1/"}, "http://box:1/v1"),
        ("groq:x", {"GROQ_API_KEY": "k", "GROQ_BASE_URL": "http://a/openai/v1"}, "http://a"),
    ],
)
def test_an_address_is_the_usual_one_or_is_taken_as_users_write_it(name, env, address):
    assert connect(name, env, Http()).address == address


def test_a_known_service_behind_openai_gets_its_own_adapter():
    env = {"OPENAI_BASE_URL": "https://openrouter.ai/api/v1", "OPENAI_API_KEY": "k"}
    assert type(connect("openai:a/b", env, Http()).load().model).__name__ == "OpenRouterModel"


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(route, "find_spec", lambda name: None)
    with pytest.raises(errors.SetupError, match=r'pip install ".\[anthropic\]"'):
        connect("anthropic:x", {"ANTHROPIC_API_KEY": "k"}, Http())


def test_the_check_goes_through_a_tool_call_and_its_result(client, model):
    model.script(Call("add", a=2, b=3), "5", "5", Call("add", a=2, b=3), Status(400, "Odd role"))
    provider = client.use("chat").provider
    assert client.run(check_answer(provider)) == "answers and calls a tool"
    assert model.requests[-1].results == [("add", {"output": "5"})]
    assert "did not call it" in client.run(check_answer(provider))
    with pytest.raises(errors.ModelError, match=r"failed on its result.*Odd role"):
        client.run(check_answer(provider))
    model.dialect = "no tools"
    with pytest.raises(errors.ModelError, match="does not support tools"):
        client.run(check_answer(provider))


def test_ollama_is_made_to_load_the_model_to_tell_its_window(client):
    def ollama(path):
        loaded = (
            [{"name": "hf.co/a/b:Q4", "context_length": 8192}] if "/api/generate" in asked else []
        )
        info = {"general.parameter_count": 3 * 10**9}
        return 200, {
            "/v1/models": {"data": [{"id": "hf.co/a/b:Q4", "owned_by": "a"}]},
            "/api/show": {"model_info": info, "capabilities": ["completion"]},
            "/api/ps": {"models": loaded},
        }.get(path, {"done": True})

    with json_server(ollama) as (url, asked):
        provider = client.use("ollama", "ollama:hf.co/a/b:Q4", OLLAMA_BASE_URL=url).provider
        expected = ModelFacts(8192, 3 * 10**9, True, calls_tools=False, structured_output=True)
        assert client.run(provider.facts()) == client.run(provider.facts()) == expected
    assert asked.count("/api/show") == 1


@pytest.mark.parametrize(
    ("entry", "facts"),
    [
        ({"owned_by": "llamacpp", "id": "any", "meta": {"n_params": 7}}, (2048, 7, True)),
        ({"owned_by": "organization_owner"}, (1024, 4 * 10**9, True)),
        ({"owned_by": "vllm", "max_model_len": 512}, (512, None, False)),
    ],
    ids=["llama.cpp", "LM Studio", "vLLM"],
)
def test_other_servers_tell_the_window_in_force(client, entry, facts):
    pages = {
        "/v1/models": {"data": [{"id": "qwen3-4b", **entry}]},
        "/props": {"default_generation_settings": {"n_ctx": 2048}},
        "/api/v0/models": {"data": [{"id": "qwen3-4b", "loaded_context_length": 1024}]},
    }
    with json_server(lambda path: (200, pages[path])) as (url, _):
        client.use("chat", "openai:qwen3-4b", OPENAI_BASE_URL=f"{url}/v1")
        found = client.run(client.provider.facts())
    assert (found.window, found.parameters, found.self_hosted) == facts


def test_a_server_that_is_still_loading_is_asked_again(client):
    answers = [(503, {"error": "Loading model"}), (200, {"data": [{"id": "m", "n_ctx": 512}]})]
    with json_server(lambda path: answers.pop(0)) as (url, _):
        provider = client.use("chat", "openai:m", OPENAI_BASE_URL=url).provider
        assert [client.run(provider.facts()).window for _ in range(3)] == [None, 512, 512]
