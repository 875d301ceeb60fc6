"""Every provider against the scripted model, and against recordings of the real services."""

import json
import os
import random
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from antigravity_kernel import errors
from antigravity_kernel.models.providers import Http, connect
from antigravity_kernel.models.wire import Usage
from provider_client import deltas, json_server, media, results, thoughts
from scripted import (
    Blocked,
    Call,
    Chunks,
    Cut,
    Empty,
    Finish,
    Grounding,
    Image,
    Raw,
    Stall,
    Status,
    Think,
    Tokens,
)

WIRES = ["gemini", "vertex", "chat", "responses", "anthropic"]
CASSETTES = Path(
    os.environ.get("ANTIGRAVITY_CASSETTES") or Path(__file__).parents[3] / "shared" / "cassettes"
)
every_wire = pytest.mark.parametrize("wire", WIRES)


@every_wire
def test_text_and_thoughts_stream_and_come_back_merged(client, model, wire):
    text = [Chunks(["Hé"]), Stall(client.answer_began), Chunks(["llo"])]
    model.script([Think("hm"), *text, Tokens(10, 2, cached=4, thoughts=3)])
    client.extra["systemInstruction"] = {"parts": [{"text": "Be brief."}]}
    reply = client.use(wire).say("hi")
    assert client.heard == [("hm", True), ("Hé", False), ("llo", False)]
    assert [part["text"] for part in reply.parts] == ["hm", "Héllo"]
    assert reply.usage == Usage(10, 5, 4, 3, reply.usage.modalities)
    assert (reply.finish, reply.warning) == ("STOP", "")
    assert (model.requests[0].system, model.requests[0].prompt) == ("Be brief.", "hi")


@pytest.mark.parametrize("second", WIRES)
@pytest.mark.parametrize("first", WIRES)
def test_a_tool_turn_goes_on_with_any_provider(client, model, first, second):
    model.script([Think("hm"), "Looking.", Call("f", x=1), Call("f", x=2)], "done")
    client.offer("f")
    reply = client.use(first).say("hi")
    assert client.use(second).say(*results(reply), media("image/png")).text == "done"
    assert model.requests[-1].results == [("f", {"x": 1}), ("f", {"x": 2})]
    assert model.requests[-1].images == [b"bytes"]
    client.say("again")
    # Only the other Google service's signatures cost a request, and only once.
    assert len(model.refused) == ({first, second} == {"gemini", "vertex"})
    if first == second:
        assert "skip_thought" not in model.requests[1].text
    assert ("sealed:" in model.requests[1].text) == (first == second == "responses")


@every_wire
def test_equal_requests_are_equal_bytes_even_with_a_lone_surrogate(client, model, wire):
    for _ in range(2):
        client.contents = []
        client.use(wire).say("a\ud83d 😀")
    assert model.requests[0].raw == model.requests[1].raw
    assert model.requests[0].prompt == "a\ufffd 😀"


@every_wire
@pytest.mark.parametrize("finish", ["MAX_TOKENS", "SAFETY", "MALFORMED_FUNCTION_CALL"])
def test_finish_reasons_keep_the_text(client, model, wire, finish):
    model.script(["so far", Finish(finish)])
    reply = client.use(wire).say("hi")
    assert (reply.text, reply.finish, reply.calls) == ("so far", finish, [])


@every_wire
def test_empty_and_blocked_replies_do_not_spoil_the_history(client, model, wire):
    model.script(Empty(), Think("only"), Blocked("SAFETY"))
    assert client.use(wire).say("one").parts == ()
    assert client.say("two").text == ""
    assert client.say("three").finish == "SAFETY"
    assert client.say("four").text == "ok"


PAGE = b"<!DOCTYPE html>\n<html><title>Blocked by IT</title></html>"
FAULTS = [
    (Status.bad_key(), errors.AccessError, "_API_KEY"),
    (Status.unknown_model(), errors.AccessError, "%agent models"),
    (Status(403), errors.AccessError, "denied access"),
    (Status(400, "Odd field"), errors.ModelError, "Odd field"),
    (Status(400, "Bad schema for price_per_day"), errors.ModelError, "Bad schema"),
    (Status(402), errors.QuotaError, "billing"),
    (Status.daily_quota(), errors.QuotaError, "is spent"),
    (Status(429), errors.RateLimitError, "rate"),
    (Status.context_too_long(), errors.ContextWindowError, "%agent reset"),
    (Status(500), errors.TransientError, "HTTP 500"),
    (["so", Status(503)], errors.TransientError, "failed"),
    (["so", Status(429)], errors.RateLimitError, "rate"),
    (Cut(), errors.TransientError, "was cut"),
    (["so", Cut()], errors.TransientError, "was cut"),
    (["so", Finish(None)], errors.TransientError, "before it was whole"),
    (Raw(b"data: {oops\n\n"), errors.TransientError, "malformed event"),
    (Raw(b"data: [1]\n\n"), errors.TransientError, "malformed event"),
    (Raw(PAGE, content_type="text/html"), errors.AccessError, "web page.*Blocked by IT"),
    (Raw(PAGE, 502, "text/html"), errors.TransientError, "web page"),
    (Raw(b"", 307, headers={"Location": "/elsewhere"}), errors.AccessError, "redirects"),
]


