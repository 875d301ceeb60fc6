"""What an OpenAI-compatible server tells of its models. Only the server's own address is asked."""

import re
from collections.abc import Mapping

from ...errors import ModelError
from ..wire import Json, ModelFacts
from .http import Service

# Where OpenRouter, vLLM, Groq, Mistral, Anthropic and llama.cpp state a model's window.
WINDOW_FIELDS = (
    "context_length",
    "max_model_len",
    "context_window",
    "max_context_length",
    "max_input_tokens",
    "n_ctx",
)
# Of Ollama on a machine with under 24 GiB of video memory, and of LM Studio.
SMALLEST_DEFAULT_WINDOW = 4096
LOADING_SECONDS = 300.0


class Catalogue:
    def __init__(self, service: Service, headers: Mapping[str, str], model: str, path: str) -> None:
        self._service, self._headers, self._model = service, headers, model
        self._path = path
        self._ids = (model, f"{model}:latest")

    async def entries(self) -> list[Json]:
        listing = await self._service.get(self._path, self._headers)
        return [m for m in listing.get("data") or () if isinstance(m, dict) and "id" in m]

    async def facts(self) -> ModelFacts:
        """Raises a `ModelError` if the server does not list its models."""
        entries = await self.entries()
        entry = next((entry for entry in entries if entry["id"] in self._ids), {})
        if not entry and len(entries) == 1 and entries[0].get("owned_by") == "llamacpp":
            entry = entries[0]  # llama.cpp serves its one model under any name
        if _is_ollamas(entry):
            return await self._ollama()
        about = {**(entry.get("meta") or {}), **entry}
        window = next(filter(None, (_count(about.get(field)) for field in WINDOW_FIELDS)), None)
        match entry.get("owned_by"):
            case "llamacpp":
                defaults = (await self._ask("props")).get("default_generation_settings") or {}
                window = _count(defaults.get("n_ctx")) or window
                return ModelFacts(window, _count(about.get("n_params")), self_hosted=True)
            case "organization_owner":
                return await self._lm_studio()
        return ModelFacts(window)

    async def _ollama(self) -> ModelFacts:
        about = await self._ask("api/show", {"model": self._model})
        info = about.get("model_info") or {}
        parameters = _count(info.get("general.parameter_count"))
        trained = _count(info.get(f"{info.get('general.architecture')}.context_length"))
        if about.get("remote_host") or self._service.is_at("ollama.com"):
            return ModelFacts(trained, parameters)
        window = await self._ollama_window()
        if window is None:
            # Only a loaded model has a window. A request with no prompt loads it, and does no more.
            await self._ask("api/generate", {"model": self._model}, LOADING_SECONDS)
            window = await self._ollama_window()
        abilities = about.get("capabilities")
        return ModelFacts(
            window or SMALLEST_DEFAULT_WINDOW,
            parameters,
            self_hosted=True,
            calls_tools=abilities is None or "tools" in abilities,
            provisional=window is None,
        )

    async def _ollama_window(self) -> int | None:
        for loaded in (await self._ask("api/ps")).get("models") or ():
            if loaded.get("name") in self._ids:
                return _count(loaded.get("context_length"))
        return None

    async def _lm_studio(self) -> ModelFacts:
        entries = (await self._ask("api/v0/models")).get("data") or ()
        about: Json = next((entry for entry in entries if entry.get("id") == self._model), {})
        window = _count(about.get("loaded_context_length"))
        # It tells a model's size only in its name, as in qwen3-4b or qwen3-30b-a3b.
        size = re.search(r"(?<![a-z\d.])(\d+(?:\.\d+)?)b\b", self._model.lower())
        return ModelFacts(
            window or SMALLEST_DEFAULT_WINDOW,
            int(float(size[1]) * 1e9) if size else None,
            self_hosted=True,
            provisional=window is None,
        )

    async def _ask(self, path: str, body: Json | None = None, timeout: float = 5) -> Json:
        """One of the server's own pages, which lie beside its `/v1`. Empty if it has none."""
        root = self._service.address.removeprefix(self._service.origin).removesuffix("/v1")
        try:
            return await self._service.get(f"{root}/{path}", self._headers, timeout, body)
        except ModelError:
            return {}


def _is_ollamas(entry: Json) -> bool:
    """Ollama gives a model's namespace as its owner, and ends every name with a tag."""
    owner, name = entry.get("owned_by"), str(entry.get("id"))
    return owner == "library" or (":" in name and f"/{owner}/" in f"/{name}")


def _count(value: object) -> int | None:
    return value if isinstance(value, int) and value > 0 else None
