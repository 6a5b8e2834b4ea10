"""Clusters, judges, covariates, time, grades and rankings: in the page, figures and terminal."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

import humaine
from humaine import report
from humaine.cli.summary import print_fit
from humaine.report import render_report
from tests.report.names import FLATTERED, SMALL_GROUP, UNVOTED
from tests.report.test_figures import PLOTS, assert_legible, segments, texts
from tests.report.test_page import part, under
from tests.studies import cast, make_truth, study, written

pytestmark = pytest.mark.filterwarnings("ignore::humaine.HumaineWarning")


def rows(page, name):
    """The cells of a section's tables, by the name that starts their row."""
    section = re.search(f'<section id="{name}">(.*?)</section>', page, re.S)[1]
    found = re.findall(r'<tr[^>]*><th class="name">([^<]*)</th>(.*?)</tr>', section, re.S)
    return {head: re.findall("<td[^>]*>([^<]+)</td>", rest) for head, rest in found[::-1]}


@pytest.fixture(scope="module")
def page(guided):
    return render_report(guided)


@pytest.fixture
def printed(capsys):
    def print_(fit):
        print_fit(fit)
        return capsys.readouterr().out

    return print_


def test_judges_are_valued_and_a_worthless_one_is_called_so(guided, page, printed):
    for text in (part(page, "finding"), printed(guided)):
        assert re.search("lazy is worthless here[^.]*. It favours the first side", text)
        assert re.search(f"<b>keen is worth about [^.]*. It overrates '{FLATTERED}'", text)
    table = rows(page, "judges")
    assert table["lazy"][:2] == ["worthless", "1,000"]
    assert table[FLATTERED][-1] == "overrated"
    assert "<b>keen" not in page and "Where lazy" not in page
    assert "No judge gave verdicts on this dimension" in part(page, "judges")


def test_slopes_stand_beside_the_share_explained(guided, page):
    tone = page[page.index('<section id="covariates">') :].split('data-dimension="1"')[1]
    assert float(re.search(r'size</th><td class="passes"[^>]*>([^<]+)', tone)[1]) == pytest.approx(
        0.2, abs=0.04
    )
    assert int(re.search(r"Item covariates explain (\d+)%", tone)[1]) > 80
    assert "excludes zero for size (+0." in part(page, "finding")


@pytest.mark.parametrize("name", sorted(PLOTS))
def test_a_prediction_is_marked_in_every_figure_that_names_it(guided, name):
    options = {"by": "age"} if name in ("plot_rank_shift", "plot_shift_intervals") else {}
    ax = PLOTS[name](guided, ax=Figure(), **options)
    assert_legible(ax)
    text = " ".join(texts(ax))
    assert text.count(UNVOTED) == text.count(f"{UNVOTED}†")
    assert (UNVOTED in text) == ("A prediction" in text) == (FLATTERED in text)
    assert f"{FLATTERED}†" not in text


def test_a_prediction_is_marked_in_every_table(guided, page, printed, cli, tmp_path):
    guided.save(saved := tmp_path / "fit.nc")
    outputs = [part(page, "leaderboard"), part(page, "population"), printed(guided)]
    outputs += [cli("report", saved, "--format", form).out for form in ("latex", "markdown")]
    for text in (*outputs, cli("compare", saved, saved).out):
        assert text.count(UNVOTED) == text.count(f"{UNVOTED}†") > 0
        assert "† A prediction" in text


def test_ratings_take_the_place_of_scores(drifting, printed, cli, tmp_path):
    fit = under(drifting, scale="elo")
    fit.save(saved := tmp_path / "fit.nc")
    board, pairs = fit.leaderboard(), fit.difference()
    latex, terminal = cli("report", saved, "--format", "latex").out, printed(fit)
    level = pairs["p_better"] < 0.975
    assert level.any() and not level.all()
    for row, close in zip(board[:-1].itertuples(), level, strict=True):
        mean, low, high = (f"{x:.0f}" for x in (row.rating, row.rating_low, row.rating_high))
        wins, sign = f"{100 * row.win_rate:.0f}", "approx" if close else "textgreater"
        assert re.search(rf"{mean} & \({low}, {high}\) & {wins}\\% &.*% & \$?\\{sign}\W+\d", latex)
        assert re.search(
            rf"{mean} +{low} to {high} +{wins}% .*% +{'~' if close else '>'}", terminal
        )
    drawn = np.array(segments(report.plot_scores(fit, ax=Figure()))[0])[..., 0]
    assert drawn == pytest.approx(board[["rating_low", "rating_high"]].to_numpy())


def test_histories_are_drawn_with_their_bands(drifting):
    ax = report.plot_history(drifting, items=["size0", "size3"], ax=Figure())
    assert_legible(ax)
    assert "1  size0" in texts(ax) and "size3" in texts(ax)  # It has left, so has no rank.
    (bands,) = (found for found in ax.collections if isinstance(found, PolyCollection))
    table = drifting.history().set_index("item")
    for item, line, band in zip(
        ["size0", "size3"], segments(ax)[-1], bands.get_paths(), strict=True
    ):
        own = table.loc[item]
        skills = np.r_[own["skill"], own["skill_low"], own["skill_high"][::-1]]
        heights = np.r_[line[:, 1], band.vertices[:-1, 1]]
        assert np.corrcoef(skills, heights)[0, 1] == pytest.approx(-1)  # Rows run downwards.
    assert f"{UNVOTED}†" in " ".join(texts(report.plot_history(drifting, ax=Figure())))


