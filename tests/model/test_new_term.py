"""The term that docs/architecture.md adds goes everywhere that the built-in ones do."""

import numpy as np
import pandas as pd
import pytest

import humaine
from benchmarks import designs
from humaine.model import build
from humaine.model.priors import Normal
from humaine.model.terms import Term
from humaine.report.methods import methods
from tests.studies import add_the_documented_term, make_truth


def test_it_is_fitted_saved_and_described(monkeypatch, tmp_path):
    """The test of both engines, in tests/inference, gives it to nuts too."""
    example = add_the_documented_term(monkeypatch)
    assert len(example.splitlines()) < 40
    rng, bias = np.random.default_rng(0), np.array([0.6, 0.0, -0.3])
    cell = rng.integers(3, size=3000)
    truth = make_truth(rng, items=3, axes={"age": "abc"})
    fit = humaine.fit(truth.cast(cell, np.arange(3000), rng, tilt=bias[cell]), "age")
    drawn = fit.to_arviz(dimension="overall").posterior["side_bias"]
    mean, sd = drawn.mean(("chain", "draw")).values, drawn.std(("chain", "draw")).values
    assert mean == pytest.approx(bias, abs=3 * float(sd.max()))

    fit.save(tmp_path / "fit.nc")
    loaded = humaine.load(tmp_path / "fit.nc")
    pd.testing.assert_frame_equal(loaded.parameters(), fit.parameters())
    assert "side_bias_sd" in set(loaded.parameters()["parameter"])
    assert "Each age has a side bias of its own." in methods(loaded)[0]


def test_a_saved_fit_keeps_its_terms_whatever_the_defaults_become(monkeypatch, tmp_path):
    fit = humaine.fit(designs.cycle(np.random.default_rng(0)), draws=500)
    fit.save(tmp_path / "fit.nc")
    monkeypatch.setattr(build, "TERMS", [])
    loaded = humaine.load(tmp_path / "fit.nc")
    assert loaded.priors() == fit.priors()
    pd.testing.assert_frame_equal(loaded.leaderboard(), fit.leaderboard())
    point = fit.posteriors["overall"].mean + 0.1
    assert loaded.model().log_likelihood(point) == pytest.approx(fit.model().log_likelihood(point))


def test_a_term_that_the_program_lacks_is_refused(monkeypatch, tmp_path):
    class Rivalry(Term):
        """A term over pairs: the item whose name comes first has an advantage."""

        def design(self, rows):
            return np.sign(np.diff(rows.level))

    term = Rivalry("rivalry", "pair", {}, Normal(0, 1), "")
    monkeypatch.setattr(build, "TERMS", [*build.TERMS, lambda counts, spec: term])
    rng = np.random.default_rng(0)
    a, b = designs.any_pairs(4, 3000, rng)
    fit = humaine.fit(designs.cast(a, b, 0.5 * np.sign(b - a), rng), without=["pair"], draws=500)
    (row,) = fit.difference("m0001", "m0002").to_dict("records")
    assert 0.6 < row["win_low"] < 1 / (1 + np.exp(-1)) < row["win_high"]

    fit.save(tmp_path / "fit.nc")
    Rivalry.__name__ = "Renamed"
    with pytest.raises(humaine.InputError, match="with the term 'rivalry', which this program"):
        humaine.load(tmp_path / "fit.nc")


def test_an_extension_is_told_which_rater_each_number_is():
    votes = designs.camps(np.random.default_rng(0))
    votes["rater_id"] = votes["rater_id"] * 7 + 2  # As text, "100" comes before "2".
    votes["age"] = votes["rater_id"] % 2
    tables = []
    humaine.fit(votes, "age", draws=500).to_pymc(extend=lambda table: tables.append(table) or 0.0)
    (table,) = tables
    assert (table["rater_id"].astype(int) % 2 == table["age"].astype(int)).all()