@every_wire
def test_each_fault_has_its_error(client, model, wire):
    client.use(wire)
    for fault, error, words in FAULTS:
        model.script(fault)
        with pytest.raises(error, match=words) as raised:
            client.say("hi")
        assert type(raised.value) is error
    assert model.count == len(FAULTS)
    assert client.say("hi").text == "ok"


@every_wire
@pytest.mark.parametrize("before", [[], ["so"]])
def test_a_silent_server_is_given_up_on(client, model, wire, before):
    model.script([*before, Stall()])
    with pytest.raises(errors.TransientError, match="sent nothing"):
        client.use(wire).say("hi", timeout=0.1)


@every_wire
def test_the_servers_delay_is_passed_on_and_an_echoed_key_is_not(client, model, wire):
    model.script(Status(429, delay=1.5), Status(400, f"Odd: {model.key}"))
    with pytest.raises(errors.RateLimitError) as raised:
        client.use(wire).say("hi")
    assert raised.value.delay == 1.5
    with pytest.raises(errors.ModelError, match=r"Odd: \[key\]"):
        client.say("hi")


def test_a_server_that_is_down_is_named_without_its_password(client):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        client.use("chat", OPENAI_BASE_URL=f"http://me:pw@127.0.0.1:{unused.getsockname()[1]}/v1")
        with pytest.raises(errors.AccessError, match=r"to 127.*Start the server"):
            client.say("hi")
    assert "pw" not in client.provider.address


@pytest.mark.parametrize(
    ("name", "env", "error", "words"),
    [
        ("gemini-3.8-flash", {"GEMINI_API_KEY": " "}, errors.SetupError, "GEMINI_API_KEY"),
        ("openai:gpt-4o", {}, errors.SetupError, "OPENAI_API_KEY"),
        ("openai:x", {"OPENAI_BASE_URL": "localhost:80"}, errors.SetupError, "http://"),
        ("openai:", {}, errors.UsageError, "openai:NAME"),
        ("antropic:x", {}, errors.UsageError, "Did you mean 'anthropic'.*openai:NAME"),
        ("anthropic", {}, errors.UsageError, "anthropic:NAME"),
        ("anthropic:x", {"OPENAI_API_KEY": "k"}, errors.SetupError, "ANTHROPIC_API_KEY"),
        ("azure:x", {"AZURE_OPENAI_API_KEY": "k"}, errors.SetupError, "AZURE_OPENAI_ENDPOINT"),
        ("google:gemini-3.8-flash", {}, errors.UsageError, "Write gemini-3.8-flash"),
        ("../files", {}, errors.UsageError, "not a model's name"),
    ],
)
def test_what_is_missing_is_named(name, env, error, words):
    with pytest.raises(error, match=words):
        connect(name, env, Http())


def test_openai_itself_gets_the_responses_api():
    provider = connect("openai:gpt-6", {"OPENAI_API_KEY": "k"}, Http())
    assert (type(provider.load().model).__name__, provider.hosted) == ("OpenAIResponsesModel", True)


@pytest.mark.parametrize(
    ("location", "host"),
    [("", "aiplatform"), ("eu", "aiplatform.eu.rep"), ("us-east1", "us-east1-aiplatform")],
)
def test_vertex_has_a_host_for_each_location(location, host):
    env = {"GOOGLE_GENAI_USE_ENTERPRISE": "1", "GOOGLE_CLOUD_LOCATION": location}
    assert connect("gemini-3.8-flash", env, Http()).address == f"https://{host}.googleapis.com"


