"""What particular OpenAI-compatible services refuse, in their own words."""

import itertools
import re

from scripted.replies import Status, require


def _deepseek(wire, body):
    for message in body["messages"] if body.get("tools") else ():
        require(
            message["role"] != "assistant" or "reasoning_content" in message,
            "The `reasoning_content` in the thinking mode must be passed back to the API.",
        )


def _mistral(wire, body):
    for name in sorted(body.keys() & {"stream_options", "max_completion_tokens", "seed"}):
        detail = f"{{'type': 'extra_forbidden', 'loc': ['body', '{name}']}}"
        require(False, Status(422, f"Extra inputs are not permitted: {detail}"))
    for name in ("random_seed", "n", "frequency_penalty", "presence_penalty"):
        body.pop(name, None)
    body["messages"] = [{k: v for k, v in m.items() if k != "prefix"} for m in body["messages"]]
    for before, message in itertools.pairwise(body["messages"]):
        roles = before["role"], message["role"]
        require(roles != ("tool", "user"), "Unexpected role 'user' after role 'tool'")
        for call in message.get("tool_calls") or ():
            require(
                re.fullmatch("[a-zA-Z0-9]{9}", call["id"]),
                f"Tool call id was {call['id']} but must be a-z, A-Z, 0-9, with a length of 9.",
            )


def _groq(wire, body):
    """With a model that reads only text."""
    body.pop("n", None)
    for index, message in enumerate(body["messages"]):
        for name in message.keys() & {"reasoning_content", "reasoning_details"}:
            require(False, f"'messages.{index}' : property '{name}' is unsupported")
        require(
            isinstance(message.get("content") or "", str),
            f"messages[{index}].content must be a string",
        )


def _tools_on_responses(wire, body):
    require(
        wire == "responses" or not body.get("tools"),
        f"Function tools with reasoning_effort are not supported for {body['model']} in "
        "/v1/chat/completions. Please use /v1/responses instead.",
    )


def _no_tools(wire, body):
    require(not body.get("tools"), f"{body['model']} does not support tools")


def _openrouter(wire, body):
    for name in ("usage", "reasoning", "cache_control"):
        body.pop(name, None)


DIALECTS = {
    "deepseek": _deepseek,
    "mistral": _mistral,
    "groq": _groq,
    "tools on responses": _tools_on_responses,
    "no tools": _no_tools,
    "openrouter": _openrouter,
}
