"""Our Gemini requests beside those that pydantic-ai builds for the same conversations.

We cannot call the service, and pydantic-ai is tested on its recorded traffic. So the two requests
must be equal, but for the differences that are named and explained here.
"""

import base64

import pytest
from pydantic_ai import BinaryContent, ModelRequest, ToolDefinition, ToolReturnPart, UserPromptPart
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.providers.google import GoogleProvider
from pydantic_ai.providers.openai import OpenAIProvider

from provider_client import media
from scripted import Call, Think
from scripted.gemini import DUMMY

SCHEMA = {"type": "object", "properties": {"x": {"type": "integer"}}, "required": ["x"]}
TOOLS = ("f", "set_result")
SYSTEM = "Be brief."
PLOT, SOUND = ("image/png", b"\xfb\xff plot"), ("audio/wav", b"sound")
NEW, OLD, OTHER = "gemini-3.8-flash", "gemini-2.5-flash", "scripted"


def step(reply, *, on=NEW, prompt=None, results=(), attach=(), force=None, schema=None):
    """One request and its reply. `results` holds the files that each call gave."""
    return locals()


TWO_CALLS = [Think("hm"), "Looking.", Call("f", x=1), Call("f", x=2)]
CONVERSATIONS = {
    "text": [step([Think("hm"), "Hello."], prompt="Hi"), step("Yes.", prompt="Sure?")],
    "an image in the prompt": [step("A plot.", prompt="What is it?", attach=[PLOT])],
    "parallel calls": [step(TWO_CALLS, prompt="Go"), step("Done.", results=[[], []])],
    "a plot, then a question": [
        step(TWO_CALLS, prompt="Plot"),
        step("Done.", results=[[PLOT], [PLOT, PLOT]]),
        step("Up.", prompt="And the trend?"),
    ],
    "a sound from a tool": [step(Call("f", x=1), prompt="Go"), step("Ok.", results=[[SOUND]])],
    "a note after results": [
        step(Call("f", x=1), prompt="Go"),
        step("Ok.", results=[[PLOT]], prompt="Stop there."),
    ],
    "a plot on 2.5": [
        step(Call("f", x=1), on=OLD, prompt="Plot"),
        step("Done.", on=OLD, results=[[PLOT]]),
    ],
    "a forced result": [step(Call("set_result", x=1), prompt="Count", force="set_result")],
    "a result by schema": [step('{"x": 1}', prompt="Count", schema=SCHEMA)],
    "from 2.5 to 3": [
        step(Call("f", x=1), on=OLD, prompt="Plot"),
        step("Done.", results=[[PLOT]]),
    ],
    "from another service": [
        step([Call("f", x=1), Call("f", x=2)], on=OTHER, prompt="Plot"),
        step("Done.", results=[[PLOT], []]),
    ],
}


def ours(client, steps):
    client.offer(*TOOLS, schema=SCHEMA)
    client.extra["systemInstruction"] = {"parts": [{"text": SYSTEM}]}
    calls = []
    for each in steps:
        parts = []
        for call, files in zip(calls, each["results"], strict=True):
            answer = {"id": call["id"], "name": call["name"], "response": {"output": "seen"}}
            parts += [{"functionResponse": answer}, *(media(*file) for file in files)]
        if each["prompt"]:
            parts += [each["prompt"], *(media(*file) for file in each["attach"])]
        if each["force"]:
            forced = {"mode": "ANY", "allowedFunctionNames": [each["force"]]}
            client.extra["toolConfig"] = {"functionCallingConfig": forced}
        if each["schema"]:
            typed = {"responseMimeType": "application/json", "responseJsonSchema": each["schema"]}
            client.extra["generationConfig"] = typed
        client.use(*(["chat"] if each["on"] == OTHER else ["gemini", each["on"]]))
        calls = client.say(*parts, temperature=0.5, seed=7, stop=("END",)).calls


