"""What a turn is asked, and how that is put to the model."""

import base64
from dataclasses import dataclass
from typing import Any, Protocol

from ..errors import LimitError, UsageError
from ..interrupts import held
from ..models.wire import Json
from ..values.content import Content, Media

MAX_PROMPT_CHARS = 4_000_000
MAX_ATTACHED_BYTES = 70 * 2**20  # base64 makes this the 100 MB that Gemini takes


class Expected(Protocol):
    """The type of a turn's result."""

    @property
    def schema(self) -> Json: ...

    def validate(self, value: Any) -> Any: ...


@dataclass(frozen=True)
class Prompt:
    text: str
    attachments: tuple[tuple[str, Content], ...] = ()  # each with its label
    result: Expected | None = None
    whole: bool = False  # code will use the answer, so one that was cut short is an error
    context: str = ""  # what the model should know; replay goes by `facts` instead
    facts: frozenset[bytes] = frozenset()
    cell: str = ""
    place: str = ""  # tells apart equal prompts in different cells, where there is a choice
    occurrence: int = 0  # tells apart equal prompts in one place

    def __post_init__(self) -> None:
        if not self.text.strip() and not self.attachments:
            raise UsageError("The prompt is empty. Write what you want the agent to do.")
        length = len(self.text) + sum(len(content.text) for _, content in self.attachments)
        if length > MAX_PROMPT_CHARS:
            raise LimitError(
                f"The prompt has {length:,} characters, and the limit is {MAX_PROMPT_CHARS:,}. "
                "Put the text in a variable or a file, and name that."
            )
        size = sum(len(media.data) for _, content in self.attachments for media in content.media)
        if size > MAX_ATTACHED_BYTES:
            raise LimitError(
                f"The attachments come to {size / 2**20:.0f} MB, and the limit is "
                f"{MAX_ATTACHED_BYTES // 2**20} MB. Attach fewer or smaller files."
            )

    def question(self) -> list[Json]:
        """The parts that the user gave."""
        parts: list[Json] = []
        for label, content in self.attachments:
            parts.append({"text": f"<attached name={label!r}>\n{content.text}\n</attached>\n"})
            parts += map(media_part, content.media)
        return parts + [{"text": self.text}] * bool(self.text.strip())

    def parts(self) -> list[Json]:
        return [{"text": self.context + "\n\n"}] * bool(self.context) + self.question()


def media_part(media: Media) -> Json:
    data = base64.b64encode(media.data).decode()
    return {"inlineData": {"mimeType": media.mime_type, "data": data}}


@held()
def expected(returns: Any) -> Expected | None:
    """The result for a type. Text needs no tool to carry it."""
    if returns is None or returns is str:
        return None
    from ..values.result_types import ResultType

    return ResultType(returns)
