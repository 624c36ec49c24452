import pytest

from brian_caputron import CaputronCounter
from experiments.counting_tasks import EmbeddedFeatures


@pytest.fixture(scope="session")
def small():
    """Short samples of unequal lengths, with the counts of three features and where they are."""
    return EmbeddedFeatures(inputs=80, rate=15, features=3, length=30, background=250).draw(150, seed=0)


@pytest.fixture(scope="session")
def counter(small):
    X, counts, _ = small
    return CaputronCounter(epochs=40, random_state=0).fit(X[:100], counts[:100, :2])
