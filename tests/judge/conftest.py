import pytest

from tests.conftest import ROOT
from tests.llm.fixtures import llama, scripted  # noqa: F401


@pytest.fixture
def examples():
    return ROOT / "data" / "judge"


@pytest.fixture
def ask(cli, scripted, tmp_path):  # noqa: F811
    """Run a command against the scripted server, with its results in tmp_path / "out"."""
    return lambda *args: cli(*args, "--base-url", scripted.url, "--out", tmp_path / "out")
