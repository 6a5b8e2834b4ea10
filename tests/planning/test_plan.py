"""Whole plans: against closed forms, on disk, and resumed."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import humaine
from humaine import progress
from humaine.planning import journal, workers
from humaine.planning.design import make_design
from humaine.planning.journal import Journal
from humaine.planning.settings import PlanSettings

TINY = {"items": 3, "raters": [20], "replications": 4, "jobs": 1}


def values(plan, measure):
    return plan.table[plan.table["measure"] == measure]


def test_power_tells_an_axis_that_matters_from_one_that_does_not():
    cells = pd.DataFrame({"age": list("yyoo"), "side": list("nsns"), "count": [4, 3, 2, 1]})
    plan = humaine.plan(
        items=4, population=cells, tau={"age": 0.8, "side": 0}, raters=[100], replications=10,
        jobs=1, target={"power": 0.5},
    )  # fmt: skip
    power = values(plan, "power").set_index("axis")
    assert power.loc["age", "value"] >= 0.8
    false_alarms = round(10 * power.loc["side", "value"])
    assert stats.binomtest(false_alarms, 10, 0.05).pvalue > 0.001
    assert plan.needed["axis"].tolist() == ["age", "all"]


def test_two_items_have_the_closed_forms_of_a_test_of_one_proportion():
    plan = humaine.plan(
        items=2, tie_rate=0, difference=("old", "new"), gap=-0.14, raters=[20], replications=150,
        jobs=1, target={"power": 0.1, "win_width": 0.01},
    )  # fmt: skip
    win = 1 / (1 + np.exp(2 * 0.14))
    error = np.sqrt(win * (1 - win) / 200)
    (power,), (width,) = values(plan, "power").itertuples(), values(plan, "win_width").itertuples()
    assert power.low < stats.norm.cdf((0.5 - win) / error - 1.96) < power.high
    assert power.se == pytest.approx(np.sqrt(power.value * (1 - power.value) / 149))
    assert width.value == pytest.approx(2 * 1.96 * error, rel=0.1)
    assert values(plan, "width")["value"].item() == pytest.approx(width.value, rel=0.01)
    (best,) = values(plan, "best").itertuples()
    assert best.low < stats.norm.cdf((0.5 - win) / error) < best.high
    assert values(plan, "coverage")["high"].item() >= 0.95
    assert (
        plan.advice()[0] == "Power of 10% for old against new: 20 or fewer raters, with 200 votes."
    )
    assert plan.needed["raters"].tolist() == [20, np.inf, np.inf]


def test_with_few_prompts_more_raters_do_little():
    """The error of a gap has the variance 2·prompt_sd² / prompts, whatever the votes."""
    plan = humaine.plan(
        items=4, prompts=[10, 1000], prompt_sd=0.4, raters=[50, 200], replications=3, jobs=1,
        target={"width": 0.3},
    )  # fmt: skip
    width = values(plan, "width").set_index(["prompts", "raters"])["value"]
    assert width[10, 200] / width[10, 50] > 0.75
    assert width[1000, 200] / width[1000, 50] == pytest.approx(0.5, abs=0.1)
    assert width[10, 200] > 2 * width[1000, 200]
    few, many = plan.advice()
    assert "on 10 prompts: not met" in few
    assert "on 1,000 prompts: not met" not in many
    assert plan.overview()["prompts"].tolist() == ["10", "10", "1,000", "1,000"]
    assert len(plan.figure().axes[1].get_legend().texts) == 2


@pytest.fixture
def ran(monkeypatch):
    """The numbers of the replications that are computed."""
    numbers, replicate = [], workers.replicate
    monkeypatch.setattr(workers, "replicate", lambda d, n: numbers.append(n) or replicate(d, n))
    return numbers


def test_an_interrupted_plan_resumes_to_the_same_result(tmp_path, monkeypatch, ran):
    whole, add = humaine.plan(**TINY), Journal.add

    def crash_while_writing_the_third(journal, rows):
        add(journal, rows)
        if rows[0]["replication"] == 2:
            journal.path.write_bytes(journal.path.read_bytes()[:-20])
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Journal, "add", crash_while_writing_the_third)
        humaine.plan(**TINY, out=tmp_path)
    ran.clear()
    resumed = humaine.plan(**TINY, out=tmp_path, cost_per_rater=3, target={"width": 5})
    assert ran == [2, 3]
    pd.testing.assert_frame_equal(resumed.replications, whole.replications, check_exact=True)
    assert resumed.needed["cost"].tolist() == [60, 60]
    assert json.loads((tmp_path / "plan.json").read_text())["simulated"]


@pytest.mark.parametrize(
    "change",
    [
        *({"seed": 1}, {"policy": "best"}, {"tie_rate": 0.2}, {"drop_out": 0.1}, {"taste_sd": 0.1}),
        *({"prompt_sd": 0.1}, {"prompt_sd": 0, "prompts": 9}, {"difference": "a,b", "gap": 0}),
    ],
)
def test_other_assumptions_do_not_resume_these_replications(change):
    first, second = (make_design(PlanSettings(**given), None, None) for given in ({}, change))
    assert first.fingerprint != second.fingerprint


@pytest.mark.parametrize("change", ["source", "library"])
def test_replications_by_other_code_are_run_again(tmp_path, monkeypatch, ran, change):
    (source := tmp_path / "model.py").write_text("tau = 1")
    monkeypatch.setattr(journal, "_PACKAGE", tmp_path)
    monkeypatch.setattr(journal, "_code", journal._code.__wrapped__)
    monkeypatch.setattr(humaine.planning.Plan, "save", lambda *_: None)
    for _ in range(2):
        humaine.plan(**TINY | {"replications": 2}, out=tmp_path)
    assert ran == [0, 1]
    if change == "source":
        source.write_text("tau = 2")
    else:
        monkeypatch.setattr(journal, "version", lambda name: "99")
    humaine.plan(**TINY | {"replications": 2}, out=tmp_path)
    assert ran == [0, 1, 0, 1]


def test_a_replication_that_has_changed_on_disk_is_not_used(tmp_path):
    kept = Journal(tmp_path, make_design(PlanSettings(), None, None))
    for number, width in enumerate([0.25, 0.5]):
        kept.add([{"replication": number, "width": width}])
    kept.path.write_text(kept.path.read_text().replace("0.25", "0.75"))
    assert kept.read() == {1: [{"replication": 1, "width": 0.5}]}


def test_progress_is_shown_on_a_terminal(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    humaine.plan(**TINY | {"replications": 2})
    assert "Simulating studies" in capsys.readouterr().err
    assert progress._DOING == ["Simulating studies"]  # For a log, and not each fit's own steps.
