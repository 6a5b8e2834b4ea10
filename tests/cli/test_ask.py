"""``humaine ask`` prints what the methods of a saved fit give."""

import io
import re

import pandas as pd
import pytest

import humaine
from tests.studies import written


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    early = written("a>b, b>c, a>c, a=b, c>d, d>c, b>d," * 20).assign(season=1)
    late = written("b>a, b>c, a>c, a=b, c>d, d>c, b>d," * 20).assign(season=2)
    votes = pd.concat([early, late]).replace({"item_a": {"d": "d, e"}, "item_b": {"d": "d, e"}})
    path = tmp_path_factory.mktemp("ask") / "fit.nc"
    humaine.fit(votes.assign(simulated=True), period="season", draws=500).save(path)
    return path


@pytest.mark.parametrize(
    ("words", "ask"),
    [
        (["ranks", "--level", "0.8"], lambda fit: fit.leaderboard(level=0.8, simultaneous=True)),
        (["difference", "a,b", "d, e"], lambda fit: fit.difference(["a", "b"], "d, e")),
        (["difference", "a", "b", "--period", "1"], lambda f: f.for_period(1).difference("a", "b")),
        (["change", "1", "2", "--simultaneous"], lambda fit: fit.change(1, 2, simultaneous=True)),
    ],
)
def test_the_answer_is_the_methods(cli, saved, words, ask):
    question, *rest = words
    printed = pd.read_csv(io.StringIO(cli("ask", question, saved, *rest, "--csv").out))
    expected = ask(humaine.load(saved)).select_dtypes(float)
    assert printed[list(expected)].values == pytest.approx(expected.values, abs=1e-6, nan_ok=True)
    assert printed["simulated"].all()
    assert "These votes are simulated." in cli("ask", question, saved, *rest).out


def test_fragility_is_told_in_words(cli, tmp_path):
    votes = written("a>b," * 9 + "b>a," * 5)
    humaine.fit(votes, draws=500, engine="laplace").save(tmp_path / "fit.nc")
    said = cli("ask", "fragility", tmp_path / "fit.nc").out
    assert "a leads b" in said
    assert re.search("A refit without [45] of the votes", said)


def test_an_unknown_period_is_refused(cli, saved):
    run = cli("ask", "change", saved, "1", "3")
    assert run.status == 2
    assert "periods are '1', '2'" in run.err
