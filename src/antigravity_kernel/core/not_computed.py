"""The note on an answer's figures that no result, cell or prompt supports."""

from collections.abc import Iterable, Iterator

from ..models.pipeline import Dialogue
from ..models.wire import Json, parts_of
from ..values.figures.support import unsupported
from .events import Notice

_MOST_NAMED = 12


def note_on(answer: str, system: str, dialogue: Dialogue) -> Notice | None:
    """Earlier answers are no source, or a figure would be made good by repeating it."""
    history, turn = dialogue.history, dialogue.contents

    def sources() -> Iterator[str]:
        yield "\n".join([system, *_sources_in(turn)])
        yield "\n".join(_sources_in(history))

    figures = tuple(each.text for each in unsupported(answer, sources()) if not each.is_trivial)
    if not figures or _has_document([*history, *turn]):
        return None
    named = "; ".join(figures[:_MOST_NAMED]).replace("\\%", "%").replace("{,}", ",")
    if len(figures) > _MOST_NAMED:
        named += f" and {len(figures) - _MOST_NAMED:,} more"
    return Notice(f"Not computed, and in no result, cell or prompt: {named}", figures=figures)


def _sources_in(contents: Iterable[Json]) -> Iterator[str]:
    for content in contents:
        for part in content["parts"]:
            match part:
                case {"functionResponse": {"response": response}}:
                    yield from response.values()
                case {"functionCall": {"args": {"code": str(code)}}}:  # its thresholds and sizes
                    yield code
                case {"text": str(text)} if content["role"] == "user":
                    yield text


def _has_document(contents: Iterable[Json]) -> bool:
    """A PDF, a sound or a video may hold any figure. One that is read off a picture is a guess."""
    media = (part.get("inlineData") for part in parts_of(contents))
    return any(each and not each["mimeType"].startswith("image/") for each in media)
