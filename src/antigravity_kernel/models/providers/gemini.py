"""Gemini models, on the Gemini API or Vertex AI."""

import re
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from functools import partial
from urllib.parse import quote

from ...errors import ModelError, QuotaError
from ...remedies import UseCommand
from ..wire import Json, ModelFacts, OnText, Options, Reply, Usage
from .failures import Failure, Refusal
from .gemini_turns import DUMMY_SIGNATURE, nests_media, signed_turn, with_results_alone
from .google import Endpoint
from .http import Service
from .media import Media
from .parts import Parts

LARGEST_FREE_QUOTA = "gemini-3.5-flash-lite"
IGNORES_TEMPERATURE = r"gemini-(3\.[5-8]-flash|4)"
MAX_CONTINUATIONS = 16
# Models before Gemini 3 take a number of tokens in place of a level.
BUDGETS = {"minimal": 512, "low": 2048, "medium": 8192, "high": 24576, "xhigh": 24576}


class Gemini:
    """Remembers what the service refused, so that only one request pays for finding out."""

    def __init__(self, name: str, endpoint: Endpoint, headers: Mapping[str, str]) -> None:
        self.name = name
        self._model = name.removeprefix("models/")
        self._endpoint = endpoint
        self._service = Service(
            endpoint.http, endpoint.url, name, endpoint.key_source, endpoint.url_variable, headers
        )
        self.address, self.hosted = self._service.address, self._service.hosted
        self._refused_thinking: list[Json] = []
        self._refused_signatures: set[str] = set()
        self._told_of_temperature = False
        self._nests_media = nests_media(self._model)
        self._media = Media(name, lambda kind: True)
        self._facts = ModelFacts(structured_output=True, provisional=not endpoint.vertex)

    async def generate(self, request: Json, options: Options, on_text: OnText) -> Reply:
        reading = _Reading(on_text)
        while True:
            turns = self._media.readable(request["contents"])
            body = self._body(request, turns, options)
            try:
                await self._send(body, options, reading)
                break
            except Refusal as refusal:
                if reading.parts or not self._learn(refusal, body, turns):
                    raise refusal.final() from None
        for _ in range(MAX_CONTINUATIONS):
            if reading.finish != "CONTINUATION" or not reading.token:
                break
            await self._send({**body, "continuationToken": reading.token}, options, reading)
        warning = self._media.take_warning()
        if options.thinking and not self._thinking(options).keys() - {"includeThoughts"}:
            warning = f"{self.name} has no thinking level {options.thinking}, and used its own."
        ignored = options.temperature is not None and re.match(IGNORES_TEMPERATURE, self._model)
        if ignored and not (warning or self._told_of_temperature):
            warning = f"{self.name} ignores temperature, by Google's documentation."
            self._told_of_temperature = True
        finish = "MAX_TOKENS" if reading.finish == "CONTINUATION" else reading.finish
        return Reply(reading.parts.whole(), finish, reading.usage, reading.grounding, warning)

    async def models(self) -> AsyncIterator[str]:
        token = ""
        while True:
            query = "?pageSize=200" + (f"&pageToken={quote(token, safe='')}" if token else "")
            headers = await self._endpoint.headers()
            page = await self._service.get(self._endpoint.catalogue + query, headers)
            for model in page.get("models", ()):
                if "generateContent" in model.get("supportedGenerationMethods", ()):
                    yield model["name"].removeprefix("models/")
            for model in page.get("publisherModels", ()):
                name = model["name"].rpartition("/")[2]
                if name.startswith("gemini") and "embedding" not in name:
                    yield name
            if page.get("nextPageToken") in (None, "", token):
                return
            token = page["nextPageToken"]

    async def facts(self) -> ModelFacts:
        if self._facts.provisional:
            with suppress(ModelError):  # the request itself will say what is wrong
                headers = await self._endpoint.headers()
                about = await self._service.get(self._endpoint.path(self._model), headers)
                self._facts = ModelFacts(about.get("inputTokenLimit"), structured_output=True)
        return self._facts

    async def _send(self, body: Json, options: Options, reading: "_Reading") -> None:
        headers = await self._endpoint.headers()
        if self._endpoint.vertex and options.service_tier in ("flex", "priority"):
            headers["X-Vertex-AI-LLM-Shared-Request-Type"] = options.service_tier
        path = f"{self._endpoint.path(self._model)}:streamGenerateContent?alt=sse"
        reading.finish, reading.token, reading.counts = "", "", {}
        explain = partial(self._free_key_limit, body)
        await self._service.stream(
            path, headers, body, options.timeout, reading.read, explain, reading.parts.pass_on
        )
        if not reading.finish:
            raise self._service.unfinished()
        reading.usage += _usage(reading.counts)

    def _thinking(self, options: Options) -> Json:
        choices = _thinking_choices(options)
        return next((c for c in choices if c not in self._refused_thinking), {})

    def _body(self, request: Json, turns: list[Json], options: Options) -> Json:
        body = {key: value for key, value in request.items() if value and key != "sessionId"}
        if "tools" not in body:
            body.pop("toolConfig", None)
        signed = (signed_turn(t, self._refused_signatures, self._endpoint.vertex) for t in turns)
        body["contents"] = [
            each for turn in signed for each in with_results_alone(turn, self._nests_media)
        ]
        config = dict(body.pop("generationConfig", {}))
        config.pop("thinkingConfig", None)
        if thinking := self._thinking(options):
            config["thinkingConfig"] = thinking
        if options.max_output_tokens:
            config["maxOutputTokens"] = options.max_output_tokens
        if options.stop:
            config["stopSequences"] = list(options.stop)
        if options.temperature is not None:
            config["temperature"] = options.temperature
        if options.seed is not None:
            config["seed"] = options.seed
        if config:
            body["generationConfig"] = config
        if options.service_tier and not self._endpoint.vertex:
            body["serviceTier"] = options.service_tier
        return body

    def _learn(self, refusal: Refusal, body: Json, turns: list[Json]) -> bool:
        """Note what was refused. True if the request can be made without it."""
        parts = [part for turn in body["contents"] for part in turn["parts"]]
        if refusal.mentions("signature"):
            signatures = {p["thoughtSignature"] for p in parts if "thoughtSignature" in p}
            signatures.discard(DUMMY_SIGNATURE)
            self._refused_signatures |= signatures
            return bool(signatures)
        if refusal.mentions("thinking|include_?thoughts"):
            thinking = body.get("generationConfig", {}).get("thinkingConfig")
            if thinking and thinking not in self._refused_thinking:
                self._refused_thinking.append(thinking)
            return bool(thinking)
        if self._nests_media and refusal.mentions("multimodal function response"):
            self._nests_media = False  # an alias, or a tuned model, of an earlier generation
            return True
        return self._media.learn(refusal, turns)

    def _free_key_limit(self, body: Json, failure: Failure) -> QuotaError | None:
        if failure.status != 429 or self._endpoint.vertex:
            return None
        searches = any("googleSearch" in tool for tool in body.get("tools", ()))
        # A rate limit names its quota and a delay. The refusal of a search has neither.
        if searches and failure.delay is None and not failure.mentions("quotaId|quotaMetric"):
            return QuotaError(
                "Google refused the search, which a free Gemini key does not include. Waiting "
                "will not help.",
                "go on without searching",
                "turn on billing for the key's project",
            )
        has_larger = not re.search("lite|image|gemma", self._model)
        if has_larger and failure.mentions("PerDay|limit: 0\\b") and failure.mentions("free.?tier"):
            spent = "is spent, and renews at midnight Pacific time"
            if failure.mentions("limit: 0\\b"):
                spent = "is none at all"
            return QuotaError(
                f"A free key's daily quota for {self.name} {spent}.",
                UseCommand("switch to a model with a larger one", "model", LARGEST_FREE_QUOTA),
                "turn on billing for the key's project",
            )
        return None


