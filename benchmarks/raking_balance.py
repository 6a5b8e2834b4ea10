"""Rake with the balance package, for raking.py. Runs in balance's environment."""

import json
import logging
import sys
import time
from pathlib import Path

import pandas as pd
from balance.weighting_methods.rake import rake

logging.disable(logging.WARNING)


def raked(case: dict) -> dict:
    seed = pd.DataFrame(case["seed"])
    started = time.perf_counter()
    # Its defaults merge rare groups, and stop when the margins are within 0.05%.
    weights = rake(
        seed.drop(columns="count"),
        seed["count"].astype(float),
        target_df=None,
        target_weights=None,
        target_margins=case["margins"],
        transformations=None,
        convergence_rate=1e-13,
        rate_tolerance=0.0,
    )["weight"]
    seconds = time.perf_counter() - started
    return {"shares": (weights / weights.sum()).tolist(), "seconds": seconds}


if __name__ == "__main__":
    cases = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    print(json.dumps([raked(case) for case in cases]))
