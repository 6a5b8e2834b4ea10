"""Clusters against simulated truth and against explicit random effects, and what they cost.

python -m benchmarks.clusters [--runs N] [--jobs N] [coverage] [priors] [ties] [explicit] [cost]
"""

import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import humaine
from benchmarks.halves import SPLITS, real_votes
from benchmarks.release import CHECKOUT, run
from benchmarks.runs import a_seed, options, percent, print_table, replicate
from humaine.planning.truth import Truth, draw_offsets, made_up_names, zero_sum


@dataclass(frozen=True)
class Crossed:
    """Raters and prompts with effects of their own. A few raters cast most of the votes."""

    items: int = 12
    votes: int = 4000
    raters: int = 100
    prompts: int = 30
    taste_sd: float = 0.3
    prompt_sd: float = 0.5
    weighted: bool = False

    def study(self, rng: np.random.Generator) -> tuple[Truth, pd.DataFrame]:
        skill, cells = 0.5 * zero_sum((self.items,), rng)[None], pd.DataFrame(index=[0])
        names = made_up_names(self.items)
        truth = Truth(names, cells, skill, np.array([0.6]), self.taste_sd, self.prompt_sd)
        rater = rng.choice(self.raters, self.votes, p=rng.dirichlet(np.full(self.raters, 0.7)))
        prompt = rng.integers(self.prompts, size=self.votes)
        votes = truth.cast(np.zeros(self.raters, dtype=int), rater, rng, prompt=prompt)
        if self.weighted:
            votes["weight"] = rng.lognormal(0, 0.7, self.raters)[rater]
        return truth, votes


CROSSED = {
    "100 raters × 30 prompts": Crossed(),
    "the same, with sampling weights": Crossed(weighted=True),
    "10 raters × 8 prompts": Crossed(raters=10, prompts=8, votes=2000),
    "1,000 raters × 500 prompts": Crossed(raters=1000, prompts=500, taste_sd=0.6, prompt_sd=0.8),
    "100 × 30, that make no difference": Crossed(taste_sd=0, prompt_sd=0),
}


def covered(board: pd.DataFrame, scores: pd.Series) -> float:
    true = scores[board["item"]].to_numpy()
    return np.mean((board["score_low"] <= true) & (true <= board["score_high"]))


def crossed_coverage(case: Crossed, rng: np.random.Generator) -> dict:
    truth, votes = case.study(rng)
    settings, scores = {"draws": 1000, "seed": a_seed(rng)}, truth.scores(np.ones(1))
    return {
        name: covered(humaine.fit(votes, design_effect=how, **settings).leaderboard(), scores)
        for name, how in {"clusters": True, "votes independent": False}.items()
    }


def coverage(runs: int, jobs: int) -> None:
    rows = []
    for name, case in CROSSED.items():
        table = replicate(lambda rng, case=case: crossed_coverage(case, rng), name, runs, jobs)
        rows.append({"scores covered": name} | {how: percent(table[how]) for how in table})
    print_table(rows)


def similar_items(rng: np.random.Generator, **priors: float) -> dict:
    """200 items of sd 0.3, with 10 votes each. Do the 95% intervals hold the true ranks?"""
    skill = 0.3 * zero_sum((200,), rng)[None]
    truth = Truth(made_up_names(200), pd.DataFrame(index=[0]), skill, np.array([0.3]))
    ring = np.concatenate([rng.permutation(200) for _ in range(5)]).reshape(5, 200)
    pairs = ring.ravel(), np.roll(ring, 1, axis=1).ravel()
    votes = truth.cast(np.zeros(1000, dtype=int), np.arange(1000), rng, pairs)
    board = humaine.fit(votes, seed=a_seed(rng), priors=priors, draws=2000).leaderboard()
    rank = truth.scores(np.ones(1)).rank(ascending=False)[board["item"]].to_numpy()
    return {"covered": np.mean((board["rank_low"] <= rank) & (rank <= board["rank_high"]))}