def _thinking_choices(options: Options) -> list[Json]:
    """What to ask for, best first."""
    shown: Json = {"includeThoughts": True} if options.wants_thoughts else {}
    level = options.thinking.lower()
    if not level:
        return [shown]
    budget = [{**shown, "thinkingBudget": BUDGETS[level]}] if level in BUDGETS else []
    return [{**shown, "thinkingLevel": level.upper()}, *budget, shown]


class _Reading:
    """A reply so far, over all of its continuations."""

    def __init__(self, on_text: OnText) -> None:
        self.parts = Parts(on_text)
        self.finish = self.token = ""
        self.counts: Json = {}
        self.usage = Usage()
        self.grounding: Json | None = None

    def read(self, event: Json) -> None:
        self.counts.update(event.get("usageMetadata") or ())
        if not (candidates := event.get("candidates")):
            self.finish = (event.get("promptFeedback") or {}).get("blockReason") or self.finish
            return
        candidate = candidates[0]
        for part in (candidate.get("content") or {}).get("parts") or ():
            thought = bool(part.get("thought"))
            if "text" in part:
                self.parts.text(part["text"], thought)
            elif part.keys() - {"thought", "thoughtSignature"}:
                if call := part.get("functionCall"):
                    call.update(name=call["name"], args=dict(call.get("args") or {}))
                self.parts.add(part)
                continue
            if signature := part.get("thoughtSignature"):
                self.parts.mark({"thoughtSignature": signature}, thought)
        self.finish = candidate.get("finishReason") or self.finish
        self.token = candidate.get("continuationToken") or self.token
        if grounding := candidate.get("groundingMetadata"):
            self.grounding = {**(self.grounding or {}), **grounding}


def _usage(counts: Json) -> Usage:
    def count(name: str) -> int:
        return counts.get(f"{name}TokenCount") or 0

    modalities: dict[str, int] = {}
    for name in ("prompt", "toolUsePrompt", "candidates"):
        for detail in counts.get(f"{name}TokensDetails") or ():
            kind = detail.get("modality", "TEXT")
            modalities[kind] = modalities.get(kind, 0) + detail.get("tokenCount", 0)
    return Usage(
        count("prompt") + count("toolUsePrompt"),
        count("candidates") + count("thoughts"),
        count("cachedContent"),
        count("thoughts"),
        modalities,
    )
