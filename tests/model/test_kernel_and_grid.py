import math

import numpy as np
import pytest
from brian2 import Network, SpikeGeneratorGroup, SpikeMonitor, ms, mV
from brian2.codegen.runtime.numpy_rt import NumpyCodeObject

from brian_caputron import Kernel, TimeGrid


def test_kernel_is_equation_1_and_causal():
    assert Kernel()([-1e9, 0, 3]).tolist() == pytest.approx([0, 0, math.exp(-0.2) - math.exp(-0.6)])


def test_normalized_kernel_peaks_at_one():
    kernel, times = Kernel.normalized(10 * ms, 2.5 * ms), np.linspace(0, 30, 30001)
    assert kernel(times).max() == pytest.approx(1)
    assert times[kernel(times).argmax()] == pytest.approx(kernel.peak_time, abs=1e-3)


def test_the_papers_grid_ends_at_15_ms():
    np.testing.assert_allclose(TimeGrid().times, np.linspace(0, 15, 50))


def test_times_fall_into_steps_as_in_brian2():
    times = np.array([0, 0.0999, 0.09995, 0.1, 0.3, 0.35, 0.7, 0.8999])
    options = {"codeobj_class": NumpyCodeObject}
    source = SpikeGeneratorGroup(len(times), np.arange(len(times)), times * ms, dt=0.1 * ms, **options)
    monitor = SpikeMonitor(source, **options)
    Network(source, monitor).run(1 * ms, namespace={})
    steps = np.round(monitor.t[:] / (0.1 * ms))[np.argsort(monitor.i[:])]
    np.testing.assert_array_equal(TimeGrid(10, 0.1).step_of(times), steps)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Kernel(5, 5), "tau_s .* must be shorter than tau_m"),
        (lambda: Kernel(15 * mV), "tau_m must be a time"),
        (lambda: Kernel(tau_s=-1), "tau_s must be a number above 0"),
        (lambda: Kernel(tau_m="15"), "tau_m must be in milliseconds"),
        (lambda: TimeGrid(steps=2.5), "steps must be a whole number"),
        (lambda: TimeGrid(dt=np.nan), "dt must be a number above 0"),
        (lambda: TimeGrid(steps=10**9), "too fine"),
    ],
)
def test_bad_settings_are_named(build, message):
    with pytest.raises(ValueError, match=message):
        build()
