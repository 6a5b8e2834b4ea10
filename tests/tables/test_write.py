import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from humaine.tables import read_table, write_csv


def text_of(frame, **options):
    write_csv(frame, file := io.StringIO(), **options)
    return file.getvalue()


@pytest.mark.parametrize("dtype", ["str", "category", object])
def test_text_that_a_spreadsheet_would_run_gets_an_apostrophe(dtype):
    names = ["=1+1", "+x", "-x", "@x", "\t=x", "-5", "55+", "<b>x</b>", None]
    frame = pd.DataFrame({"=name": pd.Series(names, dtype=dtype), "n": -1})
    first, second = zip(*csv.reader(io.StringIO(text_of(frame))), strict=True)
    assert first == ("'=name", "'=1+1", "'+x", "'-x", "'@x", "'\t=x", "-5", "55+", "<b>x</b>", "")
    assert set(second[1:]) == {"-1"}


@pytest.mark.parametrize("form", [None, "%.3g"])
def test_all_else_is_as_pandas_writes_it(form):
    columns = {
        "float": [-1 / 3, np.nan, np.inf],
        "nullable": pd.array([1.23456, None, 2], dtype="Float64"),
        "whole": pd.array([1, None, -3], dtype="Int64"),
        "mixed": pd.array([1, True, None], dtype=object),
        "flag": [True, False, True],
        "text": ['a "b"', "c,\nd", None],
        "time": pd.to_datetime(["2025-03-01", None, "2025-03-02"], utc=True),
    }
    frame = pd.DataFrame(columns, index=[7, 7, 2])
    expected = frame.to_csv(index=False, float_format=form, lineterminator="\n")
    assert text_of(frame, float_format=form) == expected


@given(st.lists(st.text("='+-@x1,\" ", min_size=1, max_size=4).map(str.strip).filter(bool)))
def test_what_is_written_reads_back(tmp_path_factory, names):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    write_csv(pd.DataFrame({"item": names, "n": 1}), path)
    assert read_table(path, expect=["item", "n"])["item"].tolist() == names