def test_connecting_imports_nothing_heavy():
    code = (
        "import sys; from antigravity_kernel.models.providers import *;"
        "connect('g', {'GEMINI_API_KEY': 'k'}, Http());"
        "connect('openai:g', {'OPENAI_API_KEY': 'k'}, Http());"
        "print({'aiohttp', 'google.auth', 'pydantic_ai', 'openai'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.filterwarnings("ignore:The load_credentials_from_file")
def test_vertex_signs_in_with_a_credentials_file(client, model, tmp_path):
    from cryptography.hazmat.primitives import serialization as s
    from cryptography.hazmat.primitives.asymmetric import rsa

    key = rsa.generate_private_key(65537, 2048)
    pem = key.private_bytes(s.Encoding.PEM, s.PrivateFormat.PKCS8, s.NoEncryption()).decode()
    answers = [(400, {"error": "invalid_grant"}), (200, {"access_token": model.key})]
    with json_server(lambda path: answers.pop(0)) as (url, asked):
        account = {"type": "service_account", "client_email": "a@example.com", "project_id": "p"}
        account |= {"private_key": pem, "token_uri": url}
        (path := tmp_path / "account.json").write_text(json.dumps(account))
        cloud = {"GOOGLE_CLOUD_LOCATION": "eu", "GOOGLE_CLOUD_QUOTA_PROJECT": "payer"}
        client.use("vertex", **cloud, GOOGLE_APPLICATION_CREDENTIALS=str(path))
        with pytest.raises(errors.AccessError, match=r"invalid_grant.*gcloud auth"):
            client.say("hi")
        client.say("hi")
        client.say("again", service_tier="flex")
    assert len(asked) == 2
    assert model.requests[0].path.startswith("/v1beta1/projects/p/locations/eu/publishers/")
    assert model.requests[0].headers["x-goog-user-project"] == "payer"
    assert model.requests[1].headers["X-Vertex-AI-LLM-Shared-Request-Type"] == "flex"


def test_a_proxy_is_used_for_other_machines_only(client, monkeypatch):
    answer = {"choices": [{"message": {"content": "proxied"}, "finish_reason": "stop"}]}
    with json_server(lambda path: (200, answer)) as (url, asked):
        monkeypatch.setenv("http_proxy", url)
        monkeypatch.setenv("no_proxy", "other.invalid")
        assert client.use("chat").say("hi").text == "ok"
        assert client.use("chat", OPENAI_BASE_URL="http://a.invalid/v1").say("hi").text == "proxied"
    assert asked == ["http://a.invalid/v1/chat/completions"]


def test_a_private_authority_is_trusted_once_named(client, tmp_path, monkeypatch):
    import datetime
    import ipaddress
    import ssl

    from aiohttp import web
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes
    from cryptography.hazmat.primitives import serialization as s
    from cryptography.hazmat.primitives.asymmetric import ec

    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    years = datetime.datetime(2020, 1, 1), datetime.datetime(2120, 1, 1)
    here = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, *years)
    certificate = draft.add_extension(here, False).sign(key, hashes.SHA256())
    (pem := tmp_path / "ca.pem").write_bytes(
        certificate.public_bytes(s.Encoding.PEM)
        + key.private_bytes(s.Encoding.PEM, s.PrivateFormat.PKCS8, s.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)

    async def listing(request):
        return web.json_response({"data": [{"id": "m", "max_model_len": 8192}]})

    async def start():
        runner = web.ServerRunner(web.Server(listing))
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=context).start()
        return runner

    runner = client.run(start())
    client.use("chat", "openai:m", OPENAI_BASE_URL=f"https://127.0.0.1:{runner.addresses[0][1]}")
    with pytest.raises(errors.AccessError, match="SSL_CERT_FILE"):
        client.models()
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(pem))
    assert client.run(client.provider.facts()).window == 8192
    client.run(runner.cleanup())


@every_wire
def test_models_are_listed_over_every_page(client, model, wire):
    google = [name for name in model.models if name.startswith("gemini")]
    prefix = "anthropic" if wire == "anthropic" else "openai"
    others = [f"{prefix}:{name}" for name in model.models if name not in google]
    assert client.use(wire).models() == (google if wire in ("gemini", "vertex") else others)
    window = client.run(client.provider.facts()).window
    assert window == (model.context_window if wire == "gemini" else None)


