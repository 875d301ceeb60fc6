"""Chooses the provider for a model's name, from the environment alone."""

import re
from collections.abc import Mapping

from ...errors import SetupError, UsageError
from ..wire import Provider
from .connections import Http
from .http import Service

__all__ = ["Http", "connect"]

OPENAI_URL = "https://api.openai.com/v1"


def connect(name: str, env: Mapping[str, str], http: Http, openai_api: str = "auto") -> Provider:
    """The provider for `name`. Nothing is sent until it is used."""
    env = {variable: value.strip() for variable, value in env.items()}
    if re.fullmatch(r"openai:\S+", name):
        return _openai(name, env, http, openai_api)
    if not re.fullmatch(r"(models/)?[A-Za-z0-9][A-Za-z0-9._@-]*", name) or name == "openai":
        raise UsageError(
            f"{name!r} is not a model's name. Write a Gemini model such as gemini-3.8-flash, "
            "openai:NAME for an OpenAI-compatible server, or local."
        )
    from .gemini import Gemini
    from .google import google_endpoint

    return Gemini(name, google_endpoint(env, http), {})


def _openai(name: str, env: Mapping[str, str], http: Http, api: str) -> Provider:
    if api not in ("auto", "chat", "responses"):
        raise UsageError(f"openai_api cannot be {api!r}. Choose auto, chat or responses.")
    url, key = env.get("OPENAI_BASE_URL") or OPENAI_URL, env.get("OPENAI_API_KEY", "")
    official = Service(http, url, name, "OPENAI_API_KEY", "OPENAI_BASE_URL").is_at("api.openai.com")
    if official and not key:
        raise SetupError(
            f"{name} needs a key. Set OPENAI_API_KEY, or set OPENAI_BASE_URL to your own server "
            "(for Ollama, http://localhost:11434/v1)."
        )
    model = name.removeprefix("openai:")
    if api == "responses" or (api == "auto" and official):
        from .openai_responses import OpenAIResponses

        return OpenAIResponses(name, model, url, key, http)
    from .openai_chat import OpenAIChat

    return OpenAIChat(name, model, url, key, http)
