"""Words recovered from drawn chat screenshots, by humaine and by tesseract on the raw image.

python -m benchmarks.ocr [--chats N] [--themes NAME...]
"""

import argparse
import os
import random
from collections import Counter
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import pytesseract

from humaine.judge import read_conversations, read_screenshots
from tests.judge.screenshots import THEMES, draw

EXAMPLES = Path(__file__).parent.parent / "data" / "judge" / "conversations.jsonl"
SIDES = {"user": "right", "assistant": "left"}
FORMS = (("png", 2), ("jpg", 2), ("png", 1))


def words(chat):
    return Counter((side, word) for side, text in chat for word in text.split())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chats", type=int, default=3, help="screenshots per theme and form")
    parser.add_argument("--themes", nargs="+", choices=THEMES, default=THEMES)
    args = parser.parse_args()
    os.environ["OMP_THREAD_LIMIT"] = "1"
    texts = [m["content"] for each in read_conversations(EXAMPLES) for m in each.messages]
    print("| theme | words | humaine, with the right speaker | page mode 6 | page mode 11 |")
    print("|---|---|---|---|---|")
    for theme in args.themes:
        rng = random.Random(0)  # Every theme gets the same chats.
        total, found = 0, Counter()
        for (suffix, scale), _ in product(FORMS, range(args.chats)):
            chat = list(zip(["right", "left"] * 3, rng.sample(texts, 6), strict=True))
            with TemporaryDirectory() as folder:
                path = draw(Path(folder, f"chat.{suffix}"), chat, theme, scale)
                (read,) = read_screenshots(path)
                raw = {
                    m: pytesseract.image_to_string(str(path), config=f"--psm {m}") for m in (6, 11)
                }
            ours = words((SIDES[m["role"]], m["content"]) for m in read.messages)
            found["humaine"] += (ours & words(chat)).total()
            for mode, text in raw.items():
                found[mode] += (words([("", text)]) & words(("", t) for _, t in chat)).total()
            total += words(chat).total()
        print(
            f"| {theme} | {total} | "
            + " | ".join(f"{n / total:.1%}" for n in found.values())
            + " |"
        )


if __name__ == "__main__":
    main()
