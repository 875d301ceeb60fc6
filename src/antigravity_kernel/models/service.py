"""From a model's name to its provider, with the keys that it needs."""

import os
from pathlib import Path
from typing import Literal

from ..settings import Settings
from ..values.secrets import Secrets
from .providers import Http, connect
from .wire import Provider

KEY_VARIABLES = ("GEMINI_API_KEY", "GOOGLE_API_KEY", "OPENAI_API_KEY")
_PREFIXES = ("GEMINI_", "GOOGLE_", "OPENAI_")


def is_local(model: str) -> bool:
    return model == "local" or model.startswith("local:")


def is_gemini(model: str) -> bool:
    return not is_local(model) and not model.startswith("openai:")


class Services:
    """The providers in use. They are kept, since they hold connections, tokens and servers."""

    def __init__(self, folder: Path, secrets: Secrets) -> None:
        self.folder = folder
        self._secrets = secrets
        self._http = Http()
        self._providers: dict[object, Provider] = {}

    def environment(self, settings: Settings) -> dict[str, str]:
        """The variables that choose a server and sign in to it, as they are now."""
        found = {name: os.environ[name] for name in list(os.environ) if name.startswith(_PREFIXES)}
        servers = {
            "GOOGLE_GEMINI_BASE_URL": settings.gemini_base_url,
            "OPENAI_BASE_URL": settings.openai_base_url,
        }
        return found | {name: url for name, url in servers.items() if url}

    def provider(self, model: str, settings: Settings) -> Provider:
        if is_local(model):
            return self._local(model, settings)
        environment = self.environment(settings)
        identity = (model, settings.openai_api, frozenset(environment.items()))
        if identity not in self._providers:
            for name in KEY_VARIABLES:
                if key := environment.get(name):
                    self._secrets.add(name, key)
            self._providers[identity] = connect(model, environment, self._http, settings.openai_api)
        return self._providers[identity]

    def _local(self, model: str, settings: Settings) -> Provider:
        from .local import LocalModel

        identity = (model, settings.local_backend)
        if identity not in self._providers:
            backend: Literal["cpu", "gpu"] = "gpu" if settings.local_backend == "gpu" else "cpu"
            self._providers[identity] = LocalModel(model, self.folder, backend, self._http)
        return self._providers[identity]

    async def close(self) -> None:
        for provider in self._providers.values():
            if close := getattr(provider, "close", None):
                await close()
        self._providers.clear()
        await self._http.close()
