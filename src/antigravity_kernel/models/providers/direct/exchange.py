"""One request through pydantic-ai, with its text passed on as it comes."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from pydantic_ai.direct import model_request_stream
from pydantic_ai.exceptions import ModelEmptyResponseError
from pydantic_ai.messages import (
    ModelResponse,
    PartDeltaEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
    ThinkingPart,
    ThinkingPartDelta,
    ToolCallPart,
    ToolCallPartDelta,
)

from ....errors import AgentError
from ...wire import Json, OnText, Options, Reply
from ..failures import ANOTHER_MODEL, Refusal, excerpt
from . import functions
from .adapters import Adapter
from .messages import messages
from .quirks import Quirk
from .replies import reply_from
from .transport import Attempt, current_attempt


async def exchange(
    adapter: Adapter, attempt: Attempt, request: Json, options: Options, on_text: OnText
) -> Reply:
    token, response = current_attempt.set(attempt), None
    try:
        async with aclosing(_stream(adapter, attempt, request, options)) as stream:
            async for piece in stream:
                if isinstance(piece, ModelResponse):
                    response = piece
                elif piece[0]:
                    on_text(*piece)
    finally:
        current_attempt.reset(token)
        await attempt.close()
    if response is None or not (response.finish_reason or attempt.chunks.finished):
        raise attempt.route.service.unfinished()
    names = {functions.safe_name(d["name"]): d["name"] for d in functions.declarations(request)}
    reply = reply_from(response, adapter.source, names)
    if not adapter.route.adapter and (details := attempt.chunks.reasoning_details):
        kept = {"text": "", "thought": True, "opaque": {"from": adapter.source, "details": details}}
        reply = replace(reply, parts=(*reply.parts, kept))
    return reply


async def _stream(
    adapter: Adapter, attempt: Attempt, request: Json, options: Options
) -> AsyncGenerator[tuple[str, bool] | ModelResponse, None]:
    """Pieces of text, each with whether it is a thought, and at last the whole response."""
    model, thinking = adapter.model, False
    forgets = attempt.quirks & {Quirk.NO_THOUGHTS_BACK, Quirk.STALE_THOUGHTS}
    history = messages(request["contents"], "" if forgets else adapter.source, model.system)
    attempt.reasoning_details = [
        (each.metadata or {})["reasoning_details"]
        for each in history
        if isinstance(each, ModelResponse)
    ]
    settings: Any = adapter.settings(request, options)
    if choice := functions.tool_choice(request):
        settings["tool_choice"] = choice
    try:
        async with model_request_stream(
            model,
            history,
            model_settings=settings,
            model_request_parameters=functions.parameters(
                request, adapter.route.name, adapter.structured_output
            ),
            instrument=False,
        ) as stream:
            async for event in stream:
                match event:
                    case PartDeltaEvent(delta=TextPartDelta(content_delta=text)):
                        yield text, False
                    case PartDeltaEvent(delta=ThinkingPartDelta(content_delta=str(text))):
                        yield text, True
                    case PartStartEvent(part=TextPart(content=text)):
                        thinking = False
                        yield text, False
                    case PartStartEvent(part=ThinkingPart(content=text)):
                        yield (f"\n\n{text}" if thinking else text), True
                        thinking = True
                    case PartStartEvent(part=ToolCallPart(tool_name=name, args=start)):
                        options.on_draft(start if isinstance(start, str) else "", name)
                    case PartDeltaEvent(delta=ToolCallPartDelta(args_delta=str(piece))):
                        options.on_draft(piece, "")
            response = stream.get()
    except AgentError:
        raise
    except Exception as error:  # four client libraries, each with errors of its own
        raise attempt.error or _explain(error, attempt) from None
    yield response


def _explain(error: Exception, attempt: Attempt) -> AgentError:
    route = attempt.route
    if not attempt.sent:
        said = excerpt(str(error), []).rstrip(".")
        return Refusal(
            f"{route.name} cannot take the request ({said}).",
            "change what it names",
            ANOTHER_MODEL,
            said=said,
            words=said,
        )
    if isinstance(error, ModelEmptyResponseError):
        return route.service.unfinished()
    return route.service.malformed(str(error), route.headers)
