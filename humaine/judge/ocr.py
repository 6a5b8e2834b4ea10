"""Chat screenshots to conversations."""

import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from os import PathLike
from pathlib import Path
from statistics import fmean

import numpy as np

from humaine.errors import HumaineWarning, InputError, listing, needs_extra
from humaine.judge.bubbles import Box, Side, separate, sides
from humaine.judge.conversations import Conversation
from humaine.progress import track

MAX_PIXELS = 40_000_000
# Pillow cannot read an iPhone's HEIC. It is listed so as to be refused, and not passed over.
_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".avif", ".gif", ".bmp", ".tif", ".tiff", ".heic")
_DOUBTFUL = 80  # Tesseract's mean confidence, of 100, under which a person should check.
_NARROW = 700  # Tesseract reads the small text of a page narrower than this better enlarged.


@dataclass(frozen=True)
class _Word:
    text: str
    box: Box
    line: tuple[int, ...]
    confidence: float


@dataclass(frozen=True)
class _Passage:
    side: Side | None
    words: Sequence[_Word]

    @property
    def text(self) -> str:
        # Tesseract takes a sans-serif capital I for a bar.
        return " ".join(re.sub(r"^\|(?=$|['’])", "I", word.text) for word in self.words)


def read_screenshots(
    paths: Iterable[str | PathLike[str]] | str | PathLike[str],
    *,
    user_side: Side = "right",
    join: bool = False,
    language: str = "eng",
) -> list[Conversation]:
    """Read chat screenshots with tesseract, taking each speaker from the side of the bubble.

    Parameters
    ----------
    paths
        Images of up to 40,000,000 pixels, or folders that hold them.
    user_side
        The side on which the user's bubbles are.
    join
        Make one conversation of the images in each folder, in the order of their names. Messages
        that end one image and begin the next are kept once.
    language
        Tesseract's name for the language.

    Returns
    -------
    list of Conversation
        Their fields hold `confidence` (tesseract's mean, of 100) and `other_text`: whatever was
        on neither side, such as titles and dates.
    """
    files = _images([paths] if isinstance(paths, str | PathLike) else paths)
    pages: dict[Path, list[list[_Passage]]] = {}
    for file in track(files, "Reading", len(files)):
        pages.setdefault(file.parent if join else file, []).append(_passages(file, language))
    names = [path.resolve().name for path in pages]
    if len(set(names)) < len(names):
        names = [path.as_posix() for path in pages]
    found = [
        _conversation(name, parts, user_side)
        for name, parts in zip(names, pages.values(), strict=True)
    ]
    if doubtful := [each.id for each in found if _is_doubtful(each)]:
        text = f"Check {listing(doubtful)}: the text was hard to read, or a speaker is missing."
        warnings.warn(text, HumaineWarning, stacklevel=2)
    return found


def _images(paths: Iterable[str | PathLike[str]]) -> list[Path]:
    files: list[Path] = []
    for path in map(Path, paths):
        inside = [
            file
            for file in path.rglob("*")
            if file.suffix.lower() in _SUFFIXES and not file.name.startswith(".")
        ]
        if path.is_dir() and not inside:
            raise InputError(f"{path} holds no image. Save the screenshots as PNG or JPEG.")
        files += inside or [path]
    return sorted(set(files), key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), str(file)))


def _passages(file: Path, language: str) -> list[_Passage]:
    """The text of one screenshot, from the top down."""
    pixels = _pixels(file)
    boxes, page = separate(pixels)
    words = _words(page, language)
    filled = [(box, [word for word in words if box.holds(word.box)]) for box in boxes]
    filled = [(box, inside) for box, inside in filled if inside]
    placed = sides([box for box, _ in filled], pixels.shape[1])
    if filled and _is_entry_field(*filled[-1], pixels.shape[1]):
        placed[-1] = None
    passages = [_Passage(side, inside) for side, (_, inside) in zip(placed, filled, strict=True)]
    loose = [word for word in words if not any(box.holds(word.box) for box in boxes)]
    lines = [list(line) for _, line in groupby(loose, key=lambda word: word.line)]
    # Some apps give the assistant no bubble. Its replies are then the plain text on the left.
    below = min((p.words[0].box.top for p in passages if p.side), default=np.inf)
    plain = "left" not in placed
    for line in lines:
        reply = plain and line[0].box.top > below and line[0].box.left < 0.3 * pixels.shape[1]
        passages.append(_Passage("left" if reply else None, line))
    passages.sort(key=lambda passage: passage.words[0].box.top)
    return _with_lines_joined(passages) if plain else passages


