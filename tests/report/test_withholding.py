from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy.linalg import null_space

import humaine
from humaine import report
from humaine.ranking import Scope
from humaine.report.withholding import _uncounted
from tests.report.names import SMALL_GROUP
from tests.report.test_page import data, part, under
from tests.studies import study

COUNTRIES, AGES = ("US", "UK", "NZ"), ("young", "middle", "old", "ancient")


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.sampled_from([0, 0, 1, 4, 9, 10, 60, 300]), min_size=12, max_size=12))
def test_no_sum_of_the_counts_shown_gives_a_small_groups_size(sizes):
    cells = {cell: n for cell, n in zip(product(COUNTRIES, AGES), sizes, strict=True) if n}
    scopes = [Scope(c) for c in ("all", *COUNTRIES)]
    scopes += [Scope(c, "age", age) for c in ("all", *COUNTRIES) for age in AGES]
    holds = {
        s: np.array([s.within in ("all", c) and s.group in ("all", age) for c, age in cells], float)
        for s in scopes
    }
    raters = {scope: int(inside @ list(cells.values())) for scope, inside in holds.items()}
    if raters[Scope()] < 10:
        return
    hidden = _uncounted(raters, 10, "country")
    unknowable = null_space(np.array([holds[scope] for scope in scopes if scope not in hidden]))
    for scope in (scope for scope in scopes if 0 < raters[scope] < 10):
        assert np.abs(holds[scope] @ unknowable).max(initial=0) > 1e-9, scope


def test_the_next_smallest_group_keeps_its_ranking_and_loses_its_counts(fit):
    page = report.render_report(fit)
    scopes = {scope["name"]: scope for scope in data(page)["dimensions"][0]["scopes"]}
    assert (scopes["region north"]["raters"], scopes["region north"]["votes"]) == (None, None)
    assert len(scopes["region north"]["rank"]) == 5 and scopes["age old"]["raters"] > 0
    assert "region north" not in part(page, "population")
    assert "subtracting them from the total" in part(page, "groups")
    assert "north" not in [
        text.get_text() for text in report.plot_representation(fit, ax=Figure()).texts
    ]


def test_tables_can_withhold_as_the_page_does(fit):
    tables = fit.leaderboard(by="*"), fit.tie_rates(), fit.representation(), fit.rank_shift()
    for table in (*tables, fit.contrasts("region")):
        public = report.withhold(table, fit)
        assert SMALL_GROUP in table.to_csv() and SMALL_GROUP not in public.to_csv()
    board = report.withhold(tables[0], fit).query("dimension == 'overall'")
    blank = board["raters"].isna() & board["votes"].isna()
    assert set(board.loc[blank, "group"]) == {"north", "south"}  # Each is smaller on one dimension.
    assert report.withhold(fit.parameters(), fit).equals(fit.parameters())
    with pytest.raises(humaine.InputError, match="another population"):
        report.withhold(fit.leaderboard(population="sample"), fit)


@pytest.fixture(scope="module")
def one_abroad():
    votes = study(items=3, raters=100).astype({"age": str}).assign(country="US")
    votes.loc[:3, ["country", "age"]] = ["UK", "old"]
    return humaine.fit(votes, "age", within="country", allow_unsampled=True, draws=500)


def test_a_country_of_one_rater_needs_no_sampler(one_abroad):
    assert one_abroad.diagnostics["overall"].engine == "laplace"


def adults(country):
    return pd.DataFrame({"country": country, "age": ["young", "middle", "old"], "count": 1})


def test_a_population_of_one_rater_has_no_leaderboard(one_abroad, tmp_path):
    fit = one_abroad.for_population(adults("UK"))
    report.write_run(fit, tmp_path, withhold=True)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Under 10 raters belong to this population" in part(page, "finding")
    public = page + "".join(path.read_text() for path in tmp_path.glob("public/*"))
    assert not any(item in public for item in fit.leaderboard()["item"])
    assert not list(tmp_path.glob("figures/*"))
    with pytest.raises(humaine.InputError, match="withhold the leaderboard"):
        report.plot_scores(fit, ax=Figure())


def test_a_dimension_with_few_raters_is_withheld_and_the_others_are_shown():
    many, few = (study(items=3, raters=raters, each=9) for raters in (40, 6))
    votes = pd.concat([few.assign(dimension="rare"), many.assign(dimension="common")])
    fit = humaine.fit(votes, by="none", draws=500)
    page = report.render_report(fit)
    assert [dimension["name"] for dimension in data(page)["dimensions"]] == ["common"]
    assert "withhold the leaderboard on rare. Under 10 raters took part" in part(page, "finding")
    assert len(data(report.render_report(under(fit, min_group_size=6)))["dimensions"]) == 2


def test_a_finding_says_that_its_only_other_group_is_withheld():
    votes = study(items=3, raters=60).assign(region="north")
    votes.loc[:11, "region"] = SMALL_GROUP
    page = report.render_report(humaine.fit(votes, by="region", draws=500))
    told = "By region, only north is shown. The one group that it is compared with is withheld"
    assert told in part(page, "finding") and SMALL_GROUP not in page


def test_one_rater_outside_the_population_cannot_be_counted(one_abroad):
    page = report.render_report(one_abroad, adults("US"))
    scopes = data(page)["dimensions"][0]["scopes"]
    assert len(scopes) == 4 and {scope["raters"] for scope in scopes} == {None}
    assert "nobody in a withheld group: those raters inform" in part(page, "population")


def test_shares_are_among_the_raters_in_the_population():
    votes = study(items=3, axes={"country": ("US", "UK"), "age": ("young", "middle", "old")})
    fit = humaine.fit(votes, "age", within="country", population=adults("US"), draws=500)
    ages = votes.query("country == 'US'").drop_duplicates("rater_id")["age"]
    ax = report.plot_representation(fit, ax=Figure())
    assert sorted(ax.lines[-2].get_xdata()) == pytest.approx(sorted(ages.value_counts(True)))
    assert f"the {len(ages)} raters are worth" in part(report.render_report(fit), "population")


def test_one_country_lists_each_group_once_and_says_whom_it_counts(nested):
    cells = {"country": "UK", "age": ["young", "old"], "party": ["UK left", "UK right"]}
    fit = nested.for_population(pd.DataFrame(cells).assign(count=1))
    page = report.render_report(fit)
    names = [scope["name"] for scope in data(page)["dimensions"][0]["scopes"]]
    assert sorted(names) == ["Everyone", "age old", "age young", "party UK left", "party UK right"]
    inside = fit.representation(by=None)["raters"][0]
    told = f"Of the {fit.facts().raters} raters, {inside} belong to this population"
    assert inside < fit.facts().raters
    assert told in part(page, "finding") and told in part(page, "checks")
    report.plot_rank_shift(fit, "age", within="UK", ax=Figure())
