"""Sees whether a hosted model that was chosen on the card can be used, and what else is offered."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from ...errors import AccessError, AgentError, SetupError, UsageError
from ...models import keys
from ...models.connection_check import check_answer, offered
from ...models.providers.known_services import SERVICES
from ...models.service import Services
from ...models.wire import Provider
from ...remedies import CheckAddress
from ...settings import DEFAULT_MODEL, Settings
from .choices import Choice, Feedback, address_of


@dataclass(frozen=True)
class Checked:
    settings: dict[str, str]  # those that the choice comes to
    provider: Provider


async def check(choice: Choice, services: Services, settings: Settings) -> Checked | Feedback:
    if not (choice.key.isascii() and choice.key.isprintable()) or " " in choice.key:
        raise UsageError("That holds characters that no key has. Copy the key alone.")
    attempt = _Attempt(choice, services, settings)
    if choice.kind == "gemini":
        return await attempt.on_gemini()
    return await attempt.on_service()


def is_at_typed_address(choice: Choice) -> bool:
    """A service whose address is typed on the card is used as any OpenAI-compatible server is."""
    service = SERVICES.get(choice.kind)
    return choice.kind == "server" or bool(service and not address_of(service))


class _Attempt:
    def __init__(self, choice: Choice, services: Services, settings: Settings) -> None:
        self._choice, self._services, self._settings = choice, services, settings
        self._prefix = "openai:" if is_at_typed_address(choice) else f"{choice.kind}:"
        self._name = choice.model.removeprefix(self._prefix)

    async def on_gemini(self) -> Checked | Feedback:
        """A free key has few requests a day, so none is spent here."""
        name = self._name.removeprefix("models/")
        if ":" in name:
            raise UsageError(f"{name} is not one of Gemini's models. Choose its service above.")
        checked = self._connect({"model": name or DEFAULT_MODEL})
        names = tuple(await offered(checked.provider))
        if name in (*names, DEFAULT_MODEL, self._settings.model):
            return checked
        return Feedback(f"Gemini lists no model {name}. Choose one." if name else "", names)

    async def on_service(self) -> Checked | Feedback:
        addresses, names = await self._look_for_models()
        name = self._name or (names[0] if len(names) == 1 else "")
        if not name and not names:
            raise SetupError(
                "No list of models was found there. Check the address, or name a model."
            )
        if not name:
            return Feedback(models=names)
        failures = []
        for address in addresses:
            checked = self._at(address, name)
            try:
                await check_answer(checked.provider)  # some servers list models whatever the key
                return checked
            except AgentError as error:
                if not _is_not_there(error):
                    raise
                failures.append(error)
        if names and name not in names:
            return Feedback(f"The server has no model {name}. Choose one.", names)
        raise failures[0]

    async def _look_for_models(self) -> tuple[list[str], tuple[str, ...]]:
        """The address that lists models, and those. If none does, all that may be meant."""
        addresses = _addresses(self._choice) if is_at_typed_address(self._choice) else [""]
        if self._choice.kind == "azure":  # it lists what could be deployed, and not what has been
            if not self._name:
                raise UsageError("Give the name of your deployment.")
            return addresses, ()
        for address in addresses:
            try:
                listed = await offered(self._at(address, self._name or "any").provider)
            except AgentError as error:
                # A key may be allowed to ask a model, and not to list them.
                if not _is_not_there(error) and not (self._name and isinstance(error, AccessError)):
                    raise
            else:
                if listed:
                    return [address], tuple(sorted(n.removeprefix(self._prefix) for n in listed))
        return addresses, ()

    def _at(self, address: str, name: str) -> Checked:
        chosen = {"model": f"{self._prefix}{name}"}
        if self._prefix == "openai:":
            chosen["openai_base_url"] = address
        return self._connect(chosen)

    def _connect(self, chosen: dict[str, str]) -> Checked:
        """With no key typed, it has the key that it would have later, which is only its own."""
        candidate = Settings(self._settings)
        candidate.update(chosen, keys.ORIGIN)
        if self._choice.key:
            return Checked(chosen, self._services.with_key(candidate, self._choice.key))
        if self._services.lacks(candidate):
            raise UsageError("Paste a key first.")
        return Checked(chosen, self._services.provider(candidate.model, candidate))


def _addresses(choice: Choice) -> list[str]:
    """What a typed address may stand for. People leave out `/v1`, or paste a request's path."""
    if not choice.server:
        raise UsageError("Give the server's address, such as http://localhost:11434/v1.")
    try:
        parts = urlsplit(choice.server)
    except ValueError:
        return [choice.server]  # which is refused with the reason
    path = parts.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/models")
    if path.endswith("/v1"):
        paths = [path]
    elif choice.kind == "azure":
        paths = [f"{path.removesuffix('/openai')}/openai/v1"]
    else:
        paths = [path, f"{path}/v1"]
    return [parts._replace(path=each).geturl() for each in paths]


def _is_not_there(error: AgentError) -> bool:
    """Whether the server has answered, but has no such path or model."""
    doubts_address = any(isinstance(remedy, CheckAddress) for remedy in error.remedies)
    return isinstance(error, AccessError) and doubts_address
