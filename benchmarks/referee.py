"""Does the default fit ever contradict a plainer method, where that method is valid?

    python -m benchmarks.referee [--runs N] [--jobs N]

The model may be more precise than its referee, but it may not contradict it. So each gap between
the two is measured in their combined standard error, and a fit is at fault if any is over 4.

- A pair that 20 raters or more have judged: their tally, with each rater counted once.
- Every pair judged by 5 raters or more: their round robin, with a bootstrap of raters.
- Independent votes, with wins both ways across every split of the items: maximum likelihood.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

import humaine
from benchmarks.designs import DESIGNS
from benchmarks.runs import a_seed, options, print_table, replicate

LARGEST_GAP = 4


def coded(votes: pd.DataFrame, items: pd.Index) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The two items' positions, and the first one's points."""
    points = votes["outcome"].map({"a": 1, "tie": 0.5, "b": 0}).to_numpy(dtype=float)
    return items.get_indexer(votes["item_a"]), items.get_indexer(votes["item_b"]), points


def raters_points(votes: pd.DataFrame, items: pd.Index) -> np.ndarray:
    """Each rater's mean points, as (rater, item, opponent), with NaN where they had no vote."""
    a, b, points = coded(votes, items)
    rater = pd.factorize(votes["rater_id"])[0]
    won = np.zeros((rater.max() + 1, len(items), len(items)), np.float32)
    met = np.zeros_like(won)
    np.add.at(won, (rater, a, b), points)
    np.add.at(won, (rater, b, a), 1 - points)
    np.add.at(met, (rater, a, b), 1)
    with np.errstate(invalid="ignore"):
        return won / (met + met.swapaxes(1, 2))


def gaps(drawn: np.ndarray, estimate: np.ndarray, error: np.ndarray) -> float:
    """The largest gap between the draws' mean and a referee's estimate, in combined errors."""
    return float(np.max(np.abs(drawn.mean(axis=0) - estimate) / np.hypot(drawn.std(axis=0), error)))


def against_tallies(fit: humaine.Fit, votes: pd.DataFrame, rng: np.random.Generator) -> dict:
    items = fit.draws("score").indexes["item"]
    own = raters_points(votes, items)
    has_voted = ~np.isnan(own)
    own = np.nan_to_num(own)
    raters = has_voted.sum(axis=0)
    tally = own.sum(axis=0) / raters.clip(1)
    # One more win and one more loss keep a unanimous tally from having no error.
    squares = np.square((own - tally) * has_voted).sum(axis=0) + tally**2 + (1 - tally) ** 2
    error = np.sqrt(squares) / raters.clip(1)

    found = {}
    if (judged := raters >= 20).any():
        wins = fit.draws("win").to_numpy()[:, judged]
        found["pairs"] = gaps(wins, tally[judged], error[judged])
    if (raters + 5 * np.eye(len(items))).min() >= 5:
        times = rng.multinomial(len(own), np.full(len(own), 1 / len(own)), 200).astype(np.float32)
        again = np.tensordot(times, own, 1) / np.tensordot(times, has_voted, 1).clip(1)
        errors = np.hypot(again.sum(axis=2).std(axis=0), 1 / len(own))
        scores = fit.draws("score").to_numpy()
        found["round robin"] = gaps(scores, tally.sum(axis=1), errors)
        found["sd ÷ bootstrap's"] = float(np.median(scores.std(axis=0) / errors))
    return found


def maximum_likelihood(
    a: np.ndarray, b: np.ndarray, points: np.ndarray, items: int, position: bool = False
) -> tuple[np.ndarray, np.ndarray] | None:
    """Bradley-Terry skills, with a tie as half a win, and their covariance. None if infinite."""
    beat = sparse.coo_array((np.r_[points, 1 - points], (np.r_[a, b], np.r_[b, a])), (items, items))
    if connected_components(beat.tocsr() > 0, connection="strong")[0] > 1:
        return None
    one_hot = sparse.eye_array(items, format="csr")
    design = 2 * sparse.hstack([one_hot[a] - one_hot[b], np.ones((len(a), int(position)))], "csr")
    centring = np.zeros((design.shape[1],) * 2)
    centring[:items, :items] = 1
    estimate = np.zeros(design.shape[1])
    for _ in range(12):
        chance = expit(design @ estimate)
        information = (design.T * (chance * (1 - chance)) @ design).toarray() + centring
        estimate += np.linalg.solve(information, (points - chance) @ design)
    return estimate[:items], np.linalg.inv(information)[:items, :items] - 1 / items**2


def against_maximum_likelihood(fit: humaine.Fit, votes: pd.DataFrame, position: bool) -> dict:
    """On win rates, as ties put the two fits' skills on different scales."""
    rates = fit.draws("win_rate")
    items = rates.indexes["item"]
    fitted = maximum_likelihood(*coded(votes, items), len(items), position)
    if fitted is None:
        return {}
    skill, covariance = fitted
    chance = expit(2 * (skill[:, None] - skill))
    slope = 2 * chance * (1 - chance)
    jacobian = (np.diag(slope.sum(axis=1)) - slope) / (len(items) - 1)
    errors = np.sqrt(np.diag(jacobian @ covariance @ jacobian.T))
    estimate = (chance.sum(axis=1) - 0.5) / (len(items) - 1)
    return {"maximum likelihood": gaps(rates.to_numpy(), estimate, errors)}


def refereed(design: str, rng: np.random.Generator) -> dict:
    """The largest gap from each referee that is valid for one study of this design."""
    votes = DESIGNS[design](rng)
    fit = humaine.fit(votes, draws=1000, seed=a_seed(rng))
    # A tally is no referee where the sides are uneven, nor Bradley-Terry in a cycle.
    found = {} if design == "uneven_sides" else against_tallies(fit, votes, rng)
    if votes["rater_id"].is_unique and design != "cycle":
        found |= against_maximum_likelihood(fit, votes, design == "uneven_sides")
    skills = fit.draws("skill")
    return found | {"largest skill": float(abs(skills.mean("draw")).max())}


def largest_gap(found: dict) -> float:
    return max(found.get(name, 0) for name in ("pairs", "round robin", "maximum likelihood"))


def main() -> None:
    args = options(__doc__, 100)
    rows = []
    for design in DESIGNS:
        table = replicate(lambda rng, d=design: refereed(d, rng), design, args.runs, args.jobs)
        largest = table.apply(lambda run: largest_gap(run.dropna().to_dict()), axis=1)
        ratio = table.get("sd ÷ bootstrap's", pd.Series([np.nan]))
        rows.append(
            {
                "design": design.replace("_", " "),
                "fits at fault": int((largest > LARGEST_GAP).sum()),
                "largest gap": f"{largest.max():.1f}",
                "sd ÷ bootstrap's": f"{ratio.min():.2f} to {ratio.max():.2f}",
                "largest skill": f"{table['largest skill'].max():.1f}",
            }
        )
    print_table(rows)


if __name__ == "__main__":
    main()
