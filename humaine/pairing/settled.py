"""Whether the votes have answered the question that a study asks.

An answer is an order on some gaps between items. It is wrong if one of those gaps in truth runs
the other way by more than the margin. The *doubt* adds up the chances of that over the gaps.

The gaps are those of `humaine.fit`'s leaderboard. A fit is slow beside a vote, so the selector's
own posterior is asked first. It takes votes as independent, which is the hopeful case, and while
it is in doubt no fit is made.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

import numpy as np
from scipy import sparse, special

from humaine.errors import InputError, in_words, quietly
from humaine.model.counts import FEWEST_CLUSTERS
from humaine.pairing.events import Voted
from humaine.pairing.likelihood import row_moments
from humaine.pairing.lottery import all_pairs
from humaine.pairing.posterior import Belief, Posterior
from humaine.pairing.settings import MAX_ITEMS
from humaine.pairing.state import State
from humaine.pairing.tally import ITEM

if TYPE_CHECKING:
    from humaine.api import Fit

Question = Literal["best", "ranking", "place"]

_LEVEL = 0.05
_FEW_CLUSTERS = 10


@dataclass(frozen=True, slots=True)
class Settled:
    """Whether a question is settled. It is true if so, and prints as a sentence.

    Attributes
    ----------
    question
        ``"best"``, ``"ranking"`` or ``"place"``.
    settled
        Whether `doubt` is at most 5%.
    doubt
        A cautious figure, up to 1, for the chance that the answer is wrong by more than `margin`.
    margin
        In skill. Items closer than this may stand in either order.
    ranks
        The answer so far: the rank of each item asked about, among those that are active.
    open_gaps
        The pairs, up to five, that hold the most doubt, the one now ahead first. Empty if settled.
    too_few
        ``"raters"`` and ``"prompts"``, if the votes on the first of those come from very few.
    independent
        ``"raters"`` if some votes name no rater, and ``"prompts"`` if only some name a prompt.
        Those votes had to be taken as independent. If they are not, the answer comes too soon.
    paused
        The items that `ranks` leaves out. A leaderboard counts them, so it may rank an item lower.
    """

    question: Question
    settled: bool
    doubt: float
    margin: float
    ranks: dict[str, int]
    open_gaps: tuple[tuple[str, str], ...]
    too_few: tuple[str, ...]
    independent: tuple[str, ...] = ()
    paused: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.settled

    def __str__(self) -> str:
        sentences = [self._answer() if self.settled else self._open_question()]
        if self.paused:
            noun = "item" if len(self.paused) == 1 else "items"
            sentences.append(f"This leaves out the paused {noun} {in_words(self.paused)}.")
        if self.settled and self.independent:
            kinds = " or ".join(kind.removesuffix("s") for kind in self.independent)
            sentences.append(f"Votes that name no {kinds} were taken as independent.")
        return " ".join(sentences)

    def _subject(self) -> str:
        if self.question == "place":
            return f"The place of {in_words(list(self.ranks))}"
        return "The best item" if self.question == "best" else "The ranking"

    def _open_question(self) -> str:
        first, second = self.open_gaps[0]
        why = f", whose votes come from few {' and '.join(self.too_few)}" if self.too_few else ""
        return f"{self._subject()} is not settled. Most in doubt: {first} against {second}{why}."

    def _answer(self) -> str:
        answer = ""
        if self.question == "best":
            answer = f": {next(iter(self.ranks))}"
        elif self.question == "place":
            answer = f": rank {in_words(list(self.ranks.values()))}"
        share = round(100 * special.expit(2 * self.margin))
        return (
            f"{self._subject()} is settled{answer}. Items closer than {self.margin:g} in skill, a "
            f"preference of {share} to {100 - share}, may stand in either order."
        )


class _Standings(NamedTuple):
    """The items' values on some scale. An item that has none has NaN.

    Attributes
    ----------
    mean, covariance
        Of the values.
    per_skill
        How fast each item's value grows with its skill, which puts the margin on this scale.
    """

    mean: np.ndarray
    covariance: np.ndarray
    per_skill: np.ndarray


class _Clusters(NamedTuple):
    """How the votes on each item are shared among raters and among prompts.

    Attributes
    ----------
    votes
        Each item's number of votes.
    effective
        For ``"raters"`` and ``"prompts"``, the `_effective_number` of them behind each item.
    unnamed
        The kinds of cluster that some votes do not name.
    """

    votes: np.ndarray
    effective: dict[str, np.ndarray]
    unnamed: tuple[str, ...]


def question_asked(
    state: State, question: Question | None, items: list[int]
) -> tuple[Question, list[int]]:
    """The question, by default the selector's aim, and the items whose place it asks for."""
    placed = items or state.focused()
    if question is None and placed:
        question = "place"
    elif question is None:
        question = "best" if state.settings.policy == "best" else "ranking"
    if question not in get_args(Question):
        raise InputError(f"The question must be 'best', 'ranking' or 'place', not {question!r}.")
    if question != "place" and items:
        raise InputError(f"Items go with the question 'place', not {question!r}.")
    if question == "place" and not (placed and state.active[placed].all()):
        raise InputError("To ask for a place, name items that are not paused, or set a focus.")
    return question, placed


