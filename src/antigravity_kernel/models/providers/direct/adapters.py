"""Builds pydantic-ai's model for a route, and the settings of a request to it."""

import warnings
from dataclasses import dataclass
from typing import Any

import httpx2
from pydantic_ai.models import Model, infer_model
from pydantic_ai.providers import infer_provider_class

from ...wire import Json, Options
from .route import Route
from .transport import http_client

_NO_KEY = "unused"  # the transport signs in
# These have ways of their own to ask for thinking, which pydantic-ai knows.
_OWN_THINKING = ("anthropic", "groq", "mistral", "openrouter", "cerebras", "zai")
# These may serve anything under any name.
_OWN_SERVERS = ("", "ollama", "vllm", "litellm")
# These cache a prompt only when asked.
_CACHING = ("anthropic", "openrouter")

# It warns of settings that a model lacks, in terms of its own API. We tell the user in ours.
warnings.filterwarnings("ignore", module=rf"pydantic_ai\.(models|profiles|direct)|{__package__}")


@dataclass(frozen=True)
class Adapter:
    route: Route
    model: Model
    responses: bool  # whether it speaks OpenAI's Responses API

    @property
    def source(self) -> str:
        """Marks what a reply wants sent back, so that no other model or API is sent it."""
        return f"{'responses' if self.responses else 'chat'} {self.route.name}"

    @property
    def known_service(self) -> bool:
        return self.route.adapter not in _OWN_SERVERS

    @property
    def structured_output(self) -> bool:
        return self.model.profile.get("supports_json_schema_output", False)

    def settings(self, request: Json, options: Options) -> Json:
        config, adapter = request.get("generationConfig") or {}, self.route.adapter
        settings = {
            "max_tokens": options.max_output_tokens or None,
            "temperature": config.get("temperature", options.temperature),
            "top_p": config.get("topP"),
            "seed": options.seed,
            "stop_sequences": list(options.stop) or None,
            "service_tier": options.service_tier.replace("standard", "default") or None,
        }
        if adapter in _OWN_THINKING:
            settings["thinking"] = options.thinking or None
        else:
            # pydantic-ai would leave it out for a model that it does not know. The server decides.
            settings["openai_reasoning_effort"] = options.thinking or None
        if adapter in _CACHING and request.get("tools"):
            settings["cache"] = True  # a turn with tools sends the same beginning again and again
        if self.responses:
            settings["openai_store"] = False
            if not adapter or self.model.profile.get("supports_thinking"):
                settings["openai_reasoning_summary"] = "auto"
        return {name: value for name, value in settings.items() if value is not None}


def build(route: Route, responses: bool) -> Adapter:
    provider = _provider(route)
    profile: Any = {}
    if route.adapter in _OWN_SERVERS:
        # The server is left to say what it refuses.
        profile = {
            "openai_chat_function_tools_require_reasoning_off": False,
            "openai_chat_streaming_repeats_usage_totals": True,
            "openai_supports_encrypted_reasoning_content": True,
            "openai_supports_phase": True,
        }
    kind = route.adapter if route.adapter not in ("", "openai") else "openai-chat"
    name = f"{'openai-responses' if responses else kind}:{route.model}"
    model_class: Any = type(infer_model(name, lambda _: provider))
    return Adapter(route, model_class(route.model, provider=provider, profile=profile), responses)


def _provider(route: Route) -> Any:
    url = route.service.address
    if not route.adapter:
        from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

        return OpenAICompatibleProvider("compatible", openai_client=_openai_client(route))
    provider_class: Any = infer_provider_class(route.adapter)
    if route.adapter == "groq":
        import httpx

        return provider_class(api_key=_NO_KEY, base_url=url, http_client=http_client(httpx))
    if route.adapter in ("anthropic", "mistral"):
        return provider_class(api_key=_NO_KEY, base_url=url, http_client=http_client(httpx2))
    return provider_class(openai_client=_openai_client(route))


def _openai_client(route: Route) -> Any:
    from openai import AsyncAzureOpenAI, AsyncOpenAI

    url, client = route.service.address, http_client(httpx2)
    if version := route.azure_version:
        return AsyncAzureOpenAI(
            azure_endpoint=url, api_version=version, api_key=_NO_KEY, http_client=client
        )
    return AsyncOpenAI(base_url=url, api_key=_NO_KEY, http_client=client)
