"""Raking, against the balance package, on random seed tables and margins.

    python -m benchmarks.raking [--largest CELLS] [--values]

--values prints balance's shares for the small case that tests/population/test_raking.py keeps.
"""

import argparse
import itertools
import json
import math
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.peers import PEERS, peer_python, run_script
from humaine.population import rake

SHAPES = [(3, 2), (3, 6, 5), (6, 6, 5, 2, 4), (51, 6, 6, 5, 2, 4)]
SMALL_CASE = {
    "seed": {
        "age": ["young"] * 4 + ["middle"] * 4 + ["old"] * 4,
        "sex": ["f", "f", "m", "m"] * 3,
        "area": ["town", "country"] * 6,
        "count": [41, 7, 30, 12, 22, 15, 9, 18, 3, 11, 1, 26],
    },
    "margins": {
        "age": {"young": 290, "middle": 330, "old": 380},
        "sex": {"f": 510, "m": 490},
        "area": {"town": 800, "country": 200},
    },
}


def random_case(shape: tuple[int, ...], rng: np.random.Generator) -> dict:
    groups = {f"axis{a}": [f"group{g}" for g in range(size)] for a, size in enumerate(shape)}
    seed = pd.DataFrame(itertools.product(*groups.values()), columns=list(groups))
    seed["count"] = rng.lognormal(size=len(seed))
    # balance turns margins into 10,000 whole people, so whole counts of that total pass exactly.
    margins = {}
    for axis, labels in groups.items():
        counts = 1 + rng.multinomial(10_000 - len(labels), rng.dirichlet(np.ones(len(labels))))
        margins[axis] = dict(zip(labels, counts.tolist(), strict=True))
    return {"seed": seed.to_dict("list"), "margins": margins}


def with_balance(cases: list[dict]) -> list[dict]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cases.json")
        path.write_text(json.dumps(cases), encoding="utf-8")
        script = Path(__file__).with_name("raking_balance.py")
        return run_script(peer_python("balance"), script, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--largest", type=int, default=100_000, help="cells in a table")
    parser.add_argument("--values", action="store_true")
    args = parser.parse_args()
    if args.values:
        print(with_balance([SMALL_CASE])[0]["shares"])
        return

    rng = np.random.default_rng(1)
    shapes = [shape for shape in SHAPES if math.prod(shape) <= args.largest]
    cases = [random_case(shape, rng) for shape in shapes]
    print(
        f"| table | largest relative difference from balance {PEERS['balance']} "
        "| humaine, s | balance, s | balance ÷ humaine |\n|---|--:|--:|--:|--:|"
    )
    for shape, case, theirs in zip(shapes, cases, with_balance(cases), strict=True):
        seed = pd.DataFrame(case["seed"])
        started = time.perf_counter()
        shares = rake(case["margins"], seed).table["share"]
        seconds = time.perf_counter() - started
        difference = np.abs(shares / theirs["shares"] - 1).max()
        print(
            f"| {' × '.join(map(str, shape))} | {difference:.0e} | {seconds:.3f} "
            f"| {theirs['seconds']:.3f} | {theirs['seconds'] / seconds:.1f} |"
        )


if __name__ == "__main__":
    main()
