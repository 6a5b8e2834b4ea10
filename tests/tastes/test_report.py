"""Tastes in a run's folder: only where there are some, and without ids or small groups."""

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import humaine
from benchmarks.camps import Camps
from humaine import report
from tests.report.test_figures import JOURNAL, assert_legible, texts

FILES = {"disagreement", "tastes", "taste_ends", "taste_groups", "tipping_point"}


@pytest.fixture(scope="module")
def fit():
    votes = Camps(raters=200, taste_sd=0.3, factor_sd=0.8).draw(np.random.default_rng(0)).votes
    votes = votes.assign(
        age=votes["age"].mask(votes["rater_id"] == "7", "centenarian"),
        rater_id="secret" + votes["rater_id"],
    )
    return humaine.fit(votes.replace("item 00", "<b>$x$</b>"), "age", draws=500)


def test_a_run_has_the_tables_and_the_section_and_no_ids(fit, tmp_path):
    report.write_run(fit, tmp_path, tables_only=True, withhold=True)
    assert {file.stem for file in tmp_path.glob("*.csv")} >= FILES
    page = report.render_report(fit)
    assert "Who disagrees, and about what?" in page
    assert "Where each group lies on the main factor" in page
    assert "<b>$x$" not in page
    assert "centenarian" not in page + (tmp_path / "public" / "taste_groups.csv").read_text()
    assert "secret" not in page
    assert not [file for file in tmp_path.rglob("*.*") if b"secret" in file.read_bytes()]


def test_raters_without_tastes_get_no_section(tmp_path):
    plain = humaine.fit(Camps(raters=100).draw(np.random.default_rng(0)).votes, draws=500)
    report.write_run(plain, tmp_path, tables_only=True)
    assert not FILES & {file.stem for file in tmp_path.glob("*.csv")}
    assert "Who disagrees" not in report.render_report(plain)


@pytest.mark.parametrize("plot", [report.plot_disagreement, report.plot_tastes])
def test_the_figures_are_legible_at_both_sizes(fit, plot):
    ax = plot(fit, labels={"taste": "Own", "item 01": "Own"}, ax=Figure())
    assert_legible(ax)
    assert "Own" in texts(ax)
    assert "centenarian" not in " ".join(texts(ax))
    with matplotlib.rc_context(JOURNAL):
        assert_legible(plot(fit, notes=False, ax=Figure(figsize=(3.4, 2.6)).subplots()))
