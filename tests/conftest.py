import gc
import os
from pathlib import Path

import matplotlib
import pytest
from hypothesis import settings

SHARED = Path(__file__).resolve().parents[2] / "shared"

os.environ.pop("BRIAN_CAPUTRON_DATA", None)  # or a test could pass on data that it never asked for
matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")
gc.set_threshold(50_000)


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(scope="module", autouse=True)
def _survivors_left_alone():
    """Brian2 collects garbage before each run. Among all libraries' objects, that would take a second."""
    yield
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def shared():
    """The folder of data sets and reference runs that lies beside the repository."""
    if not SHARED.is_dir():
        pytest.skip("needs the data sets and reference runs in ../shared")
    return SHARED


@pytest.fixture
def published_data(shared, monkeypatch):
    """Lets ``load_dataset`` find its files without a download, in child processes too."""
    monkeypatch.setenv("BRIAN_CAPUTRON_DATA", str(shared / "data"))
    return shared / "data"


@pytest.fixture(scope="session")
def iris():
    from sklearn.datasets import load_iris

    return load_iris(return_X_y=True)


@pytest.fixture
def fresh_brian2(monkeypatch):
    import brian2

    monkeypatch.setitem(brian2.prefs, "codegen.target", "numpy")
    brian2.start_scope()
    brian2.seed(0)
