import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

from brian_caputron import CaputronCounter, Kernel, SpikePatterns, TimeGrid
from brian_caputron.errors import DivergenceError, InputError, TrainingWarning
from experiments.counting_tasks import EmbeddedFeatures

pytestmark = pytest.mark.filterwarnings("error::brian_caputron.errors.TrainingWarning")
KERNEL = Kernel.normalized(20, 5)


def weights(model):
    return model.network_.layers[0].weights


def rescaled(X, factor):
    return SpikePatterns(X.offsets, X.indices, X.times * factor, X.n_inputs, X.duration * factor)


@pytest.mark.parametrize(
    "task",
    [
        EmbeddedFeatures(),
        pytest.param(EmbeddedFeatures(inputs=100), marks=pytest.mark.slow),
        pytest.param(EmbeddedFeatures(inputs=200, rate=30, length=15), marks=pytest.mark.slow),
        pytest.param(EmbeddedFeatures(inputs=200, background=4000, occurrences=4), marks=pytest.mark.slow),
    ],
)
@pytest.mark.filterwarnings("error::brian_caputron.errors.DataWarning")
def test_the_defaults_count_and_find_a_feature(task):
    X, counts, truth = task.draw(700, seed=0)
    model = CaputronCounter(random_state=0).fit(X[:500], counts[:500, 0])
    assert model.predict(X[500:]).shape == (200,)
    assert model.score(X[500:], counts[500:, 0]) >= 0.99
    assert task.found(model.detect(X[500:]), truth[500:]) >= 0.99
    assert model.score(X[500:], counts[500:, 1]) < 0.5
    assert task.found(model.detect(X[500:]), [(kinds - 1, at) for kinds, at in truth[500:]]) < 0.2


def test_each_output_counts_its_own_feature(small, counter):
    X, counts, _ = small
    assert counter.score(X[100:], counts[100:, :2]) >= 0.95
    assert np.array_equal(counter.detect(X).counts(), counter.predict(X))
    assert (counter.network_.readout, counter.network_.layers[0].reset) == ("count", "zero")
    assert len(counter.history_) == counter.epochs_ == 40
    assert counter.history_["loss"][-1] < counter.history_["loss"][0]


@pytest.mark.parametrize("factor", [0.001, 100])
def test_the_kernel_follows_the_time_scale_of_the_data(small, factor):
    X, counts = rescaled(small[0], factor), small[1][:, 0]
    model = CaputronCounter(epochs=40, random_state=0).fit(X[:100], counts[:100])
    assert model.score(X[100:], counts[100:]) >= 0.9


def test_delays_are_picked_where_one_peak_cannot_tell():
    """The event is 0, 1, 2 in a slow row; the same inputs also come in every other order."""
    rng = np.random.default_rng(0)
    orders = [[rng.permutation(3) for _ in range(6)] for _ in range(200)]
    times = (400 * np.arange(6)[:, None] + [0, 50, 100]).ravel()
    X = SpikePatterns.from_events([(np.ravel(own), times) for own in orders])
    counts = np.array([sum(order.tolist() == [0, 1, 2] for order in own) for own in orders])
    model = CaputronCounter(kernel=KERNEL, delays=6, random_state=0).fit(X, counts)
    assert model.network_.layers[0].delays.tolist() == [0, 10, 20, 30, 40, 50]
    assert model.score(X, counts) == CaputronCounter(random_state=0).fit(X, counts).score(X, counts) == 1


def test_a_sample_gets_the_same_answer_alone_and_whatever_the_grids_length(small, counter):
    X, counts, _ = small
    alone = SpikePatterns.from_events([X[7]], X.n_inputs)
    assert np.array_equal(counter.detect(alone)[0], counter.detect(X)[7])
    short, long = (
        CaputronCounter(kernel=KERNEL, grid=TimeGrid(steps, 1), epochs=9, random_state=0).fit(
            X, counts[:, :1]
        )
        for steps in (2, 5000)
    )
    assert np.array_equal(weights(short), weights(long))
    assert short.predict(X).shape == (150, 1)
    assert len(short.encode(rescaled(X, 10)).times) == len(X.times)


def test_potentials_cross_the_threshold_at_the_detections(small, counter):
    X = small[0][:5]
    for v, (outputs, times) in zip(counter.potentials(X), counter.detect(X), strict=True):
        steps, neurons = np.nonzero(v.T >= 1)
        assert (neurons.tolist(), (steps * counter.grid_.dt).tolist()) == (outputs.tolist(), times.tolist())


def test_detect_runs_over_hours_in_little_memory(small, counter):
    (indices, times), starts = small[0][0], 600_000.0 * np.arange(19)
    hours = SpikePatterns.from_events([(np.tile(indices, 19), (starts[:, None] + times).ravel())], 80)
    once = counter.detect(small[0][:1]).times
    tracemalloc.start()
    found = counter.detect(hours)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(once) > 0
    assert found.times == pytest.approx((starts[:, None] + once).ravel())
    assert peak < 2_000_000 < hours.duration / counter.grid_.dt


