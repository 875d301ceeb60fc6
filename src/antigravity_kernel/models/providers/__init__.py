"""Chooses the provider for a model's name, from the environment alone."""

import re
from collections.abc import Mapping

from ...errors import UsageError, unknown
from ..wire import Provider
from .connections import Http
from .known_services import SERVICES

__all__ = ["Http", "connect"]

_GEMINI_NAME = r"(models/)?[A-Za-z0-9][A-Za-z0-9._@-]*"


def connect(
    name: str,
    env: Mapping[str, str],
    http: Http,
    openai_api: str = "auto",
    headers: Mapping[str, str] | None = None,
) -> Provider:
    """The provider for `name`. Nothing is sent, and nothing heavy imported, until it is used."""
    env = {variable: value.strip() for variable, value in env.items()}
    if re.fullmatch(_GEMINI_NAME, name) and name not in SERVICES:
        from .gemini import Gemini
        from .google import google_endpoint

        return Gemini(name, google_endpoint(env, http), headers or {})
    if not (found := re.fullmatch(r"([\w-]+):(\S+)", name)):
        raise UsageError(
            f"{name!r} is not a model's name. Write a Gemini model such as gemini-3.8-flash, "
            "SERVICE:NAME as in anthropic:NAME or ollama:NAME, openai:NAME for any "
            "OpenAI-compatible server, or local."
        )
    prefix, model = found.groups()
    if prefix.startswith(("google", "gemini")):
        raise UsageError(f"A Gemini model needs no prefix. Write {model}.")
    if prefix not in SERVICES:
        raise UsageError(
            f"{unknown('service', prefix, SERVICES)} For any other that is OpenAI-compatible, "
            "write openai:NAME and set OPENAI_BASE_URL."
        )
    from .direct.provider import DirectModel
    from .direct.route import route_for

    return DirectModel(route_for(name, env, http, openai_api, headers or {}))
