"""What a value becomes on its way to a model: text, and files to look at."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Media:
    """An image, a PDF, a sound or a video."""

    mime_type: str
    data: bytes

    def __repr__(self) -> str:
        return f"<{self.mime_type}, {len(self.data):,} bytes>"


@dataclass(frozen=True)
class Content:
    text: str = ""
    media: tuple[Media, ...] = ()
    for_user: str | None = None  # what the call's fold shows, where `text` is worded for the model


def shorten(text: str, limit: int) -> str:
    """Keep the start and the end of a long text, and say how much is missing."""
    if len(text) <= limit:
        return text
    head = limit * 2 // 3
    tail = len(text) - (limit - head)
    return f"{text[:head]}\n[… {tail - head:,} characters left out …]\n{text[tail:]}"
