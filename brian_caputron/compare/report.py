"""What a cross-check in lockstep found, for any kind of model."""

from dataclasses import dataclass, field

from brian_caputron.compare.differences import Difference
from brian_caputron.estimators.base import SpikingEstimator


@dataclass
class CrosscheckReport:
    """The outcome of ``crosscheck``.

    Attributes
    ----------
    model
        The trained copy of the model, with Brian2's weights.
    trials, spikes, updates
        How many trials, output spikes and changes of an output's weights were compared. Of a
        ``CaputronNetwork``: trials, hidden spikes and batches.
    disagreements
        The number of trials that differed; ``first_difference`` describes the first.
    borderline
        Trials that differed only in a decision that hangs on rounding. They are no disagreement, and are left
        out of the two errors.
    max_peak_error, max_weight_error
        The largest difference in an output's potential, and in a weight after an update.
    """

    model: SpikingEstimator = field(repr=False)
    trials: int = 0
    spikes: int = 0
    updates: int = 0
    disagreements: int = 0
    borderline: int = 0
    max_peak_error: float = 0.0
    max_weight_error: float = 0.0
    first_difference: Difference | None = None

    @property
    def agree(self) -> bool:
        return self.trials > 0 and self.disagreements == 0

    def __str__(self) -> str:
        verdict = "agree on all" if self.agree else f"DISAGREE on {self.disagreements:,} of"
        is_layered = hasattr(self.model, "hidden")
        lines = [
            f"Brian2 and the fast simulator {verdict} {self.trials:,} trials "
            f"({self.spikes:,} {'hidden' if is_layered else 'output'} spikes, {self.updates:,} updates).",
            f"Largest difference: {self.max_peak_error:.1e} in a potential, "
            f"{self.max_weight_error:.1e} in a weight.",
        ]
        if self.borderline:
            lines.append(f"{self.borderline:,} trials hung on rounding and are counted apart.")
        if self.first_difference is not None:
            lines.append(f"First difference: {self.first_difference}")
        return "\n".join(lines)
