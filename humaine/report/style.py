"""Colours that survive grey and colour blindness, and the look of the figures written to files.

The ``plot_`` functions follow the caller's ``rcParams``. A run's folder sets those of `styled`.
"""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager, rcsetup

from humaine.report.text import label as label

INK = "#1c2430"
MUTED = "#5b6675"
FAINT = "#c3c9d2"
GRID = "#e6e9ee"
BLUE = "#0b5fa5"
ORANGE = "#d55e00"
# After Okabe and Ito. Colour is never the only cue: pair it with a marker or a direct label.
PALETTE = (BLUE, ORANGE, "#00835f", "#b5478c", "#9a6b00", "#2b93c9")
MARKERS = ("o", "s", "^", "D", "v", "P")

# Where installed, these add the scripts that matplotlib's own DejaVu Sans lacks.
_FONTS = ("Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei")


@cache
def _settings() -> dict[Any, Any]:
    installed = set(font_manager.get_font_names())
    return {
        "figure.figsize": mpl.rcParamsDefault["figure.figsize"],
        "font.family": ["sans-serif", *(name for name in _FONTS if name in installed)],
        "font.sans-serif": ["DejaVu Sans", "Verdana"],  # An SVG repeats this list on each text.
        "font.size": 9.0,
        "text.color": INK,
        "text.hinting": "no_hinting",  # Quicker, and text is as wide in a PNG as in an SVG.
        "text.parse_math": False,
        "text.usetex": False,
        "axes.edgecolor": FAINT,
        "axes.labelcolor": MUTED,
        "axes.axisbelow": True,
        "axes.prop_cycle": rcsetup.cycler(color=PALETTE),
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlelocation": "left",
        "axes.titlesize": 12,
        "axes.titleweight": "bold",
        "grid.color": GRID,
        "legend.fontsize": 8,
        "legend.frameon": False,
        "xtick.color": FAINT,
        "xtick.labelcolor": MUTED,
        "ytick.color": FAINT,
        "ytick.labelcolor": MUTED,
        "savefig.bbox": None,
        "savefig.facecolor": "white",
        "svg.fonttype": "none",
        "svg.hashsalt": "humaine",
    }


def styled() -> AbstractContextManager[None]:
    """Draw inside ``with styled():``. There, text between dollar signs is not mathematics."""
    return mpl.rc_context(_settings())