async def theirs(server, steps):
    def binary(files):
        return [BinaryContent(data, media_type=kind) for kind, data in files]

    messages, calls = [], []
    tools = [ToolDefinition(name=name, parameters_json_schema=SCHEMA) for name in TOOLS]
    for each in steps:
        parts = [
            ToolReturnPart(call.tool_name, [{"output": "seen"}, *binary(files)], call.tool_call_id)
            if files
            else ToolReturnPart(call.tool_name, {"output": "seen"}, call.tool_call_id)
            for call, files in zip(calls, each["results"], strict=True)
        ]
        if each["prompt"]:
            parts.append(UserPromptPart([each["prompt"], *binary(each["attach"])]))
        messages.append(ModelRequest(parts, instructions=SYSTEM))
        settings = {"temperature": 0.5, "seed": 7, "stop_sequences": ["END"]}
        if each["force"]:
            settings["tool_choice"] = [each["force"]]
        if each["on"] == OTHER:
            provider = OpenAIProvider(f"{server.url}/v1", server.key)
            model = OpenAIChatModel(OTHER, provider=provider)
        else:
            provider = GoogleProvider(api_key=server.key, base_url=server.url)
            model = GoogleModel(each["on"], provider=provider)
            settings["google_thinking_config"] = {"include_thoughts": True}
        parameters = ModelRequestParameters(function_tools=tools)
        if each["schema"]:
            parameters.output_mode = "native"
            parameters.output_object = OutputObjectDefinition(each["schema"])
        async with provider:
            async with model_request_stream(
                model, messages, model_settings=settings, model_request_parameters=parameters
            ) as stream:
                async for _ in stream:
                    pass
            messages.append(stream.get())
        calls = messages[-1].tool_calls


def requests_for(client, model, steps):
    """The last request of each side."""
    model.script(*[each["reply"] for each in steps] * 2)
    ours(client, steps)
    client.run(theirs(model, steps))
    assert not model.refused
    return [model.requests[n].body for n in (len(steps) - 1, -1)]


def parts_of(body):
    return [part for turn in body["contents"] for part in turn["parts"]]


def spelt_out_defaults(our, their):
    """They write out what the service assumes anyway."""
    assert their["systemInstruction"].pop("role") == "user"
    assert their["generationConfig"].pop("responseModalities") == ["TEXT"]
    for declaration in their["tools"][0]["functionDeclarations"]:
        assert declaration.pop("description") == ""


def validated_calls(our, their):
    """They have the service hold calls to their schemas. Our tools take any JSON Schema, such as
    an MCP server's, and we check the arguments ourselves, so we keep the default mode.
    """
    if "toolConfig" not in our:
        assert their.pop("toolConfig") == {"functionCallingConfig": {"mode": "VALIDATED"}}


def summaries_of_thoughts(our, their):
    """They send these back. The signature carries the reasoning, so we save the tokens."""
    for turn in their["contents"]:
        turn["parts"] = [part for part in turn["parts"] if not part.get("thought")]


def ignored_temperature(our, their):
    """They leave it out where Google says that it is ignored. We send it, and warn."""
    if "temperature" not in their["generationConfig"]:
        del our["generationConfig"]["temperature"]


def labels_on_loose_media(our, their):
    """Both put media that cannot be nested in the next turn. They add tags that name the call."""
    for turn in their["contents"]:
        turn["parts"] = [p for p in turn["parts"] if "pyai:tool_result" not in p.get("text", "")]
    for part in parts_of(their):
        match part:
            case {"functionResponse": {"response": {"output": [response, str(label)]}}}:
                assert label.startswith("See file")
                part["functionResponse"]["response"] = response


def spelling_of_the_dummy_signature(our, their):
    """Google's guide gives it as text, which we send. Their client library encodes it."""
    for part in parts_of(our):
        if part.get("thoughtSignature") == DUMMY:
            part["thoughtSignature"] = base64.b64encode(DUMMY.encode()).decode()


DIFFERENCES = [
    spelt_out_defaults,
    validated_calls,
    summaries_of_thoughts,
    ignored_temperature,
    labels_on_loose_media,
    spelling_of_the_dummy_signature,
]


@pytest.mark.filterwarnings("ignore:Model .* is deprecated")
@pytest.mark.parametrize("name", CONVERSATIONS)
def test_the_requests_differ_only_as_explained(client, model, name):
    our, their = requests_for(client, model, CONVERSATIONS[name])
    for remove in DIFFERENCES:
        remove(our, their)
    assert our == their
