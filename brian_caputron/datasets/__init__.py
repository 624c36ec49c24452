"""Published data sets: where they come from, and their formats. Users reach them through ``io``."""

from brian_caputron.datasets.dataset import Dataset
from brian_caputron.datasets.formats import read_idx, read_uci
from brian_caputron.datasets.published import NAMES, load_dataset

__all__ = ["NAMES", "Dataset", "load_dataset", "read_idx", "read_uci"]