@pytest.mark.parametrize(
    ("wire", "name", "warned"),
    [
        ("gemini", "gemini-3.8-flash", False),
        ("gemini", "gemini-2.5-flash", False),
        ("gemini", "gemini-2.0-flash", True),
        ("chat", "openai:gpt-4o", True),
        ("responses", "openai:gpt-4o", True),
    ],
)
def test_a_refused_thinking_level_is_done_without_and_remembered(client, model, wire, name, warned):
    assert bool(client.use(wire, name).say("hi", thinking="high").warning) == warned
    model.refused.clear()
    assert bool(client.say("again", thinking="high").warning) == warned
    assert model.refused == []


def test_gemini_resumes_a_continuation(client, model):
    model.script(["one ", Finish("CONTINUATION"), Tokens(5, 1)], ["two", Tokens(6, 1)])
    reply = client.use("gemini").say("hi")
    assert (reply.text, reply.finish, reply.usage.total) == ("one two", "STOP", 13)
    first, second = (request.body for request in model.requests)
    assert second.pop("continuationToken")
    assert first == second


def test_gemini_gives_large_images_and_sources(client, model):
    model.script(["found", Image(b"x" * 3_000_000), Grounding()])
    reply = client.use("gemini").say("hi", media("image/png", b"y" * 3_000_000))
    assert reply.parts[1] == media("image/png", b"x" * 3_000_000)
    assert reply.grounding["webSearchQueries"] == ["example"]


@every_wire
def test_unreadable_media_fail_their_own_prompt_only(client, model, wire):
    with pytest.raises(errors.ModelError, match="cannot read the application/zip"):
        client.use(wire).say("look", media("application/zip"))
    client.say("go on", "please")
    assert "application/zip left out" in model.requests[-1].text


def test_a_model_without_sight_goes_on_past_a_tools_image(client, model):
    blind = Status(500, "image input is not supported")
    model.script(Call("plot"))
    model.respond = lambda request: blind if request.images else "fine"
    reply = client.use("chat").say(*results(client.use("chat").say("hi")), media("image/png"))
    assert reply.text == "fine"
    assert "without" in reply.warning
    with pytest.raises(errors.ModelError, match="image input is not supported"):
        client.say(media("image/png"))


@pytest.mark.parametrize("wire", ["chat", "responses"])
def test_tool_names_and_schemas_are_fitted_to_openai(client, model, wire):
    point = {"type": "object", "properties": {"x": {"type": "number"}}}
    schema = {"properties": {"at": {"$ref": "#/$defs/P"}}, "$defs": {"P": point}}
    client.offer("maps.find", "other", schema=schema)
    forced = {"mode": "ANY", "allowedFunctionNames": ["maps.find"]}
    client.extra["toolConfig"] = {"functionCallingConfig": forced}
    model.respond = lambda request: Call(*request.tools)
    reply = client.use(wire).say("hi")
    assert reply.calls[0]["name"] == "maps.find"
    [tool] = model.requests[0].tools.values()
    assert tool["parameters"] == {"type": "object", "properties": {"at": point}}
    assert model.requests[0].body["tool_choice"] == "required"
    assert client.say(*results(reply)).calls


def test_a_recursive_schema_keeps_its_definitions(client, model):
    defined = {"N": {"type": "object", "properties": {"next": {"$ref": "#/$defs/N"}}}}
    client.offer("walk", schema={"$ref": "#/$defs/N", "$defs": defined})
    client.use("chat").say("hi")
    assert model.requests[0].tools["walk"]["parameters"] == {**defined["N"], "$defs": defined}


def piece(arguments, name=None, **fields):
    return {"tool_calls": [{"function": {"name": name, "arguments": arguments}, **fields}]}


@pytest.mark.parametrize(
    "pieces",
    [
        [piece('{"x":1}', "f", id="a"), piece('{"x":2}', "f", id="b")],
        [piece('{"x":1}', "f", id="a", index=0), piece('{"x":2}', "f", id="a", index=0)],
        [piece({"x": 1}, "f"), piece({"x": 2}, "f")],
        [piece('{"x"', "f", id="a"), piece(":1}", "f", id="a"), piece('{"x":2}', "f", id="b")],
        [piece('{"x"', "f", index=0), piece('{"x":2}', "f", index=1), piece(":1}", index=0)],
    ],
    ids=["no index", "index restarts", "objects", "name repeated", "interleaved"],
)
def test_calls_are_read_as_each_server_sends_them(client, model, pieces):
    model.script(deltas(*pieces))
    client.say(*results(client.use("chat").say("hi")))
    assert model.requests[-1].results == [("f", {"x": 1}), ("f", {"x": 2})]


