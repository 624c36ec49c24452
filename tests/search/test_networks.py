import os

import pytest
from sklearn.datasets import load_digits

from brian_caputron import CaputronNetwork, Conv, Dense, SpikePatterns
from tests.search.small import X, logged_processes, result_of, small_search, y

BOUNDS = {"alpha": (0.5, 1), "learning_rate": (0.01, 0.3, "log")}
SPIKES, LABELS = SpikePatterns.from_array(10 * X[::4]), y[::4]


class LoggedNetwork(CaputronNetwork):
    def fit(self, X, y, **arguments):
        with open(os.environ["FIT_LOG"], "a") as log:
            log.write(f"{os.getpid()}\n")
        return super().fit(X, y, **arguments)


def network_search(kind=CaputronNetwork, **settings):
    return small_search(
        kind([Dense(8, delays=2)], epochs=2), **{"bounds": BOUNDS, "generations": 1, **settings}
    )


def test_a_network_resumes_from_its_journal_which_knows_its_layers(tmp_path):
    path = tmp_path / "search.jsonl"
    search = network_search(journal=path)
    expected = result_of(search.fit(SPIKES, LABELS))
    assert len(set(search.cv_results_["mean_test_score"])) > 1
    path.write_bytes(path.read_bytes()[:-400])
    assert result_of(search.fit(SPIKES, LABELS)) == expected
    with pytest.raises(ValueError, match=r"hidden was \(Dense\(neurons=8, delays=2\)\) and is now"):
        search.set_params(estimator__hidden=[Dense(8, delays=3)]).fit(SPIKES, LABELS)


def test_a_convolution_is_searched_on_images_under_the_papers_protocol_too():
    digits = load_digits(n_class=3)
    images, labels = 15 * digits.images[:45], digits.target[:45]
    search = small_search(CaputronNetwork([Conv(4, 3)], epochs=3), generations=0, starts=1, optimistic=True)
    assert search.fit(images, labels).curves_.shape == (3, 1, 3)
    assert search.predict_proba(images).shape == (45, 3)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"bounds": {"alpha": (0.5, 2)}}, r"The bounds of alpha.*must lie in \(0, 1\]"),
        ({"estimator__backend": "brian2", "scheduler": "tcp://127.0.0.1:port"}, "fast back end only"),
    ],
)
def test_bad_settings_are_found_before_the_search(settings, message):
    with pytest.raises(ValueError, match=message):
        network_search().set_params(**settings).fit(SPIKES, LABELS)


@pytest.mark.slow
def test_cores_and_a_cluster_give_the_result_of_one_process(fit_log, tmp_path):
    from tests.search.test_cluster import local_cluster

    expected = result_of(network_search(generations=4).fit(SPIKES, LABELS))
    on_cores = network_search(LoggedNetwork, generations=4, n_jobs=2)
    assert result_of(on_cores.fit(SPIKES, LABELS)) == expected
    assert set(logged_processes(fit_log)) > {os.getpid()}
    with local_cluster(workers=1) as cluster:
        search = network_search(generations=4, scheduler=cluster.scheduler_address, journal=tmp_path / "j")
        assert result_of(search.fit(SPIKES, LABELS)) == expected
