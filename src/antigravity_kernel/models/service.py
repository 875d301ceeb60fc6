"""From a model's name to its provider, with the keys and headers that it may be sent."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from ..errors import AgentError, SetupError
from ..settings import SETTINGS, Settings
from ..system.environment import environment as process_environment
from ..values.secrets.redaction import Secrets
from . import folder_key
from .folder_key import FolderKey
from .keys import ORIGIN, recall
from .providers import Http, connect
from .providers.known_services import GEMINI, SERVICES, service_of
from .wire import Provider

_SERVICE_KEYS = [name for each in (GEMINI, *SERVICES.values()) for name in each.key_variables]
# Kept from commands, from a project's MCP servers and from the model.
KEY_VARIABLES = (*_SERVICE_KEYS, SETTINGS["headers"].variable)
_PREFIXES = ("GEMINI_", "GOOGLE_", "OPENAI_")


def is_local(model: str) -> bool:
    return model == "local" or model.startswith("local:")


def is_gemini(model: str) -> bool:
    return not is_local(model) and ":" not in model


class Services:
    """The providers in use. They are kept, since they hold connections, tokens and servers."""

    def __init__(self, store: Path, secrets: Secrets) -> None:
        self.folder = store / "models"
        self.keys: dict[str, str] = {}  # given on the set-up card in this process, by address
        self._folder_keys: dict[str, str] = {}  # from a `.env` file, by address
        self._host_keys: dict[str, str] = {}  # from the notebook's host, such as Colab, by address
        self._answers: dict[FolderKey, bool] = {}
        self._header_addresses: dict[int, str] = {}  # by when the headers were set
        self._told_of_headers: set[tuple[int, str]] = set()
        self._store = store
        self._secrets = secrets
        self._http = Http()
        self._providers: dict[object, Provider] = {}

    def provider(self, model: str, settings: Settings) -> Provider:
        self.hide_headers(settings)
        if is_local(model):
            return self._local(model, settings)
        environment = _environment(model, settings)
        key = self._card_key(model, settings, environment)
        found = self._host_keys | self._folder_keys
        if key is None and found and not _has_key(model, environment):
            key = found.get(self.address(model, settings))
        if key is not None:
            environment = _with_key(environment, model, key)
        return self._hosted(model, environment, settings)

    def with_key(self, settings: Settings, key: str) -> Provider:
        """The hosted model of these settings, with this key and no other."""
        environment = _with_key(_environment(settings.model, settings), settings.model, key)
        return self._hosted(settings.model, environment, settings)

    def warm_up(self, settings: Settings) -> None:
        """Import what the model's first request would. Nothing is sent."""
        try:
            provider = self.provider(settings.model, settings)
        except SetupError:  # the key may yet come from the card
            provider = self.with_key(settings, "any")
        if load := getattr(provider, "load", None):
            load()

    def lacks(self, settings: Settings) -> bool:
        """Whether a key or a download is all that keeps the model from being asked."""
        model = settings.model
        if is_local(model):
            from .local.files import absent

            return absent(model, self.folder) is not None
        try:
            self.provider(model, settings)
        except AgentError:
            return bool(self.address(model, settings))
        return False

    def address(self, model: str, settings: Settings) -> str:
        """Where a hosted model's requests would go, given a key. Empty if more is wrong."""
        if is_local(model):
            return ""
        environment = _with_key(_environment(model, settings), model, "any")
        try:
            return connect(model, environment, self._http).address
        except AgentError:
            return ""

    def look_for_key(self, folder: Path, settings: Settings) -> FolderKey | None:
        """Use the key in the folder's `.env` if it was allowed. Returns one that is yet to be.

        It counts only for a model that has no key from a variable or from the card.
        """
        model = settings.model
        if is_local(model) or not os.path.isfile(folder / folder_key.FILE):
            return None
        environment, address = _environment(model, settings), self.address(model, settings)
        self._folder_keys.pop(address, None)
        if not address or _has_key(model, environment):
            return None
        if self._card_key(model, settings, environment) is not None:
            return None
        if is_gemini(model) and not self.lacks(settings):  # it signs in to Google Cloud
            return None
        if not (found := folder_key.find(folder, service_of(model), address)):
            return None
        self._secrets.add(found.variable, found.key)
        allowed = self._answers.get(found, found.allowed(self._store))
        if allowed:
            self._folder_keys[address] = found.key
        return found if allowed is None else None

    def answer_for(self, found: FolderKey, allowed: bool) -> None:
        self._answers[found] = allowed
        found.record(self._store, allowed)
        if allowed:
            self._folder_keys[found.address] = found.key

    def use_host_key(self, settings: Settings, name: str, key: str) -> None:
        """A key that the notebook's host keeps for the user. It is never stored."""
        self._secrets.add(name, key)
        self._host_keys[self.address(settings.model, settings)] = key

    def forget_keys(self) -> None:
        for kept in (self.keys, self._folder_keys, self._host_keys, self._answers):
            kept.clear()
        folder_key.forget_answers(self._store)

    def hide_headers(self, settings: Settings) -> None:
        for name, value in settings.headers.items():
            self._secrets.add(name, value.removeprefix("Bearer ").removeprefix("Basic "))

    def withheld_headers(self, provider: Provider, settings: Settings) -> str:
        """Says once that the user's headers are not sent to this service."""
        case = (settings.changed_at("headers"), provider.address)
        if not settings.headers or case in self._told_of_headers or is_local(provider.name):
            return ""
        self._told_of_headers.add(case)
        if self._headers(provider.name, settings):
            return ""
        return (
            f"Your headers were set for another service, so {provider.address} is not sent them. "
            "If they are meant for it, set them again."
        )

    def _headers(self, model: str, settings: Settings) -> Mapping[str, str]:
        """They belong to the service of the model that was chosen with them, and stay with it."""
        if not settings.headers:
            return {}
        holder, when = settings.holder("headers"), settings.changed_at("headers")
        own = self._header_addresses.get(when) or self.address(holder.model, holder)
        if not own or own != self.address(model, settings):
            return {}
        self._header_addresses[when] = own
        return settings.headers

    def _card_key(self, model: str, settings: Settings, environment: dict[str, str]) -> str | None:
        """A key from the card goes only to its own server, and a server from it gets no other."""
        saved = recall(self._store).keys
        card_server = model.startswith("openai:") and settings.origin("openai_base_url") == ORIGIN
        if not (self.keys or saved or card_server):
            return None
        address = self.address(model, settings)
        if address in self.keys:
            return self.keys[address]
        if _has_key(model, environment) and address == self.address(model, Settings()):
            return None
        return saved.get(address, "" if card_server else None)

    def _hosted(self, model: str, environment: dict[str, str], settings: Settings) -> Provider:
        api, headers = settings.openai_api, self._headers(model, settings)
        identity = (model, api, frozenset(environment.items()), frozenset(headers.items()))
        if identity not in self._providers:
            for name in _SERVICE_KEYS:
                if key := environment.get(name):
                    self._secrets.add(name, key)
            self._providers[identity] = connect(model, environment, self._http, api, headers)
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


def _environment(model: str, settings: Settings) -> dict[str, str]:
    """The variables that choose a server and sign in to it, as they are now."""
    wanted = {*_SERVICE_KEYS, service_of(model).url_variable}
    found = {
        name: value
        for name, value in process_environment().items()
        if name in wanted or name.startswith(_PREFIXES)
    }
    servers = {
        "GOOGLE_GEMINI_BASE_URL": settings.gemini_base_url,
        "OPENAI_BASE_URL": settings.openai_base_url,
    }
    return found | {name: url for name, url in servers.items() if url}


def _has_key(model: str, environment: dict[str, str]) -> bool:
    return any(environment.get(name, "").strip() for name in service_of(model).key_variables)


def _with_key(environment: dict[str, str], model: str, key: str) -> dict[str, str]:
    first, *others = service_of(model).key_variables
    return environment | dict.fromkeys(others, "") | {first: key}
