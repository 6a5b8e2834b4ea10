import numpy as np
import pandas as pd
import pytest

import humaine
from tests.studies import study, written


def exact(skills, nu=0.5, votes=40_000):
    """Counts in the model's own proportions, so that the posterior sits on the truth."""
    rows = []
    for a in skills:
        for b in (b for b in skills if b > a):
            eta = skills[a] - skills[b]
            odds = np.array([np.exp(eta), nu, np.exp(-eta)])
            rows.append((a, b, *np.round(votes * odds / odds.sum()).astype(int)))
    counts = pd.DataFrame(rows, columns=["item_a", "item_b", "wins_a", "ties", "wins_b"])
    return humaine.fit(counts, draws=500)


def points(eta, nu=0.5):
    return (np.exp(eta) + nu / 2) / (np.exp(eta) + nu + np.exp(-eta))


@pytest.fixture(scope="module")
def old():
    return exact({"a": 0.4, "b": 0.0, "c": -0.3, "gone": -0.8})


def test_a_changed_field_moves_no_score(old):
    new = exact({"a": 0.4, "b": 0.0, "c": -0.3, "star": 1.0, "twin": 0.001})
    table = humaine.compare(old, new).set_index("item")
    assert table["status"].to_dict() == {
        "star": "new", "a": "kept", "twin": "new", "b": "kept", "c": "kept",
        "gone": "dropped",
    }  # fmt: skip
    kept = table.loc[["a", "b", "c"]]
    assert kept["change"].abs().max() < 0.005
    assert kept["places"].tolist() == [0, 0, 0]
    assert (table["old_rank"]["a"], table["new_rank"]["a"], table["opponents"]["a"]) == (1, 2, 3)
    assert table["new_score"]["a"] == pytest.approx(points(0.4) + points(0.7), abs=0.005)
    assert table["new_score"]["twin"] == pytest.approx(table["new_score"]["b"], abs=0.005)
    assert (table.index[0], table.index[-1]) == ("star", "gone")


def test_an_item_that_improves_gains_places(old):
    table = humaine.compare(old, exact({"a": 0.4, "b": 0.0, "c": 0.6})).set_index("item")
    assert table["places"].dropna().to_dict() == {"c": 2, "a": -1, "b": -1}
    gain = points(0.2) + points(0.6) - points(-0.7) - points(-0.3)
    assert table["change"]["c"] == pytest.approx(gain, abs=0.005)


def test_with_the_same_items_scores_are_the_leaderboards_for_one_population():
    people = pd.DataFrame({"age": ["young", "middle", "old"], "share": [0.1, 0.1, 0.8]})
    votes = study(tau=0.4).assign(simulated=True)
    old = humaine.fit(votes.head(800), by="age", draws=500)
    new = humaine.fit(votes, by="age", population=people, draws=500)
    table = humaine.compare(old, new).set_index("item")
    for side, fit in (("old", old), ("new", new)):
        board = fit.leaderboard(population=people).set_index("item").loc[table.index]
        for column in ("rank", "score", "score_low", "score_high", "votes"):
            assert table[f"{side}_{column}"].tolist() == pytest.approx(board[column].tolist())
    assert table["simulated"].all()

    bare = humaine.fit(votes, draws=500)
    with pytest.raises(humaine.InputError, match="old fit cannot be post-stratified"):
        humaine.compare(bare, new)
    with pytest.warns(humaine.HumaineWarning, match="The fits differ in 'by'"):
        humaine.compare(bare, new, population="sample")


def test_fits_with_too_little_in_common(old):
    votes = written("a>b, b>a, a=b")
    with pytest.raises(humaine.InputError, match="1 of their items in common"):
        humaine.compare(old, exact({"a": 0.0, "z": 0.2}))
    with pytest.raises(humaine.InputError, match="share no dimension"):
        humaine.compare(old, humaine.fit(votes.assign(dimension="tone")))
    both = pd.concat([votes.assign(dimension=name) for name in ("overall", "tone")])
    with pytest.warns(humaine.HumaineWarning, match="Only one fit has 'tone'"):
        assert set(humaine.compare(old, humaine.fit(both))["dimension"]) == {"overall"}
