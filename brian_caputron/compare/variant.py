"""The ways in which a simulator can depart from the right one."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from brian_caputron.compare.trials import Floats
from brian_caputron.core.kernel import Kernel


@dataclass(frozen=True)
class Variant:
    """A way to simulate. The defaults are the right one; a lag is in steps, and negative if early."""

    input_lag: int = 0
    threshold_lag: int = 0
    spike_lag: int = 0
    trace_lag: int = 0
    output_test: Any = np.greater_equal
    merges_spikes: bool = False
    normalised: bool = False
    euler: bool = False
    weight_type: Any = np.float64
    coarse: str = ""  # a fault that cannot be replayed, but only bounded
    fixed: tuple[tuple[str, Any], ...] = ()  # settings that are used whatever the case says

    # In the classifier
    encoder_lag: int = 0
    encoder_test: Any = np.greater_equal
    shunting_lag: int = 0
    update_lag: int = 0
    true_kernel_in_update: bool = False
    other_gamma: bool = False
    lowest_of_all: bool = False
    silence_is_last_class: bool = False
    update_factor: float | None = 1.0  # None: whichever the record shows

    # In layers
    layer_lag: int = 0
    delay_unit: str = "step"  # or "ms", or "none"
    resets: tuple[tuple[str | None, str | None], ...] = ()  # what is done in place of a reset
    records_after_reset: bool = False
    ignores_bias: bool = False
    first_kernel: bool = False
    flips_filters: bool = False

    def constants(self, kernel: Kernel, dt: float) -> tuple[float, Floats]:
        """V₀, and what is left of a and of b after a step."""
        v0 = Kernel.normalized(kernel.tau_m, kernel.tau_s).v0 if self.normalised else kernel.v0
        rates = dt / np.array([kernel.tau_m, kernel.tau_s])
        return v0, 1 - rates if self.euler else np.exp(-rates)

    def with_fixed(self, settings: Any) -> Any:
        """A grid, kernel, rule or the like, as this simulator takes it."""
        return replace(settings, **{name: value for name, value in self.fixed if name in vars(settings)})


def delayed(values: Floats, lag: int) -> Floats:
    """Each row, moved by ``lag`` steps. What comes in at either end is 0."""
    margin = abs(lag)
    return np.pad(values, ((0, 0), (margin, margin)))[:, margin - lag : margin - lag + values.shape[1]]
