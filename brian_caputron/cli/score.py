"""What must stand beside an accuracy before it can be trusted."""

from typing import TYPE_CHECKING, Any

from brian_caputron.errors import TrainingWarning, warn

if TYPE_CHECKING:
    from brian_caputron.datasets import Dataset

LOPSIDED = 0.8


def beside_accuracy(dataset: "Dataset", accuracy: float, tested: Any) -> tuple[str, float]:
    """Further lines for the report, and the share of the commonest class among the ``tested`` labels."""
    import numpy as np

    classes, counts = np.unique(tested, return_counts=True)
    commonest, chance = classes.tolist()[counts.argmax()], float(counts.max() / counts.sum())
    always = f"answering {commonest!r} every time"
    if accuracy <= chance >= LOPSIDED:
        doubt = f"The accuracy of {accuracy:.1%} is no better than that of {always}."
        warn(doubt + guessed_label(dataset, " "), TrainingWarning)
    return f"\nChance is {chance:.1%}, from {always}.{guessed_label(dataset)}", chance


def guessed_label(dataset: "Dataset", before: str = "\n") -> str:
    if dataset.facts.get("label_was_named", True):
        return ""
    return f"{before}Column {dataset.facts['label']!r} was taken as the label; --label names another."
