"""What goes to a model and what comes back. Requests and parts are in Gemini's wire format."""

from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

Json = dict[str, Any]


def parts_of(contents: Iterable[Json]) -> Iterator[Json]:
    return (part for content in contents for part in content["parts"])


@dataclass(frozen=True)
class Usage:
    """Token counts. `input` includes `cached`, and `output` includes `thoughts`."""

    input: int = 0
    output: int = 0
    cached: int = 0
    thoughts: int = 0
    modalities: Mapping[str, int] = field(default_factory=dict)
    dollars: float = 0.0  # at list prices; 0 where those are not known

    @property
    def total(self) -> int:
        return self.input + self.output

    def __add__(self, other: "Usage") -> "Usage":
        kinds = {**self.modalities, **other.modalities}
        return Usage(
            self.input + other.input,
            self.output + other.output,
            self.cached + other.cached,
            self.thoughts + other.thoughts,
            {k: self.modalities.get(k, 0) + other.modalities.get(k, 0) for k in kinds},
            self.dollars + other.dollars,
        )


@dataclass(frozen=True)
class Reply:
    """One whole reply. `finish` is a Gemini finish reason, or a prompt's block reason."""

    parts: tuple[Json, ...]
    finish: str = "STOP"
    usage: Usage = field(default_factory=Usage)
    grounding: Json | None = None
    warning: str = ""
    revised: bool = False  # the text that was streamed is not that of `parts`, and must be replaced
    input_cut: bool = False  # the server left out a part of the request, and answered the rest

    @property
    def text(self) -> str:
        return "".join(p.get("text", "") for p in self.parts if not p.get("thought"))

    @property
    def calls(self) -> list[Json]:
        return [p["functionCall"] for p in self.parts if "functionCall" in p]


@dataclass(frozen=True)
class Options:
    """How to generate. An empty value leaves the choice to the service."""

    thinking: str = ""
    wants_thoughts: bool = True  # False where nobody would see them
    service_tier: str = ""
    max_output_tokens: int = 0
    timeout: float = 300.0
    stop: tuple[str, ...] = ()  # the reply ends before the first of these, and leaves it out
    temperature: float | None = None
    seed: int | None = None
    # Hears each piece of a call's JSON as it is written, with the tool's name beside the first.
    on_draft: Callable[[str, str], None] = field(default=lambda piece, name: None, compare=False)


@dataclass(frozen=True)
class ModelFacts:
    """What a service tells of a model. None is what it does not tell."""

    window: int | None = None  # in tokens: the one in force, which may be less than the model's
    parameters: int | None = None
    self_hosted: bool = False  # on Ollama, LM Studio, llama.cpp or `local`
    calls_tools: bool = True  # False if the server says that it refuses a request with tools
    structured_output: bool = False  # whether `generationConfig.responseJsonSchema` is obeyed
    provisional: bool = False  # the server could not tell yet, so asking again may give more


# Called with each piece of text as it arrives, and whether it is a thought.
OnText = Callable[[str, bool], None]


class Provider(Protocol):
    """One model on one service."""

    name: str  # as the user writes it: "gemini-3.8-flash", "openai:gpt-4o"
    address: str  # where requests go, with no credentials in it
    hosted: bool  # whether requests leave this machine

    async def generate(self, request: Json, options: Options, on_text: OnText) -> Reply:
        """Make one attempt. Raises a `ModelError`; the pipeline decides about retries."""

    def models(self) -> AsyncIterator[str]:
        """The names that this service offers, as the user would write them."""

    async def facts(self) -> ModelFacts:
        """Asked of the service once, and then remembered. This may load a self-hosted model."""
