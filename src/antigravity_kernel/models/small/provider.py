"""The provider that stands in front of a small model, so that the rest sees ordinary tool calls."""

from collections.abc import AsyncIterator
from dataclasses import replace

from ..service import is_gemini
from ..wire import Json, ModelFacts, OnText, Options, Provider, Reply
from .exchange import Exchange
from .transcript import Transcript


class SmallModel:
    def __init__(self, provider: Provider) -> None:
        self.name, self.address, self.hosted = provider.name, provider.address, provider.hosted
        self._provider = provider

    async def generate(self, request: Json, options: Options, on_text: OnText) -> Reply:
        may_be_self_hosted = options.temperature is None and not is_gemini(self.name)
        if may_be_self_hosted and (await self.facts()).self_hosted:
            options = replace(options, temperature=0.0)
        transcript = Transcript.of(request)
        if not transcript.declarations:
            return await self._provider.generate(request, options, on_text)
        return await Exchange(self._provider, transcript, options, on_text).reply()

    def models(self) -> AsyncIterator[str]:
        return self._provider.models()

    async def facts(self) -> ModelFacts:
        return await self._provider.facts()