def large_differences(rng: np.random.Generator, tau: float, **priors: float) -> dict:
    """200 raters of 2 votes, in three groups, on 8 items."""
    cells = pd.DataFrame({"group": list("abc")})
    skill = 0.5 * zero_sum((8,), rng) + draw_offsets(cells, {"group": tau}, 8, rng)
    truth = Truth(made_up_names(8), cells, skill, np.full(3, 0.5), taste_sd=0.3)
    votes = truth.cast(rng.integers(3, size=200), np.arange(200).repeat(2), rng)
    fit = humaine.fit(votes, "group", seed=a_seed(rng), priors=priors, draws=1000)
    boards = fit.leaderboard(by="group").groupby("group")
    inside = [covered(rows, truth.scores(cells["group"].to_numpy() == g)) for g, rows in boards]
    return {"covered": np.mean(inside), **fit.heterogeneity().iloc[0]}


def priors(runs: int, jobs: int) -> None:
    rows = []
    for name, fixed in {"the default": {}, "fixed": {"skill_sd": 1, "tau_rate": 12}}.items():
        ranks = replicate(lambda rng, p=fixed: similar_items(rng, **p), "similar", runs // 4, jobs)
        large, none = (
            replicate(lambda rng, t=tau, p=fixed: large_differences(rng, t, **p), "τ", runs, jobs)
            for tau in (0.5, 0.0)
        )
        rows.append(
            {
                "priors": name,
                "200 similar items: ranks covered": percent(ranks["covered"]),
                "τ = 0.5: groups' scores covered": percent(large["covered"]),
                "τ = 0: p ≤ 0.05": percent(none["p_value"] <= 0.05),
                "τ = 0: shift": f"{none.rank_shift.mean():.2f}",
                "its floor": f"{none.noise_floor.mean():.2f}",
                "τ = 0: over the floor's 95%": percent(none.rank_shift > none.noise_floor_high),
            }
        )
    print_table(rows)


def random_tie_groups(votes: pd.DataFrame, rng: np.random.Generator) -> dict:
    """Do two random groups of raters differ in their rate of ties?"""
    ids = votes["rater_id"].cat
    votes = votes.assign(group=rng.permutation(len(ids.categories))[ids.codes] % 2)
    fit = humaine.fit(votes, "group", group_ties=True, draws=1000, seed=a_seed(rng))
    gap = np.subtract(*fit.view().standings["overall"].scored.ties[1:])
    return {"rates differ": abs(np.mean(gap > 0) - 0.5) > 0.475}


def ties_of_halves(votes: pd.DataFrame, rng: np.random.Generator) -> dict:
    ids, rates = votes["rater_id"].cat, []
    number = rng.permutation(len(ids.categories))[ids.codes]
    for half in (number % 4 < 2, number % 4 >= 2):
        own = votes.assign(group=number % 2)[half]
        fit = humaine.fit(own, "group", group_ties=True, draws=1000, seed=a_seed(rng))
        rates.append(fit.view().standings["overall"].scored.ties[1:])
    one, two = rates
    z = (one - two).mean(axis=1) / np.hypot(one.std(axis=1), two.std(axis=1))
    return {"halves agree on a group's rate": np.mean(abs(z) < 1.96)}


def ties(runs: int, jobs: int) -> None:
    rows = []
    for name in dict(SPLITS):
        votes = real_votes(name)
        table = replicate(
            lambda rng, v=votes: random_tie_groups(v, rng) | ties_of_halves(v, rng),
            name,
            runs,
            jobs,
        )
        rows.append({"votes": name} | {what: percent(table[what]) for what in table})
    print_table(rows)


def random_effects(votes: pd.DataFrame, items: list[str], seed: int) -> np.ndarray:
    """Scores (draw, item) of the generative model in PyMC, averaged over new raters and prompts."""
    import nutpie
    import pymc as pm

    a, b = (pd.Index(items).get_indexer(votes[side]) for side in ("item_a", "item_b"))
    with pm.Model() as model:
        theta = pm.ZeroSumNormal("theta", pm.LogNormal("skill_sd", 0, 0.5), shape=len(items))
        eta, log_nu = theta[a] - theta[b], pm.Normal("log_nu", 0, 2)
        sds = pm.HalfNormal("sd", 1, shape=(2, 2))
        for k, kind in enumerate(("rater_id", "prompt_id")):
            cluster = pd.factorize(votes[kind])[0]
            met, effects = pd.factorize(np.r_[cluster * len(items) + a, cluster * len(items) + b])
            u = sds[0, k] * pm.Normal(f"{kind}_skill", shape=len(effects))
            eta += u[met[: len(a)]] - u[met[len(a) :]]
            log_nu += sds[1, k] * pm.Normal(f"{kind}_ties", shape=len(set(cluster)))[cluster]
        seen = np.eye(3)[pd.Index(["a", "tie", "b"]).get_indexer(votes["outcome"])]
        normaliser = pm.math.log(2 * pm.math.cosh(eta) + pm.math.exp(log_nu))
        pm.Potential("votes", (seen[:, 0] - seen[:, 2]) * eta + seen[:, 1] * log_nu - normaliser)
    compiled = nutpie.compile_pymc_model(model)
    drawn = nutpie.sample(compiled, chains=2, seed=seed, progress_bar=False).posterior
    theta, log_nu, sd = (np.concatenate(drawn[name].values) for name in ("theta", "log_nu", "sd"))
    (on_skill, on_ties), points = np.linalg.norm(sd, axis=2).T[..., None, None], 0
    nodes, mass = np.polynomial.hermite_e.hermegauss(9)
    for i, j in np.ndindex(9, 9):
        gap = theta[:, :, None] - theta[:, None] + np.sqrt(2) * on_skill * nodes[i]
        nu = np.exp(log_nu[:, None, None] + on_ties * nodes[j])
        points += mass[i] * mass[j] * (np.exp(gap) + nu / 2) / (2 * np.cosh(gap) + nu)
    return points.sum(axis=2) / mass.sum() ** 2 - 0.5


def explicit(runs: int, jobs: int) -> None:
    studies = {
        "simulated, 100 raters × 30 prompts": Crossed().study(np.random.default_rng(0))[1],
        "MT-Bench": real_votes("mtbench_human_vs_gpt4.csv"),
        "LLMFAO": real_votes("llmfao.csv"),
    }
    rows = []
    for name, votes in studies.items():
        standings = humaine.fit(votes).view().standings["overall"]
        ours, theirs = standings.score[0].T, random_effects(votes, list(standings.items), 0)
        gap = abs(ours.mean(axis=0) - theirs.mean(axis=0)) / theirs.std(axis=0)
        ratio = ours.std(axis=0) / theirs.std(axis=0)
        rows.append(
            {
                "votes": name,
                "scores differ, in sd: rms": f"{np.sqrt(np.mean(gap**2)):.2f}",
                "most": f"{gap.max():.2f}",
                "our sd ÷ theirs": f"{ratio.min():.2f} to {ratio.max():.2f}",
            }
        )
        print(rows[-1], flush=True)
    print_table(rows)


def _seconds(votes: pd.DataFrame, **settings: object) -> float:
    start = time.perf_counter()
    humaine.fit(votes, **settings)
    return time.perf_counter() - start


def cost(runs: int, jobs: int) -> None:
    rows = []
    for name in [*dict(SPLITS), "arena33k.csv.gz"]:
        votes = real_votes(name)
        pairs = [(_seconds(votes), _seconds(votes, clusters="none")) for _ in range(7)]
        ours, plain = np.median(pairs, axis=0)
        rows.append(
            {"votes": name, "seconds": f"{ours:.2f}", "÷ without clusters": f"{ours / plain:.1f}"}
        )
    print_table(rows)
    rows = []
    with TemporaryDirectory() as folder:
        for size in (100_000, 300_000, 1_000_000):
            case, file = Crossed(28, size, size // 10, size // 50), Path(folder, "votes.parquet")
            case.study(np.random.default_rng(0))[1].to_parquet(file)
            took = run(CHECKOUT, "-c", f"import humaine; humaine.fit({str(file)!r})")
            rows.append(
                {
                    "votes": f"{size:,}",
                    "seconds": f"{took.seconds:.0f}",
                    "GB": f"{took.gigabytes:.1f}",
                }
            )
    print_table(rows)


if __name__ == "__main__":
    args = options(__doc__, 200, (coverage, priors, ties, explicit, cost))
    for part in args.parts:
        part(args.runs, args.jobs)
