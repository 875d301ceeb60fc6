"""The services that a model's prefix names, each with its variables and its usual address."""

from dataclasses import dataclass


@dataclass(frozen=True)
class KnownService:
    title: str
    url: str  # empty if the user must give it
    key_variables: tuple[str, ...]
    url_variable: str
    adapter: str = ""  # pydantic-ai's name for it; empty for a plain OpenAI-compatible server
    extra: str = ""  # ours, where it needs a client library of its own
    library: str = ""
    api_path: str = ""  # what that library adds to the address
    key_header: str = "Authorization"
    needs_key: bool = True


def _usual(prefix: str, title: str, url: str, **rest: object) -> tuple[str, KnownService]:
    """One whose variables are named after its prefix, and that pydantic-ai knows by it."""
    usual = {
        "key_variables": (f"{prefix.upper()}_API_KEY",),
        "url_variable": f"{prefix.upper()}_BASE_URL",
        "adapter": prefix,
    }
    return prefix, KnownService(title, url, **(usual | rest))  # type: ignore[arg-type]


GEMINI = KnownService("Gemini", "", ("GEMINI_API_KEY", "GOOGLE_API_KEY"), "GOOGLE_GEMINI_BASE_URL")

SERVICES = dict(
    [
        _usual("openai", "OpenAI", "https://api.openai.com/v1"),
        _usual(
            "anthropic",
            "Anthropic",
            "https://api.anthropic.com",
            extra="anthropic",
            library="anthropic",
            api_path="/v1",
            key_header="x-api-key",
        ),
        _usual(
            "azure",
            "Azure OpenAI",
            "",
            key_variables=("AZURE_OPENAI_API_KEY",),
            url_variable="AZURE_OPENAI_ENDPOINT",
            key_header="api-key",
        ),
        _usual("ollama", "Ollama", "http://localhost:11434/v1", needs_key=False),
        _usual("openrouter", "OpenRouter", "https://openrouter.ai/api/v1"),
        _usual("deepseek", "DeepSeek", "https://api.deepseek.com"),
        _usual(
            "groq",
            "Groq",
            "https://api.groq.com",
            extra="groq",
            library="groq",
            api_path="/openai/v1",
        ),
        _usual(
            "mistral",
            "Mistral",
            "https://api.mistral.ai",
            extra="mistral",
            library="mistralai",
            api_path="/v1",
        ),
        _usual(
            "alibaba",
            "Alibaba Cloud",
            "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
            key_variables=("ALIBABA_API_KEY", "DASHSCOPE_API_KEY"),
        ),
        _usual("cerebras", "Cerebras", "https://api.cerebras.ai/v1"),
        _usual("fireworks", "Fireworks", "https://api.fireworks.ai/inference/v1"),
        _usual(
            "huggingface",
            "Hugging Face",
            "https://router.huggingface.co/v1",
            key_variables=("HF_TOKEN",),
            adapter="",
        ),
        _usual("litellm", "LiteLLM", "", needs_key=False),
        _usual("lmstudio", "LM Studio", "http://localhost:1234/v1", adapter="", needs_key=False),
        _usual("moonshotai", "Moonshot AI", "https://api.moonshot.ai/v1"),
        _usual("nebius", "Nebius", "https://api.studio.nebius.com/v1"),
        _usual("ovhcloud", "OVHcloud", "https://oai.endpoints.kepler.ai.cloud.ovh.net/v1"),
        _usual("sambanova", "SambaNova", "https://api.sambanova.ai/v1"),
        _usual("together", "Together AI", "https://api.together.xyz/v1"),
        _usual(
            "vercel",
            "Vercel AI Gateway",
            "https://ai-gateway.vercel.sh/v1",
            key_variables=("VERCEL_AI_GATEWAY_API_KEY", "AI_GATEWAY_API_KEY"),
        ),
        _usual("vllm", "vLLM", "", needs_key=False),
        _usual("xai", "xAI", "https://api.x.ai/v1", adapter=""),
        _usual("zai", "Z.AI", "https://api.z.ai/api/paas/v4"),
    ]
)


def service_of(model: str) -> KnownService:
    """A name without a known prefix is Gemini's."""
    prefix, colon, _ = model.partition(":")
    return SERVICES.get(prefix, GEMINI) if colon else GEMINI
