"""What OpenAI's two APIs share: the key, the list of models, and doing without refused options."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import ClassVar

from ...errors import ModelError
from ..wire import Json, ModelFacts, OnText, Options, Reply, Usage
from .catalogue import Catalogue
from .connections import Http
from .failures import Refusal
from .http import Service
from .media import Media
from .openai_turns import declarations, is_text, safe_name

READABLE = ("image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf")


class OpenAIServer(ABC):
    """A model behind an OpenAI-compatible API. `base_url` includes the `/v1`."""

    # What a request can do without, and the words by which a server refuses each.
    optional: ClassVar[dict[str, str]]
    audio: ClassVar[tuple[str, ...]] = ()

    def __init__(self, name: str, model: str, base_url: str, key: str, http: Http) -> None:
        self.name, self._model = name, model
        self._service = Service(http, base_url, name, "OPENAI_API_KEY", "OPENAI_BASE_URL")
        self.address, self.hosted = self._service.address, self._service.hosted
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._media = Media(name, lambda kind: kind in READABLE + self.audio or is_text(kind))
        # By thinking level, since what one level is refused another may not be.
        self._refused: dict[str, frozenset[str]] = {}
        self._catalogue = Catalogue(self._service, self._headers, model)
        self._facts = ModelFacts(provisional=True)

    @abstractmethod
    async def _ask(
        self, request: Json, options: Options, without: frozenset[str], on_text: OnText
    ) -> Reply:
        """One request, which leaves out the `optional` things named in `without`."""

    async def generate(self, request: Json, options: Options, on_text: OnText) -> Reply:
        without, spoke = self._refused.get(options.thinking, frozenset()), False

        def tell(text: str, thought: bool) -> None:
            nonlocal spoke
            spoke = True
            on_text(text, thought)

        while True:
            turns = self._media.readable(request["contents"])
            try:
                reply = await self._ask({**request, "contents": turns}, options, without, tell)
                break
            except Refusal as refusal:
                named = [
                    option
                    for option, words in self.optional.items()
                    if option not in without and refusal.mentions(words)
                ]
                if spoke or not (named or self._media.learn(refusal, turns)):
                    raise refusal.final() from None
                without = without.union(named[:1])
        self._refused[options.thinking] = without
        names = {safe_name(d["name"]): d["name"] for d in declarations(request)}
        for call in reply.calls:
            call["name"] = names.get(call["name"], call["name"])
        warning = reply.warning or self._media.take_warning()
        if options.thinking and without & {"effort", "reasoning"} and not warning:
            warning = f"{self.name} has no thinking level {options.thinking}, and used its own."
        return replace(reply, warning=warning)

    async def models(self) -> AsyncIterator[str]:
        for model in await self._catalogue.entries():
            yield f"openai:{model['id']}"

    async def facts(self) -> ModelFacts:
        if self._facts.provisional:
            try:
                self._facts = await self._catalogue.facts()
            except ModelError:
                # A server that is not there yet may start. One that has no list will not get one.
                self._facts = ModelFacts(provisional=not self._service.reached)
        return self._facts


def shared_fields(request: Json, options: Options) -> Json:
    """The settings that both APIs name alike. Empty ones are None."""
    config = request.get("generationConfig") or {}
    return {
        "stream": True,
        "temperature": config.get("temperature", options.temperature),
        "top_p": config.get("topP"),
        "service_tier": options.service_tier.replace("standard", "default") or None,
    }


def read_usage(counts: Json, taken: str, made: str) -> Usage:
    return Usage(
        int(counts.get(taken) or 0),
        int(counts.get(made) or 0),
        int((counts.get(f"{taken}_details") or {}).get("cached_tokens") or 0),
        int((counts.get(f"{made}_details") or {}).get("reasoning_tokens") or 0),
    )
