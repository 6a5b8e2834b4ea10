import pytest

from tests.conftest import ROOT


@pytest.fixture
def examples():
    return ROOT / "data" / "judge"


@pytest.fixture
def ask(cli, scripted, tmp_path):
    """Run a command against the scripted server, with its results in tmp_path / "out"."""
    return lambda *args: cli(*args, "--base-url", scripted.url, "--out", tmp_path / "out")


@pytest.fixture
def stop_drawing(monkeypatch):
    """Figures take most of a run's time, and one test of each is enough."""

    def stop():
        for module in ("annotation", "measures", "stress.run"):
            monkeypatch.setattr(f"humaine.judge.{module}.save_figure", lambda *_: None)

    return stop
