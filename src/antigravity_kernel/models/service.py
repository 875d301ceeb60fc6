"""From a model's name to its provider, with the keys that it needs."""

import os
from pathlib import Path
from typing import Literal

from ..errors import AgentError
from ..settings import DEFAULT_MODEL, Settings
from ..values.secrets.redaction import Secrets
from .keys import ORIGIN, recall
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

    def __init__(self, store: Path, secrets: Secrets) -> None:
        self.folder = store / "models"
        self.keys: dict[str, str] = {}  # given on the set-up card in this process, by address
        self._store = store
        self._secrets = secrets
        self._http = Http()
        self._providers: dict[object, Provider] = {}

    def provider(self, model: str, settings: Settings) -> Provider:
        if is_local(model):
            return self._local(model, settings)
        environment = _environment(settings)
        if (key := self._card_key(model, settings, environment)) is not None:
            environment = _with_key(environment, model, key)
        return self._hosted(model, environment, settings)

    def with_key(self, settings: Settings, key: str) -> Provider:
        """The hosted model of these settings, with this key and no other."""
        environment = _with_key(_environment(settings), settings.model, key)
        return self._hosted(settings.model, environment, settings)

    def lacks(self, settings: Settings) -> bool:
        """Whether a key or a download is all that keeps the model from being asked."""
        model = settings.model
        if is_local(model):
            from .local.files import absent

            return absent(model, self.folder) is not None
        try:
            self.provider(model, settings)
        except AgentError:
            return bool(self._address(model, _environment(settings)))
        return False

    def gemini_address(self, settings: Settings) -> str:
        return self._address(DEFAULT_MODEL, _environment(settings))

    def _card_key(self, model: str, settings: Settings, environment: dict[str, str]) -> str | None:
        """A key from the card goes only to its own server, and a server from it gets no other."""
        saved = recall(self._store).keys
        card_server = not is_gemini(model) and settings.origin("openai_base_url") == ORIGIN
        if not (self.keys or saved or card_server):
            return None
        address = self._address(model, environment)
        if address in self.keys:
            return self.keys[address]
        variables = _environment(Settings())
        has_key = any(variables.get(name, "").strip() for name in _key_variables(model))
        if has_key and address == self._address(model, variables):
            return None
        return saved.get(address, "" if card_server else None)

    def _address(self, model: str, environment: dict[str, str]) -> str:
        """Where requests would go if there were a key. Empty if something else is wrong."""
        try:
            return connect(model, _with_key(environment, model, "any"), self._http).address
        except AgentError:
            return ""

    def _hosted(self, model: str, environment: dict[str, str], settings: Settings) -> Provider:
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


def _environment(settings: Settings) -> dict[str, str]:
    """The variables that choose a server and sign in to it, as they are now."""
    found = {name: os.environ[name] for name in list(os.environ) if name.startswith(_PREFIXES)}
    servers = {
        "GOOGLE_GEMINI_BASE_URL": settings.gemini_base_url,
        "OPENAI_BASE_URL": settings.openai_base_url,
    }
    return found | {name: url for name, url in servers.items() if url}


def _key_variables(model: str) -> tuple[str, ...]:
    return KEY_VARIABLES[:2] if is_gemini(model) else KEY_VARIABLES[2:]


def _with_key(environment: dict[str, str], model: str, key: str) -> dict[str, str]:
    first, *others = _key_variables(model)
    return environment | dict.fromkeys(others, "") | {first: key}
