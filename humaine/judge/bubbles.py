"""Finding the bubbles of a chat screenshot, and redrawing all its text as black on white.

Tesseract binarises a page with one threshold, and so drops white text on a blue bubble without a
word. Here each bubble's text is measured against that bubble's own colour.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Side = Literal["left", "right"]

_DISTINCT = 6  # Levels of 255 by which a bubble's colour differs from the page's.
_FAINTEST_INK = 60
_LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)


@dataclass(frozen=True)
class Box:
    """A rectangle of pixels."""

    left: int
    top: int
    right: int
    bottom: int

    def holds(self, other: "Box") -> bool:
        """Whether the other box's centre is in this one."""
        x = (other.left + other.right) / 2
        y = (other.top + other.bottom) / 2
        return self.left <= x < self.right and self.top <= y < self.bottom


def separate(pixels: NDArray) -> tuple[list[Box], NDArray]:
    """The filled shapes on an RGB page, from the top down, and the page as ink on white."""
    width = pixels.shape[1]
    page = _page_colour(pixels)
    grey = pixels @ _LUMA
    loose = np.abs(grey - page @ _LUMA)
    ink = np.zeros_like(grey)
    regions, _ = ndimage.label(np.abs(pixels - page).max(axis=2) > _DISTINCT)
    smallest = max(16, 0.03 * min(width, 1200))
    boxes: list[Box] = []
    for number, area in enumerate(ndimage.find_objects(regions), start=1):
        box = Box(area[1].start, area[0].start, area[1].stop, area[0].stop)
        if min(box.right - box.left, box.bottom - box.top) < smallest:
            continue
        shape = ndimage.binary_fill_holes(regions[area] == number)
        if any(outer.holds(box) for outer in boxes) or shape.mean() < 0.7:
            continue
        colour = np.median(pixels[area][shape], axis=0)
        distance = np.abs(grey[area] - colour @ _LUMA)
        # A large letter is no bubble: it has little flat colour, or mostly the page's.
        if np.abs(colour - page[area[0]]).max() <= _DISTINCT or (distance[shape] < 20).mean() < 0.6:
            continue
        # JPEG's ringing adds bits of page to the shape, which would pass for white text.
        body = ndimage.binary_fill_holes(shape & (distance < 20))
        inside = ndimage.binary_erosion(body, iterations=3)
        ink[area] = 0 if _is_avatar(shape) else _ink(distance * inside)
        loose[area] = 0
        boxes.append(box)
    return boxes, (255 * (1 - ink - _ink(loose))).astype(np.uint8)


def sides(boxes: list[Box], width: int) -> list[Side | None]:
    """The side that each box hangs from. Bars and centred notices have none."""
    lean = [(box.left - (width - box.right)) / width for box in boxes]
    lefts = [box.left for box, by in zip(boxes, lean, strict=True) if by < -0.15]
    rights = [box.right for box, by in zip(boxes, lean, strict=True) if by > 0.15]

    def side(box: Box, by: float) -> Side | None:
        # A wide bubble beside an avatar can lean the wrong way: its edge lines up with its kin.
        on_left = any(abs(box.left - edge) < 0.012 * width for edge in lefts)
        on_right = any(abs(box.right - edge) < 0.012 * width for edge in rights)
        if on_left != on_right:
            return "left" if on_left else "right"
        if abs(by) < 0.02:
            return None
        return "left" if by < 0 else "right"

    return [side(box, by) for box, by in zip(boxes, lean, strict=True)]


def _page_colour(pixels: NDArray) -> NDArray:
    """Per row, from the two margins, so that a gradient or a title bar counts as page."""
    margins = np.concatenate([pixels[:, :3], pixels[:, -3:]], axis=1)
    return np.median(margins, axis=1, keepdims=True).astype(np.float32)


def _ink(distance: NDArray) -> NDArray:
    return np.clip((distance - _DISTINCT) / max(distance.max() * 0.8, _FAINTEST_INK), 0, 1)


def _is_avatar(shape: NDArray) -> bool:
    """A disc fills π/4 of its square."""
    return abs(shape.shape[0] / shape.shape[1] - 1) < 0.06 and shape.mean() < 0.83
