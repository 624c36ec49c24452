import numpy as np
import pytest

from brian_caputron import SpikePatterns, decode


def test_a_continuous_target_is_refused_before_any_fold():
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match="y looks continuous"):
        decode(SpikePatterns.from_array(rng.uniform(0, 100, (60, 5))), rng.normal(size=60).round(1))
