"""humaine against the model in plain PyMC, and the whole command against release 0.2.0.

    python -m benchmarks.speed [one_dimension] [whole_command] [at_scale] [start_up]

It takes about ten minutes. Run it on a quiet machine, after a plain ``pip install .``: where Dask
is installed, xarray imports it.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import humaine
from benchmarks.plain_pymc import fit_plain, plain_model
from benchmarks.processes import Cost, run_apart
from benchmarks.release import CHECKOUT, release, run
from benchmarks.runs import options, print_table
from humaine.inference.arviz_versions import az
from humaine.votes import prepare

# isort: split
import nutpie

HUMAINE = ("-m", "humaine")
CENSUS = ("--population", "us+uk")
FIRST_CALL = """
import time, humaine
votes, fit = humaine.read_votes(humaine.simulate(dimensions=1).votes), humaine.fit
start = time.perf_counter()
fit(votes)
print(time.perf_counter() - start)
"""


def timed(work: Callable[[], object]) -> tuple[float, object]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def least_ess(drawn: object) -> float:
    """Of the skills, by ArviZ, so that both samplers are judged alike."""
    return float(az.ess(drawn, var_names=["theta"])["theta"].min())


def largest_gap(trace: object, fit: humaine.Fit) -> float:
    """Between the posterior means of θ, in sd. It shows that the peer fits the same model."""
    theirs = trace.posterior["theta"].stack(sample=("chain", "draw"))
    ours = fit.posteriors[fit.dimensions[0]].draws["theta"]
    return float((abs(theirs.mean("sample") - ours.mean("draw")) / ours.std("draw")).max())


def first_call() -> float:
    """With nothing in numba's cache, as after installing."""
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"NUMBA_CACHE_DIR": empty}
        return float(subprocess.check_output([sys.executable, "-c", FIRST_CALL], env=environment))


def one_dimension() -> None:
    votes = humaine.read_votes(humaine.simulate(dimensions=1).votes)
    frame = prepare(votes, votes.spec).frame
    # Fill PyTensor's cache for both models, so that neither pays for its first compilation.
    nutpie.compile_pymc_model(plain_model(frame))
    nutpie.compile_pymc_model(humaine.fit(votes).to_pymc(), freeze_model=True)

    plain = fit_plain(frame, seed=0)
    laplace = [timed(lambda seed=seed: humaine.fit(votes, seed=seed)) for seed in range(7)]
    laplace_ess = min(fit.diagnostics[fit.dimensions[0]].figures["ess"] for _, fit in laplace)
    seconds, nuts = timed(lambda: humaine.fit(votes, engine="nuts"))
    plain_ess = least_ess(plain.trace)
    found = {
        "plain PyMC with nutpie": (plain.seconds, plain_ess),
        "`laplace`, median of 7": (median(seconds for seconds, _ in laplace), laplace_ess),
        "`laplace`, first call after installing": (first_call(), laplace_ess),
        "`nuts`": (seconds, least_ess(nuts.to_arviz())),
    }
    print(f"Of the peer's time, {plain.compile_seconds:.0f} s is compilation.")
    print(f"The two differ by at most {largest_gap(plain.trace, laplace[0][1]):.2f} sd in θ.\n")
    print_table(
        [
            {
                "one dimension": name,
                "seconds": f"{seconds:.2f}",
                "effective draws": f"{ess:,.0f}",
                "times faster": f"{plain.seconds / seconds:.1f}",
                "effective draws a second ÷ the peer's": (
                    f"{ess / seconds / (plain_ess / plain.seconds):.1f}"
                ),
            }
            for name, (seconds, ess) in found.items()
        ]
    )


def beside_release(cases: dict[str, tuple], runs: int) -> None:
    """The two take turns."""
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, (size, flags) in cases.items():
            votes = Path(folder, "votes.csv")
            run(CHECKOUT, *HUMAINE, "simulate", "--out", votes, *size)

            def fit(code: Path, words: tuple, votes: Path = votes) -> Cost:
                return run(code, *HUMAINE, "fit", votes, "--out", Path(folder, code.name), *words)

            turns = [(fit(release(), flags), fit(CHECKOUT, flags)) for _ in range(runs)]
            before, after = (sorted(side)[runs // 2] for side in zip(*turns, strict=True))
            rows.append(
                {
                    "`humaine fit`": name,
                    "seconds": f"{after.seconds:.1f}",
                    "times faster than 0.2.0": f"{before.seconds / after.seconds:.1f}",
                    "peak GB": f"{after.gigabytes:.2f}",
                    "that of 0.2.0": f"{before.gigabytes:.2f}",
                }
            )
    print_table(rows)


def whole_command() -> None:
    cases = {
        "five dimensions, with tests, figures and report": ((), CENSUS),
        "the same with `--tables-only`": ((), (*CENSUS, "--tables-only")),
    }
    beside_release(cases, runs=3)
    with tempfile.TemporaryDirectory() as folder:
        votes, empty = (
            Path(folder, "votes.csv"),
            {"NUMBA_CACHE_DIR": folder, "MPLCONFIGDIR": folder},
        )
        run(CHECKOUT, *HUMAINE, "simulate", "--out", votes)
        command = (sys.executable, *HUMAINE, "fit", votes, *CENSUS, "--out", Path(folder, "out"))
        first, later = (run_apart(*command, env=os.environ | empty).seconds for _ in range(2))
    print(f"With empty caches of kernels and fonts: {first:.1f} s, and then {later:.1f} s.\n")


def at_scale() -> None:
    """Run `whole_command` first, so that both sides have compiled."""
    million = ("--comparisons", 1_000_000, "--dimensions", 1)
    cases = {
        "100 items × 22 groups × 1 million votes": (("--items", 100, *million), CENSUS),
        "1,000 items, no axes, 1 million votes": (("--items", 1000, *million), ("--by", "none")),
    }
    beside_release(cases, runs=1)


def start_up() -> None:
    commands = {
        "`import pandas`": ("-c", "import pandas"),
        "`import humaine`": ("-c", "import humaine"),
        "`humaine --help`": ("-m", "humaine", "--help"),
    }
    seconds = {
        name: median(run_apart(sys.executable, *arguments).seconds for _ in range(7))
        for name, arguments in commands.items()
    }
    peer = seconds["`import pandas`"]
    print_table(
        [
            {"start-up": name, "seconds, median of 7": f"{s:.2f}", "÷ pandas": f"{s / peer:.2f}"}
            for name, s in seconds.items()
        ]
    )


if __name__ == "__main__":
    for part in options(__doc__, 1, (one_dimension, whole_command, at_scale, start_up)).parts:
        part()
