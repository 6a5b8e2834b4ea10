"""What the benchmarks share: seeded replications, the public data, and Markdown tables."""

import argparse
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from humaine.errors import HumaineWarning
from humaine.seeds import stream

DATA = Path(os.environ.get("HUMAINE_DATA", Path(__file__).parents[2] / "shared" / "data"))


def replicate(work: Callable[[np.random.Generator], dict], name: str, runs: int, jobs: int = 1):
    """A row for each run. Run i of a case has the same seed however many runs there are."""

    def run(number: int) -> dict:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", HumaineWarning)
            return work(stream(number, name))

    return pd.DataFrame(Parallel(jobs)(delayed(run)(number) for number in range(runs)))


def options(doc: str, runs: int, parts: Sequence[Callable] = ()) -> argparse.Namespace:
    """The flags --runs and --jobs, and those of the `parts` that are named, or else all."""
    parser = argparse.ArgumentParser(description=doc.splitlines()[0])
    parser.add_argument("--runs", type=int, default=runs)
    parser.add_argument("--jobs", type=int, default=-1)
    # Workers cannot find a decorated function in __main__, so the script is imported by its name.
    script = import_module(sys.modules["__main__"].__spec__.name)
    named = {part.__name__: getattr(script, part.__name__) for part in parts}
    parser.add_argument("parts", nargs="*", type=named.get, default=list(named.values()))
    return parser.parse_args()


def a_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**32))


def percent(values: Iterable[float]) -> str:
    """The mean over runs, with its standard error."""
    values = pd.Series(list(values), dtype=float)
    return f"{values.mean():.1%} ± {100 * values.sem():.1f}"


def print_table(rows: list[dict]) -> None:
    columns = list(rows[0])
    lines = [columns, ["---"] * len(columns), *([row[name] for name in columns] for row in rows)]
    print("".join(f"| {' | '.join(map(str, line))} |\n" for line in lines), flush=True)
