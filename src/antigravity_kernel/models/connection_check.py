"""Finding out whether a model can be used, with nothing of the user's in the request."""

from ..errors import ModelError
from .wire import Json, Options, Provider

_TOOL = {
    "name": "add",
    "description": "Add two numbers.",
    "parametersJsonSchema": {
        "type": "object",
        "properties": {"a": {"type": "number"}, "b": {"type": "number"}},
        "required": ["a", "b"],
    },
}
_PROMPT = {"role": "user", "parts": [{"text": "Add 2 and 3 with the tool. Reply with the sum."}]}


async def check_answer(provider: Provider) -> str:
    """Raise what a turn with a tool call would, or say how it went.

    Many servers answer plain text and refuse a tool, or take a call and refuse its result.
    """
    facts = await provider.facts()
    # A reply that is cut short is still a reply, and a model on a laptop is slow.
    options = Options(max_output_tokens=48 if facts.self_hosted else 1024, timeout=120)
    request: Json = {"contents": [_PROMPT]}
    if facts.calls_tools:
        request["tools"] = [{"functionDeclarations": [_TOOL]}]
    reply = await provider.generate(request, options, _ignore)
    if not facts.calls_tools:
        return "answers, and its server says that it takes no tools"
    if not reply.calls:
        return "answers and takes a tool, though it did not call it"
    results = [
        {"functionResponse": {**_named(call), "response": {"output": "5"}}} for call in reply.calls
    ]
    step = [{"role": "model", "parts": list(reply.parts)}, {"role": "user", "parts": results}]
    try:
        await provider.generate({**request, "contents": [_PROMPT, *step]}, options, _ignore)
    except ModelError as error:
        cause = f"{provider.name} called a tool, and then failed on its result. {error.cause}"
        raise ModelError(cause, *error.remedies) from None
    return "answers and calls a tool"


async def offered(provider: Provider) -> list[str]:
    """The service's models. Asking for them spends no quota."""
    return [name async for name in provider.models()]


def _named(call: Json) -> Json:
    return {key: call[key] for key in ("id", "name") if key in call}


def _ignore(text: str, thought: bool) -> None:
    pass
