import numpy as np
import pandas as pd
import pytest

import humaine
from tests.studies import study


def test_a_reference_that_is_always_first_has_no_position_effect():
    rows = [("reference", other, 140, 60) for other in ("alder", "birch", "cedar")]
    votes = pd.DataFrame(rows, columns=["item_a", "item_b", "wins_a", "wins_b"])
    with pytest.raises(humaine.InputError, match="position cannot be told from the items' skills"):
        humaine.fit(votes, position=True)


def test_a_covariate_that_is_the_items_points_to_item_covariates():
    votes = study()
    size = np.array([7.0, 13, 70, 1.5, 8])
    votes["size"] = size[votes["item_a"].cat.codes] - size[votes["item_b"].cat.codes]
    with pytest.raises(humaine.InputError, match=r"'size' cannot be told from.*item_covariates="):
        humaine.fit(votes, covariates="size")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"covariates": "words,letters"}, "'letters' cannot be told from the covariate 'words'"),
        ({"covariates": "one", "position": True}, "'one' cannot be told from position"),
    ],
)
def test_terms_that_are_multiples_of_each_other_are_refused(settings, words):
    votes = study().assign(words=lambda v: v.index % 7, letters=lambda v: 5 * v["words"], one=1)
    with pytest.raises(humaine.InputError, match=words):
        humaine.fit(votes, **settings)


def test_a_covariate_of_the_rater_points_to_an_axis():
    votes = study().assign(years=lambda v: 20 + v["rater_id"] % 50)
    with pytest.warns(humaine.HumaineWarning, match="never changes within a rater.*by=.years"):
        humaine.fit(votes, covariates="years", draws=500)


def test_a_ladder_keeps_its_steps():
    rows = [(f"v{i + 1:02}", f"v{i:02}", 28, 12) for i in range(1, 40)]
    fit = humaine.fit(pd.DataFrame(rows, columns=["item_a", "item_b", "wins_a", "wins_b"]))
    wins = fit.win_probabilities()
    assert np.mean([wins.loc[a, b] for a, b, *_ in rows]) > 0.68
    assert np.ptp(fit.leaderboard()["skill"]) > 11
    verdicts = {check.name: check.verdict for check in fit.checks()}
    assert (verdicts["prior on skills"], verdicts["ties by pair"]) == ("pass", "skipped")