def settled(
    state: State, question: Question, placed: list[int], fit: "Fit | Callable[[], Fit] | None"
) -> Settled:
    """Answer from `fit`, or else from a fit of people's votes. `placed` go with ``"place"``."""
    if len(state.items) > MAX_ITEMS:
        raise InputError(f"What is settled is worked out for at most {MAX_ITEMS:,} items.")
    state.need_two_items()
    belief = _from_people_alone(state)
    clusters = _clusters(state)
    if fit is None or callable(fit):
        quick = _Standings(belief.skills, belief.covariance, np.ones(len(state.items)))
        answer = _answer(state, question, placed, quick, clusters)
        if not answer:
            return answer
        fit = _default_fit(state) if fit is None else fit()
    return _answer(state, question, placed, _leaderboard(state, fit, belief), clusters)


def _from_people_alone(state: State) -> Belief:
    if not state.judges:
        return state.belief(None, in_progress=False)
    counts = state.everyone.counts().with_none_waiting()
    return Posterior(state.settings, state.pair_variance()).belief(counts)


def _default_fit(state: State) -> "Fit | None":
    """`humaine.fit` on the dimension that drives selection. It is kept until the next vote."""
    from humaine.api import fit
    from humaine.pairing.recorded import as_votes, recorded_rows
    from humaine.spec import Spec

    if state.fit is None and state.everyone.total:
        driving = [vote for vote in state.log if isinstance(vote, Voted) and not vote.dimension]
        spec = Spec.parse(
            {"priors": state.settings.priors.given(), "largest_component": True, "by": ()}
        )
        with quietly():  # Warnings are for whoever reports a fit, and would come at every look.
            votes = as_votes(recorded_rows(driving, state.settings.dimension), spec)
            state.fit = fit(votes, engine="laplace")
    return state.fit


def _leaderboard(state: State, fit: "Fit | None", belief: Belief) -> _Standings:
    """The win rates of `fit`, whose order is that of its scores."""
    from humaine.pairing.recorded import win_rates

    n_items = len(state.items)
    if fit is None:
        draws = np.full((2, n_items), np.nan)
    else:
        draws = win_rates(fit, state.settings.dimension, state.items)
    # A win rate is the mean of (1 + lead) / 2 over the opponents. An item that rises also gains
    # on where it stood, so the slope has a term for the item against itself.
    rated = np.flatnonzero(~np.isnan(draws[0]))
    grid = np.meshgrid(np.arange(n_items), rated, indexing="ij")
    _, slope = row_moments(belief.point, np.stack(grid, axis=-1).reshape(-1, 2).astype(ITEM))
    per_skill = slope.reshape(n_items, len(rated)).sum(axis=1) / 2 / max(len(rated) - 1, 1)
    return _Standings(draws.mean(axis=0), np.cov(draws, rowvar=False), per_skill)


