import json
from pathlib import Path

import pytest

import humaine
from humaine.report import run, saving, write_run
from humaine.writing import files_in
from tests.studies import study


def contents(folder):
    return {name: (folder / name).read_bytes() for name in files_in(folder)}


@pytest.fixture
def undrawn(monkeypatch):
    """Figures are laid out, but their files are left empty."""

    def touch(_, stem):
        stem.parent.mkdir(parents=True, exist_ok=True)
        Path(f"{stem}.svg").touch()

    monkeypatch.setattr(saving, "_write_files", touch)


def test_the_same_seed_gives_the_same_files(tmp_path):
    for name in ("first", "second"):
        write_run(humaine.fit(study(items=3, raters=40), seed=3, draws=500), tmp_path / name)
    first = contents(tmp_path / "first")
    assert first == contents(tmp_path / "second")
    assert first["figures/leaderboard.png"].startswith(b"\x89PNG")
    assert {"report.html", "figures/leaderboard.svg"} <= set(first)
    assert {*json.loads(first["run.json"])["files"], "run.json"} == set(first)


def test_each_axis_gets_a_figure_pooled_where_countries_share_groups(nested, tmp_path, undrawn):
    write_run(nested, tmp_path)
    assert sorted(path.stem for path in tmp_path.glob("figures/rank_shift*")) == [
        "rank_shift_age",
        "rank_shift_country",
        "rank_shift_party_in_uk",
        "rank_shift_party_in_us",
    ]


def test_a_new_run_clears_the_old_one_and_leaves_other_files(fit, plain, tmp_path, undrawn):
    write_run(fit, tmp_path, all_figures=True)
    assert (tmp_path / "figures/tone_i_x/rank_shift_age.svg").exists()
    (tmp_path / "figures/mine.svg").write_text("mine")
    write_run(plain, tmp_path)
    assert sorted(path.stem for path in (tmp_path / "figures").iterdir()) == [
        "leaderboard",
        "mine",
        "rank_probabilities",
        "tie_rates",
        "win_probabilities",
    ]


def test_a_failed_run_leaves_the_earlier_one_whole(fit, plain, tmp_path, undrawn, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    write_run(plain, tmp_path / "kept")
    before = contents(tmp_path / "kept")
    monkeypatch.setattr(run, "_write_page", interrupt)
    for name in ("kept", "new"):
        with pytest.raises(KeyboardInterrupt):
            write_run(fit, tmp_path / name)
    assert contents(tmp_path / "kept") == before
    assert not (tmp_path / "new").exists()
