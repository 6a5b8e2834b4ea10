"""Images, saved afresh so that no title, author or file name inside them reaches a participant."""

from io import BytesIO
from typing import Any

from PIL import ExifTags, Image, ImageOps
from PIL.JpegImagePlugin import JpegImageFile, get_sampling

from humaine.errors import InputError

MOST_BYTES = 10_000_000
MOST_PIXELS = 25_000_000
MOST_GROWTH = 1.25


def clean_image(data: bytes, what: str) -> bytes:
    """The same picture with its colour profile, as faithfully as about its own size allows."""
    if len(data) > MOST_BYTES:
        raise InputError(f"{what} is over {MOST_BYTES // 10**6} MB. Save it smaller.")
    try:
        source = Image.open(BytesIO(data), formats=("PNG", "JPEG", "WEBP", "GIF"))
        if source.width * source.height > MOST_PIXELS:
            raise InputError(f"{what} is over {MOST_PIXELS // 10**6} megapixels. Save it smaller.")
        if not isinstance(source, JpegImageFile) and getattr(source, "is_animated", False):
            raise InputError(f"{what} is animated. Only still images can be shown.")
        image = ImageOps.exif_transpose(source)
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise InputError(f"{what} is not a whole PNG, JPEG, WebP or GIF image.") from None
    if source.format == "WEBP" and source.getexif().get(ExifTags.Base.Orientation, 1) == 1:
        return _bare_webp(data)
    kept = {key: image.info[key] for key in ("icc_profile", "transparency") if key in image.info}
    image.info = {}
    tried = []
    for options in _ways_to_save(source):
        image.save(saved := BytesIO(), **options, **kept)
        tried.append(saved.getvalue())
        if len(tried[-1]) <= MOST_GROWTH * len(data):
            break
    return min(tried, key=len)


def _bare_webp(data: bytes) -> bytes:
    """Only the chunks that draw it. Pillow can only encode afresh, which blurs it or swells it."""
    body = bytearray(b"WEBP")
    at = 12
    while at < min(len(data), 8 + int.from_bytes(data[4:8], "little")):
        size = int.from_bytes(data[at + 4 : at + 8], "little")
        end = at + 8 + size + size % 2  # A chunk is padded to an even length.
        chunk = bytearray(data[at:end])
        at = end
        if chunk[:4] == b"VP8X":
            chunk[8] &= ~0b1100  # the flags for EXIF and XMP
        if chunk[:4] in (b"VP8X", b"ICCP", b"ALPH", b"VP8 ", b"VP8L"):
            body += chunk
    return b"RIFF" + len(body).to_bytes(4, "little") + body


def _ways_to_save(source: Image.Image) -> list[dict[str, Any]]:
    """The most faithful first. A PNG or a GIF loses nothing."""
    if isinstance(source, JpegImageFile):
        as_it_came = {"qtables": source.quantization, "subsampling": get_sampling(source)}
        return [{"format": "JPEG", "optimize": True, **as_it_came}]
    if source.format == "WEBP":
        lossy = [{"format": "WEBP", "quality": quality} for quality in (95, 85, 70, 50)]
        return [{"format": "WEBP", "lossless": True}, *lossy]
    return [{"format": "PNG"}, {"format": "PNG", "optimize": True}]


def media_type(image: bytes) -> str:
    """The type of what `clean_image` returned."""
    return {b"\x89PNG": "image/png", b"RIFF": "image/webp"}.get(image[:4], "image/jpeg")