def _answer(
    state: State, question: Question, placed: list[int], standings: _Standings, clusters: _Clusters
) -> Settled:
    n_items = len(state.items)
    margin = state.settings.margin
    active = np.flatnonzero(state.active)
    order = active[np.argsort(-standings.mean[active], kind="stable")]
    asked = np.isin(range(n_items), {"best": order[:1], "ranking": order}.get(question, placed))

    gaps = all_pairs(n_items)
    gaps = gaps[asked[gaps].any(axis=1) & state.active[gaps].all(axis=1)]
    first, second = gaps.T
    lead = standings.mean[first] - standings.mean[second]
    covariance = standings.covariance
    variance = covariance[first, first] + covariance[second, second] - 2 * covariance[first, second]
    tolerated = margin * standings.per_skill[gaps].mean(axis=1)

    # A handful of raters or prompts cannot show how alike their votes are, so each counts once.
    fewest = np.minimum(*clusters.effective.values())
    design_effect = np.where(fewest < FEWEST_CLUSTERS, clusters.votes / fewest, 1.0)
    variance = variance * design_effect[gaps].max(axis=1)

    # A variance that rests on few of them is itself unsure, hence Student's t.
    freedom = (fewest[gaps].min(axis=1) - 1).clip(0.01)
    tails = special.stdtr(freedom, -(np.abs(lead) + tolerated) / np.sqrt(variance.clip(1e-300)))
    tails[np.isnan(tails)] = 0.5
    doubt = min(_tries(margin) * float(tails.sum()), 1.0)

    worst = np.argsort(-tails, kind="stable")[:5] if doubt > _LEVEL else np.zeros(0, int)
    ahead_first = np.where(lead[worst, None] < 0, gaps[worst, ::-1], gaps[worst])
    most_in_doubt = gaps[worst[:1]]
    too_few = [
        kind
        for kind, number in clusters.effective.items()
        if (number[most_in_doubt] < _FEW_CLUSTERS).any()
    ]
    return Settled(
        question=question,
        settled=doubt <= _LEVEL,
        doubt=doubt,
        margin=margin,
        ranks={state.items[item]: rank for rank, item in enumerate(order, 1) if asked[item]},
        open_gaps=tuple((state.items[i], state.items[j]) for i, j in ahead_first),
        too_few=tuple(too_few),
        independent=clusters.unnamed,
        paused=tuple(state.items[item] for item in np.flatnonzero(~state.active)),
    )


def _tries(margin: float) -> float:
    """How often one look's tails count, since looking after every vote gives chance many tries.

    They grow with the log of the votes. `benchmarks.pairing_settled` measures the error rate.
    """
    return 10 * max(2, -math.log(margin))


def _clusters(state: State) -> _Clusters:
    first, second, count, rater, prompt = np.array(state.ballots).reshape(-1, 5).T
    # Each vote comes twice, once for each of its items.
    item = np.concatenate([first, second])
    votes = np.tile(count, 2).astype(float)
    total = np.bincount(item, votes, len(state.items))
    effective = {
        "raters": _effective_number(np.tile(rater, 2), item, votes, total),
        "prompts": _effective_number(np.tile(prompt, 2), item, votes, total),
    }
    unnamed = []
    if (rater < 0).any():
        unnamed.append("raters")
    if (prompt < 0).any() and (prompt >= 0).any():  # A study may well have no prompts at all.
        unnamed.append("prompts")
    return _Clusters(total, effective, tuple(unnamed))


def _effective_number(
    cluster: np.ndarray, item: np.ndarray, votes: np.ndarray, total: np.ndarray
) -> np.ndarray:
    """For each item, in effect how many clusters its `total` of votes comes from.

    That is Kish's (Σ n)² / Σ n² over the clusters' numbers of votes, with each unnamed vote as a
    cluster of its own. It is infinite if no cluster repeats.
    """
    named = cluster >= 0
    shape = (cluster.max(initial=0) + 1, len(total))
    by_cluster = sparse.csr_array((votes[named], (cluster[named], item[named])), shape)
    unnamed = total - by_cluster.sum(axis=0)
    squares = by_cluster.power(2).sum(axis=0) + unnamed
    unlimited = np.full(len(total), np.inf)
    return np.divide(total**2, squares, unlimited, where=squares > total)
