"""The one way to a model: redaction, replay, budgets and retries in front of a provider."""

import asyncio
import logging
import math
import random
import time
from collections.abc import Callable, Sequence, ValuesView
from dataclasses import dataclass, field, replace
from typing import Protocol

from ..errors import ContextWindowError, ModelError, RateLimitError, RefusalError, TransientError
from ..remedies import ChangeSetting, UseCommand
from ..settings import Settings
from ..values.secrets.redaction import Secrets
from . import fitting
from .budget import Budget, unpriced
from .prices import Prices, Tariff
from .profile import choose_profile
from .service import Services
from .tape import Tape
from .wire import Json, OnText, Options, Provider, Reply, Usage

log = logging.getLogger(__name__)

MAX_UNUSABLE_REPLIES = 3
MAX_WAIT_SECONDS = 120
DEFAULT_WINDOW = 128_000
MAX_REPLY_CHARS = 1_000_000  # twice what a model that writes 128,000 tokens can say
MAX_CALLS = 500  # in one reply
MAX_NESTING = 100  # of a call's arguments

_JITTER = random.SystemRandom()  # the usual one is the user's, who may have seeded it
_WORTH_ANOTHER_TRY = {
    "STOP": "an empty reply",
    "MALFORMED_FUNCTION_CALL": "a malformed tool call",
    "UNEXPECTED_TOOL_CALL": "a call to a tool that it was not offered",
}


class Listener(Protocol):
    """Hears how a request goes."""

    def text(self, text: str, thought: bool) -> None: ...
    def draft(self, piece: str, name: str) -> None: ...
    def retract(self, length: int) -> None: ...
    def wait(self, reason: str, seconds: float) -> None: ...
    def spent(self, model: str, usage: Usage) -> None: ...
    def warn(self, message: str) -> None: ...
    def sending(self, provider: Provider, request: Json) -> None: ...


@dataclass
class Dialogue:
    """A request that grows step by step. All that is added to it is redacted on the way in."""

    secrets: Secrets
    model: str
    tape: Tape | None = None
    history: Sequence[Json] = ()  # contents of earlier dialogues
    contents: list[Json] = field(default_factory=list)
    # Some services refuse a call of a tool that is not declared. This may declare more of them.
    on_malformed_calls: Callable[[], None] | None = None
    # For `ask` and `map`: the model reads all of it or is not asked, and nobody sees its thoughts.
    stateless: bool = False
    _frame: Json = field(default_factory=dict)

    def frame(self, system: str = "", tools: Sequence[Json] = (), **rest: object) -> Json:
        """Set all but the contents, and return it as it will be sent."""
        frame: Json = dict(rest)
        if system:
            frame["systemInstruction"] = {"parts": [{"text": system}]}
        if tools:
            frame["tools"] = list(tools)
        self._frame = dict(self.secrets.redact_recurring(frame))
        return self._frame

    def add(self, role: str, parts: Sequence[Json]) -> None:
        self.contents.append({"role": role, "parts": self.secrets.redact_json(list(parts))})

    def request(self, force: str = "") -> Json:
        request = {**self._frame, "contents": [*self.history, *self.contents]}
        if force:
            config = {"mode": "ANY", "allowedFunctionNames": [force]}
            request["toolConfig"] = {"functionCallingConfig": config}
        return request


@dataclass(frozen=True)
class Destination:
    """Where a model's requests go and what they cost. A job of many looks this up once."""

    provider: Provider
    tariff: Tariff


@dataclass
class _Pace:
    """What concurrent requests to one service learn from each other about its rate limit."""

    resume_at: float = 0.0
    successes: int = 0


