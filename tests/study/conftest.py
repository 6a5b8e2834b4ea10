import time
import warnings
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.study.cluster import Cluster, postgres_programs
from tests.study.prolific import KeyServer
from tests.study.service import write_study
from tests.study.site import Site, link, talking


@pytest.fixture(autouse=True)
def no_reminder():
    """Most studies here have no completion code."""
    warnings.filterwarnings("ignore", "Anyone who comes from Prolific")


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    """Never the database or the tokens of a real study."""
    for name in ("HUMAINE_DATABASE_URL", "HUMAINE_RESEARCHER_TOKEN", "HUMAINE_API_TOKEN"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def cluster():
    if postgres_programs() is None:
        pytest.skip("PostgreSQL is not installed: .ci/study installs it")
    with Cluster() as cluster:
        yield cluster


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.service)])
def database(request):
    """The setting `database`, for each kind in turn."""
    if request.param == "sqlite":
        return "study.db"
    return request.getfixturevalue("cluster").emptied_database()


@pytest.fixture
def serve(tmp_path):
    """Serve a study in this process. Calling again starts another worker on the same study."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(Site(write_study(tmp_path, **settings)))


@pytest.fixture
def chat(serve, scripted):
    """A study of conversations with the scripted models, and its first participant."""

    def start(**settings):
        prolific = {"prolific": {"completion_code": "DONE1"}}
        site = serve(**talking(scripted.url) | prolific | settings)
        return site, site.join(link(1))

    return start


@pytest.fixture
def keys(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with KeyServer() as server:
        yield server


@pytest.fixture
def wait(monkeypatch):
    """Move the study's clock on: wait(minutes=31)."""
    ahead = []
    clock = SimpleNamespace(time=lambda: time.time() + 60 * sum(ahead))
    monkeypatch.setattr("humaine.study.storage.store.time", clock)
    return lambda minutes: ahead.append(minutes)
