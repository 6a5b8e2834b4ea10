"""One package's way from a frame of Arena votes to a leaderboard, timed. Run by arena.py.

This runs in that package's environment, so it imports nothing from the rest of the project.
"""

import json
import sys
import time

import numpy as np
import pandas as pd

# Too few for a good interval. That keeps the run short, and flatters evalica.
# Its default is 1,000.
RESAMPLES = 20


def arena_votes(counts_file: str, most: int) -> pd.DataFrame:
    """A row per vote in LMArena's columns, in random order and sides, without "both bad"."""
    counts = pd.read_csv(counts_file)
    tallies = counts[["wins_a", "wins_b", "ties"]].to_numpy()
    rng = np.random.default_rng(1)
    cells = rng.permutation(np.repeat(np.arange(tallies.size), tallies.ravel()))[:most]
    pair, outcome = np.divmod(cells, 3)
    side = rng.integers(2, size=len(cells))
    items = counts[["item_a", "item_b"]].to_numpy()
    winners = np.array([["model_a", "model_b", "tie"], ["model_b", "model_a", "tie"]], dtype=object)
    return pd.DataFrame(
        {
            "model_a": items[pair, side],
            "model_b": items[pair, 1 - side],
            "winner": winners[side, outcome],
        }
    )


def with_humaine(votes: pd.DataFrame) -> pd.DataFrame:
    import humaine

    board = humaine.fit(humaine.read_votes(votes)).leaderboard()
    return _board(board["item"], board["score"], board["score_low"], board["score_high"])


def with_arena_rank(votes: pd.DataFrame) -> pd.DataFrame:
    from arena_rank.models.bradley_terry import BradleyTerry
    from arena_rank.utils.data_utils import PairDataset

    dataset = PairDataset.from_pandas(votes)
    found = BradleyTerry(len(dataset.competitors)).compute_ratings_and_cis(dataset)
    return _board(*(found[k] for k in ("competitors", "ratings", "rating_lower", "rating_upper")))


def with_evalica(votes: pd.DataFrame) -> pd.DataFrame:
    from evalica import Winner, bootstrap, bradley_terry

    winners = votes["winner"].map({"model_a": Winner.X, "model_b": Winner.Y, "tie": Winner.Draw})
    # Its default, BCa, refits once per vote.
    found = bootstrap(
        bradley_terry,
        votes["model_a"],
        votes["model_b"],
        winners,
        n_resamples=RESAMPLES,
        bootstrap_method="percentile",
        random_state=1,
    )
    scores = found.result.scores
    return _board(scores.index, scores, found.low, found.high)


def with_leaderbot(votes: pd.DataFrame) -> pd.DataFrame:
    from leaderbot.models import Davidson

    # It takes counts per pair. Its own converter loops over the rows, so pandas counts for it.
    counts = votes.value_counts().unstack(fill_value=0)[["model_a", "model_b", "tie"]]
    pairs = counts.index.to_frame().to_numpy()
    items, codes = np.unique(pairs, return_inverse=True)
    data = {"models": list(items), "X": codes.reshape(pairs.shape), "Y": counts.to_numpy()}
    model = Davidson(data, k_cov=None, k_tie=0)
    model.train()
    # It has no intervals, but has the Hessian of the mean loss, from which Wald's follow.
    # The pseudo-inverse leaves out the one flat direction, a shift of all scores.
    covariance = np.linalg.pinv(-model.fisher() * len(votes), rcond=1e-6)
    margin = 1.96 * np.sqrt(np.diag(covariance)[: len(items)])
    return _board(items, model.scores(), model.scores() - margin, model.scores() + margin)


def _board(*columns: object) -> pd.DataFrame:
    named = zip(("item", "score", "low", "high"), map(np.asarray, columns), strict=True)
    return pd.DataFrame(dict(named)).sort_values("score", ascending=False)


# Each with the modules to import before the clock starts.
CONTESTANTS = {
    "humaine": (with_humaine, ["humaine.api", "humaine.votes"]),
    "arena-rank": (
        with_arena_rank,
        ["arena_rank.models.bradley_terry", "arena_rank.utils.data_utils"],
    ),
    "evalica": (with_evalica, ["evalica"]),
    "leaderbot": (with_leaderbot, ["leaderbot.models"]),
}


def main(name: str, counts_file: str, most: str, calls: str) -> None:
    rank, modules = CONTESTANTS[name]
    for module in modules:
        __import__(module)
    votes = arena_votes(counts_file, int(most))
    wall, cpu = [], []
    for _ in range(int(calls)):
        started, cpu_started = time.perf_counter(), time.process_time()
        board = rank(votes)
        wall.append(time.perf_counter() - started)
        cpu.append(time.process_time() - cpu_started)
    if not (board["low"] < board["high"]).all():
        sys.exit(f"{name} left an item without an interval.")
    scores = dict(zip(board["item"], board["score"], strict=True))
    print(json.dumps({"votes": len(votes), "wall": wall, "cpu": cpu, "scores": scores}))


if __name__ == "__main__":
    main(*sys.argv[1:])
