"""Every notebook runs from top to bottom, and is stored with its outputs."""

import re
import shutil

import pytest

from tests.conftest import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def read(path):
    return pytest.importorskip("nbformat", reason="nbformat is not installed").read(path, 4)


@each_notebook
def test_it_reads_without_running(path):
    cells = [cell for cell in read(path).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell.outputs]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert not [output for output in outputs if output.output_type == "error"]
    assert not re.search("site-packages|/tmp/|/home/", " ".join(o.get("text", "") for o in outputs))


@each_notebook
def test_it_runs(path, tmp_path, request, monkeypatch):
    nbclient = pytest.importorskip("nbclient", reason="nbclient is not installed")
    for folder in ("data", "models"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "notebooks").mkdir()
    notebook = read(path)
    if any("HUMAINE_DATA" in cell.source for cell in notebook.cells):
        monkeypatch.setenv("HUMAINE_DATA", str(request.getfixturevalue("real_data").resolve()))
    nbclient.execute(notebook, cwd=tmp_path / "notebooks", timeout=900, startup_timeout=300)
    assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code")
