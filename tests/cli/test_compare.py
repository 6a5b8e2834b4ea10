import io

import pandas as pd
import pytest

import humaine
from tests.studies import written


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fits")
    for name, votes in {"old": "a>b, b>c, c>d, a=c,", "new": "b>a, a>c, e>b, a=c,"}.items():
        frame = written(votes * 30).replace("e", "[red]e_1").assign(simulated=True)
        humaine.fit(frame, draws=500).save(folder / f"{name}.nc")
    return folder / "old.nc", folder / "new.nc"


def test_it_says_what_is_new_and_what_moved(cli, saved):
    run = cli("compare", *saved)
    assert run.status == 0
    for words in (
        "Simulated data.",
        "against the 3 shared items",
        "New: [red]e_1 (rank 1).",
        "Dropped: d.",
        "Moved: b (+1) and a (-1).",
        "does not test",
    ):
        assert words in run.out


def test_formats(cli, saved):
    table = pd.read_csv(io.StringIO(cli("compare", *saved, "--format", "csv").out))
    expected = humaine.compare(*saved)["change"]
    assert table["change"].tolist() == pytest.approx(expected.tolist(), nan_ok=True)
    assert r"| \[red\]e\_1 | new " in cli("compare", *saved, "--format", "markdown").out
    assert r"\caption{Simulated data." in cli("compare", *saved, "--format", "latex").out


def test_refusals(cli, saved, tmp_path):
    for args, cause in [
        ((saved[0], tmp_path), "no saved fit"),
        ((*saved, "--dimension", "tone"), "no shared dimension 'tone'"),
    ]:
        run = cli("compare", *args)
        assert run.status == 2
        assert cause in run.err
