"""Rankings are fitted as their pairs, and by Plackett-Luce where that is named or must serve."""

import numpy as np
import pandas as pd
import pytest

import humaine
from benchmarks import families, tallies

pytestmark = pytest.mark.filterwarnings("ignore::humaine.HumaineWarning")

SKILL = np.array([0.6, 0.2, -0.1, -0.7])


@pytest.fixture(scope="module")
def rankings():
    return families.ranked(SKILL, 60, 1, 4, np.random.default_rng(0)).drop(columns="rater_id")


@pytest.mark.parametrize("clusters", [None, "none"])
def test_a_rankings_pairs_are_one_cluster(rankings, clusters):
    fit = humaine.fit(rankings, clusters=clusters, draws=500)
    assert fit.clusters()["cluster"].tolist() == ["ranking_id", "votes"]
    assert fit.model().counts.ballots.count.sum() == 60 * 6


def test_plackett_luce_serves_by_name_and_for_too_few_rankings(rankings):
    named = humaine.fit(rankings, family="plackett-luce", draws=500)
    few = humaine.fit(rankings[rankings["ranking_id"] < 4], draws=500)
    assert named.model().family.name == few.model().family.name == "Plackett-Luce"


def test_plackett_luce_refuses_ties_and_covariates(rankings):
    with pytest.raises(humaine.InputError, match="some of these have ties"):
        humaine.fit(rankings.assign(rank=rankings["rank"].replace(3, 2)), family="plackett-luce")
    with pytest.raises(humaine.InputError, match="takes no covariates"):
        humaine.fit(
            rankings.assign(x=rankings["ranking_id"]), covariates="x", family="plackett-luce"
        )


def test_two_unranked_items_tie(rankings):
    left_out = rankings.assign(rank=rankings["rank"].mask(rankings["rank"] > 2))
    tied = rankings.assign(rank=rankings["rank"].clip(upper=3))
    one, other = (humaine.fit(votes, draws=500).model().counts for votes in (left_out, tied))
    assert one.outcomes[1].sum() == 60
    assert one.outcomes.tolist() == other.outcomes.tolist()


def test_a_counted_ranking_is_as_many_voters():
    orders = pd.DataFrame([[1, 2, 3], [2, 1, 3], [3, 2, 1]], columns=list("xyz"))
    voters = np.array([50, 30, 20])
    counted = tallies.as_rankings(orders).rename(columns={"rater_id": "ranking_id"})
    counted["count"] = voters[counted["ranking_id"]]
    scores = humaine.fit(counted).draws("score")
    own = tallies.points(orders).sum(axis=2).repeat(voters, axis=0)
    assert scores.mean("draw").values == pytest.approx(own.mean(axis=0), abs=0.03)
    assert scores.std("draw").values == pytest.approx(own.std(axis=0) / 10, rel=0.15)


def test_one_tie_does_not_make_a_few_rankings_look_certain():
    votes = families.ranked(np.linspace(-1, 1, 10), 4, 1, 10, np.random.default_rng(0))
    tied = votes.assign(
        rank=votes["rank"].mask((votes["ranking_id"] == 0) & (votes["rank"] == 6), 5)
    )
    plain, with_tie = (humaine.fit(v).draws("score").std("draw").mean() for v in (votes, tied))
    assert float(with_tie / plain) == pytest.approx(1, abs=0.25)