def test_stopping_early_changes_no_weight(small):
    (X, counts, _), model, seen = small, CaputronCounter(kernel=KERNEL, random_state=0), []
    early = clone(model).fit(X[:20], counts[:20, 0], progress=lambda *own: seen.append(own))
    full = clone(model).set_params(epochs=500).fit(X[:20], counts[:20, 0])
    assert len(early.history_) == early.epochs_ < 100 < full.epochs_
    assert np.array_equal(weights(early), weights(full))
    assert seen[-1] == (20 * early.epochs_,) * 2


def test_named_inputs_may_come_in_another_order(small):
    (X, counts, _), names = small, [f"unit {n}" for n in range(80)]
    named = SpikePatterns(X.offsets, X.indices, X.times, 80, X.duration, names)
    turned = SpikePatterns(X.offsets, 79 - X.indices, X.times, 80, X.duration, names[::-1])
    model = CaputronCounter(kernel=KERNEL, epochs=9, random_state=0).fit(named, counts)
    assert np.array_equal(model.predict(turned), model.predict(named))


def test_scikit_learn_takes_it(small, counter):
    X, counts, _ = small
    assert np.array_equal(
        weights(clone(counter).fit(X[:100], pd.DataFrame(counts[:100, :2]))), weights(counter)
    )
    assert np.array_equal(pickle.loads(pickle.dumps(counter)).predict(X), counter.predict(X))
    assert cross_val_score(clone(counter), X, counts[:, 0].astype(float), cv=3).min() > 0.9
    assert counter.get_params()["kernel"] is None
    with pytest.raises(NotFittedError):
        CaputronCounter().detect(X)


def test_ctrl_c_and_divergence_leave_the_model_as_it_was(small, counter):
    def interrupt(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    (X, counts, _), model = small, pickle.loads(pickle.dumps(counter))
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, counts[:, 2], progress=interrupt)
    with pytest.raises(DivergenceError, match="learning_rate"):
        model.set_params(learning_rate=1e308).fit(X, counts[:, 2])
    assert np.array_equal(model.predict(X), counter.predict(X))
    assert np.array_equal(weights(model), weights(counter))


@pytest.mark.parametrize(
    ("count", "message"),
    [
        (-1, "Sample 3 has the count -1; a count is a whole number"),
        (1.5, r"Sample 3 has the count 1\.5;"),
        (np.nan, "Sample 3 has the count nan"),
        (None, "Sample 3 has the count nan"),
        (np.inf, "Sample 3 has the count inf"),
        (2000, r"Sample 3 has the count 2000, but only \d+ steps"),
        ("many", "y must hold a count for each sample"),
        ([1, 2], "y must hold a count for each sample"),
    ],
)
def test_a_wrong_count_is_refused_with_its_sample(small, count, message):
    with pytest.raises(InputError, match=message):
        CaputronCounter().fit(small[0][:5], [0, 1, 2, count, 1])


@pytest.mark.filterwarnings("ignore::brian_caputron.errors.DataWarning")
def test_other_bad_input_is_refused(small, counter):
    X, counts, _ = small
    for call, message in [
        (lambda: CaputronCounter().fit(X[:2], [[0, 1], [1, -2]]), "Sample 1 has the count -2 for output 1"),
        (lambda: CaputronCounter().fit(X, counts[1:]), r"shape \(150,\) or"),
        (lambda: CaputronCounter().fit(X.counts(), counts), "takes SpikePatterns, not a ndarray"),
        (lambda: CaputronCounter().fit(SpikePatterns.from_events([([], [])]), [1]), "no spikes"),
        (
            lambda: CaputronCounter(kernel=KERNEL).fit(rescaled(X, 1e5), counts),
            "Sample .* limit for training",
        ),
        (lambda: CaputronCounter(alpha=2).fit(X, counts), "alpha"),
        (lambda: CaputronCounter(delays=10**12).fit(X, counts), "delays is past the limit"),
        (lambda: CaputronCounter(backend="standalone").fit(X, counts), "CaputronClassifier only"),
        (
            lambda: counter.detect(SpikePatterns.from_events([([0], [1.7e12])], 80)),
            "Sample 0 .* its own start",
        ),
        (lambda: counter.predict(SpikePatterns.from_events([([0], [1])])), "fitted on 80"),
        (lambda: counter.score(X, counts), "y has 3 outputs"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_hopeless_counts_draw_a_warning(small):
    X, model = small[0], CaputronCounter(kernel=KERNEL, epochs=3, random_state=0)
    with pytest.warns(TrainingWarning, match="Every count of output 0 is 0"):
        assert not model.fit(X, np.zeros(150)).predict(X).any()
    with pytest.warns(TrainingWarning, match="always giving the median"):
        model.set_params(learning_rate=1e-6).fit(X, small[1][:, 0] + 1)


def test_a_few_sparse_inputs_are_enough():
    events = [([0, 1], [10, 300]), ([1, 0, 0], [50, 200, 400]), ([1, 1], [100, 350]), ([], [])]
    X = SpikePatterns.from_events(events)
    assert CaputronCounter(random_state=0).fit(X, [1, 2, 0, 0]).predict(X).tolist() == [1, 2, 0, 0]
