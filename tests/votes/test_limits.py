import gzip

import numpy as np
import pandas as pd
import pytest

from humaine import InputError, read_votes
from humaine.spec import Spec
from humaine.tables import read, table
from humaine.votes import prepare
from humaine.votes.limits import LIMITS, MAX_COUNT
from tests.votes.views import EXAMPLES, HEAD, with_columns


def labels(size, distinct):
    return [f"g{i % distinct}" for i in range(size)]


def ready(frame, *by, **settings):
    return prepare(read_votes(frame), Spec(by=by, **settings))


def test_the_docs_state_each_limit():
    page = (EXAMPLES.parents[1] / "docs" / "formats.md").read_text(encoding="utf-8")
    others = {
        "rows": table.MAX_ROWS,
        "votes in one column of counts": MAX_COUNT,
        "bytes that a compressed file unpacks to": read.MAX_UNPACKED_BYTES,
    }
    assert [w for w, most in (LIMITS | others).items() if f"| {w} | {most:,} |" not in page] == []


@pytest.mark.parametrize(
    ("name", "most", "message"),
    [
        ("item_b", LIMITS["items"] - 1, "50,001 items"),
        ("dimension", LIMITS["dimensions"], "101 dimensions"),
        ("town", LIMITS["groups on one axis"], r"251 groups.*\[recodes.town\]"),
    ],
)
def test_the_limit_is_allowed_and_one_more_is_not(name, most, message):
    by = ["town"] * (name == "town")
    assert len(ready(with_columns(**{name: labels(most, most)}), *by)) == most
    with pytest.raises(InputError, match=message):
        ready(with_columns(**{name: labels(most + 1, most + 1)}), *by)


@pytest.mark.parametrize(
    ("items", "groups", "message"),
    [
        (2, [2] * 13, "13 axes"),
        (200, [200], "items × groups"),
        (2, [199, 211], "30,000 cells"),
        (101, [103, 107], "items × cells"),
    ],
)
def test_too_large_a_model(items, groups, message):
    axes = {f"axis{i}": labels(30_000, size) for i, size in enumerate(groups)}
    with pytest.raises(InputError, match=message):
        ready(with_columns(item_b=labels(30_000, items), **axes), *axes)


@pytest.mark.parametrize(
    ("axis", "message"),
    [
        ("rater_id", "identifies raters"),
        ("session", "If this column holds ids"),
        ("income", r"\[bands\] income = \[0, "),
    ],
)
def test_an_id_or_a_measurement_is_no_axis(axis, message):
    ids = labels(50_000, 50_000)
    with pytest.raises(InputError, match=message):
        ready(with_columns(rater_id=ids, session=ids, income=np.arange(50_000) / 7), axis)


def test_numbers_can_be_codes_of_groups():
    votes = ready(with_columns(state=range(50)), "state", bands={"state": []})
    assert votes.frame["state"].cat.categories.tolist() == [str(i) for i in range(50)]


@pytest.mark.parametrize("kind", ["csv", "parquet", "json", "excel"])
def test_too_many_rows(monkeypatch, tmp_path, kind):
    monkeypatch.setattr(table, "MAX_ROWS", 3)
    path = tmp_path / f"votes.{kind.replace('excel', 'xlsx')}"
    options = {"orient": "records"} if kind == "json" else {}
    getattr(with_columns(n=range(4)), f"to_{kind}")(path, **options)
    with pytest.raises(InputError, match="more than 3 rows"):
        read_votes(path)


def test_too_many_bytes_unpacked(monkeypatch, tmp_path):
    monkeypatch.setattr(read, "MAX_UNPACKED_BYTES", 1000)
    (path := tmp_path / "votes.csv.gz").write_bytes(gzip.compress(HEAD.encode() + b"\n" * 1000))
    with pytest.raises(InputError, match="unpacks to more"):
        read_votes(path)


def test_too_large_a_count():
    with pytest.raises(InputError, match="counts more than"):
        read_votes(pd.DataFrame({"item_a": ["x"], "item_b": "y", "wins_a": 1e30, "wins_b": 1}))