def _is_entry_field(box: Box, words: list[_Word], page_width: int) -> bool:
    """A bubble hugs its text. The field for typing is one wide line, and mostly empty."""
    width = box.right - box.left
    text = words[-1].box.right - words[0].box.left
    return words[0].line == words[-1].line and width > page_width / 2 and text < 0.55 * width


def _with_lines_joined(passages: list[_Passage]) -> list[_Passage]:
    joined: list[_Passage] = []
    for passage in passages:
        if joined and passage.side == joined[-1].side == "left":
            joined[-1] = _Passage("left", [*joined[-1].words, *passage.words])
        else:
            joined.append(passage)
    return joined


def _pixels(file: Path) -> np.ndarray:
    with needs_extra("llm"):
        from PIL import Image, ImageOps
    too_large = InputError(f"{file} has over {MAX_PIXELS:,} pixels. Cut it into parts.")
    try:
        with Image.open(file) as opened:
            if opened.width * opened.height > MAX_PIXELS:
                raise too_large
            image = ImageOps.exif_transpose(opened).convert("RGBA")
    except Image.DecompressionBombError:
        raise too_large from None
    except OSError as error:
        raise InputError(f"Cannot read {file} as an image: {error.strerror or error}.") from None
    image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    return np.asarray(image.convert("RGB"))


def _words(page: np.ndarray, language: str) -> list[_Word]:
    with needs_extra("llm"):
        import pytesseract
        from PIL import Image
    zoom = 2 if page.shape[1] < _NARROW else 1
    image = Image.fromarray(page)
    image = image.resize((image.width * zoom, image.height * zoom), Image.Resampling.LANCZOS)
    try:
        table = pytesseract.image_to_data(image, language, "--psm 6")
    except pytesseract.TesseractNotFoundError:
        raise InputError("Install the program tesseract (on Debian: tesseract-ocr).") from None
    except pytesseract.TesseractError as error:
        raise InputError(f"Tesseract failed: {error.message}") from None
    words = []
    for row in table.splitlines()[1:]:
        *numbers, confidence, text = row.split("\t")
        *line, _, left, top, width, height = map(int, numbers)
        if text.strip():
            box = Box(*(edge // zoom for edge in (left, top, left + width, top + height)))
            words.append(_Word(text, box, tuple(line), float(confidence)))
    return words


def _conversation(name: str, pages: list[list[_Passage]], user_side: Side) -> Conversation:
    messages: list[dict[str, str]] = []
    for page in pages:
        more = [
            {"role": "user" if passage.side == user_side else "assistant", "content": passage.text}
            for passage in page
            if passage.side
        ]
        repeated = max((n for n in range(1, len(more) + 1) if messages[-n:] == more[:n]), default=0)
        messages += more[repeated:]
    passages = [passage for page in pages for passage in page]
    confidences = [word.confidence for each in passages if each.side for word in each.words]
    fields = {
        "confidence": f"{fmean(confidences or [0]):.0f}",
        "other_text": " / ".join(each.text for each in passages if not each.side),
    }
    return Conversation(name, tuple(messages), fields=fields)


def _is_doubtful(conversation: Conversation) -> bool:
    speakers = {message["role"] for message in conversation.messages}
    return len(speakers) < 2 or float(conversation.fields["confidence"]) < _DOUBTFUL