def test_reasoning_goes_back_to_the_model_that_made_it_and_no_other(client, model):
    said = [{"reasoning_details": [{"type": "t", "text": text}]} for text in "ab"]
    model.script(deltas(*said, piece("", "f", id="a", extra_content={"sign": "here"})))
    client.say(*results(client.use("chat").say("hi")))
    message = model.requests[-1].body["messages"][1]
    assert message["reasoning_details"] == [{"type": "t", "text": "ab"}]
    assert message["tool_calls"][0]["extra_content"] == {"sign": "here"}
    client.use("chat", "openai:scripted-2").say("again")
    assert "reasoning_details" not in model.requests[-1].text
    assert "extra_content" not in model.requests[-1].text


def test_a_cut_context_is_named(client):
    def ollama(path):
        if path == "/api/ps":
            return 200, {"models": [{"name": "qwen3:latest", "context_length": 4096}]}
        if path == "/v1/models":
            return 200, {"data": [{"id": "qwen3:latest", "owned_by": "library"}]}
        choice = {"message": {"content": "<think>hm</think> ok"}, "finish_reason": "stop"}
        usage = {"prompt_tokens": 4000}
        return 200, {"choices": [choice], "usage": usage, "system_fingerprint": "fp_ollama"}

    with json_server(ollama) as (url, _):
        client.use("chat", "openai:qwen3", OPENAI_BASE_URL=f"{url}/v1")
        assert client.run(client.provider.facts()).window == 4096
        reply = client.say("elephant     " * 3900)
        assert (reply.warning, reply.text, thoughts(reply)) == ("", "ok", "hm")
        assert "OLLAMA_CONTEXT_LENGTH" in client.say("word " * 500).warning


def play(client, name, wire, seed):
    if not (CASSETTES.is_dir() or os.environ.get("ANTIGRAVITY_CASSETTES")):
        pytest.skip("The recordings are not part of the repository. Set ANTIGRAVITY_CASSETTES.")
    data = (CASSETTES / name).read_bytes()
    cuts = sorted(random.Random(seed).sample(range(1, len(data)), 40))
    status = 200 if name.endswith(".sse") else int(name.split("_")[1])
    spans = zip([0, *cuts], [*cuts, len(data)], strict=True)
    client.model.script([Raw(data[start:end], status) for start, end in spans])
    return client.use(wire).say("hi")


@pytest.mark.parametrize("seed", range(3))
def test_recorded_gemini_replies(client, seed):
    def heard(name):
        client.contents = []
        return play(client, name, name.partition("_")[0], seed)

    text = heard("gemini_text.sse")
    assert (text.text, text.usage.total) == ("Joe sage green Hadley red", 639)
    assert [set(part) for part in text.parts] == [{"text", "thoughtSignature"}]
    assert heard("gemini_call.sse").calls == [{"name": "get_country", "args": {}}]
    both = heard("gemini_parallel_calls.sse")
    assert [call["args"]["_person"] for call in both.calls] == ["Joe", "Hadley"]
    assert ["thoughtSignature" in part for part in both.parts] == [True, False]
    long = heard("vertex_thinking.sse")
    assert (len(thoughts(long)), len(long.text), len(long.parts)) == (871, 2726, 2)
    with pytest.raises(errors.AccessError, match="GEMINI_API_KEY"):
        heard("gemini_400_bad_key.json")
    with pytest.raises(errors.RateLimitError) as raised:
        heard("gemini_429_per_minute.json")
    assert 48 <= raised.value.delay < 49


@pytest.mark.parametrize("seed", range(3))
def test_recorded_chat_replies(client, seed):
    def heard(name):
        client.contents = []
        return play(client, name, "chat", seed)

    text = heard("openai_text.sse")
    assert (text.text, text.usage.total) == ("The capital of the UK is London.", 87)
    [call] = heard("openai_call.sse").calls
    assert (call["name"], call["args"]) == ("get_capital", {"country": "UK"})
    ollama = heard("ollama_thinking_call.sse")
    assert len(thoughts(ollama)) == 439
    assert set(ollama.calls[0]["args"]) == {"latitude", "longitude"}
    with pytest.raises(errors.ModelError, match="Token limit reached"):
        heard("openrouter_error_in_stream.sse")


def test_the_api_version_can_be_chosen(client):
    with json_server(lambda path: (200, {"models": []})) as (url, asked):
        client.use("gemini", GOOGLE_GEMINI_BASE_URL=url, GOOGLE_GENAI_API_VERSION="v1").models()
    assert asked[0].startswith("/v1/models?")
