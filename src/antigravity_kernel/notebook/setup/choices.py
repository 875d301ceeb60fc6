"""What the set-up card offers, in the words that its widgets and its typed form share."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ...core.runtime import what_leaves
from ...models.providers.known_services import GEMINI, SERVICES, KnownService
from ...models.service import Services, is_gemini, is_local
from ...settings import DEFAULT_MODEL, Settings
from ...system.environment import environment

TITLE = "Choose a model"
KEY_PAGE = "https://aistudio.google.com/apikey"
REMEMBER = "Remember on this machine, in a file that only you can read"
ANOTHER_SERVICE = "Another service"
KEEPS_KEY = "Empty keeps the key that is set"

_MODEL = "Model (empty lists them)"
_OPTIONAL_KEY = "Key, if it needs one"


@dataclass(frozen=True)
class Offer:
    title: str
    privacy: str  # what leaves the machine with this choice
    asks: dict[str, str]  # the fields of a `Choice` that it needs, each with its hint


@dataclass(frozen=True)
class Choice:
    kind: str  # "gemini", "server", "local", or the prefix of a known service
    model: str = ""
    server: str = ""
    key: str = field(default="", repr=False)
    remember: bool = False


@dataclass(frozen=True)
class Menu:
    offers: dict[str, Offer]  # by kind
    present: Choice

    @property
    def services(self) -> dict[str, str]:
        """The kind of each known service, by its title."""
        titles = {self.offers[prefix].title: prefix for prefix in SERVICES}
        return dict(sorted(titles.items(), key=lambda entry: entry[0].lower()))


@dataclass(frozen=True)
class Feedback:
    """What came of the last choice: what was wrong with it, or the models to pick from."""

    problem: str = ""
    models: tuple[str, ...] = ()


class Unseen(Exception):
    """No page draws the card."""


class Cancelled(Exception):
    """The user has pressed Cancel while a choice was being checked."""


def menu_for(services: Services, settings: Settings, remembered_model: str) -> Menu:
    present = _present(settings, remember=settings.model == remembered_model)
    has_key = not is_local(settings.model) and not services.lacks(settings)

    def key_hint(kind: str, service: KnownService, hint: str) -> str:
        is_set = any(map(environment().get, service.key_variables))
        is_in_use = has_key and kind == present.kind and service.needs_key
        return f"{hint}. {KEEPS_KEY}" if is_set or is_in_use else hint

    gemini = services.address(DEFAULT_MODEL, settings)
    offers = {
        "gemini": Offer(
            "Gemini key",
            what_leaves(urlsplit(gemini).netloc, "aiplatform" not in gemini),
            {"key": key_hint("gemini", GEMINI, "Paste your Gemini API key"), "model": _MODEL},
        ),
        "server": Offer(
            "OpenAI-compatible server",
            what_leaves("that server", False),
            {
                "server": "Address, such as http://localhost:11434/v1",
                "model": _MODEL,
                "key": _OPTIONAL_KEY,
            },
        ),
        "local": Offer(
            "This machine",
            "No key is needed, and prompts and data stay on this machine. A small model is "
            "slower and makes more mistakes. You are asked before it is downloaded.",
            {"model": "Optional: a .litertlm file or Hub id, in place of Gemma"},
        ),
    }
    for prefix, service in SERVICES.items():
        hint = "Paste your API key" if service.needs_key else _OPTIONAL_KEY
        asks = {"key": key_hint(prefix, service, hint), "model": _MODEL}
        if prefix == "azure":
            asks["model"] = "Your deployment's name"
        host = urlsplit(address_of(service)).netloc.rpartition("@")[2]
        if not host:
            asks = {"server": f"Address of your {service.title} server", **asks}
        offers[prefix] = Offer(service.title, what_leaves(host or "that server", False), asks)
    return Menu(offers, present)


def address_of(service: KnownService) -> str:
    """Empty if the card has to ask for it."""
    return environment().get(service.url_variable, "").strip() or service.url


def _present(settings: Settings, remember: bool) -> Choice:
    prefix, _, name = settings.model.partition(":")
    if is_local(settings.model):
        return Choice("local", name)
    if is_gemini(settings.model):
        return Choice("gemini", settings.model, remember=remember)
    server = settings.openai_base_url or environment().get("OPENAI_BASE_URL", "")
    if prefix == "openai" and server:
        # The widgets' state may be saved, so an address that may hold a secret is not shown.
        is_plain = "@" not in server and "?" not in server
        return Choice("server", name, server if is_plain else "", remember=remember)
    if prefix in SERVICES:
        return Choice(prefix, name, remember=remember)
    return Choice("gemini", DEFAULT_MODEL)