class Pipeline:
    def __init__(self, services: Services) -> None:
        self.services = services
        self.prices = Prices()
        self._paces: dict[str, _Pace] = {}

    def replay(self, dialogue: Dialogue, listener: Listener) -> Reply | None:
        """The next reply, if a recording has it."""
        reply = dialogue.tape.serve(dialogue.contents[-1]) if dialogue.tape else None
        if reply:
            _show(reply, listener.text)
            dialogue.contents.append({"role": "model", "parts": list(reply.parts)})
        return reply

    async def destination(self, model: str, settings: Settings) -> Destination:
        provider = self.services.provider(model, settings)
        tariff = self.prices.tariff(provider.name, provider.address, settings.service_tier)
        if model == settings.model and (await choose_profile(settings, self.services)).fenced_code:
            from .small.provider import SmallModel  # which most users never need

            provider = SmallModel(provider)
        return Destination(provider, tariff)

    async def generate(
        self,
        dialogue: Dialogue,
        settings: Settings,
        budget: Budget,
        listener: Listener,
        force: str = "",
        destination: Destination | None = None,
    ) -> Reply:
        """The model's next reply, which is added to the dialogue and its tape."""
        destination = destination or await self.destination(dialogue.model, settings)
        provider, request = destination.provider, dialogue.request(force)
        if "dollars" in budget.limits and not (await destination.tariff.loaded()).known:
            raise unpriced(provider.name)
        window = None
        if dialogue.stateless:
            window = await fitting.window_for(request, provider, settings)
        if warning := self.services.withheld_headers(provider, settings):
            listener.warn(warning)
        for tries_left in reversed(range(MAX_UNUSABLE_REPLIES)):
            budget.spend_model_call()
            listener.sending(provider, request)
            options = _options(settings, listener, wants_thoughts=not dialogue.stateless)
            try:
                reply, shown = await self._persist(provider, request, options, settings, listener)
            except ContextWindowError as error:
                if dialogue.stateless:
                    raise fitting.too_long(request, error.cause) from None
                raise
            dollars = (await destination.tariff.loaded()).dollars(reply.usage)
            usage = replace(reply.usage, dollars=dollars)
            budget.spend_tokens(usage)
            listener.spent(provider.name, usage)
            if dialogue.stateless:
                fitting.check_all_read(request, reply, provider.name, window)
            if reply.warning:
                listener.warn(reply.warning)
            if _usable(reply):
                if flaw := _flaw(reply.calls):
                    raise ModelError(f"{provider.name} {flaw}. Nothing ran. Reword the prompt.")
                if dialogue.tape:
                    dialogue.tape.record(reply)
                dialogue.contents.append({"role": "model", "parts": list(reply.parts)})
                return reply
            if reply.finish not in _WORTH_ANOTHER_TRY:
                raise _refusal(provider.name, reply.finish)
            listener.retract(shown)
            if tries_left == 1 and reply.finish != "STOP" and dialogue.on_malformed_calls:
                dialogue.on_malformed_calls()
                request = dialogue.request(force)
        raise ModelError(
            f"{provider.name} gave {_WORTH_ANOTHER_TRY[reply.finish]}, {MAX_UNUSABLE_REPLIES} "
            "times over.",
            "reword the prompt",
            UseCommand("try another model", "model"),
        )

    async def window(self, model: str, settings: Settings) -> int:
        """The model's context window, in tokens."""
        if settings.context_window:
            return settings.context_window
        provider = self.services.provider(model, settings)
        try:
            return (await provider.facts()).window or DEFAULT_WINDOW
        except ModelError:
            return DEFAULT_WINDOW  # the request itself will say what is wrong

    async def _persist(
        self,
        provider: Provider,
        request: Json,
        options: Options,
        settings: Settings,
        listener: Listener,
    ) -> tuple[Reply, int]:
        """A whole reply and the length of what was shown of it, through passing failures."""
        pace = self._paces.setdefault(provider.name, _Pace())
        failures = shown = 0
        successes = pace.successes

        def on_text(text: str, thought: bool) -> None:
            nonlocal shown
            shown += len(text)
            if shown > MAX_REPLY_CHARS:
                raise ModelError(
                    f"{provider.name} went on past the limit of {MAX_REPLY_CHARS:,} characters "
                    "for one reply. Ask for less."
                )
            listener.text(text, thought)

        if (wait := pace.resume_at - time.monotonic()) > 0:
            listener.wait("Waiting for the rate limit", wait)
            await asyncio.sleep(wait)
        while True:
            log.debug("Asking %s with %d messages", provider.name, len(request["contents"]))
            try:
                reply = await provider.generate(request, options, on_text)
            except TransientError as error:
                limited = isinstance(error, RateLimitError)
                if limited and pace.successes > successes:
                    failures = 0  # others get through, so this is a queue and not a wall
                successes = pace.successes
                wait = error.delay or min(0.5 * 2**failures, 30) * _JITTER.uniform(1, 1.25)
                failures += 1
                log.info("%s failed: %s", provider.name, error)
                if wait > MAX_WAIT_SECONDS:
                    cause = f"{error.cause} It asks for a wait of {wait:.0f} s."
                    raise type(error)(cause, *error.remedies) from None
                if failures > settings.retries:
                    raise
                if limited:
                    pace.resume_at = max(pace.resume_at, time.monotonic() + wait)
                listener.retract(shown)
                shown = 0
                listener.wait(str(error), wait)
                await asyncio.sleep(wait)
            else:
                pace.successes += 1
                if reply.revised:
                    listener.retract(shown)
                    shown = 0
                    _show(reply, on_text)
                return reply, shown


def _options(settings: Settings, listener: Listener, wants_thoughts: bool) -> Options:
    return Options(
        thinking=settings.thinking.removeprefix("auto"),
        wants_thoughts=wants_thoughts,
        service_tier=settings.service_tier.removeprefix("auto"),
        max_output_tokens=settings.max_output_tokens,
        timeout=settings.request_timeout,
        temperature=settings.temperature,
        seed=settings.seed,
        on_draft=listener.draft,
    )


def _show(reply: Reply, on_text: OnText) -> None:
    for part in reply.parts:
        if part.get("text"):
            on_text(part["text"], bool(part.get("thought")))


def _usable(reply: Reply) -> bool:
    substance = reply.text.strip() or reply.calls or any("inlineData" in p for p in reply.parts)
    return bool(substance) and reply.finish in ("STOP", "MAX_TOKENS")


def _flaw(calls: list[Json]) -> str:
    """What is wrong with calls that, once in the history, would fail every later request."""
    if len(calls) > MAX_CALLS:
        return f"made {len(calls):,} calls in one reply, and the limit is {MAX_CALLS}"
    level: list[object] = [call.get("args") for call in calls]
    for _ in range(MAX_NESTING + 1):
        if any(isinstance(value, float) and not math.isfinite(value) for value in level):
            return "put NaN or infinity in a call's arguments, which JSON does not allow"
        nests = (each.values() if isinstance(each, dict) else each for each in level)
        level = [value for nest in nests if isinstance(nest, list | ValuesView) for value in nest]
        if not level:
            return ""
    return f"nested a call's arguments past the limit of {MAX_NESTING} levels"


def _refusal(model: str, finish: str) -> ModelError:
    if finish == "MAX_TOKENS":
        return ModelError(
            f"{model} reached its output limit before it answered.",
            ChangeSetting("raise the limit", "max_output_tokens", "N"),
            ChangeSetting("have it think less", "thinking", "low"),
        )
    return RefusalError(
        f"{model} refused to answer ({finish}).", "reword the prompt", "leave out what it attaches"
    )
