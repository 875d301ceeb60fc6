"""Figures, images and the bytes of media files, in forms and sizes that models accept."""

import base64
import io
import re
from typing import Any

from ..errors import LimitError, UsageError
from .content import Media
from .describe import kinds
from .describe.kinds import Kind

MAX_IMAGE_SIDE = 2048
MAX_IMAGE_BYTES = 3_000_000
MAX_IMAGE_PIXELS = 150_000_000
_ACCEPTED_IMAGES = ("image/png", "image/jpeg", "image/webp")

_SIGNATURES = (
    (rb"\x89PNG\r\n\x1a\n", "image/png"),
    (rb"\xff\xd8\xff", "image/jpeg"),
    (rb"GIF8[79]a", "image/gif"),
    (rb"RIFF....WEBP", "image/webp"),
    (rb"BM....\0\0\0\0", "image/bmp"),
    (rb"II\*\0|MM\0\*", "image/tiff"),
    (rb"%PDF-\d", "application/pdf"),
    (rb"RIFF....WAVE", "audio/wav"),
    (rb"ID3[\2-\4]\0|\xff[\xfb\xfa\xf3\xf2\xe3]", "audio/mp3"),
    (rb"\xff[\xf1\xf9]", "audio/aac"),
    (rb"fLaC[\0\x80]", "audio/flac"),
    (rb"OggS\0", "audio/ogg"),
    (rb"FORM....AIF[FC]", "audio/aiff"),
    (rb"\0...ftypM4A", "audio/mp4"),
    (rb"\0...ftyp(?:hei[cx]|mif1)", "image/heic"),
    (rb"\0...ftypavif", "image/avif"),
    (rb"\0...ftypqt", "video/quicktime"),
    (rb"\0...ftyp", "video/mp4"),
    (rb"\x1a\x45\xdf\xa3", "video/webm"),
    (rb"RIFF....AVI ", "video/avi"),
    (rb"\x00\x00\x01[\xba\xb3]", "video/mpeg"),
)


def media_type(data: bytes) -> str | None:
    """The type that a file's first bytes announce. Its name may lie."""
    return next((mime for start, mime in _SIGNATURES if re.match(start, data, re.DOTALL)), None)


def media_of(data: bytes, mime_type: str) -> Media:
    """An image is converted or shrunk if it needs to be. Everything else goes as it is."""
    if not mime_type.startswith("image/") or mime_type == "image/heic":
        return Media(mime_type, data)
    try:
        from PIL import Image
    except ImportError:
        if mime_type in _ACCEPTED_IMAGES:
            return Media(mime_type, data)
        raise UsageError(f"Converting {mime_type} needs Pillow: %pip install pillow") from None
    try:
        with Image.open(io.BytesIO(data)) as image:
            fits = max(image.size) <= MAX_IMAGE_SIDE and len(data) <= MAX_IMAGE_BYTES
            if fits and mime_type in _ACCEPTED_IMAGES:
                return Media(mime_type, data)
            image.draft(None, (MAX_IMAGE_SIDE, MAX_IMAGE_SIDE))
            return _encoded(image)
    except Image.DecompressionBombError:
        raise _too_many_pixels() from None
    except (OSError, SyntaxError, ValueError):
        raise UsageError(f"The image ({mime_type}) is damaged. Save it again as PNG.") from None


def picture_of(value: Any) -> Media | None:
    """A figure, axes or image as a picture. None if it is only a URL, or on no figure."""
    if kinds.kind_of(value) is Kind.FIGURE:
        figure = value
        while not hasattr(figure, "savefig") or not hasattr(figure, "get_size_inches"):
            figure = figure.figure
            if figure is None:
                return None
        dpi = min(max(figure.dpi, 100), MAX_IMAGE_SIDE / max(figure.get_size_inches()))
        buffer = io.BytesIO()
        # The default metadata names Matplotlib's version, which would spoil a replay.
        figure.savefig(
            buffer, format="png", dpi=dpi, bbox_inches="tight", metadata={"Software": None}
        )
        return media_of(buffer.getvalue(), "image/png")
    if hasattr(value, "getbands"):
        return _encoded(value)
    data = base64.b64decode(value.data) if isinstance(value.data, str) else value.data
    return media_of(data, mime_type) if data and (mime_type := media_type(data)) else None


def _too_many_pixels() -> LimitError:
    return LimitError(f"The image has over {MAX_IMAGE_PIXELS:,} pixels. Crop or shrink it first.")


def _encoded(image: Any) -> Media:
    from PIL import Image, ImageOps

    if image.width * image.height > MAX_IMAGE_PIXELS:
        raise _too_many_pixels()
    is_photo = image.format == "JPEG"
    image = ImageOps.exif_transpose(image)  # A copy, so the user's image keeps its size.
    if image.mode.startswith(("I", "F")):
        # A plain conversion would clip 16-bit and float images to white or black.
        image = image.convert("F")
        low, high = image.getextrema()
        scale = 255 / ((high - low) or 1)
        image = image.point(lambda level: level * scale - low * scale).convert("L")
    elif image.mode not in ("RGB", "L"):
        image = image.convert("RGBA")
    image.thumbnail((MAX_IMAGE_SIDE, MAX_IMAGE_SIDE))
    buffer = io.BytesIO()
    if not is_photo:
        image.save(buffer, "PNG", compress_level=3)
        if buffer.tell() <= MAX_IMAGE_BYTES:
            return Media("image/png", buffer.getvalue())
    if image.mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=80)
    return Media("image/jpeg", buffer.getvalue())
