import json
import re
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest

import humaine
from humaine.errors import in_words
from humaine.report import render_report
from humaine.report.draws import level_items
from humaine.report.finding import lead
from humaine.report.group_findings import group_findings
from humaine.report.methods import methods
from humaine.report.page_data import _short
from humaine.report.text import chance
from tests.report.names import SMALL_GROUP
from tests.studies import study, written


def part(page, name):
    found = re.search(rf'<(header|section) id="{name}">(.*?)</\1>', page, re.S)
    return " ".join(unescape(re.sub("<[^>]+>", "", found[2])).split())


def data(page):
    return json.loads(re.search('id="data">(.*?)</script>', page, re.S)[1])


def under(fit, **changes):
    return replace(fit, spec=fit.spec.updated(**changes))


@pytest.fixture(scope="module")
def page(fit):
    return render_report(fit)


def test_it_opens_with_the_leader_the_groups_and_the_failed_checks(fit, page):
    finding, best = part(page, "finding"), fit.leaderboard().iloc[0]
    assert f"The chance that {best['item']} is the best is {chance(best['p_best'])}" in finding
    assert "Rankings differ by age on 2 of 2 dimensions" in finding
    assert "By region, no difference in order stands above noise" in finding
    assert "Failed: small groups, on overall and 1 more" in finding
    assert page.index('id="finding"') < page.index("<table")


@pytest.mark.parametrize(
    ("votes", "headline", "level"),
    [
        ("a>b, b>c, a>c," * 40, "a leads, clear of every other item", []),
        ("a>b, b>a, a>c, b>c," * 40 + "a>b," * 8, "a probably leads", ["b"]),
        ("a>b, b>a, a>c, c>a, b>c, c>b," * 40 + "a>b, a>c, b>c", "No clear leader: a", ["b", "c"]),
    ],
)
def test_the_headline_is_as_sure_as_the_votes(votes, headline, level):
    found = lead(humaine.fit(written(votes)), "overall")
    assert found.headline.startswith(headline)
    assert sorted(found.level["a"]) == level


def test_the_tiers_are_told_and_the_joint_ranks_are_the_fits(fit, page):
    joint = fit.leaderboard(dimension="overall", simultaneous=True)
    shown = data(page)["dimensions"][0]["scopes"][0]["joint"]
    assert pd.DataFrame(shown).equals(joint[["rank_low", "rank_high", "tier"]])
    clear = lead(humaine.fit(written("a>b, b>a, a>c, b>c," * 40), draws=500), "overall")
    assert re.search("2 tiers .* The top tier holds (a and b|b and a)", " ".join(clear.sentences))


def test_items_are_level_when_the_interval_of_their_difference_holds_zero(fit):
    for name, standings in fit.view().standings.items():
        draws = dict(zip(standings.items, standings.score[0], strict=True))
        for item, level in level_items(fit, name).items():
            ends = {o: np.quantile(draws[item] - draws[o], [0.025, 0.975]) for o in draws}
            assert set(level) == {other for other, (low, high) in ends.items() if low < 0 < high}


def test_the_script_gets_the_numbers_of_the_tables(fit, page):
    second = data(page)["dimensions"][1]
    old = next(scope for scope in second["scopes"] if scope["name"] == "age old")
    board = fit.leaderboard(by="age", dimension=second["name"]).query("group == 'old'")
    shifts = fit.rank_shift(by="age", dimension=second["name"]).query("group == 'old'")
    table = board.merge(shifts, on="item").set_index("item").loc[second["items"]]
    for column in ("rank", "score", "score_low", "score_high", "p_best", "votes", "shift"):
        assert old[column] == pytest.approx(table[column].tolist(), abs=1e-5)
    assert [grade == 2 for grade in old["grade"]] == table["supported"].tolist()
    chances = fit.rank_probabilities(group={"age": "old"}, dimension=second["name"]).to_numpy()
    for (skipped, *run), row in zip(old["chances"], chances, strict=True):
        percents = np.pad(run, (skipped, 5 - skipped - len(run)))
        assert [{0: "<1%", 100: ">99%"}.get(p, f"{p}%") for p in percents] == list(map(chance, row))


def test_no_rater_id_and_no_small_group_appears(fit, page):
    assert "secret" not in page
    assert SMALL_GROUP not in page
    assert "1 group of under 10 raters is withheld" in part(page, "groups")
    assert f"region {SMALL_GROUP}" in render_report(under(fit, min_group_size=3))


def test_every_group_can_be_withheld(fit):
    page = render_report(under(fit, min_group_size=500))
    assert [scope["name"] for scope in data(page)["dimensions"][0]["scopes"]] == ["Everyone"]
    assert "young" not in page


