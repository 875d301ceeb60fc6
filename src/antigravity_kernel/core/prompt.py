"""What a turn is asked, and how that is put to the model."""

import base64
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from ..errors import LimitError, UsageError
from ..models.wire import Json
from ..system.interrupts import held
from ..values.content import Content, Media

MAX_PROMPT_CHARS = 4_000_000
MAX_ATTACHED_BYTES = 70 * 2**20  # base64 makes this the 100 MB that Gemini takes

Attachment = tuple[str, Content]  # with its label


class Expected(Protocol):
    """The type of a turn's result."""

    @property
    def schema(self) -> Json: ...

    def validate(self, value: Any) -> Any: ...


@runtime_checkable
class ExpectedObject(Expected, Protocol):
    """A type that a variable's object can be checked against."""

    name: str
    has_json_form: bool

    def validate_object(self, value: Any, variable: str) -> Any: ...


@dataclass(frozen=True)
class Prompt:
    text: str
    attachments: tuple[Attachment, ...] = ()
    result: Expected | None = None
    whole: bool = False  # code will use the answer, so one that was cut short is an error
    context: str = ""  # what the model should know

    def __post_init__(self) -> None:
        gather(self.text, self.attachments)
        if not self.text.strip() and not self.attachments:
            raise UsageError("The prompt is empty. Write what you want the agent to do.")

    def question(self) -> list[Json]:
        """The parts that the user gave."""
        parts: list[Json] = []
        for label, content in self.attachments:
            parts.append({"text": f"<attached name={label!r}>\n{content.text}\n</attached>\n"})
            parts += map(media_part, content.media)
        if self.text.strip():
            parts.append({"text": self.text})
        return parts

    def parts(self) -> list[Json]:
        if self.context:
            return [{"text": self.context + "\n\n"}, *self.question()]
        return self.question()


def gather(text: str, attachments: Iterable[Attachment]) -> tuple[Attachment, ...]:
    """A prompt's attachments. Once a limit is passed, no more of them is read."""
    gathered: list[Attachment] = []
    remaining, length, size = iter(attachments), len(text), 0
    while length <= MAX_PROMPT_CHARS and size <= MAX_ATTACHED_BYTES:
        if (each := next(remaining, None)) is None:
            return tuple(gathered)
        gathered.append(each)
        length += len(each[1].text)
        size += sum(len(media.data) for media in each[1].media)
    if length > MAX_PROMPT_CHARS:
        raise LimitError(
            f"The prompt is over the limit of {MAX_PROMPT_CHARS:,} characters. "
            "Put the text in a variable or a file, and name that."
        )
    raise LimitError(
        f"The attachments are over the limit of {MAX_ATTACHED_BYTES // 2**20} MB. "
        "Attach fewer or smaller files."
    )


def media_part(media: Media) -> Json:
    data = base64.b64encode(media.data).decode()
    return {"inlineData": {"mimeType": media.mime_type, "data": data}}


@held()
def expected(returns: Any, any_class: bool = False) -> Expected | None:
    """The result for a type. Text needs no tool to carry it, and `any_class` needs a notebook."""
    if returns is None or returns is str:
        return None
    from ..values.schemas.result_types import ResultType

    return ResultType(returns, any_class)
