"""Chat screenshots, drawn with known text."""

import textwrap
from pathlib import Path

from matplotlib import get_data_path
from PIL import Image, ImageDraw, ImageFont

FONT = Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
# The page, then (bubble, text) on the left and on the right.
THEMES = {
    "light": ("white", ("#e9e9eb", "black"), ("#0a84ff", "white")),
    "dark": ("black", ("#26262a", "white"), ("#0a84ff", "white")),
    "green": ("#ece5dd", ("white", "#111111"), ("#dcf8c6", "#111111")),
    "plain": ("white", ("white", "#111111"), ("#f4f4f4", "#111111")),
}


def draw(path, chat, theme="light", scale=2, avatars=False):
    """Draw (side, text) messages. A side of None is a centred notice, and "field" is for typing."""
    page, *styles = THEMES[theme]
    width, pad, y = 390 * scale, 11 * scale, 16 * scale
    image = Image.new("RGB", (width, 900 * scale), page)
    pen, font = ImageDraw.Draw(image), ImageFont.truetype(FONT, 15 * scale)
    for side, text in chat:
        lines = textwrap.fill(text, 40 if avatars else 30)
        _, _, w, h = pen.multiline_textbbox((0, 0), lines, font, spacing=5 * scale)
        w, h = w + 2 * pad, h + 2 * pad
        w = 0.8 * width if side == "field" else w
        indent = 46 * scale if avatars else pad
        x = {"right": width - pad - w, None: (width - w) // 2}.get(side, indent)
        fill, ink = styles[side == "right"] if side else (page, "#8e8e93")
        pen.rounded_rectangle((x, y, x + w, y + h), 16 * scale, fill)
        pen.multiline_text((x + pad, y + pad), lines, ink, font, spacing=5 * scale)
        if avatars and side == "left":
            pen.circle((23 * scale, y + 16 * scale), 16 * scale, "#b0489c")
            pen.text((23 * scale, y + 16 * scale), "R", "white", font, anchor="mm")
        y += h + 8 * scale
    image.crop((0, 0, width, y + pad)).save(path)
    return path