def test_small_groups_outside_the_population_are_not_named_either():
    votes = study(items=3, raters=100).astype({"age": str}).assign(country="US")
    votes.loc[:7, ["country", "age"]] = [["UK", "ancient"]] * 4 + [["UK", "newborn"]] * 4
    people = pd.DataFrame({"country": "US", "age": ["young", "middle", "old"], "count": 1})
    page = render_report(humaine.fit(votes, "age", within="country", population=people, draws=500))
    assert not re.search("ancient|newborn", page)


def test_it_shows_the_population_and_the_ledger(fit, page):
    worth = fit.representation(by=None)["effective_raters"][0]
    assert f"the 600 raters are worth {worth:.0f}" in part(page, "population")
    assert "Cell-weighted" in part(page, "population")
    assert fit.provenance.ledger[0].reason in part(page, "ledger")


def test_another_population_gives_other_scores(fit, page):
    other = render_report(fit, "sample")
    assert "for the raters as they came" in part(other, "finding")
    scores = [data(p)["dimensions"][0]["scopes"][0]["score"] for p in (other, page)]
    assert scores[0] == pytest.approx(fit.leaderboard(population="sample")["score"][:5], abs=1e-5)
    assert scores[0] != scores[1]


def test_only_simulated_votes_are_called_so(page, plain):
    assert "Simulated data" in part(page, "finding")
    assert "simulated" in part(page, "methods")
    assert "imulated" not in part(render_report(plain), "finding")


def test_the_methods_follow_the_spec(fit, plain):
    assert "offsets by age and region" in methods(fit)[0]
    assert "each vote counts as its own rater" in methods(plain)[0]
    assert not re.search("offset|sign-flip", " ".join(methods(plain)))
    spec = {"position": True, "held_out": True, "heterogeneity": False, "priors": {"tau_rate": 7}}
    rich = humaine.fit(study(items=3, raters=80), by="age", spec=spec, seed=5, draws=500)
    page = render_report(rich)
    for words in ("shown first", "Exponential(rate 7)", "seed 5"):
        assert words in part(page, "methods")
    assert "sign-flip" not in part(page, "methods")
    assert "were not tested" in part(page, "finding")
    assert f"{rich.held_out()['log_loss'][1]:.4f}" in part(page, "groups")


def test_a_within_column_without_an_offset_is_called_untested():
    votes = study(items=3, axes={"country": ("US", "UK"), "age": ("young", "old")}, raters=80)
    fit = humaine.fit(votes, by="age", within="country", without=["within"], draws=500)
    assert "Differences by country were not tested" in part(render_report(fit), "finding")


def test_lists_in_words():
    assert [in_words("abc"[:n]) for n in range(4)] == ["", "a", "a and b", "a, b and c"]
    assert in_words("abcde", most=2) == "a, b and 3 more"


def test_a_small_country_and_the_cells_of_a_small_group_are_not_named():
    votes = study(items=3, raters=100).astype({"age": str, "region": str}).assign(country="US")
    votes.loc[:3, "country"] = "Nauru"
    votes.loc[4:11, ["age", "region"]] = [["old", "Ma'an"]] * 4 + [["young", "Ma'an"]] * 4
    cells = votes.query("country == 'US'")[["country", "age", "region"]].drop_duplicates()
    people = cells.drop(4).assign(count=1)
    options = {"within": "country", "within_offset": True, "heterogeneity": False, "draws": 500}
    page = render_report(humaine.fit(votes, "age,region", population=people, **options))
    assert "old × (withheld)" in part(page, "population")
    assert not re.search("Nauru|Ma'an", unescape(page))


def test_the_largest_shift_is_of_a_group_against_its_own_country():
    axes = {"country": ("US", "UK"), "party": ("left", "right")}
    votes = study(items=4, axes=axes, tau={"country": 1.5, "party": 0.6}, raters=1000)
    votes["party"] = votes["country"].astype(str) + "-" + votes["party"].astype(str)
    fit = humaine.fit(votes, by="party", within="country", draws=500)
    (finding,) = (text for text in group_findings(fit) if "differ by party" in text)
    assert re.search(r"for party (U.)-\w+ in \1 than in \1 as a whole", finding)


def test_the_header_counts_the_votes_of_its_own_dimension(page):
    assert "overall · 3,600 votes on 5 items" in part(page, "finding")
    assert "7,199" not in part(page, "finding")


def test_the_script_rounds_as_the_tables_do():
    values = np.array([[0.124999, 0.125001, 17.004999999, -2.4999999, 0, 1]])
    for digits in (0, 1, 2):
        assert np.round(_short(values), digits).tolist() == values.round(digits).tolist()


def test_assumptions_are_listed_only_for_the_axes_fitted():
    votes = humaine.simulate(items=3, comparisons=1500, dimensions=1).votes
    options = {"population": "us+uk", "heterogeneity": False, "draws": 500}
    text = {
        by: part(render_report(humaine.fit(votes, by, **options)), "population")
        for by in ("age", "politics")
    }
    assert not re.search("(?i)part(y|ies)|ethnic mix", text["age"])
    assert "Office for National Statistics" in text["age"]
    assert "divide between the parties" in text["politics"]
