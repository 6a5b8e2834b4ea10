"""Images, saved afresh so that no title, author or file name inside them reaches a participant."""

from io import BytesIO

from PIL import Image, ImageOps

from humaine.errors import InputError

MOST_BYTES = 10_000_000
MOST_PIXELS = 25_000_000


def clean_image(data: bytes, what: str) -> bytes:
    """The same picture with its colour profile, as JPEG if it was one and as PNG otherwise."""
    if len(data) > MOST_BYTES:
        raise InputError(f"{what} is over {MOST_BYTES // 10**6} MB. Save it smaller.")
    try:
        source = Image.open(BytesIO(data), formats=("PNG", "JPEG", "WEBP", "GIF"))
        photo = source.format in ("JPEG", "MPO")
        if source.width * source.height > MOST_PIXELS:
            raise InputError(f"{what} is over {MOST_PIXELS // 10**6} megapixels. Save it smaller.")
        if not photo and getattr(source, "is_animated", False):
            raise InputError(f"{what} is animated. Only still images can be shown.")
        image = ImageOps.exif_transpose(source)
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise InputError(f"{what} is not a whole PNG, JPEG, WebP or GIF image.") from None
    kept = {key: image.info[key] for key in ("icc_profile", "transparency") if key in image.info}
    image.info = {}
    saved = BytesIO()
    options = {"format": "JPEG", "quality": 95, "subsampling": 0} if photo else {"format": "PNG"}
    image.save(saved, **options, **kept)
    return saved.getvalue()


def media_type(image: bytes) -> str:
    """The type of what `clean_image` returned."""
    return "image/png" if image.startswith(b"\x89PNG") else "image/jpeg"
