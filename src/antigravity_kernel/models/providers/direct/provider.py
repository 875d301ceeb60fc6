"""A model on any service but Gemini."""

import asyncio
import json
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import TYPE_CHECKING

from ....errors import ModelError, SetupError, TransientError
from ....remedies import ChangeSetting
from ...wire import Json, ModelFacts, OnText, Options, Reply
from ..catalogue import Catalogue
from ..failures import BotchedCall, Refusal, excerpt
from ..http import encode
from ..media import Media, is_text
from .quirks import Quirk, named_by, usual_quirks
from .route import Route
from .shortfalls import cut_context, unused_settings
from .text_mending import LiveText, cut_at_stop, with_unopened_thought
from .transport import Attempt

if TYPE_CHECKING:
    from .adapters import Adapter

MAX_LOOKUPS = 5
READABLE = (
    *("image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf"),
    *("audio/wav", "audio/x-wav", "audio/mpeg", "audio/mp3"),
)


class DirectModel:
    """Remembers what the server refused, so that only one request pays for finding out."""

    def __init__(self, route: Route) -> None:
        self.name, self._route = route.name, route
        self.address, self.hosted = route.service.address, route.service.hosted
        self._catalogue = Catalogue(route.service, route.headers, route.model, route.listing)
        self._facts = ModelFacts(provisional=True)
        self._failed_lookups = 0
        self._media = Media(route.name, lambda kind: kind in READABLE or is_text(kind))
        self._adapters: dict[bool, Adapter] = {}
        # By thinking level, since what one level is refused another may not be.
        self._quirks: dict[str, frozenset[Quirk]] = {}
        self._starts_in_thought = False

    def load(self, responses: bool = False) -> "Adapter":
        """Import pydantic-ai and build the model. This takes seconds: call it off the loop."""
        responses = responses or self._route.api == "responses"
        if responses not in self._adapters:
            try:
                from . import adapters, exchange  # noqa: F401

                self._adapters[responses] = adapters.build(self._route, responses)
            except Exception as error:  # a name that it refuses, or a library of the wrong version
                said = excerpt(str(error), []).rstrip(".")
                raise SetupError(f"{self.name} cannot be used ({said}).", "mend that") from None
        return self._adapters[responses]

    async def generate(self, request: Json, options: Options, on_text: OnText) -> Reply:
        request = json.loads(encode(request))  # the client libraries fail on a lone surrogate
        known = self._quirks.get(options.thinking, usual_quirks(self._route.adapter))
        while True:
            adapter = await self._adapter(known)
            from .exchange import exchange

            turns = self._media.readable(request["contents"])
            attempt = Attempt(self._route, known, options.timeout)
            live = LiveText(on_text, self._starts_in_thought)
            try:
                reply = await exchange(
                    adapter, attempt, {**request, "contents": turns}, options, live.feed
                )
                break
            except BotchedCall:
                return Reply((), "MALFORMED_FUNCTION_CALL")
            except Refusal as refusal:
                if live.began:
                    raise refusal.final() from None
                known = self._learn(refusal, attempt, turns)
        self._quirks[options.thinking] = known - {Quirk.STALE_THOUGHTS}
        reply = self._mended(reply, options, live)
        cut = await self._cut_context(reply, attempt)
        warning = (
            cut or self._media.take_warning() or unused_settings(self.name, options, attempt.sent)
        )
        return replace(reply, warning=warning, input_cut=bool(cut))

    async def models(self) -> AsyncIterator[str]:
        prefix = self.name.partition(":")[0]
        for model in await self._catalogue.entries():
            yield f"{prefix}:{model['id']}"

    async def facts(self) -> ModelFacts:
        adapter = await self._adapter(frozenset())
        if self._facts.provisional:
            try:
                self._facts = await self._catalogue.facts()
            except ModelError as error:
                # A server that is absent or still loading may yet tell. Another never will.
                self._failed_lookups += 1
                loading = isinstance(error, TransientError) and self._failed_lookups < MAX_LOOKUPS
                self._facts = ModelFacts(provisional=loading or not self._route.service.reached)
        # Whoever runs a server chooses its window, so the model's own counts only on a known one.
        usual = adapter.model.profile.get("context_window") if adapter.known_service else None
        refused = any(Quirk.NO_SCHEMA in each for each in self._quirks.values())
        return replace(
            self._facts,
            window=self._facts.window or usual,
            structured_output=adapter.structured_output and not refused,
        )

    async def _adapter(self, known: frozenset[Quirk]) -> "Adapter":
        responses = self._route.api == "responses" or Quirk.TOOLS_NEED_RESPONSES in known
        return self._adapters.get(responses) or await asyncio.to_thread(self.load, responses)

    def _learn(self, refusal: Refusal, attempt: Attempt, turns: list[Json]) -> frozenset[Quirk]:
        """The quirks to try again with. Raises if there is nothing left to try."""
        quirk = named_by(refusal, attempt.sent, attempt.quirks)
        if quirk is Quirk.TOOLS_NEED_RESPONSES and self._route.api == "chat":
            remedy = ChangeSetting("allow the Responses API", "openai_api", "auto")
            raise ModelError(refusal.cause, remedy) from None
        if quirk:
            return attempt.quirks | {quirk}
        if self._media.learn(refusal, turns):
            return attempt.quirks
        raise refusal.final() from None

    def _mended(self, reply: Reply, options: Options, live: LiveText) -> Reply:
        live.close()
        parts = with_unopened_thought(reply.parts)
        if reply.text:
            self._starts_in_thought = parts != reply.parts
        reply = cut_at_stop(replace(reply, parts=parts), options.stop)
        return replace(reply, revised=live.answer.strip() != reply.text.strip())

    async def _cut_context(self, reply: Reply, attempt: Attempt) -> str:
        if attempt.chunks.from_ollama:
            window = (await self.facts()).window
            return cut_context(attempt.sent, reply.usage.input, "Ollama", window)
        if not self._route.adapter:
            return cut_context(attempt.sent, reply.usage.input, self._route.service.host, None)
        return ""
