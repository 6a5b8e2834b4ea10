"""Whether today's results hold a release's. Columns, rows and keys may be added."""

import json

import pandas as pd
import pytest

LABELS = (
    "dimension", "within", "axis", "group", "other", "item", "parameter", "without", "period",
    "judge", "cluster", "item_a", "item_b",
)  # fmt: skip

# These count draws, of which there are 500. Other rounding may turn a near tie in one or two.
COUNTED = ("p_best", "p_top", "expected_rank", "shift", "rank_shift", "1", "2", "3")
# These rest on random folds. Each margin is twice the most that 12 other seeds moved it.
RANDOM = {"log_loss": 0.03, "gain": 0.013, "gain_se": 0.003}
# These are not stored, and now answer another question: about order, with other axes held alike.
REDEFINED = ("p_value", "p_adjusted", "noise_floor", "noise_floor_high")
MARGINS = dict.fromkeys(COUNTED, 2 / 500) | RANDOM


def assert_holds_table(today, released, labels=LABELS):
    labels = [name for name in labels if name in released]
    today = released[labels].merge(today, how="left", on=labels, validate="one_to_one")
    for name, column in released.items():
        if name in REDEFINED:
            assert today[name].isna().tolist() == column.isna().tolist(), name
            continue
        if name == "raters" and today[name].isna().all():  # Without ids, releases gave the votes.
            assert column.tolist() == today["votes"].tolist()
            continue
        expected = column.tolist()
        if column.dtype.kind == "f":
            expected = pytest.approx(expected, rel=1e-5, abs=MARGINS.get(name, 1e-6), nan_ok=True)
        assert today[name].tolist() == expected, name


def assert_holds(today, released, where="it"):
    """Every key of `released` has the same value in `today`."""
    if isinstance(released, dict):
        for key, value in released.items():
            assert_holds(today[key], value, f"{where}.{key}")
    elif isinstance(released, list):
        for one, other in zip(today, released, strict=True):
            assert_holds(one, other, where)
    else:
        assert today == released, where


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def texts(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)
