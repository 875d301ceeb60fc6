"""Refuses a question that a model could read only a part of. Some servers would cut it unasked."""

import re

from ..errors import ContextWindowError
from ..settings import Settings
from .providers.failures import ANOTHER_MODEL
from .service import is_gemini
from .wire import Json, Provider, Reply

_SURE_TO_FIT = 2_000  # characters
_MOST_CHARS_PER_TOKEN = 6
_ROOM_FOR_REPLY = 32  # tokens
# Each of these is about one token. Figures and tables have far more of them than prose.
_TOKEN = re.compile(r"[A-Za-z]{1,8}|\d{1,2}|[\u3040-\ud7af]|\w{1,3}|[^\w\s]{1,2}|\n")


async def window_for(request: Json, provider: Provider, settings: Settings) -> int | None:
    """The window of a server that would cut a long request. Raises if it is known not to fit."""
    if characters(request) < _SURE_TO_FIT:
        return None
    window, would_cut = settings.context_window, False
    if not window and not is_gemini(provider.name):  # Gemini refuses by itself
        facts = await provider.facts()
        window, would_cut = facts.window or 0, facts.self_hosted
    if not window:
        return None
    tokens = characters(request) // _MOST_CHARS_PER_TOKEN
    if (would_cut or settings.context_window) and tokens < window:
        tokens = sum(len(_TOKEN.findall(text)) for text in _texts(request))
    if tokens + _ROOM_FOR_REPLY > window:
        raise too_long(request, f"{provider.name} reads at most {window:,} tokens.")
    return window if would_cut else None


def check_all_read(request: Json, reply: Reply, model: str, window: int | None) -> None:
    """A server whose window fills while it answers drops the start of the question."""
    if reply.input_cut or (window and reply.usage.total >= window):
        why = f"The server of {model} ran out of room at {reply.usage.total:,} tokens"
        raise too_long(request, f"{why}, so the answer is not used.")


def too_long(request: Json, why: str) -> ContextWindowError:
    return ContextWindowError(
        f"The question has {characters(request):,} characters, and goes whole or not at all. {why}",
        "pass less",
        "ask about each part with agent.map",
        ANOTHER_MODEL,
    )


def characters(request: Json) -> int:
    return sum(map(len, _texts(request)))


def _texts(request: Json) -> list[str]:
    messages = [request.get("systemInstruction", {}), *request["contents"]]
    return [part.get("text", "") for message in messages for part in message.get("parts", ())]
