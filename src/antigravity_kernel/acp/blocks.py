"""A client's content blocks as a prompt."""

import base64
from collections.abc import Sequence

from acp import schema

from ..core.prompt import Prompt
from ..errors import UsageError
from ..values.attachments import attach
from ..values.content import Content

Block = (
    schema.TextContentBlock
    | schema.ImageContentBlock
    | schema.AudioContentBlock
    | schema.ResourceContentBlock
    | schema.EmbeddedResourceContentBlock
)


def prompt_of(blocks: Sequence[Block]) -> Prompt:
    """A mention stays where it stood in the sentence. A link is not read: the gate decides that."""
    text: list[str] = []
    attached: list[tuple[str, Content]] = []
    for block in blocks:
        match block:
            case schema.TextContentBlock():
                text.append(block.text)
            case schema.ResourceContentBlock():
                text.append(f"[{block.name}]({block.uri})")
            case schema.EmbeddedResourceContentBlock(resource=resource):
                text.append(f"<{resource.uri}>")
                if isinstance(resource, schema.TextResourceContents):
                    attached.append((resource.uri, Content(resource.text)))
                else:
                    attached.append((resource.uri, _decoded(resource.blob)))
            case _:
                content = _decoded(block.data)
                if not content.media:
                    raise UsageError(
                        f"The attached {block.type} is in no format that models take. "
                        "Use PNG or JPEG for a picture, and WAV or MP3 for a sound."
                    )
                attached.append((f"{block.type} {len(attached) + 1}", content))
    return Prompt(_joined(text), tuple(attached))


def _joined(pieces: Sequence[str]) -> str:
    joined: list[str] = []
    for piece in filter(None, pieces):
        touching = joined and not (joined[-1][-1].isspace() or piece[0].isspace())
        joined.append("\n" + piece if touching else piece)
    return "".join(joined)


def _decoded(data: str) -> Content:
    try:
        return attach(base64.b64decode(data))
    except ValueError:
        raise UsageError("An attachment is not valid base64. Attach it again.") from None
