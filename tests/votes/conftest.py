import pytest

from humaine import read_votes


@pytest.fixture
def save(tmp_path):
    """Write text to a file, byte for byte, and return its path."""

    def run(text, name="votes.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return run


@pytest.fixture
def read(save):
    """Read the text of a CSV file as votes."""
    return lambda text, **settings: read_votes(save(text), **settings)
