"""Figures as files: the same bytes for the same figure, under names that are safe anywhere."""

import re
import sys
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.textpath import text_to_path
from PIL import Image

from humaine.errors import HumaineWarning
from humaine.report.style import styled

Stem = str | PathLike[str]

_DPI = 150
_LONGEST_NAME = 48
_TURN = 3e-4  # The seconds for which one thread may keep another waiting for the interpreter.
_LACKING_FONT = (
    "Some names have characters that the figures' font lacks. The PNG files show boxes there; the "
    "SVG files and the report show the text."
)


def save_figure(figure: Figure, stem: Stem) -> None:
    """Write ``STEM.svg`` and ``STEM.png``, with no date or random id in them."""
    with saving_figures() as save:
        save(figure, stem)


@contextmanager
def saving_figures() -> Iterator[Callable[[Figure, Stem], None]]:
    """Yield a `save_figure` that returns at once. The files are whole when the block ends.

    Other threads draw them meanwhile, so the block is best spent in work that releases the GIL.
    It runs inside `styled`, and must leave each figure alone once it has handed it over.
    """
    saved: list[Future[None]] = []
    # Matplotlib draws one figure at a time, and the second thread compresses the last one.
    pool = ThreadPoolExecutor(2)
    with styled(), _one_warning_of_fonts(), _short_turns():
        try:
            yield lambda figure, stem: saved.append(pool.submit(_write_files, figure, stem))
            for future in saved:
                future.result()
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def _short_turns() -> Iterator[None]:
    """Drawing never lets go of the GIL, so by default each NumPy call beside it would wait 5 ms."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(_TURN)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)


@contextmanager
def _one_warning_of_fonts() -> Iterator[None]:
    """Matplotlib warns of each letter that the font lacks, in each figure."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        yield
    distinct = {str(found.message): found.message for found in caught}
    for text, warning in distinct.items():
        if "missing from font" not in text:
            warnings.warn(warning, stacklevel=1)
    if any("missing from font" in text for text in distinct):
        warnings.warn(_LACKING_FONT, HumaineWarning, stacklevel=1)


class _MeasuringOnce(RendererBase):
    """Measuring a text takes as long as drawing it, so all formats and figures share one measure.

    Under `styled` there is no hinting, so a text has the same size in points at any resolution.
    """

    _in_points = staticmethod(lru_cache(10_000)(text_to_path.get_text_width_height_descent))

    def get_text_width_height_descent(self, s: str, prop: Any, ismath: Any) -> Any:
        return tuple(map(self.points_to_pixels, self._in_points(s, prop.copy(), ismath)))


class _Pixels(_MeasuringOnce, RendererAgg):
    pass


class _Vectors(_MeasuringOnce, RendererSVG):
    pass


def _write_files(figure: Figure, stem: Stem) -> None:
    Path(stem).parent.mkdir(parents=True, exist_ok=True)
    FigureCanvasAgg(figure)  # A layout engine measures with the figure's canvas.
    figure.set(dpi=72, facecolor="white")  # An SVG counts in points.
    with Path(f"{stem}.svg").open("w", encoding="utf-8", newline="\n") as file:
        vectors = _Vectors(*figure.bbox.size, file, image_dpi=_DPI, metadata={"Date": None})
        figure.draw(vectors)
        vectors.finalize()

    figure.set(dpi=_DPI)
    width, height = figure.canvas.get_width_height()
    pixels = _Pixels(width, height, _DPI)
    figure.draw(pixels)
    image = Image.frombytes("RGB", (width, height), pixels.buffer_rgba(), "raw", "RGBX")
    image.save(f"{stem}.png", dpi=(_DPI, _DPI), compress_level=2)


def file_names(texts: Iterable[str]) -> dict[str, str]:
    """For each text, a part of a file name: lower-case ASCII, and no two alike."""
    names: dict[str, str] = {}
    for text in dict.fromkeys(texts):
        letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
        name = base = re.sub("[^a-z0-9]+", "_", letters)[:_LONGEST_NAME].strip("_") or "unnamed"
        number = 1
        while name in names.values():
            number += 1
            name = f"{base}_{number}"
        names[text] = name
    return names
