"""The Tempotron's postsynaptic potential (Equation 1)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from brian_caputron.core.checks import check_positive
from brian_caputron.core.units import duration_ms, milliseconds
from brian_caputron.errors import InputError

LONGEST = 1e100  # ms; beyond it, the product of two times overflows


@dataclass(frozen=True)
class Kernel:
    """K(t) = V₀·(exp(−t/τm) − exp(−t/τs)) for t ≥ 0, and 0 before. The defaults are the paper's.

    ``tau_m`` and ``tau_s`` are in ms, or Brian2 times. Potentials are in units of the threshold.

    >>> kernel = Kernel.normalized(tau_m=10, tau_s=2.5)
    >>> round(float(kernel(kernel.peak_time)), 12)
    1.0
    """

    tau_m: float = 15.0
    tau_s: float = 5.0
    v0: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "tau_m", duration_ms(self.tau_m, "tau_m"))
        object.__setattr__(self, "tau_s", duration_ms(self.tau_s, "tau_s"))
        object.__setattr__(self, "v0", check_positive("v0", self.v0))
        if self.tau_m > LONGEST or self.tau_s < 1 / LONGEST:
            raise InputError(
                f"Time constants of {self.tau_m:g} and {self.tau_s:g} ms are past the limits of "
                f"{1 / LONGEST:g} to {LONGEST:g} ms. If the data set them, check the unit of its times."
            )
        if self.tau_s >= self.tau_m:
            raise InputError(
                f"tau_s ({self.tau_s:g} ms) must be shorter than tau_m ({self.tau_m:g} ms); "
                "otherwise the kernel is zero or negative."
            )

    @classmethod
    def normalized(cls, tau_m: float, tau_s: float) -> "Kernel":
        """The kernel whose peak is 1, as Gütig and Sompolinsky scale it."""
        plain = cls(tau_m, tau_s)
        return cls(plain.tau_m, plain.tau_s, v0=1 / float(plain(plain.peak_time)))

    @property
    def peak_time(self) -> float:
        """The time from a spike to the top of its potential, in ms."""
        return math.log(self.tau_m / self.tau_s) * self.tau_m * self.tau_s / (self.tau_m - self.tau_s)

    def __call__(self, t: ArrayLike) -> NDArray[np.float64]:
        elapsed = np.maximum(milliseconds(t, "t"), 0.0)
        return self.v0 * (np.exp(-elapsed / self.tau_m) - np.exp(-elapsed / self.tau_s))
