"""Where a model is served, how to sign in, and which of pydantic-ai's adapters speaks to it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from urllib.parse import urlencode, urlsplit

from ....errors import SetupError
from ....remedies import Remedy, UseCommand
from ..connections import Http
from ..http import KEY_HEADERS, Service
from ..known_services import SERVICES, KnownService

ANTHROPIC_VERSION = "2023-06-01"


@dataclass(frozen=True)
class Route:
    name: str  # as the user writes it
    model: str  # as the server knows it
    service: Service
    headers: Mapping[str, str] = field(repr=False)
    adapter: str = ""  # pydantic-ai's name for the service; empty for an unknown server
    api: str = "auto"  # of OpenAI's two. "auto" starts with chat, and changes if the server asks
    listing: str = "models"  # the path of its list of models
    azure_version: str = ""


def route_for(
    name: str, env: Mapping[str, str], http: Http, openai_api: str, added: Mapping[str, str]
) -> Route:
    prefix, _, model = name.partition(":")
    known = SERVICES[prefix]
    if known.library and find_spec(known.library) is None:
        raise SetupError(
            f"{name} needs the extra `{known.extra}`, which is not installed.",
            f'in the antigravity-kernel folder, run: pip install ".[{known.extra}]"',
        )
    url = env.get(known.url_variable) or known.url
    if not url:
        raise SetupError(f"{name} needs the server's address.", f"set {known.url_variable}")
    variable = next(filter(env.get, known.key_variables), known.key_variables[0])
    service = Service(http, url, name, variable, known.url_variable, added)
    version = env.get("OPENAI_API_VERSION", "")
    if prefix != "azure" or service.address.endswith("/v1"):
        version = ""
    service = Service(
        http, _base_url(prefix, url, version), name, variable, known.url_variable, added
    )

    adapter = _adapter_at(service) if prefix == "openai" else known.adapter
    key, own_server = env.get(variable, ""), prefix == "openai" and adapter != "openai"
    signed_in = key or any(header.lower() in KEY_HEADERS for header in added)
    if known.needs_key and not (signed_in or own_server):
        remedies: list[Remedy] = [f"set {variable}", UseCommand("paste it", "setup")]
        if prefix == "openai":
            remedies.append("set OPENAI_BASE_URL to your own server")
        raise SetupError(f"{name} needs a key.", *remedies)

    api = openai_api if prefix in ("openai", "azure", "litellm", "vllm") else "auto"
    if api == "auto" and adapter == "openai":
        api = "responses"
    listing = f"{known.api_path}/models".lstrip("/")
    if version:
        listing = f"openai/models?{urlencode({'api-version': version})}"
    elif prefix == "anthropic":
        listing += "?limit=1000"
    return Route(name, model, service, _headers(known, key), adapter, api, listing, version)


def _base_url(prefix: str, url: str, azure_version: str) -> str:
    """The address in the form that the client library takes, whichever way it was written."""
    parts = urlsplit(url)
    path = parts.path.rstrip("/")
    if prefix == "azure" and not path.endswith("/v1"):
        path = path.removesuffix("/openai")
        if not azure_version:
            path += "/openai/v1"
    elif prefix in ("ollama", "lmstudio", "vllm") and not path:
        path = "/v1"
    return parts._replace(path=path.removesuffix(SERVICES[prefix].api_path)).geturl()


def _adapter_at(service: Service) -> str:
    """A known service that is reached through `openai:` is still spoken to in its own way."""
    for known in SERVICES.values():
        host = urlsplit(known.url).hostname
        if host and service.hosted and service.is_at(host) and not known.library:
            return known.adapter
    return ""


def _headers(known: KnownService, key: str) -> dict[str, str]:
    headers = {"anthropic-version": ANTHROPIC_VERSION} if known.adapter == "anthropic" else {}
    if key:
        headers[known.key_header] = f"Bearer {key}" if known.key_header == "Authorization" else key
    return headers
