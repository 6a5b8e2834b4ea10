import pytest

from humaine.pairing import pair_sd


@pytest.fixture
def no_pair_term(monkeypatch):
    """The selector as it is for many items, with Davidson's model alone."""
    monkeypatch.setattr(pair_sd, "MOST_ITEMS", 0)
