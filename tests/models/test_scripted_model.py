"""The scripted model refuses what the real services refuse, so other tests can lean on it."""

import json
from http.client import HTTPConnection

import pytest

from scripted import Call, ScriptedModel

GEMINI = "/v1beta/models/gemini-3.8-flash:generateContent"
VERTEX = "/v1beta1/publishers/google/models/gemini-3.8-flash:generateContent"
CHAT = "/v1/chat/completions"
HI = {"role": "user", "parts": [{"text": "hi"}]}
CALL = {"functionCall": {"name": "f", "args": {}, "id": "1"}}
RESULT = {"role": "user", "parts": [{"functionResponse": {"name": "f", "response": {}}}]}


def called(**fields):
    return {"role": "model", "parts": [CALL | fields]}


def declaring(names):
    return {"contents": [HI], "tools": [{"functionDeclarations": [{"name": n} for n in names]}]}


def post(model, path, body):
    connection = HTTPConnection(model.url.removeprefix("http://"))
    headers = {"x-goog-api-key": model.key, "Authorization": f"Bearer {model.key}"}
    connection.request("POST", path, json.dumps(body), headers)
    answer = json.load(connection.getresponse())
    connection.close()
    return answer


@pytest.mark.parametrize(
    ("path", "body", "words"),
    [
        (GEMINI, {"contents": [HI], "sessionId": "s"}, "sessionId"),
        (GEMINI, {"contents": [HI, called(), RESULT]}, "missing a thought_signature"),
        (GEMINI, {"contents": [HI, called(thoughtSignature="AAAA"), RESULT]}, "Corrupted"),
        (GEMINI, {"contents": [HI, called(), RESULT | {"role": "model"}]}, "user turn"),
        (GEMINI, {"contents": [HI, called(), HI]}, "number of function response"),
        (GEMINI, {"contents": [{"parts": [{"text": ""}]}]}, "initialized field"),
        (GEMINI, {"contents": [{"parts": [{"text": "\ud83d"}]}]}, "surrogate"),
        (GEMINI, declaring(["é"]), "Invalid function name"),
        (GEMINI, declaring(f"f{n}" for n in range(513)), "512"),
        (VERTEX, {"contents": [HI, called(), RESULT]}, '"id"'),
        (CHAT, {"model": "scripted", "messages": [{"role": "tool", "tool_call_id": "1"}]}, "tool"),
        (CHAT, {"model": "nope", "messages": []}, "does not exist"),
    ],
)
def test_bad_requests_are_refused(path, body, words):
    with ScriptedModel() as model:
        assert words in post(model, path, body)["error"]["message"]
        assert model.requests == []


def test_it_answers_without_streaming_too():
    with ScriptedModel() as model:
        model.respond = lambda request: [request.prompt, Call("f", x=1)]
        parts = post(model, GEMINI, {"contents": [HI]})["candidates"][0]["content"]["parts"]
        assert (parts[0], parts[1]["functionCall"]["args"]) == ({"text": "hi"}, {"x": 1})
        body = {"model": "scripted", "messages": [{"role": "user", "content": "hi"}]}
        message = post(model, CHAT, body)["choices"][0]["message"]
        assert message["tool_calls"][0]["function"] == {"name": "f", "arguments": '{"x": 1}'}