def test_it_says_whether_anything_drifts(drifting, plain, printed):
    page = render_report(drifting)
    assert "as of 2023" in part(page, "finding")
    assert "The skill of size0 moved faster than the others'." in part(page, "time")
    for text in (part(page, "finding"), printed(drifting)):
        assert re.search("leaves out 1 item with no vote in 2023 or .*: size3", text)
    votes = study(items=4, raters=200)[["item_a", "item_b", "outcome"]]
    dated = votes.assign(date=[f"{2020 + n % 3}-01-01" for n in range(len(votes))])
    still = render_report(humaine.fit(dated, period="year", draws=500))
    assert "No evidence that skills drift" in part(still, "finding")
    assert "drift" not in part(render_report(plain), "finding")


def test_few_prompts_are_named_as_the_limit(printed):
    rng = np.random.default_rng(0)
    truth = replace(make_truth(rng), prompt_sd=0.5)
    votes = cast(truth, rng, raters=300, each=8, prompt=rng.integers(12, size=2400))
    fit = humaine.fit(votes, by="none", draws=500)
    page = render_report(fit)
    for text in (part(page, "finding"), printed(fit)):
        assert "More prompts would narrow them most" in text
        assert f"separation reliability is {fit.reliability()['reliability'][0]:.2f}" in text
    count, _, spread, *_ = rows(page, "precision")["prompts"]
    assert (count, float(spread)) == ("12", pytest.approx(0.5, abs=0.2))


def test_interactions_and_sensitivity_are_told_and_name_no_small_group(printed):
    votes = study(items=4, raters=150).astype(str)
    votes.loc[:11, "region"] = SMALL_GROUP
    options = {"interactions": True, "sensitivity": True, "group_ties": True, "draws": 500}
    fit = humaine.fit(votes, by="age,region", **options)
    page = render_report(fit)
    for text in (part(page, "finding"), printed(fit)):
        assert "pooled interactions of age × region" in text
        assert f"{fit.leaderboard()['item'][0]} stays first under all" in text
    assert "age × region" in rows(page, "groups")
    assert SMALL_GROUP not in page


def test_only_the_variational_engine_is_called_approximate(plain, printed, cli, tmp_path):
    fit = humaine.fit(written("a>b, b>c, c=a," * 30), engine="variational", draws=500)
    fit.save(saved := tmp_path / "fit.nc")
    caption = cli("report", saved, "--format", "latex").out
    for text in (part(render_report(fit), "finding"), printed(fit), caption):
        assert "approximat" in text
    assert "approximat" not in part(render_report(plain), "finding") + printed(plain)


def rankings(*orders, **options):
    entries = [
        (n, item, rank)
        for n, order in enumerate(orders * 15)
        for item, rank in zip("abc", order, strict=True)
    ]
    table = pd.DataFrame(entries, columns=["ranking_id", "item", "rank"])
    return humaine.fit(table, draws=500, **options)


def words(page, *sections):
    return " ".join(part(page, name) for name in sections)


def test_whole_rankings_are_not_called_votes_or_said_to_tie():
    page = render_report(rankings((1, 2, 3), (2, 1, 3), (1, 3, 2), family="plackett-luce"))
    assert "45 rankings on 3 items" in part(page, "finding")
    assert "Plackett-Luce" in part(page, "methods")
    assert not re.search(r"(?i)\b(votes?|ties?)\b", words(page, "leaderboard", "methods"))
    assert 'id="ties"' not in page


def test_rankings_are_counted_as_rankings_and_as_pairs(printed):
    fit = rankings((1, 2, 3), (1, 1, 3), (3, 1, 2))
    page = render_report(fit)
    assert "45 rankings on 3 items" in part(page, "finding")
    for text in (part(page, "finding"), part(page, "methods"), printed(fit)):
        assert "the 45 rankings as the 135 pairs" in text
    assert "How common are shared places?" in part(page, "ties")
    shown = words(page, "leaderboard", "difference", "ties", "precision", "ledger")
    assert not re.search(r"(?i)\b(votes?|ties?)\b", shown)


@pytest.mark.parametrize("grades", [(2, 1, 0, -1, -2), (2, 1, -1, -2)])
def test_grades_have_a_middle_only_if_their_scale_does(grades):
    rng = np.random.default_rng(0)
    votes = cast(replace(make_truth(rng, items=3), grades=grades), rng, raters=80)
    page = render_report(humaine.fit(votes, by="none", draws=500))
    assert re.search(r"\d grades on 3 items", part(page, "finding"))
    assert not re.search(
        r"(?i)\b(votes?|ties?)\b", words(page, "leaderboard", "precision", "ledger")
    )
    assert "1 for any grade in its favour" in part(page, "leaderboard")
    assert ("middle" in part(page, "leaderboard")) == ('id="ties"' in page) == (0 in grades)
